"""The keys that say what a run does and how much of it. A workload, a phase and `measured_on` share them."""

from decimal import Decimal
from typing import Any, ClassVar, Literal, Self

from tfcost.base.quantities import parse_number
from tfcost.config.ranges import HoursRange, PositiveRange
from tfcost.config.values import Amount, Count, Positive, Section

Method = Literal["pretrain", "full", "lora", "qlora"]
Objective = Literal["next_token", "dpo", "distill", "grpo", "ppo", "generate"]
Placement = Literal["colocated", "split", "async"]
Precision = Literal["bf16", "fp16", "fp8", "fp32"]
Stack = Literal["stock", "tuned"]

MODEL_KEYS = ("model", "params", "active_params", "layers", "hidden")
HELPER_KEYS = ("critic", "teacher", "reward_model")
# Those of a step that is more than next-token training.
STEP_KEYS = (
    *("prompts_per_step", "samples_per_prompt", "prompt_tokens", "response_tokens", "max_response_tokens"),
    *("oversampling", "reference", *HELPER_KEYS, "rollout"),
)
PACE_KEYS = ("step_time", "gpu_hours", "samples_per_second")  # each gives the time without a throughput
# How the software is set up. A figure is scaled for those that slow its job, and gains nothing from the rest.
SETUP_KEYS = ("precision", "offload", "stack", "packing", "micro_batch", "activation_checkpointing")
NO_MODEL = "none"
# What it means to leave these out. `measured_on` has to say so, or a key that is added later looks measured.
SETUP_LEFT_OUT = {"precision": "bf16", "offload": "false"}  # the others' defaults are their slow ends
_UNAIDED = {"oversampling": "1", "reward_model": NO_MODEL}
_RL = _UNAIDED | {"rollout": {"placement": "colocated"}}
WHEN_LEFT_OUT: dict[str | None, dict[str, Any]] = {
    "dpo": {"reference": "true"},
    "distill": {"reference": "false"},
    "grpo": {"reference": "false", **_RL},
    "ppo": {"reference": "true", **_RL},
    "generate": {**_UNAIDED},
}
_REFERENCES = {"true": "yes", "yes": "yes", "false": "no", "no": "no", "cached": "cached"}


class Reference(str):
    """Whether a step runs a reference model: true, false or cached."""

    SCHEMA: ClassVar[dict[str, Any]] = {"enum": [True, False, *_REFERENCES]}

    @classmethod
    def parse(cls, typed: object) -> Self:
        if not (isinstance(typed, str) and typed.lower() in _REFERENCES):
            raise ValueError("must be one of true, false, cached")
        return cls(_REFERENCES[typed.lower()])


class OtherModel(str):
    """A catalog name, the path of a config.json, or a size such as 7B."""

    SCHEMA: ClassVar[dict[str, Any]] = {"type": ["string", "number"]}

    @classmethod
    def parse(cls, typed: object) -> Self:
        if not (isinstance(typed, str) and typed.strip()):
            raise ValueError("expected a model's name, or a size such as 7B")
        return cls(typed.strip())

    @property
    def size(self) -> Decimal | None:
        try:
            return parse_number(self)
        except ValueError:
            return None


class Rollout(Section, frozen=True):
    """Where responses are generated. `gpus` and `pool` only generate, and are beside the workload's."""

    placement: Placement | None = None  # left out, it is `split` with GPUs of its own, and else `colocated`
    gpus: Count | None = None  # GPUs that only generate, on top of the workload's
    pool: str | tuple[str, ...] = ()  # address patterns of their pools

    def __post_init__(self) -> None:
        if self.placement == "colocated" and self.is_apart:
            raise ValueError("`colocated` has no GPUs of its own: use `split` or `async`, or leave them out")

    @property
    def is_apart(self) -> bool:
        return bool(self.gpus or self.pool)


class JobKeys(Section, frozen=True, kw_only=True):
    """All that the time of a step depends on, but for the GPUs."""

    model: str | None = None  # a catalog name, or the path of a Hugging Face folder or config.json
    params: Positive | None = None  # the model's size, in place of `model`
    active_params: Positive | None = None  # in a mixture of experts, those that one token uses
    layers: Count | None = None  # the depth of a model that is given by `params`
    hidden: Count | None = None  # its width
    method: Method | None = None  # which weights are trained
    objective: Objective | None = None  # what a step does. Left out, it is next-token training

    batch_size: Count | None = None  # sequences in a step, over all GPUs
    seq_len: Count | None = None  # tokens in a sequence

    prompts_per_step: Count | None = None  # prompts, or DPO pairs, in a step
    samples_per_prompt: Count | None = None  # responses to each prompt. A DPO pair is two
    prompt_tokens: Amount | None = None  # the mean length of a prompt
    response_tokens: Positive | None = None  # the mean length of a response
    max_response_tokens: Count | None = None  # the limit on a response
    oversampling: Positive | None = None  # samples generated for each one that is trained on
    reference: Reference | None = None  # `true`, `false` or `cached`. Left out, DPO and PPO have one
    critic: OtherModel | None = None  # PPO's critic, by name or size. Left out, it is the model's size
    teacher: OtherModel | None = None  # the same, for distillation's teacher
    reward_model: OtherModel | None = None  # the same, for a reward model or a judge, or `none`
    rollout: Rollout | None = None  # where responses are generated

    def __post_init__(self) -> None:
        for key in ("active_params", "layers", "hidden"):
            if getattr(self, key) and not self.params:
                raise ValueError(f"`{key}` needs `params`")
        if self.oversampling and self.oversampling < 1:
            raise ValueError("`oversampling` must be 1 or more")
        for key in ("prompt_tokens", "response_tokens", "max_response_tokens"):
            if (getattr(self, key) or 0) > LONGEST_SAMPLE:
                raise ValueError(f"`{key}` is of one sample, and can be at most {LONGEST_SAMPLE:,}")

    def stated(self, keys: tuple[str, ...]) -> dict[str, Any]:
        return {key: value for key in keys if (value := getattr(self, key)) is not None}

    @property
    def helpers(self) -> dict[str, OtherModel]:
        named = self.stated(HELPER_KEYS).items()
        return {key: model for key, model in named if (key, model) != ("reward_model", NO_MODEL)}


LONGEST_SAMPLE = 2**24


class WorkKeys(JobKeys, frozen=True, kw_only=True):
    """With how much there is to do, and any time that is known for it."""

    tokens: PositiveRange | None = None  # tokens in one epoch, or a range
    examples: Count | None = None  # examples, prompts or pairs in one epoch
    tokens_per_example: Positive | None = None  # their mean length
    steps: Count | None = None  # steps in the whole run, so `epochs` doesn't multiply them
    samples: Positive | None = None  # samples in an epoch, for work that has no tokens
    packing: bool | None = None  # whether short examples are packed into sequences, and not padded

    step_time: HoursRange | None = None  # the time of a step, or a range, in place of the estimate
    gpu_hours: PositiveRange | None = None  # those of a whole run, or a range
    samples_per_second: PositiveRange | None = None  # on one GPU, or a range

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.stated(PACE_KEYS)) > 1:
            raise ValueError("give only one of `step_time`, `gpu_hours` and `samples_per_second`")

    @property
    def pace_key(self) -> str | None:
        return next(iter(self.stated(PACE_KEYS)), None)
