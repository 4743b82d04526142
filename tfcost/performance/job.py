"""One training job, as the throughput and memory models see it."""

from typing import Literal

from msgspec import Struct

from tfcost.catalog.devices import Device
from tfcost.catalog.models import ModelShape
from tfcost.config.campaign import Method

Precision = Literal["bf16", "fp16", "fp8"]
Stack = Literal["stock", "tuned"]

GPUS_PER_NODE = 8


def usual_gpus(model: ModelShape, method: Method) -> int:
    """One GPU for a fine-tune. For pretraining, a node for each billion active parameters."""
    return GPUS_PER_NODE * max(1, round(model.active_params / 1e9)) if method == "pretrain" else 1


class Job(Struct, frozen=True):
    model: ModelShape
    method: Method
    device: Device
    gpus: int
    seq_len: int | None = None
    precision: Precision = "bf16"
    stack: Stack | None = None
    lora_rank: int = 16
    optimizer: str = "adamw"
    micro_batch: int = 1  # sequences on one GPU at a time
    checkpointing: bool = True  # of activations
    packing: bool | None = None  # short examples are packed into sequences
    example_tokens: float | None = None  # the mean length of an example
    adapts_experts: bool = True  # in a mixture of experts, each one has its own adapter
    offload: bool = False  # training state is kept in CPU memory
    in_ratio: bool = False  # its speed only scales a figure of the same software

    @property
    def trains_adapters(self) -> bool:
        return self.method in ("lora", "qlora")

    @property
    def tunes_experts(self) -> bool:
        return self.method != "pretrain" and self.model.active_params < self.model.params

    @property
    def tuned(self) -> bool:
        """Unless told, pretraining runs on a tuned stack and fine-tuning on a stock one."""
        return self.stack == "tuned" if self.stack else self.method == "pretrain"

    @property
    def uses_fp8(self) -> bool:
        return self.precision == "fp8" and self.device.peak_fp8_tflops is not None
