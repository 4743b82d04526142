"""`tfcost calibrate`: measured throughput from a short run's log."""

import json
import os
from decimal import Decimal
from pathlib import Path
from typing import Any

import click
from msgspec import ValidationError, to_builtins

from tfcost.base import files
from tfcost.base.errors import TfcostError
from tfcost.base.quantities import counted, plain
from tfcost.catalog.devices import find_device, require_device
from tfcost.catalog.find_model import find_model
from tfcost.cli.counts import WholeNumber
from tfcost.cli.streams import print_lines, say
from tfcost.config.load import convert, find_config
from tfcost.config.values import Share
from tfcost.config.work import JobKeys, Rollout
from tfcost.config.workloads import job_keys
from tfcost.performance.logs.measure import WARM_UP_SHARE, Measurement, measure
from tfcost.performance.logs.model import Given
from tfcost.performance.memory import MOST_GPUS

MAX_LOG_MIB = 64
_OTHER_BATCH = 1.15


def _share(ctx: click.Context, param: click.Parameter, typed: str) -> float:
    try:
        return float(Share.parse(typed))
    except ValueError as error:
        raise click.BadParameter(f"{error}.") from None


@click.command()
@click.argument("log")
@click.option("--gpus", type=WholeNumber(MOST_GPUS), help="How many GPUs ran. Needed unless the log says.")
@click.option("--gpu", metavar="NAME", help="Which GPU ran, so that the figure is not used for another.")
@click.option(
    "--seq-len", type=WholeNumber(2**24), help="Tokens in a sequence, if the log counts only samples."
)
@click.option(
    "--tokens-per-step", type=WholeNumber(10**10), help="Over all GPUs, in place of the log's own count."
)
@click.option(
    "--warm-up",
    metavar="SHARE",
    default=f"{WARM_UP_SHARE:.0%}",
    callback=_share,
    show_default=True,
    help="How much of the start to leave out.",
)
@click.option(
    "--write", is_flag=True, help="Put the result on the workload in tfcost.yaml, keeping comments."
)
@click.option("--config", type=click.Path(path_type=Path), help="With --write.  [default: ./tfcost.yaml]")
@click.option("--workload", metavar="NAME", help="With --write, if the config has several.")
@click.option("--format", "output_format", type=click.Choice(("text", "json")), default="text")
def command(
    log: str,
    gpus: int | None,
    gpu: str | None,
    seq_len: int | None,
    tokens_per_step: int | None,
    warm_up: float,
    write: bool,
    config: Path | None,
    workload: str | None,
    output_format: str,
) -> int:
    """Measure throughput per GPU, or the time of an RL or DPO step, from the log of a short run.

    LOG is from Hugging Face Trainer or TRL (trainer_state.json, or the console), Axolotl, LLaMA-Factory,
    ms-swift, verl, NeMo, Megatron, DeepSpeed, torchtitan or torchtune, or is a W&B history as CSV.
    `-` is standard input.

    \b
    Example:
      tfcost calibrate out/checkpoint-200/trainer_state.json --gpus 8 --gpu H100 --write
    """
    if (config or workload) and not write:
        raise TfcostError("--config and --workload say where to write", fix="Add --write, or leave them out.")
    device = require_device(gpu, "--gpu") if gpu else None
    text = files.read_text(log, limit_mib=MAX_LOG_MIB, stray_bytes=True)
    measured = measure(text, Given(gpus, seq_len, tokens_per_step), files.label(log), warm_up)
    device = device or find_device(measured.gpu_name or "")
    gpu_name = device.name if device else None
    if write:
        _write(measured, gpu_name, config, workload)
    print_lines((_as_json if output_format == "json" else _as_text)(measured, gpu_name))
    return 0


def _write(measured: Measurement, gpu: str | None, path: Path | None, workload: str | None) -> None:
    from tfcost.config.edit import ConfigFile, in_line

    if measured.gpus is None:
        raise TfcostError("the log doesn't say how many GPUs ran", fix="Add --gpus.", place="--write")
    path = path or find_config([Path()])
    if path is None:
        raise TfcostError("there is no tfcost.yaml here", fix="Give --config, or run `tfcost init` first.")
    config = ConfigFile(path)
    index = config.workload_index(workload)
    before = config.workload(index)
    job = _job(before, measured.seq_len, path.parent)
    if before.get("objective", "next_token") != "next_token":
        values, job = _step_time(measured, measured.gpus, before), _as_logged(measured, measured.gpus, job)
    elif measured.value is None:
        raise TfcostError("the log holds no token count", fix="Add --tokens-per-step.", place="--write")
    else:
        figure = _typed(measured.value)
        figures = _other_gpus(before, gpu, measured.gpus, job) | {gpu: figure} if gpu else figure
        values = {"measured_throughput": figures, "measured_gpus": str(measured.gpus)}
    values["measured_on"] = ({"gpu": gpu} if gpu else {}) | job
    config.set_on_workload(index, values)
    config.save()
    for key, value in values.items():
        was = f" (was {in_line(before[key])})" if before.get(key, value) != value else ""
        say(f"{path}: wrote {key}: {in_line(value)}{was}")


def _step_time(measured: Measurement, gpus: int, workload: dict[str, Any]) -> dict[str, Any]:
    """`measured_gpus`, like `gpus`, leaves out those that only generate."""
    objective, run = workload["objective"], measured.post_training
    if not (run and measured.step_seconds) or (run.objective == "dpo") != (objective == "dpo"):
        cause = f"the workload is {str(objective)[:40]}, and the log doesn't time such a step"
        raise TfcostError(
            cause, fix="Name another --workload, or write `step_time` yourself.", place="--write"
        )
    if rival := next((key for key in ("gpu_hours", "samples_per_second") if key in workload), None):
        raise TfcostError(f"the workload's `{rival}` gives its time", fix="Delete that key.", place="--write")
    try:
        rollout = convert(workload.get("rollout", {}), Rollout)
    except ValidationError as error:
        raise TfcostError(f"`rollout`: {error}", fix="Correct it.", place="--write") from None
    if gpus <= (rollout.gpus or 0):
        cause = f"the run had {counted(gpus, 'GPU')}, and `rollout.gpus` leaves none of them to train"
        raise TfcostError(cause, fix="Give --gpus, counting those that only generate.", place="--write")
    if rollout.pool and not rollout.gpus:
        raise TfcostError(
            "it isn't known how many of the GPUs trained",
            fix="Give `rollout.gpus` on the workload, and count those in --gpus too.",
            place="--write",
        )
    training = gpus - int(rollout.gpus or 0)
    return {"step_time": f"{_typed(measured.step_seconds)}s", "measured_gpus": str(training)}


def _as_logged(measured: Measurement, gpus: int, job: dict[str, Any]) -> dict[str, Any]:
    """With the lengths that the log saw, and its batch if that is clearly not the workload's."""
    run = measured.post_training
    means = {"prompt_tokens": run.prompt_tokens, "response_tokens": run.response_tokens} if run else {}
    job = job | {key: str(max(1, round(mean))) for key, mean in means.items() if mean}
    try:
        stated = convert({key: job[key] for key in ("prompts_per_step", "samples_per_prompt")}, JobKeys)
    except (KeyError, ValidationError):
        return job
    if measured.value and measured.step_seconds and all(means.values()):
        samples = measured.value * gpus * measured.step_seconds / sum(filter(None, means.values()))
        prompts = samples / int(stated.samples_per_prompt or 1)
        if not 1 / _OTHER_BATCH < prompts / int(stated.prompts_per_step or 1) < _OTHER_BATCH:
            job["prompts_per_step"] = str(max(1, round(prompts)))
    return job


def _typed(value: float) -> str:
    return _figure(value).replace(",", "")


def _job(workload: dict[str, Any], seq_len: int | None, folder: Path) -> dict[str, Any]:
    job = job_keys(workload, {"seq_len": str(seq_len)} if seq_len else {})
    model = job.get("model")
    # A config.json may later be edited or removed, so its size is kept.
    if isinstance(model, str) and "params" not in job and os.path.exists(folder / model):  # noqa: PTH110
        shape = find_model(folder / model)
        job["params"] = str(shape.params)
        job |= {"active_params": str(shape.active_params)} if shape.active_params < shape.params else {}
    return job


def _other_gpus(workload: dict[str, Any], gpu: str, gpus: int, job: dict[str, Any]) -> dict[str, Any]:
    """Earlier figures for other GPUs stay, if `measured_gpus` and `measured_on` still hold for them."""
    earlier, said = workload.get("measured_throughput"), workload.get("measured_on", {})
    if not isinstance(earlier, dict) or workload.get("measured_gpus", str(gpus)) != str(gpus):
        return {}
    if not isinstance(said, dict) or job_keys(job, said) != job:
        return {}
    return {name: figure for name, figure in earlier.items() if find_device(name) != find_device(gpu)}


def _as_json(measured: Measurement, gpu: str | None) -> str:
    figures = to_builtins(measured)
    del figures["gpu_name"]
    return json.dumps(figures | {"gpu": gpu}, indent=2)


def _as_text(measured: Measurement, gpu: str | None) -> str:
    on = (f" ({gpu})" if gpu else "") + (f", on {counted(measured.gpus, 'GPU')}" if measured.gpus else "")
    lines, spread = [], ""
    if measured.value and measured.slowest and measured.fastest:
        lines.append(f"Throughput  {_figure(measured.value)} tokens/s per GPU{on}")
        spread = f", from {_figure(measured.slowest)} to {_figure(measured.fastest)}"
    if measured.step_seconds and (run := measured.post_training):
        lengths = {"prompts": run.prompt_tokens, "responses": run.response_tokens}
        means = "".join(f", {name} of {mean:,.0f} tokens" for name, mean in lengths.items() if mean)
        lines.append(
            f"Step        {_figure(measured.step_seconds)} s{'' if lines else on}: {run.objective}{means}"
        )
    lines += [
        f"Log         {measured.program}: {measured.basis}",
        f"Windows     {measured.windows_used:,} used{spread};"
        f" left out: {measured.windows_warming_up:,} warming up, {measured.windows_paused:,} paused",
    ]
    return "\n".join([*lines, *(f"Note        {note}" for note in measured.notes)])


def _figure(value: float) -> str:
    return plain(Decimal(value), 0 if value >= 100 else 2)
