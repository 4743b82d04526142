"""Spend over time, against the budget."""

from decimal import Decimal
from math import ceil

from msgspec.structs import replace

from tfcost.base.quantities import ZERO, dollars, duration, plain, rounded
from tfcost.base.text import Text
from tfcost.render.charts.axes import (
    DOWN_RIGHT,
    UP_LEFT,
    Labels,
    axis,
    money_ticks,
    point,
)
from tfcost.render.charts.bars import total_name
from tfcost.render.charts.model import Chart, Dot, Plot, Stroke
from tfcost.render.page import Row, Section, Table
from tfcost.render.words import likely
from tfcost.report.detail.model import Spend, Spent
from tfcost.report.model import Display
from tfcost.training.model import Total

_PASSED, _ENDS, _UP_FRONT = "Over budget", "Campaign ends", "Paid up front"
_CORNERS = (UP_LEFT, DOWN_RIGHT)  # the line rises, so these are clear of it
_FURTHEST_BUDGET = 4  # times the highest spend; one beyond that would flatten the line


def spend_chart(total: Total, spend: Spend, display: Display | None, *, is_floor: bool) -> Chart:
    if is_floor and spend.budget_day and spend.budget_day > total.days:
        spend = replace(spend, budget_day=None)  # with costs missing, it would promise too long
    drawn, end = [*spend.planned, *spend.if_kept], spend.planned[-1]
    budget = spend.budget if spend.budget and spend.budget <= drawn[-1].cost * _FURTHEST_BUDGET else None
    across = axis([each.day for each in drawn])
    up = axis([*(each.cost for each in drawn), budget or ZERO, total.high], display=display)

    def at(spent: Spent) -> tuple[float, float]:
        return point(across, up, spent.day, spent.cost)

    planned = list(map(at, spend.planned))
    strokes = [Stroke("area", [(0, 100), *planned, (planned[-1][0], 100)]), Stroke("line", planned)]
    key = [("line", "Expected spend")]
    if likely(total):
        strokes.append(Stroke("range", [at(Spent(end.day, cost)) for cost in (total.low, total.high)]))
        key.append(("range", "Likely range of the total"))
    if spend.if_kept:
        strokes.append(Stroke("line dotted", list(map(at, spend.if_kept))))
        key.append(("line dotted", "If the cluster stays up"))
    events = {name: spent for name, spent in _events(total, spend).items() if spent.day <= drawn[-1].day}
    dots = [Dot("ring" if name == _PASSED else "dot", *at(each)) for name, each in events.items()]
    labels = Labels((each.x, each.y) for each in dots)
    for name, spent in events.items():
        if not labels.add(f"{name}, day {_day(spent.day)}" if spent.day else name, at(spent), _CORNERS):
            labels.add(f"Day {_day(spent.day)}", at(spent), _CORNERS if spent.day else ())
    if budget:
        height = at(Spent(ZERO, budget))[1]
        strokes.append(Stroke("limit", [(0, height), (100, height)]))
        key += [("limit", "Budget"), *([("ring", _PASSED)] if _PASSED in events else [])]

    rows = [
        Row([name, _day(each.day), dollars(each.cost)], _working(name, total, spend), "total" * (each is end))
        for name, each in sorted(_events(total, spend).items(), key=lambda event: event[1].day)
    ]
    outcome = _outcome(spend, end)
    if spend.budget is not None and end.cost <= spend.budget < total.high:
        outcome += " The top of the likely range is over the budget."
    plot = Plot(
        description=f"Spend rises to the total on day {_day(end.day)}. {outcome}",
        x_title="Days from the campaign's start" if total.basis == "shared" else "Days of the cluster's life",
        y_title=f"Spent so far, {display.code if display else 'USD'}",
        x_ticks=across.ticks(),
        y_ticks=money_ticks(up, display),
        strokes=strokes,
        dots=dots[::-1],
        labels=labels.placed,
    )
    order = " The work is taken to come first, at an even cost." if total.busy_hours else ""
    table = Table(["Point", "Day", "Spent"], rows)
    return Chart(Section("Spend over time", table=table, footer=outcome + order), plot=plot, key=key)


def _day(day: Decimal) -> str:
    """The day in which it falls, counting from one."""
    return plain(ceil(rounded(day, 3)) or int(day > 0))


def _events(total: Total, spend: Spend) -> dict[str, Spent]:
    """The most telling first, as it gets the best place for its label."""
    start, end, events = spend.planned[0], spend.planned[-1], {}
    if spend.budget is not None and spend.budget_day is not None:
        events[_PASSED] = Spent(spend.budget_day, spend.budget)
    events[total_name(total)] = end
    if 0 < spend.campaign_ends.day < end.day and total.basis != "utilization":
        events[_ENDS] = spend.campaign_ends
    if start.cost:
        events[_UP_FRONT] = start
    return events


def _working(event: str, total: Total, spend: Spend) -> list[str]:
    if event == total_name(total) and likely(total):
        return [likely(total)]
    if event == _UP_FRONT:
        return ["extras, prepaid capacity and whatever else is paid once"]
    if event == _ENDS:
        return [f"the bill if the cluster went after any set-up and {duration(total.busy_hours)} of work"]
    if event == _PASSED and (spend.budget_day or ZERO) > total.days:
        return [
            Text(
                "only if the cluster stays up, at ",
                dollars(total.cost_per_further_day),
                " for each further day",
            )
        ]
    return []


def _outcome(spend: Spend, end: Spent) -> str:
    if spend.budget is None:
        return "No limit is set on the total."
    if spend.budget_day is None:
        return "The known spend stays within the budget."
    if not spend.budget_day:
        return "The budget is passed from the start."
    if end.cost > spend.budget:
        return f"The budget is passed on day {_day(spend.budget_day)} of {_day(end.day)}."
    return f"The budget would last until day {_day(spend.budget_day)}."
