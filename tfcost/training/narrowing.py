"""How each uncertain input is settled."""

from tfcost.training.model import DriverName, Narrowing
from tfcost.training.placement import Placed, Setup
from tfcost.training.work import LOGGED_OBJECTIVES

_ACTUALS = "tfcost actuals report.json"
_WAYS: dict[DriverName, tuple[str, str | None]] = {
    "campaign": ("Decide how many runs there will be, and give them as `campaign.runs` or `phases`.", None),
    "tokens": (
        "Count the dataset's tokens with the model's tokenizer, and give one figure as `tokens`.",
        None,
    ),
    "overhead": ("Time a run's evaluations and checkpoint writes, and give their share as `overhead`.", None),
    "failures": ("Give your own `failure_rate`, `interruption_rate` and `restart` under `cluster`.", None),
    "spot_price": ("Give the spot price of the zone that it runs in, under `rates.spot`.", None),
    "lifetime": ("Fix the day on which the cluster is destroyed, and give one `cluster.lifetime`.", None),
    "utilization": ("Check the first days' bill, and give one `cluster.utilization`.", _ACTUALS),
    "extras": ("Get a quote, and give one figure under `extras`.", None),
}


def narrowing(setup: Setup, name: DriverName, label: str) -> Narrowing:
    if name in _WAYS:
        return Narrowing(name, label, *_WAYS[name])
    placed = max(setup.placed, key=_gpu_hours_in_doubt)
    work = placed.full_run.work
    run = work.workload
    if not run.is_plain and (
        run.objective not in LOGGED_OBJECTIVES or run.pace_key not in (None, "step_time")
    ):
        how = (
            f"Time a short run of {placed.name} on these GPUs, and give one `{run.pace_key or 'step_time'}`."
        )
        return Narrowing(name, label, how)
    from shlex import quote

    length = "for longer" if work.basis == "measured" else "for some twenty steps"
    command = f"tfcost calibrate LOG --gpus N --gpu {quote(work.job.device)} --write"
    if len(setup.workloads) > 1 and placed.workload.name:
        command += f" --workload {quote(placed.name)}"
    return Narrowing(name, label, f"Run {placed.name} {length}, and measure its speed from the log.", command)


def _gpu_hours_in_doubt(placed: Placed) -> float:
    return sum(float((s.work.hours(1) - s.work.hours(-1)) * s.size) * s.runs * s.gpus for s in placed.steps)
