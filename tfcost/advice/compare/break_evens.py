"""Where one way of paying overtakes another. Each is found by moving one input of the training model."""

from collections.abc import Callable
from decimal import Decimal
from math import ceil

from msgspec.structs import replace

from tfcost.advice.compare import swap_pools
from tfcost.advice.compare.model import (
    BreakEvens,
    Candidate,
    Crossing,
    Option,
    Owned,
    Prepaid,
    Spot,
    Unavailable,
)
from tfcost.advice.compare.options import rate_of
from tfcost.advice.compare.repricing import Repricer
from tfcost.advice.compare.swap_pools import Offer
from tfcost.advice.what_if import Change
from tfcost.base.errors import TfcostError
from tfcost.base.quantities import HOURS_PER_MONTH, ZERO
from tfcost.config.compare import Alternative, OwnedHardware
from tfcost.config.model import Config
from tfcost.config.pools import DeclaredPool
from tfcost.config.values import Ratio, Whole
from tfcost.inventory.declared_pools import declared_item
from tfcost.inventory.model import Declared
from tfcost.training.evaluate import evaluate
from tfcost.training.scenario import INTERRUPTIONS_PER_MONTH, Scenario, decimal

_Curve = Callable[[Decimal], Decimal]
_EVERY_MINUTE = HOURS_PER_MONTH * 60  # interruptions a month
_TWICE_A_DAY = Decimal(60)
_MOST_STEPS = 100
_CLOSE = Decimal("1e-11")


def solve(rising: _Curve, target: Decimal, most: Decimal, near: Decimal | None = None) -> Decimal | None:
    """Where a curve that starts below `target` reaches it, if that is by `most`. The search starts `near`.

    Each try runs the model, so this is false position (the Illinois kind), which needs fewer than halving.
    """
    low, high = ZERO, near or most
    below, above = rising(low) - target, rising(high) - target
    while below < 0 and above < 0 and high < most:
        low, below, high = high, above, min(most, high * 4)
        above = rising(high) - target
    if not below < 0 <= above:
        return None
    guess, side = high, 0
    for _ in range(_MOST_STEPS):
        guess = (low * above - high * below) / (above - below)
        is_settled = decimal(float(low)) == decimal(float(high)) or high - low <= high * _CLOSE
        if is_settled or abs(error := rising(guess) - target) <= abs(target) * _CLOSE:
            break
        if error < 0:
            low, below, above, side = guess, error, above / (2 if side < 0 else 1), -1
        else:
            high, above, below, side = guess, error, below / (2 if side > 0 else 1), 1
    return decimal(float(guess))


def break_evens(repricer: Repricer, basis: Candidate, campaign_total: Decimal) -> BreakEvens:
    settings = repricer.config.compare
    basis = replace(basis, market="on_demand", as_planned=False)
    owned = _owned(repricer, basis, settings.owned) if settings.owned else None
    alternative = crossing(settings.alternative, campaign_total) if settings.alternative else None
    firm = repricer.price(basis)
    if isinstance(firm, Unavailable):
        return BreakEvens(basis, None, owned=owned, alternative=alternative, missing=[firm.why])
    prepaid, spot, missing = [], None, []
    for market in swap_pools.markets_of(repricer.rates.cloud_of(basis.region))[1:]:
        option = repricer.price(replace(basis, market=market))
        if isinstance(option, Unavailable):
            missing.append(option.why)
        elif option.preemptible:
            spot = spot or _spot(repricer, option, firm)
        elif option.prepaid_hours:
            prepaid.append(_prepaid(repricer, option, firm))
    return BreakEvens(basis, firm.rate, prepaid, spot, owned, alternative, list(dict.fromkeys(missing)))


def _bill_over_time(repricer: Repricer, change: Change) -> _Curve:
    setup = repricer.what_if(replace(change, config=Config())).setup
    return lambda hours: evaluate(setup, Scenario(life_hours=hours)).total


def _renting(repricer: Repricer, offer: Offer) -> _Curve:
    return _bill_over_time(
        repricer, swap_pools.rented(repricer.site_in(offer.candidate.region), offer, alone=True)
    )


def _prepaid(repricer: Repricer, option: Option, firm: Option) -> Prepaid:
    offer = repricer.offer(option.candidate)
    assert option.prepaid_hours and isinstance(offer, Offer)  # the option is priced
    hours = swap_pools.term_hours(offer.terms) or option.prepaid_hours
    fee = _bill_over_time(
        repricer, swap_pools.prepaid(repricer.site_in(offer.candidate.region), offer, hours, alone=True)
    )(hours)
    even = solve(_renting(repricer, offer), fee, hours)
    return Prepaid(
        option.candidate.market, option.rate, hours, fee, even and even / hours, option.life_hours / hours,
        option.total - firm.total, option.market_name, option.block_days,
    )  # fmt: skip


def _spot(repricer: Repricer, option: Option, firm: Option) -> Spot:
    cluster, total_under = repricer.config.cluster, repricer.totals_by_cluster(option)

    def total_at(interruptions: Decimal) -> Decimal:
        return total_under(replace(cluster, interruption_rate=Ratio(interruptions)))

    even = solve(total_at, firm.total, _EVERY_MINUTE, near=_TWICE_A_DAY)
    declared = cluster.interruption_rate
    assumed = INTERRUPTIONS_PER_MONTH.value if declared is None else Decimal(declared)
    return Spot(option.rate, assumed, option.total - firm.total, even, even and HOURS_PER_MONTH / even)


def _owned(repricer: Repricer, basis: Candidate, owned: OwnedHardware) -> Owned:
    like = replace(basis, instance_type=owned.like or basis.instance_type)
    offer = repricer.offer(like)
    if isinstance(offer, Unavailable):
        raise TfcostError(
            f"can't be set against {like.instance_type[:80]}: {offer.why}",
            fix="Give `like`, an instance type with the same GPUs and an on-demand rate.",
            place="compare.owned",
        )
    count, life = int(owned.count or offer.instances), Decimal(owned.life)
    pool = DeclaredPool(
        "owned",
        Whole(count),
        purchase_price=owned.purchase_price,
        life=owned.life,
        power=owned.power,
        electricity_price=owned.electricity_price,
    )
    item = declared_item(pool, None, repricer.rates.clouds)
    item = replace(item, parts=(*item.parts, Declared("upkeep", "other", owned.monthly * count)))
    owning = _bill_over_time(repricer, Change(pools=[item], alone=True))
    renting = _renting(repricer, replace(offer, instances=count))
    purchase, total = owned.purchase_price * count, owning(life)
    upkeep = owned.monthly * count * life / HOURS_PER_MONTH
    even = solve(renting, total, life)
    # `owning` spreads the price over the life, but it is paid on the first day.
    payback = solve(lambda hours: renting(hours) - owning(hours) + purchase * hours / life, purchase, life)
    return Owned(
        like.instance_type, count, life, purchase, total - purchase - upkeep, upkeep, total,
        rate_of(offer.quote), even and even / life, payback and payback / HOURS_PER_MONTH,
    )  # fmt: skip


def crossing(other: Alternative, campaign: Decimal) -> Crossing:
    dearer_by, saves_monthly = campaign - other.setup, other.monthly - other.trained_monthly
    months = dearer_by / saves_monthly if dearer_by * saves_monthly > 0 else None
    ends_cheaper = saves_monthly > 0 if saves_monthly else dearer_by < 0
    return Crossing(
        other.name, Decimal(other.setup), Decimal(other.monthly), campaign, Decimal(other.trained_monthly),
        ends_cheaper, months, None if months is None else ceil(months),
    )  # fmt: skip
