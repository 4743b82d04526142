"""The `workloads`, `cluster` and `extras` sections."""

from decimal import Decimal
from typing import Any, Literal

from msgspec.structs import replace

from tfcost.base.quantities import ZERO
from tfcost.config.campaign import Campaign, MeasuredOn, Phase
from tfcost.config.ranges import HoursRange, MoneyRange, ShareRange, figure_of
from tfcost.config.storage import Checkpoints, Dataset
from tfcost.config.throughput import Figure, Throughput
from tfcost.config.values import (
    Amount,
    Count,
    Day,
    Hours,
    Positive,
    PositiveShare,
    Ratio,
    Section,
    UnitCost,
)
from tfcost.config.work import (
    MODEL_KEYS,
    PACE_KEYS,
    SETUP_KEYS,
    SETUP_LEFT_OUT,
    STEP_KEYS,
    WHEN_LEFT_OUT,
    JobKeys,
    Precision,
    Stack,
    WorkKeys,
)

ExtraKind = Literal["data_preparation", "labelling", "evaluation", "other"]

FIGURE_KEYS = ("measured_throughput", "throughput", "job_throughput")  # the first wins
_MODEL_KEYS = ("model", "params", "active_params")
_ORIGIN_KEYS = ("measured_gpus", "measured_on")
SPEED_KEYS = (*FIGURE_KEYS, *PACE_KEYS, *_ORIGIN_KEYS, "scaling_efficiency")
# Each is a way to say how much there is to do, so a phase that gives one drops the workload's others.
_AMOUNT_KEYS = ("tokens", "examples", "steps", "samples")
# With only a limit given, the mean: published GRPO steps have 0.48 at the median, and 0.18 to 0.8 in most.
USUAL_SHARE_OF_LIMIT = Decimal("0.5")
# A flag wins over the file, so setting one of these keys must remove its rivals, which sit beside it.
RIVAL_KEYS = {
    "throughput": ("job_throughput", "measured_throughput", "measured_gpus", "measured_on"),
    "model": ("params", "active_params", "layers", "hidden"),
    "params": ("model", "active_params", "layers", "hidden"),
    "runs": ("phases", "preset"),
    "lifetime": ("utilization", "shared"),
}


class Workload(WorkKeys, frozen=True):
    """One model to train.

    Its size is `tokens` an epoch, else `examples` × `tokens_per_example`, else `steps` × `batch_size` ×
    `seq_len`. Its speed is `measured_throughput`, else `throughput` or `job_throughput`, else an estimate.
    Another `objective` counts `steps` of `prompts_per_step`. `step_time`, `gpu_hours` or `samples` with
    `samples_per_second` give the time outright.
    """

    name: str | None = None  # shown in reports, and matched by `budget.workloads`
    # what the training is for. It affects only the notes
    goal: Literal["style", "format", "task", "domain", "knowledge"] | None = None
    epochs: Positive = Positive(1)  # passes over the data
    alongside: str | None = None  # the workload that it runs beside

    throughput: Throughput | None = None  # tokens a second per GPU: `2000`, `[1500, 3000]` or `{H100: 2000}`
    job_throughput: Throughput | None = None  # the same, for all the job's GPUs together
    measured_throughput: Throughput | None = None  # per GPU, as `tfcost calibrate` writes it. It wins
    measured_gpus: Count | None = None  # how many GPUs the given figure was taken on
    measured_on: MeasuredOn | None = None  # the job that it was taken on
    scaling_efficiency: PositiveShare | None = None  # what is left of that figure on `gpus`

    pool: str | tuple[str, ...] = ()  # address patterns of the pools to run on
    gpus: Count | None = None  # GPUs for one run. Left out, it takes them all
    precision: Precision = "bf16"  # the number format
    stack: Stack | None = None  # the kind of training software
    # it sets memory and checkpoint size
    optimizer: Literal["adamw", "adamw_bf16", "adamw_8bit", "adafactor", "lion", "sgd"] = "adamw"
    lora_rank: Count = Count(16)  # the adapter's rank
    micro_batch: Count = Count(1)  # sequences on a GPU at once
    activation_checkpointing: bool = True  # whether activations are recomputed
    offload: bool = False  # whether training state is kept in CPU memory

    overhead: Ratio | None = None  # evaluation and checkpoint writes, as a share of training time
    campaign: Campaign = Campaign()  # all the runs that it takes
    checkpoints: Checkpoints | None = None  # what a run saves
    dataset: Dataset | None = None  # the training data

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.throughput and self.job_throughput:
            raise ValueError("give only one of `throughput` and `job_throughput`")
        phases = self.campaign.phases
        for number, phase in enumerate(phases, start=1):
            try:
                own = self.in_phase(phase) if phase.own_keys else None
            except ValueError as error:
                raise ValueError(f"in phase {number}, it {error}".replace("it `", "`")) from None
            if own and own.rollout != self.rollout and own.rollout and own.rollout.pool != self.rollout_pool:
                raise ValueError(f"phase {number} has its own `rollout.pool`; name it on the workload")
        # Its phases may hold what it lacks itself.
        if (fault := self.fault) and not (phases and all(phase.own_keys for phase in phases)):
            raise ValueError(fault)

    @property
    def fault(self) -> str | None:
        """Why it doesn't describe a run by itself."""
        if self.samples_per_second and not self.samples:
            return "needs `samples` beside `samples_per_second`"
        if self.samples and not self.pace_key:
            return "needs `samples_per_second` (on one GPU) beside `samples`"
        if fault := self._fault_of_step() if self.has_steps else self._fault_of_tokens():
            return fault
        if self.step_time and not self.run_steps:
            return "needs `steps` beside `step_time`"
        if self.checkpoints and self.checkpoints.every_steps and not self.run_steps:
            return "`checkpoints.every_steps` needs `steps`, or `batch_size` and `seq_len`"
        return None

    def _fault_of_tokens(self) -> str | None:
        if stray := self.stated(STEP_KEYS):
            return f"needs an `objective` for `{next(iter(stray))}`: dpo, distill, grpo, ppo or generate"
        if self.run_tokens or self.pace_key:
            return None
        return (
            "needs a token budget: give `tokens` (or --tokens), `examples` and `tokens_per_example`, "
            "or `steps`, `batch_size` and `seq_len`. Work with no tokens takes `gpu_hours`"
        )

    def _fault_of_step(self) -> str | None:
        name = self.objective
        if self.critic and name != "ppo":
            return f"has a `critic`, which {name} doesn't: use `objective: ppo`, or leave it out"
        generates = self.rollout if name == "distill" else name != "dpo"
        if not generates and (self.rollout or (self.oversampling or 1) > 1):
            return f"generates nothing under {name}: leave out `rollout` and `oversampling`"
        if name == "generate" and self.rollout and self.rollout.is_apart:
            return "generates on all its GPUs: give `gpus` and `pool` on the workload, not under `rollout`"
        if self.pace_key:
            return None
        if not self.prompts_per_step:
            return f"needs `prompts_per_step` for {name}, or a `step_time`"
        if not self.mean_response:
            return f"needs `response_tokens` (the mean) or `max_response_tokens` for {name}, or a `step_time`"
        return None if self.run_steps else "needs `steps`, or the number of prompts as `examples`"

    def in_phase(self, phase: Phase) -> "Workload":
        """One full-size run, with a phase's own keys laid over the workload's."""
        own, dropped = phase.own_keys, set[str]()
        if phase.model or phase.params:
            dropped |= {*MODEL_KEYS}
        if phase.objective and phase.objective != (self.objective or "next_token"):
            dropped |= {*SPEED_KEYS, *_NOT_UNDER.get(phase.objective, ())}
        if own.keys() & _AMOUNT_KEYS:
            dropped |= {*_AMOUNT_KEYS}
        if phase.throughput or phase.pace_key:
            dropped |= {*SPEED_KEYS}
            own["measured_on"] = phase.measured_on
        if phase.rollout and phase.rollout.gpus and not phase.rollout.pool:
            own["rollout"] = replace(phase.rollout, pool=self.rollout_pool)
        return replace(self, **dict.fromkeys(dropped) | own, campaign=Campaign())

    @property
    def rollout_pool(self) -> str | tuple[str, ...]:
        return self.rollout.pool if self.rollout else ()

    @property
    def generates_apart(self) -> bool:
        """Some run of it has GPUs that only generate."""
        return any(each.rollout and each.rollout.is_apart for each in (self, *self.campaign.phases))

    @property
    def has_steps(self) -> bool:
        """Its step is more than next-token training."""
        return self.objective not in (None, "next_token")

    @property
    def is_plain(self) -> bool:
        """Next-token training whose time comes from a throughput."""
        by_throughput = self.measured_throughput or not self.pace_key
        return bool(not self.has_steps and self.run_tokens and by_throughput)

    @property
    def mean_response(self) -> Decimal:
        return Decimal(self.response_tokens or (self.max_response_tokens or 0) * USUAL_SHARE_OF_LIMIT)

    @property
    def samples_each(self) -> int:
        return int(self.samples_per_prompt or (2 if self.objective == "dpo" else 1))

    @property
    def step_tokens(self) -> Decimal:
        """Those of the samples that a step keeps, prompts included. Zero if they aren't known."""
        if not self.has_steps:
            return Decimal((self.batch_size or 0) * (self.seq_len or 0))
        length = self.mean_response and self.mean_response + (self.prompt_tokens or 0)
        return (self.prompts_per_step or 0) * self.samples_each * length

    @property
    def figures(self) -> list[Throughput]:
        return [given for key in FIGURE_KEYS if (given := getattr(self, key))]

    def at_throughput(self, throughput: Throughput) -> "Workload":
        """With a figure for the job as it now stands. What was said of the old one would scale it again."""
        return replace(self, **dict.fromkeys(SPEED_KEYS) | {"throughput": throughput})

    def setup_unlike(self, other: JobKeys) -> dict[str, Any]:
        """`other`'s keys for how the software is set up, where both state one and they differ."""
        theirs = other.stated(SETUP_KEYS).items()
        return {key: value for key, value in theirs if getattr(self, key) not in (None, value)}

    @property
    def time_is_measured(self) -> bool:
        """The user says what its given time was taken on."""
        times = self.stated(PACE_KEYS).values()
        return bool(self.stated(_ORIGIN_KEYS)) and not any(each.is_declared for each in times)

    @property
    def epoch_tokens(self) -> Decimal:
        """Zero when the budget is given in steps."""
        return Decimal(self.tokens or (self.examples or 0) * (self.tokens_per_example or 0))

    @property
    def run_tokens(self) -> Decimal:
        if self.has_steps:
            return (self.run_steps or ZERO) * self.step_tokens
        return self.epoch_tokens * self.epochs or (self.steps or 0) * self.step_tokens

    @property
    def uncertain_tokens(self) -> Figure | None:
        """Where `tokens` is a range, and a run's time follows it."""
        by_steps = self.step_tokens and not self.gpu_hours and not (self.has_steps and self.steps)
        return (
            figure_of(self.tokens)
            if getattr(self.tokens, "ends", None) and self.tokens and (self.is_plain or by_steps)
            else None
        )

    @property
    def run_steps(self) -> Decimal | None:
        if not self.has_steps:
            return self.run_tokens / self.step_tokens if self.step_tokens else self.steps
        if self.steps or not self.prompts_per_step:
            return self.steps
        if self.tokens and self.step_tokens:
            return self.tokens * self.epochs / self.step_tokens
        return self.examples and self.examples * self.epochs / self.prompts_per_step


_ONLY_GENERATING = ("rollout", "oversampling")
_NOT_UNDER = {
    "next_token": STEP_KEYS,
    "dpo": ("critic", "teacher", "reward_model", "samples_per_prompt", *_ONLY_GENERATING),
    "distill": ("critic", "reward_model", *_ONLY_GENERATING),
    "grpo": ("critic", "teacher"),
    "ppo": ("teacher",),
    "generate": ("critic", "teacher", "rollout"),
}


def keep_measured_jobs(in_file: Any, with_flags: Any) -> list[tuple[int, int | None]]:
    """Flags that change a job but not its throughput leave the figure with the job in the file.

    Both are the `workloads` section as it was typed, and `measured_on` is filled in on the second. Returns
    the numbers of each workload, and phase, that had said nothing of a figure's origin until then.
    """
    filled = []
    for number, (old, new) in _pairs(in_file, with_flags):
        campaigns = (each.get("campaign") for each in (old, new))
        phases = _pairs(*(c.get("phases") if isinstance(c, dict) else None for c in campaigns))
        for phase, (was, now) in ((None, (old, new)), *phases):
            had_origin = now.keys() & _ORIGIN_KEYS
            _keep_job(was, now, old, new)
            if now.keys() & _ORIGIN_KEYS and not had_origin:
                filled.append((number, phase))
    return filled


def mark_declared(workloads: tuple[Workload, ...], filled: list[tuple[int, int | None]]) -> None:
    """A time with an origin counts as measured, which the origins that were `filled` in don't make it."""
    for number, phase in filled:
        job = workloads[number] if phase is None else workloads[number].campaign.phases[phase]
        for time in job.stated(PACE_KEYS).values():
            time.is_declared = True


def _pairs(old: Any, new: Any) -> list[tuple[int, tuple[dict[str, Any], dict[str, Any]]]]:
    pairs = zip(old, new, strict=False) if isinstance(old, list) and isinstance(new, list) else ()
    return [(n, pair) for n, pair in enumerate(pairs) if all(isinstance(each, dict) for each in pair)]


def _keep_job(old: dict[str, Any], new: dict[str, Any], *workloads: dict[str, Any]) -> None:
    """`old` and `new` are the two workloads themselves, or a phase of each."""
    keys = (*FIGURE_KEYS, *PACE_KEYS)
    figures, said = [new.get(key) for key in keys], new.get("measured_on", {})
    if any(figures) and figures == [old.get(key) for key in keys] and isinstance(said, dict):
        if "step_time" in new and new is workloads[1] and old.get("gpus", new.get("gpus")) != new.get("gpus"):
            new.setdefault("measured_gpus", old["gpus"])
        was, now = job_keys(workloads[0], old), job_keys(workloads[1], new)
        if was != now:
            new["measured_on"] = job_keys(was, said) | said


def job_keys(*layers: dict[str, Any]) -> dict[str, Any]:
    """Those of `measured_on` that typed sections give. A later one wins, and names a model as a whole."""
    job: dict[str, Any] = {}
    for layer in layers:
        if layer.keys() & _MODEL_KEYS:
            job = {key: value for key, value in job.items() if key not in _MODEL_KEYS}
        keys = (*_MODEL_KEYS, "method", "seq_len", "objective", *STEP_KEYS, *SETUP_KEYS)
        job |= {key: layer[key] for key in (*keys, *["batch_size"] * ("step_time" in layer)) if key in layer}
    implied = WHEN_LEFT_OUT.get(str(job.get("objective")), {}) | SETUP_LEFT_OUT
    return job | {key: value for key, value in implied.items() if key not in job}


class Cluster(Section, frozen=True):
    """How the infrastructure lives: for a `lifetime`, at a `utilization`, or `shared` with others."""

    start: Day | None = None  # the day that it comes up, for dates and the spend by month
    lifetime: HoursRange | None = None  # how long it lives, or a range
    utilization: ShareRange | None = None  # or the share of its time that jobs hold it, or a range
    shared: bool = False  # or whether others use it too, so that only the workloads' costs count
    autoscaled: bool = False  # whether GPU pools fall to `min` when idle, and may grow to `max`
    setup: Hours | None = None  # the time before the first run
    deadline: Hours | None = None  # the time from the start of data preparation to the end of evaluation
    failure_rate: Amount | None = None  # stops per thousand days of eight GPUs
    interruption_rate: Ratio | None = None  # the share of spot instances reclaimed in a month
    restart: Hours | None = None  # the time from a stop until training goes on

    def __post_init__(self) -> None:
        if sum(map(bool, (self.lifetime, self.utilization, self.shared))) > 1:
            raise ValueError("give only one of `lifetime`, `utilization` and `shared`")


class Extra(Section, frozen=True):
    """A cost outside AWS: a `cost`, or `hours` or `examples` at a `rate`. `duration` is calendar time."""

    name: str  # shown in reports
    kind: ExtraKind | None = None  # left out, it is read from the name
    cost: MoneyRange | None = None  # a sum that is paid once, or a range
    monthly: MoneyRange | None = None  # a sum for each month of the total
    per_run: MoneyRange | None = None  # a sum for every run, whatever its size
    hours: Amount | None = None  # hours of work, at `rate`
    examples: Amount | None = None  # or examples, at `rate`
    rate: UnitCost | None = None  # the price of one
    duration: Hours | None = None  # the calendar time that it adds

    def __post_init__(self) -> None:
        amounts = sum(given is not None for given in (self.cost, self.hours, self.examples))
        only_recurs = not amounts and self.rate is None and (self.monthly, self.per_run) != (None, None)
        if not only_recurs and (amounts != 1 or (self.cost is None) == (self.rate is None)):
            raise ValueError(
                "give `cost`, or `hours` and `rate`, or `examples` and `rate`; or `monthly` or `per_run`"
            )

    @property
    def purpose(self) -> ExtraKind:
        name = self.name.lower()
        named = (kind for kind, words in _WORDS_OF_KIND.items() if any(word in name for word in words))
        return self.kind or next(named, "other")


_WORDS_OF_KIND: dict[ExtraKind, tuple[str, ...]] = {
    "evaluation": ("eval",),
    "labelling": ("label", "annotat"),
    "data_preparation": ("data", "clean", "curat"),
}
