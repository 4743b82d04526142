"""Counting GPUs and other accelerators. An unpriced pool's still count."""

from collections.abc import Iterable
from decimal import Decimal

from tfcost.base.quantities import ZERO
from tfcost.pricing.model import PricedPool, PricedState


def device_count(pools: Iterable[PricedPool], *, gpus: bool) -> Decimal:
    return sum((devices_in(each) for each in pools if each.devices_each and each.is_gpu == gpus), ZERO)


def devices_in(priced: PricedPool) -> Decimal:
    return priced.devices_each * priced.pool.running


def most_gpus(state: PricedState, *, reserved: bool = True) -> Decimal:
    """With every pool at its ceiling and, if `reserved`, every empty slot, which anyone may fill.

    A declared number is the resource's whole, so it only tops that up.
    """
    held = [(pool.address, pool.gpus_max) for pool in state.pools if pool.gpus_max]
    held += [(each.address, each.empty_gpus) for each in state.reservations if reserved]
    declared = {item.address: item.declared_gpus for item in state.items if item.declared_gpus}
    for address, gpus in held if declared else ():
        if address in declared:
            declared[address] = max(ZERO, declared[address] - gpus)
    return sum([gpus for _, gpus in held], sum(declared.values(), ZERO))
