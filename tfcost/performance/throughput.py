"""Tokens a second per GPU: the time that one token spends in arithmetic, in memory and between GPUs."""

from math import hypot, inf, log2, pow

from msgspec import Struct
from msgspec.structs import replace

from tfcost.catalog.models import ModelShape
from tfcost.performance.batching import batch_of
from tfcost.performance.constants import Constants, bundled_fit
from tfcost.performance.job import Job

TERA, GIGA = 1e12, 1e9
_STATE_BYTES = {"pretrain": 16, "full": 16, "lora": 2, "qlora": 0.5}
# An unfused 16-bit attention score or logit is written or read about ten times in a step.
_UNFUSED_BYTES = 20
_ORDINARY_LENGTH = 8192
# Most published fp8 runs are a vendor's best, so the fitted `fp8_gain` holds that tuning too. This one is of
# the format alone: it gives the 1.16× to 1.36× of the jobs in fixtures/runs that ran in both precisions.
_PAIRED_FP8_GAIN = 1 / 3


class Estimate(Struct, frozen=True):
    """Tokens a second per GPU, with an 80% interval."""

    value: float
    low: float
    high: float


class TokenTime(Struct, frozen=True):
    """The work that one token takes, and the seconds that each part of it keeps a GPU."""

    flops: float
    bytes_moved: float
    arithmetic_s: float
    memory_s: float
    launch_s: float
    communication_s: float
    offload_s: float = 0
    padding_s: float = 0

    @property
    def total_s(self) -> float:
        on_gpu = self.arithmetic_s + self.memory_s
        return on_gpu + self.launch_s + self.communication_s + self.offload_s + self.padding_s


def estimate_throughput(job: Job) -> Estimate:
    fit = bundled_fit()
    value = 1 / token_time(job, fit.constants).total_s
    interval = fit.interval_of(job)
    return Estimate(value, value * interval.low, min(value * interval.high, peak_throughput(job)))


def speed_ratio(old: Job, new: Job) -> float:
    """How many times as fast the same software runs `new`."""
    before, after = (estimate_throughput(replace(each, in_ratio=True)).value for each in (old, new))
    return after / before


def peak_throughput(job: Job) -> float:
    """No software passes this: only the weights' arithmetic, at the job's precision."""
    tflops = (job.uses_fp8 and job.device.peak_fp8_tflops) or job.device.peak_16bit_tflops
    return tflops * TERA / ((4 if job.trains_adapters else 6) * job.model.active_params)


def token_time(job: Job, k: Constants) -> TokenTime:
    batch = batch_of(job)
    weights, attention = _flops(job, k, batch.seq_len)
    as_16bit, sustained = weights / _fp8_speed_up(job, k), _sustained_flops(job, k)
    arithmetic = as_16bit / sustained + attention / min(sustained, _attention_cap(job, k, batch.seq_len))

    moved = (as_16bit + attention) / k.flops_per_byte + _activation_bytes(job, k, batch.seq_len)
    moved += _batch_bytes(job, k) / batch.slots
    memory = moved / (job.device.bandwidth_gb_s * GIGA)

    # Python queues kernels while the GPU works, so the slower of the two sets most of the pace.
    queueing = 0 if job.tuned else k.launch_seconds * job.model.layers / batch.slots
    alone = hypot(arithmetic + memory, queueing)
    launch = alone - arithmetic - memory if queueing else 0

    communication = alone * _communication_share(job, k)
    offload = _state_bytes(job) / job.gpus / batch.slots / (k.offload_gb_s * GIGA) if job.offload else 0
    padding = (alone + communication + offload) * (batch.slots_per_token - 1)
    return TokenTime(weights + attention, moved, arithmetic, memory, launch, communication, offload, padding)


def attended_tokens(model: ModelShape, seq_len: float) -> float:
    """The earlier tokens that one token meets on average, summed over the layers."""
    window = min(model.window, seq_len)
    full_layers = model.layers - model.windowed_layers - model.recurrent_layers
    return full_layers * seq_len / 2 + model.windowed_layers * window * (1 - window / seq_len / 2)


def _flops(job: Job, k: Constants, seq_len: float) -> tuple[float, float]:
    """In the weights, two a parameter for each pass; and in attention."""
    model, flash = job.model, job.device.flash_attention
    # Checkpointing activations repeats the forward pass, or on a tuned stack a part of it.
    repeated = (k.tuned_recompute if job.tuned and flash else 1) if job.checkpointing else 0
    forward = 2 * (1 + repeated)
    weights = (forward + (2 if job.trains_adapters else 4)) * model.active_params
    # Without flash attention, the scores that the mask drops are computed too.
    met = attended_tokens(model, seq_len) if flash else model.layers * seq_len
    return weights, 2 * (forward + 5) * model.heads * model.head_dim * met


def _sustained_flops(job: Job, k: Constants) -> float:
    """A device throttles, and the more so the fewer watts it has for each TFLOPS of its peak."""
    device = job.device
    tflops_per_watt = device.peak_16bit_tflops / device.tdp_w if device.tdp_w else 0
    kernels = 1 if device.cuda and device.flash_attention else k.other_kernels
    return device.peak_16bit_tflops * TERA * k.efficiency * kernels / (1 + k.throttling * tflops_per_watt)


def _attention_cap(job: Job, k: Constants, seq_len: float) -> float:
    """Stock kernels were written for the A100. Longer sequences fill later cards, and get newer kernels."""
    if job.tuned:
        return inf
    return k.stock_attention_tflops * TERA * pow(max(1, seq_len / _ORDINARY_LENGTH), k.long_attention_gain)


def _fp8_speed_up(job: Job, k: Constants) -> float:
    if not job.uses_fp8:
        return 1
    headroom = (job.device.peak_fp8_tflops or 0) / job.device.peak_16bit_tflops - 1
    gain = _PAIRED_FP8_GAIN if job.in_ratio else k.fp8_gain
    return 1 + gain * min(1, headroom)  # no run shows what a peak beyond double would add


def _activation_bytes(job: Job, k: Constants, seq_len: float) -> float:
    model = job.model
    per_width = k.activation_bytes + k.expert_bytes * (1 - model.active_params / model.params)
    scores = 0 if job.device.flash_attention else model.layers * model.heads * seq_len
    logits = 0 if job.tuned else model.vocab
    return per_width * model.layers * model.hidden + _UNFUSED_BYTES * (scores + logits)


def _batch_bytes(job: Job, k: Constants) -> float:
    """Work on the weights themselves, which the tokens of a micro-batch share."""
    model = job.model
    # A stock stack handles every expert for each micro-batch, however few tokens reach it: it loops over
    # them, merges their adapters, or gathers their shards. A tuned one keeps them in place and sends tokens.
    idle = 0 if job.tuned else k.idle_expert_bytes * (model.params - model.active_params)
    if job.method == "qlora":
        return idle + k.dequantize_bytes * model.params
    return idle + (0 if job.tuned or job.trains_adapters else k.update_bytes * model.params)


def _state_bytes(job: Job) -> float:
    return _STATE_BYTES[job.method] * job.model.params


def state_gpus(job: Job) -> float:
    """The GPUs that the weights and the optimizer's state would fill. Above one, they must be sharded."""
    return _state_bytes(job) / (job.device.memory_gib * 2**30)


def _communication_share(job: Job, k: Constants) -> float:
    link_loss = k.fast_link_loss
    # PCIe tells once the state is sharded. Adapters' gradients are small, and a tuned stack hides the rest.
    if not (job.device.fast_link or job.tuned):
        link_loss += k.slow_link_loss * min(1, state_gpus(job))
    return link_loss * log2(job.gpus)
