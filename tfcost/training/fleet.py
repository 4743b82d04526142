"""One side of the plan as training sees it: GPU instances by how they bill, and what else is standing."""

from collections import Counter
from decimal import Decimal
from functools import reduce
from typing import TYPE_CHECKING

from msgspec import Struct

from tfcost.base.quantities import HOURS_PER_MONTH, ZERO
from tfcost.config.throughput import Figure
from tfcost.pricing.model import PricedPool, PricedReservation, PricedState, Quote
from tfcost.training.scenario import NOTHING, exactly, plus

if TYPE_CHECKING:
    from tfcost.pricing.commitments.cover import Cover


_NO_CEILING = 100_000  # instances


class CapacitySlice(Struct, frozen=True, gc=False):
    """Instances of one pool that bill alike."""

    pool: PricedPool
    instances: int
    paid: bool  # busy or not; otherwise only while busy
    running: bool  # busy or not, so their volumes are a standing cost
    spare: bool  # above what the pool holds by default: only a run that asks for more starts them
    held: Decimal = ZERO  # GPUs that other work has at the same time

    @property
    def gpus(self) -> Decimal:
        return self.instances * self.pool.devices_each - self.held


class IdleBill(Struct, frozen=True, gc=False):
    """What one GPU pool or reservation bills an hour while idle, at on-demand rates."""

    holder: PricedPool | PricedReservation
    gpus: Figure
    supporting: Decimal  # its volumes and fees


class Fleet(Struct, frozen=True):
    state: PricedState
    tranches: list[CapacitySlice]
    standing: list[IdleBill]
    gpu_hourly: Figure  # what GPU instances and their reservations bill while idle
    supporting_hourly: Decimal  # everything else that is standing
    blocks: dict[str, PricedReservation]  # prepaid GPU capacity whose fee is known
    other_one_time: Decimal  # what the plan buys besides those
    cover: "Cover | None" = None  # where commitments are held


def instance_price(pool: PricedPool) -> Figure:
    """Zero for an unpriced pool, which its user must flag. Only spot has a range."""
    rate = pool.rate
    if rate is None:
        return NOTHING
    return _spot_price(rate) if pool.is_preemptible else exactly(rate.price)


def _spot_price(rate: Quote) -> Figure:
    return Figure(
        rate.price, min(rate.low or rate.price, rate.price), max(rate.high or rate.price, rate.price)
    )


def is_vague(pool: PricedPool) -> bool:
    """It may hold GPUs that can't be counted."""
    if pool.device:
        return pool.pool.count is None
    return pool.rate is None and not pool.devices_each and pool.pool.max != 0


def read_fleet(state: PricedState, *, autoscaled: bool) -> Fleet:
    reservations = [each for each in state.reservations if each.device]
    blocks = {each.address: each for each in reservations if each.fee is not None}
    empty_slots = {
        each.address: max(0, each.reservation.slots - each.reservation.used)
        for each in reservations
        if each.reservation.slots and (each.monthly or each.address in blocks)
    }
    pools = [pool for pool in state.pools if pool.device and pool.devices_each]
    # A group split over markets or a reservation is one group: it autoscales only if all of it is at zero.
    running = {(pool.address, pool.pool.instance_type) for pool in pools if pool.pool.running}

    standing = [IdleBill(each, exactly(each.monthly / HOURS_PER_MONTH), ZERO) for each in reservations]
    tranches: list[CapacitySlice] = []
    for pool in pools:
        own = pool.pool
        count = own.running
        if own.job_hours is not None:  # a job bills only the time that it runs
            tranches += [CapacitySlice(pool, count, paid=False, running=False, spare=False)] if count else []
            continue
        scales = autoscaled or not (count or (pool.address, own.instance_type) in running)
        floor = min(own.min or 0, count) if scales else count
        committed = count if pool.bills_when_empty else floor
        # With no ceiling, a run takes what is there, or one instance, unless it asks for more.
        is_open = own.max is None and own.count is not None
        growth = int(not count) if is_open else max(0, (own.max or 0) - count)
        if covered := growth and min(growth, empty_slots.get(own.reservation, 0)):
            empty_slots[own.reservation] -= covered
        for instances, paid, is_running, spare in (
            (floor, True, True, False),
            (count - floor, committed == count, False, False),
            (covered, True, False, not scales),
            (growth - covered, False, False, not scales),
            (_NO_CEILING * is_open, False, False, True),
        ):
            if instances:
                tranches.append(CapacitySlice(pool, instances, paid, is_running, spare))
        price = instance_price(pool)
        price = price.times(own.monthly_hours / HOURS_PER_MONTH) if own.monthly_hours else price
        hourly = NOTHING if own.reservation in blocks else plus(NOTHING, price, committed)
        billed = price.value * (0 if pool.is_prepaid else count)
        rest = pool.monthly_on_demand / HOURS_PER_MONTH - billed - pool.attached_hourly * (count - floor)
        standing.append(IdleBill(pool, hourly, rest))

    others = state.monthly_on_demand - sum(each.holder.monthly_on_demand for each in standing)
    supporting = others / HOURS_PER_MONTH + sum(each.supporting for each in standing)
    gpu_hourly = reduce(lambda total, each: plus(total, each.gpus, 1), standing, NOTHING)
    if cover := _cover(state, tranches):
        gpu_hourly = plus(gpu_hourly, exactly(cover.idle.gpus), 1)
        supporting += cover.idle.supporting
    bought = sum((block.fee or ZERO for block in blocks.values() if block.bought_now), ZERO)
    once = without_dust(state.one_time - bought)
    return Fleet(state, tranches, standing, gpu_hourly, without_dust(supporting), blocks, once, cover)


def _cover(state: PricedState, tranches: list[CapacitySlice]) -> "Cover | None":
    if not state.commitments:
        return None
    from tfcost.pricing.commitments.cover import Cover

    paid: Counter[int] = Counter()
    for each in tranches:
        paid[id(each.pool)] += each.instances * each.paid
    return Cover(state, state.commitments, [each.pool for each in tranches], paid)


_DUST = Decimal("1e-12")


def without_dust(difference: Decimal) -> Decimal:
    """Sums that are equal on paper differ in their 28th digit once a rate has been divided."""
    return difference if difference > _DUST else ZERO
