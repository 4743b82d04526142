"""The whole flow, from a Request to a Report. Every command and the library go through it."""

from collections.abc import Collection
from functools import partial
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from tfcost.advice.lint import sanity_notes
from tfcost.advice.savings.case import Baseline
from tfcost.advice.savings.find import find_savings
from tfcost.catalog.layers import open_catalog
from tfcost.clouds import CLOUDS
from tfcost.config.budget import Budget
from tfcost.gate.accepted import accepted_addresses
from tfcost.gate.model import Gate
from tfcost.gate.unknowns import Unknowns, find_unknowns
from tfcost.inputs import Inputs, load_inputs
from tfcost.plan.model import Stack
from tfcost.pricing.model import PricedState
from tfcost.pricing.rates import RateBook, rate_book
from tfcost.pricing.state import price_state
from tfcost.report.assembly import assemble
from tfcost.report.detail.model import CostAgainstTime
from tfcost.report.model import Report
from tfcost.request import Request
from tfcost.training.bill import training_bill
from tfcost.training.model import TrainingBill

if TYPE_CHECKING:
    from tfcost.advice.compare.comparison import Comparison
    from tfcost.advice.compare.flags import Asked
    from tfcost.gate.alternatives import Trial

__all__ = ["CLOUDS", "Costing", "build_report", "compare", "load_inputs", "price", "regions_used", "run"]


class Costing(Struct, frozen=True):
    inputs: Inputs
    rates: RateBook
    before: PricedState
    after: PricedState
    bill: TrainingBill


def run(request: Request) -> Report:
    if request.policy_ref is not None or request.base_ref is not None:
        # It works out a base and a head, and comes back here with them.
        from tfcost.pull_request.base.review import review

        return review(request, run)
    inputs = load_inputs(request)  # reads the config, the stacks and the catalog, and takes the inventory
    costing = price(inputs, request.detail)
    if request.live:
        costing = price(_with_live_rates(costing), request.detail)
    report = build_report(costing, with_savings=not request.is_trial, trial=partial(_tried_with, request))
    return _with_extras(report, costing, request)


def price(inputs: Inputs, detail: Collection[str] = ()) -> Costing:
    """Prices the inventory before and after the plan, and then the training that runs on it."""
    config, old = inputs.config, inputs.before_config
    rates = earlier = rate_book(inputs.catalog, config)
    if old and (inputs.before_catalog or old.rates != config.rates):
        earlier = rate_book(inputs.before_catalog or inputs.catalog, old)
    before, after = price_state(inputs.inventory.before, earlier), price_state(inputs.inventory.after, rates)
    bill = training_bill(config, before, after, rates, inputs.models, before_config=old, detail=detail)
    return Costing(inputs, rates, before, after, bill)


def build_report(costing: Costing, *, with_savings: bool = True, trial: "Trial | None" = None) -> Report:
    """Judges the budget, looks for advice, and puts it all together."""
    inputs, rates, bill = costing.inputs, costing.rates, costing.bill
    before, after, old = costing.before, costing.after, inputs.before_config
    config, inventory, models = inputs.config, inputs.inventory, inputs.models
    accepted = accepted_addresses(config.accept_unpriced, inventory, after)
    unknowns = find_unknowns(inputs.stacks, inventory, before, after, accepted)
    gate = Gate("none", []) if config.budget == Budget() else _judged(costing, unknowns, trial)
    baseline = Baseline(config, inventory, before, after, rates, models, bill, gate, unknowns, old)
    savings = find_savings(baseline) if with_savings else []
    notes = sanity_notes(config, after, rates, models, bill)
    return assemble(inputs, rates, before, after, bill, gate, accepted, notes, savings)


def compare(request: Request, asked: "Asked") -> "Comparison":
    """The same campaign on other hardware, markets, regions and methods. It needs no plan."""
    from tfcost.advice.compare.comparison import compare_as_asked
    from tfcost.advice.compare.flags import config_to_compare

    head = request.read_head()
    config = config_to_compare(head.config, asked, open_catalog(request.catalogs, request.clouds))
    stacks = [] if request.inputs else [Stack("plan", [])]
    inputs = load_inputs(replace(request, head=replace(head, config=config), stacks=stacks))
    return compare_as_asked(asked, inputs)


def regions_used(request: Request) -> list[str]:
    """The workloads are left out, as a fault in one has no bearing on this."""
    head = request.read_head()
    head = replace(head, config=replace(head.config, workloads=()))
    return sorted(load_inputs(replace(request, head=head, is_trial=True)).inventory.regions)


def _judged(costing: Costing, unknowns: Unknowns, trial: "Trial | None") -> Gate:
    """With `trial`, also under each variable file of a stack for which none was chosen."""
    from tfcost.gate.verdict import judge

    inputs = costing.inputs
    gate = judge(inputs.config.budget, costing.before, costing.after, costing.bill, unknowns)
    if not (trial and any(stack.alternatives for stack in inputs.stacks)):
        return gate
    from tfcost.gate.alternatives import doubts_from_alternatives, with_doubts

    return with_doubts(gate, doubts_from_alternatives(inputs.stacks, trial))


def _tried_with(request: Request, stacks: list[Stack]) -> tuple[PricedState, PricedState, Gate]:
    tried = price(load_inputs(replace(request, stacks=stacks, is_trial=True)))
    return tried.before, tried.after, build_report(tried, with_savings=False).gate


def _with_live_rates(costing: Costing) -> Inputs:
    """Asks the cloud for just the rates that `costing` looked up."""
    from tfcost.catalog.refresh.live import live_layer

    inputs = costing.inputs
    layer, notices = live_layer(sorted(costing.rates.asked), inputs.catalog)
    return replace(inputs, catalog=inputs.catalog.with_live(layer), notices=[*inputs.notices, *notices])


def _frontier(costing: Costing) -> CostAgainstTime | None:
    from tfcost.advice.compare.candidates import default_frontier
    from tfcost.report.detail.frontier import frontier_chart

    if any(each.cost is None for each in costing.bill.workloads):
        return None
    inputs = costing.inputs
    return frontier_chart(default_frontier(inputs.config, costing.after, costing.rates, inputs.models))


def _with_extras(report: Report, costing: Costing, request: Request) -> Report:
    """Each is imported only for a request that asks for it, as start-up time counts."""
    if request.detail:
        from tfcost.report.detail.attach import attach_detail

        frontier = _frontier(costing) if "charts" in request.detail and report.total else None
        report = attach_detail(report, costing.bill, costing.inputs.catalog, request.detail, frontier)
    if request.locate:
        from tfcost.report.locations import with_locations

        report = with_locations(report, costing.inputs.stacks)
    if request.approval:
        from tfcost.report.approval import approve

        report = approve(report, request.approval)
    return report
