"""One steady rate from a log: its warm-up and its pauses are left out, since the bill counts them apart."""

import re
from itertools import accumulate, groupby
from statistics import median

from msgspec import Struct

from tfcost.base.errors import TfcostError
from tfcost.performance.logs import deepspeed, megatron, nemo, torchtitan, torchtune, trainer, verl, wandb
from tfcost.performance.logs.model import Given, PostTraining, Reading, Window

# A framework's own lines come before those of what it is built on.
READERS = (verl.read, torchtitan.read, torchtune.read, nemo.read, megatron.read, trainer.read, deepspeed.read)
WARM_UP_SHARE = 0.1
_PAUSE = 0.5  # a window this much slower than the median held a checkpoint or an evaluation
_LONGEST_PAUSE = 2  # in windows: a save, then an evaluation. More in a row are slow training.
_UNSTEADY = 1.15
_PLAUSIBLE = (0.01, 1e9)
_COLOUR = re.compile(r"\x1b\[[0-9;]{0,30}[A-Za-z]")


class Measurement(Struct, frozen=True, kw_only=True):
    """`value`, `slowest` and `fastest` are tokens a second per GPU: None if only steps can be counted."""

    value: float | None
    slowest: float | None
    fastest: float | None
    step_seconds: float | None  # of post-training only
    post_training: PostTraining | None
    seq_len: int | None
    gpus: int | None
    gpu_name: str | None
    program: str
    basis: str
    windows_used: int
    windows_warming_up: int
    windows_paused: int
    notes: list[str]


def measure(text: str, given: Given, place: str, warm_up_share: float = WARM_UP_SHARE) -> Measurement:
    plain = _COLOUR.sub("", text).replace("\r", "\n").replace("\N{NO-BREAK SPACE}", " ")
    plain = wandb.as_json_lines(plain, place)
    try:
        return _steady_rate(_read(plain, given), given, warm_up_share)
    except TfcostError as error:
        raise TfcostError(error.cause, fix=error.fix, place=place) from None


def _read(text: str, given: Given) -> Reading:
    if not text.strip():
        raise TfcostError("is empty", fix="Check the path, and capture standard error too (2>&1).")
    lacking = None
    for read in READERS:
        try:
            if (reading := read(text, given)) and reading.windows:
                return reading
        except TfcostError as error:  # another program's lines in the same log may have what these lack
            lacking = lacking or error
    raise lacking or TfcostError(
        "holds no training steps that tfcost can read",
        fix="`tfcost calibrate --help` lists the logs that it reads.",
    )


def _steady_rate(reading: Reading, given: Given, warm_up_share: float) -> Measurement:
    gpus = given.gpus or reading.gpus or None
    sharing = 1 if reading.per_gpu else gpus
    stepped = reading.post_training is not None and all(window.steps > 0 for window in reading.windows)
    if sharing is None and not stepped:
        raise TfcostError("counts the tokens of all GPUs, and doesn't say how many ran", fix="Add --gpus.")
    warming_up = _warm_up_length(reading.windows, warm_up_share)
    warm = reading.windows[warming_up:]
    # A step that waits for a long response is slow too, and is no pause.
    generates = reading.post_training is not None and reading.post_training.objective != "dpo"
    steady = warm if generates else _without_pauses(warm)

    def per_gpu(rate: float) -> float | None:
        return rate / sharing if sharing and reading.counts_tokens else None

    value = per_gpu(_rate(steady))
    if value is None and not stepped:
        raise TfcostError("holds no token count", fix="Add --tokens-per-step.")
    if value is not None and not _PLAUSIBLE[0] <= value <= _PLAUSIBLE[1]:
        raise TfcostError(
            f"gives {value:.3g} tokens a second per GPU, which no run reaches or stays at",
            fix="Check the log, --gpus and --tokens-per-step.",
        )
    return Measurement(
        value=value,
        slowest=per_gpu(min(window.rate for window in steady)),
        fastest=per_gpu(max(window.rate for window in steady)),
        step_seconds=_step_seconds(steady) if stepped else None,
        post_training=reading.post_training,
        seq_len=given.seq_len or reading.seq_len,
        gpus=gpus,
        gpu_name=reading.gpu_name,
        program=reading.program,
        basis=reading.basis if reading.per_gpu or value is None else f"{reading.basis} / GPUs",
        windows_used=len(steady),
        windows_warming_up=warming_up,
        windows_paused=len(warm) - len(steady),
        notes=_cautions(reading, given, warm, steady) + reading.notes,
    )


def _warm_up_length(windows: list[Window], share: float) -> int:
    """The windows that begin in the first share of the tokens. The last one always stays."""
    warm_after = share * sum(window.tokens for window in windows)
    starts = accumulate((window.tokens for window in windows[:-1]), initial=0.0)
    return min(sum(start < warm_after for start in starts), len(windows) - 1)


def _without_pauses(windows: list[Window]) -> list[Window]:
    least = _PAUSE * median(window.rate for window in windows)
    spells = (list(spell) for _, spell in groupby(windows, lambda window: window.rate < least))
    kept = (spell for spell in spells if spell[0].rate >= least or len(spell) > _LONGEST_PAUSE)
    return [window for spell in kept for window in spell]


def _rate(windows: list[Window]) -> float:
    return sum(window.tokens for window in windows) / sum(window.seconds for window in windows)


def _step_seconds(windows: list[Window]) -> float:
    return sum(window.seconds for window in windows) / sum(window.steps for window in windows)


def _cautions(reading: Reading, given: Given, warm: list[Window], steady: list[Window]) -> list[str]:
    cautions = []
    if len(reading.windows) == 1:
        cautions.append("The log has one timing only, so any warm-up in it is included.")
    if len(steady) < len(warm):
        cautions.append(f"With its pauses, the run took {_rate(steady) / _rate(warm) - 1:.0%} longer.")
    if middle := len(steady) // 2:
        early, late = _rate(steady[:middle]), _rate(steady[middle:])
        if max(early, late) > _UNSTEADY * min(early, late):
            cautions.append(
                f"The speed is unsteady, {late / early - 1:+.0%} in the second half: run for longer."
            )
    if reading.post_training and reading.post_training.objective != "dpo":
        cautions.append("Generation is included. Steps will take longer if the responses grow.")
    if given.gpus and reading.gpus and given.gpus != reading.gpus:
        cautions.append(f"--gpus says {given.gpus:,} and is used, but the log says {reading.gpus:,}.")
    return cautions
