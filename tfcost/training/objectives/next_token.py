"""Pretraining and supervised fine-tuning: so many tokens, at so many a second on each GPU."""

from collections.abc import Iterator
from decimal import Decimal
from typing import Self

from msgspec.structs import asdict, replace

from tfcost.base import codes
from tfcost.base.notices import Notice
from tfcost.base.quantities import plain
from tfcost.base.text import Text
from tfcost.config.campaign import Phase
from tfcost.config.throughput import ANY_GPU
from tfcost.config.workloads import Workload
from tfcost.performance import memory
from tfcost.performance.job import Job
from tfcost.performance.notes import speed_notes, state_notes
from tfcost.training.feasible import beyond_peak, cannot_fit, is_known_to_fit, overflow_in_words, overflowing
from tfcost.training.history import base_of_phase, past_of
from tfcost.training.measured import held_to_base, speed_as_written
from tfcost.training.model import MemoryFit, ThroughputUsed
from tfcost.training.network import over_network
from tfcost.training.scenario import by_factor, decimal
from tfcost.training.speed import JobSpec, Speed, as_typed, in_16_bits, job_of
from tfcost.training.work import Assignment, Work


class NextToken(Work):
    objective = "next_token"

    def __init__(self, workload: Workload, job: JobSpec, speed: Speed) -> None:
        super().__init__(workload, job)
        self.speed, self.optimizer_steps = speed, workload.run_steps
        self._run_tokens = workload.run_tokens
        self.pace = pace = speed.figure
        self.throughput = ThroughputUsed(
            pace.value, pace.low, pace.high, speed.basis, speed.note, speed.scaling
        )
        self.basis = speed.basis
        self.is_scaled_from_base = speed.outlived is not None

    @classmethod
    def of(cls, given: Assignment, phase: Phase | None = None) -> Self | None:
        job, figures = given.job(phase), given.workload
        workload = figures.in_phase(phase) if phase else figures
        figures = figures if workload.figures else workload
        about, (base, home) = given.described or (given.job() if phase else job), past_of(figures)
        ratio = None if phase and phase.method else about.method_ratio
        timed = replace(job, method=about.method) if ratio else job  # so that the method counts once
        about = replace(about, method_ratio=None)
        if phase and phase.throughput:
            figures, about, base = workload, job.on_gpus_of(about), base_of_phase(base, phase)
        if figures.measured_on:
            given.shape(figures.measured_on)  # a size that no model has is this workload's fault
        speed = speed_as_written(figures, timed, about, given.models, given.where)
        if speed and base:
            speed = held_to_base(speed, figures, base, home, timed, about, given.models)
        if speed and ratio:
            speed = replace(speed, figure=speed.figure.times(ratio), basis="estimated", note=None)
        if speed and given.network and (as_run := job_of(in_16_bits(workload), job)):
            speed = over_network(speed, as_run, given.network)
        return cls(workload, job, speed) if speed else None

    def hours(self, position: float = 0) -> Decimal:
        return self._run_tokens / by_factor(self.speed.figure, -position) / 3600 / self.job.gpus

    def pace_ends(self) -> tuple[str, str]:
        figure = self.speed.figure
        return f"{plain(figure.high, 0)} tokens/s", f"{plain(figure.low, 0)} tokens/s"

    @classmethod
    def cannot_fit(cls, given: Assignment) -> bool:
        return cannot_fit(overflowing(given.workload, given.job()))

    def _memory_job(self) -> Job | None:
        """A guessed method is judged only where the throughput rests on the same guess."""
        job = job_of(self.workload, self.job) if self.workload.method or not self.speed.given else None
        is_excused = job and not memory.fits(job) and is_known_to_fit(self.workload, self.job, self.speed)
        return None if is_excused else job

    def fits(self) -> bool | None:
        return memory.fits(job) if (job := self._memory_job()) else None

    def memory(self) -> MemoryFit | None:
        if not (job := self._memory_job()):
            return None
        fits = memory.fits(job)
        needed, available = decimal(memory.memory_gib_per_gpu(job)), decimal(job.device.memory_gib)
        return MemoryFit(fits, needed, available, None if fits else memory.fewest_gpus(job))

    def doubts(self, whose: str) -> Iterator[tuple[Notice, bool]]:
        if job := overflowing(self.workload, self.job, self.speed):
            yield Notice(codes.DOES_NOT_FIT, Text(whose, " ", overflow_in_words(job))), cannot_fit(job)
        if why := beyond_peak(self.workload, self.job, self.speed):
            yield Notice(codes.THROUGHPUT_BEYOND_PEAK, f"{whose}: {why}"), True
        if self.speed.doubt:
            yield Notice(codes.THROUGHPUT_UNKNOWN, f"{whose}: {self.speed.doubt}"), True

    def warnings(self, name: str, phases: list[Work], device_before: str | None) -> Iterator[Notice]:
        workload, device = self.workload, self.job.device
        if workload.model and self.job.shape is None:
            message = (
                f"{name}: the catalog lacks the model '{workload.model[:200]}', so neither its memory nor "
                "its throughput is checked. Correct the name, or give its size as `params`."
            )
            yield Notice(codes.MODEL_UNKNOWN, message)
        jobs = (each.speed.outlived for each in (self, *phases) if isinstance(each, NextToken))
        for job in dict.fromkeys(filter(None, jobs)):
            keys = as_typed({"gpu": job.gpu} | asdict(job))
            message = (
                f"{name}: the job changes and its throughput doesn't, so the figure is taken as the old "
                f"job's. Give a new one, or keep its origin with `measured_on: {{{keys}}}`."
            )
            yield Notice(codes.THROUGHPUT_OUTLIVED, message)
        said = workload.measured_on
        is_bare = any(ANY_GPU in key.by_gpu for key in workload.figures) and not (said and said.gpu)
        if device_before not in (None, device) and is_bare and not self.speed.outlived:
            message = (
                f"{name}: the plan changes its GPU from {device_before} to {device}, and its throughput is "
                f"read as the {device}'s. If it was taken on the old GPU, write it as "
                f"`{{{device_before}: <tokens a second>}}`."
            )
            yield Notice(codes.THROUGHPUT_GPU_CHANGED, message)
        if not workload.epoch_tokens and workload.epochs != 1:
            yield Notice(
                codes.EPOCHS_IGNORED, f"{name}: `steps` is the whole run, so `epochs` doesn't multiply it."
            )

    def assumptions(self, name: str) -> Iterator[Notice]:
        workload, speed = self.workload, self.speed
        if speed.basis == "estimated":
            figure = speed.figure
            how = Text("carried over (", speed.note, ")") if speed.note else "estimated"
            message = Text(
                f"{name}: throughput on the {self.job.device} is ",
                how,
                f": {plain(figure.value, 0)} tokens a second per "
                f"GPU ({plain(figure.low, 0)}–{plain(figure.high, 0)}). Measure it with `tfcost calibrate`.",
            )
            yield Notice(
                codes.THROUGHPUT_CARRIED if speed.carried_from else codes.THROUGHPUT_ESTIMATED, message
            )
        if speed.network_gbit_s:
            yield Notice(
                codes.THROUGHPUT_ESTIMATED,
                f"{name}: its instances have no fast fabric, so the low end of its throughput is for a "
                f"{speed.network_gbit_s:g} Gbit/s network that each micro-batch waits on.",
            )
        job = job_of(workload, self.job)
        for note in speed_notes(job) if job and not speed.given else ():
            yield Notice(codes.THROUGHPUT_ESTIMATED, f"{name}: {note}")
        for note in state_notes(job) if job and (workload.method or not speed.given) else ():
            yield Notice(codes.MEMORY_ASSUMED, f"{name}: {note}")
        if not workload.method and self.job.shape and (speed.basis == "estimated" or workload.checkpoints):
            yield Notice(
                codes.METHOD_ASSUMED, f"{name}: no `method` is given, so it is taken as a full fine-tune."
            )
