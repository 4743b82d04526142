"""A section's notes, table and facts."""

from collections.abc import Callable, Sequence
from functools import partial

from msgspec import Struct

from tfcost.render.page import Fact, Note, Row, Section, Table
from tfcost.render.web.elements import NEWLINE, Html, element, fragment
from tfcost.render.web.links import Links

_NARROW_LETTERS = 32  # the longest row that fits a phone as it is
_LONG_WORKING, _WORKING_IN_SIGHT = 12, 10  # lines


class Place(Struct, frozen=True):
    """Where a section is on its page."""

    anchor: str
    most: int | None  # entries of a list that are in sight; None for all
    links: Links


def section_body(section: Section, place: Place) -> Html:
    links = place.links
    notes = [_note(each, f"{place.anchor}-n{n}", links) for n, each in enumerate(section.notes, start=1)]
    summary = fragment(section.config_lead, " ", element("code", "tfcost.yaml"))
    return fragment(
        _folded(notes, place.most, partial(element, "ul", class_="notes")) if notes else None,
        table(section.table, place, holds_targets=section.kind == "resources") if section.table else None,
        facts(section.facts, links) if section.facts else None,
        element("p", links.text(section.footer), class_="aside") if section.footer else None,
        _details(summary, _lines(section.config), kind="edits") if section.config else None,
    )


def facts(listed: list[Fact], links: Links, *, is_linked: bool = False) -> Html:
    entries = (
        element(
            "div",
            element("dt", links.fact_label(each) if is_linked else each.label),
            element("dd", links.text(each.figure), class_="figure") if each.figure else None,
            element("dd", links.text(each.detail), class_=None if each.figure else "words"),
        )
        for each in listed
    )
    return element("dl", *entries, class_="facts")


def table(shown: Table, place: Place, *, holds_targets: bool = False) -> Html:
    links, headers = place.links, shown.headers
    kinds = [None if column < shown.text_columns else "n" for column in range(len(headers))]
    titles = (element("th", each, scope="col", class_=kinds[n]) for n, each in enumerate(headers))
    head = element("thead", element("tr", *titles))

    def body(number: int, row: Row) -> Html:
        name = element("code", row.cells[0]) if holds_targets else links.text(row.cells[0])
        cells = [
            element("td", links.text(row.cells[column]), class_=kinds[column], data_label=headers[column])
            for column in range(1, len(row.cells))
        ]
        working = element("td", _working(row.details, place), colspan=len(headers)) if row.details else None
        return element(
            "tbody",
            element("tr", element("th", name, scope="row"), *cells),
            working and element("tr", working, class_="working"),
            id=f"{place.anchor}-{number}",
            class_="sum" if row.kind == "total" else None,
        )

    def of_rows(*rows: tuple[int, Row]) -> Html:
        is_wide = len(headers) > 3 or shown.text_columns > 1
        is_wide = is_wide or any(sum(map(len, row.cells)) > _NARROW_LETTERS for _, row in rows)
        return element("table", head, *(body(*each) for each in rows), class_="wide" if is_wide else None)

    return _folded(list(enumerate(shown.rows, start=1)), place.most, of_rows)


def _working(details: list[str], place: Place) -> Html:
    lines = [element("li", place.links.text(each)) for each in details]
    if place.most is None or len(lines) <= _LONG_WORKING:
        return element("ul", *lines)
    # The last line stays in sight, as it may take something off those before it.
    return fragment(_folded(lines[:-1], _WORKING_IN_SIGHT, partial(element, "ul")), element("ul", lines[-1]))


def _note(note: Note, anchor: str, links: Links) -> Html:
    words = links.text(note.text.removeprefix(note.gist) if note.gist else note.text)
    edits = [fragment(element("p", links.text(each.lead)), _lines(each.lines)) for each in note.snippets]
    return element(
        "li",
        fragment(links.name(note.address), ": " if note.text else None) if note.address else None,
        fragment(element("b", links.text(note.gist)), element("small", words)) if note.gist else words,
        _details("Lines to change", *edits, kind="edits") if edits else None,
        id=anchor,
    )


def _folded(entries: Sequence[object], most: int | None, listed: Callable[..., Html]) -> Html:
    """The first `most` entries, and the rest folded away."""
    if most is None or len(entries) <= most:
        return listed(*entries)
    in_print = element("span", ", not printed unless opened", class_="in-print")
    summary = fragment(f"{len(entries) - most:,} more", in_print)
    return fragment(listed(*entries[:most]), _details(summary, listed(*entries[most:]), kind="more"))


def _details(summary: str, *body: Html, kind: str) -> Html:
    return element("details", element("summary", summary), *body, class_=kind)


def _lines(lines: list[str]) -> Html:
    return element("pre", *[each for line in lines for each in (NEWLINE, line)][1:])
