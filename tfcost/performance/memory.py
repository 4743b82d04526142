"""Memory per GPU, with all that can be sharded spread evenly."""

from bisect import bisect_left
from functools import lru_cache

from msgspec import Struct
from msgspec.structs import astuple, replace

from tfcost.base.errors import TfcostError
from tfcost.catalog.models import ModelShape
from tfcost.performance.job import GPUS_PER_NODE, Job

GIB = 2**30
MOST_GPUS = 2**17
# With no length given, only a job that can't fit even short sequences is said not to fit.
SHORT_SEQ_LEN = 512
OPTIMIZER_BYTES = {"adamw": 8, "adamw_bf16": 4, "adamw_8bit": 2, "adafactor": 4, "lion": 4, "sgd": 4}

_FROZEN_BYTES = 2.09
_QUANTIZED_BYTES = 0.53
_LOGIT_BYTES = 12  # 16-bit logits, their fp32 copy, and the gradients of both
_RUNTIME_GIB = 1.5
_FRAGMENTATION = 0.05
_LONGEST_SLICE = 8192  # a tuned stack spreads one sequence over a node, and over more to keep to this


class Memory(Struct, frozen=True):
    """GiB on each GPU."""

    weights: float
    training_state: float  # gradients and optimizer
    activations: float
    working_space: float

    @property
    def total(self) -> float:
        return float(sum(astuple(self)))


def adapter_params(model: ModelShape, rank: int, *, experts: bool = True) -> int:
    """LoRA on every linear layer: rank × (inputs + outputs) for each."""
    attention = 4 * model.hidden + 2 * model.head_dim * (model.heads + model.kv_heads)
    width = model.expert_intermediate or model.hidden
    routed = round(model.expert_params / (3 * model.hidden * width))
    dense_layers = max(0, model.layers - routed // model.experts) if model.experts else model.layers
    mlps = dense_layers * (model.hidden + model.intermediate) + experts * routed * (model.hidden + width)
    return rank * (model.layers * attention + 3 * mlps)


def memory_use(job: Job) -> Memory:
    model = job.model
    adapters = adapter_params(model, job.lora_rank, experts=job.adapts_experts)
    trained = adapters if job.trains_adapters else model.params
    weight_bytes, state_bytes = _bytes_per_trained_param(job)
    share = 0 if job.offload else 1 / job.gpus
    weights = (_frozen_bytes(job) + trained * weight_bytes) * share / GIB
    state = trained * state_bytes * share / GIB
    activations = _activation_bytes(job) / GIB
    # The largest block is held whole in 16 bits while it is gathered, cast or dequantized.
    block = 2 * max(model.vocab * model.hidden, model.active_params / model.layers) / GIB
    slack = _FRAGMENTATION * (weights + state + activations + block)
    return Memory(weights, state, activations, _RUNTIME_GIB + block + slack)


def memory_gib_per_gpu(job: Job) -> float:
    return memory_use(job).total


@lru_cache(maxsize=1024)  # workloads often differ only in their tokens
def fits(job: Job) -> bool:
    return memory_gib_per_gpu(job) <= job.device.memory_gib


def fewest_gpus(job: Job) -> int | None:
    """None when no number helps, because what can't be sharded is already too large."""
    counts = range(1, MOST_GPUS + 1)
    first = bisect_left(counts, True, key=lambda gpus: fits(replace(job, gpus=gpus)))
    return counts[first] if first < len(counts) else None


def keeps_fp32_weights(job: Job) -> bool:
    """Sharded and tuned stacks keep an fp32 copy. A stock fine-tune on one GPU trains in bf16 as loaded."""
    alone = job.method == "full" and job.gpus == 1 and not job.tuned
    in_bf16 = job.device.bf16 and job.precision != "fp16"
    return not (in_bf16 and (alone or job.optimizer == "adamw_bf16"))


def state_in_words(job: Job) -> str:
    kept = "with an fp32 copy of the weights" if keeps_fp32_weights(job) else "all in bf16"
    return f"{job.optimizer}, {kept}: {sum(_bytes_per_trained_param(job))} bytes a trained parameter"


def unquantized_experts_gib(job: Job) -> float:
    """What QLoRA's memory would grow by on each GPU if the experts stayed in 16 bits."""
    return (_FROZEN_BYTES - _QUANTIZED_BYTES) * job.model.expert_params / job.gpus / GIB


def _bytes_per_trained_param(job: Job) -> tuple[int, int]:
    """For the weight, and for its gradient and optimizer state."""
    if job.optimizer not in OPTIMIZER_BYTES:
        raise TfcostError(
            f"optimizer '{job.optimizer[:80]}' is not known", fix=f"Use one of {', '.join(OPTIMIZER_BYTES)}."
        )
    optimizer = OPTIMIZER_BYTES[job.optimizer]
    return (6, 2 + optimizer) if keeps_fp32_weights(job) else (2, 2 + min(optimizer, 4))


def _frozen_bytes(job: Job) -> float:
    model = job.model
    if job.method == "qlora":  # embeddings are not quantized, and are cast up to fp32
        return _QUANTIZED_BYTES * (model.params - model.embedding_params) + 4 * model.embedding_params
    return _FROZEN_BYTES * model.params if job.method == "lora" else 0


def _activation_bytes(job: Job) -> float:
    model, seq_len = job.model, job.seq_len or SHORT_SEQ_LEN
    layer = 34 * model.hidden
    if not job.device.flash_attention:  # the scores are stored
        layer += 5 * model.heads * seq_len
    layers = layer + 2 * model.hidden * model.layers if job.checkpointing else layer * model.layers
    split = min(job.gpus, max(GPUS_PER_NODE, seq_len / _LONGEST_SLICE)) if job.tuned else 1
    return job.micro_batch * seq_len * (layers + _LOGIT_BYTES * model.vocab) / split
