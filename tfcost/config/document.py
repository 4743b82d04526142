"""YAML as plain mappings, lists and text, with the place that each value came from."""

from collections.abc import Iterator
from typing import Any

from msgspec import Struct, structs

KeyPath = tuple[str | int, ...]


class Document(Struct):
    """Scalars stay text, so that YAML's own guesses (010 is 8, `no` is false) never change a figure."""

    data: Any
    places: dict[KeyPath, str] = {}
    blanks: list[KeyPath] = []  # keys with no value, which `data` leaves out
    nulls: list[KeyPath] = []  # as do keys that were set to null on purpose

    def place(self, path: KeyPath) -> str:
        """The file and line, or the flag, that gave this value or the nearest one around it."""
        while path and path not in self.places:
            path = path[:-1]
        return self.places.get(path, "")


def dotted(path: KeyPath) -> str:
    """workloads[0].tokens"""
    return "".join(f"[{part}]" if isinstance(part, int) else f".{part[:120]}" for part in path).lstrip(".")


def leaves(data: Any, path: KeyPath = ()) -> Iterator[tuple[KeyPath, Any]]:
    """Each single value in a document or a config, with the keys that lead to it."""
    data = structs.asdict(data) if isinstance(data, Struct) else data
    if isinstance(data, dict | list | tuple):
        for key, value in data.items() if isinstance(data, dict) else enumerate(data):
            yield from leaves(value, (*path, key))
    else:
        yield path, data
