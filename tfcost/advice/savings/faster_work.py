"""Training the same tokens faster on the same GPUs."""

from collections.abc import Callable, Iterator
from decimal import Context, Decimal

from msgspec.structs import replace

from tfcost.advice.savings.case import Baseline, Proposal
from tfcost.advice.savings.edits import Rewrite, edits_of, in_config, rewritten, workloads_of
from tfcost.base import codes
from tfcost.base.quantities import plain
from tfcost.catalog.devices import find_device
from tfcost.config.throughput import Throughput
from tfcost.config.values import Count
from tfcost.config.workloads import SPEED_KEYS, Workload
from tfcost.performance.job import Job
from tfcost.performance.throughput import estimate_throughput, speed_ratio
from tfcost.training.describe import job_as_run
from tfcost.training.model import WorkloadCost
from tfcost.training.scenario import decimal
from tfcost.training.speed import CARRIED_WITHIN

# A gain that rests on the estimator's ratio must stand out from the estimator's error.
LEAST_ESTIMATED_SHARE = Decimal("0.05")
_MIXED_PRECISION_GAIN = Decimal(2)  # the low end of the 2–3× in PyTorch's mixed precision recipe
_LONG_SEQUENCE = 4096

_Changes = dict[str, str | Count]


def proposals(case: Baseline) -> Iterator[Proposal]:
    yield _proposal(
        case,
        _adapter,
        codes.ADAPTER,
        "Train a LoRA adapter, not all the weights",
        "An adapter may learn less than a full fine-tune, above all of new knowledge. Compare them first.",
    )
    yield _proposal(
        case,
        _shorter_sequences,
        codes.SHORTER_SEQUENCES,
        "Halve the sequence length",
        "Longer examples are split, and the model never trains on the longer context.",
    )
    yield _proposal(
        case,
        _fp8,
        codes.FP8,
        "Train in fp8",
        "The training stack must support it, and the loss can diverge. Check a short run against bf16.",
    )
    mixed = _proposal(
        case,
        _mixed_precision,
        codes.MIXED_PRECISION,
        "Train in mixed precision, not fp32",
        "The gain is a rule of thumb, so measure it. fp16 also needs loss scaling.",
    )
    yield replace(mixed, changes_quality=False)


def _adapter(workload: Workload, job: Job | None, cost: WorkloadCost) -> _Changes:
    is_full = workload.method == "full" or (workload.method is None and not workload.figures)
    return {"method": "lora"} if is_full and workload.campaign.preset != "continued_pretrain" else {}


def _shorter_sequences(workload: Workload, job: Job | None, cost: WorkloadCost) -> _Changes:
    length, batch = workload.seq_len, workload.batch_size
    if not length or length < _LONG_SEQUENCE or length % 2 or (workload.tokens_per_example or 0) > length / 2:
        return {}
    # Twice the sequences a step keep the tokens the same.
    doubled = {"batch_size": Count(batch * 2)} if batch else {}
    return {"seq_len": Count(length // 2), **doubled}


def _fp8(workload: Workload, job: Job | None, cost: WorkloadCost) -> _Changes:
    suits = job and job.tuned and job.device.cuda and job.device.peak_fp8_tflops and not job.trains_adapters
    is_estimated_apart = any(each.objective for each in workload.campaign.phases)  # no figure reaches those
    return {"precision": "fp8"} if suits and workload.precision != "fp8" and not is_estimated_apart else {}


def _mixed_precision(workload: Workload, job: Job | None, cost: WorkloadCost) -> _Changes:
    device = find_device(cost.device or "") if workload.precision == "fp32" else None
    return {"precision": "bf16" if device.bf16 else "fp16"} if device else {}


def _proposal(
    case: Baseline,
    change: Callable[[Workload, Job | None, WorkloadCost], _Changes],
    code: str,
    title: str,
    catch: str,
) -> Proposal:
    rewrites = []
    for number, workload, cost in workloads_of(case):
        job = job_as_run(workload, cost, case.models)
        # A phase with a figure or a method of its own wouldn't follow the workload's.
        follows = not any(each.throughput or each.method for each in workload.campaign.phases)
        if follows and workload.is_plain and (changes := change(workload, job, cost)):
            new = job_as_run(replace(workload, **changes), cost, case.models)
            if job and new:
                gain = speed_ratio(job, new)
                if not _needs_figure(workload, changes):
                    gain = estimate_throughput(new).value / estimate_throughput(job).value
                source = (
                    "going by published pairs of runs" if "precision" in changes else "the estimator's ratio"
                )
                rewrites.append(_sped_up(number, workload, cost, changes, decimal(gain), source))
            elif "precision" in changes:
                source = "the low end of PyTorch's 2–3×"
                rewrites.append(_sped_up(number, workload, cost, changes, _MIXED_PRECISION_GAIN, source))
    return Proposal(
        code=code,
        title=title,
        working="; ".join(each.working for each in rewrites[:3]),
        catch=catch,
        edits=edits_of(rewrites),
        config=rewritten(case.config, rewrites),
        changes_quality=True,
        least_share=LEAST_ESTIMATED_SHARE,
    )


def _needs_figure(workload: Workload, changes: _Changes) -> bool:
    """A figure in the config is the old job's. An estimate in fp8 is of better-tuned software as well."""
    return bool(workload.figures) or "precision" in changes


def _sped_up(
    number: int, workload: Workload, cost: WorkloadCost, changes: _Changes, gain: Decimal, source: str
) -> Rewrite:
    lines = [f"{key}: {value}" for key, value in changes.items()]
    changed, speed = replace(workload, **changes), cost.throughput.value if cost.throughput else gain
    if _needs_figure(workload, changes):
        spread = (1 / CARRIED_WITHIN, CARRIED_WITHIN)
        if (own := cost.throughput) and not workload.figures:
            spread = ((own.low / own.high).sqrt(), (own.high / own.low).sqrt())
        ends = [f"{Context(prec=3).create_decimal(speed * gain * end):f}" for end in spread]
        changed = changed.at_throughput(Throughput.parse({cost.device: ends}))
        lines.append(f"throughput: {{{cost.device}: [{', '.join(ends)}]}}")
        if workload.measured_gpus:
            changed = replace(changed, measured_gpus=Count(cost.gpus))
            lines.append(f"measured_gpus: {cost.gpus}")
        lines += [f"{key}: null" for key in workload.stated(SPEED_KEYS) if getattr(changed, key) is None]
    working = f"{plain(speed, 0)} tokens a second per GPU × {plain(gain)}, {source}"
    return Rewrite(number, changed, [in_config(f"workloads[{number}]", *lines)], working)
