"""Workloads laid on one side of the plan: all that doesn't depend on the uncertain inputs."""

from collections.abc import Collection, Hashable, Mapping
from decimal import Decimal
from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from tfcost.base.errors import TfcostError
from tfcost.cloud import Words
from tfcost.config.campaign import Phase
from tfcost.config.model import Config
from tfcost.config.workloads import Workload
from tfcost.performance.network import Network
from tfcost.pricing.model import PricedState
from tfcost.pricing.rates import RateBook
from tfcost.training.allocation import PoolSet, as_patterns, pool_sets, running_first
from tfcost.training.fleet import CapacitySlice, Fleet, read_fleet
from tfcost.training.history import continued, past_of
from tfcost.training.measured import Models as Models
from tfcost.training.measured import shape_of as shape_of
from tfcost.training.network import ordinary_network
from tfcost.training.objectives import objective_of
from tfcost.training.presets import Phases, phases_of
from tfcost.training.speed import JobSpec
from tfcost.training.storage import checkpoints
from tfcost.training.storage.stores import Stores, find_stores, share_outside
from tfcost.training.waves import Allocated, Room, repeated
from tfcost.training.waves import Step as Step
from tfcost.training.work import Assignment


class Placed(Struct, frozen=True):
    """A workload that can run."""

    name: str
    workload: Workload
    campaign: Phases
    pools: PoolSet
    stores: Stores
    full_run: Step
    steps: list[Step]
    passed_over: PoolSet | None  # the next set of pools that it could have run on
    turn: str | None = None  # those with the same one run side by side
    is_crowded_out: bool = False  # it was to run beside others, and they leave it no GPUs

    @property
    def tokens(self) -> Decimal:
        return self.full_run.work.tokens

    @property
    def members(self) -> list[CapacitySlice]:
        """Of all its pools, those that only generate too."""
        rollout = self.full_run.room.rollout
        return [*self.pools.members, *(rollout.members if rollout else ())]

    @property
    def priced(self) -> bool:
        return all(wave.priced for step in (self.full_run, *self.steps) for _, wave in step.waves)


class Unplaced(Struct, frozen=True):
    name: str
    workload: Workload
    wanted_gpus: int  # by its largest run; 0 for whatever there is
    most_gpus: int  # that any one set of its pools holds
    unknown_speed_on: str | None = None  # it has GPUs of this type, for which no throughput can be had
    stranded: bool = False
    of_rollout: bool = False  # it is the GPUs that only generate that it lacks

    @property
    def patterns(self) -> tuple[str, ...]:
        return as_patterns(self.workload.rollout_pool if self.of_rollout else self.workload.pool)


class Setup(Struct, frozen=True):
    config: Config
    fleet: Fleet
    rates: RateBook
    workloads: list[Placed | Unplaced]

    @property
    def placed(self) -> list[Placed]:
        return [each for each in self.workloads if isinstance(each, Placed)]

    @property
    def words(self) -> Words:
        """Those of the cloud that the campaign runs in."""
        regions = [
            *(each.pools.region for each in self.placed),
            *(e.region for e in self.fleet.state.items[:1]),
        ]
        return self.rates.cloud_of(regions[0] if regions else None).words

    @property
    def jobs(self) -> set[str]:
        """Those that a workload runs on. They bill by the workload's time, in place of their time limit."""
        pools = (member.pool for each in self.placed for member in each.members)
        return {pool.address for pool in pools if pool.pool.job_hours is not None}


def workload_names(config: Config) -> list[str]:
    taken = {workload.name for workload in config.workloads}
    names: dict[str, None] = {}
    for number, workload in enumerate(config.workloads, start=1):
        name = workload.name or ("training" if len(config.workloads) == 1 else f"training-{number}")
        while name in names or (not workload.name and name in taken):
            name += f"-{number}"
        names[name] = None
    return list(names)


def _runs(workload: Workload) -> list[Workload]:
    return [workload, *(workload.in_phase(phase) for phase in workload.campaign.phases if phase.own_keys)]


def _wanted_to_generate(run: Workload) -> int:
    return int(run.rollout.gpus or 0) if run.rollout else 0


def wanted_gpus(workload: Workload) -> int:
    """Of its own pools, by its largest run."""
    if not (workload.rollout or workload.campaign.phases):
        return int(workload.gpus or 0)
    apart = ((run, 0 if run.rollout_pool else _wanted_to_generate(run)) for run in _runs(workload))
    return max(int(run.gpus or bool(more)) + more for run, more in apart)


def place_workloads(
    config: Config,
    state: PricedState,
    rates: RateBook,
    models: Models,
    *,
    described: Mapping[str, JobSpec] | None = None,
    shrink_to_fit: bool = False,
    stranded: Collection[str] = (),
    known_stores: dict[Hashable, Stores] | None = None,
) -> Setup:
    """`described` gives, by workload, the job that a bare throughput is about, if it isn't on this side.

    States that differ only in their pools may share `known_stores`.
    """
    known_stores = {} if known_stores is None else known_stores
    fleet = read_fleet(state, autoscaled=config.cluster.autoscaled)
    chooser = PoolChooser(fleet, rates, models)
    workloads: list[Placed | Unplaced] = []
    allocated: Allocated = {}
    for name, workload in zip(workload_names(config), config.workloads, strict=True):
        wanted = wanted_gpus(workload)
        if name in stranded:
            workloads.append(Unplaced(name, workload, wanted, 0, stranded=True))
            continue
        if short := None if shrink_to_fit else chooser.lacks_rollout(name, workload):
            workloads.append(short)
            continue
        found = chooser.best_first(workload)
        given = chooser.assign(workload, found[0]) if found else None
        if given and (chooser.holds(given) or shrink_to_fit):
            given = replace(given, where=f"workload '{name[:80]}'", described=(described or {}).get(name))
            if (key := (found[0].region, workload.checkpoints, workload.dataset)) not in known_stores:
                known_stores[key] = find_stores(workload, state, found[0].region, rates.clouds)
            stores = chooser.seen_from(found[0], known_stores[key])
            workloads.append(_place(name, given, stores, found[1] if found[1:] else None, allocated))
        else:
            most = max((chooser.to_train(workload, each) for each in found), default=0)
            workloads.append(Unplaced(name, workload, wanted, most))
    setup = Setup(config, fleet, rates, workloads)
    if partners := {each.name: other for each in workloads if (other := each.workload.alongside)}:
        from tfcost.training.alongside import side_by_side

        shared = {each.name: each for each in side_by_side(setup.placed, partners)}
        setup = replace(setup, workloads=[shared.get(each.name, each) for each in workloads])
    return setup


def with_history(
    config: Config, base: Config | None, before: PricedState, rates: RateBook, models: Models
) -> Config:
    """Each workload with its own self on the base, and the pools that it had before the plan."""
    if not (config.workloads and (base or before.pools)):
        return config
    earlier = dict(zip(workload_names(base), base.workloads, strict=True)) if base else {}
    chooser = PoolChooser(read_fleet(before, autoscaled=(base or config).cluster.autoscaled), rates, models)
    workloads = []
    for name, workload in zip(workload_names(config), config.workloads, strict=True):
        then = earlier.get(name) if base else workload
        home = next(iter(chooser.best_first(then)), None) if then else None
        workloads.append(continued(workload, earlier.get(name), home))
    return replace(config, workloads=tuple(workloads))


class PoolChooser:
    def __init__(self, fleet: Fleet, rates: RateBook, models: Models) -> None:
        self.fleet, self.rates, self.models = fleet, rates, models
        # Each takes a pass over the pools, and is the same for many workloads. The first item keeps its id.
        self._matching: dict[tuple[str, ...], list[PoolSet]] = {}
        self._ranked: dict[int, tuple[PoolSet | None, list[PoolSet]]] = {}
        self._hardware: dict[int, tuple[PoolSet, Decimal | None, Network | None]] = {}
        self._outside: dict[tuple[int, str], tuple[PoolSet, Decimal]] = {}

    def matching(self, patterns: tuple[str, ...]) -> list[PoolSet]:
        if patterns not in self._matching:
            self._matching[patterns] = pool_sets(self.fleet, patterns)
        return self._matching[patterns]

    def best_first(self, workload: Workload) -> list[PoolSet]:
        """Those that hold enough GPUs come first. With no `pool`, so do those whose memory is enough."""
        patterns = as_patterns(workload.pool)
        sets = self.matching(patterns)
        if not patterns:
            home = past_of(workload)[1]
            if id(home) not in self._ranked:
                self._ranked[id(home)] = home, running_first(sets, home)
            sets = self._ranked[id(home)][1].copy()
            if sets[1:]:
                sets.sort(key=partial(self._is_too_small, workload))
        return sorted(sets, key=lambda s: not self.holds(self.assign(workload, s))) if sets[1:] else sets

    def rollout_pools(self, workload: Workload) -> PoolSet | None:
        patterns = as_patterns(workload.rollout_pool)
        return max(self.matching(patterns), key=lambda s: s.most_gpus, default=None) if patterns else None

    def lacks_rollout(self, name: str, workload: Workload) -> Unplaced | None:
        if not workload.rollout_pool:
            return None
        pools, wanted = self.rollout_pools(workload), max(map(_wanted_to_generate, _runs(workload)))
        most = pools.most_gpus if pools else 0
        return None if most >= max(1, wanted) else Unplaced(name, workload, wanted, most, of_rollout=True)

    def assign(self, workload: Workload, pools: PoolSet) -> Assignment:
        if id(pools) not in self._hardware:
            self._hardware[id(pools)] = (
                pools,
                _least_memory_gib(pools, self.rates),
                ordinary_network(pools, self.rates),
            )
        _, memory_gib, network = self._hardware[id(pools)]
        return Assignment(
            workload,
            pools,
            memory_gib,
            self.models,
            rollout_pools=self.rollout_pools(workload),
            network=network,
        )

    def seen_from(self, pools: PoolSet, stores: Stores) -> Stores:
        if not (zone := stores.volume and stores.volume.zone):
            return stores
        if (key := (id(pools), zone)) not in self._outside:
            self._outside[key] = pools, share_outside(zone, (each.pool for each in pools.members))
        return replace(stores, share_across_zones=self._outside[key][1])

    def to_train(self, workload: Workload, pools: PoolSet) -> int:
        """The most GPUs that `wanted_gpus` may ask of these pools."""
        given = self.assign(workload, pools)
        return given.left_to_train(given.rollout_gpus(workload) if given.rollout_pools else 0).most_gpus

    def holds(self, given: Assignment) -> bool:
        if not given.rollout_pools:
            return given.pools.most_gpus >= wanted_gpus(given.workload)
        runs = _runs(given.workload)
        return all(given.left_to_train(given.rollout_gpus(run)).most_gpus >= (run.gpus or 1) for run in runs)

    def _is_too_small(self, workload: Workload, pools: PoolSet) -> bool:
        try:
            given = self.assign(workload, pools)
            return not workload.fault and given.job().gpus > 0 and objective_of(workload).cannot_fit(given)
        except TfcostError:  # placing it reports the fault, with its place
            return False


def _least_memory_gib(pools: PoolSet, rates: RateBook) -> Decimal | None:
    """One card comes with different memory: a V100 has 16 or 32 GiB, and some types hold a slice of one."""
    names = {tranche.pool.pool.instance_type for tranche in pools.tranches}
    kinds = (rates.catalog.instance(name) for name in names if name)
    sizes = (kind.device_memory_gib for kind in kinds if kind and kind.device == pools.device)
    return min(filter(None, sizes), default=None)


def _place(
    name: str, given: Assignment, stores: Stores, passed_over: PoolSet | None, allocated: Allocated
) -> Placed | Unplaced:
    workload, pools, campaign = given.workload, given.pools, phases_of(given.workload)
    room = Room(pools, given.rollout_pools, allocated)
    if workload.rollout and not all(given.job(phase).gpus for phase in (None, *workload.campaign.phases)):
        return Unplaced(name, workload, pools.most_gpus + 1, pools.most_gpus)  # all of them would generate

    def one_run(phase: Phase | None) -> Step | None:
        if not (work := objective_of(given.run(phase)).of(given, phase)):
            return None
        gpus, size = room.allocate(work), work.checkpoint_bytes()
        write_hours = checkpoints.write_hours(workload, size, stores.volume)
        at_once = int(workload.campaign.parallel or 0) or None
        return Step("full run", 1, Decimal(1), work, room, gpus, 1, [(1, gpus)], size, write_hours, at_once)

    fault = workload.campaign.phases and workload.fault  # with no phases, the config was refused
    full_run = None if fault else one_run(None)
    owns = [one_run(p) if workload.campaign.phases and p.own_keys else full_run for p in campaign.phases]
    if fault:  # only its phases describe runs, so the largest stands for it
        named = (
            replace(own, name=p.name or f"phase {n}")
            for n, (p, own) in enumerate(zip(campaign.phases, owns, strict=True), start=1)
            if own
        )
        full_run = max(named, key=lambda each: each.work.hours() * each.gpus, default=None)
    steps = [
        repeated(
            replace(own, name=phase.name or f"phase {n}", size=Decimal(phase.size)),
            phase.runs,
            phase.parallel,
        )
        for n, (phase, own) in enumerate(zip(campaign.phases, owns, strict=True), start=1)
        if own
    ]
    if not full_run or len(steps) < len(campaign.phases):
        return Unplaced(name, workload, given.job().gpus, pools.most_gpus, pools.device)
    return Placed(name, workload, campaign, pools, stores, full_run, steps, passed_over)
