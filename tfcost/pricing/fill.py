"""How many of each of its candidates a pool runs, and what those are worth."""

from collections.abc import Sequence
from decimal import Decimal

from msgspec import Struct

from tfcost.base.quantities import ZERO
from tfcost.inventory.model import Pool


class Fill(Struct, frozen=True):
    counts: dict[int, int]  # by the candidate's place
    unproven: Decimal = ZERO  # what a better mix might add, where the search was cut short


def worth_of(fill: Fill, worths: Sequence[Decimal]) -> Decimal:
    return sum((worths[place] * count for place, count in fill.counts.items()), fill.unproven)


def at_max(pool: Pool, worths: Sequence[Decimal]) -> Fill | None:
    """For a pool with no limit but its size. None where it has no size either, and is worth anything."""
    if pool.max is None:
        return None if any(worths) else Fill({})
    return Fill({worths.index(max(worths)): max(pool.max, pool.running)})
