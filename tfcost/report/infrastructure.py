"""Joins the two priced sides of a plan into the report's `infrastructure`."""

import re
from collections.abc import Collection, Iterator, Sequence
from decimal import Decimal

from msgspec.structs import replace

from tfcost.base.quantities import HOURS_PER_MONTH, ZERO
from tfcost.gate.accepted import fingerprint
from tfcost.gate.changed import changed_among
from tfcost.inventory.build import Inventory
from tfcost.inventory.model import UnpricedReason, machine_type
from tfcost.plan.addresses import without_keys
from tfcost.plan.model import Change, Stack
from tfcost.pricing.devices import device_count, devices_in, most_gpus
from tfcost.pricing.model import Component, PricedItem, PricedPool, PricedState
from tfcost.report.model import Difference, Infrastructure, PoolRow, ResourceRow, StackRow, Standing, Unpriced

_DECLARED = Change("no-op", None, None)  # what only the config describes
_ABSENT = PricedItem("", "", None, "free")  # on one side of the plan


def infrastructure(
    stacks: Sequence[Stack],
    inventory: Inventory,
    before: PricedState,
    after: PricedState,
    accepted: Collection[str],
) -> Infrastructure:
    """`accepted` are the addresses that the config lets by unpriced."""
    earlier = {item.address: item for item in before.items}
    changes = inventory.changes
    rows = [
        _row(item, earlier.pop(item.address, _ABSENT), item, changes.get(item.address, _DECLARED))
        for item in after.items
    ]
    rows += [_row(item, item, _ABSENT, changes.get(item.address, _DECLARED)) for item in earlier.values()]
    doubtful = {item.address for item in after.items if item.gaps}
    if doubtful:
        marks = {
            item.address: fingerprint(item, inventory) for item in inventory.after if item.address in doubtful
        }
        rows = [
            replace(row, accepted=row.address in accepted, fingerprint=marks[row.address])
            if row.address in marks
            else row
            for row in rows
        ]
    then, now = _standing(before), _standing(after)
    increase = now.monthly - then.monthly
    change = Difference(
        increase,
        now.monthly_max - then.monthly_max,
        increase / then.monthly if then.monthly else None,
        now.gpus - then.gpus,
        now.gpus_max - then.gpus_max,
        not changed_among(inventory, [row.address for row in rows if row.lacks_monthly] if doubtful else [])
        and all(spot.only_unchanged for stack in stacks for spot in stack.blind_spots)
        and not any(stack.base_doubt for stack in stacks),
    )
    sensitive = {row.address for row in rows if row.sensitive}
    pools = [_pool(pool, pool.address in sensitive) for pool in after.pools]
    subtotals = _subtotals(stacks, rows, before, after)
    return Infrastructure(then, now, change, after.one_time, pools, rows, inventory.ignored, subtotals)


def _standing(state: PricedState) -> Standing:
    doubt = sum((item.doubt for item in state.items if item.doubt), ZERO)
    in_pools = most_gpus(state, reserved=False)
    return Standing(
        state.monthly / HOURS_PER_MONTH,
        state.monthly,
        state.monthly_max,
        device_count(state.pools, gpus=True),
        in_pools,
        device_count(state.pools, gpus=False),
        state.by_category,
        _prepaid_monthly(state),
        state.monthly + doubt if doubt else None,
        most_gpus(state) - in_pools,
    )


def _prepaid_monthly(state: PricedState) -> Decimal:
    bought = {each.address for each in state.reservations if each.bought_now}
    return sum(
        (
            each.rate.price * each.pool.running * HOURS_PER_MONTH
            for each in state.pools
            if each.pool.market == "capacity_block" and each.rate and each.pool.job_hours is None
            if each.pool.reservation not in bought
        ),
        ZERO,
    )


def _pool(priced: PricedPool, sensitive: bool) -> PoolRow:
    pool = priced.pool
    devices, types = devices_in(priced), list(map(machine_type, pool.instance_types))
    return PoolRow(
        priced.address,
        priced.region,
        pool.instance_type and types[0],
        pool.market,
        pool.count,
        pool.min,
        pool.max,
        devices if priced.is_gpu else ZERO,
        ZERO if priced.is_gpu else devices,
        priced.device,
        pool.name,
        priced.monthly_min,
        priced.monthly,
        priced.monthly_max,
        list(dict.fromkeys(types)) if types[1:] else types,
        priced.gpus_max,
        tuple(_at_max(priced)) if pool.candidates[1:] and pool.market != "capacity_block" else (),
        sensitive,
        cloud=priced.cloud,
    )


def _at_max(priced: PricedPool) -> Iterator[Component]:
    for each in priced.at_max:
        if each.count and (rate := each.rate):
            hours = each.count * (priced.pool.monthly_hours or HOURS_PER_MONTH)
            name, cost = f"{each.count} × {each.instance_type}", hours * rate.price
            yield Component(
                name, "compute", hours, rate.unit, rate.price, cost, rate.source, rate.as_of, rate.layer,
                discount=rate.discount, assumption=rate.assumption,
            )  # fmt: skip


def _row(item: PricedItem, before: PricedItem, after: PricedItem, change: Change) -> ResourceRow:
    return ResourceRow(
        item.address,
        item.type,
        item.region,
        change.action,
        item.status,
        before.monthly,
        after.monthly,
        after.one_time,
        after.components,
        before.components if before.components != after.components else (),
        _unpriced(item) if item.gaps else (),
        False,
        change.moved_from,
        change.imported,
        before.monthly_max if before.monthly_max != before.monthly else None,
        after.monthly_max if after.monthly_max != after.monthly else None,
        after.monthly + after.doubt if after.doubt else None,
        None,
        item.sensitive or before.sensitive,
        item.cloud,
    )


def _unpriced(item: PricedItem) -> tuple[Unpriced, ...]:
    found = (Unpriced(gap.reason, _config_lines(item.address, gap), gap.touches) for gap in item.cost_gaps)
    return tuple({(each.reason, each.config): each for each in found}.values())


def _config_lines(address: str, gap: UnpricedReason) -> str:
    if gap.top_level:
        return gap.fix
    import json

    counted = re.fullmatch(r"(.*)\[\d+\]", address)  # instances of a `count` are alike, so one entry does
    name = counted[1] if counted else address
    key = name if name == without_keys(name) and re.fullmatch(r"[\w.-]+", name) else json.dumps(name)
    return f"resources: {{{key}: {{{gap.fix}}}}}"


def _subtotals(
    stacks: Sequence[Stack], rows: list[ResourceRow], before: PricedState, after: PricedState
) -> list[StackRow]:
    if len(stacks) == 1:
        return [StackRow(stacks[0].name, stacks[0].kind, before.monthly, after.monthly, after.one_time)]
    sums: dict[str, list[Decimal]] = {stack.name: [ZERO, ZERO, ZERO] for stack in stacks}
    for row in rows:
        if (own := sums.get(row.address.partition(":")[0])) is not None:
            own[:] = own[0] + row.monthly_before, own[1] + row.monthly_after, own[2] + row.one_time
    return [StackRow(stack.name, stack.kind, *sums[stack.name]) for stack in stacks]
