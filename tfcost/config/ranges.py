"""Values that may be uncertain: 20d, or [10d, 30d] for the 10th and 90th percentiles."""

from decimal import Decimal
from typing import Any, ClassVar, Self

from tfcost.base.quantities import rounded
from tfcost.config.throughput import Figure
from tfcost.config.values import Count, Hours, Money, Positive, PositiveShare, Quantity


def _or_range(one: dict[str, Any]) -> dict[str, Any]:
    return {"anyOf": [one, {"type": "array", "items": one, "minItems": 2, "maxItems": 2}]}


class Ranged(Quantity):
    """It stands for its middle, so that arithmetic needn't know of the range."""

    ends: tuple[Decimal, Decimal] | None = None
    is_declared = False  # a given time whose `measured_on` or `measured_gpus` only a flag brought about
    example: ClassVar[str] = "[1B, 3B]"

    @classmethod
    def parse(cls, typed: object) -> Self:
        if not isinstance(typed, list):
            return super().parse(typed)
        ends = [cls.parse(end) for end in typed if not isinstance(end, list)]
        if len(ends) != 2 or len(typed) != 2 or ends[0] > ends[1]:
            raise ValueError(
                f"expected a range as [low, high], such as {cls.example}, with no commas in a number"
            )
        low, high = map(Decimal, ends)
        if low == high:
            return ends[0]
        # These err by a factor, so the middle is the geometric mean, unless the range starts at nothing.
        middle = (low * high).sqrt() or high / 2
        parsed = cls(rounded(middle, 0) if cls.whole else middle)
        parsed.ends, parsed.doubt = (low, high), ends[0].doubt or ends[1].doubt
        return parsed

    def __eq__(self, other: object) -> bool:
        return super().__eq__(other) is True and self.ends == getattr(other, "ends", None)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return super().__hash__()


def figure_of(value: Decimal) -> Figure:
    low, high = getattr(value, "ends", None) or (Decimal(value), Decimal(value))
    return Figure(Decimal(value), low, high)


class PositiveRange(Ranged, Positive):
    """2B, or a range: [1B, 3B]."""

    SCHEMA = _or_range(Positive.SCHEMA)


class CountRange(Ranged, Count):
    """A whole number from one, or a range: [3, 8]."""

    SCHEMA = _or_range(Count.SCHEMA)
    example = "[3, 8]"


class HoursRange(Ranged, Hours):
    """A length of time, or a range: [10d, 20d]."""

    SCHEMA = _or_range(Hours.SCHEMA)
    example = "[10d, 20d]"


class ShareRange(Ranged, PositiveShare):
    """Above 0% and up to 100%, or a range: [40%, 70%]."""

    SCHEMA = _or_range(PositiveShare.SCHEMA)
    example = "[40%, 70%]"


class MoneyRange(Ranged, Money):
    """US dollars, or a range: [5k, 20k]."""

    SCHEMA = _or_range(Money.SCHEMA)
    example = "[5k, 20k]"
