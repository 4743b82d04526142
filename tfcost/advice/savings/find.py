"""Tries every saving that may apply, and ranks those that hold."""

from collections.abc import Iterator
from decimal import Decimal

from msgspec.structs import replace

from tfcost.advice.hooks import advice_of
from tfcost.advice.savings import capacity
from tfcost.advice.savings.case import Baseline, Proposal, groups_of
from tfcost.advice.savings.model import Saving
from tfcost.advice.savings.module_inputs import Downloaded
from tfcost.advice.savings.owner import Owner
from tfcost.advice.what_if import Group, Result, WhatIf, still_owed, timeline_for
from tfcost.base.quantities import HOURS_PER_DAY, ONE, ZERO
from tfcost.config.budget import Budget
from tfcost.gate.changed import changed_among
from tfcost.pricing.state import price_state
from tfcost.training.bill import training_bill
from tfcost.training.placement import with_history


def find_savings(case: Baseline) -> list[Saving]:
    """Largest first. Of several proposals with one code, the best is kept."""
    downloaded = Downloaded(case.inventory)
    groups = groups_of(case, downloaded)
    if not (groups or case.config.workloads):
        return []
    written = case
    # The bill holds a figure to the base's job, and a workload to its pools. So must each change to it.
    config = with_history(case.config, case.before_config, case.before, case.rates, case.models)
    case = replace(case, config=config)
    what_if = WhatIf(case.config, case.after, case.rates, case.models, groups, case.inventory.after)
    owner = Owner(case, groups, what_if, downloaded)
    proposed = (each for each in _proposals(case, owner.free_to_change(groups), what_if) if each.edits)
    best: dict[str, tuple[Saving, Proposal, Result]] = {}
    allowed = filter(what_if.prices_all_of, filter(None, map(owner.as_allowed, proposed)))
    for proposal, result in filter(None, (owner.kept_in_place(each, what_if(each)) for each in allowed)):
        saving, rival = _worth(case, proposal, result), best.get(proposal.code)
        if not saving or (rival and rival[0].amount >= saving.amount):
            continue
        if not case.has_total or owner.takes(proposal, result):
            best[proposal.code] = saving, proposal, result
    changed = _changed_by_the_plan(written, groups) if best else None
    savings = [
        replace(
            saving,
            brings_under_budget=_may_pass(case, saving, result) and _passes(case, what_if, change, result),
            is_about_change=changed is None or _touches(change, changed),
        )
        for saving, change, result in best.values()
    ]
    return sorted(savings, key=lambda each: (each.basis != "total", -each.amount, each.code))


def _changed_by_the_plan(case: Baseline, groups: list[Group]) -> set[str] | None:
    """None where all of it is new, or the campaign is."""
    if not case.before.items or case.before_config not in (None, case.config):
        return None
    return changed_among(case.inventory, [address for group in groups for address in group.addresses])


def _touches(proposal: Proposal, changed: set[str]) -> bool:
    """A change to the campaign bears on any of its GPUs and file systems."""
    own = [group for group, _ in proposal.changed]
    return any(not changed.isdisjoint(each.addresses) for each in own) if own else bool(changed)


def _proposals(case: Baseline, groups: list[Group], what_if: WhatIf) -> Iterator[Proposal]:
    """A family is imported only if the plan or the config has something for it."""
    workloads, clouds = case.config.workloads if case.has_total else (), case.rates.clouds
    yield from capacity.shorter_life(case, what_if)
    yield from capacity.scale_to_zero(case, groups)
    yield from capacity.unused_gpus(case, groups)
    yield from capacity.spot(case, groups)
    regions = (*(each.item.region for each in groups), *(each.region for each in case.bill.workloads))
    for cloud in dict.fromkeys(map(clouds.of_region, regions)):
        yield from advice_of(cloud).savings(case, groups)
    if workloads:
        from tfcost.advice.savings import less_work

        yield from less_work.proposals(case)
    if any(each.model or each.params or each.precision == "fp32" for each in workloads):
        from tfcost.advice.savings import faster_work, other_gpus

        yield from faster_work.proposals(case)
        yield from other_gpus.proposals(case, groups)
    if any(each.checkpoints or each.dataset for each in workloads):
        from tfcost.advice.savings import buckets

        yield from buckets.proposals(case)


def _worth(case: Baseline, proposal: Proposal, result: Result) -> Saving | None:
    """What it takes off the total. Where no total tells, what it takes off the monthly cost."""
    config, total, outcome = result.setup.config, case.bill.total, result.outcome
    saving, hours_later = None, ZERO
    if total and case.has_total:
        hours_later = (timeline_for(config, outcome).total_days - total.timeline.total_days) * HOURS_PER_DAY
        owed = still_owed(case.after, config.cluster, total.hours - outcome.hours)
        saving = _saving(proposal, total.expected, outcome.total, owed)
    if not saving and proposal.holds_monthly and not case.has_total:
        saving = _saving(proposal, case.after.monthly, result.state.monthly)
        saving = saving and replace(saving, basis="monthly")
    monthly = case.after.monthly - result.state.monthly
    return saving and replace(saving, hours_later=hours_later, monthly_amount=monthly)


def _may_pass(case: Baseline, saving: Saving, result: Result) -> bool:
    """Rules out what plainly can't, without the whole bill that the gate needs."""
    if case.gate.status != "fail":
        return False
    figures = {"monthly": result.state.monthly, "monthly_max": result.state.monthly_max}
    figures |= {"total": saving.cost_after} if saving.basis == "total" else {}
    over = any(
        check.outcome == "fail" and figures.get(check.name, ZERO) > check.limit + ONE
        for check in case.gate.checks
    )
    return not over or (case.config.budget.inherited == "warn" and bool(case.before.items))


def _passes(case: Baseline, what_if: WhatIf, proposal: Proposal, result: Result) -> bool:
    from tfcost.gate.verdict import judge

    config = result.setup.config
    # What a budget buys, the range and the campaign before the plan are slow, and seldom judged.
    bill = training_bill(
        replace(config, budget=Budget()),
        case.before if config.budget.inherited == "warn" else price_state([], case.rates),
        result.state,
        case.rates,
        case.models,
        before_config=case.before_config,
        with_range=config.budget.gate_on == "high",
    )
    after = what_if.written_out(proposal, result)
    return judge(config.budget, case.before, after, bill, case.sight).status == "pass"


def _saving(proposal: Proposal, before: Decimal, after: Decimal, owed: Decimal = ZERO) -> Saving | None:
    amount = before - after - owed
    if amount < max(ONE, before * proposal.least_share):
        return None
    return Saving(
        code=proposal.code,
        title=proposal.title,
        amount=amount,
        basis="total",
        cost_before=before,
        cost_after=after,
        share=amount / before,
        hours_later=ZERO,
        still_owed=owed,
        working=proposal.working,
        catch=proposal.catch,
        changes_quality=proposal.changes_quality,
        brings_under_budget=False,
        edits=proposal.edits,
    )
