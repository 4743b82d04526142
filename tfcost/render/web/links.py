"""Text as HTML, with each figure, name and source leading to the place that explains it."""

import re
from collections.abc import Sequence
from functools import cache

from tfcost.render.page import Code, Fact, Row, Section
from tfcost.render.web.elements import Html, element, fragment

_CODE = re.compile(r"(?<!`)`([^`]+)`(?!`)")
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
        self._mark = cache(self._source_or_date)  # most rows cite the same few
        names = "|".join(map(re.escape, self._sources)) or "(?!)"
        self._cited = re.compile(rf"(?<=[( ])((?:{names})(?=, \d{{4}}-| \+ |[);])|(?<=, )\d{{4}}-\d\d-\d\d)")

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
        pieces: list[str] = []
        for n, stretch in enumerate(_CODE.split(text) if "`" in text else (text,)):
            if n % 2:
                pieces.append(self.name(stretch))
            else:
                prose = self._cited.split(stretch)
                prose[1::2] = map(self._mark, prose[1::2])
                pieces += prose
        return fragment(*pieces)

    def _source_or_date(self, text: str) -> Html:
        """A date is marked so that it isn't broken over two lines."""
        target = self._sources.get(text)
        return _linked(text, target) if target else element("span", text, class_="date")


def _linked(shown: str, target: str | None) -> Html:
    return element("a", shown, href=f"#{target}") if target else fragment(shown)
