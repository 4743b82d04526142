"""The kinds of value that a config holds.

Every YAML scalar arrives as text. A class with `parse` and `SCHEMA` can be the type of any config field.
"""

import re
from datetime import date
from decimal import Decimal
from typing import Any, ClassVar, Self

from msgspec import Struct
from msgspec.structs import force_setattr

from tfcost.base import quantities

# The shapes that clouds give their regions: us-east-1 (or a zone of it), us-central1 and eastus2.
_REGION_NAME = (
    r"[a-z]{2,4}(?:-[a-z]+)+-\d{1,2}(?:-[a-z]+-\d[a-z]?)?|[a-z]+-[a-z]+\d{1,2}"
    r"|[a-z]*(?:north|south|east|west|central)[a-z]*\d?"
)
# In much of the world, 120.000 is a hundred and twenty thousand, and 5,672 is under six.
_GROUPED = r"(?:us\$|usd|\$)?\s*([1-9]\d{0,2})[.,](\d{3})\s*(?:usd|\$|[mg]i?b|h[a-z]*|w)?"


def grouped_by(mark: str, text: str) -> re.Match[str] | None:
    """The digits on either side of a point or a comma that may be meant to group thousands."""
    return re.fullmatch(_GROUPED, text.lower()) if mark in text else None


def _either(found: re.Match[str]) -> str:
    """Both readings, each in a form that can be read only one way."""
    small = f"{found[1]}.{found[2]}"
    small = small.rstrip("0").rstrip(".") if small.endswith("0") else f"{small}0"
    return f"may mean {small} or {found[1]}{found[2]}, so write one of those"


class Section(Struct, frozen=True, forbid_unknown_fields=True):
    """A mapping in the config. A ValueError from `__post_init__` is reported at the mapping's line."""

    def edited(self, **changes: object) -> Self:
        """As `replace`, but without the checks: for a change that can't fail them, and is made many times."""
        section: Self = self.__copy__()  # type: ignore[attr-defined]
        for key, value in changes.items():
            force_setattr(section, key, value)
        return section


class Region(str):
    """A region: us-east-1, us-central1 or eastus."""

    SCHEMA: ClassVar[dict[str, Any]] = {"type": "string", "pattern": f"^(?:{_REGION_NAME})$"}

    @classmethod
    def parse(cls, typed: object) -> Self:
        name = typed.strip().lower() if isinstance(typed, str) else ""
        if len(name) > 40 or not re.fullmatch(_REGION_NAME, name, re.ASCII):
            raise ValueError("expected a region such as us-east-1")
        return cls(name)


class Quantity(Decimal):
    """A Decimal that was typed by a person. Arithmetic on one gives a plain Decimal."""

    SCHEMA: ClassVar[dict[str, Any]] = {"type": ["number", "string"]}
    read = staticmethod(quantities.parse_number)
    may_be_zero: ClassVar[bool] = False
    whole: ClassVar[bool] = False
    at_most_all: ClassVar[bool] = False
    is_rate: ClassVar[bool] = False  # three decimals are usual
    is_sum: ClassVar[bool] = False  # three decimals never are
    doubt = ""  # how else it may have been meant

    @classmethod
    def parse(cls, typed: object) -> Self:
        text = typed.strip() if isinstance(typed, str) else ""
        value = cls.read(text)
        found = grouped_by("," if cls.is_rate else ".", text)
        # 2.500 is how nobody writes 2.5, but 1.125 may well be meant.
        if found and (cls.is_rate or cls.is_sum or cls.whole or found[2].endswith("0")):
            raise ValueError(_either(found))
        if value < 0 or (value == 0 and not cls.may_be_zero):
            raise ValueError("must be zero or more" if cls.may_be_zero else "must be more than zero")
        if cls.whole and value != value.to_integral_value():
            raise ValueError("must be a whole number")
        if cls.at_most_all and value > 1:
            raise ValueError("must be at most 100%")
        parsed = cls(value)
        if found:
            parsed.doubt = f"{text} is taken as it stands, but {_either(found)}"
        return parsed


class Positive(Quantity):
    """2B, 2e9, 2,000, 1.5."""


class Amount(Quantity):
    """A number that may be zero."""

    may_be_zero = True


class Count(Quantity):
    """A whole number from one."""

    whole = True


class Whole(Count):
    """A whole number from zero."""

    may_be_zero = True


class Money(Amount):
    """US dollars: $50k."""

    read = staticmethod(quantities.parse_money)
    is_sum = True


class PurchasePrice(Money):
    """A sum in US dollars. Zero is refused: it would hide a cost."""

    may_be_zero = False


class UnitCost(Money):
    """A rate in US dollars that may be zero: 0.125."""

    is_rate = True


class Price(UnitCost):
    """A rate in US dollars. Zero is refused: it would hide a cost."""

    may_be_zero = False


class ExchangeRate(Positive):
    """1.085."""

    is_rate = True


class Hours(Quantity):
    """A length of time, held in hours: 30d."""

    SCHEMA: ClassVar[dict[str, Any]] = {"type": "string"}
    read = staticmethod(quantities.parse_hours)


class Pause(Hours):
    """A length of time that may be zero: 20min."""

    SCHEMA: ClassVar[dict[str, Any]] = {"type": ["string", "number"]}
    may_be_zero = True

    @classmethod
    def parse(cls, typed: object) -> Self:
        return cls(0) if typed == "0" else super().parse(typed)


class Day(date):
    """A date: 2027-03-22."""

    SCHEMA: ClassVar[dict[str, Any]] = {"type": "string", "format": "date"}

    @classmethod
    def parse(cls, typed: object) -> Self:
        try:
            if isinstance(typed, str) and re.fullmatch(r"2[0-9]{3}-[0-9]{2}-[0-9]{2}", typed.strip()):
                return cls.fromisoformat(typed.strip())
        except ValueError:
            pass
        raise ValueError("expected a date as year-month-day, such as 2027-03-22")


class Gib(Amount):
    """A size, held in GiB: 2TB."""

    read = staticmethod(quantities.parse_gib)


class Ratio(Amount):
    """A share that may be zero or pass 100%."""

    read = staticmethod(quantities.parse_share)
    is_rate = True
    is_percent = True  # as it was typed

    @classmethod
    def parse(cls, typed: object) -> Self:
        share = super().parse(typed)
        share.is_percent = "%" in str(typed)
        if str(typed).strip() == "1":
            share.doubt = "1 is taken as 100%, but may mean 1%, so write one of those"
        return share


class Share(Ratio):
    """0% to 100%."""

    at_most_all = True


class PositiveShare(Share):
    """Above 0%, up to 100%."""

    may_be_zero = False
