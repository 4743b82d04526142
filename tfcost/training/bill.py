"""The training bill: one campaign priced before and after the plan, with its range and its notices."""

from collections.abc import Collection, Iterable

from msgspec.structs import replace

from tfcost.base.notices import Notice
from tfcost.config.campaign import Phase
from tfcost.config.model import Config
from tfcost.config.storage import regions_named
from tfcost.config.work import JobKeys
from tfcost.config.workloads import Workload
from tfcost.pricing.model import PricedState
from tfcost.pricing.rates import RateBook
from tfcost.training.describe import describe, describe_unplaced
from tfcost.training.evaluate import WorkloadRun, evaluate
from tfcost.training.fleet import read_fleet
from tfcost.training.model import EVERYTHING, Doubt, TrainingBill, WorkloadCost
from tfcost.training.notices.bill import bill_assumptions, bill_warnings
from tfcost.training.notices.workload import (
    speed_doubts,
    workload_assumptions,
    workload_blockers,
    workload_warnings,
)
from tfcost.training.placement import Models, Placed, Setup, Unplaced, place_workloads, with_history
from tfcost.training.summary import summarize

# What a blocker leaves in doubt, where that isn't everything.
_TOUCHED = {
    "pool-unpriced": EVERYTHING - {"time"},
    "never-finishes": EVERYTHING - {"run"},
    "checkpoint-size-unknown": EVERYTHING & {"cost"},
    "usage-unpriced": EVERYTHING & {"cost"},
}


def _jobs(config: Config) -> list[JobKeys]:
    jobs: list[Workload | Phase] = [
        *config.workloads,
        *(p for w in config.workloads for p in w.campaign.phases),
    ]
    return [*jobs, *(job.measured_on for job in jobs if job.measured_on)]


def _other_models(config: Config) -> list[str]:
    named = (model for job in _jobs(config) for model in job.helpers.values())
    return [str(model) for model in named if model.size is None]


def model_names(config: Config) -> list[str]:
    """The keys that `models` must have. With a `before_config`, it needs that one's too."""
    trained = (each.model for each in _jobs(config) if each.model and not each.params)
    return list(dict.fromkeys((*trained, *_other_models(config))))


def may_be_unknown(config: Config, model: str) -> bool:
    """Whether all that name this model give their own speed, and so can be priced without it."""
    phases = (phase for each in config.workloads for phase in each.campaign.phases)
    if model in _other_models(config) or any(phase.model == model for phase in phases):
        return False
    named = (each for each in config.workloads if each.model == model and not each.params)
    return all(each.figures if each.is_plain else each.pace_key for each in named)


def training_bill(
    config: Config,
    before: PricedState,
    after: PricedState,
    rates: RateBook,
    models: Models,
    *,
    before_config: Config | None = None,
    with_range: bool = True,
    detail: Collection[str] = (),
) -> TrainingBill:
    """Without the range, which takes a dozen more runs of the model, `low` and `high` are `expected`.

    `detail` may ask for `bill_items` and for the `charts`' spend over time.
    """
    if not (config.workloads or config.cluster.lifetime):
        return TrainingBill([], None)
    if elsewhere := [name for each in config.workloads for name in regions_named(each.checkpoints, None)]:
        rates.catalog.load(elsewhere)
    written, config = config, with_history(config, before_config, before, rates, models)
    stranded = _stranded(config, before, after)
    setup = place_workloads(config, after, rates, models, stranded=stranded)
    outcome = evaluate(setup)
    earlier = compared = None
    if before.items or before.pools:
        from tfcost.training.before import compare, set_up_before

        earlier = set_up_before(before_config or written, before, setup, models)
        compared = compare(earlier, setup, outcome) if earlier else None
    devices_before = {each.name: each.pools.device for each in earlier.placed} if earlier else {}

    report = _Report()
    runs = iter(outcome.workloads)
    for workload in setup.workloads:
        if isinstance(workload, Placed):
            report.add_run(setup, next(runs), devices_before.get(workload.name))
        elif workload.stranded:
            report.workloads.append(describe_unplaced(workload, "stranded"))
            report.notices.append(stranded[workload.name])
        else:
            report.add_unplaced(setup, workload, before)
    is_blocked = any("cost" in doubt.touches for doubt in report.doubts)
    total = summarize(setup, outcome, blocked=is_blocked, with_range=with_range)
    had = {doubt for each in earlier.placed for _, doubt in speed_doubts(each)} if earlier else set()
    bill = TrainingBill(
        report.workloads,
        total,
        compared,
        [*report.notices, *bill_warnings(setup, outcome, total)],
        [*report.assumptions, *bill_assumptions(setup, total)],
        report.blockers,
        report.doubts,
        [doubt for doubt in report.of_speed if doubt not in had],
        has_base=before_config is not None,
    )
    if "bill_items" in detail:
        from tfcost.training.itemize import itemize

        bill = replace(bill, items=itemize(setup, outcome, total))
    if "charts" in detail:
        from tfcost.training.spend import spend_over_time

        bill = replace(bill, spend=spend_over_time(setup, outcome, total))
    return bill


def _stranded(config: Config, before: PricedState, after: PricedState) -> dict[str, Notice]:
    if not (config.workloads and before.pools):
        return {}
    from tfcost.training.teardown import stranded_workloads

    return stranded_workloads(config, before, after)


class _Report:
    def __init__(self) -> None:
        self.workloads: list[WorkloadCost] = []
        self.notices: list[Notice] = []
        self.assumptions: list[Notice] = []
        self.blockers: list[Notice] = []
        self.doubts: list[Doubt] = []
        self.of_speed: list[Doubt] = []

    def block(self, workload: str, notices: Iterable[Notice]) -> None:
        for notice in notices:
            self.blockers.append(notice)
            self.doubts.append(Doubt(workload, notice.message, _TOUCHED.get(notice.code, EVERYTHING)))

    def add_run(self, setup: Setup, done: WorkloadRun, device_before: str | None) -> None:
        cost = describe(setup, done)
        self.workloads.append(cost)
        self.block(cost.name, workload_blockers(done))
        for notice, doubt in speed_doubts(done.placed):
            self.notices.append(notice)
            self.of_speed += [doubt] if doubt else []
            self.doubts += [doubt] if doubt else []
        self.notices += workload_warnings(done, cost, device_before)
        self.assumptions += workload_assumptions(done.placed, cost)
        if done.placed.workload.checkpoints or done.placed.workload.dataset:
            from tfcost.training.notices import storage as storage_remarks

            self.block(cost.name, storage_remarks.storage_blockers(done))
            self.notices += storage_remarks.storage_warnings(done, cost)
            self.assumptions += storage_remarks.storage_assumptions(done)

    def add_unplaced(self, setup: Setup, unplaced: Unplaced, before: PricedState) -> None:
        from tfcost.training.notices.missing import explain

        fleet_before = read_fleet(before, autoscaled=setup.config.cluster.autoscaled)
        status, notice = explain(unplaced, fleet_before, setup.fleet)
        self.workloads.append(describe_unplaced(unplaced, status))
        self.block(unplaced.name, [notice])
