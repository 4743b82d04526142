"""The total as the report shows it: its lines with their working, the timeline and what follows from them."""

from decimal import Decimal

from tfcost.base.quantities import (
    HOURS_PER_DAY,
    HOURS_PER_MONTH,
    ZERO,
    counted,
    dollars,
    percent,
    plain,
    rounded,
    unit_price,
)
from tfcost.base.text import Text, join
from tfcost.config.model import Config
from tfcost.training.evaluate import Outcome, basis_of
from tfcost.training.extras import extras_hourly
from tfcost.training.model import Line, Timeline, Total, UsageCost
from tfcost.training.placement import Setup
from tfcost.training.storage.meters import monthly_cost
from tfcost.training.uncertainty import Spread, spread_of

_NOT_COUNTED = "not counted: the cluster is shared"
_MOST_NAMED = 3


def timeline_of(config: Config, busy_hours: Decimal, *, known: bool, gap_hours: Decimal = ZERO) -> Timeline:
    """`gap_hours` are among `busy_hours`."""
    cluster = config.cluster
    later = sum((e.duration for e in config.extras if e.duration and e.purpose == "evaluation"), ZERO)
    earlier = sum((extra.duration for extra in config.extras if extra.duration), ZERO) - later
    setup = Decimal(cluster.setup or ZERO)
    waiting = max(ZERO, (busy_hours - gap_hours) / (cluster.utilization or 1) - busy_hours - setup)
    stages = (earlier, setup, busy_hours - gap_hours, waiting, later)
    total, deadline = sum(stages, gap_hours), cluster.deadline
    first, second, third, fourth, fifth = (hours / HOURS_PER_DAY for hours in stages)
    return Timeline(
        first, second, third, fourth, fifth,
        total_days=total / HOURS_PER_DAY,
        deadline_days=deadline / HOURS_PER_DAY if deadline else None,
        meets_deadline=total <= deadline if deadline and known else None,
        spare_days=(deadline - total) / HOURS_PER_DAY if deadline and known else None,
        gap_days=gap_hours / HOURS_PER_DAY,
    )  # fmt: skip


def summarize(setup: Setup, outcome: Outcome, *, blocked: bool, with_range: bool = True) -> Total:
    config, fleet, lines = setup.config, setup.fleet, outcome.lines
    shared, budget = config.cluster.shared, config.budget.total
    spread = spread_of(setup, outcome) if with_range else Spread(outcome.total, outcome.total)
    useful_hours, overhead_hours = outcome.gpu_hours("training"), outcome.gpu_hours("overhead")
    lost_hours = outcome.gpu_hours("lost_work")
    afterwards = sum((monthly_cost(run.gib_at_end, setup.rates) for run in outcome.workloads), ZERO)
    standing = ZERO if shared else fleet.gpu_hourly.value + fleet.supporting_hourly + extras_hourly(config)
    gpus = sum(each.instances * each.pool.devices_each for each in fleet.tranches if not each.spare)
    busy_gpu_hours = useful_hours + overhead_hours + lost_hours
    usage = _usage(outcome)
    reach = None
    if budget is not None and not blocked:
        from tfcost.training.affordable import budget_reach

        reach = budget_reach(setup, outcome, Decimal(budget))
    is_known = len(setup.placed) == len(setup.workloads)
    timeline = timeline_of(config, outcome.busy_hours, known=is_known, gap_hours=outcome.gap_hours)
    total = Total(
        expected=outcome.total,
        low=spread.low,
        high=spread.high,
        lines=lines,
        working={
            "training": _gpu_time(useful_hours, lines["training"]),
            "overhead": _gpu_time(overhead_hours, lines["overhead"], useful_hours, "training"),
            "lost_work": _gpu_time(lost_hours, lines["lost_work"], useful_hours + overhead_hours, "the work"),
            "idle": _NOT_COUNTED if shared else _idle(setup, outcome),
            "supporting": _NOT_COUNTED if shared else _supporting(setup, outcome),
            "storage": _listed(
                usage, "storage", f"nothing is declared as stored in {setup.words.object_storage}"
            ),
            "transfer": _listed(usage, "transfer", "nothing declared crosses a region or a NAT gateway"),
            "extras": _listed(usage, "extras", "none declared"),
        },
        line_shares={line: cost / outcome.total if cost else ZERO for line, cost in lines.items()},
        usage=usage,
        basis=basis_of(config.cluster),
        hours=outcome.hours,
        days=outcome.hours / HOURS_PER_DAY,
        busy_hours=outcome.busy_hours,
        cost_per_further_day=(standing + afterwards / HOURS_PER_MONTH) * HOURS_PER_DAY,
        useful_gpu_hours=useful_hours,
        useful_gpu_hour_price=(outcome.total - lines["extras"]) / useful_hours if lines["training"] else None,
        idle_share=lines["idle"] / outcome.gpu_paid if outcome.gpu_paid and not shared else None,
        cluster_share=busy_gpu_hours / gpus / HOURS_PER_MONTH if shared and gpus else None,
        monthly_afterwards=afterwards,
        monthly_eventually=sum(
            (monthly_cost(run.gib_for_good, setup.rates) for run in outcome.workloads), ZERO
        ),
        timeline=timeline,
        drivers=spread.drivers,
        budget_buys=reach,
        gap_hours=outcome.gap_hours,
        narrow=spread.narrow,
        chances_over=[] if blocked else spread.chances_over,
    )
    if config.cluster.start:
        from tfcost.training.dates import with_dates

        return with_dates(total, setup, outcome, config.cluster.start)
    return total


def _usage(outcome: Outcome) -> list[UsageCost]:
    usage = [
        UsageCost(
            each.meter.line, each.meter.name, each.quantity, each.meter.unit, each.cost / each.quantity,
            each.cost, each.quote.source, each.quote.as_of, workload.placed.name,
        )
        for workload in outcome.workloads
        for each in workload.usage
        if each.quote
    ]  # fmt: skip
    return [*usage, *outcome.extras]


def _rate(price: Decimal) -> str:
    """Cents, or as many places as a small rate needs."""
    return unit_price(rounded(price, 4 if price >= 1 else 6))


def _gpu_time(gpu_hours: Decimal, cost: Decimal, base_hours: Decimal = ZERO, base: str = "") -> str:
    if not gpu_hours:
        return "none"
    share = ""
    if base_hours:
        slight = gpu_hours * 1000 < base_hours
        share = Text(", ", "under 0.1%" if slight else percent(gpu_hours / base_hours), f" of {base}")
    return Text(
        f"{plain(gpu_hours)} GPU-hours × ", _rate(cost / gpu_hours) if cost else "no known rate", share
    )


def _idle(setup: Setup, outcome: Outcome) -> str:
    hourly = setup.fleet.gpu_hourly.value
    held = "GPU instances and their commitments" if setup.fleet.cover else "GPU instances"
    rented, fees = outcome.amount("started", line="idle"), outcome.amount("block")
    parts = [
        Text(f"{plain(outcome.hours)} hours × ", _rate(hourly), f" for {held}") if hourly else "",
        Text(dollars(fees), " prepaid") if fees else "",
        Text(dollars(rented), " for instances started while busy") if rented else "",
    ]
    paid, used = join(" + ", parts), outcome.amount("gpu_time")
    return (
        Text(paid, ", less ", dollars(used), " in use") if paid and used else paid or "no GPUs are paid for"
    )


def _supporting(setup: Setup, outcome: Outcome) -> str:
    hourly = setup.fleet.supporting_hourly
    attached, once = outcome.amount("started", line="supporting"), outcome.amount("once")
    parts = [
        Text(f"{plain(outcome.hours)} hours × ", _rate(hourly)) if hourly else "",
        Text(dollars(attached), " for the volumes and fees of instances started while busy")
        if attached
        else "",
        Text(dollars(once), " paid once") if once else "",
    ]
    return join(" + ", parts) or "nothing else has a standing cost"


def _listed(usage: list[UsageCost], line: Line, otherwise: str) -> str:
    dearest = sorted((each for each in usage if each.line == line), key=lambda each: -each.cost)
    parts = [Text(f"{each.name}: ", _product(each)) for each in dearest[:_MOST_NAMED]]
    if rest := dearest[_MOST_NAMED:]:
        parts.append(Text(f"{len(rest)} more: ", dollars(sum((each.cost for each in rest), ZERO))))
    return join("; ", parts) or otherwise


def _product(usage: UsageCost) -> str:
    if usage.unit == "sum":
        return dollars(usage.cost)
    if usage.unit == "1k requests":
        return Text(f"{plain(usage.quantity)} thousand requests × ", _rate(usage.rate))
    amount = f"{plain(usage.quantity)} GB" if usage.unit == "GB" else counted(usage.quantity, usage.unit)
    return Text(f"{amount} × ", _rate(usage.rate))
