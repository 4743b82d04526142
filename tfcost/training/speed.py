"""One job's throughput: the config's figure, carried over if it is another job's, or an estimate."""

from decimal import Decimal
from functools import lru_cache
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from tfcost.base.errors import TfcostError
from tfcost.base.quantities import ONE, counted, percent, plain
from tfcost.base.text import HIDDEN, Text, divisor, join
from tfcost.catalog.devices import find_device, require_device
from tfcost.catalog.models import ModelShape, shape_from_params
from tfcost.config.campaign import MeasuredOn, Method
from tfcost.config.throughput import ANY_GPU, Figure, Throughput
from tfcost.config.workloads import Workload
from tfcost.performance.job import Job
from tfcost.performance.throughput import estimate_throughput, speed_ratio
from tfcost.training.model import ThroughputBasis
from tfcost.training.scenario import decimal

MEASURED_WITHIN = Decimal("1.15")
CARRIED_WITHIN = Decimal("1.3")  # to another GPU type, model, method or length
SCALED_WITHIN = Decimal("1.1")  # to another number of GPUs
STAND_IN_PARAMS = 7 * 10**9  # for a ratio between GPUs, when the workload names no model


class JobSpec(Struct, frozen=True):
    """What a throughput is the throughput of."""

    shape: ModelShape | None
    method: Method
    device: str
    gpus: int
    memory_gib: Decimal | None = None  # on each GPU of its instances; None for the card's usual size
    seq_len: int | None = None  # None for the workload's own
    setup: tuple[tuple[str, Any], ...] = ()  # those of SETUP_KEYS that are not the workload's
    method_ratio: Decimal | None = None  # the config's, from this method to the one that `compare` tries

    def with_setup(self, setup: dict[str, Any]) -> "JobSpec":
        return replace(self, setup=tuple(sorted(setup.items())))

    def on_gpus_of(self, other: "JobSpec") -> "JobSpec":
        return replace(self, device=other.device, memory_gib=other.memory_gib)


class GivenSpeed(Struct, frozen=True):
    """One of the config's figures, per GPU."""

    figure: Figure
    basis: ThroughputBasis
    subject: JobSpec  # with no count of GPUs given, it holds for any
    ran_as: JobSpec  # the same, on the GPUs that it would have been taken on
    typed: Figure
    note: str | None = None


class Speed(Struct, frozen=True):
    figure: Figure
    basis: ThroughputBasis
    note: str | None = None
    carried_from: str | None = None  # the other GPU type that the config's figure describes
    scaling: Decimal | None = None  # the share of that figure that is left on this many GPUs
    given: GivenSpeed | None = None  # None for an estimate
    outlived: MeasuredOn | None = None  # the base's job, if only the base says that the figure is about it
    doubt: str | None = None  # why the figure says nothing of this job
    network_gbit_s: float | None = None  # of an ordinary network that sets the figure's low end


def job_of(workload: Workload, subject: JobSpec) -> Job | None:
    """None where the estimator can't speak: an unknown GPU or model, or fp32."""
    device = find_device(subject.device)
    if subject.setup:
        workload = replace(workload, **dict(subject.setup))
    if not (device and subject.shape) or workload.precision == "fp32":
        return None
    if subject.memory_gib:
        device = replace(device, memory_gib=float(subject.memory_gib))
    return Job(
        model=subject.shape,
        method=subject.method,
        device=device,
        gpus=subject.gpus,
        seq_len=subject.seq_len or int(workload.seq_len or 0) or None,
        precision=workload.precision,
        stack=workload.stack,
        lora_rank=int(workload.lora_rank),
        optimizer=workload.optimizer,
        micro_batch=int(workload.micro_batch),
        checkpointing=workload.activation_checkpointing,
        packing=workload.packing if workload.epoch_tokens else True,  # steps count their padding already
        example_tokens=float(workload.tokens_per_example or 0) or None,
        offload=workload.offload,
        in_ratio=bool(workload.pace_key) and not workload.is_plain,  # a given time is only ever scaled
    )


def in_16_bits(workload: Workload) -> Workload:
    return replace(workload, precision="bf16") if workload.precision == "fp32" else workload


def speed_of(workload: Workload, subject: JobSpec, described: JobSpec, place: str) -> Speed | None:
    """`described` is the job that a bare figure is about. None when the estimator doesn't know the GPU."""
    given = _given(workload, subject, described, place)
    if given is None or (subject.shape and not described.shape):
        return _estimated(workload, subject, place)
    figure, notes = given.figure, [given.note] if given.note else []
    source = _without_gains(workload, given.subject, subject)
    efficiency, scaling = workload.scaling_efficiency, None
    if efficiency and subject.gpus > (workload.measured_gpus or 0):
        figure, source = figure.times(efficiency), replace(source, gpus=subject.gpus)
        scaling = Decimal(efficiency)
        notes.append(Text(f"{plain(given.figure.value)} × ", percent(efficiency), " scaling efficiency"))
    as_given = Speed(figure, given.basis, join("; ", notes) or None, scaling=scaling, given=given)
    if source == subject:
        return as_given
    same_work = replace(source, gpus=subject.gpus) == subject
    # The estimator's loss to more GPUs is the same share at any precision. Its other ratios are not.
    ratio = _ratio(in_16_bits(workload) if same_work else workload, source, subject)
    if ratio is None:
        return as_given if same_work else None
    origin = gpu_count(source.gpus) if same_work else _in_words(source, subject, workload)
    notes.append(Text(f"{plain(figure.value)} on ", origin, f" × {plain(ratio, 3)}, the estimator's ratio"))
    return Speed(
        figure.times(ratio, SCALED_WITHIN if same_work else CARRIED_WITHIN),
        given.basis if same_work else "estimated",
        join("; ", notes),
        source.device if source.device != subject.device else None,
        ratio if same_work else scaling,
        given,
    )


def _without_gains(workload: Workload, source: JobSpec, target: JobSpec) -> JobSpec:
    """`source`, set up as `target` wherever that is no slower. A key may only write down what always held."""
    wanted = dict(target.setup)
    for key in sorted({key for key, _ in {*source.setup} ^ {*target.setup}}):
        others = {name: value for name, value in source.setup if name != key}
        alike = source.with_setup(others | ({key: wanted[key]} if key in wanted else {}))
        ratio = _ratio(workload if key == "precision" else in_16_bits(workload), source, alike)
        source = alike if ratio is not None and ratio >= 1 else source
    return source


def as_typed(keys: dict[str, Any]) -> str:
    words = (str(each).lower() if isinstance(each, bool) else str(each)[:200] for each in keys.values())
    return ", ".join(f"{key}: {word}" for key, word in zip(keys, words, strict=True) if word != "None")


def gpu_count(gpus: int) -> Text:
    """A count of GPUs, which would give a rate away beside a total."""
    return divisor(counted(gpus, "GPU"), f"{HIDDEN} GPUs")


def _in_words(source: JobSpec, target: JobSpec, workload: Workload) -> str:
    """The job that a figure came from, by its GPU and by what else sets it apart."""
    setup = {key: getattr(workload, key) for key, _ in target.setup} | dict(source.setup)
    unlike = {key: value for key, value in setup.items() if (key, value) not in target.setup}
    words = [
        source.device,
        f"with {source.shape.name[:200]}" if source.shape and source.shape != target.shape else "",
        f"as `{source.method}`" if source.method != target.method else "",
        f"at {source.seq_len:,} tokens a sequence" if source.seq_len else "",
        f"under `{as_typed(unlike)}`" if unlike else "",
    ]
    return " ".join(filter(None, words))


def _given(workload: Workload, subject: JobSpec, described: JobSpec, place: str) -> GivenSpeed | None:
    """The first figure for this GPU type; failing that, the first for any."""
    entries = [
        (key, figure, gpu or _gpu_of_bare(workload, key))
        for key in workload.figures
        for gpu, figure in key.by_gpu.items()
    ]
    if not entries:
        return None
    own = next((each for each in entries if _same_device(each[2] or described.device, subject.device)), None)
    own = own or next((each for each in entries if _family_of(each[2], subject.device)), None)
    key, figure, gpu = own or entries[0]
    if own:
        described = described.on_gpus_of(subject)
    elif gpu != ANY_GPU:
        described = replace(described, device=require_device(gpu, place).name, memory_gib=None)
    return _per_gpu(workload, key, figure, described, subject.gpus)


def _gpu_of_bare(workload: Workload, key: Throughput) -> str:
    """`measured_on.gpu`, like `measured_gpus`, is about the measurement if there is one."""
    said = workload.measured_on
    return said.gpu if said and said.gpu and key is workload.figures[0] else ANY_GPU


def _per_gpu(workload: Workload, key: Throughput, typed: Figure, source: JobSpec, gpus: int) -> GivenSpeed:
    measured = key is workload.measured_throughput
    taken_on = int(workload.measured_gpus or 0) if key is workload.figures[0] else 0
    ran_as = replace(source, gpus=taken_on or source.gpus)
    if key is workload.job_throughput:
        count = ran_as.gpus
        note = f"{plain(typed.value)} for the whole job, over {counted(count, 'GPU')}"
        shared = Figure(typed.value / count, typed.low / count, typed.high / count)
        return GivenSpeed(shared, "declared", ran_as, ran_as, typed, note)
    figure = typed.times(ONE, MEASURED_WITHIN) if measured and typed.low == typed.high else typed
    basis: ThroughputBasis = "measured" if measured else "declared"
    return GivenSpeed(figure, basis, replace(source, gpus=taken_on or gpus), ran_as, typed)


def names_device(name: str, device: str) -> bool:
    return _same_device(name, device) or _family_of(name, device)


def _same_device(name: str, device: str) -> bool:
    if name.casefold() == device.casefold():
        return True
    known = find_device(name)
    return known is not None and known is find_device(device)


def _family_of(name: str, device: str) -> bool:
    """A100 names the A100-40GB as well as the A100-80GB."""
    return device.casefold().startswith(f"{name.casefold()}-")


def _ratio(workload: Workload, source: JobSpec, target: JobSpec) -> Decimal | None:
    stand_in = target.shape or source.shape or shape_from_params(STAND_IN_PARAMS)
    old, new = (job_of(workload, replace(each, shape=each.shape or stand_in)) for each in (source, target))
    if not (old and new):
        return None
    return decimal(speed_ratio(old, new))


def _estimated(workload: Workload, subject: JobSpec, place: str) -> Speed | None:
    if subject.shape is None:
        raise TfcostError(
            "has no throughput, and no model to estimate one from",
            fix="Give `throughput` (or --throughput) in tokens a second per GPU, or `model` or `params`.",
            place=place,
        )
    if workload.precision == "fp32":
        raise TfcostError(
            "has no throughput, and the estimator doesn't cover fp32",
            fix="Give `throughput`, or measure it with `tfcost calibrate`.",
            place=place,
        )
    job = job_of(workload, subject)
    return _estimate_of(job) if job else None


@lru_cache(maxsize=1024)  # workloads often differ only in their tokens
def _estimate_of(job: Job) -> Speed:
    estimate = estimate_throughput(job)
    return Speed(Figure(decimal(estimate.value), decimal(estimate.low), decimal(estimate.high)), "estimated")
