"""A workload as it would be written for other GPUs, so that the model carries its throughput over."""

from collections.abc import Mapping
from decimal import Decimal
from math import log2
from typing import Any

from msgspec import Struct
from msgspec.structs import asdict, replace

from tfcost.base.errors import TfcostError
from tfcost.catalog.devices import require_device
from tfcost.config.campaign import MeasuredOn, Method, Phase
from tfcost.config.throughput import ANY_GPU, Throughput
from tfcost.config.values import Count, PositiveShare
from tfcost.config.work import PACE_KEYS
from tfcost.config.workloads import Workload
from tfcost.performance.job import GPUS_PER_NODE
from tfcost.training.placement import Models, Placed, shape_of
from tfcost.training.scenario import decimal
from tfcost.training.speed import JobSpec, speed_of


class Anchor(Struct, frozen=True):
    """A workload, and the job that its throughput is about."""

    name: str
    workload: Workload
    subject: JobSpec
    usual_gpus: int  # of a phase that names none

    @classmethod
    def of(cls, workload: Workload, placed: Placed) -> "Anchor":
        """Where only phases describe runs, the subject is the largest one's, which may have its own GPUs."""
        subject, pairs = placed.full_run.subject, zip(placed.campaign.phases, placed.steps, strict=True)
        usual = next((step.subject.gpus for phase, step in pairs if not phase.gpus), subject.gpus)
        return cls(placed.name, workload, subject, usual)

    @property
    def place(self) -> str:
        return f"workload '{self.name[:80]}'"


class Carried(Struct, frozen=True):
    workload: Workload
    described: JobSpec

    @property
    def method_ratio(self) -> Decimal | None:
        return self.described.method_ratio


class _CarriedPhase(Phase, frozen=True):
    """A phase whose figure is for other GPUs than it runs on, which no config can say."""

    measured_gpus: Count | None = None

    @property
    def own_keys(self) -> dict[str, Any]:
        return super().own_keys | self.stated(("measured_gpus",))


def given_figures(workload: Workload) -> list[Throughput]:
    keys = (workload.measured_throughput, workload.throughput, workload.job_throughput)
    return [key for key in keys if key]


def anchor_without_pools(name: str, workload: Workload, models: Models) -> Anchor:
    """With no GPUs to describe, a figure must name its own. It is for one node unless the workload says."""
    place = f"workload '{name[:80]}'"
    named = [gpu for key in given_figures(workload) for gpu in key.by_gpu]
    if workload.pace_key and not workload.is_plain:
        if not (workload.measured_on and workload.measured_on.gpu):
            raise TfcostError(
                f"has `{workload.pace_key}`, but no GPU that it was taken on",
                fix="Name the instance type with --baseline, or write `measured_on: {gpu: H100}`.",
                place=place,
            )
        named = [workload.measured_on.gpu]
    of_phases = [gpu for p in workload.campaign.phases if p.throughput for gpu in p.throughput.by_gpu]
    if ANY_GPU in (*named, *of_phases):
        raise TfcostError(
            "has a throughput, but no GPU that it is the throughput of",
            fix="Name the instance type with --baseline p5.48xlarge, or write `throughput: {H100: 2000}`.",
            place=place,
        )
    device = require_device(named[0], place).name if named else ""
    gpus = int(workload.gpus or workload.measured_gpus or GPUS_PER_NODE)
    subject = JobSpec(shape_of(workload, models), workload.method or "full", device, gpus)
    return Anchor(name, workload, subject, gpus)


def carry(
    anchor: Anchor, target: JobSpec, cluster_gpus: int, method_ratios: Mapping[Method, Decimal]
) -> Carried:
    own, planned = anchor.subject, anchor.workload
    was = planned.method or "full"  # `own` is a phase's job, where only the phases describe runs
    is_other = target.method != own.method
    phases = tuple(_phase(anchor, each, is_other, cluster_gpus) for each in planned.campaign.phases)
    workload = _with_scaling(anchor, target).edited(
        gpus=Count(target.gpus),
        campaign=replace(planned.campaign, phases=phases),
        method=target.method if is_other else planned.method,
    )
    if is_other and not workload.is_plain and (workload.has_steps or workload.pace_key):
        workload = replace(workload, measured_on=_taken_as(workload.measured_on, was))
    has_ratio = is_other and {was, target.method} <= method_ratios.keys()
    ratio = method_ratios[target.method] / method_ratios[was] if has_ratio else None
    return Carried(workload, replace(own, method=was, method_ratio=ratio))


def _taken_as(said: MeasuredOn | None, method: Method) -> MeasuredOn:
    said = said or MeasuredOn()
    return replace(said, method=said.method or method)


def _with_scaling(anchor: Anchor, target: JobSpec) -> Workload:
    """Left alone, a declared figure would hold for any number of GPUs, and a cluster would scale at 100%."""
    workload, own = _declared_for_good(anchor.workload), anchor.subject
    if workload.measured_throughput and (workload.throughput or workload.job_throughput):
        speed = speed_of(workload, own.on_gpus_of(target), own, anchor.place)
        if speed and speed.basis == "declared":  # the GPUs that were measured on are the other figure's
            said = workload.measured_on and replace(workload.measured_on, gpu=None)
            dropped = dict.fromkeys(("measured_throughput", "measured_gpus", *PACE_KEYS))
            workload = replace(workload, **dropped, measured_on=said)
    efficiency = workload.scaling_efficiency
    if not (efficiency and own.gpus > (workload.measured_gpus or 0)):
        return workload.edited(
            measured_gpus=workload.measured_gpus or Count(own.gpus), scaling_efficiency=None
        )
    # Each doubling loses the same share as it does on the way to the plan's own size.
    doublings = max(1, log2(own.gpus / int(workload.measured_gpus or 1)))
    power = max(0, 1 + log2(target.gpus / own.gpus) / doublings)
    return workload.edited(scaling_efficiency=PositiveShare(decimal(float(efficiency) ** power)))


def _declared_for_good(workload: Workload) -> Workload:
    """A time with an origin counts as measured, which an origin that is filled in here doesn't make it."""
    if not (key := workload.pace_key) or workload.time_is_measured:
        return workload
    given = getattr(workload, key)
    time = type(given)(given)  # the config's own is shared, and `copy` gives a Decimal back as it is
    vars(time).update(vars(given), is_declared=True)
    return replace(workload, **{key: time})


def _phase(anchor: Anchor, phase: Phase, changes_method: bool, cluster_gpus: int) -> Phase:
    """A phase's own figure stays with the GPUs and the method that the phase has in the plan."""
    run = anchor.workload.in_phase(phase)
    keys = asdict(phase)
    keys["gpus"] = phase.gpus and Count(min(int(phase.gpus), cluster_gpus))
    is_own = phase.throughput or phase.pace_key
    if is_own or (run.pace_key and anchor.workload.fault):
        keys["measured_gpus"] = run.measured_gpus or run.gpus or Count(anchor.usual_gpus)
    if phase.pace_key:
        keys[phase.pace_key] = getattr(_declared_for_good(run), phase.pace_key)
    if is_own and changes_method:
        keys["measured_on"] = _taken_as(phase.measured_on, run.method or "full")
    return _CarriedPhase(**keys)
