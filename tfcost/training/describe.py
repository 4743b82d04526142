"""One workload's part of the report."""

from decimal import Decimal
from math import exp, hypot, log

from msgspec.structs import replace

from tfcost.base.quantities import BYTES_PER_GIB, ZERO, plain, rounded
from tfcost.config.work import PACE_KEYS
from tfcost.config.workloads import Workload
from tfcost.performance.job import Job
from tfcost.training.allocation import Allocation
from tfcost.training.evaluate import StepRun, WorkloadRun, run_step
from tfcost.training.failures import best_interval_hours, hazards_of, lost_share
from tfcost.training.model import (
    CampaignCost,
    CheckpointCost,
    GpuRate,
    PhaseCost,
    Reliability,
    RolloutUsed,
    RunCost,
    WorkloadCost,
    WorkloadStatus,
)
from tfcost.training.placement import Models, Placed, Setup, Step, Unplaced, shape_of
from tfcost.training.presets import phases_of
from tfcost.training.scenario import CENTRAL, decimal
from tfcost.training.speed import JobSpec, job_of
from tfcost.training.storage.meters import bucket_meter
from tfcost.training.storage.terms import FOREVER
from tfcost.training.work import Work


def full_run_of(setup: Setup, placed: Placed) -> StepRun:
    return run_step(placed, placed.full_run, CENTRAL, hazards_of(setup.config.cluster))


def describe_unplaced(unplaced: Unplaced, status: WorkloadStatus) -> WorkloadCost:
    workload, campaign = unplaced.workload, phases_of(unplaced.workload)
    runs = int(sum(phase.runs for phase in campaign.phases))
    return WorkloadCost(
        name=unplaced.name,
        status=status,
        gpus=unplaced.wanted_gpus if unplaced.unknown_speed_on else 0,
        run=RunCost(workload.run_tokens, working=_as_given(workload)),
        campaign=CampaignCost(campaign.multiplier.value, preset=campaign.preset, runs=runs),
        model=workload.model,
        method=workload.method,
        device=unplaced.unknown_speed_on,
        objective=workload.objective or ("next_token" if workload.run_tokens else None),
    )


def _as_given(workload: Workload) -> str | None:
    """For work that isn't priced, so that an approval doesn't cover more of it."""
    given = workload.stated(("steps", "samples", *PACE_KEYS)) if workload.pace_key else {}
    return ", ".join(f"{key}: {plain(value, 6)}" for key, value in given.items()) or None


def describe(setup: Setup, done: WorkloadRun) -> WorkloadCost:
    placed = done.placed
    workload, step, run = placed.workload, placed.full_run, full_run_of(setup, placed)
    shape, tokens = step.subject.shape, placed.tokens
    main_pool = step.main_pool
    cost = run.training if step.one_run.priced else None
    gpu_hours = sum((each.gpu_hours for each in done.steps), ZERO)
    return WorkloadCost(
        name=placed.name,
        status="priced" if placed.priced else "unpriced",
        gpus=step.gpus,
        throughput=step.work.throughput,
        run=RunCost(
            tokens,
            run.gpu_hours,
            run.run_hours,
            cost,
            cost and cost / tokens * 10**6 if tokens else None,
            step.work.working(),
            _slow_hours(step.work),
            step.name if workload.fault else None,
        ),
        campaign=CampaignCost(
            placed.campaign.multiplier.value,
            sum((each.training for each in done.steps), ZERO) if placed.priced else None,
            [_phase(each, priced=placed.priced) for each in done.steps],
            placed.campaign.preset,
            sum(each.runs for each in placed.steps),
            gpu_hours,
            placed.campaign.startup,
            placed.campaign.gap,
            any(phase.own_keys for phase in placed.campaign.phases),
        ),
        checkpoints=_checkpoints(setup, placed, run),
        model=shape.name if shape else None,
        params=shape.params if shape else None,
        method=workload.method,
        pools=list(dict.fromkeys(member.pool.address for member in placed.members)),
        instance_type=main_pool.pool.instance_type,
        device=placed.pools.device,
        market=main_pool.market,
        region=placed.pools.region,
        instances=step.one_run.instances,
        rate=_rate(step.one_run),
        overhead_share=sum(each.gpu_hours * each.overhead_share for each in done.steps) / gpu_hours,
        cost=done.cost if done.priced else None,
        busy_hours=done.busy_hours,
        memory=step.work.memory(),
        reliability=_reliability(setup, run),
        objective=step.work.objective,
        pace_basis=step.work.basis,
        step=step.work.step_time(),
        rollout=_rollout(step),
        alongside=workload.alongside if placed.turn else None,
    )


def _slow_hours(work: Work) -> Decimal:
    """The speed and the tokens are independent, so their factors add in quadrature."""
    if not (tokens := work.amount_range):
        return work.hours(1)
    return work.hours() * decimal(
        exp(hypot(log(work.hours(1) / work.hours()), log(tokens.high / tokens.value)))
    )


def _rollout(step: Step) -> RolloutUsed | None:
    work, room = step.work, step.room
    if not work.placement:
        return None
    pools = room.rollout if room.rollout and work.rollout_gpus else room.pools
    addresses = list(dict.fromkeys(member.pool.address for member in pools.members))
    return RolloutUsed(work.placement, work.rollout_gpus, pools.device, addresses)


def _phase(run: StepRun, *, priced: bool) -> PhaseCost:
    step, shape = run.step, run.step.subject.shape
    return PhaseCost(
        step.name, step.runs, step.size, step.gpus, step.parallel, shape.name if shape else None,
        run.gpu_hours, run.busy_hours, run.training if priced else None,
        step.work.objective, step.work.step_time(),
    )  # fmt: skip


def _rate(one_run: Allocation) -> GpuRate | None:
    quotes = [pool.rate for pool, _ in one_run.shares if pool.rate]
    if not one_run.priced:
        return None
    instances = sum(gpus / pool.devices_each for pool, gpus in one_run.shares)
    hourly, blended = one_run.used_hourly.value, len({quote.price for quote in quotes}) > 1
    return GpuRate(
        instance_hour=hourly / instances if blended else quotes[0].price,
        gpus_per_instance=rounded(one_run.gpus / Decimal(instances), 6).normalize() + ZERO,
        gpu_hour=hourly / one_run.gpus,
        source=", ".join(dict.fromkeys(quote.source for quote in quotes)),
        as_of=min((quote.as_of for quote in quotes if quote.as_of), default=None),
        blended=blended,
    )


def job_as_run(workload: Workload, cost: WorkloadCost, models: Models) -> Job | None:
    """A full run of `workload`, on the GPUs that `cost` describes. None unless it has a throughput."""
    if not workload.is_plain:
        return None
    memory_gib = cost.memory.available_gib if cost.memory else None
    shape, method = shape_of(workload, models), workload.method or "full"
    return job_of(workload, JobSpec(shape, method, cost.device or "", cost.gpus, memory_gib))


def _checkpoints(setup: Setup, placed: Placed, run: StepRun) -> CheckpointCost:
    saved, store, step = placed.workload.checkpoints, placed.stores.checkpoints, run.step
    if not (saved and run.saves):
        return CheckpointCost()
    from tfcost.training.storage.lifecycle import stays

    kept, each = saved.keep.of(run.saves), int(step.checkpoint_bytes or 0)
    # A versioned bucket that never expires old versions holds the deleted ones too.
    stored = (
        run.saves
        if store and stays(store.cloud.storage(), store.bucket, run.interval_hours)[-1].end == FOREVER
        else kept
    )
    cost = CheckpointCost(
        bytes_each=each,
        bytes_per_run=each * stored,
        count=run.saves,
        kept=kept,
        write_seconds=step.write_hours and step.write_hours * 3600,
        stall_share=step.write_hours and run.stall_share,
        bucket=store.address if store else None,
        file_system=placed.stores.volume_address,
    )
    if store is None:
        return cost
    if step.checkpoint_bytes is None:
        return replace(cost, monthly_per_run=None)
    tier = stays(store.cloud.storage(), replace(store.bucket, rules=()))[0].tier
    quote = bucket_meter("", store, f"{tier}_storage").quote(setup.rates)
    return replace(cost, monthly_per_run=quote.cost(cost.bytes_per_run / BYTES_PER_GIB) if quote else None)


def _reliability(setup: Setup, run: StepRun) -> Reliability:
    stops, write_hours = run.stops_per_hour, run.step.write_hours
    return Reliability(
        hours_between_stops=1 / stops if stops else None,
        expected_stops=stops * run.busy_hours,
        interval_hours=run.interval_hours,
        best_interval_hours=best_interval_hours(stops, write_hours) if stops and write_hours else None,
        lost_share=run.lost_share,
        spot_saving=_spot_saving(setup, run),
        on_spot=bool(run.step.one_run.spot_share),
    )


def _spot_saving(setup: Setup, run: StepRun) -> Decimal | None:
    one_run, firm_hourly = run.step.one_run, ZERO
    if not (one_run.spot_share and one_run.priced):
        return None
    for pool, gpus in one_run.shares:
        kind = pool.pool
        firm = pool.rate
        if pool.is_preemptible:
            firm = setup.rates.instance(pool.region, kind.instance_type or "", "on_demand", kind.service)
        if firm is None:
            return None
        firm_hourly += firm.price * gpus / pool.devices_each
    hazards = hazards_of(setup.config.cluster)
    firm_stops = hazards.stops_per_hour(one_run.gpus, ZERO)
    firm_cost = firm_hourly * (1 + lost_share(firm_stops, run.interval_hours, hazards.restart_hours))
    return 1 - one_run.used_hourly.value * (1 + run.lost_share) / firm_cost if firm_cost else None
