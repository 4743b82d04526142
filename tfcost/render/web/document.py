"""The whole file: its policy, its style, the verdict and the contents, around the sections."""

from binascii import b2a_base64
from collections.abc import Sequence
from hashlib import sha256
from itertools import groupby

from msgspec import Struct

from tfcost.base import bundled
from tfcost.base.terminal import without_commands
from tfcost.render import Options
from tfcost.render.charts.model import Bar, Chart
from tfcost.render.compose import MOST_LEADING
from tfcost.render.page import Page, Section
from tfcost.render.web.drawings import chart_body, gauge
from tfcost.render.web.elements import Html, element, fragment
from tfcost.render.web.links import Links
from tfcost.render.web.sections import Place, facts, section_body
from tfcost.render.words import sentence

_MARKS = {
    "pass": "M7 12.5l3.5 3.5L17 9",
    "fail": "M8 8l8 8m0-8l-8 8",
    "incomplete": "M12 6.5v7m0 3.5v.2",
    "none": "M7.5 12h9",
    "at_risk": "M6.5 15l3.5-3.5 2.5 2.5 5-5m-3.5 0h3.5v3.5",
}
_MOST_NAMES = 3


class Masthead(Struct, frozen=True):
    title: str
    names: list[str]  # of the workloads
    dated: str
    gauge: list[Bar] = []  # under the leading figure


def lay_out(page: Page, masthead: Masthead, options: Options, charts: Sequence[Chart] = ()) -> str:
    """The words of the `charts` are the first of the page's details."""
    # Nothing is cut: what is past the limit is folded away, where a link or a search still finds it.
    most_leading = None if options.rows is None else min(options.rows, MOST_LEADING)
    sections, brief = [*page.leading, *page.details], len(page.leading) + len(charts)
    drawn = dict(enumerate(charts, start=len(page.leading) + 1))
    links = Links(sections)
    main = (
        _section(each, drawn.get(n), Place(f"s{n}", most_leading if n <= brief else options.rows, links))
        for n, each in enumerate(sections, start=1)
    )
    header = element(
        "header",
        _about(masthead),
        _verdict(page, links),
        _lead(page, masthead, links),
        facts(page.facts, links, is_linked=True),
        _contents(sections),
    )
    body = element("body", header, element("main", *main), element("footer", links.text(page.footer)))
    html = element("html", _head(f"{masthead.title}: {page.verdict.lower()}"), body, lang="en")
    return without_commands(f"<!DOCTYPE html>\n{html}")


def _head(title: str) -> Html:
    style = (bundled.TEMPLATES / "report.css").read_text(encoding="utf-8")
    digest = b2a_base64(sha256(style.encode()).digest(), newline=False).decode()
    policy = f"default-src 'none'; style-src 'sha256-{digest}'; base-uri 'none'; form-action 'none'"
    return element(
        "head",
        element("meta", charset="utf-8"),
        element("meta", http_equiv="Content-Security-Policy", content=policy),
        element("meta", name="viewport", content="width=device-width, initial-scale=1"),
        element("title", title),
        element("style", Html(style)),
    )


def _about(masthead: Masthead) -> Html:
    named, others = ", ".join(masthead.names[:_MOST_NAMES]), len(masthead.names[_MOST_NAMES:])
    names = fragment(element("span", named, f" and {others} more" * bool(others)), " ") if named else None
    dated = element("span", masthead.dated, class_="dated")
    return element("p", element("b", masthead.title), " ", names, dated, class_="about")


def _verdict(page: Page, links: Links) -> Html:
    mark = element("circle", cx=12, cy=12, r=10.5), element("path", d=_MARKS[page.tone])
    return element(
        "div",
        element("svg", *mark, viewBox="0 0 24 24", aria_hidden="true"),
        element("h1", page.verdict),
        element("p", links.text(page.reason)),
        class_=f"verdict {page.tone}",
    )


def _lead(page: Page, masthead: Masthead, links: Links) -> Html | None:
    if not page.lead:
        return None
    return element(
        "dl",
        element("dt", links.fact_label(page.lead)),
        element("dd", links.text(page.lead.figure), class_="figure"),
        element("dd", links.text(sentence(page.lead.detail))),
        element("dd", gauge(masthead.gauge)) if masthead.gauge else None,
        class_="lead",
    )


def _contents(sections: list[Section]) -> Html:
    """Sections in a row on one topic, such as the workloads, have one entry."""
    topics = groupby(enumerate(sections, start=1), key=lambda pair: pair[1].title.partition(":")[0])
    entries = (element("a", topic.replace("`", ""), href=f"#s{next(run)[0]}") for topic, run in topics)
    return element("nav", *(fragment(each, " ") for each in entries), aria_label="Contents")


def _section(section: Section, chart: Chart | None, place: Place) -> Html:
    title = element("h2", place.links.text(section.title), id=f"{place.anchor}-title")
    body = chart_body(section, chart, place) if chart else section_body(section, place)
    return element("section", title, body, id=place.anchor, class_="chart" if chart else None)
