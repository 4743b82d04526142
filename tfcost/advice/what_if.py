"""Runs the cost model on a changed plan or config, for savings, `compare` and the report's frontier.

The plan is cut down once to what the model reads, so that a change costs no more on a large plan.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from decimal import Decimal
from functools import cache, cached_property

from msgspec import Struct
from msgspec.structs import replace

from tfcost.advice.hooks import PoolEdits
from tfcost.base.quantities import ZERO
from tfcost.config.model import Config
from tfcost.config.storage import Checkpoints
from tfcost.config.workloads import Cluster
from tfcost.inventory.facts import Bucket, Route
from tfcost.inventory.model import Item
from tfcost.pricing.model import PricedPool, PricedReservation, PricedState
from tfcost.pricing.rates import RateBook
from tfcost.pricing.state import price_state
from tfcost.training.evaluate import Outcome, evaluate
from tfcost.training.model import Timeline
from tfcost.training.placement import Models, Setup, place_workloads
from tfcost.training.speed import JobSpec
from tfcost.training.storage.stores import Stores, find_stores
from tfcost.training.summary import timeline_of


class Group(Struct, eq=False):
    """Resources that any one change does the same to, so that it is priced once for them all."""

    item: Item  # the first of them
    addresses: list[str]
    pools: Sequence[PricedPool] = ()  # the first one's that hold GPUs
    edits: PoolEdits = PoolEdits()
    declared: frozenset[str] = frozenset()  # its keys under `resources` in the config
    serves: bool = False  # traffic or people, so it is left as it is


class Change(Struct, frozen=True, kw_only=True):
    """What differs from the plan and its config. It edits resources or swaps pools, and not both."""

    config: Config | None = None
    changed: Sequence[tuple[Group, Item]] = ()  # each group, and what its first resource becomes
    pools: Sequence[Item] = ()  # in one region. They take the place of those that the workloads run on
    moved_from: str | None = None  # a region whose file systems and networks follow those pools
    alone: bool = False  # nothing but those pools is paid for
    described: Mapping[str, JobSpec] | None = None  # by workload, the job that its throughput is about


class Result(Struct, frozen=True):
    state: PricedState  # cut down: only what the model reads, and the monthly sums, are right
    setup: Setup
    outcome: Outcome

    @property
    def is_placed(self) -> bool:
        return len(self.outcome.workloads) == len(self.setup.workloads)

    @property
    def is_priced(self) -> bool:
        return self.is_placed and all(each.priced for each in self.outcome.workloads)

    def under(self, cluster: Cluster, *, runs_alike: bool = False) -> "Result":
        """With other times, or else hazards. No workload moves, so `autoscaled` must be the same."""
        setup = replace(self.setup, config=self.setup.config.edited(cluster=cluster))
        return Result(self.state, setup, evaluate(setup, like=self.outcome if runs_alike else None))


class WhatIf:
    """Call it with a Change. To edit resources, it needs their `groups` and all the plan's `items`."""

    def __init__(
        self,
        config: Config,
        state: PricedState,
        rates: RateBook,
        models: Models,
        groups: Sequence[Group] | None = None,
        items: Sequence[Item] = (),
    ) -> None:
        self.config, self.plan, self.rates, self.models, self.items = config, state, rates, models, items
        self._pools = {group: _times(group.pools, len(group.addresses)) for group in groups or ()}
        self._state = state if groups is None else self._grouped()
        self._around = cache(self._rest_in)
        self._stores: dict[Hashable, dict[Hashable, Stores]] = defaultdict(dict)  # keyed as `_around` is
        self._priced = cache(lambda item: price_state([item], self.new_rates))
        # Commitments that are held belong to the state. New pools must not bring them a second time.
        self.new_rates = RateBook(
            rates.catalog, replace(rates.settings, savings_plans=(), reserved_instances=())
        )

    def __call__(self, change: Change) -> Result:
        state = self._swapped(change) if change.pools else self._edited(change)
        config = change.config or self.config
        stores = self._stores[change.pools[0].region, change.moved_from] if change.pools else None
        setup = place_workloads(
            config, state, self.rates, self.models, described=change.described, known_stores=stores
        )
        return Result(state, setup, evaluate(setup))

    @cached_property
    def unchanged(self) -> Result:
        return self(Change())

    @cached_property
    def planned(self) -> Setup:
        """Where the workloads run today. One that asks for too many GPUs takes those that there are."""
        if self.unchanged.is_placed:
            return self.unchanged.setup
        return place_workloads(self.config, self.plan, self.rates, self.models, shrink_to_fit=True)

    def prices_all_of(self, change: Change) -> bool:
        return not any(self._priced(item).items[0].cost_gaps for _, item in change.changed)

    def written_out(self, change: Change, result: Result) -> PricedState:
        """With every pool under its own address again, for the limits on types and regions."""
        if self.config.rates.has_commitments:
            return result.state
        gone = {address for group, _ in change.changed for address in group.addresses}
        pools = [pool for pool in self.plan.pools if pool.address not in gone]
        for group, item in change.changed:
            pools += [replace(p, address=own) for own in group.addresses for p in self._priced(item).pools]
        return replace(result.state, items=self.plan.items, pools=pools)

    def _grouped(self) -> PricedState:
        pools = [pool for each in self._pools.values() for pool in each]
        # A change to one file system may make another the fastest, so all are kept.
        volumes = (group.item.address for group in self._pools if not group.pools)
        state = self._cut_down(self.plan, {pool.region for pool in pools}, volumes)
        return replace(state, pools=pools)

    def _edited(self, change: Change) -> PricedState:
        if self.config.rates.has_commitments and change.changed:
            # A commitment covers whatever runs, so a change to one resource can move the price of any.
            items = {item.address: item for item in (*self.items, *(item for _, item in change.changed))}
            return price_state(list(items.values()), self.rates)
        if not change.changed:
            return self.plan if self.config.rates.has_commitments else self._state
        state, pools = self._state, dict(self._pools)
        monthly, monthly_max, facts = state.monthly, state.monthly_max, defaultdict(list)
        for each in state.facts:
            facts[each.address].append(each)
        for group, item in change.changed:
            old, new, copies = self._priced(group.item), self._priced(item), len(group.addresses)
            pools[group] = _times(new.pools, copies)
            monthly += (new.monthly - old.monthly) * copies
            monthly_max += (new.monthly_max - old.monthly_max) * copies
            for own in group.addresses if new.facts else ():
                if own in facts or own == item.address:
                    facts[own] = [replace(each, address=own) for each in new.facts]
        return replace(
            state,
            pools=[pool for each in pools.values() for pool in each],
            facts=[fact for each in facts.values() for fact in each],
            monthly=monthly,
            monthly_max=monthly_max,
        )

    @cached_property
    def rest(self) -> PricedState:
        """The plan without the pools that its workloads run on."""
        state = self.plan
        used = {id(m.pool): m.pool for each in self.planned.placed for m in each.pools.members}
        staying = [pool for pool in state.pools if id(pool) not in used]
        released = {each.pool.reservation for each in used.values()} - {e.pool.reservation for e in staying}
        # A block that is already paid for can't be cancelled, so it stays in every total.
        cancelled = {
            each.address: each.monthly
            for each in state.reservations
            if each.address in released and (each.bought_now or each.fee is None)
        }
        gone = {pool.address for pool in used.values()} | set(cancelled)
        return replace(
            state,
            items=[item for item in state.items if item.address not in gone],
            pools=_merged([pool for pool in staying if pool.device or state.commitments], state),
            reservations=_summed(
                [each for each in state.reservations if each.address not in cancelled], state
            ),
            monthly=state.monthly - sum(pool.monthly for pool in used.values()) - sum(cancelled.values()),
            one_time=state.one_time - sum(item.one_time for item in state.items if item.address in gone),
        )

    def _rest_in(self, region: str | None, moved_from: str | None) -> PricedState:
        """File systems and networks move with the GPUs. Buckets stay."""
        if region and moved_from and self.rates.cloud_of(region) is not self.rates.cloud_of(moved_from):
            from tfcost.advice.other_cloud import with_storage_moved

            return self._cut_down(with_storage_moved(self.rest, moved_from, region, self.new_rates), {region})
        facts = [
            replace(each, region=region)
            if moved_from and each.region == moved_from and type(each.fact) is not Bucket
            else each
            for each in self.rest.facts
        ]
        return self._cut_down(replace(self.rest, facts=facts), {region})

    def _swapped(self, change: Change) -> PricedState:
        rest = self._around(change.pools[0].region, change.moved_from)
        if change.alone:
            rest = replace(rest, pools=[], reservations=[], monthly=ZERO, one_time=ZERO, commitments=None)
        new = price_state(change.pools, self.new_rates)
        return replace(
            rest,
            pools=[*rest.pools, *new.pools],
            reservations=[*rest.reservations, *new.reservations],
            monthly=rest.monthly + new.monthly,
        )

    def _cut_down(
        self, state: PricedState, regions: set[str | None], kept: Iterable[str] = ()
    ) -> PricedState:
        """With only the buckets, file systems and routes that a workload uses, or may use after a change."""
        found: set[str | None] = set()
        storing = {
            (each.checkpoints, each.dataset): each
            for each in self.config.workloads
            if each.checkpoints or each.dataset or each.model or each.params
        }
        for workload in storing.values():
            saving = replace(workload, checkpoints=replace(workload.checkpoints or Checkpoints(), count=None))
            for stores in (
                find_stores(saving, state, region, clouds=self.rates.clouds) for region in regions
            ):
                found |= {
                    stores.volume_address,
                    *(s.address for s in (stores.checkpoints, stores.dataset) if s),
                }
        if found:
            routes = {
                (each.region, each.fact): each.address for each in state.facts if type(each.fact) is Route
            }
            found.update(routes.values(), kept)
        items = [item for item in state.items if item.one_time or item.address in found]
        return replace(state, items=items, facts=[each for each in state.facts if each.address in found])


def _times(pools: Iterable[PricedPool], copies: int) -> list[PricedPool]:
    def scaled(each: PricedPool) -> PricedPool:
        count, least, most = (n and n * copies for n in (each.pool.count, each.pool.min, each.pool.max))
        return replace(
            each,
            pool=replace(each.pool, count=count, min=least, max=most),
            gpus_max=each.gpus_max * copies,
            at_max=tuple(replace(n, count=n.count * copies, monthly=n.monthly * copies) for n in each.at_max),
        )

    return [scaled(each) for each in pools]


def _merged(pools: list[PricedPool], state: PricedState) -> list[PricedPool]:
    """No work runs on these, so only their standing cost counts, and those that bill alike can be one."""
    apart = state.commitments.declared if state.commitments else ()
    alike: dict[Hashable, list[PricedPool]] = defaultdict(list)
    for each in pools:
        pool = each.pool
        machine = (each.region, pool.instance_type, pool.service, each.device, each.devices_each, each.rate)
        billing = (pool.market, pool.job_hours, pool.monthly_hours, pool.on_host, pool.declared_hourly)
        is_apart = each.address in apart or (pool.reservation and (each.is_prepaid or state.commitments))
        alike[id(each) if is_apart else (machine, billing, each.market)].append(each)
    return [_as_one(same) if same[1:] else same[0] for same in alike.values()]


def _summed(reservations: list[PricedReservation], state: PricedState) -> list[PricedReservation]:
    """Likewise for reservations that bill by the hour."""
    alike: dict[Hashable, list[PricedReservation]] = defaultdict(list)
    for each in reservations:
        is_apart = each.fee is not None or state.commitments
        alike[id(each) if is_apart else (each.region, each.reservation.instance_type, each.rate)].append(each)
    return [
        replace(
            same[0],
            monthly=sum((each.monthly for each in same), ZERO),
            empty_gpus=sum((each.empty_gpus for each in same), ZERO),
        )
        for same in alike.values()
    ]


def _as_one(same: list[PricedPool]) -> PricedPool:
    count = sum(each.pool.running for each in same)
    # The volumes of the instances above the floor stop billing when an autoscaler takes those away.
    above_floor = [max(0, each.pool.running - (each.pool.min or 0)) for each in same]
    attached = sum((each.attached_hourly * n for each, n in zip(same, above_floor, strict=True)), ZERO)
    most = sum(each.pool.running + 1 if each.pool.max is None else each.pool.max for each in same)
    return replace(
        same[0],
        pool=replace(same[0].pool, count=count, min=count - sum(above_floor), max=most),
        attached_hourly=attached / (sum(above_floor) or 1),
        monthly=sum((each.monthly for each in same), ZERO),
        uncommitted_monthly=sum((each.monthly_on_demand for each in same), ZERO),
    )


def timeline_for(config: Config, outcome: Outcome) -> Timeline:
    return timeline_of(config, outcome.busy_hours, known=True, gap_hours=outcome.gap_hours)


def still_owed(state: PricedState, cluster: Cluster, hours_sooner: Decimal) -> Decimal:
    """Commitments, and blocks whose fee isn't known, are in a total by the hour. Both bill on after it."""
    if cluster.shared or hours_sooner <= 0:
        return ZERO
    paid_whole = {each.address for each in state.reservations if each.fee is not None}
    blocks = (
        each.rate.price * (each.pool.count or 0)
        for each in state.pools
        if each.rate and each.is_prepaid and each.pool.reservation not in paid_whole
    )
    return sum(blocks, state.commitments.hour({}).cost if state.commitments else ZERO) * hours_sooner
