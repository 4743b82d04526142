"""The pools that a candidate puts in the place of the plan's, and what they are bought for."""

from decimal import Decimal
from math import ceil

from msgspec import Struct
from msgspec.structs import replace

from tfcost.advice.compare.model import Candidate, Unavailable
from tfcost.advice.hooks import advice_of, market_rate
from tfcost.advice.what_if import Change
from tfcost.base.quantities import HOURS_PER_DAY, HOURS_PER_MONTH, ONE
from tfcost.catalog.model import InstanceType
from tfcost.cloud import VIRTUAL_MACHINES, Cloud, MarketTerms
from tfcost.inventory.model import NO_RESERVATION, Charge, Item, Pool, Reservation
from tfcost.pricing.model import PricedPool, Quote
from tfcost.pricing.rates import RateBook
from tfcost.training.placement import Placed

STANDING, ON_NEED, _FEE = "candidate.standing", "candidate.on_need", "candidate.fee"


class Site(Struct, frozen=True):
    """What every candidate's pools inherit from the plan's."""

    region: str | None = None
    service: str = VIRTUAL_MACHINES
    attached: tuple[Charge, ...] = ()  # to each instance
    standing_share: Decimal = ONE  # of the GPUs: paid for while idle, where the others scale to zero
    zones: tuple[str, ...] = ()


class Offer(Struct, frozen=True):
    """What a candidate rents."""

    candidate: Candidate
    hardware: InstanceType
    instances: int
    service: str
    terms: MarketTerms
    quote: Quote


def main_pool(placed: Placed) -> PricedPool:
    return max(placed.full_run.one_run.shares, key=lambda share: share[1])[0]


def site_of(placed: Placed) -> Site:
    pools, pool = placed.pools, main_pool(placed)
    standing = sum(t.instances * t.pool.devices_each for t in pools.tranches if t.paid and not t.spare)
    share = min(ONE, standing / Decimal(pools.usual_gpus))
    return Site(pool.region, pool.pool.service, pool.pool.attached, share, pool.pool.zones)


def abroad(site: Site) -> Site:
    """On another cloud there are no such zones or services, and each instance's volumes keep their cost."""
    attached = tuple(replace(each, region=each.region or site.region) for each in site.attached)
    return replace(site, service=VIRTUAL_MACHINES, attached=attached, zones=())


def markets_of(cloud: Cloud) -> list[str]:
    """Those to compare, on demand first. `reserved` is left out, since it costs what on demand does."""
    names = sorted(cloud.markets, key=lambda n: (cloud.markets[n].prepaid, cloud.markets[n].preemptible))
    return [name for name in names if name != "reserved"]


def quote_for(
    rates: RateBook, name: str, market: str, region: str, service: str, home: str | None
) -> Quote | Unavailable:
    """Never another region's rate, nor another market's. A rate in the config is taken to be for `home`."""
    cloud = rates.cloud_of(region)
    terms = cloud.markets[market]
    if terms.prepaid and service != VIRTUAL_MACHINES:
        return Unavailable("no_rate", f"{advice_of(cloud).managed_prepaid} are not compared")
    if service == VIRTUAL_MACHINES and market in advice_of(cloud).managed_markets:
        return Unavailable("not_sold", f"{terms.label} is sold only by a managed service")
    quote = market_rate(rates, region, name, market, service)
    if quote and quote.layer == "config" and region != home and rates.list_price(region, name) is None:
        quote = None
    return quote or Unavailable("no_rate", f"no {terms.label} rate in {region}")


def term_hours(terms: MarketTerms) -> Decimal:
    """Zero in a market that isn't sold by the year."""
    return HOURS_PER_MONTH * 12 * (terms.term_years or 0)


def hours_to_buy(offer: Offer, life_hours: Decimal, working_hours: Decimal) -> Decimal | Unavailable:
    """Whole terms, or the shortest block that covers the cluster's life and lets the last run end."""
    terms = offer.terms
    if term := term_hours(terms):
        return ceil(life_hours / term) * term
    if terms.most_instances and offer.instances > terms.most_instances:
        return Unavailable("not_sold", f"{terms.label}s of over {terms.most_instances} instances aren't sold")
    needed = max(life_hours, working_hours + terms.shutdown_hours)
    for days in terms.days_sold or (ceil(needed / HOURS_PER_DAY),):
        if days * HOURS_PER_DAY >= needed:
            return Decimal(days * HOURS_PER_DAY)
    return Unavailable("not_sold", f"where a {terms.label} would pass the longest sold, {days} days")


def rented(site: Site, offer: Offer, *, alone: bool = False) -> Change:
    """By the hour. With `alone`, nothing else is paid for: not even the instances' volumes."""
    standing = offer.instances if alone else ceil(offer.instances * site.standing_share)
    pool = _pool(site, offer, "on_demand" if offer.terms.prepaid else offer.candidate.market, alone)
    sizes = ((STANDING, standing, standing), (ON_NEED, 0, offer.instances - standing))
    parts = [(name, replace(pool, count=count, min=count, max=most)) for name, count, most in sizes if most]
    return _change(site, offer, dict(parts), alone)


def prepaid(site: Site, offer: Offer, hours: Decimal, *, alone: bool = False) -> Change:
    """To the model, a commitment is a long block: one fee, used or not."""
    count, name = offer.instances, offer.candidate.instance_type
    block = Reservation("capacity_block", name, count, hours=hours, fee=offer.quote.price * count * hours)
    pool = replace(_pool(site, offer, "capacity_block", alone), reservation=_FEE)
    return _change(site, offer, {STANDING: pool, _FEE: replace(block, used=count, used_at_max=count)}, alone)


def _pool(site: Site, offer: Offer, market: str, alone: bool) -> Pool:
    sizes = [offer.instances] * 3
    return Pool.of(
        offer.candidate.instance_type, *sizes, market, attached=() if alone else site.attached,
        service=offer.service, zones=site.zones, asks=NO_RESERVATION,
    )  # fmt: skip


def _change(site: Site, offer: Offer, parts: dict[str, Pool | Reservation], alone: bool) -> Change:
    pools = [Item(address, "", offer.candidate.region, (part,)) for address, part in parts.items()]
    return Change(pools=pools, moved_from=site.region, alone=alone)
