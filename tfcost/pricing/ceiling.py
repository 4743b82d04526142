"""The most that a pool's limits allow: the dearest way to fill them, and the most GPUs."""

from collections.abc import Sequence
from decimal import Decimal

from msgspec.structs import replace

from tfcost.base.quantities import ONE, ZERO
from tfcost.inventory.model import Limit, Pool
from tfcost.pricing.candidates import Offer
from tfcost.pricing.fill import Fill, worth_of
from tfcost.pricing.knapsack import Takes, fullest


def at_ceiling(
    pool: Pool, offers: Sequence[Offer], worths: Sequence[Decimal], *, is_cost: bool
) -> Fill | None:
    """`worths` are of one instance of each offer. None where nothing limits them."""
    takes = [each.candidate.takes for each in offers]
    limits = [
        replace(each, amount=max(ZERO, each.amount - (each.billed_apart if is_cost else each.counted_apart)))
        for each in pool.limits
    ]
    whole = fullest(worths, takes, limits)
    if whole and is_cost and any(each.billed_apart for each in limits):
        whole = _with_dearer_types(whole, worths, takes, pool.limits)
    if whole is None or not pool.reserved_apart:
        return whole and max(whole, Fill({0: pool.running}), key=lambda fill: worth_of(fill, worths))
    held = zip(limits, takes[0], strict=True)
    left = [
        replace(limit, amount=max(ZERO, limit.amount - each * pool.reserved_apart)) for limit, each in held
    ]
    beside = fullest(worths, takes, left) or Fill({})
    # If other types run in place of the reserved one, its slots still bill, but its GPUs are gone.
    if is_cost:
        instead = fullest([ZERO, *worths[1:]], takes, limits) or Fill({})
    else:
        instead = replace(whole, unproven=whole.unproven - worths[0] * pool.reserved_apart)
    return max(beside, instead, key=lambda fill: worth_of(fill, worths))


def _with_dearer_types(
    beside: Fill, worths: Sequence[Decimal], takes: Sequence[Takes], limits: Sequence[Limit]
) -> Fill:
    """It may take other pools' share of a limit with dearer types, which adds the difference."""
    theirs = sum(
        min(limit.billed_apart, limit.amount)
        * min((worth / own[n] for worth, own in zip(worths, takes, strict=True) if own[n]), default=ZERO)
        for n, limit in enumerate(limits)
    )
    alone = worth_of(fullest(worths, takes, limits) or beside, worths)
    return replace(beside, unproven=beside.unproven + max(ZERO, alone - theirs - worth_of(beside, worths)))


def at_present_size(pool: Pool, offers: Sequence[Offer], worths: Sequence[Decimal]) -> Decimal:
    """The dearest that a pool may be as it stands, if any of its candidates may be running."""
    if not (pool.limits and pool.running):
        return max(worths) * pool.running
    first = offers[0].candidate.takes
    now = [
        replace(limit, amount=min(limit.amount, each * pool.running)) if limit.rounds_up else limit
        for limit, each in zip(pool.limits, first, strict=True)
    ]
    takes = [each.candidate.takes for each in offers]
    if not any(limit.rounds_up for limit in now):  # its size is a number of instances
        now, takes = [*now, Limit(Decimal(pool.running))], [(*each, ONE) for each in takes]
    return max(worths[0] * pool.running, worth_of(fullest(worths, takes, now) or Fill({}), worths))
