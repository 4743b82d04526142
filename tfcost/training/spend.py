"""Spend over time, by running the model with the cluster's life cut at several points."""

from decimal import Decimal
from itertools import pairwise

from tfcost.base.quantities import HOURS_PER_DAY, ZERO
from tfcost.training.evaluate import Outcome, evaluate
from tfcost.training.model import Spend, Spent, Total
from tfcost.training.placement import Setup
from tfcost.training.scenario import Scenario

_STEPS = 4  # only storage bends the line, and slightly
_BEYOND = Decimal("1.25")  # how far past the end, or past the budget's day, the line goes on
_FURTHEST = 10  # times the life: a budget that lasts longer is left off the line


def spend_over_time(setup: Setup, central: Outcome, total: Total) -> Spend | None:
    if not (central.hours and central.total):
        return None
    cluster, budget = setup.config.cluster, setup.config.budget.total

    def at(hours: Decimal) -> Spent:
        return Spent(hours / HOURS_PER_DAY, evaluate(setup, Scenario(life_hours=hours), central).total)

    def between(first: Decimal, last: Decimal) -> list[Spent]:
        return [at(first + (last - first) * step / _STEPS) for step in range(1, _STEPS + 1) if last > first]

    working = min(central.busy_hours + (cluster.setup or ZERO), central.hours)
    up_front = Spent(ZERO, central.up_front)
    campaign_ends = at(working) if working else up_front
    planned = [up_front, *([campaign_ends] if working else []), *between(working, central.hours)]

    # The verdict's own figure, where it has one, so that the two never differ.
    budget_day = total.budget_buys.days if total.budget_buys else None
    if budget is not None and budget_day is None:
        budget_day = _day_past(planned, Decimal(budget))
    if_kept = []
    if total.cost_per_further_day and not cluster.shared:
        in_sight = budget_day is not None and total.days < budget_day <= total.days * _FURTHEST
        last_day = budget_day if budget_day and in_sight else total.days
        if_kept = [planned[-1], *between(central.hours, last_day * HOURS_PER_DAY * _BEYOND)]
    return Spend(planned, if_kept, campaign_ends, None if budget is None else Decimal(budget), budget_day)


def _day_past(points: list[Spent], budget: Decimal) -> Decimal | None:
    if points[0].cost > budget:
        return ZERO
    for start, end in pairwise(points):
        if end.cost > budget:
            return start.day + (end.day - start.day) * (budget - start.cost) / (end.cost - start.cost)
    return None
