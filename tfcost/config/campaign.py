"""A workload's `campaign`."""

from typing import Any, Literal

from tfcost.config.ranges import CountRange
from tfcost.config.throughput import Throughput
from tfcost.config.values import Count, Pause, Positive, Ratio, Section
from tfcost.config.work import JobKeys, Precision, Stack, WorkKeys
from tfcost.config.work import Method as Method

Preset = Literal["fine_tune", "continued_pretrain", "pretrain"]


class RunSize(Ratio):
    """A share of the full run's tokens: 10%."""

    may_be_zero = False


class MeasuredOn(JobKeys, frozen=True):
    """The job that a throughput or a time was taken on. What is left out is as in the workload."""

    gpu: str | None = None  # the GPU, for a figure that doesn't name its own
    precision: Precision | None = None  # the number format
    offload: bool | None = None  # whether training state was kept in CPU memory
    stack: Stack | None = None  # the kind of training software
    packing: bool | None = None  # whether short examples were packed into sequences
    micro_batch: Count | None = None  # sequences on a GPU at once
    activation_checkpointing: bool | None = None  # whether activations were recomputed


class Phase(WorkKeys, frozen=True):
    """`runs` runs, each `size` of the full run. What is left out is the workload's."""

    name: str | None = None  # shown in reports
    runs: Count = Count(1)  # how many
    size: RunSize = RunSize(1)  # each one's share of a full run
    parallel: Count | None = None  # the most runs at once
    gpus: Count | None = None  # GPUs for one run
    epochs: Positive | None = None  # passes over the data
    throughput: Throughput | None = None  # the phase's own, per GPU
    measured_on: MeasuredOn | None = None  # the job that its own throughput or time was taken on
    offload: bool | None = None  # whether training state is kept in CPU memory

    @property
    def own_keys(self) -> dict[str, Any]:
        """Those that it lays over the workload's."""
        return self.stated((*WorkKeys.__struct_fields__, "gpus", "epochs", "throughput", "offload"))


class Campaign(Section, frozen=True):
    """All the runs that it takes to get one model: `runs` full runs, `phases`, or a `preset`."""

    runs: CountRange | None = None  # full runs, or a range
    phases: tuple[Phase, ...] = ()  # groups of runs, in place of `runs`
    preset: Preset | None = None  # a usual campaign, in place of either
    parallel: Count | None = None  # the most runs at once, in phases that don't say
    startup: Pause | None = None  # how long each run holds its GPUs before its first step
    gap: Pause | None = None  # the time that people take between waves of runs

    def __post_init__(self) -> None:
        if sum(map(bool, (self.runs, self.phases, self.preset))) > 1:
            raise ValueError("give only one of `runs`, `phases` and `preset`")
