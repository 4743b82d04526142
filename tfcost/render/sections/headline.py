"""The first screen: the verdict, one leading figure, what is trained, how sure it is, and other sums."""

from collections.abc import Iterator
from decimal import Decimal

from tfcost.base import codes
from tfcost.base.quantities import HOURS_PER_MONTH, ZERO, counted, dollars, duration, percent, plain, rounded
from tfcost.base.text import Text, divisor, join
from tfcost.gate.measure import in_words
from tfcost.gate.model import Check, Gate
from tfcost.render.cents import rounded_up
from tfcost.render.page import Fact
from tfcost.render.sections import certainty
from tfcost.render.sections.job import job_fact
from tfcost.render.words import joined, likely, seconds, signed_dollars
from tfcost.report.model import Report, ResourceRow
from tfcost.training.model import Timeline, Total, WorkloadCost

VERDICTS = {
    "none": "No budget set",
    "pass": "Within budget",
    "fail": "Over budget",
    "incomplete": "Incomplete",
}
_MOST_WORKLOADS = 5
_UNREAD = (codes.HCL_MODULE_MISSING, codes.TERRAGRUNT_INPUTS)
_MOSTLY = Decimal("0.5")
_WITHOUT_GPUS = {"stranded": "the plan takes its GPUs away", "no_gpus": "the plan has no GPUs for it"}


def verdict(report: Report) -> str:
    """A breach that passes as inherited is not called within budget."""
    gate = report.gate
    inherited = any(check.outcome == "inherited" and check.level == "fail" for check in gate.checks)
    if gate.status == "pass" and inherited:
        return "Already over budget, and no worse"
    return VERDICTS[gate.status] + ", but may go over" * certainty.may_go_over(report)


def reason(report: Report) -> str:
    return join(" ", [_margin(report.gate), certainty.chance_of_going_over(report)])


def _margin(gate: Gate) -> str:
    """By how much the budget holds or fails, or why that can't be said."""
    gating = [check for check in gate.checks if check.level == "fail"]
    deciding = {"fail": "fail", "incomplete": "unjudged"}.get(gate.status, "pass")
    checks = [check for check in gating if check.outcome == deciding]
    if gate.status == "none":
        return "Set one with --budget, or under `budget` in tfcost.yaml."
    if gate.status == "incomplete":
        return Text(f"The limit `{checks[0].name}` can't be judged. ", checks[0].advice or "")
    if gate.status == "fail":
        others = ", ".join(dict.fromkeys(f"`{check.name}`" for check in checks[1:]))
        return _standing(checks[0]) + (f" Also broken: {others}." if others else "")
    if inherited := [check for check in gating if check.outcome == "inherited"]:
        return Text(_standing(inherited[0]), " ", rounded_up(inherited[0].advice or ""))
    if checks:
        return _standing(checks[0])
    return "The plan is a teardown, so its limits are skipped." if gating else "No limit is broken."


def _standing(check: Check) -> str:
    known, margin = check.known or ZERO, check.margin or ZERO
    what = f"The {check.label}" + (f" for {check.subject}" if check.subject else "")
    if check.unit == "count":
        return f"{what} is {plain(known)}."
    if check.name == "monthly_increase" and check.passed and rounded(known) < 0:
        return Text("The monthly cost falls by ", dollars(abs(known)), ".")
    gap = (
        Text(in_words(abs(margin), check.unit), f" {('under' if check.passed else 'over')}")
        if margin
        else "exactly at"
    )
    return Text(
        f"{what} is ",
        in_words(known, check.unit),
        ", ",
        gap,
        " its limit of ",
        in_words(check.limit, check.unit),
        ".",
    )


def facts(report: Report) -> list[Fact]:
    """The leading figure, then what is said in words, then the other figures."""
    total, workloads, several = report.total, report.workloads[:_MOST_WORKLOADS], len(report.workloads) > 1
    monthly, *standing = _monthly(report)
    campaign = (
        [_total(report, total), *_effect(report), *_idle(total)]
        if total and (total.hours or total.expected)
        else []
    )
    lead, *sums = [monthly, *campaign] if _leads_with_the_month(report) else [*campaign, monthly]
    return [
        lead,
        *(job_fact(each, report.words, with_name=several) for each in workloads),
        *(_dates(total.timeline) if total else ()),
        *certainty.doubt_facts(report),
        *certainty.assumed_facts(report),
        *sums,
        *standing,
        *(_run(each, named=several) for each in workloads),
        *_caveats(report),
    ]


def _leads_with_the_month(report: Report) -> bool:
    """Where the total is only a best case, or the limits are on the month and not on the total."""
    limits = {check.name for check in report.gate.checks if check.level == "fail"}
    is_monthly = "total" not in limits and any(name.startswith("monthly") for name in limits)
    return is_monthly or bool(report.total and report.total.basis == "best_case")


def _dates(timeline: Timeline) -> Iterator[Fact]:
    dates = {"starts": timeline.start, "training ends": timeline.training_ends}
    if timeline.cluster_ends != timeline.training_ends:
        dates["the cluster is destroyed"] = timeline.cluster_ends
    if timeline.evaluation_days:
        dates["evaluation ends"] = timeline.end
    if timeline.start:
        yield Fact(
            "Dates", "", ", ".join(f"{event} on {day}" for event, day in dates.items() if day), "dates"
        )


def _idle(total: Total) -> Iterator[Fact]:
    if (share := total.line_shares["idle"]) > _MOSTLY:
        detail = Text("most of the bill, ", percent(share, 0), ", is for GPUs that are paid for and not used")
        yield Fact("Idle", dollars(total.lines["idle"]), detail, "idle")


def unpriced_count(report: Report) -> int:
    return len(_unpriced(report))


def _unpriced(report: Report) -> list[ResourceRow]:
    return [row for row in report.infrastructure.resources if row.unpriced and row.action != "delete"]


def lacks_a_cost(report: Report) -> bool:
    """Whether the total is only a floor."""
    return any(each.status in ("unpriced", "no_gpus") for each in report.workloads) or lacks_monthly(report)


def lacks_monthly(report: Report) -> bool:
    """Whether something is unpriced, or was not even read."""
    is_unread = any(each.code in _UNREAD for each in report.warnings)
    return is_unread or any(row.lacks_monthly for row in _unpriced(report))


def _total(report: Report, total: Total) -> Fact:
    span, further_day = duration(total.hours), dollars(total.cost_per_further_day)
    covers = {
        "lifetime": f"for {span} of the whole cluster",
        "utilization": f"for {span} of the whole cluster, at its utilization",
        "shared": "for the workloads alone, on a shared cluster",
        "best_case": Text(f"if the cluster is gone after {span}; each further day costs ", further_day),
    }[total.basis]
    floor = "at least " if lacks_a_cost(report) else ""
    label = "Best case" if total.basis == "best_case" else "Total"
    return Fact(label, floor + dollars(total.expected), joined(covers, likely(total)), "total")


def _run(workload: WorkloadCost, *, named: bool) -> Fact:
    run, speed = workload.run, workload.throughput
    name = named and workload.name
    if workload.status in _WITHOUT_GPUS:
        return Fact(
            "One run", "not run", joined(name, _WITHOUT_GPUS[workload.status]), "one_run", workload.name
        )
    time = bool(run.wall_hours) and duration(run.wall_hours or ZERO)
    pace = speed and f"{plain(speed.value, 0)} tokens a second per GPU ({speed.basis})"
    if step := workload.step:
        pace = f"{seconds(step.seconds)} a step ({step.basis})"
    misfit = workload.memory and not workload.memory.fits and "DOES NOT FIT in GPU memory"
    figure = "unpriced" if run.compute_cost is None else dollars(run.compute_cost)
    return Fact(
        "One run",
        figure,
        joined(name, misfit, time, pace),
        "one_run",
        workload.name,
    )


def _effect(report: Report) -> Iterator[Fact]:
    """What the plan does to the same campaign."""
    before = report.campaign_before
    if before is None or not before.changed or before.total_change is None:
        return
    if before.total_change < 0 and not report.infrastructure.change.is_known:
        return  # what isn't known isn't a saving
    sooner = before.hours_sooner
    ends = sooner and f"the campaign ends {duration(abs(sooner))} {'sooner' if sooner > 0 else 'later'}"
    was = before.total is not None and Text(
        "to the total, which was ", dollars(before.total), " before this change"
    )
    yield Fact("Change", signed_dollars(before.total_change), joined(was) + _aside(ends), "change")


def _aside(clause: object) -> str:
    """A further clause of a detail, which goes when rates are hidden."""
    return divisor(f"; {clause}", "") if clause else ""


def _monthly(report: Report) -> Iterator[Fact]:
    held = report.infrastructure
    after, before, change = held.after, held.before, held.change
    moved, at_least = "no change", "" if change.is_known else "at least "
    if not change.is_known and rounded(change.monthly) <= 0:
        moved = "the change is not known"
    elif rounded(change.monthly):
        moved = (
            Text(at_least, signed_dollars(change.monthly), " from ", dollars(before.monthly))
            if before.monthly
            else "all new"
        )
    gpus = counted(after.gpus, "GPU") + (
        f", from {plain(before.gpus)}" if change.gpus and before.gpus else ""
    )
    others = bool(after.accelerators) and counted(after.accelerators, "other accelerator")
    most = rounded(after.monthly_max) != rounded(after.monthly) and Text(
        dollars(after.monthly_max), " at full scale"
    )
    if most and after.gpus_max != after.gpus:
        most = most + divisor(f" ({counted(after.gpus_max, 'GPU')})", "")
    if most and before.monthly_max and rounded(change.monthly_max) != rounded(change.monthly):
        most = Text(most, ", from ", dollars(before.monthly_max))
    is_open = any("monthly_max" in gap.figures for row in _unpriced(report) for gap in row.unpriced)
    most = most and Text(f"{'at least ' * is_open}", most)
    floor = "at least " if lacks_monthly(report) or any(each.kind == "text" for each in held.stacks) else ""
    high = after.monthly_high and Text("it may be up to ", dollars(after.monthly_high))
    total = report.total
    is_brief = total and total.basis in ("lifetime", "utilization") and 0 < total.hours < HOURS_PER_MONTH
    detail = joined(
        joined(is_brief and "if it stayed up a whole month", moved, high) + _aside(joined(gpus, others)), most
    )
    yield Fact("Monthly", floor + dollars(after.monthly), detail, "monthly")
    if after.prepaid_monthly:
        was = before.prepaid_monthly != after.prepaid_monthly and before.prepaid_monthly
        detail = joined(
            "what its capacity that is already paid for is worth a month",
            was and Text("it was ", dollars(was)),
        )
        yield Fact("Prepaid", dollars(after.prepaid_monthly), detail, "prepaid")
    if held.one_time:
        yield Fact(
            "Paid once", dollars(held.one_time), "prepaid capacity and jobs that this plan buys", "paid_once"
        )


def _caveats(report: Report) -> Iterator[Fact]:
    if unpriced := unpriced_count(report):
        yield Fact(
            "Unpriced",
            counted(unpriced, "resource"),
            f"{'its' if unpriced == 1 else 'their'} cost is missing from the figures above",
            "unpriced",
        )
    if ignored := report.infrastructure.ignored:
        yield Fact("Left out", counted(len(ignored), "resource"), "under `ignore` in the config", "left_out")
