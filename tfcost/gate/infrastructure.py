"""The limits on what the plan provisions."""

from collections import Counter
from collections.abc import Callable, Iterator
from decimal import Decimal

from msgspec.structs import replace

from tfcost.base.quantities import ZERO, dollars, plain
from tfcost.base.text import Text, divisor, join, named
from tfcost.config.budget import Limits
from tfcost.config.globs import matches
from tfcost.gate.measure import Measure
from tfcost.gate.unknowns import Unknowns
from tfcost.inventory.model import machine_type
from tfcost.pricing.devices import most_gpus
from tfcost.pricing.model import PricedState

_MOST_NAMED = 5


def infrastructure_measures(
    limits: Limits, before: PricedState, after: PricedState, unknowns: Unknowns, *, has_one_time_limit: bool
) -> Iterator[Measure]:
    hidden = unknowns.hidden
    if (limit := limits.monthly) is not None:
        remedy = Text("Remove ", dollars(after.monthly - limit), " a month")
        measure = Measure(
            "monthly", "monthly cost", "usd", limit, after.monthly, unknowns.whole, remedy, before.monthly
        )
        yield replace(measure, leeway=unknowns.leeway)
    if (limit := limits.monthly_max) is not None:
        label, known = "monthly cost at full scale", after.monthly_max
        remedy = Text("Remove ", dollars(known - limit), " a month at full scale")
        yield Measure(
            "monthly_max", label, "usd", limit, known, hidden.get("monthly_max"), remedy, before.monthly_max
        )
    yield from _increases(limits, before, after, unknowns, ZERO if has_one_time_limit else after.one_time)
    if (limit := limits.one_time) is not None:
        remedy = Text("Prepay ", dollars(after.one_time - limit), " less")
        yield _of_change(
            Measure("one_time", "sum paid once", "usd", limit, after.one_time, unknowns.change, remedy),
            unknowns,
        )
    if (most := limits.gpus) is not None:
        now, then = most_gpus(after), most_gpus(before)
        what = "reservations or " * any(each.empty_gpus for each in after.reservations)
        remedy = Text(f"Lower the {what}pools' max sizes by ", divisor(plain(now - most), "some"), " GPUs")
        yield Measure("gpus", "GPU count at full scale", "gpus", most, now, hidden.get("gpus"), remedy, then)
    if limits.instance_types is not None:
        yield _allowed("instance_types", limits.instance_types, _instance_types, before, after, unknowns)
    if limits.regions is not None:
        yield _allowed("regions", limits.regions, _regions, before, after, unknowns)


def _increases(
    limits: Limits, before: PricedState, after: PricedState, unknowns: Unknowns, prepaid: Decimal
) -> Iterator[Measure]:
    increase, leeway = after.monthly - before.monthly + prepaid, unknowns.changed_leeway
    label = "monthly increase, with what is paid once" if prepaid else "monthly increase"
    if (limit := limits.monthly_increase) is not None:
        remedy = Text("Add ", dollars(increase - limit), " a month less")
        measure = Measure(
            "monthly_increase", label, "usd", limit, increase, unknowns.change, remedy, leeway=leeway
        )
        yield _of_change(measure, unknowns)
    if (limit := limits.monthly_max_increase) is not None:
        rise, doubt = after.monthly_max - before.monthly_max, unknowns.changed.get("monthly_max")
        remedy = Text("Add ", dollars(rise - limit), " a month less at full scale")
        measure = Measure("monthly_max_increase", "increase at full scale", "usd", limit, rise, doubt, remedy)
        yield _of_change(replace(measure, leeway=unknowns.ceiling_leeway), unknowns)
    if (share := limits.monthly_increase_percent) is not None:
        known, leeway = (each / before.monthly if before.monthly else ZERO for each in (increase, leeway))
        doubt = unknowns.change
        if increase > 0 and not before.monthly:
            doubt = "Nothing was billed before, so the increase has no percentage. Use `monthly_increase`."
        remedy = Text("Add at most ", dollars(before.monthly * share), " a month")
        measure = Measure(
            "monthly_increase_percent", label, "share", share, known, doubt, remedy, leeway=leeway
        )
        yield _of_change(measure, unknowns) if known < 0 else measure


def _of_change(measure: Measure, unknowns: Unknowns) -> Measure:
    """Where everything looks new, the figure is a ceiling: enough to pass, but not to fail."""
    if unknowns.looks_new and (measure.known or ZERO) > measure.limit:
        return Measure(measure.name, measure.label, measure.unit, measure.limit, None, unknowns.looks_new)
    # What isn't known isn't a saving.
    return replace(measure, known=None) if measure.doubt and (measure.known or ZERO) < 0 else measure


def _instance_types(state: PricedState) -> set[tuple[str, str]]:
    held: list[tuple[str, str | None]] = [
        (item.address, item.declared_type) for item in state.items if item.declared_type
    ]
    held += [(pool.address, name) for pool in state.pools for name in pool.pool.instance_types]
    held += [(each.address, each.reservation.instance_type) for each in state.reservations]
    return {(address, machine_type(name)) for address, name in held if name}


def _regions(state: PricedState) -> set[tuple[str, str]]:
    billed = (item for item in state.items if item.status != "free")
    return {(item.address, state.parent_region(item.region)) for item in billed if item.region}


def _allowed(
    name: str,
    patterns: tuple[str, ...],
    uses: Callable[[PricedState], set[tuple[str, str]]],
    before: PricedState,
    after: PricedState,
    unknowns: Unknowns,
) -> Measure:
    """Counts the resources that use something else."""
    now, then = (
        {use for use in uses(state) if not any(matches(pattern, use[1]) for pattern in patterns)}
        for state in (after, before)
    )
    names = sorted({value for _, value in now})
    remedy = Text(
        "Stop using ", join(", ", map(named, names[:_MOST_NAMED])), " and others" * bool(names[_MOST_NAMED:])
    )
    label = f"count of resources outside the allowed {name.replace('_', ' ')}"
    # By what is used and not by whom, so that a rename is no change.
    is_new = bool(Counter(value for _, value in now) - Counter(value for _, value in then))
    addresses, doubt = {address for address, _ in now}, unknowns.hidden.get(name)
    culprits = (item for item in after.items if item.address in addresses)
    dearest = max(culprits, key=lambda item: item.monthly_max + item.one_time, default=None)
    count = Decimal(len(addresses))
    measure = Measure(name, label, "count", ZERO, count, doubt, remedy, ZERO if is_new else count)
    return replace(measure, resource=dearest.address if dearest else None)
