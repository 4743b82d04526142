"""Reads YAML into a Document, within limits on its size and depth."""

import re
from itertools import pairwise
from typing import Any

import yaml

from tfcost.base.errors import TfcostError
from tfcost.config.document import Document, KeyPath

MAX_VALUES = 200_000  # after aliases are expanded
MAX_DEPTH = 50
_THOUSANDS = r"[0-9]{1,2},[0-9]{3}"
_NULL, _MERGE = "tag:yaml.org,2002:null", "tag:yaml.org,2002:merge"


def parse_yaml(text: str, name: str) -> Document:
    """One YAML document. Keys with no value are left out."""
    documents = parse_yaml_stream(text, name)
    filled = [document for document in documents if document.data is not None]
    if len(filled) > 1:
        raise TfcostError("holds several YAML documents", fix="Join them into one.", place=name)
    return filled[0] if filled else Document(None, {(): name})


def parse_yaml_stream(text: str, name: str) -> list[Document]:
    try:
        # The pure Python loader, because libyaml's overflows the C stack on deep nesting.
        roots = list(yaml.compose_all(text, Loader=yaml.SafeLoader))
    except RecursionError:
        raise _too_deep(name) from None
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        raise TfcostError(
            f"is not valid YAML: {error.problem}",
            fix=_likely_fix(text),
            place=f"{name}, line {mark.line + 1}" if mark else name,
        ) from None
    except yaml.YAMLError:
        raise TfcostError("is not text", fix="Save it as UTF-8 YAML.", place=name) from None
    flattener = _Flattener(name)
    return [flattener.document(root) for root in roots]


def _likely_fix(text: str) -> str:
    if text.lstrip().startswith("```"):
        return "Remove the ``` lines around it."
    if "\xa0" in text:
        return "It holds no-break spaces, as text from a web page does. Replace them with plain ones."
    return "Indent with spaces, and put quotes around text that starts with * or holds [ ] { } or ': '."


def _too_deep(name: str) -> TfcostError:
    return TfcostError(f"nests deeper than {MAX_DEPTH} levels", fix="Flatten it.", place=name)


class _Flattener:
    def __init__(self, name: str) -> None:
        self.name = name
        self.values_left = MAX_VALUES
        self.places: dict[KeyPath, str] = {}
        self.blanks: list[KeyPath] = []
        self.nulls: list[KeyPath] = []

    def document(self, root: Any) -> Document:
        self.places, self.blanks, self.nulls = {(): self.name}, [], []
        return Document(self.value(root, (), 0), self.places, self.blanks, self.nulls)

    def place(self, node: Any) -> str:
        return f"{self.name}, line {node.start_mark.line + 1}"

    def value(self, node: Any, path: KeyPath, depth: int) -> Any:
        self.values_left -= 1
        if self.values_left < 0:
            raise TfcostError(
                f"expands to more than {MAX_VALUES:,} values", fix="Use fewer aliases.", place=self.name
            )
        if depth > MAX_DEPTH:
            raise _too_deep(self.name)
        if node.id == "scalar":
            return None if node.tag == _NULL else node.value
        if node.id == "mapping":
            return self.mapping(node, path, depth)
        if any(str(key).endswith("throughput") for key in path):
            self.check_commas(node)
        self.places.update({(*path, n): self.place(item) for n, item in enumerate(node.value)})
        return [self.value(item, (*path, n), depth + 1) for n, item in enumerate(node.value)]

    def check_commas(self, node: Any) -> None:
        """[1,500] would be read as a range from 1 to 500."""
        for first, second in pairwise(node.value):
            if first.id == second.id == "scalar" and second.start_mark.index == first.end_mark.index + 1:
                typed = f"{first.value},{second.value}"
                if not (first.style or second.style) and re.fullmatch(_THOUSANDS, typed):
                    fix = f"Write {typed.replace(',', '')} for one number, or put a space after the comma."
                    raise TfcostError(f"'{typed}' inside [ ] is two numbers", fix=fix, place=self.place(node))

    def mapping(self, node: Any, path: KeyPath, depth: int) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        own: dict[str, Any] = {}
        for key, value in node.value:
            if key.tag == _MERGE:
                for source in value.value if value.id == "sequence" else [value]:
                    merged = self.merge_source(source, path, depth) | merged
                continue
            self.check_key(key, value, own, flow=bool(node.flow_style))
            self.places[(*path, key.value)] = self.place(key)
            own[key.value] = self.value(value, (*path, key.value), depth + 1)
        for key, value in node.value:
            if value.tag == _NULL and key.value not in merged:
                (self.nulls if value.value else self.blanks).append((*path, key.value))
        return {key: value for key, value in (merged | own).items() if value is not None}

    def merge_source(self, node: Any, path: KeyPath, depth: int) -> dict[str, Any]:
        source = self.value(node, path, depth + 1)
        if not isinstance(source, dict):
            raise TfcostError("<< must merge a mapping", fix="Point it at one.", place=self.place(node))
        return source

    def check_key(self, key: Any, value: Any, seen: dict[str, Any], *, flow: bool) -> None:
        place = self.place(key)
        if key.id != "scalar":
            raise TfcostError("a key must be plain text", fix="Put it in quotes.", place=place)
        if flow and value.value == "" and value.start_mark.index == key.end_mark.index:
            raise TfcostError(
                f"'{key.value[:40]}' inside braces is not `key: value`",
                fix='There a comma ends a value, so write 50k or "50,000"; and put a space after each colon.',
                place=place,
            )
        if key.value in seen:
            raise TfcostError(f"'{key.value[:80]}' is given twice", fix="Keep one of them.", place=place)
