"""A run's time from `step_time`, `gpu_hours` or `samples_per_second`, scaled from the job that gave it."""

from collections.abc import Iterator
from decimal import Decimal
from functools import cache

from msgspec import Struct
from msgspec.structs import replace

from tfcost.base.quantities import ONE, plain
from tfcost.base.text import Text
from tfcost.catalog.devices import find_device, require_device
from tfcost.catalog.models import shape_from_params
from tfcost.config.campaign import Campaign, MeasuredOn, Phase
from tfcost.config.load import convert
from tfcost.config.ranges import figure_of
from tfcost.config.throughput import Figure
from tfcost.config.work import MODEL_KEYS, PACE_KEYS, SETUP_KEYS, STEP_KEYS, WHEN_LEFT_OUT, JobKeys
from tfcost.training.history import past_of
from tfcost.training.measured import same_size
from tfcost.training.model import ThroughputBasis
from tfcost.training.objectives.runs import Run, other_models, run_of
from tfcost.training.speed import (
    CARRIED_WITHIN,
    MEASURED_WITHIN,
    SCALED_WITHIN,
    STAND_IN_PARAMS,
    gpu_count,
    names_device,
)
from tfcost.training.work import Assignment

_STAND_IN_GPU = "H100"  # for a ratio between two jobs on one GPU that the estimator doesn't know
_MUCH_LONGER = Decimal("1.5")
_CANNOT_SCALE = (
    "its `{}` was taken on another model, GPU, objective or precision, and can't be scaled. Give a new one, "
    "or the model's size as `params`."
)


class Lag(Struct, frozen=True):
    """A run's hours, where the work has grown and a new figure hasn't kept up."""

    by_new_figure: Decimal
    by_old_figure: Decimal
    is_overruled: bool


class RunTime(Struct, frozen=True):
    hours: Figure  # on the clock
    basis: ThroughputBasis
    note: str | None = None
    taken_on: Run | None = None  # None for an estimate
    was_measured: bool = False
    outlived: bool = False  # only the base says that the figure is about another job
    lag: Lag | None = None
    doubt: str | None = None  # why the figure says nothing of this job


def given_time(given: Assignment, phase: Phase | None, own: Run) -> RunTime:
    """A figure that the base gave still describes the base's job, so the slower reading counts."""
    is_phases = phase and (phase.pace_key or given.workload.fault)
    about = own if is_phases or not phase else run_of(given)
    if given.described:
        gpus = about.job.gpus if is_phases else given.described.gpus
        about = replace(about, job=replace(about.job.on_gpus_of(given.described), gpus=gpus))
    written = _reading(own, _as_measured(given, about))
    key = own.workload.pace_key or ""
    on_base = [_as_measured(given, each) for each in _on_base(given, phase, about)]
    earlier = min(
        (
            _reading(own, each)
            for each in on_base
            if getattr(each.workload, key) == getattr(own.workload, key)
        ),
        key=lambda each: (bool(each.doubt), each.hours.value),
        default=None,
    )
    if earlier and not written.doubt and (earlier.doubt or earlier.hours.value > written.hours.value):
        return replace(earlier, outlived=True)
    return written if earlier or not on_base else _held_to_work(written, own, on_base)


def _held_to_work(written: RunTime, own: Run, on_base: list[Run]) -> RunTime:
    """A new throughput is taken at its word, since the tokens still multiply it. A time holds the amount of
    work as well as the speed, so one that lags the amount gives way to the base's, until it is measured."""
    old, then = min(((_reading(own, each), each) for each in on_base), key=lambda pair: pair[0].hours.value)
    hours, claimed = old.hours.value, written.hours.value
    if hours <= _MUCH_LONGER * claimed:
        return written
    has_grown = _growth(own, then) > _MUCH_LONGER
    origin = own.workload.measured_on if own.workload.time_is_measured else None
    if has_grown and not (origin and all(origin != each.workload.measured_on for each in on_base)):
        scale = hours / claimed
        note = f"the time is × {plain(scale, 3)}, to keep the pace from before this change"
        held = written.hours.times(scale, CARRIED_WITHIN)
        note_after = Text(written.note, "; ", note) if written.note else note
        return replace(written, hours=held, basis="estimated", note=note_after, lag=Lag(claimed, hours, True))
    is_longer = has_grown or hours > _MUCH_LONGER * _reading(then, then).hours.value
    return replace(written, lag=Lag(claimed, hours, False)) if is_longer else written


def _growth(own: Run, then: Run) -> Decimal:
    """In the work that `own`'s figure stands for: a step's, or the whole run's. A rate stands for none."""
    key = own.workload.pace_key
    if key == "samples_per_second":
        return ONE
    now, before = (
        each.amount / ((each.workload.run_steps or ONE) if key == "step_time" else ONE)
        for each in (_with_lengths(own, then), _with_lengths(then, own))
    )
    return now / before


def _on_base(given: Assignment, phase: Phase | None, about: Run) -> Iterator[Run]:
    """The base's runs that gave a time. A phase that the base has too is held to its own."""
    base, home = past_of(given.workload)
    shrinks = home and home.device == given.pools.device and home.usual_gpus > given.pools.usual_gpus
    if base is None and shrinks and about.workload.step_time:
        base = given.workload  # one config stands for both sides, and fewer GPUs do no step as quickly
    if base is None:
        return
    phases = [each for each in base.campaign.phases if each.pace_key or base.fault]
    itself = [each for each in phases if phase and _is_same_phase(each, phase)]
    for then in (*([] if base.fault or itself else [base]), *map(base.in_phase, itself or phases)):
        if not then.pace_key:
            continue
        rollout = then.rollout if then.rollout and then.rollout.is_apart else None
        generating = int(rollout.gpus or about.rollout_gpus) if rollout else 0
        usual = home.usual_gpus - (0 if then.rollout_pool else generating) if home else about.job.gpus
        job = replace(about.job, shape=given.shape(then), method=then.method or "full")
        job = replace(job, gpus=max(1, int(then.gpus or usual)))
        if home and home.device != job.device:
            job = replace(job, device=home.device, memory_gib=None)
        yield Run(then, job, other_models(given, then), generating, about.rollout_device)


def _is_same_phase(one: Phase, other: Phase) -> bool:
    is_namesake = one.name is not None and one.name == other.name
    return one == other or (is_namesake and one.stated(PACE_KEYS) == other.stated(PACE_KEYS))


def _as_measured(given: Assignment, run: Run) -> Run:
    """`run`, but for what `measured_on` and `measured_gpus` say."""
    workload, job = run.workload, run.job
    said = workload.measured_on or MeasuredOn()
    if said.gpu and not names_device(said.gpu, job.device):
        job = replace(job, device=require_device(said.gpu, given.where).name, memory_gib=None)
    keys = said.stated(("objective", "method", "seq_len", "batch_size", *STEP_KEYS))
    # What the job left out, and the workload leaves out too, is no difference between them.
    implied = _implied(said.objective)
    keys = {key: each for key, each in keys.items() if getattr(workload, key) or each != implied.get(key)}
    keys |= workload.setup_unlike(said)
    if said.params or said.model not in (None, workload.model):
        other = given.shape(said)
        if not (other and job.shape and same_size(other, job.shape)) and (job.shape or workload.model):
            keys |= {key: getattr(said, key) for key in MODEL_KEYS}
            job = replace(job, shape=other)
    try:
        then = replace(workload, **keys, campaign=Campaign())
    except ValueError:  # keys of two objectives that don't go together
        return replace(run, job=replace(job, shape=None), workload=replace(workload, model="another"))
    generating = run.rollout_gpus
    if said.rollout:
        generating = int(said.rollout.gpus or generating) if said.rollout.is_apart else 0
    job = replace(job, method=said.method or job.method, gpus=int(workload.measured_gpus or job.gpus))
    return Run(then, job, other_models(given, then), generating, run.rollout_device if generating else None)


@cache
def _implied(objective: str | None) -> dict[str, object]:
    return convert(WHEN_LEFT_OUT.get(objective, {}), JobKeys).stated(STEP_KEYS)


def _reading(own: Run, taken: Run) -> RunTime:
    workload, key = taken.workload, taken.workload.pace_key or ""
    if key != "step_time" and not workload.measured_gpus and taken.rollout_gpus == own.rollout_gpus:
        taken = replace(taken, job=replace(taken.job, gpus=own.job.gpus))  # it holds for any number
    typed, measured = figure_of(getattr(workload, key)), workload.time_is_measured
    if measured and typed.low == typed.high:
        typed = typed.times(ONE, MEASURED_WITHIN)
    as_given = RunTime(_hours(own, key, typed), "measured" if measured else "declared", None, taken, measured)
    taken = _without_gains(own, taken)
    ratio = _ratio(own, taken)
    if ratio is None:
        return replace(as_given, doubt=_CANNOT_SCALE.format(key))
    # What is left of the ratio once the amount of work and the count of GPUs have had their due.
    scale = _hours(taken, key, typed).value * ratio / as_given.hours.value
    if abs(scale - 1) < Decimal("1e-7"):
        return as_given
    same_step = _one_step(own) == _one_step(taken)
    within = (ONE if own.gpus == taken.gpus else SCALED_WITHIN) if same_step else CARRIED_WITHIN
    note = Text(
        f"`{key}` was for another job, on ",
        gpu_count(taken.gpus),
        f" ({taken.job.device}): the time is × {plain(scale, 3)}, the estimator's ratio",
    )
    basis = as_given.basis if same_step else "estimated"
    return replace(as_given, hours=as_given.hours.times(scale, within), basis=basis, note=note)


def _without_gains(own: Run, taken: Run) -> Run:
    """`taken`, set up as `own` wherever that is no slower. A key may only write down what always held."""
    for key in SETUP_KEYS:
        was, now = getattr(taken.workload, key), getattr(own.workload, key)
        if was != now:
            alike = replace(taken, workload=replace(taken.workload, **{key: now}))
            ratio = _ratio(alike, taken)
            taken = alike if ratio is not None and ratio <= 1 else taken
    return taken


def _hours(run: Run, key: str, typed: Figure) -> Figure:
    workload = run.workload
    if key == "step_time":
        return typed.times(workload.run_steps or ONE)
    if key == "gpu_hours":
        return Figure(typed.value / run.gpus, typed.low / run.gpus, typed.high / run.gpus)
    each = (workload.samples or ONE) * workload.epochs / 3600 / run.gpus
    return Figure(each / typed.value, each / typed.high, each / typed.low)


def _one_step(run: Run) -> tuple[object, ...]:
    keys = run.workload.stated(("seq_len", "batch_size", *STEP_KEYS, *SETUP_KEYS))
    return replace(run.job, gpus=0), keys, run.rollout_device


def _ratio(own: Run, taken: Run) -> Decimal | None:
    """Of the two runs' times. What only one of them states is taken to be the same in both."""
    runs = [own, taken]
    names = {each.workload.model for each in runs}
    if not all(each.job.shape for each in runs):
        if len(names) > 1 and any(each.workload.model and not each.job.shape for each in runs):
            return None
        shape = own.job.shape or taken.job.shape or shape_from_params(STAND_IN_PARAMS)
        runs = [replace(each, job=replace(each.job, shape=shape)) for each in runs]
    if own.job.device == taken.job.device and not find_device(own.job.device):
        runs = [replace(each, job=replace(each.job, device=_STAND_IN_GPU)) for each in runs]
    if own.rollout_device and not find_device(own.rollout_device):
        runs = [replace(each, rollout_device=None) for each in runs]
    if own.workload.has_steps != taken.workload.has_steps:
        return None
    if own.workload.precision == "fp32" != taken.workload.precision:  # slower, by more than is modelled
        return None
    now, then = (each.modelled_seconds() for each in map(_with_lengths, runs, reversed(runs)))
    return now / then if now and then else None


def _with_lengths(run: Run, other: Run) -> Run:
    mine, theirs = run.workload, other.workload
    counts = ("samples", "examples", "steps")
    is_uncounted = not (mine.run_tokens or mine.stated(counts)) and theirs.stated(counts)
    if bool(mine.run_tokens) >= bool(theirs.run_tokens) and not is_uncounted:
        return run
    keys: tuple[str, ...] = ("prompts_per_step", "prompt_tokens", "response_tokens", "max_response_tokens")
    keys += counts if is_uncounted else ()
    keys += () if mine.has_steps else ("batch_size", "seq_len", "tokens", "examples", "tokens_per_example")
    keys += () if mine.run_steps else ("steps",)
    return replace(run, workload=replace(mine, **theirs.stated(keys) | mine.stated(keys)))
