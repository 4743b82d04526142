"""Finding tfcost.yaml, laying flags over it, and checking the result."""

import re
from collections.abc import Iterable, Mapping
from decimal import Decimal
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from tfcost.base import files
from tfcost.base.errors import TfcostError
from tfcost.config.document import Document, KeyPath, dotted, leaves
from tfcost.config.model import VERSION, Config
from tfcost.config.values import Ratio, grouped_by
from tfcost.config.workloads import keep_measured_jobs, mark_declared

FILE_NAMES = ("tfcost.yaml", "tfcost.yml")
MAX_CONFIG_MIB = 1
EVERY = "*"
_T = TypeVar("_T")


class Override(msgspec.Struct, frozen=True):
    """One value from the command line. `*` in the path stands for every item of a list."""

    flag: str
    path: KeyPath
    value: Any  # None removes the key


def find_config(folders: Iterable[Path]) -> Path | None:
    candidates = (folder / name for folder in folders for name in FILE_NAMES)
    return next((path for path in candidates if path.exists()), None)


def read_document(path: Path | None) -> Document:
    if path is None:
        return Document({})
    # An error quotes the file. So even with no repository, one that nobody named may lead only to a config.
    if path.name in FILE_NAMES and files.real_path(path).name not in FILE_NAMES:
        files.refuse_link_out_of(files.repository_of(path.parent) or path.parent, path)
    return parse_document(files.read_text(path, limit_mib=MAX_CONFIG_MIB, stray_bytes=True), str(path))


def parse_document(text: str, name: str) -> Document:
    document = _parse_yaml(text, name)
    if not isinstance(document.data, dict | None):
        raise TfcostError("is not a tfcost config", fix="It must hold keys such as `budget:`.", place=name)
    document.data = document.data or {}
    if files.STRAY in text:  # in a comment, it bears on nothing
        for path, value in leaves(document.data):
            if files.STRAY in f"{path}{value}":
                raise files.not_utf8(document.place(path))
    return document


def _parse_yaml(text: str, name: str) -> Document:
    from tfcost.config.yaml_text import parse_yaml

    return parse_yaml(text, name)


def from_mapping(mapping: Mapping[str, Any]) -> Document:
    blanks = [path for path, value in leaves(mapping.get("budget"), ("budget",)) if value is None]
    return Document(_as_typed(mapping), {(): "config"}, blanks)


def _as_typed(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {str(key): _as_typed(item) for key, item in value.items() if item is not None}
    if isinstance(value, list | tuple):
        return [_as_typed(item) for item in value]
    if isinstance(value, float | Decimal) and grouped_by(".", str(value)):
        return f"{value}0"  # a program's 120.125 means one thing only
    return str(value).lower() if isinstance(value, bool) else str(value)


def parse_setting(text: str) -> Override:
    """`--set KEY=VALUE`. Below `resources` and `rates`, a name may hold dots of its own."""
    key, equals, typed = (part.strip() for part in text.partition("="))
    if not (key and equals):
        raise TfcostError("expected KEY=VALUE", fix="For example: --set budget.monthly=200k", place="--set")
    named = re.fullmatch(r"(resources)\.(.+?)\.(attributes)\.(.+)|(resources)\.(.+)\.(\w+)", key)
    named = named or re.fullmatch(r"(rates)\.(instances|spot|services|family_discounts)\.(.+)", key)
    parts = [part for part in named.groups() if part] if named else re.findall(r"[^.\[\]]+", key) or [key]
    path: KeyPath = tuple(int(part) if re.fullmatch("[0-9]{1,6}", part) else part for part in parts)
    if path[0] == "workloads" and len(path) > 1 and isinstance(path[1], str) and path[1] != EVERY:
        path = ("workloads", EVERY, *path[1:])
    flag = f"--set {key}"
    given = (
        _parse_yaml(typed, flag) if typed[:1] in ("[", "{") else Document(typed, {}, [] if typed else [()])
    )
    if path[0] == "budget" and given.blanks:
        fix = "Check the variable that should hold it. To lift a limit, set it to null."
        raise TfcostError("is blank, which would be no limit", fix=fix, place=flag)
    return Override(flag, path, None if given.data in ("", "null") else given.data)


def load(document: Document, overrides: Iterable[Override] = ()) -> Config:
    blanks = [*document.blanks, *document.nulls]  # a template writes null for a limit that it lacks
    in_file = msgspec.to_builtins(document.data.get("workloads"))  # a copy
    for override in overrides:
        _apply(document, document.data, (), override)
        blanks = [path for path in blanks if path[: len(override.path)] != override.path]
    filled = keep_measured_jobs(in_file, document.data.get("workloads"))
    _check_version(document)
    try:  # key by key, since msgspec first studies every type that it may meet
        kinds = Config.__annotations__
        config = Config(**{key: convert(value, kinds[key]) for key, value in document.data.items()})
    except (msgspec.ValidationError, KeyError, ValueError):
        from tfcost.config.faults import first_fault

        raise first_fault(document, Config, convert) from None
    mark_declared(config.workloads, filled)
    _check_limits(document, config, blanks)
    return config


def _check_limits(document: Document, config: Config, blanks: Iterable[KeyPath]) -> None:
    """Elsewhere, these are only named. Here they would let through what the writer meant to stop."""

    def fault(path: KeyPath, cause: str, fix: str) -> TfcostError:
        place = document.place(path)
        return TfcostError(cause, fix=fix, place=place if place[:2] == "--" else f"{place}: {dotted(path)}")

    for path in blanks:
        if path[0] == "budget" and path[1:] not in ((), ("warn",), ("workloads",), ("warn", "workloads")):
            raise fault(path, "is blank", "Give it a value, or delete the key.")
    for path, value in leaves({"budget": config.budget, "rates": config.rates}):
        if isinstance(value, Ratio) and value == 1 and not value.is_percent:
            raise fault(path, "1 may mean 1% or 100%", "Write one of those.")


def convert(data: Any, model: type[_T]) -> _T:
    return msgspec.convert(data, model, strict=False, dec_hook=lambda kind, typed: kind.parse(typed))


def _apply(document: Document, parent: Any, at: KeyPath, override: Override) -> None:
    key, *rest = override.path[len(at) :]
    if isinstance(parent, dict) and isinstance(key, str):
        keys: Iterable[Any] = [key]
        if override.value is None and (not rest or key not in parent):
            parent.pop(key, None)
            return
        if rest and key not in parent:
            parent[key] = [] if rest[0] == EVERY or isinstance(rest[0], int) else {}
            document.places[(*at, key)] = override.flag
    elif isinstance(parent, list) and (key == EVERY or (isinstance(key, int) and key <= len(parent))):
        if key == len(parent) or not parent:
            document.places[(*at, len(parent))] = override.flag
            parent.append({})
        keys = range(len(parent)) if key == EVERY else [key]
    else:
        where = ".".join(map(str, at)) or "the config"
        raise TfcostError(f"{where} has no place for '{key}'", fix="Check the key.", place=override.flag)
    for each in keys:
        if rest:
            _apply(document, parent[each], (*at, each), override)
        else:
            parent[each] = override.value
            document.places[(*at, each)] = override.flag


def _check_version(document: Document) -> None:
    version = document.data.get("version", str(VERSION))
    if version != str(VERSION):
        newer = isinstance(version, str) and re.fullmatch("[1-9][0-9]*", version)
        raise TfcostError(
            f"is config version {version[:10]}, from a newer tfcost" if newer else "has an unknown version",
            fix="Upgrade tfcost." if newer else f"Write `version: {VERSION}`.",
            place=document.place(("version",)),
        )
