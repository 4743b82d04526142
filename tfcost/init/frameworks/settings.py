"""A framework's config, read by dotted key."""

from decimal import Decimal
from pathlib import Path
from typing import Any

from tfcost.base import files
from tfcost.base.errors import TfcostError
from tfcost.base.quantities import parse_number
from tfcost.config.document import Document
from tfcost.config.yaml_text import parse_yaml

MAX_MIB = 1


class TrainerSettings:
    def __init__(self, document: Document) -> None:
        self.document = document

    @classmethod
    def from_yaml(cls, path: Path) -> "TrainerSettings":
        return cls(parse_yaml(files.read_text(path, limit_mib=MAX_MIB), str(path)))

    def get(self, key: str) -> Any:
        value = self.document.data
        for part in key.split("."):
            value = value.get(part) if isinstance(value, dict) else None
        return value

    def has(self, *keys: str) -> bool:
        return any(self.get(key) is not None for key in keys)

    def is_null(self, key: str) -> bool:
        """Written with no value, which lifts a limit that has a default."""
        return tuple(key.split(".")) in (*self.document.nulls, *self.document.blanks)

    def word(self, key: str) -> str:
        return str(self.get(key) or "").strip().lower()

    def is_on(self, key: str, default: bool = False) -> bool:
        return self.word(key) not in ("false", "no", "off") if self.has(key) else default

    def number(self, *keys: str) -> Decimal | None:
        """Of the first key that is set. None at zero or below, which is how trainers say "no limit"."""
        key = next(filter(self.has, keys), None)
        if key is None:
            return None
        try:
            number = parse_number(str(self.get(key)))
        except ValueError:
            raise self.fault(key, "is not a number", "Write the number itself.") from None
        return number if number > 0 else None

    def model(self, key: str, kind: str) -> str:
        """The key by which a file is known to be of this kind."""
        if not isinstance(name := self.get(key), str):
            raise TfcostError(f"is not {kind}", fix=f"It must have `{key}`.", place=self.document.place(()))
        return name

    def fault(self, key: str, cause: str, fix: str) -> TfcostError:
        return TfcostError(f"{key} {cause}", fix=fix, place=self.document.place(tuple(key.split("."))))
