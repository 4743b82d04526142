"""A string that knows which stretches of it are money, rates or names.

A format converts or hides those parts by their kind, so nothing has to search a finished sentence.
`Text(...)`, `+`, `join`, slices and the strips keep the parts. An f-string or `str.join` drops them.
"""

from collections.abc import Callable, Iterable
from decimal import Decimal
from operator import is_
from typing import Any, Literal, Self, SupportsIndex, TypeVar

from msgspec import Struct
from msgspec.structs import asdict, replace

_Value = TypeVar("_Value")
_Leaf = TypeVar("_Leaf")
_LEAVES = {str, Decimal, int, bool, type(None)}
HIDDEN = "(hidden)"
PartKind = Literal["money", "rate", "share", "divisor", "name"]


class Part(Struct, frozen=True, gc=False):
    """The characters of a text from `start` up to `end`."""

    kind: PartKind
    start: int
    end: int
    value: str = ""  # of money or a rate: US dollars, to the places shown; of a divisor: its stand-in

    def moved(self, by: int) -> "Part":
        return Part(self.kind, self.start + by, self.end + by, self.value)


class Text(str):
    """Its pieces, end to end. A plain string is a text with no parts."""

    __slots__ = ("parts",)
    parts: tuple[Part, ...]

    def __new__(cls, *pieces: str) -> Self:
        text, start = str.__new__(cls, "".join(pieces)), 0
        parts: list[Part] = []
        for piece in pieces:
            if isinstance(piece, Text):
                for part in piece.parts:
                    parts.append(part.moved(start) if start else part)
            start += len(piece)
        text.parts = tuple(parts)
        return text

    def __add__(self, other: str) -> "Text":
        return Text(self, other)

    def __radd__(self, other: str) -> "Text":
        return Text(other, self)

    def __mul__(self, times: SupportsIndex) -> "Text":
        return Text(*[self] * times)

    def __getitem__(self, key: SupportsIndex | slice) -> str:
        if not isinstance(key, slice) or key.step:
            return super().__getitem__(key)
        start, end, _ = key.indices(len(self))
        inside = (part.moved(-start) for part in self.parts if start <= part.start and part.end <= end)
        return with_parts(super().__getitem__(key), inside)

    def rstrip(self, chars: str | None = None) -> str:
        return self[: len(super().rstrip(chars))]

    def strip(self, chars: str | None = None) -> str:
        return self[len(self) - len(self.lstrip(chars)) :].rstrip(chars)


def with_parts(string: str, parts: Iterable[Part]) -> Text:
    text = str.__new__(Text, string)
    text.parts = tuple(parts)
    return text


def marked(kind: PartKind, shown: str, value: str = "") -> Text:
    return with_parts(shown, [Part(kind, 0, len(shown), value)])


def named(name: str) -> Text:
    """What the user typed, or the plan holds. It is shown as it is, even if it looks like money."""
    return marked("name", name)


def divisor(shown: str, instead: str = HIDDEN) -> Text:
    """What gives a rate away beside a total: a count of GPUs, instance-hours, or what a limit buys."""
    return marked("divisor", shown, instead)


def join(separator: str, pieces: Iterable[str | None]) -> Text:
    """Empty pieces are left out."""
    return Text(*[each for piece in pieces if piece for each in (separator, piece)][1:])


def parts_of(text: str) -> tuple[Part, ...]:
    return text.parts if isinstance(text, Text) else ()


def rewritten(text: str, rewrite: Callable[[Part], str | None]) -> str:
    """With each part replaced by what `rewrite` returns for it. None leaves it as it is."""
    pieces, done = [], 0
    for part in parts_of(text):
        if (new := rewrite(part)) is not None:
            pieces += [text[done : part.start], new]
            done = part.end
    return Text(*pieces, text[done:]) if pieces else text


def map_text(value: _Value, change: Callable[[str], str]) -> _Value:
    return map_leaves(value, str, change)


def map_leaves(value: _Value, kind: type[_Leaf], change: Callable[[_Leaf], _Leaf]) -> _Value:
    """Structs, lists and dicts with `change` applied to each `kind` but the keys. The original is kept."""
    others = _LEAVES - {kind}
    seen: dict[int, Any] = {}  # what each field's value became, by its id: like resources share theirs

    def walk(each: Any) -> Any:
        if isinstance(each, kind):
            return change(each)
        if isinstance(each, Struct):
            changed = {}
            for name, old in asdict(each).items():
                if type(old) not in others:
                    if (new := seen.get(id(old))) is None:
                        new = seen[id(old)] = walk(old)
                    if new is not old:
                        changed[name] = new
            return replace(each, **changed) if changed else each
        if isinstance(each, (list, tuple)):
            items = list(map(walk, each))
            return each if all(map(is_, items, each)) else type(each)(items)
        return {key: walk(inner) for key, inner in each.items()} if isinstance(each, dict) else each

    changed: _Value = walk(value)
    return changed
