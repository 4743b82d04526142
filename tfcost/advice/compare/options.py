"""One run of the training model, as a row of the comparison."""

from collections.abc import Collection, Hashable, Sequence
from decimal import Decimal
from functools import cache

from msgspec import Struct
from msgspec.structs import replace

from tfcost.advice.compare.model import Candidate, Option, Rate
from tfcost.advice.compare.scale_throughput import given_figures
from tfcost.advice.compare.swap_pools import main_pool
from tfcost.advice.what_if import Result
from tfcost.base.quantities import HOURS_PER_DAY, ZERO, plain, rounded
from tfcost.catalog.devices import find_device
from tfcost.config.budget import Budget
from tfcost.config.model import Config
from tfcost.performance import memory
from tfcost.performance.constants import bundled_fit
from tfcost.pricing.model import Quote
from tfcost.training.placement import Placed, Setup
from tfcost.training.speed import job_of
from tfcost.training.summary import timeline_of
from tfcost.training.work import Work


class Run(Struct, frozen=True):
    """Every workload is placed and priced."""

    result: Result
    quote: Quote | None = None  # None for the plan's own pools
    prepaid_hours: Decimal | None = None
    method_ratios: Sequence[Decimal | None] = ()  # by workload, where the config's were applied
    still_owed: Decimal = ZERO


def rate_of(quote: Quote) -> Rate:
    return Rate(quote.price, quote.source, quote.as_of, quote.assumption)


def option_of(
    candidate: Candidate,
    run: Run,
    config: Config,
    own_total: Decimal | None,
    known_fits: dict[Hashable, bool | None],
    is_plan: bool = False,
) -> Option:
    setup, outcome = run.result.setup, run.result.outcome
    total, terms = (
        outcome.total + run.still_owed,
        setup.rates.cloud_of(candidate.region).markets[candidate.market],
    )
    gpu_hours = [sum(step.gpu_hours for step in each.steps) for each in outcome.workloads]
    number = gpu_hours.index(max(gpu_hours))
    main = outcome.workloads[number].placed
    throughput = main.full_run.work.throughput
    if throughput and run.method_ratios and (ratio := run.method_ratios[number]):
        note = f"the workload's own method × {plain(ratio, 3)}, from `compare.method_ratios`"
        throughput = replace(throughput, basis="estimated", note=note)
    tokens = sum((each.tokens * each.campaign.multiplier.value for each in setup.placed), ZERO)
    timeline = timeline_of(config, outcome.busy_hours, known=True, gap_hours=outcome.gap_hours)
    usual = [each for each in main.pools.tranches if not each.spare]
    quote = run.quote or main_pool(main).rate
    assert quote  # the run is priced
    return Option(
        candidate=candidate,
        is_plan=is_plan,
        market_name=terms.label,
        preemptible=terms.preemptible,
        block_days=None if terms.term_years else run.prepaid_hours and run.prepaid_hours / HOURS_PER_DAY,
        device=main.pools.device,
        instances=max(main.full_run.one_run.instances, sum(each.instances for each in usual)),
        mixed=len({(each.pool.pool.instance_type, each.pool.market) for each in usual}) > 1,
        total=total,
        change=None if own_total is None else total - own_total,
        days=timeline.total_days,
        busy_hours=outcome.busy_hours,
        life_hours=outcome.hours,
        prepaid_hours=run.prepaid_hours,
        cost_per_million_tokens=total / tokens * 10**6 if tokens else None,
        throughput=throughput,
        fits=_all_fit(setup, known_fits),
        meets_deadline=timeline.meets_deadline,
        within_budget=within_budget(config.budget, total, None),
        rate=rate_of(quote),
        lines={**outcome.lines, "idle": outcome.lines["idle"] + run.still_owed},
        still_owed=run.still_owed,
        speed_from_datasheet=main.full_run.work.basis == "estimated" and _is_untried(main.pools.device),
    )


def within_budget(budget: Budget, expected: Decimal, high: Decimal | None) -> bool | None:
    """As the gate judges `budget.total`: to the cent."""
    if budget.total is None:
        return None
    if budget.gate_on == "expected" or rounded(expected) > budget.total:
        return rounded(expected) <= budget.total
    return None if high is None else rounded(high) <= budget.total


@cache
def _is_untried(device_name: str) -> bool:
    device = find_device(device_name)
    return device is not None and device.name not in bundled_fit().devices


def _all_fit(setup: Setup, known: dict[Hashable, bool | None]) -> bool | None:
    verdicts = set()
    for placed in setup.placed:
        works = dict.fromkeys(step.work for step in placed.steps)  # most phases share the full run's
        key = (placed.name, placed.full_run.subject, *(work.job for work in works))
        if key not in known:
            known[key] = _fits(placed, works)
        if (verdict := known[key]) is False:
            return False
        verdicts.add(verdict)
    return None if None in verdicts else True


def _fits(placed: Placed, works: Collection[Work]) -> bool | None:
    """With a declared throughput and no method, all that is certain is that QLoRA needs the least."""
    if not all(work.workload.is_plain for work in works):
        verdicts = {work.fits() for work in works}
        return False if False in verdicts else None if None in verdicts else True
    workload, subjects = placed.workload, [work.job for work in works]
    own = placed.full_run.work.fits()
    judged = own is not None and (workload.method or not given_figures(workload))
    if judged and subjects == [placed.full_run.subject]:
        return own
    jobs = (job_of(workload, each if judged else replace(each, method="qlora")) for each in subjects)
    if not all(map(memory.fits, filter(None, jobs))):
        return False
    return True if judged and all(each.shape for each in subjects) else None
