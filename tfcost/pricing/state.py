"""Prices everything on one side of a plan."""

from collections.abc import Hashable, Mapping, Sequence
from decimal import Decimal
from typing import get_args

from msgspec import Struct
from msgspec.structs import astuple, replace

from tfcost.base import codes
from tfcost.base.notices import Notice
from tfcost.base.quantities import ZERO
from tfcost.config.rates import Category
from tfcost.inventory.facts import Fact
from tfcost.inventory.model import (
    DOLLARS,
    Charge,
    Declared,
    Figure,
    Item,
    Pool,
    Reservation,
    UnpricedReason,
    Usage,
)
from tfcost.pricing.instances import price_pool
from tfcost.pricing.line_items import LineItems
from tfcost.pricing.model import Located, PricedItem, PricedPool, PricedReservation, PricedState, Status
from tfcost.pricing.rates import RateBook
from tfcost.pricing.reservations import price_reservation

CATEGORIES: tuple[Category, ...] = get_args(Category)


class _Priced(Struct):
    """The same for every item with the same parts, so a thousand like instances are priced once."""

    item: PricedItem
    pools: list[PricedPool]
    reservations: list[PricedReservation]
    facts: list[Fact]
    notices: list[Notice]
    copies: int = 0


def price_state(items: Sequence[Item], rates: RateBook) -> PricedState:
    blocks = {
        item.address: part
        for item in items
        for part in item.parts
        if type(part) is Reservation and part.market == "capacity_block"
    }
    state = PricedState(
        [],
        [],
        [],
        [],
        ZERO,
        ZERO,
        ZERO,
        dict.fromkeys(CATEGORIES, ZERO),
        [],
        parent_region=rates.clouds.parent_region,
    )
    seen: dict[Hashable, _Priced] = {}
    for item in items:
        address = item.address
        if not item.parts and item.declared_monthly is None and item.declared_one_time is None:
            state.items.append(PricedItem(address, item.type, item.region, "free", cloud=item.cloud))
            continue
        key = astuple(item)[1:]  # all but its address
        priced = seen.get(key) or seen.setdefault(key, _price(item, rates, blocks))
        priced.copies += 1
        state.items.append(replace(priced.item, address=address))
        for pool in priced.pools:
            state.pools.append(replace(pool, address=address, cloud=item.cloud))
        for reservation in priced.reservations:
            state.reservations.append(replace(reservation, address=address))
        for fact in priced.facts:
            state.facts.append(Located(address, item.region, fact))
        for notice in priced.notices:
            state.notices.append(replace(notice, address=address))
    state = _totalled(state, list(seen.values()))
    if rates.settings.has_commitments:
        from tfcost.pricing.commitments.apply import with_commitments

        return with_commitments(state, rates)
    return state


def _totalled(state: PricedState, distinct: list[_Priced]) -> PricedState:
    for priced in distinct:
        for component in priced.item.components:
            state.by_category[component.category] += component.monthly * priced.copies
    return replace(
        state,
        monthly=sum((each.item.monthly * each.copies for each in distinct), ZERO),
        monthly_max=sum((each.item.monthly_max * each.copies for each in distinct), ZERO),
        one_time=sum((each.item.one_time * each.copies for each in distinct), ZERO),
    )


def _price(item: Item, rates: RateBook, blocks: Mapping[str, Reservation]) -> _Priced:
    sheet = LineItems(rates, item.region, item.bought_now)
    pools, reservations, facts = [], [], []
    by_use = False
    for part in item.parts:
        match part:
            case Pool():
                pools.append(price_pool(sheet, part, blocks))
            case Charge():
                sheet.add_charge(part)
            case Usage():
                by_use = True
                sheet.add_usage(part)
            case Declared():
                sheet.add_sum(part.name, part.category, part.monthly, part.source)
                if part.upfront:
                    sheet.add_sum("paid up front", part.category, part.upfront, part.source, "once")
            case Reservation():
                reservations.append(price_reservation(sheet, part))
            case UnpricedReason():
                sheet.gaps.append(part)
            case Notice():
                sheet.notices.append(part)
            case _:
                facts.append(part)
    sheet.gaps += (gap for gap in sheet.open_ended if not _is_said(gap, sheet.gaps))
    if pools and not any(each.gpus_max or each.is_gpu for each in pools) and not _has_gpus(sheet):
        sheet.gaps = [
            gap if "instance_types" in gap.touches else _without(gap, "gpus") or gap for gap in sheet.gaps
        ]
    is_declared = _add_declared(sheet, item, by_use)
    _settle_machines(sheet, item)
    monthly, one_time = _sums(sheet)
    monthly_max = monthly + sheet.extra_at_max + sheet.quantity_doubt
    # A count that isn't known lies under the pool's ceiling.
    is_under_max = any("monthly" in gap.touches and "monthly_max" not in gap.touches for gap in sheet.gaps)
    doubt = monthly_max - monthly if is_under_max else sheet.quantity_doubt + sheet.choice_doubt
    priced = PricedItem(
        item.address,
        item.type,
        item.region,
        _status(sheet, by_use, has_pools=bool(pools)),
        tuple(sheet.components),
        monthly,
        monthly_max,
        one_time,
        tuple(dict.fromkeys(sheet.gaps)),
        doubt,
        Decimal(item.declared_gpus or 0),
        item.declared_type,
        is_declared,
        item.sensitive,
        cloud=item.cloud,
    )
    return _Priced(priced, pools, reservations, facts, list(dict.fromkeys(sheet.notices)))


def _sums(sheet: LineItems) -> tuple[Decimal, Decimal]:
    lines = sheet.components
    return sum((line.monthly for line in lines), ZERO), sum((line.one_time for line in lines), ZERO)


def _is_said(gap: UnpricedReason, others: list[UnpricedReason]) -> bool:
    return any(set(gap.touches) <= set(other.touches) for other in others)


def _has_gpus(sheet: LineItems) -> bool:
    """Whether a pool's later candidates, or hardware that isn't known, may hold some."""
    return any("gpus" in gap.touches for gap in sheet.open_ended) or any(
        gap.touches == ("gpus",) for gap in sheet.gaps
    )


def _touches_dollars(gap: UnpricedReason) -> bool:
    return not set(DOLLARS).isdisjoint(gap.touches)


def _without(gap: UnpricedReason, *settled: Figure) -> UnpricedReason | None:
    left = tuple(figure for figure in gap.touches if figure not in settled)
    return gap if left == gap.touches else replace(gap, figures=left) if left else None


def _add_declared(sheet: LineItems, item: Item, by_use: bool) -> bool:
    """A declared sum is the resource's whole cost. It tops up what is known, and never lowers it."""
    sums = {"monthly": item.declared_monthly, "one_time": item.declared_one_time}
    if not (given := [key for key, amount in sums.items() if amount is not None]):
        return False
    gaps = list(filter(_touches_dollars, sheet.gaps))
    if not (gaps or by_use or sheet.quantity_doubt or sheet.choice_doubt):
        is_fee = any(type(part) is Reservation and part.fee_source == "config" for part in item.parts)
        for key in (key for key in given if not (is_fee and key == "one_time")):
            message = f"The plan tells its cost, so the `{key}` in the config is not used."
            sheet.notices.append(Notice(codes.SETTING_UNUSED, message))
        return False
    monthly, one_time = _sums(sheet)
    category: Category = "compute" if any(gap.starts_instances for gap in gaps) else "other"
    if not gaps and sheet.components:
        category = sheet.components[-1].category
    if item.declared_monthly is not None:
        name = "declared, less the lines above" if monthly else "declared"
        added = max(item.declared_monthly - monthly, ZERO)
        sheet.add_sum(name, category, added, "config", kind="declared")
        sheet.extra_at_max = max(ZERO, sheet.extra_at_max + sheet.quantity_doubt - added)
        sheet.quantity_doubt = sheet.choice_doubt = ZERO
    if item.declared_one_time is not None:
        sheet.add_sum(
            "declared", category, max(item.declared_one_time - one_time, ZERO), "config", "once", "declared"
        )
    is_fee_open = item.declared_one_time is None
    left = (gap if is_fee_open and gap.is_purchase else _without(gap, *DOLLARS) for gap in sheet.gaps)
    sheet.gaps = list(filter(None, left))
    return item.declared_monthly is not None


def _settle_machines(sheet: LineItems, item: Item) -> None:
    """A sum says nothing of machines. `gpus` and `instance_type` do, and `gpus: 0` settles both."""
    settled: list[Figure] = ["gpus"] if item.declared_gpus is not None else []
    settled += ["instance_types"] if item.declared_type or item.declared_gpus == 0 else []
    if settled:
        sheet.gaps = list(filter(None, (_without(gap, *settled) for gap in sheet.gaps)))


def _status(sheet: LineItems, by_use: bool, *, has_pools: bool) -> Status:
    if any(map(_touches_dollars, sheet.gaps)):
        return "unpriced"
    if has_pools or any(line.billing != "usage" for line in sheet.components):
        return "priced"
    return "usage_based" if by_use else "free"
