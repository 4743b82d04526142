"""Whether the engineer who owns the cluster would take a change. Every saving, on any cloud, must pass."""

from decimal import Decimal
from functools import cached_property

from msgspec.json import encode
from msgspec.structs import replace

from tfcost.advice.savings.case import Baseline, Proposal
from tfcost.advice.savings.edits import Rewrite, edits_of, in_config, rewritten
from tfcost.advice.savings.module_inputs import Downloaded
from tfcost.advice.slow_case import slow_case, slowest
from tfcost.advice.what_if import Group, Result, WhatIf, timeline_for
from tfcost.base.quantities import HOURS_PER_DAY, ZERO
from tfcost.training.allocation import PoolSet
from tfcost.training.describe import full_run_of
from tfcost.training.evaluate import Outcome
from tfcost.training.history import past_of, without_home
from tfcost.training.placement import Placed

_MOST_PINNED = 100  # addresses under `pool`; nobody would paste more
_LITTLE_SLOWER = Decimal("1.1")


class Owner:
    def __init__(self, case: Baseline, groups: list[Group], what_if: WhatIf, downloaded: Downloaded) -> None:
        self.case, self.what_if, self.downloaded = case, what_if, downloaded
        self.has_others = case.config.cluster.shared or any(each.serves for each in groups)

    def free_to_change(self, groups: list[Group]) -> list[Group]:
        return [] if self.case.config.cluster.shared else [each for each in groups if not each.serves]

    def as_allowed(self, proposal: Proposal) -> Proposal | None:
        """With its edits in the user's own files. None if it takes away what someone depends on."""
        if (proposal.ends_cluster or proposal.discards_data) and self.has_others:
            return None
        touched = [address for group, _ in proposal.changed for address in group.addresses]
        if proposal.discards_data and not self._holds_nothing(touched):
            return None
        edits = self.downloaded.in_own_files(proposal.edits)
        reached = {address for edit in edits or () for address in edit.addresses}
        if not edits or any(each not in reached and self.downloaded.resource(each) for each in touched):
            return None
        return replace(proposal, edits=edits)

    def _holds_nothing(self, addresses: list[str]) -> bool:
        """They don't exist yet, and are there for a campaign or a while, so not for people's files."""
        config, changes = self.case.config, self.case.inventory.changes
        is_new = all((change := changes.get(each)) and change.before is None for each in addresses)
        return is_new and bool(config.workloads or config.cluster.lifetime)

    def kept_in_place(self, proposal: Proposal, result: Result) -> tuple[Proposal, Result] | None:
        """A workload that names no pool may be drawn to other GPUs by a change. One more edit stops that."""
        if not (self.case.has_total and proposal.changed):
            return proposal, result
        config, costs = proposal.config or self.case.config, self.case.bill.workloads
        drawn = _drawn(self.what_if.unchanged, result)
        if not drawn and any(past_of(each)[1] and not each.pool for each in config.workloads):
            # Once the change is merged, a workload no longer keeps to the pools that it had.
            merged = replace(config, workloads=tuple(map(without_home, config.workloads)))
            drawn = _drawn(self.what_if.unchanged, self.what_if(replace(proposal, config=merged)))
        to_paste = sum(len(costs[number].pools) for number in drawn)
        if to_paste > _MOST_PINNED or any(config.workloads[number].pool for number in drawn):
            return None
        if not drawn:
            return proposal, result
        pins = [
            Rewrite(
                number,
                replace(config.workloads[number], pool=tuple(costs[number].pools)),
                [in_config(f"workloads[{number}]", f"pool: {encode(costs[number].pools).decode()}")],
            )
            for number in drawn
        ]
        pinned = replace(proposal, config=rewritten(config, pins), edits=[*proposal.edits, *edits_of(pins)])
        return None if pinned.config is config else (pinned, self.what_if(pinned))

    def takes(self, proposal: Proposal, result: Result) -> bool:
        """Judges what the cost model made of it."""
        return (
            result.is_priced
            and self._runs_hold(result)
            and self._gains_on_the_work(proposal, result)
            and self._is_in_time(result)
        )

    def _runs_hold(self, result: Result) -> bool:
        """Every run fits in memory, and goes no further past the limit on one run."""
        setup, limit = result.setup, result.setup.config.budget.run
        for placed, old in zip(setup.placed, self.case.bill.workloads, strict=True):
            if any(work.fits() is False for work in {each.work for each in (*placed.steps, placed.full_run)}):
                return False
            if limit is not None and full_run_of(setup, placed).training > max(
                limit, old.run.compute_cost or 0
            ):
                return False
        return True

    def _gains_on_the_work(self, proposal: Proposal, result: Result) -> bool:
        """Idle time may be cut. But other GPUs, or slower work, must make the work itself cost less."""
        old, new = self.what_if.unchanged, result
        if _machines(old) != _machines(new):
            on_work = 1 - new.outcome.amount("gpu_time") / (old.outcome.amount("gpu_time") or 1)
            on_all = 1 - new.outcome.gpu_paid / (old.outcome.gpu_paid or 1)
            return on_work >= max(proposal.least_share, on_all / 2)
        before, after = (each.outcome.total - each.outcome.lines["idle"] for each in (old, new))
        return after <= before or new.outcome.busy_hours <= old.outcome.busy_hours * _LITTLE_SLOWER

    def _is_in_time(self, result: Result) -> bool:
        """As expected, and in the slow case. A slow case that is late already may get only a little later."""
        config, outcome = result.setup.config, result.outcome
        cluster, old = config.cluster, self.what_if.unchanged.outcome
        deadline = min(filter(None, (cluster.deadline, config.budget.wall_time)), default=None)
        if not (deadline or cluster.lifetime):
            return True

        def spans(each: Outcome) -> tuple[Decimal, Decimal]:
            return timeline_for(config, each).total_days * HOURS_PER_DAY, each.hours

        def holds(each: Outcome, allowed: tuple[Decimal, Decimal]) -> bool:
            limits = zip(spans(each), (deadline, cluster.lifetime), allowed, strict=True)
            return all(not limit or hours <= max(limit, most) for hours, limit, most in limits)

        if not holds(outcome, (ZERO, old.hours)):
            return False
        if outcome.busy_hours <= old.busy_hours and _machines(result) == _machines(self.what_if.unchanged):
            return True
        if holds(slowest(result.setup), (ZERO, ZERO)):
            return True
        days, life = spans(self._slow)
        late = (days * _LITTLE_SLOWER if deadline and days > deadline else ZERO), ZERO
        if cluster.lifetime and life > cluster.lifetime:
            late = late[0], life * _LITTLE_SLOWER
        return holds(slow_case(result.setup, outcome), late)

    @cached_property
    def _slow(self) -> Outcome:
        return slow_case(self.what_if.unchanged.setup, self.what_if.unchanged.outcome)


def _drawn(old: Result, new: Result) -> list[int]:
    """The workloads that change pools. Many share one set of pools, so each pair of sets is compared once."""
    has_moved: dict[tuple[int, int], bool] = {}
    drawn = []
    for number, (was, now) in enumerate(zip(_homes(old), _homes(new), strict=True)):
        if (pair := (id(was), id(now))) not in has_moved:
            has_moved[pair] = _addresses(was) != _addresses(now)
        if has_moved[pair]:
            drawn.append(number)
    return drawn


def _homes(result: Result) -> list[PoolSet | None]:
    return [each.pools if isinstance(each, Placed) else None for each in result.setup.workloads]


def _addresses(pools: PoolSet | None) -> set[str]:
    return {member.pool.address for member in pools.members} if pools else set()


def _machines(result: Result) -> set[str | None]:
    distinct = {id(each.pools): each.pools for each in result.setup.placed}
    return {member.pool.pool.instance_type for pools in distinct.values() for member in pools.members}
