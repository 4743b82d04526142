"""Identical instances as one row, dearest first, so that no format has to add anything up."""

from collections import Counter
from collections.abc import Hashable, Iterable
from decimal import Decimal

from msgspec import Struct

from tfcost.base.quantities import ZERO, rounded
from tfcost.plan.addresses import split_key, without_keys
from tfcost.report.model import Infrastructure, PoolRow, ResourceRow

_MOST_KEYS = 4


class Folded(Struct, frozen=True):
    """The sums cover all the copies; `row` is the first of them."""

    address: str  # with [*] for the keys, if there are several
    row: ResourceRow
    copies: int
    monthly_before: Decimal
    monthly_after: Decimal
    monthly_change: Decimal
    one_time: Decimal

    @property
    def ceiling_change(self) -> Decimal:
        """At full scale, where that isn't just the monthly change again."""
        change = self.row.ceiling_change * self.copies
        return change if rounded(change) != rounded(self.monthly_change) else ZERO

    @property
    def is_change_known(self) -> bool:
        return not self.row.lacks_monthly or (self.row.action == "no-op" and not self.monthly_change)


class Rest(Struct, frozen=True):
    """The rows that a format has no room for."""

    resources: int
    monthly_after: Decimal
    monthly_change: Decimal


def fold(infrastructure: Infrastructure) -> list[Folded]:
    """Everything but what is free."""
    groups: dict[tuple[str, *tuple[Hashable, ...]], list[ResourceRow]] = {}
    for row in infrastructure.resources:
        if row.status != "free" or row.monthly_before:
            name = without_keys(row.address, "[*]")
            key = (
                name,
                row.action,
                row.region,
                row.components,
                row.components_before,
                row.unpriced,
                row.monthly_before,
                row.ceiling_change if row.monthly_max_before or row.monthly_max_after else None,
                row.sensitive,
            )
            groups.setdefault(key, []).append(row)
    uses = Counter(key[0] for key in groups)
    folded = [_folded(key[0], rows, uses) for key, rows in groups.items()]
    return sorted(
        folded, key=lambda each: (-max(each.monthly_after, each.monthly_before) - each.one_time, each.address)
    )


def _folded(name: str, rows: list[ResourceRow], uses: Counter[str]) -> Folded:
    row, copies = rows[0], len(rows)
    if copies == 1:
        name = row.address
    elif uses[name] > 1:  # other instances differ, so [*] would claim too much
        name = _listed([each.address for each in rows])
    before, after = row.monthly_before * copies, row.monthly_after * copies
    return Folded(name, row, copies, before, after, after - before, row.one_time * copies)


def _listed(addresses: list[str]) -> str:
    stems, keys = zip(*map(split_key, addresses), strict=True)
    if len(set(stems)) > 1 or len(keys) > _MOST_KEYS:
        return f"{addresses[0]} and others"
    return f"{stems[0]}[{', '.join(key[1:-1] for key in keys)}]"


def by_change(folded: Iterable[Folded]) -> list[Folded]:
    """Those whose cost the plan changes, the largest change first."""
    changed = (each for each in folded if each.monthly_change or each.one_time or each.ceiling_change)
    return sorted(
        changed, key=lambda each: -max(abs(each.monthly_change), abs(each.ceiling_change)) - each.one_time
    )


def rest(folded: list[Folded]) -> Rest:
    return Rest(
        sum(each.copies for each in folded),
        sum((each.monthly_after for each in folded), ZERO),
        sum((each.monthly_change for each in folded if each.is_change_known), ZERO),
    )


def status_counts(infrastructure: Infrastructure) -> Counter[str]:
    return Counter([row.status for row in infrastructure.resources])


def elastic_pools(infrastructure: Infrastructure) -> list[PoolRow]:
    """The pools whose size can change with no new plan, the dearest at `max` first."""
    elastic = (pool for pool in infrastructure.pools if pool.min != pool.max or pool.at_max)
    return sorted(elastic, key=lambda pool: -pool.monthly_max)
