"""Which GPUs a workload runs on, and what it costs to have some of them busy."""

from collections import defaultdict
from collections.abc import Iterator
from decimal import Decimal
from functools import lru_cache
from math import ceil
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import astuple, replace

from tfcost.base.quantities import ZERO
from tfcost.config.globs import Patterns
from tfcost.config.throughput import Figure
from tfcost.pricing.model import PricedPool
from tfcost.training.fleet import CapacitySlice, Fleet, instance_price, without_dust
from tfcost.training.scenario import NOTHING, exactly, plus

if TYPE_CHECKING:
    from tfcost.pricing.commitments.cover import Cover


class PoolSet(Struct, frozen=True):
    """Pools with one GPU type and region."""

    device: str
    region: str | None
    members: list[CapacitySlice]
    tranches: list[CapacitySlice]  # like ones merged, in the order in which runs fill them
    usual_gpus: int  # at `count`, or at `max` if they autoscale
    most_gpus: int
    cover: "Cover | None" = None
    started: tuple[tuple[PricedPool, int], ...] = ()  # by other work at the same time

    @property
    def kind(self) -> tuple[str, str | None]:
        return self.device, self.region


class Allocation(Struct, frozen=True):
    """So many GPUs busy for an hour."""

    gpus: int
    shares: list[tuple[PricedPool, Decimal]]  # how many of them each kind of pool gives
    instances: int
    spot_share: Decimal
    used_hourly: Figure  # what those GPUs are worth
    rented_hourly: Figure  # the whole instances that are started for them
    attached_hourly: Decimal  # the volumes and fees of instances that weren't running

    @property
    def priced(self) -> bool:
        return all(pool.rate for pool, _ in self.shares)


def as_patterns(pool: str | tuple[str, ...]) -> tuple[str, ...]:
    return (pool,) if isinstance(pool, str) else pool


def selects(patterns: tuple[str, ...], pool: PricedPool) -> bool:
    return not patterns or _indexed(patterns).match(_name(pool))


_indexed = lru_cache(maxsize=256)(Patterns)


def _name(pool: PricedPool) -> str:
    """One group of a resource that has several is `address.name`."""
    return f"{pool.address}.{pool.pool.name}" if pool.pool.name else pool.address


def pool_sets(fleet: Fleet, patterns: tuple[str, ...]) -> list[PoolSet]:
    """Largest first. Chips that only serve models come last."""
    grouped: dict[tuple[str, str | None], list[CapacitySlice]] = defaultdict(list)
    wanted = _indexed(patterns)
    for tranche in fleet.tranches:
        if not patterns or wanted.match(_name(tranche.pool)):
            grouped[tranche.pool.device or "", tranche.pool.region].append(tranche)
    sets = [_pool_set(device, region, members) for (device, region), members in grouped.items()]
    if fleet.cover:
        sets = [replace(each, cover=fleet.cover) for each in sets]
    sets = [each for each in sets if each.usual_gpus]
    return sorted(sets, key=_rank) if sets[1:] else sets


def running_first(sets: list[PoolSet], home: PoolSet | None) -> list[PoolSet]:
    """For a workload that names no pool: the pools that it had, then those that run, then the rest.

    An empty pool beside those is spare, so adding one moves no work.
    """
    had = {_name(each.pool) for each in home.members if not each.spare} if home else set()

    def ranked() -> Iterator[tuple[tuple[bool, ...], PoolSet]]:
        for pools in sets:
            names = {_name(each.pool) for each in pools.members}
            running = {_name(each.pool) for each in pools.members if each.paid or each.pool.pool.count}
            kept = (had & names) | running
            is_home = home is not None and pools.kind == home.kind
            rank = (not had & names, not is_home, _rank(pools)[0], not running)
            yield rank, _only(pools, kept) if kept and kept != names else pools

    return [pools for _, pools in sorted(ranked(), key=lambda pair: (pair[0], _rank(pair[1])))]


def _only(pools: PoolSet, names: set[str]) -> PoolSet:
    members = [each if _name(each.pool) in names else replace(each, spare=True) for each in pools.members]
    fewer = replace(_pool_set(pools.device, pools.region, members), cover=pools.cover)
    return fewer if fewer.usual_gpus else pools


def _rank(pools: PoolSet) -> tuple[bool, int, Decimal, str, str]:
    dearest = max(_gpu_price(tranche.pool) for tranche in pools.tranches)
    return (
        not pools.members[0].pool.trains, -pools.usual_gpus, -dearest, pools.device, pools.region or ""
    )  # fmt: skip


def _gpu_price(pool: PricedPool) -> Decimal:
    return pool.rate.price / pool.devices_each if pool.rate else ZERO


def _pool_set(device: str, region: str | None, members: list[CapacitySlice]) -> PoolSet:
    alike: dict[tuple[object, ...], list[CapacitySlice]] = defaultdict(list)
    for each in members:
        pool = each.pool
        kind = (pool.pool.instance_type, pool.pool.market, pool.rate and pool.rate.price, pool.devices_each)
        alike[kind, pool.attached_hourly, each.paid, each.running, each.spare].append(each)
    merged = [
        replace(same[0], instances=sum(e.instances for e in same), held=sum((e.held for e in same), ZERO))
        for same in alike.values()
    ]
    merged.sort(key=_fill_order)
    usual = sum(each.gpus for each in merged if not each.spare)
    most = sum(each.gpus for each in merged)
    return PoolSet(device, region, members, merged, int(usual), int(most))


def _fill_order(each: CapacitySlice) -> tuple[bool | Decimal, ...]:
    """What is paid for anyway goes first, then firm capacity before spot, then the cheapest."""
    pool = each.pool
    market = (not pool.is_prepaid, not pool.bills_when_empty, pool.is_preemptible)
    return (each.spare, not each.paid, not each.running, *market, _gpu_price(pool), pool.attached_hourly)


def beside(pools: PoolSet, others: PoolSet, gpus: int) -> PoolSet:
    """What is left of `pools` while so many GPUs of `others` are busy. The two may share any pools."""
    if not gpus:
        return pools
    held: dict[tuple[int, bool, bool], Decimal] = defaultdict(Decimal)
    left, started, members = Decimal(gpus), [], []
    for each in sorted(others.members, key=_fill_order):
        taken = min(left, each.gpus)
        held[id(each.pool), each.paid, each.running] += taken
        started += [(each.pool, ceil(taken / each.pool.devices_each))] if taken and not each.paid else []
        left -= taken
    for each in sorted(pools.members, key=_fill_order):
        taken = min(held[slot := (id(each.pool), each.paid, each.running)], each.gpus)
        held[slot] -= taken
        members.append(replace(each, held=each.held + taken))
    rest = _pool_set(pools.device, pools.region, members)
    return replace(rest, cover=pools.cover, started=(*pools.started, *started))


def joined(one: Allocation, other: Allocation) -> Allocation:
    gpus, instances = one.gpus + other.gpus, one.instances + other.instances
    return Allocation(
        gpus,
        [*one.shares, *other.shares],
        instances,
        sum((each.spot_share * each.instances for each in (one, other)), ZERO) / instances,
        plus(one.used_hourly, other.used_hourly, 1),
        plus(one.rented_hourly, other.rented_hourly, 1),
        one.attached_hourly + other.attached_hourly,
    )


def allocate(pools: PoolSet, gpus: int) -> Allocation:
    shares, started, left, instances = [], [], Decimal(gpus), 0
    rented, attached = NOTHING, ZERO
    for tranche in pools.tranches:
        if not left:
            break
        pool = tranche.pool
        if not (taken := min(left, tranche.gpus)):
            continue
        whole = ceil(taken / pool.devices_each)
        shares.append((pool, taken))
        if not tranche.paid:
            started.append((pool, whole))
            rented = plus(rented, instance_price(pool), whole)
        attached += 0 if tranche.running else whole * pool.attached_hourly
        left, instances = left - taken, instances + whole
    if cover := pools.cover:
        hour, net = cover.busy([*pools.started, *started])
        if pools.started:  # a commitment's slack goes to the other work first
            theirs = cover.busy(pools.started)[1]
            net = replace(net, gpus=net.gpus - theirs.gpus, supporting=net.supporting - theirs.supporting)
        shares = [(replace(pool, rate=cover.rate_in(hour, pool)), taken) for pool, taken in shares]
        rented = Figure(*map(without_dust, astuple(plus(rented, exactly(net.gpus), 1))))
        attached -= without_dust(-net.supporting)
    used = NOTHING
    for pool, taken in shares:
        used = plus(used, instance_price(pool), taken / pool.devices_each)
    spot = sum((taken for pool, taken in shares if pool.is_preemptible), ZERO)
    return Allocation(gpus, shares, instances, spot / gpus, used, rented, attached)
