"""Charts as inline SVG."""

from collections.abc import Iterable, Iterator, Mapping

from tfcost.render.charts.model import Bar, Chart, Plot
from tfcost.render.page import Row, Section
from tfcost.render.web.elements import Html, element, fragment
from tfcost.render.web.links import Links
from tfcost.render.web.sections import Place, table

_GAUGE_KEY = {"expected": "Expected", "spread": "Likely range", "bound": "Budget"}
_RADII = {"dot": 4.5, "hollow": 4.5, "faint": 2.5, "ring": 6}
# By the last word of a bar's kind: its top and its height.
_FULL = (None, "100%")
_IN_A_ROW = {
    "after": (None, "45%"),
    "before": ("60%", "40%"),
    "track": ("45%", "10%"),
    "centre": ("-20%", "140%"),
}
_IN_A_GAUGE = {"track": ("32%", "36%"), "expected": ("32%", "36%"), "bound": ("-25%", "150%")}


def chart_body(words: Section, chart: Chart, place: Place) -> Html:
    assert words.table  # it holds the chart's figures
    if chart.plot:
        drawing = _plot(chart.plot)
    else:
        rows = (_bar_row(*each, place.links) for each in zip(words.table.rows, chart.bars, strict=True))
        drawing = element("ol", *rows, class_="bars")
    figure = element(
        "figure",
        drawing,
        _key(chart.key) if chart.key else None,
        element("figcaption", place.links.text(words.footer), class_="aside") if words.footer else None,
        aria_labelledby=f"{place.anchor}-title",
    )
    return fragment(figure, table(words.table, place) if chart.plot else None)


def gauge(bars: list[Bar]) -> Html:
    drawing = element("svg", *_rects(bars, _IN_A_GAUGE), class_="gauge", aria_hidden="true")
    kinds = {each.kind for each in bars}
    return fragment(drawing, _key(each for each in _GAUGE_KEY.items() if each[0] in kinds))


def _rects(bars: list[Bar], heights: Mapping[str, tuple[str | None, str]]) -> Iterator[Html]:
    for bar in bars:
        top, height = heights.get(bar.kind.split()[-1], _FULL)
        width = 3 if bar.kind == "bound" else f"{bar.width}%"
        yield element("rect", class_=bar.kind, x=f"{bar.start}%", width=width, y=top, height=height)


def _bar_row(row: Row, bars: list[Bar], links: Links) -> Html:
    def small(texts: list[str]) -> Iterator[Html]:
        return (fragment(" ", element("small", links.text(each))) for each in texts)

    return element(
        "li",
        element("span", links.label(row), *small(row.details), class_="what"),
        " ",
        element("span", links.text(row.cells[1]), *small(row.cells[2:]), class_="figure"),
        element("svg", *_rects(bars, _IN_A_ROW), aria_hidden="true"),
        class_="sum" if any(each.kind == "whole" for each in bars) else None,
    )


def _plot(plot: Plot) -> Html:
    marks = []
    for tick in plot.y_ticks:
        at = f"{tick.at}%"
        marks.append(element("line", class_="grid", x2="100%", y1=at, y2=at))
        marks.append(element("text", tick.label, class_="tick", x=-8, y=at, dy=4, text_anchor="end"))
    for tick in plot.x_ticks:
        at = f"{tick.at}%"
        marks.append(element("line", class_="grid", x1=at, x2=at, y1="100%", y2="102%"))
        marks.append(element("text", tick.label, class_="tick", x=at, y="100%", dy=20, text_anchor="middle"))
    strokes = (
        element("polyline", class_=each.kind, points=" ".join(f"{x},{y}" for x, y in each.points))
        for each in plot.strokes
    )
    marks.append(element("svg", *strokes, viewBox="0 0 100 100", preserveAspectRatio="none"))
    marks += (_dot(each.kind, each.x, each.y) for each in plot.dots)
    marks += (
        element(
            "text", each.text, class_="label", x=f"{each.x}%", y=f"{each.y}%", dx=each.dx_px, dy=each.dy_px,
            text_anchor=each.anchor,
        )
        for each in plot.labels
    )  # fmt: skip
    return element(
        "div",
        element("p", plot.y_title, class_="y-title"),
        element("svg", *marks, role="img", aria_label=plot.description),
        element("p", plot.x_title, class_="x-title"),
        class_="plot",
    )


def _dot(kind: str, x: float, y: float) -> Html:
    if kind == "diamond":
        return element("svg", element("path", class_=kind, d="M0-8l8 8-8 8-8-8z"), x=f"{x}%", y=f"{y}%")
    return element("circle", class_=kind, cx=f"{x}%", cy=f"{y}%", r=_RADII[kind])


def _key(marks: Iterable[tuple[str, str]]) -> Html:
    entries = (element("li", element("svg", _sample(kind), aria_hidden="true"), name) for kind, name in marks)
    return element("ul", *entries, class_="key")


def _sample(kind: str) -> Html:
    if kind in ("step", "outline", "spread", "expected"):
        return element("rect", class_=kind, y=2, width="100%", height=12)
    if kind in (*_RADII, "diamond"):
        return _dot(kind, 50, 50)
    if kind == "bound":
        return element("rect", class_=kind, x="45%", width=3, height="100%")
    return element("line", class_=kind, x2="100%", y1="50%", y2="50%")
