"""What a workload carries over from before the change: its GPUs, and the job that its throughput is about."""

from msgspec.structs import asdict, replace

from tfcost.config.campaign import MeasuredOn, Phase
from tfcost.config.work import SETUP_KEYS
from tfcost.config.workloads import FIGURE_KEYS, Workload
from tfcost.training.allocation import PoolSet


class Continued(Workload, frozen=True):
    """A workload with its past. The past rides on the workload so that every rerun of the model has it."""

    base: Workload | None = None  # the same one in the base's config
    home: PoolSet | None = None  # the pools that it ran on


def continued(workload: Workload, base: Workload | None, home: PoolSet | None) -> Workload:
    if isinstance(workload, Continued) or not (base or home):
        return workload
    return Continued(**asdict(workload), base=base, home=home)


def past_of(workload: Workload) -> tuple[Workload | None, PoolSet | None]:
    return (workload.base, workload.home) if isinstance(workload, Continued) else (None, None)


def without_home(workload: Workload) -> Workload:
    return replace(workload, home=None) if isinstance(workload, Continued) else workload


def base_of_phase(base: Workload | None, phase: Phase) -> Workload | None:
    """Where the base gave a phase's throughput: in a phase, best of all of its name, or on the workload."""
    if base is None:
        return None
    alike = [each for each in base.campaign.phases if each.throughput == phase.throughput]
    found = min(alike, key=lambda each: (each != phase, each.name != phase.name), default=None)
    return base.in_phase(found) if found else base


def as_on_base(workload: Workload, base: Workload, gpu: str | None) -> Workload:
    """With the base's figures, which describe the base's job on `gpu` unless they say otherwise."""
    said = base.measured_on or MeasuredOn()
    named = said if said.model or said.params else base
    job = MeasuredOn(
        gpu=said.gpu or gpu,
        model=named.model,
        params=named.params,
        active_params=named.active_params,
        method=said.method or base.method,
        seq_len=said.seq_len or base.seq_len,
        **workload.setup_unlike(replace(said, **base.stated(SETUP_KEYS) | said.stated(SETUP_KEYS))),
    )
    figures = {key: getattr(base, key) for key in (*FIGURE_KEYS, "measured_gpus")}
    return replace(workload, measured_on=job, **figures)
