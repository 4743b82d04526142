"""One self-contained page, for the person who signs the budget. It runs no script and loads nothing."""

from msgspec.structs import replace

from tfcost.render import Options
from tfcost.render.charts.bars import gauge, monthly_chart, sensitivity_chart, waterfall_chart
from tfcost.render.charts.frontier import frontier_chart
from tfcost.render.charts.methods import methods_chart
from tfcost.render.charts.model import Bar, Chart
from tfcost.render.charts.spend import spend_chart
from tfcost.render.comparison.break_evens import break_evens_section
from tfcost.render.compose import as_displayed, compose_in_dollars
from tfcost.render.page import Page
from tfcost.render.sections.headline import lacks_a_cost
from tfcost.render.sections.itemized import itemized
from tfcost.render.web.document import Masthead, lay_out
from tfcost.report.folding import Folded, fold
from tfcost.report.model import Report
from tfcost.report.saved import as_saved

EXTENSIONS = (".html", ".htm")
DETAIL = ("bill_items", "charts")


def render(report: Report, options: Options) -> str:
    report = as_saved(report)
    folded = fold(report.infrastructure)
    charts = _charts(report, folded)
    page = _page(report, folded, charts)
    masthead = Masthead(
        "Training cost" if report.workloads else "Infrastructure cost",
        [each.name for each in report.workloads],
        f"Rates as of {report.catalog.as_of}",
        _gauge(report) if page.lead and page.lead.kind == "total" else [],
    )
    return lay_out(page, masthead, options, charts)


def _gauge(report: Report) -> list[Bar]:
    limits = (check.limit for check in report.gate.checks if (check.name, check.level) == ("total", "fail"))
    total = report.total
    return gauge(total.expected, total.low, total.high, next(limits, None)) if total else []


def _charts(report: Report, folded: list[Folded]) -> list[Chart]:
    total, figures = report.total, report.charts
    lacking = lacks_a_cost(report)
    charts: list[Chart | None] = []
    if total and figures:
        charts.append(waterfall_chart(report, total, figures))
        if figures.spend:
            charts.append(spend_chart(total, figures.spend, report.display_currency, is_floor=lacking))
        if figures.frontier:
            charts.append(frontier_chart(report, total, figures.frontier))
            charts.append(methods_chart(figures.frontier.methods))
    if total:
        charts.append(sensitivity_chart(total))
    charts.append(monthly_chart(report.infrastructure, folded))
    return [_as_a_floor(each) if lacking else each for each in charts if each]


def _as_a_floor(chart: Chart) -> Chart:
    footer = "What is unpriced is missing here, so the real cost may be higher. " + chart.words.footer
    return replace(chart, words=replace(chart.words, footer=footer.strip()))


def _page(report: Report, folded: list[Folded], charts: list[Chart]) -> Page:
    """The charts' words head the details."""
    credits = report.catalog.sources | (report.charts.sources if report.charts else {})
    catalog = replace(report.catalog, sources=dict(sorted(credits.items())))
    page = compose_in_dollars(replace(report, catalog=catalog), None, folded=folded)
    charted = {each.words.kind for each in charts if each.words.kind}
    working = [
        itemized(each, report) if each.kind == "bill" else each
        for each in page.details
        if each.kind not in charted
    ]
    if evens := report.charts and report.charts.frontier and report.charts.frontier.break_evens:
        working.insert(0, break_evens_section(evens))
    page = replace(page, details=[*(each.words for each in charts), *working])
    return as_displayed(page, report)
