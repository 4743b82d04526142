"""Cost against time: the same campaign on other hardware and markets."""

from itertools import count, product
from string import ascii_uppercase

from tfcost.base.quantities import HOURS_PER_DAY, dollars, duration, plain, rounded, unit_price
from tfcost.base.text import Text, join
from tfcost.render.charts.axes import (
    DOWN_LEFT,
    DOWN_RIGHT,
    UP_LEFT,
    UP_RIGHT,
    Labels,
    axis,
    money_ticks,
    point,
)
from tfcost.render.charts.model import Chart, Dot, Plot, Stroke
from tfcost.render.page import Row, Section, Table
from tfcost.render.sections.campaign import LINE_NAMES
from tfcost.render.sections.job import market_name
from tfcost.render.words import credit, joined
from tfcost.report.detail.model import Alternative, CostAgainstTime
from tfcost.report.model import CloudWords, Report
from tfcost.training.model import Total

_CORNERS = (DOWN_LEFT, UP_RIGHT, UP_LEFT, DOWN_RIGHT)  # nothing lies below and left of the frontier
_PLAN = "This plan"


def frontier_chart(report: Report, total: Total, found: CostAgainstTime) -> Chart:
    """What can be rented on demand has the bolder line."""
    options = sorted(found.options, key=_turn)
    display = report.display_currency
    across = axis([each.days for each in options], may_be_log=True)
    up = axis([each.total for each in options], may_be_log=True, display=display)
    letters = ("".join(each) for size in count(1) for each in product(ascii_uppercase, repeat=size))
    names = [_PLAN if each.is_plan else next(letters) for each in options]
    places = [point(across, up, each.days, each.total) for each in options]

    placed = list(zip(places, options, strict=True))
    rented = sorted(at for at, each in placed if each.on_demand_frontier)
    best = sorted(at for at, each in placed if each.on_frontier)
    key = [("diamond", _PLAN), ("dot", "Cheapest for its speed" + ", on demand" * bool(rented))]
    strokes = [Stroke("line", rented or best)]
    if rented:
        strokes.append(Stroke("line thin", best))
        key.append(("hollow", f"With spot or a {report.words.prepaid}"))
    key.append(("faint", "Other options"))
    labels = Labels(places)
    for name, at in sorted(zip(names, places, strict=True), key=lambda pair: pair[0] != _PLAN):
        labels.add(name, at, (UP_RIGHT, UP_LEFT, DOWN_RIGHT, DOWN_LEFT) if name == _PLAN else _CORNERS)
    budget = report.charts.spend.budget if report.charts and report.charts.spend else None
    if budget and up.holds(budget):
        height = point(across, up, options[0].days, budget)[1]
        strokes.append(Stroke("limit", [(0, height), (100, height)]))
        key.append(("limit", "Budget"))
    if (deadline := total.timeline.deadline_days) and across.holds(deadline):
        strokes.append(Stroke("line dotted", [(across.share(deadline), 0), (across.share(deadline), 100)]))
        key.append(("line dotted", "Deadline"))

    seen = (each for each in found.beaten if across.holds(each.days) and up.holds(each.total))
    dots = [Dot("faint", *point(across, up, each.days, each.total)) for each in seen]
    dots += [
        Dot("hollow" if rented and not each.on_demand_frontier else "dot", *at)
        for at, each in placed
        if not each.is_plan
    ]
    dots.append(Dot("diamond", *places[names.index(_PLAN)]))
    standing = _standing(options[names.index(_PLAN)])
    plot = Plot(
        description=f"Total cost against days, for the options in the table that follows. {standing}",
        x_title="Days to finish" + ", log scale" * across.is_log,
        y_title=f"Total, {display.code if display else 'USD'}" + ", log scale" * up.is_log,
        x_ticks=across.ticks(),
        y_ticks=money_ticks(up, display),
        strokes=strokes,
        dots=dots,
        labels=labels.placed,
    )
    rows = [_row(name, each, report.words) for name, each in zip(names, options, strict=True)]
    rows.insert(0, rows.pop(names.index(_PLAN)))
    life = found.life.replace("--life ", "`compare.life` ")
    footer = (
        f"{standing} {life} Speeds on other hardware are estimates, and {report.words.cloud} may not "
        "have the capacity, least of all on spot. A day saved is priced against the next slower option "
        "on the same line. `tfcost compare` lists them all."
    )
    table = Table(["Option", "Time", "Total", "A day saved"], rows)
    return Chart(Section("Cost against time", table=table, footer=footer), plot=plot, key=key)


def _turn(option: Alternative) -> tuple[bool, bool]:
    """A long table is folded, so what keeps to the limits comes first, and of that what is on demand."""
    is_ruled_out = False in (option.meets_deadline, option.within_budget)
    return is_ruled_out, not (is_ruled_out or option.on_demand_frontier)


def _standing(plan: Alternative) -> str:
    if plan.on_frontier:
        return "No option is both cheaper and faster than this plan."
    if plan.on_demand_frontier:
        return "Nothing on demand is both cheaper and faster than this plan; another market is."
    return "Another option is cheaper than this plan, and faster or nearly as fast."


def _row(name: str, option: Alternative, words: CloudWords) -> Row:
    market = market_name(option.market, words)
    saved = "" if option.cost_per_day_saved is None else dollars(option.cost_per_day_saved)
    price = Text(
        f"{option.device} at ",
        unit_price(option.instance_hour),
        f" an instance-hour ({credit(option.source, option.as_of)}), ",
        f"over {plain(option.billed_hours, 1)} hours",
    )
    lines = join(
        ", ",
        (
            Text(f"{LINE_NAMES[line].replace('GPUs', '').strip().lower()} ", dollars(cost))
            for line, cost in option.lines.items()
            if rounded(cost)
        ),
    )
    marks = joined(
        option.meets_deadline is False and "late",
        option.within_budget is False and "over budget",
        option.speed_from_datasheet and "speed from the datasheet",
    )
    what = f"{name}: {option.instances:,} × {option.instance_type}, {market}{f' ({marks})' if marks else ''}"
    return Row(
        [what, duration(option.days * HOURS_PER_DAY), dollars(option.total), saved], [joined(price, lines)]
    )
