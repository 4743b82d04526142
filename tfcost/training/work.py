"""A run's work, as the bill sees it. Each objective is one subclass of `Work`, under `objectives/`."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from decimal import Decimal
from typing import Self

from msgspec import Struct

from tfcost.base.errors import TfcostError
from tfcost.base.notices import Notice
from tfcost.catalog.models import ModelShape
from tfcost.config.campaign import Phase
from tfcost.config.throughput import Figure
from tfcost.config.work import JobKeys
from tfcost.config.workloads import Workload
from tfcost.performance.network import Network
from tfcost.training.allocation import PoolSet, beside
from tfcost.training.measured import Models, shape_of
from tfcost.training.model import MemoryFit, StepTime, ThroughputBasis, ThroughputUsed
from tfcost.training.speed import JobSpec
from tfcost.training.storage import checkpoints

LOGGED_OBJECTIVES = ("dpo", "grpo", "ppo")  # `tfcost calibrate` reads the time of their steps


class Assignment(Struct, frozen=True):
    """A workload, and the GPUs that it is given."""

    workload: Workload
    pools: PoolSet
    memory_gib: Decimal | None  # on the smallest of them
    models: Models
    where: str = ""  # its place in an error
    described: JobSpec | None = None  # the job that a bare speed is about, if it isn't this one
    rollout_pools: PoolSet | None = None  # those that `rollout.pool` names
    network: Network | None = None  # between its instances, if they have no fast fabric

    def shape(self, named: JobKeys) -> ModelShape | None:
        try:
            return shape_of(named, self.models)
        except TfcostError as error:
            raise TfcostError(error.cause, fix=error.fix, place=self.where) from None

    def run(self, phase: Phase | None = None) -> Workload:
        """The keys of a phase, or else of the full run."""
        return self.workload.in_phase(phase) if phase else self.workload

    def rollout_gpus(self, run: Workload) -> int:
        """Those that only generate."""
        if not (run.rollout and run.rollout.is_apart):
            return 0
        pools = self.rollout_pools or self.pools
        return min(int(run.rollout.gpus or pools.usual_gpus), pools.most_gpus)

    def left_to_train(self, rollout_gpus: int) -> PoolSet:
        return beside(self.pools, self.rollout_pools or self.pools, rollout_gpus)

    def job(self, phase: Phase | None = None) -> JobSpec:
        run = self.run(phase)
        pools = self.left_to_train(self.rollout_gpus(run))
        gpus = min(int(run.gpus or pools.usual_gpus), pools.most_gpus)
        seq_len = int(run.seq_len) if run.seq_len and run.seq_len != self.workload.seq_len else None
        shape = self.shape(run) or self.shape(self.workload)
        job = JobSpec(shape, run.method or "full", pools.device, gpus, self.memory_gib, seq_len)
        return job.with_setup(self.workload.setup_unlike(run)) if phase else job


class Work(ABC):
    """One full-size run on its GPUs. A subclass needs only `of` and `hours`."""

    pace: Figure | None = None  # how fast it goes, where that is uncertain
    basis: ThroughputBasis = "declared"
    objective: str | None = None
    rollout_gpus = 0  # beside the job's
    placement: str | None = None  # of generation, where there is some
    throughput: ThroughputUsed | None = None
    optimizer_steps: Decimal | None = None
    is_scaled_from_base = False  # its speed was given for the job before the change

    def __init__(self, workload: Workload, job: JobSpec) -> None:
        """`workload` has the phase's own keys laid over it."""
        self.workload, self.job = workload, job

    @classmethod
    @abstractmethod
    def of(cls, given: Assignment, phase: Phase | None = None) -> Self | None:
        """None when nothing tells how fast it goes on these GPUs."""

    @abstractmethod
    def hours(self, position: float = 0) -> Decimal:
        """On the clock, with no overhead. `position` runs from -1, the quick 10th percentile, to 1."""

    @property
    def gpus(self) -> int:
        return self.job.gpus + self.rollout_gpus

    @property
    def tokens(self) -> Decimal:
        """For the figures that a report gives by the token. Zero for work that has none."""
        return self.workload.run_tokens

    @property
    def amount_range(self) -> Figure | None:
        """Where the amount of work is a range, and its hours follow it."""
        return self.workload.uncertain_tokens

    def pace_ends(self) -> tuple[str, str]:
        """The quick end of `pace` and the slow one, in words."""
        return "quick", "slow"

    def step_time(self) -> StepTime | None:
        return None

    def working(self) -> str | None:
        """How its GPU-hours come about, where that isn't tokens over a throughput."""
        return None

    @classmethod
    def cannot_fit(cls, given: Assignment) -> bool:
        """Whether it is sure to run out of memory, so that other pools are tried first."""
        return False

    def checkpoint_bytes(self) -> Decimal | None:
        return checkpoints.bytes_each(self.workload, self.job.shape, self.job.method)

    def fits(self) -> bool | None:
        """None, like `memory`, when its need of memory isn't known."""
        return None

    def memory(self) -> MemoryFit | None:
        return None

    def doubts(self, whose: str) -> Iterable[tuple[Notice, bool]]:
        """Why its time may be too low, each with whether that is sure."""
        return ()

    def warnings(self, name: str, phases: "list[Work]", device_before: str | None) -> Iterable[Notice]:
        """This and `assumptions` are asked once for each objective, and of the full run first."""
        return ()

    def assumptions(self, name: str) -> Iterable[Notice]:
        return ()
