import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.performance.logs.samples import bar, console, megatron, state, timed, titan
from tests.support import FIXTURES
from tfcost.base import files
from tfcost.base.errors import TfcostError
from tfcost.performance.logs.measure import measure
from tfcost.performance.logs.model import Given

STEPS = range(10, 210, 10)
TITAN = titan(1, 300) + "".join(titan(step, 6785, rank) for step in STEPS for rank in range(3))
MEGATRON = megatron(1, 30_000) + "".join(megatron(step, 2000) for step in STEPS)
MEGATRON_ARGUMENTS = "  encoder_seq_length ..... 99\n  seq_length ..... 4096\n  world_size ..... 16\n"
# 8,000 tokens and 2 seconds a step, after a first step that takes a minute more.
PERIODIC = [timed(step, 8000 * step, 60 + 2 * step) for step in STEPS]
SUMMARY = {"train_loss": 0.9, "train_runtime": 400.0, "train_samples_per_second": 4, "step": 200}


def with_bar(figures, steps=STEPS, delay=lambda step: 60):
    lines = (
        bar(step, delay(step) + 2 * step)
        + console(loss=1.5, **figures(step))
        + bar(step, delay(step) + 2 * step)
        for step in steps
    )
    return bar(2, 50, total=4, label="Loading checkpoint shards: ") + bar(0, 0) + "".join(lines)


def counted(step):
    return {"num_input_tokens_seen": 8000 * step}


def axolotl(step):
    return {
        "tokens/train_per_sec_per_gpu": "250",
        "tokens/trainable": 2000 * step,
        "tokens/total": 8000 * step,
    }


RATES = {
    "titan-counts-each-step-once": (TITAN, Given(), 6785),
    "titan-is-already-per-gpu": (TITAN, Given(gpus=32), 6785),
    "titan-skips-validation": (TITAN + "validate step: 200  loss: 3.1  tps: 30,000 \n", Given(), 6785),
    "titan-weighs-by-time": (titan(1, 9) + titan(11, 9) + titan(21, 1000) + titan(31, 1500), Given(), 1200),
    "megatron": (MEGATRON, Given(gpus=8, seq_len=2048), 128 * 2048 / 2 / 8),
    "megatron-reads-its-arguments": (MEGATRON_ARGUMENTS + MEGATRON, Given(), 128 * 4096 / 2 / 16),
    "megatron-drops-a-checkpoint": (MEGATRON + megatron(210, 9000), Given(8, 2048), 128 * 2048 / 2 / 8),
    "bigscience-bloom": (
        " [default7]: iteration    12695/  115311 | consumed samples:      9841584 | consumed tokens:  "
        "20155564032 | elapsed time per iteration (s): 105.22 | global batch size:  2048 |",
        Given(gpus=384),
        2048 * 2048 / 105.22 / 384,
    ),
    "trainer-drops-the-warm-up": (state(*PERIODIC), Given(gpus=4), 1000),
    "trainer-cut-short": (state(*PERIODIC)[:-150], Given(gpus=4), 1000),
    "trainer-leaves-out-evaluation": (
        state(*PERIODIC, {"eval_runtime": 9.0, "step": 200}, timed(210, 8000 * 210, 60 + 420 + 9)),
        Given(gpus=4),
        1000,
    ),
    "trainer-resumed": (
        state(*PERIODIC, *(timed(200 + step, 8000 * (200 + step), 5 + 2 * step) for step in STEPS)),
        Given(gpus=4),
        1000,
    ),
    "trainer-summary-over-its-own-rate": (
        state(
            {
                "num_input_tokens_seen": 6553600,
                "train_runtime": 408.6,
                "train_loss": 1,
                "train_tokens_per_second": 9,
            }
        ),
        Given(gpus=8),
        6553600 / 408.6 / 8,
    ),
    "trainer-summary-after-a-resume": (
        state(SUMMARY | {"num_input_tokens_seen": 8_000_000, "step": 1000, "train_steps_per_second": 0.5}),
        Given(gpus=4),
        1000,
    ),
    "trainer-summary-then-prediction": (
        state(SUMMARY | counted(200), {"test_runtime": 3.0, **counted(200)}),
        Given(gpus=4),
        1000,
    ),
    "trainer-summary-of-samples": (state(SUMMARY), Given(gpus=4, seq_len=1000), 1000),
    "trainer-summary-of-steps": (state(SUMMARY), Given(gpus=4, tokens_per_step=8000), 1000),
    "bar-with-a-token-count": (with_bar(counted), Given(gpus=4), 1000),
    "bar-with-tokens-per-step": (with_bar(lambda step: {}), Given(gpus=4, tokens_per_step=8000), 1000),
    "bar-past-an-hour": (with_bar(counted, delay=lambda step: 3400), Given(gpus=4), 1000),
    "bar-resumed": (with_bar(counted, steps=(500, 510)), Given(gpus=4), 1000),
    "bar-of-another-job-after-an-entry": (
        with_bar(counted) + console(loss=1.5, **counted(210)) + bar(1, 0, total=1, label="Writing shards: "),
        Given(gpus=4),
        1000,
    ),
    "axolotl-trusts-the-clock": (with_bar(axolotl), Given(gpus=2), 2000),
    "axolotl-rate-counts-masked-tokens": (state(*({"loss": 1, **axolotl(s)} for s in STEPS)), Given(), 1000),
    "axolotl-earlier-name": (console(loss=1, tokens_per_second_per_gpu=3049.5) * 5, Given(), 3049.5),
}


@pytest.mark.parametrize(("text", "said", "expected"), RATES.values(), ids=RATES)
def test_rate(text, said, expected):
    assert measure(text, said, "run.log").value == pytest.approx(expected)


REFUSALS = {
    "empty": ("", Given(), "is empty"),
    "some-other-json": ('{"format_version": "1.2"}', Given(), "no training steps"),
    "no-gpu-count": (state(*PERIODIC), Given(), "--gpus"),
    "no-sequence-length": (MEGATRON, Given(gpus=8), "--seq-len"),
    "checkpoint-without-timing": (state({"loss": 1, **counted(5)}), Given(gpus=1), "no timing"),
    "no-token-count": (state(SUMMARY | {"num_input_tokens_seen": 0}), Given(gpus=1), "no token count"),
    "too-short": (with_bar(counted, steps=(1, 2)), Given(gpus=1), "too short"),
    "rate-of-zero": (titan(1, 0), Given(), "no training steps"),
    "absurd-rate": (titan(1, 10**10 - 1), Given(), "no run reaches"),
}


@pytest.mark.parametrize(("text", "said", "message"), REFUSALS.values(), ids=REFUSALS)
def test_refusal_names_the_log_and_the_fix(text, said, message):
    with pytest.raises(TfcostError, match=rf"^run\.log: .*{message}"):
        measure(text, said, "run.log")


@pytest.mark.parametrize(
    "mesh",
    [
        "Building device mesh with parallelism: pp=2, dp_replicate=1, dp_shard=4, cp=1, tp=4, ep=8",
        "Building 2-D device mesh with ['dp_shard', 'tp'], [4, 8]",
    ],
)
def test_torchtitan_names_its_gpus(mesh):
    measured = measure(f"{mesh}\nCUDA capacity: NVIDIA H200 with 139.83GiB memory\n{TITAN}", Given(), "")
    assert (measured.gpus, measured.gpu_name) == (32, "NVIDIA H200")


CAUTIONS = {
    "one-timing": (state(SUMMARY), Given(1, 512), "warm-up in it is included"),
    "unsteady": ("".join(titan(s, 1000 if s < 120 else 700) for s in STEPS), Given(), "unsteady, -30%"),
    "other-gpu-count": (MEGATRON_ARGUMENTS + MEGATRON, Given(gpus=8), "the log says 16"),
    # 180 steps are left after the warm-up: 360 seconds, and as many again for the pause.
    "pauses": (MEGATRON + megatron(210, 38_000), Given(8, 2048), "took 100% longer"),
    "only-tokens-with-a-loss": (console(loss=1, tokens_per_second_per_gpu=9), Given(), "Masked prompts"),
}


@pytest.mark.parametrize(("text", "said", "caution"), CAUTIONS.values(), ids=CAUTIONS)
def test_caution(text, said, caution):
    assert caution in " ".join(measure(text, said, "").notes)


def real(name):
    return measure(files.read_text(FIXTURES / "logs" / name, limit_mib=1), Given(gpus=1), name).value


def test_first_200_steps_of_a_real_run_predict_all_of_it():
    steps, batch, seq_len, runtime_s = 1200, 8, 128, 113.7
    assert real("trainer-cpu/step-200.json") == pytest.approx(steps * batch * seq_len / runtime_s, rel=0.15)


def test_a_real_console_log_agrees_with_its_state_file():
    assert real("trainer-cpu/console.log") == pytest.approx(real("trainer-cpu/finished.json"), rel=0.001)


def test_a_real_progress_bar_agrees_with_the_run_time():
    text = files.read_text(FIXTURES / "logs/trainer-cpu/console.log", limit_mib=1)
    measured = measure(text.replace("train_runtime", "other"), Given(gpus=1), "")
    assert "progress bar" in measured.basis
    assert measured.value == pytest.approx(real("trainer-cpu/finished.json"), rel=0.03)


def test_a_run_that_slowed_down_is_measured_well_only_as_a_whole():
    whole = 1500 * 4 * 64 / 48.95
    assert real("trainer-cpu-busy/step-200.json") / whole == pytest.approx(1.21, abs=0.01)
    assert real("trainer-cpu-busy/finished.json") == pytest.approx(whole, rel=0.02)


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from([line for text, _, _ in RATES.values() for line in text.splitlines(True)])))
def test_any_jumble_of_lines_gives_a_rate_or_a_refusal(lines):
    try:
        measured = measure("".join(lines), Given(gpus=2, seq_len=512), "run.log")
    except TfcostError as error:
        assert error.fix
    else:
        assert 0 < measured.slowest * 0.999 <= measured.value <= measured.fastest * 1.001
