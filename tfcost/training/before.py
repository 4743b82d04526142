"""The campaign on the GPUs that were there before the plan."""

from collections.abc import Mapping
from decimal import Decimal

from tfcost.base.errors import TfcostError
from tfcost.base.quantities import HOURS_PER_DAY, ZERO, rounded
from tfcost.config.model import Config
from tfcost.config.work import PACE_KEYS
from tfcost.config.workloads import FIGURE_KEYS, Workload
from tfcost.pricing.model import PricedState
from tfcost.pricing.rates import RateBook
from tfcost.training.describe import full_run_of
from tfcost.training.evaluate import Outcome, WorkloadRun, evaluate
from tfcost.training.model import Before, WorkloadBefore
from tfcost.training.placement import Models, Setup, Unplaced, place_workloads, workload_names
from tfcost.training.speed import JobSpec
from tfcost.training.summary import timeline_of


def set_up_before(config: Config, state: PricedState, after: Setup, models: Models) -> Setup | None:
    """None when there was nothing to compare with."""
    rates = after.rates if config.rates == after.config.rates else RateBook(after.rates.catalog, config.rates)
    try:
        setup = place_workloads(
            config, state, rates, models, described=_described(config, after), shrink_to_fit=True
        )
    except TfcostError:  # a fault that only the old config or the old GPUs have is not this change's
        return None
    only_infrastructure = config.cluster.lifetime and not (config.workloads or after.workloads)
    return setup if setup.placed or only_infrastructure else None


def _described(config: Config, after: Setup) -> Mapping[str, JobSpec]:
    """An unchanged figure is about the GPUs after the plan, unless it outlived some."""
    old = dict(zip(workload_names(config), config.workloads, strict=True))
    return {
        each.name: each.full_run.subject
        for each in after.placed
        if each.name in old
        and _figures(old[each.name]) == _figures(each.workload)
        and not any(step.work.is_scaled_from_base for step in (each.full_run, *each.steps))
    }


def _figures(workload: Workload) -> list[dict[str, object]]:
    keys = (*FIGURE_KEYS, *PACE_KEYS, "model", "params", "method")
    own = [phase for phase in workload.campaign.phases if phase.throughput or phase.pace_key]
    return [each.stated(keys) for each in (workload, *map(workload.in_phase, own))]


def compare(before: Setup, after: Setup, now: Outcome) -> Before:
    then = evaluate(before)
    priced = all(workload.priced for workload in then.workloads)
    timed = _all_run(before) and _all_run(after)
    days, days_now = (
        timeline_of(setup.config, outcome.busy_hours, known=timed, gap_hours=outcome.gap_hours).total_days
        for setup, outcome in ((before, then), (after, now))
    )
    comparable = timed and priced and all(workload.priced for workload in now.workloads)
    return Before(
        total=then.total if priced else None,
        busy_hours=then.busy_hours,
        days=days,
        workloads=[_workload(before, each) for each in then.workloads],
        changed=_outline(then) != _outline(now),
        total_change=now.total - then.total if comparable else None,
        hours_sooner=(days - days_now) * HOURS_PER_DAY if timed else None,
        days_sooner=days - days_now if timed else None,
        idle_share=then.lines["idle"] / then.gpu_paid if comparable and then.gpu_paid else None,
    )


def _all_run(setup: Setup) -> bool:
    """Apart from the stranded, as long as that leaves a campaign."""
    unplaced = [each for each in setup.workloads if isinstance(each, Unplaced)]
    return not unplaced or (bool(setup.placed) and all(each.stranded for each in unplaced))


def _outline(outcome: Outcome) -> tuple[Decimal, Decimal, list[tuple[str, int]]]:
    subjects = (workload.placed.full_run.subject for workload in outcome.workloads)
    return rounded(outcome.total), rounded(outcome.busy_hours), [(s.device, s.gpus) for s in subjects]


def _workload(setup: Setup, done: WorkloadRun) -> WorkloadBefore:
    placed, step = done.placed, done.placed.full_run
    run = full_run_of(setup, placed)
    return WorkloadBefore(
        name=placed.name,
        gpus=step.gpus,
        device=placed.pools.device,
        instance_type=step.main_pool.pool.instance_type,
        throughput=step.work.throughput,
        run_cost=run.training if step.one_run.priced else None,
        run_hours=run.run_hours,
        campaign_cost=sum((each.training for each in done.steps), ZERO) if placed.priced else None,
        busy_hours=done.busy_hours,
        cost=done.cost if done.priced else None,
        dearest_run_cost=max(each.training / each.step.runs for each in done.steps)
        if placed.priced
        else None,
    )
