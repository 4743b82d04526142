"""The bill's arithmetic, for one setting of the uncertain inputs."""

from collections.abc import Iterator
from decimal import Decimal
from itertools import accumulate
from typing import Literal, get_args

from msgspec import Struct

from tfcost.base.quantities import BYTES_PER_GIB, ONE, ZERO, rounded
from tfcost.config.workloads import Cluster
from tfcost.training.extras import RECURRING, extra_costs
from tfcost.training.failures import Hazards, hazards_of, lost_share
from tfcost.training.fleet import without_dust
from tfcost.training.model import Basis, Line, UsageCost
from tfcost.training.placement import Placed, Setup, Step
from tfcost.training.scenario import CENTRAL, OVERHEAD, Scenario, at, by_factor, by_step
from tfcost.training.storage import checkpoints
from tfcost.training.storage.meters import CheckpointBatch, Meter, Metered
from tfcost.training.waves import repeated


class StepRun(Struct, frozen=True):
    step: Step
    run_hours: Decimal  # one run's training alone
    saves: int  # in one run
    stall_share: Decimal
    overhead_share: Decimal
    interval_hours: Decimal  # on the clock, between saves
    stops_per_hour: Decimal
    lost_share: Decimal
    busy_hours: Decimal  # all its waves
    training: Decimal
    rented: Decimal  # whole instances that were started for it
    attached: Decimal

    @property
    def gpu_hours(self) -> Decimal:
        return self.run_hours * self.step.runs * self.step.gpus

    @property
    def overhead(self) -> Decimal:
        return self.training * self.overhead_share

    @property
    def lost_work(self) -> Decimal:
        return self.training * (1 + self.overhead_share) * self.lost_share


class WorkloadRun(Struct, frozen=True):
    placed: Placed
    steps: list[StepRun]
    busy_hours: Decimal  # with its gaps
    usage: list[Metered]
    gib_at_end: dict[Meter, Decimal] = {}
    gib_for_good: dict[Meter, Decimal] = {}

    @property
    def cost(self) -> Decimal:
        gpu_time = sum(step.training + step.overhead + step.lost_work for step in self.steps)
        return gpu_time + sum((each.cost for each in self.usage), ZERO)

    @property
    def priced(self) -> bool:
        return (
            self.placed.priced and not self.has_unsized_checkpoints and all(each.quote for each in self.usage)
        )

    @property
    def has_unsized_checkpoints(self) -> bool:
        """Their size matters only where they go to a bucket or to another zone."""
        stores, saved = self.placed.stores, self.placed.workload.checkpoints
        is_billed = (
            stores.checkpoints or stores.export or (saved and saved.count != 0 and stores.share_across_zones)
        )
        return bool(is_billed) and any(each.step.checkpoint_bytes is None for each in self.steps)


# `standing` bills for every hour of the cluster's life, and `started` only while busy. `in_use` is negative:
# the GPU time that `idle` hands to other lines. `over_fee` is such time that is valued above a block's fee.
CostKind = Literal[
    "gpu_time", "standing", "started", "block", "once", "in_use", "over_fee", "usage", "extra", "recurring"
]
_LINES: tuple[Line, ...] = get_args(Line)


class Cost(Struct, frozen=True, gc=False):
    """One line item. `tfcost.training.itemize` gives it a name and its sources."""

    line: Line
    kind: CostKind
    amount: Decimal
    quantity: Decimal = ZERO  # GPU-hours, hours, or a block's terms
    run: WorkloadRun | None = None
    address: str = ""


class Outcome(Struct, frozen=True):
    costs: list[Cost]
    total: Decimal  # this and `lines` are sums of `costs`
    lines: dict[Line, Decimal]
    workloads: list[WorkloadRun]
    hours: Decimal
    busy_hours: Decimal  # from the first run's start to the last one's end
    block_overruns: dict[str, Decimal]  # the hour to which each block is needed, if that is past its end
    gap_hours: Decimal  # of `busy_hours`, those between waves
    working_hours: Decimal  # that the cluster must live for the campaign, whatever its `lifetime`
    extras: list[UsageCost]

    def amount(self, *kinds: CostKind, line: Line | None = None) -> Decimal:
        return sum((c.amount for c in self.costs if c.kind in kinds and line in (None, c.line)), ZERO)

    def gpu_hours(self, line: Line) -> Decimal:
        return sum((c.quantity for c in self.costs if (c.kind, c.line) == ("gpu_time", line)), ZERO)

    @property
    def gpu_paid(self) -> Decimal:
        return self.amount("gpu_time") + self.lines["idle"]

    @property
    def up_front(self) -> Decimal:
        return self.amount("extra", "block", "once")


def basis_of(cluster: Cluster) -> Basis:
    if cluster.lifetime:
        return "lifetime"
    return "utilization" if cluster.utilization else "shared" if cluster.shared else "best_case"


def evaluate(setup: Setup, scenario: Scenario = CENTRAL, like: Outcome | None = None) -> Outcome:
    """`like` has the same runs, where only the cluster's life differs."""
    cluster, placed = setup.config.cluster, setup.placed
    if like:
        campaigns = [each.steps for each in like.workloads]
    else:
        hazards = hazards_of(cluster, scenario.failures)
        campaigns = [_run_campaign(each, scenario, hazards) for each in placed]
    held = [_held_hours(steps) for steps in campaigns]
    busy = [own + _gaps(each, steps) for each, steps, own in zip(placed, campaigns, held, strict=True)]
    ends = _ends(placed, busy)
    held_ends = ends if held == busy else _ends(placed, held)
    utilization = min(ONE, at(cluster.utilization or ONE, -scenario.utilization))
    setup_hours = Decimal(cluster.setup or ZERO)
    needed = [max(end + setup_hours, own / utilization) for end, own in zip(ends, held_ends, strict=True)]
    busy_hours, working = max(ends, default=ZERO), max(needed, default=setup_hours)
    hours = scenario.life_hours
    if hours is None:
        hours = max(working, at(cluster.lifetime or ZERO, scenario.lifetime))
    workloads = [
        _with_usage(setup, each, steps, own_hours, hours, scenario)
        for each, steps, own_hours in zip(placed, campaigns, busy, strict=True)
    ]
    overruns = _block_overruns(setup, needed)
    costs = [cost for workload in workloads for cost in _workload_costs(workload)]
    runs = sum(run.step.runs for steps in campaigns for run in steps)
    extras = list(extra_costs(setup.config, hours, runs, scenario.extras))
    costs += (
        Cost("extras", "recurring" if each.unit in RECURRING else "extra", each.cost) for each in extras
    )
    if not cluster.shared:
        costs += _cluster_costs(setup, scenario, workloads, hours, overruns)
        used = sum((cost.amount for cost in costs if cost.kind == "gpu_time"), ZERO)
        paid = sum((cost.amount for cost in costs if cost.line == "idle"), ZERO)
        costs += [Cost("idle", "in_use", -used), Cost("idle", "over_fee", without_dust(used - paid))]
    lines = dict.fromkeys(_LINES, ZERO)
    for cost in costs:
        lines[cost.line] += cost.amount
    lines["idle"] = without_dust(lines["idle"])
    total, gaps = sum(lines.values(), ZERO), busy_hours - max(held_ends, default=ZERO)
    return Outcome(costs, total, lines, workloads, hours, busy_hours, overruns, gaps, working, extras)


def _held_hours(steps: list[StepRun]) -> Decimal:
    return sum((step.busy_hours for step in steps), ZERO)


def _gaps(placed: Placed, steps: list[StepRun]) -> Decimal:
    return placed.campaign.gap * (sum(count for run in steps for count, _ in run.step.waves) - 1)


def _ends(placed: list[Placed], busy: list[Decimal]) -> list[Decimal]:
    """When each is done. They take turns, and a turn lasts as long as the longest of those that share it."""
    lengths: dict[str, Decimal] = {}
    for each, hours in zip(placed, busy, strict=True):
        lengths[each.turn or each.name] = max(hours, lengths.get(each.turn or each.name, ZERO))
    starts = dict(zip(lengths, accumulate(lengths.values(), initial=ZERO), strict=False))
    return [starts[each.turn or each.name] + hours for each, hours in zip(placed, busy, strict=True)]


def _workload_costs(run: WorkloadRun) -> list[Cost]:
    costs: list[Cost] = []
    for step in run.steps:
        hours, overhead = step.gpu_hours, step.overhead_share
        costs += (
            Cost("training", "gpu_time", step.training, hours, run),
            Cost("overhead", "gpu_time", step.overhead, hours * overhead, run),
            Cost("lost_work", "gpu_time", step.lost_work, hours * (ONE + overhead) * step.lost_share, run),
        )
    return costs + [Cost(each.meter.line, "usage", each.cost, each.quantity, run) for each in run.usage]


def _cluster_costs(
    setup: Setup, scenario: Scenario, runs: list[WorkloadRun], hours: Decimal, overruns: dict[str, Decimal]
) -> Iterator[Cost]:
    fleet = setup.fleet
    yield Cost("idle", "standing", by_step(fleet.gpu_hourly, scenario.spot_price) * hours, hours)
    yield Cost("supporting", "standing", fleet.supporting_hourly * hours, hours)
    for address, block in fleet.blocks.items():
        # A block that ends too soon is billed on at the same price an hour.
        length = block.reservation.hours
        terms = overruns[address] / length if length and address in overruns else ONE
        yield Cost("idle", "block", (block.fee or ZERO) * terms, terms, address=address)
    for run in runs:
        rented = attached = held = ZERO
        for step in run.steps:
            rented, attached, held = rented + step.rented, attached + step.attached, held + step.busy_hours
        yield Cost("idle", "started", rented, held, run)
        yield Cost("supporting", "started", attached, held, run)
    yield from _paid_once(setup, hours)


def _run_campaign(placed: Placed, scenario: Scenario, hazards: Hazards) -> list[StepRun]:
    multiplier = placed.campaign.multiplier
    size = by_factor(multiplier, scenario.campaign)
    if size != multiplier.value and not placed.campaign.preset:  # `runs` is a range, and runs are whole
        return [run_step(placed, repeated(placed.steps[0], max(ONE, rounded(size, 0))), scenario, hazards)]
    stretch = size / multiplier.value
    return [run_step(placed, step, scenario, hazards, stretch) for step in placed.steps]


def run_step(
    placed: Placed, step: Step, scenario: Scenario, hazards: Hazards, stretch: Decimal = ONE
) -> StepRun:
    workload, gpus = placed.workload, step.gpus
    scale = scenario.work_scale
    if scenario.tokens and (amount := step.work.amount_range):
        scale *= by_factor(amount, scenario.tokens) / amount.value
    full_run_hours = step.work.hours(scenario.throughput) * scale
    run_hours = full_run_hours * step.size * stretch

    steps = step.work.optimizer_steps
    interval = checkpoints.interval_hours(workload, full_run_hours, steps and steps * scale)
    saves = checkpoints.saves_in(run_hours, interval)
    stall_share = saves * (step.write_hours or ZERO) / run_hours
    overhead: Decimal | None = workload.overhead
    if overhead is None:
        slow_saves = max(ZERO, stall_share - checkpoints.STALL_IN_DEFAULT_OVERHEAD)
        overhead = by_factor(OVERHEAD, scenario.overhead) + slow_saves

    at_risk = min(interval or run_hours, run_hours) * (ONE + overhead)
    overhead += placed.campaign.startup / run_hours
    stops_per_hour = hazards.stops_per_hour(gpus, step.waves[0][1].spot_share * step.one_run.instances)
    lost = lost_share(stops_per_hour, at_risk, hazards.restart_hours)
    wave_hours = run_hours * (ONE + overhead) * (ONE + lost)

    waves, used, rented, attached = 0, ZERO, ZERO, ZERO
    for count, wave in step.waves:
        waves += count
        used += count * by_step(wave.used_hourly, scenario.spot_price)
        rented += count * by_step(wave.rented_hourly, scenario.spot_price)
        attached += count * wave.attached_hourly
    return StepRun(
        step, run_hours, saves, stall_share, overhead, at_risk, stops_per_hour, lost,
        waves * wave_hours, used * run_hours, rented * wave_hours, attached * wave_hours,
    )  # fmt: skip


def batches_of(placed: Placed, run: StepRun) -> list[CheckpointBatch]:
    """A checkpoint that isn't kept is deleted once `keep` newer ones have been written."""
    saved = placed.workload.checkpoints
    if not (saved and run.step.checkpoint_bytes):
        return []
    gib = run.step.checkpoint_bytes * run.step.runs / BYTES_PER_GIB
    if run.saves <= saved.keep:
        return [CheckpointBatch(gib * run.saves)]
    return [
        CheckpointBatch(gib * saved.keep),
        CheckpointBatch(gib * (run.saves - saved.keep), saved.keep * run.interval_hours),
    ]


def _with_usage(
    setup: Setup,
    placed: Placed,
    steps: list[StepRun],
    busy_hours: Decimal,
    hours: Decimal,
    scenario: Scenario,
) -> WorkloadRun:
    stores, data = placed.stores, placed.workload.dataset
    if not (stores.checkpoints or stores.dataset or stores.export or stores.share_across_zones):
        return WorkloadRun(placed, steps, busy_hours, [])
    from tfcost.training.storage.usage import StorageUse

    usage = StorageUse(stores, hours)
    batches = [batch for step in steps for batch in batches_of(placed, step)]
    usage.use_volume("Checkpoints", sum((batch.gib for batch in batches), ZERO))
    if stores.checkpoints:
        usage.write_checkpoints(stores.checkpoints, batches)
    usage.send_last_checkpoint((placed.full_run.checkpoint_bytes or ZERO) / BYTES_PER_GIB)
    if stores.dataset and data:
        # Each run's worth of training reads it again: from the bucket, or a volume that is loaded once.
        runs = max(ONE, by_factor(placed.campaign.multiplier, scenario.campaign))
        usage.use_volume("Dataset reads", data.size * runs)
        again = ONE if stores.volume else runs
        usage.read_dataset(stores.dataset, Decimal(data.size), again if data.reads is None else data.reads)
    return WorkloadRun(
        placed, steps, busy_hours, usage.priced(setup.rates), usage.gib_at_end, usage.gib_for_good
    )


def _block_overruns(setup: Setup, needed: list[Decimal]) -> dict[str, Decimal]:
    """Blocks are taken to start with the cluster."""
    blocks = setup.fleet.blocks
    overruns: dict[str, Decimal] = {}
    for placed, ends in zip(setup.placed, needed, strict=True) if blocks else ():
        for member in placed.members:
            block = blocks.get(member.pool.pool.reservation)
            if block and block.reservation.hours and ends > block.reservation.hours:
                overruns[block.address] = max(ends, overruns.get(block.address, ZERO))
    return overruns


def _paid_once(setup: Setup, hours: Decimal) -> Iterator[Cost]:
    fleet = setup.fleet
    if not fleet.other_one_time:
        return
    jobs = setup.jobs
    billed_hourly = fleet.cover.holdings.upfront_used(hours) if fleet.cover else ZERO
    of_jobs = sum(item.one_time for item in fleet.state.items if item.address in jobs) if jobs else ZERO
    yield Cost("supporting", "once", without_dust(fleet.other_one_time - billed_hourly - of_jobs))
