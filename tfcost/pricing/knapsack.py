"""The mix of instances that is worth the most within a pool's limits: an unbounded knapsack."""

from collections.abc import Sequence
from decimal import Decimal

from tfcost.base.quantities import ZERO
from tfcost.inventory.model import Limit
from tfcost.pricing.fill import Fill, worth_of

Takes = tuple[Decimal, ...]
_MOST_STEPS = 20_000
_CLOSE_ENOUGH = 1e-9


def fullest(worths: Sequence[Decimal], takes: Sequence[Takes], limits: Sequence[Limit]) -> Fill | None:
    """None if something that is worth anything takes nothing of any limit."""
    best: dict[Takes, int] = {}
    for place, (worth, own) in enumerate(zip(worths, takes, strict=True)):
        if worth and not any(own):
            return None
        if worth > (worths[best[own]] if own in best else 0):
            best[own] = place
    amounts = tuple(limit.amount for limit in limits)
    fitting = [place for own, place in best.items() if _room_for(own, amounts)]
    fills = [_search(fitting, worths, takes, amounts)]
    if any(limit.rounds_up for limit in limits):  # all of one type, with the last instance over the limit
        fills += (
            Fill({place: min(limit.holds(each) for limit, each in zip(limits, own, strict=True) if each)})
            for own, place in best.items()
        )
    return max(fills, key=lambda fill: worth_of(fill, worths))


def _room_for(takes: Takes, left: Takes) -> int:
    return min(int(amount // each) for amount, each in zip(left, takes, strict=True) if each)


def _search(places: list[int], worths: Sequence[Decimal], takes: Sequence[Takes], amounts: Takes) -> Fill:
    """Branch and bound. At shadow prices, a mix is worth at most what the limits are, less its waste."""
    if not places:
        return Fill({})
    prices = _shadow_prices(
        [float(worths[each]) for each in places], [takes[each] for each in places], amounts
    )

    def at_prices(quantities: Takes) -> float:
        return sum(price * float(each) for price, each in zip(prices, quantities, strict=True))

    waste = {each: max(0.0, at_prices(takes[each]) - float(worths[each])) for each in places}
    order = sorted(places, key=lambda each: (round(waste[each] / float(worths[each]), 9), -worths[each]))
    bound = at_prices(amounts)
    is_whole = all(worths[each] % 1 == 0 for each in places)  # GPUs: a better mix has at least one more
    margin = 1 - _CLOSE_ENOUGH * bound if is_whole else _CLOSE_ENOUGH * bound
    best: tuple[Decimal, dict[int, int]] = (ZERO, {})
    # Each entry: a place in `order`, how many of it to try (None for all that fit), and the mix so far.
    pending: list[tuple[int, int | None, Takes, float, Decimal, dict[int, int]]] = [
        (0, None, amounts, 0.0, ZERO, {})
    ]
    for _ in range(_MOST_STEPS):
        if not pending:
            return Fill(best[1])
        at, count, left, wasted, worth, counts = pending.pop()
        spare = bound - wasted - float(best[0]) - margin
        if at == len(order) or spare < 0:
            continue
        place = order[at]
        count = _room_for(takes[place], left) if count is None else count
        count = min(count, int(spare / waste[place])) if waste[place] > _CLOSE_ENOUGH else count
        if count:
            pending.append((at, count - 1, left, wasted, worth, counts))
            left = tuple(amount - each * count for amount, each in zip(left, takes[place], strict=True))
            worth, counts = worth + worths[place] * count, {**counts, place: count}
            best = max(best, (worth, counts), key=lambda each: each[0])
        pending.append((at + 1, None, left, wasted + waste[place] * count, worth, counts))
    most = Decimal(int(bound * (1 + _CLOSE_ENOUGH))) if is_whole else Decimal(f"{bound:.2f}")
    return Fill(best[1], max(ZERO, most - best[0]))


def _shadow_prices(worths: list[float], takes: list[Takes], amounts: Takes) -> list[float]:
    """What a unit of each limit is worth if instances could be split: the simplex method, on a few rows."""
    size, scales = len(worths), [float(amount) or 1.0 for amount in amounts]
    rows = [
        [
            *(float(each[row]) / scale for each in takes),
            *(float(row == other) for other in range(len(scales))),
            1.0,
        ]
        for row, scale in enumerate(scales)
    ]
    goal = [*(-worth for worth in worths), *[0.0] * (len(rows) + 1)]
    tiny = _CLOSE_ENOUGH * max(worths)
    for _ in range(size * len(rows) + 1):
        column = min(range(len(goal) - 1), key=goal.__getitem__)
        if goal[column] > -tiny:
            break
        pivot = min((row for row in rows if row[column] > 0), key=lambda row: row[-1] / row[column])
        pivot[:] = [each / pivot[column] for each in pivot]
        for row in (*rows, goal):
            if row is not pivot and (factor := row[column]):
                row[:] = [each - factor * other for each, other in zip(row, pivot, strict=True)]
    return [max(0.0, price) / scale for price, scale in zip(goal[size:], scales, strict=False)]
