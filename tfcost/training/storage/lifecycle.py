"""The storage classes that an object passes through as it ages, by its bucket's own rules."""

from collections.abc import Iterable
from decimal import Decimal

from msgspec import Struct

from tfcost.base.quantities import HOURS_PER_DAY, ZERO
from tfcost.inventory.facts import Bucket, Lifecycle
from tfcost.training.storage.terms import FOREVER, ClassTerms, StorageTerms


class Stay(Struct, frozen=True):
    """An object's time in one class, by its age in hours."""

    tier: str  # as the catalog names it
    start: Decimal
    end: Decimal
    minimum_hours: Decimal = ZERO

    def billed_hours(self, age: Decimal) -> Decimal:
        """Leaving a class early still bills its minimum."""
        if self.end <= age:
            return max(self.end - self.start, self.minimum_hours)
        return max(ZERO, age - self.start)


def stays(terms: StorageTerms, bucket: Bucket, deleted_at: Decimal = FOREVER) -> list[Stay]:
    """With versioning, deleting or expiring an object frees nothing: it only makes it noncurrent."""
    if not (rules := bucket.rules):
        return _in_class(terms.of(bucket.storage_class), ZERO, FOREVER if bucket.versioned else deleted_at)
    gone = min(deleted_at, _earliest(rule.expire_days for rule in rules))
    moves = [move for move in _moves(rules, current=True) if move[0] < gone]
    end = gone
    if bucket.versioned and gone != FOREVER:
        end = gone + _earliest(rule.noncurrent_expire_days for rule in rules)
        moves += [(gone + age, name) for age, name in _moves(rules, current=False) if gone + age < end]
    path = [(ZERO, bucket.storage_class)]
    for age, name in moves:
        if terms.coldness(name) > terms.coldness(path[-1][1]):
            path.append((age, name))
    ends = [*(age for age, _ in path[1:]), end]
    return [
        stay
        for (start, name), until in zip(path, ends, strict=True)
        for stay in _in_class(terms.of(name), start, until)
    ]


def _earliest(days: Iterable[int | None]) -> Decimal:
    return min((each * HOURS_PER_DAY for each in days if each is not None), default=FOREVER)


def _moves(rules: tuple[Lifecycle, ...], *, current: bool) -> list[tuple[Decimal, str]]:
    lists = (rule.transitions if current else rule.noncurrent_transitions for rule in rules)
    return sorted((days * HOURS_PER_DAY, name) for moves in lists for days, name in moves)


def _in_class(kind: ClassTerms, start: Decimal, end: Decimal) -> list[Stay]:
    found = []
    for days, tier in reversed(kind.tiers or ((0, kind.name),)):
        if (since := start + days * HOURS_PER_DAY) < end:
            found.append(Stay(tier, since, end, kind.minimum_days * HOURS_PER_DAY))
            end = since
    return found[::-1]
