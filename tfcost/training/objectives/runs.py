"""A run that is timed in steps, samples or GPU-hours, as the performance models see it."""

from decimal import Decimal
from typing import cast

from msgspec import Struct
from msgspec.structs import replace

from tfcost.base.errors import TfcostError
from tfcost.base.quantities import ONE
from tfcost.catalog.devices import find_device
from tfcost.catalog.models import ModelShape, shape_from_params
from tfcost.config.campaign import Phase
from tfcost.config.workloads import Workload
from tfcost.performance import memory
from tfcost.performance.job import Job
from tfcost.performance.objectives.memory import fewest_gpus, step_memory
from tfcost.performance.objectives.step import Reference, Rollout, Step, StepObjective
from tfcost.performance.objectives.timing import estimate_step, shortest_step
from tfcost.performance.throughput import estimate_throughput, peak_throughput
from tfcost.training.model import MemoryFit
from tfcost.training.scenario import decimal
from tfcost.training.speed import JobSpec, in_16_bits, job_of
from tfcost.training.work import Assignment


class Run(Struct, frozen=True):
    workload: Workload
    job: JobSpec
    others: dict[str, ModelShape]  # the critic, teacher and reward model, by key
    rollout_gpus: int = 0
    rollout_device: str | None = None  # if not the job's

    @property
    def gpus(self) -> int:
        return self.job.gpus + self.rollout_gpus

    @property
    def amount(self) -> Decimal:
        """Of work, in whatever the workload counts. It only ever stands in a ratio."""
        run = self.workload
        steps = run.run_steps and run.run_steps * (run.prompts_per_step or run.batch_size or 1)
        counted = run.samples or run.examples or run.tokens
        return run.run_tokens or (steps and steps * run.samples_each) or (counted or ONE) * run.epochs

    def training(self) -> Job | None:
        return job_of(in_16_bits(self.workload), self.job)

    def step(self) -> Step | None:
        """None unless its lengths, its model and its GPUs are all known."""
        run, job = self.workload, self.training()
        device = find_device(self.rollout_device) if self.rollout_device else None
        if not (job and run.has_steps and run.step_tokens) or (self.rollout_device and not device):
            return None
        placement = run.rollout and (run.rollout.placement or ("split" if self.rollout_gpus else "colocated"))
        return Step(
            job=job,
            objective=cast(StepObjective, run.objective),
            prompts=int(run.prompts_per_step or 0),
            samples_per_prompt=run.samples_each,
            prompt_tokens=float(run.prompt_tokens or 0),
            response_tokens=float(run.mean_response),
            max_response_tokens=float(run.max_response_tokens or 0) or None,
            length_is_guessed=not run.response_tokens,
            oversampling=float(run.oversampling or 1),
            reference=cast(Reference | None, run.reference),
            critic=self.others.get("critic"),
            teacher=self.others.get("teacher"),
            reward_model=self.others.get("reward_model"),
            rollout=Rollout(placement, self.rollout_gpus, device) if placement else None,
        )

    def modelled_seconds(self) -> Decimal | None:
        """For ratios. Work that has no tokens is taken to gain from GPUs as a language model does."""
        if step := self.step():
            return decimal(estimate_step(step).value) * (self.workload.run_steps or ONE)
        job = None if self.workload.has_steps and self.workload.step_tokens else self.training()
        return self.amount / decimal(estimate_throughput(job).value) / self.gpus if job else None

    def shortest_seconds(self) -> Decimal | None:
        """At the GPUs' peak. With no method given, only what even LoRA can't reach is sure to be wrong."""
        run = self if self.workload.method else replace(self, job=replace(self.job, method="lora"))
        if step := run.step():
            return decimal(shortest_step(step)) * (run.workload.run_steps or 0)
        job = None if run.workload.has_steps else run.training()
        return run.workload.run_tokens / decimal(peak_throughput(job)) / run.gpus if job else None

    def memory(self) -> MemoryFit | None:
        """Of the side that is the fuller, where generation has GPUs of its own."""
        if step := self.step():
            use = step_memory(step)
            sides = ((use.training, step.job.device), (use.generation, step.generator.device))
            needed, device = max(sides, key=lambda side: side[0] / side[1].memory_gib)
            fewest = None if use.fits else fewest_gpus(step)
            return MemoryFit(use.fits, decimal(needed), decimal(device.memory_gib), fewest)
        job = self.training() if self.workload.run_tokens or self.workload.has_steps else None
        if job is None or self.workload.objective == "generate":
            return None
        fits, needed = memory.fits(job), memory.memory_gib_per_gpu(job)
        return MemoryFit(
            fits, decimal(needed), decimal(job.device.memory_gib), None if fits else memory.fewest_gpus(job)
        )


def run_of(given: Assignment, phase: Phase | None = None) -> Run:
    workload, pools = given.run(phase), given.rollout_pools
    job, gpus = replace(given.job(phase), seq_len=None, setup=()), given.rollout_gpus(workload)
    device = pools.device if pools and gpus and pools.device != job.device else None
    return Run(workload, job, other_models(given, workload), gpus, device)


def other_models(given: Assignment, workload: Workload) -> dict[str, ModelShape]:
    shapes = {}
    for key, model in workload.helpers.items():
        try:
            shapes[key] = given.models[model] if model.size is None else shape_from_params(model.size)
        except TfcostError as error:
            raise TfcostError(f"`{key}`: {error.cause}", fix=error.fix, place=given.where) from None
    return shapes
