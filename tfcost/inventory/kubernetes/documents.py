"""Kubernetes and Helm YAML as plain data. Text that is known in part has PLACEHOLDER for the other parts."""

import re
import textwrap
from typing import Any

from tfcost.config.yaml_text import MAX_DEPTH, MAX_VALUES
from tfcost.inventory.embedded import MAX_YAML_CHARACTERS
from tfcost.plan.model import PLACEHOLDER, PartlyKnown, Unknown

_SEPARATOR = re.compile(r"^---(?=\s|$)", re.MULTILINE)
_KIND = re.compile(r"""^["']?kind["']?: +["']?(\w+)["']? *(?:#.*)?\r?$""", re.MULTILINE)
_LONE_PLACEHOLDER = re.compile(rf"^( *){PLACEHOLDER} *$", re.MULTILINE)
_DIRECTIVE = re.compile(r"^%YAML .*$", re.MULTILINE)
# Kubernetes takes a tab as a space in JSON, and after a line's first word. PyYAML takes none.
_INNER_TABS = re.compile(r"(?<=\S)[ \t]+")
_TYPED = tuple(f"tag:yaml.org,2002:{name}" for name in ("null", "bool", "int", "float"))
_MERGE = "tag:yaml.org,2002:merge"


class Unreadable(Exception):
    """Why something can't be read, as the rest of a sentence. It quotes nothing, as text may be secret."""


def as_text(value: Any) -> str:
    """A value of a plan as text, with PLACEHOLDER for what isn't known."""
    if isinstance(value, Unknown):
        return value.text if isinstance(value, PartlyKnown) else PLACEHOLDER
    return str(value).lower() if isinstance(value, bool) else str(value)


def is_unknown(value: Any) -> bool:
    return isinstance(value, Unknown) or (isinstance(value, str) and PLACEHOLDER in value.lower())


def split_documents(text: str) -> list[str]:
    documents = _SEPARATOR.split(_DIRECTIVE.sub("", textwrap.dedent(text)))
    return [textwrap.dedent(_without_tabs(each)) for each in documents if each.strip()]


def _without_tabs(document: str) -> str:
    if document.lstrip().startswith("{"):
        return document.replace("\t", " ")
    return _INNER_TABS.sub(lambda run: run[0].replace("\t", " "), document) if "\t" in document else document


def stated_kind(document: str) -> str | None:
    """The kind that a document gives in so many words, which spares parsing most of them."""
    kinds = _KIND.findall(document)
    return kinds[0] if len(kinds) == 1 and not is_unknown(kinds[0]) else None


def parse(document: str) -> Any:
    """As Kubernetes and Helm read YAML: scalars are typed, null is kept, and the last of two keys holds."""
    import yaml

    if len(document) > MAX_YAML_CHARACTERS:
        raise Unreadable("is too long to read")
    # The pure Python loader, because libyaml's overflows the C stack on deep nesting.
    loader = None
    try:
        loader = yaml.SafeLoader(_LONE_PLACEHOLDER.sub(rf"\1{PLACEHOLDER}: {PLACEHOLDER}", document))
        root = loader.get_single_node()
        return root and _Flattener(loader).value(root, 0)
    except (yaml.YAMLError, RecursionError, ValueError, KeyError):
        raise Unreadable(
            "is not known before apply" if PLACEHOLDER in document else "is not valid YAML"
        ) from None


class _Flattener:
    """Counts values as it goes, since a few aliases can stand for billions."""

    def __init__(self, loader: Any) -> None:
        self.loader, self.values_left = loader, MAX_VALUES

    def value(self, node: Any, depth: int) -> Any:
        self.values_left -= 1
        if self.values_left < 0 or depth > MAX_DEPTH:
            raise Unreadable("is too large to read")
        if node.id == "scalar":
            return self.loader.construct_object(node) if node.tag in _TYPED else node.value
        if node.id == "sequence":
            return [self.value(each, depth + 1) for each in node.value]
        merged: dict[str, Any] = {}
        own = {}
        for key, each in node.value:
            value = self.value(each, depth + 1)
            if key.tag != _MERGE:
                own[str(self.value(key, depth + 1) if key.id != "scalar" else key.value)] = value
                continue
            for source in value if isinstance(value, list) else [value]:
                merged = (source if isinstance(source, dict) else {PLACEHOLDER: PLACEHOLDER}) | merged
        return merged | own
