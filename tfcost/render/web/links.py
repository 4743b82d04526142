"""Text as HTML, with each figure, name and source leading to the place that explains it."""

import re
from collections.abc import Callable, Sequence
from functools import cache, partial

from tfcost.render.page import Code, Fact, Row, Section
from tfcost.render.web.elements import Html, element, fragment

_CODE = re.compile(r"(?<!`)`([^`]+)`(?!`)")
_DATE = re.compile(r"(?<=, )(\d{4}-\d\d-\d\d)")
# The kind of section that explains a fact or a bar, where that isn't its own kind.
_EXPLAINED_BY = {
    "total": "bill",
    "one_run": "workload",
    "other_runs": "workload",
    "job": "workload",
    "dates": "months",
    "doubt": "drivers",
    "change": "workload",
    "monthly": "resources",
    "paid_once": "resources",
}


class Links:
    """Ids are positions, so no text from a plan gets into one: `s2-5` is the fifth row of section 2."""

    def __init__(self, sections: Sequence[Section]) -> None:
        self._names: dict[str, str] = {}
        self._kinds: dict[str, str] = {}
        self._sources: dict[str, str] = {}
        for number, section in enumerate(sections, start=1):
            self._note_targets(f"s{number}", section)
        self._prose = cache(self._with_sources)  # much of it is repeated from row to row
        names = "|".join(map(re.escape, self._sources)) or "(?!)"
        self._cited = re.compile(rf"(?<=[( ])({names})(?=, \d{{4}}-| \+ |[);])")

    def _note_targets(self, anchor: str, section: Section) -> None:
        rows = list(enumerate(section.table.rows if section.table else [], start=1))
        if section.kind:
            self._kinds.setdefault(section.kind, anchor)
        if section.kind == "bill":
            self._kinds |= {row.kind: f"{anchor}-{n}" for n, row in rows}
        elif section.kind == "resources":
            self._names |= {row.cells[0]: f"{anchor}-{n}" for n, row in rows}
        elif section.workload:
            self._names[section.workload] = anchor
        elif section.kind == "sources":
            cited = enumerate(section.notes, start=1)
            self._sources = {each.address: f"{anchor}-n{n}" for n, each in cited if each.address}

    def label(self, row: Row) -> Html:
        return _linked(row.cells[0], self._kinds.get(_EXPLAINED_BY.get(row.kind, row.kind)))

    def fact_label(self, fact: Fact) -> Html:
        if fact.workload in self._names:
            return _linked(fact.label, self._names[fact.workload])
        return self.label(Row([fact.label], kind=fact.kind or ""))

    def name(self, text: str) -> Html:
        return _linked(element("code", text), self._names.get(text))

    def text(self, text: str) -> Html:
        if isinstance(text, Code):
            return self.name(text)
        if "`" not in text:
            return self._prose(text)
        return _alternating(_CODE.split(text), self._prose, self.name)

    def _with_sources(self, text: str) -> Html:
        return _alternating(self._cited.split(text), _dated, lambda name: _linked(name, self._sources[name]))


def _dated(text: str) -> Html:
    """So that a date isn't broken over two lines."""
    return _alternating(_DATE.split(text), fragment, partial(element, "span", class_="date"))


def _alternating(pieces: list[str], between: Callable[[str], Html], found: Callable[[str], Html]) -> Html:
    """`pieces` are from a split on a pattern with one group."""
    if len(pieces) == 1:
        return between(pieces[0])
    return fragment(*[found(each) if n % 2 else between(each) for n, each in enumerate(pieces)])


def _linked(shown: str, target: str | None) -> Html:
    return element("a", shown, href=f"#{target}") if target else fragment(shown)
