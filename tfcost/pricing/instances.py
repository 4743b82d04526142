"""Prices a pool: as it stands, and at its ceiling."""

from collections.abc import Mapping
from decimal import Decimal
from math import ceil

from msgspec.structs import replace

from tfcost.base import codes
from tfcost.base.notices import Notice
from tfcost.base.quantities import HOURS_PER_MONTH, ZERO, counted, duration, plain
from tfcost.catalog.model import INSTANCE_HOUR
from tfcost.inventory.model import CEILING, DOLLARS, Figure, Pool, Reservation, UnpricedReason, joined
from tfcost.pricing.candidates import (
    Offer,
    attached_monthly,
    is_passed_over,
    may_hide_gpus,
    no_rate,
    offers_of,
)
from tfcost.pricing.fill import Fill, at_max, worth_of
from tfcost.pricing.line_items import LineItems
from tfcost.pricing.model import Launch, PricedPool, Quote
from tfcost.pricing.reservations import PREPAID, share_of_fee

_ON_HOST = Quote(ZERO, INSTANCE_HOUR, "plan", None, "plan", assumption="its dedicated host is billed instead")
_NO_CEILING = UnpricedReason(
    "nothing limits how many instances it may start", "max: <instances>", starts_instances=True
)
_ELSEWHERE = "it runs in prepaid capacity that was bought outside this plan, so it adds nothing a month"


def price_pool(sheet: LineItems, pool: Pool, blocks: Mapping[str, Reservation]) -> PricedPool:
    """The caller fills in the address."""
    pool, offers = _with_offers(sheet, pool, blocks)
    first, running = offers[0], pool.running
    hours = pool.monthly_hours or HOURS_PER_MONTH
    if pool.job_hours is not None and offers[1:]:  # it is paid once, so at the most that it can cost
        first = max(offers, key=lambda each: each.rate.price if each.rate else ZERO)
    _add_instances(sheet, pool, first, is_elsewhere=pool.reservation not in blocks)
    attached = attached_monthly(sheet, pool, first.candidate, running)
    costs = [ZERO] * len(offers)
    if pool.job_hours is None:
        costs = [
            _billed_price(pool, each) * hours
            + (attached if each is first else attached_monthly(sheet, pool, each.candidate, 0))
            if each.rate or each is first or pool.market == "capacity_block"
            else ZERO
            for each in offers
        ]
    dearest, gpus_max = _ceilings(sheet, pool, offers, costs)
    monthly, monthly_max = costs[0] * running, worth_of(dearest, costs)
    sheet.extra_at_max += monthly_max - monthly
    if pool.job_hours is None:
        most = sum(dearest.counts.values())
        sheet.extra_at_max += sheet.doubt_of(first.candidate.attached) * (most - running)
    if not pool.is_ordered:
        from tfcost.pricing.ceiling import at_present_size

        sheet.choice_doubt += at_present_size(pool, offers, costs) - monthly
    launches = (
        Launch(offers[place].candidate.instance_type, count, offers[place].rate, costs[place] * count)
        for place, count in dearest.counts.items()
    )
    return PricedPool(
        "",
        sheet.region,
        pool,
        first.device,
        first.devices,
        first.is_gpu,
        first.rate,
        attached / HOURS_PER_MONTH,
        costs[0] * (pool.min or 0),
        monthly,
        monthly_max,
        gpus_max,
        tuple(launches),
        is_preemptible=pool.market in sheet.cloud.markets and sheet.cloud.markets[pool.market].preemptible,
    )


def _with_offers(sheet: LineItems, pool: Pool, blocks: Mapping[str, Reservation]) -> tuple[Pool, list[Offer]]:
    """Notes each rate that is missing. The first candidate that isn't passed over comes to the front."""
    offers = offers_of(sheet, pool)
    if pool.market == "capacity_block":
        share = (block := blocks.get(pool.reservation)) and share_of_fee(block)
        return pool, [replace(each, rate=share or each.rate) for each in offers]
    skipped = [each for each in offers if is_passed_over(sheet, pool, each)] if offers[1:] else []
    if skipped and len(skipped) < len(offers):
        pool, offers = _passing_over(pool, offers, skipped)
    else:
        skipped = []
    for each in offers:
        if (
            each.rate is None
            and (name := each.candidate.instance_type)
            and not (skipped and is_passed_over(sheet, pool, each))
        ):
            stands = each is offers[0] and (pool.running or pool.count is None or pool.job_hours is not None)
            no_rate(sheet, name, DOLLARS if stands or not offers[1:] else ("monthly_max",))
    return pool, offers


def _passing_over(pool: Pool, offers: list[Offer], skipped: list[Offer]) -> tuple[Pool, list[Offer]]:
    names = set(map(id, skipped))
    offers = sorted(offers, key=lambda each: id(each) in names)
    old, new = pool.candidates[0], offers[0].candidate
    if new is not old and pool.limits:
        bounds = [limit.holds(each) for limit, each in zip(pool.limits, new.takes, strict=True) if each]
        count, least = pool.count, pool.min
        if pool.limits[0].rounds_up:
            count, least = (n and ceil(n * old.takes[0] / new.takes[0]) for n in (count, least))
        pool = replace(pool, count=count, min=least, max=max(min(bounds), count or 0) if bounds else None)
    what = skipped[0].candidate.instance_type if not skipped[1:] else counted(len(skipped), "type")
    passed = f"the catalog has no rate here for {what}, which the pool's cost passes over"
    assumption = joined(pool.assumption, passed)
    return replace(pool, candidates=tuple(each.candidate for each in offers), assumption=assumption), offers


def _billed(pool: Pool, offer: Offer) -> Quote | None:
    return PREPAID if pool.market == "capacity_block" else _ON_HOST if pool.on_host else offer.rate


def _billed_price(pool: Pool, offer: Offer) -> Decimal:
    quote = _billed(pool, offer)
    return quote.price if quote else ZERO


def _add_instances(sheet: LineItems, pool: Pool, offer: Offer, *, is_elsewhere: bool) -> None:
    running, assumptions = pool.running, [pool.assumption]
    if pool.market == "capacity_block" and is_elsewhere:
        assumptions.append(_ELSEWHERE)
        message = f"{_ELSEWHERE.capitalize()}. A total counts its hours at the prepaid rate."
        sheet.notices.append(Notice(codes.PREPAID_ELSEWHERE, message))
    if running and (types := len(pool.instance_types)) > 1:
        which = "first" if pool.job_hours is None else "dearest"
        assumptions.append(f"the {which} of its {types} instance types is priced")
    billed, assumption = _billed(pool, offer), joined(*assumptions)
    if not (billed and offer.candidate.instance_type):
        return
    market = "prepaid" if pool.market == "capacity_block" else pool.market.replace("_", " ")
    name = f"{running} × {offer.candidate.instance_type}, {market}"
    name = f"{pool.name}: {name}" if pool.name else name
    if pool.job_hours is not None:
        name = f"{name}, for {duration(pool.job_hours)}"
        sheet.add_line(
            name, "compute", running * pool.job_hours, billed, "once", assumption, kind="instances"
        )
    else:
        name += f", {plain(pool.monthly_hours)} hours a month" if pool.monthly_hours else ""
        hours = pool.monthly_hours or HOURS_PER_MONTH
        sheet.add_line(name, "compute", running * hours, billed, "standing", assumption, kind="instances")


def _ceilings(
    sheet: LineItems, pool: Pool, offers: list[Offer], costs: list[Decimal]
) -> tuple[Fill, Decimal]:
    """The dearest mix, and the most GPUs. Where one has no ceiling, it is what runs now, beside a gap."""
    gpus = [each.gpus for each in offers]
    dearest = _at_ceiling(pool, offers, costs, is_cost=True)
    most = _at_ceiling(pool, offers, gpus, is_cost=False) if any(gpus) else Fill({})
    open_ended: tuple[Figure, ...] = tuple(
        figure for figure, fill in zip(CEILING, (dearest, most), strict=True) if fill is None
    )
    if open_ended:
        sheet.open_ended.append(replace(_NO_CEILING, figures=open_ended))
    if hidden := next((each for each in offers if may_hide_gpus(sheet, pool, each)), None):
        _unknown_hardware(sheet, hidden)
    now = Fill({0: pool.running})
    return dearest or now, worth_of(most or now, gpus)


def _at_ceiling(pool: Pool, offers: list[Offer], worths: list[Decimal], *, is_cost: bool) -> Fill | None:
    if not pool.limits:
        return at_max(pool, worths)
    from tfcost.pricing.ceiling import at_ceiling

    return at_ceiling(pool, offers, worths, is_cost=is_cost)


def _unknown_hardware(sheet: LineItems, offer: Offer) -> None:
    reason = f"the catalog doesn't know what {offer.candidate.instance_type} holds"
    sheet.gaps.append(UnpricedReason(reason, "gpu: <name>, gpus_each: <GPUs>", True, figures=("gpus",)))
    if offer.rate:
        message = (
            f"{reason[0].upper()}{reason[1:]}, so no GPUs are counted for it. "
            "If it has any, give `gpu` and `gpus_each` under `resources`."
        )
        sheet.notices.append(Notice(codes.UNKNOWN_HARDWARE, message))
