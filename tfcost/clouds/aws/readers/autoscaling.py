"""Auto Scaling groups, with their mixed-instances policies, warm pools and scheduled actions."""

from collections.abc import Callable, Iterator
from decimal import Decimal

from msgspec.structs import replace

from tfcost.clouds.aws.readers.instance_settings import read_reservation
from tfcost.clouds.aws.readers.launch_templates import read_specification
from tfcost.clouds.aws.readers.mixed_instances import UNITS, Weights, overridden, overrides_type, read_weights
from tfcost.clouds.aws.readers.schedules import (
    POLICY,
    SCHEDULE,
    lifts_ceiling,
    scheduled_groups,
    scheduled_sizes,
    with_schedules,
)
from tfcost.clouds.aws.readers.subnets import read_placement
from tfcost.clouds.aws.readers.template_links import template_machine
from tfcost.inventory.attributes import Block, Unresolved
from tfcost.inventory.model import CEILING, Part, Pool, UnpricedReason, joined
from tfcost.inventory.pool_size import Size, in_instances, read_size, whole_instances
from tfcost.inventory.pools import Machine, make_pool, market_pools, settled_type
from tfcost.inventory.reader import Reader, ReaderContext, TemplateRef
from tfcost.plan.model import Unknown

_CONFIGURATIONS = ("aws_launch_configuration", "data.aws_launch_configuration")


def _specified(block: Block) -> list[TemplateRef]:
    specifications = block.blocks("launch_template_specification")
    return [TemplateRef(each, "launch_template_id", "launch_template_name") for each in specifications]


def _policy(group: Block) -> Block:
    """A hidden policy looks like one left out, but a group with nothing else to launch from must have one."""
    policy = group.block("mixed_instances_policy", computed=True)
    if policy or group.blocks("launch_template", computed=True) or group.peek("launch_configuration"):
        return policy
    return next(iter(group.blocks_from_source("mixed_instances_policy")), policy)


def _templates(group: Block) -> list[TemplateRef]:
    mixed = _policy(group).block("launch_template")
    refs = [ref for block in (mixed, *mixed.blocks("override", computed=True)) for ref in _specified(block)]
    return refs or [TemplateRef(block) for block in group.blocks("launch_template", computed=True)]


def _read(reading: ReaderContext) -> Iterator[Part]:
    group = reading.root
    policy = _policy(group)
    overrides = policy.block("launch_template").blocks("override", computed=True) or [
        policy.block("override")
    ]
    machines = [_machine(reading, override) for override in overrides]
    try:
        policy.block("launch_template").value("override")  # hidden ones must not fall back on the template
    except Unresolved as error:
        machines = [machines[0].untyped(error.gap.reason)]
    with reading.costs:
        if reservation := read_reservation(reading, group, "s"):
            machines[0] = replace(machines[0], reservation=reservation)
    first, weight = settled_type(reading, machines[0]), None
    weights: Weights = _one_each
    with reading:
        unit = group.choice("desired_capacity_type", UNITS)
        weights = read_weights(reading, list(zip(machines, overrides, strict=False)), unit)
        weight = int(weights(first or "") or 0) or None
    units = read_size(reading, group, "desired_capacity", "min_size", "max_size", weight)
    units = with_schedules(reading, units, weight)
    placement = read_placement(reading, group, "vpc_zone_identifier")
    distribution = policy.block("instances_distribution", computed=True)
    if not distribution or machines[0].market == "capacity_block":
        pool = make_pool(reading, machines, in_instances(units, weights, first), placement)
        yield from _with_warm_pool(reading, pool)
        return
    share = _on_demand_share(reading, distribution)
    on_demand = in_instances(units.map(share), weights, first)
    spot = in_instances(units.map(lambda n: n - share(n)), weights, first)
    # What rounding gives to on-demand instances, spot doesn't have to cover.
    rest = units.map(lambda n: whole_instances(n, weight) - whole_instances(share(n), weight))
    spot = replace(rest, caps=spot.caps)
    if isinstance(distribution.peek("on_demand_base_capacity"), Unknown) and spot.max:
        machines[0] = machines[0].assuming("the plan shows no on-demand base, so none is counted")
    yield from market_pools(reading, machines, on_demand, spot, placement)


def _one_each(instance_type: str) -> Decimal | int | None:
    return 1


def _machine(reading: ReaderContext, override: Block) -> Machine:
    group = reading.root
    refs = _specified(override) or _templates(group)
    if refs:
        machine = template_machine(reading, refs[0], typed=overrides_type(reading, override))
    elif group.peek("launch_configuration"):
        machine = _configured(reading)
    else:
        machine = Machine(no_type="it names no launch template", is_opaque=True)
    return overridden(reading, machine, override)


def _configured(reading: ReaderContext) -> Machine:
    side = reading.side
    link = side.link(reading.root, "launch_configuration", _CONFIGURATIONS, ("name", "id"))
    found = link.target or (None if link.outside else side.only_nearby(reading.resource, _CONFIGURATIONS[0]))
    if found is None:
        why = "is outside the plan" if link.outside else "can't be told from the plan"
        return Machine(no_type=f"its launch configuration {why}", is_opaque=True)
    block = reading.open(found)
    machine = read_specification(reading, block, "enable_monitoring")
    with reading.costs:
        machine = replace(machine, market="spot" if block.number("spot_price") else None)
    return machine.assuming(None if link.target else f"paired by elimination with {side.full_address(found)}")


def _on_demand_share(reading: ReaderContext, distribution: Block) -> Callable[[int], int]:
    """From the group's size in its own units to the units that are on demand. AWS rounds those up."""
    base = percentage = 0
    with reading.costs:
        base = distribution.integer("on_demand_base_capacity", lenient=True) or 0
    with reading.costs:
        # Left out of this block, the provider sends 0. The documented 100 holds only with no block at all.
        percentage = min(distribution.integer("on_demand_percentage_above_base_capacity") or 0, 100)
    return lambda n: min(n, base) + whole_instances(max(n - base, 0) * percentage, 100)


def _with_warm_pool(reading: ReaderContext, pool: Pool) -> Iterator[Part]:
    """Running members bill as instances. Stopped and hibernated ones bill only for their volumes."""
    try:
        warm = reading.root.block("warm_pool")
        state = warm.choice("pool_state", ("Stopped", "Running", "Hibernated"))
        least = warm.integer("min_size") or 0
        key = "max_group_prepared_capacity"
        prepared = pool.max if warm.peek(key) in (-1, None) else warm.integer(key)
    except Unresolved:
        yield pool
        raise
    if warm and prepared is None:  # it holds as many as the group's unknown `max_size` allows
        reading.gaps += [replace(gap, figures=None) for gap in reading.gaps if gap.figures == CEILING]
    if not warm or prepared is None or pool.count is None:
        yield pool
        return
    members = max(least, prepared - pool.count)
    if state == "Running":
        size = Size(pool.count, pool.min, pool.max).map(lambda n: n + max(least, prepared - n))
        assumption = joined(pool.assumption, f"{members} of them run in its warm pool")
        yield replace(pool, count=size.count, min=size.min, max=size.max, assumption=assumption)
        return
    yield pool
    for charge in pool.attached:
        if members and charge.category == "block_storage":
            name = f"warm pool of {members}: {charge.name}"
            yield replace(charge, name=name, quantity=charge.quantity * members)


def _schedule(reading: ReaderContext) -> Iterator[Part]:
    """The group that it resizes bears the cost."""
    is_counted = reading.resource.address in scheduled_groups(reading.side)
    if not is_counted and any(scheduled_sizes(reading, reading.resource)):
        yield UnpricedReason("it resizes a group that can't be found in the plan")


def _scaling_policy(reading: ReaderContext) -> Iterator[Part]:
    is_counted = reading.resource.address in scheduled_groups(reading.side)
    if not is_counted and lifts_ceiling(reading, reading.resource):
        yield UnpricedReason(
            "it may raise the max_size of a group that can't be found in the plan", figures=CEILING
        )


READERS = [
    Reader(
        ("aws_autoscaling_group",),
        _read,
        "Instances at min, desired and max, from a launch template, a launch configuration or a "
        "mixed-instances policy; warm pools",
        starts_instances=True,
        templates=_templates,
    ),
    Reader((SCHEDULE,), _schedule, "Raises its group's size and `max`", starts_instances=True),
    Reader(
        (POLICY,),
        _scaling_policy,
        "Free; predictive scaling may lift its group's `max`",
        starts_instances=True,
    ),
]
