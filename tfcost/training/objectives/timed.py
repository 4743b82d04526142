"""Work that a throughput doesn't time: DPO, distillation, RL, generation, and whatever gives its own time."""

from collections.abc import Iterator
from decimal import Decimal
from typing import Self

from msgspec.structs import asdict, replace

from tfcost.base import codes
from tfcost.base.errors import TfcostError
from tfcost.base.notices import Notice
from tfcost.base.quantities import ONE, ZERO, compact, duration, plain
from tfcost.base.text import Text, divisor
from tfcost.config.campaign import Phase
from tfcost.config.throughput import Figure
from tfcost.performance.objectives.notes import step_notes
from tfcost.performance.objectives.timing import PART_NAMES, estimate_step
from tfcost.training.feasible import SURE_OVERFLOW
from tfcost.training.history import past_of
from tfcost.training.model import MemoryFit, StepPart, StepTime
from tfcost.training.objectives.given_time import RunTime, given_time
from tfcost.training.objectives.runs import Run, run_of
from tfcost.training.scenario import by_factor, decimal
from tfcost.training.speed import gpu_count
from tfcost.training.storage import checkpoints
from tfcost.training.work import LOGGED_OBJECTIVES, Assignment, Work

_OVERRULED = (
    ", and that is priced. If the new one was measured, give the job that it was taken on as `measured_on`"
)


class Timed(Work):
    def __init__(self, run: Run, time: RunTime) -> None:
        super().__init__(workload := run.workload, run.job)
        self.run, self.time, self.step = run, time, run.step()
        self.pace, self.basis, self.is_scaled_from_base = time.hours, time.basis, time.outlived
        self.optimizer_steps, self.rollout_gpus = workload.run_steps, run.rollout_gpus
        self.objective = workload.objective or ("next_token" if workload.run_tokens else None)
        if workload.rollout or self.objective in ("grpo", "ppo"):
            said = workload.rollout and workload.rollout.placement
            self.placement = said or ("split" if run.rollout_gpus else "colocated")

    @classmethod
    def of(cls, given: Assignment, phase: Phase | None = None) -> Self | None:
        run = run_of(given, phase)
        time = given_time(given, phase, run) if run.workload.pace_key else _estimated(run, given.where)
        return cls(run, time) if time else None

    def hours(self, position: float = 0) -> Decimal:
        return by_factor(self.time.hours, position)

    def pace_ends(self) -> tuple[str, str]:
        if step := self.step_time():
            return f"{_seconds(step.low)} a step", f"{_seconds(step.high)} a step"
        return f"{duration(self.hours(-1))} a run", f"{duration(self.hours(1))} a run"

    def step_time(self) -> StepTime | None:
        steps, hours = self.workload.run_steps, self.time.hours
        if not steps:
            return None
        seconds, low, high = (
            decimal(float(each * 3600 / steps)) for each in (hours.value, hours.low, hours.high)
        )
        parts = _parts(self.run)
        whole = sum(parts.values())
        shares = {name: decimal(part / whole) for name, part in parts.items() if part}
        split = [StepPart(name, PART_NAMES[name], seconds * share, share) for name, share in shares.items()]
        return StepTime(seconds, low, high, self.basis, Decimal(steps), self.time.note, split)

    def working(self) -> str:
        run, step, note = self.workload, self.step_time(), self.time.note
        if run.gpu_hours:
            product: str = f"{plain(run.gpu_hours)} GPU-hours"
        elif run.samples and run.samples_per_second:
            rate = plain(run.samples_per_second, 4)
            product = f"{compact(run.samples * run.epochs)} samples ÷ {rate} a second per GPU ÷ 3,600"
        else:
            assert step is not None  # the config's check
            each = f"{plain(step.steps)} steps × {plain(step.seconds)} s ÷ 3,600 × "
            product = Text(each, gpu_count(self.gpus))
        return Text(product, "; ", note) if note else product

    def checkpoint_bytes(self) -> Decimal | None:
        """The policy and any critic. A declared size is of the whole."""
        run, saved, policy = self.workload, self.workload.checkpoints, super().checkpoint_bytes()
        if not saved or saved.size is not None:
            return policy
        if run.objective == "generate":
            return ZERO
        if run.objective != "ppo" or policy is None:
            return policy
        critic = self.run.others.get("critic", self.job.shape)
        return policy + (checkpoints.bytes_each(run, critic, self.job.method) or ZERO)

    @classmethod
    def cannot_fit(cls, given: Assignment) -> bool:
        return not given.workload.offload and _fullness(_lightest(run_of(given))) > SURE_OVERFLOW

    def _is_known_to_fit(self) -> bool:
        """It keeps its state off the GPUs, or was measured on GPUs that it filled at least as much."""
        taken = self.time.taken_on if self.time.was_measured else None
        return self.workload.offload or bool(taken and _fullness(self.run) <= _fullness(taken))

    def memory(self) -> MemoryFit | None:
        """A guessed method is judged only where the time rests on the same guess."""
        fit = self.run.memory() if self.workload.method or not self.workload.pace_key else None
        return None if fit and not fit.fits and self._is_known_to_fit() else fit

    def fits(self) -> bool | None:
        return fit.fits if (fit := self.memory()) else None

    def doubts(self, whose: str) -> Iterator[tuple[Notice, bool]]:
        run = _lightest(self.run)
        if (fit := run.memory()) and not fit.fits and not self._is_known_to_fit():
            is_sure = _fullness(run) > SURE_OVERFLOW
            more = Text("at least ", gpu_count(fit.fewest_gpus), " to train") if fit.fewest_gpus else None
            message = Text(
                f"{whose} {'' if is_sure else 'probably '}doesn't fit in memory: `{run.job.method}` under "
                f"{self.objective} takes about {plain(fit.needed_gib, 0)} GiB on a GPU that has "
                f"{plain(fit.available_gib, 0)}. It needs ",
                more or "shorter samples or more GPUs to generate",
                ", a larger GPU or a lighter method. If it does run, measure it with `tfcost calibrate`, or "
                "say `offload: true`.",
            )
            yield Notice(codes.DOES_NOT_FIT, message), is_sure
        key = self.workload.pace_key
        if key and (least := self.run.shortest_seconds()) and self.hours() * 3600 < least:
            message = Text(
                f"{whose}: `{key}` gives a run {duration(self.hours())}, and at their peak its ",
                divisor(f"{self.gpus:,}"),
                f" GPUs need {duration(least / 3600)} for its tokens, so the cost is too low. Correct it, or "
                "the amount of work.",
            )
            yield Notice(codes.THROUGHPUT_BEYOND_PEAK, message), True
        if self.time.doubt:
            yield Notice(codes.THROUGHPUT_UNKNOWN, f"{whose}: {self.time.doubt}"), True

    def warnings(self, name: str, phases: list[Work], device_before: str | None) -> Iterator[Notice]:
        run, key = self.workload, self.workload.pace_key
        if run.model and self.job.shape is None and self.objective:
            message = (
                f"{name}: the catalog lacks the model '{run.model[:200]}', so neither its memory nor its "
                "time is checked. Correct the name, or give its size as `params`."
            )
            yield Notice(codes.MODEL_UNKNOWN, message)
        if any(isinstance(each, Timed) and each.time.outlived for each in (self, *phases)):
            message = (
                f"{name}: the job changes and its time doesn't, so the figure is taken as the old job's and "
                "scaled. Give a new one, or keep its origin with `measured_on` and `measured_gpus`."
                if past_of(run)[0]
                else f"{name}: the plan shrinks its pool, so `step_time` is taken as the larger pool's and "
                "scaled. If it was taken on the smaller, say so with `measured_gpus`, or a phase's `gpus`."
            )
            yield Notice(codes.THROUGHPUT_OUTLIVED, message)
        elif (
            key
            and device_before not in (None, self.job.device)
            and not (run.measured_on and run.measured_on.gpu)
        ):
            message = (
                f"{name}: the plan changes its GPU from {device_before} to {self.job.device}, and `{key}` is "
                "read as the new one's. If it was taken on the old, say "
                f"`measured_on: {{gpu: {device_before}}}`."
            )
            yield Notice(codes.THROUGHPUT_GPU_CHANGED, message)
        for each in dict.fromkeys((self, *phases)):
            if isinstance(each, Timed) and (lag := each.time.lag):
                message = (
                    f"{name}: the work grows, and its new `{each.workload.pace_key}` gives a run "
                    f"{duration(lag.by_new_figure)}. The figure before this change would give "
                    f"{duration(lag.by_old_figure)}{_OVERRULED * lag.is_overruled}."
                )
                yield Notice(codes.TIME_BEHIND_WORK, message)
        is_whole = run.gpu_hours or (run.steps and (run.has_steps or not run.epoch_tokens))
        if is_whole and run.epochs != 1 and run.reference != "cached" and not run.samples:
            whole = "gpu_hours" if run.gpu_hours else "steps"
            yield Notice(
                codes.EPOCHS_IGNORED, f"{name}: `{whole}` is the whole run, so `epochs` doesn't multiply it."
            )

    def assumptions(self, name: str) -> Iterator[Notice]:
        run, step = self.workload, self.step_time()
        if self.time.note and self.basis == "estimated":
            yield Notice(codes.THROUGHPUT_CARRIED, Text(f"{name}: ", self.time.note, "."))
        if run.pace_key or not (step and self.step):
            return
        is_logged = run.objective in LOGGED_OBJECTIVES
        way = "Measure it with `tfcost calibrate`" if is_logged else "Time one, and give it as `step_time`"
        message = (
            f"{name}: a {run.objective} step on the {self.job.device} is estimated: {_seconds(step.seconds)} "
            f"({_seconds(step.low)} to {_seconds(step.high)}). {way}."
        )
        yield Notice(codes.THROUGHPUT_ESTIMATED, message)
        yield from (Notice(codes.THROUGHPUT_ESTIMATED, f"{name}: {note}") for note in step_notes(self.step))
        if not run.method and self.step.trains:
            yield Notice(
                codes.METHOD_ASSUMED, f"{name}: no `method` is given, so it is taken as a full fine-tune."
            )


def _seconds(value: Decimal) -> str:
    return f"{plain(value, 0 if value >= 100 else 1 if value >= 1 else 3)} s"


def _parts(run: Run) -> dict[str, float]:
    """The estimate's seconds. Cached reference scores are paid for once, so each epoch has its share."""
    if not (step := run.step()):
        return {}
    estimate = estimate_step(step)
    once = estimate.once_s / float(max(ONE, run.workload.epochs))
    return asdict(replace(estimate.parts, reference=estimate.parts.reference + once))


def _estimated(run: Run, place: str) -> RunTime | None:
    if run.job.shape is None or run.workload.precision == "fp32":
        lack = "the estimator doesn't cover fp32" if run.job.shape else "no model to estimate one from"
        fix = "Give `step_time`, such as 90s" + ("." if run.job.shape else ", or `model` or `params`.")
        raise TfcostError(f"has no step time, and {lack}", fix=fix, place=place)
    if not (step := run.step()):
        return None
    estimate = estimate_step(step)
    scale = sum(_parts(run).values()) / estimate.value
    seconds = Figure(*(decimal(each * scale) for each in (estimate.value, estimate.low, estimate.high)))
    return RunTime(seconds.times((run.workload.run_steps or ONE) / 3600), "estimated")


def _lightest(run: Run) -> Run:
    """With a time and no method, it may be QLoRA."""
    is_open = run.workload.pace_key and not run.workload.method
    return replace(run, job=replace(run.job, method="qlora")) if is_open else run


def _fullness(run: Run) -> Decimal:
    return fit.needed_gib / fit.available_gib if (fit := run.memory()) else ZERO
