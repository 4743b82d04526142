"""How large a checkpoint is, how many a run writes, and how long each stops the GPUs."""

from decimal import Decimal
from math import ceil

from tfcost.base.quantities import BYTES_PER_GIB, ONE
from tfcost.catalog.models import ModelShape
from tfcost.config.campaign import Method
from tfcost.config.workloads import Workload
from tfcost.inventory.facts import FileSystem
from tfcost.performance.memory import OPTIMIZER_BYTES, adapter_params

USUAL_INTERVAL_HOURS = ONE
# The default overhead holds this much for saves. Slower saves are added to it.
STALL_IN_DEFAULT_OVERHEAD = Decimal("0.05")
_DUST = Decimal("5e-10")
_PURE_16_BIT = ("adamw_bf16", "adamw_8bit")


def bytes_each(workload: Workload, shape: ModelShape | None, method: Method) -> Decimal | None:
    """None when none are declared, or nothing tells their size."""
    saved = workload.checkpoints
    if saved and saved.size is not None:
        return saved.size * BYTES_PER_GIB
    if not (saved and shape):
        return None
    adapters = method in ("lora", "qlora")
    trained = adapter_params(shape, int(workload.lora_rank)) if adapters else shape.params
    if saved.bytes_per_param:
        return trained * saved.bytes_per_param
    if saved.weights_only:
        return Decimal(trained * (4 if adapters else 2))
    weights = 4 if adapters else 2 if workload.optimizer in _PURE_16_BIT else 6
    return Decimal(trained * (weights + OPTIMIZER_BYTES[workload.optimizer]))


def write_hours(workload: Workload, size_bytes: Decimal | None, volume: FileSystem | None) -> Decimal | None:
    if workload.checkpoints and workload.checkpoints.write_time:
        return Decimal(workload.checkpoints.write_time)
    if size_bytes and volume and volume.write_mb_per_second:
        return size_bytes / (volume.write_mb_per_second * 10**6) / 3600
    return None


def interval_hours(workload: Workload, full_run_hours: Decimal, steps: Decimal | None) -> Decimal | None:
    """Training time between saves. None when it never saves."""
    saved = workload.checkpoints
    if saved and saved.count is not None:
        return full_run_hours / saved.count if saved.count else None
    if saved and saved.every_steps and steps:
        return full_run_hours * saved.every_steps / steps
    return Decimal(saved.every) if saved and saved.every else USUAL_INTERVAL_HOURS


def saves_in(run_hours: Decimal, interval: Decimal | None) -> int:
    """A run ends with a save. The allowance keeps a quotient of 40.000…01 from counting as 41."""
    return max(1, ceil(run_hours / interval - _DUST)) if interval else 0
