"""Unless said otherwise, a step is 8,000 tokens and 2 seconds on 4 GPUs: 1,000 tokens a second each."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.performance.logs.samples import bar, console, state
from tfcost.base.errors import TfcostError
from tfcost.performance.logs import wandb
from tfcost.performance.logs.measure import measure
from tfcost.performance.logs.model import Given, PostTraining

STEPS = range(10, 210, 10)
FOUR, SIZED, LONG = Given(gpus=4), Given(gpus=4, tokens_per_step=8000), Given(gpus=4, seq_len=500)


def lines(*entries):
    return "".join(f"{json.dumps(entry)}\n" for entry in entries)


def timeline(start=60):
    """Steps and clock, with an evaluation of 15 seconds after every 50 steps."""
    for step in STEPS:
        clock = start + 2 * step + 15 * ((step - 1) // 50)
        yield step, clock, False
        if step % 50 == 0:
            yield step, clock + 15, True


def factory(start=60, counts=True):
    def entry(step, clock, evaluates):
        days = "1 day, " * (clock // 86400)
        elapsed = f"{days}{clock // 3600 % 24}:{clock // 60 % 60:02}:{clock % 60:02}"
        loss = {"loss": None, "eval_loss": 1.1} if evaluates else {"loss": 1.2, "eval_loss": None}
        return {"current_steps": step, **loss, "elapsed_time": elapsed, "total_tokens": 8000 * step * counts}

    return lines(*(entry(*moment) for moment in timeline(start)))


def swift():
    logged, history = [], []
    for step, clock, evaluates in timeline(start=0):
        figures = {"eval_loss": 1.1, "eval_runtime": 15.0} if evaluates else {"loss": 1.2}
        figures["epoch"] = step / 200
        stamp = {"global_step/max_steps": f"{step}/200", "elapsed_time": f"{clock // 60}m {clock % 60}s"}
        logged.append(figures | stamp)
        history.append(figures | {"step": step})
    summary = {"train_runtime": 460.0, "train_samples_per_second": 200 * 16 / 460, "train_loss": 1}
    return lines(*logged, summary | stamp, {"log_history": [*history, summary | {"step": 200}]})


def history(delimiter=","):
    header = ["", "_runtime", "_step", "eval/loss", "train/global_step", "train/loss", "train/num_tokens"]
    rows = [
        [row, clock + 0.5, row, *([1.1, step, "", ""] if evaluates else ["", step, 1.2, 8000.0 * step])]
        for row, (step, clock, evaluates) in enumerate(timeline())
    ]
    return "".join(delimiter.join(map(str, row)) + "\n" for row in [header, *rows])


def buffered(evaluation_steps, steps=200):
    """Standard output reaches the file only as the next bar opens, so each evaluation's entry comes late."""
    text, held, clock = bar(3, 900, total=3, label="Map: ") + bar(0, 0, steps), "", 0
    for step in range(1, steps + 1):
        clock += 2
        text += bar(step, clock, steps)
        held += console(loss=1.2, num_tokens=8000 * step) if step % 10 == 0 else ""
        if step % 50 == 0:
            text += held + "".join(bar(n, n // 5, evaluation_steps) for n in range(evaluation_steps + 1))
            clock += evaluation_steps // 5
            text += bar(step, clock, steps)
            held = console(eval_loss=1.1, eval_runtime=evaluation_steps / 5, epoch=step)
    return text + held


def deepspeed(step):
    seconds, timed = 2 * step, 10 + 2 * (step - 2)  # one slow step is in the running average
    return (
        f"[2026-03-02 09:{seconds // 60:02}:{seconds % 60:02},315] [INFO] [timer.py:260:stop] epoch=0/"
        f"micro_step={4 * step}/global_step={step}, RunningAvgSamplesPerSec={16 * (step - 2) / timed}, "
        "CurrSamplesPerSec=7.1, MemAllocated=27.41GB\n"
    )


def nemo(step):
    return (
        f"Training epoch 0, iteration {step}/999 | lr: 3e-06 | global_batch_size: 16 | global_step: {step} |"
        f" reduced_train_loss: 11.9 | train_step_timing in s: {2 if step else 61.4}\n"
    )


def nemo_bar(step):
    figures = f"global_step={step}.0, consumed_samples={16 * (step + 1)}.0, train_step_timing in s=2.000"
    return f"\rEpoch 0: :   1%|  | {step}/999 [00:09<10:00, reduced_train_loss=9.1, {figures}]"


def torchtune(step):
    return f"Step {step} | loss:1.9 lr:2e-05 tokens_per_second_per_gpu:{1000.0 if step > 1 else 41.5} \n"


def verl_figures(step, testing_inside=True):
    testing = 50 * (step % 5 == 0)
    whole = 100 + testing * testing_inside + 40 * (step == 1)
    return {
        "response_length/mean": 850,
        "prompt_length/mean": 150,
        "timing_s/gen": 60,
        "timing_s/update_actor": 35,
        **({"timing_s/testing": testing} if testing else {}),
        "timing_s/step": whole,
        "perf/total_num_tokens": 400_000,
        "perf/throughput": 400_000 / whole / 4,
    }


def verl(number="{}", **how):
    return "".join(
        f"\x1b[36m(TaskRunner pid=41)\x1b[0m step:{step} - "
        + " - ".join(f"{key}:{number.format(value)}" for key, value in verl_figures(step, **how).items())
        + "\n"
        for step in range(1, 21)
    )


def grpo(**more):
    return {"loss": -0.01, "completions/mean_length": 300.0, **more}


VERL_RECORDS = [{"step": step, "data": verl_figures(step)} for step in range(1, 21)]
DEEPSPEED = "".join(map(deepspeed, STEPS))
SUMMARY = {"train_loss": 0.9, "train_runtime": 410.0, "step": 205}
RATES = {
    "llama-factory": (factory(), FOUR, "LLaMA-Factory"),
    "llama-factory-past-a-day": (factory(start=86_200), FOUR, "LLaMA-Factory"),
    "llama-factory-with-no-count": (factory(counts=False), SIZED, "LLaMA-Factory"),
    "llama-factory-last-line-alone": (
        lines({"current_steps": 300, "elapsed_time": "0:10:00", "total_tokens": 2_400_000}),
        FOUR,
        "LLaMA-Factory",
    ),
    "ms-swift": (swift(), SIZED, "ms-swift"),
    "ms-swift-counts-each-evaluation-once": (swift(), LONG, "ms-swift"),
    "wandb": (history(), FOUR, "W&B history"),
    "wandb-from-a-spreadsheet": ("My run\n\n" + history(";").replace(".", ","), FOUR, "W&B history"),
    "wandb-row-with-one-clock": (
        history().replace("_step,", "_timestamp,", 1).replace("0,80.5,0,", "0,,1772442933,"),
        FOUR,
        "W&B history",
    ),
    "wandb-with-thousands": (history().replace("160000.0", '"160,000"'), FOUR, "W&B history"),
    "wandb-with-thousands-points": (
        history(";").replace(".", ",").replace(";160000,0", ";160.000,0"),
        FOUR,
        "W&B history",
    ),
    "wandb-clock-comes-first": (
        " _Runtime ,train/global_step,train/num_input_tokens_seen\n"
        + "".join(f"{2 * step},{step},{8000 * step}\n" for step in STEPS),
        FOUR,
        "W&B history",
    ),
    "wandb-with-no-value": (history().replace(",,", ",n/a,"), FOUR, "W&B history"),
    "wandb-json-lines": (wandb.as_json_lines(history(), ""), FOUR, "W&B history"),
    "evaluation-bar": (buffered(60), SIZED, "TRL"),
    "evaluation-bar-longer-than-training": (buffered(900), FOUR, "TRL"),
    "evaluation-bar-as-long-as-training": (buffered(200), FOUR, "TRL"),
    "stopped-in-the-first-evaluation": (buffered(60).partition("| 40/60")[0], FOUR, "TRL"),
    "trl-state-ends-between-entries": (
        state(*({"loss": 1, "num_tokens": 8000.0 * step, "step": step} for step in STEPS), SUMMARY),
        FOUR,
        "TRL",
    ),
    "trl-count-starts-again-on-a-resume": (
        "".join(
            bar(500 + s, 2 * s) + console(loss=1, num_tokens=8000 * s) + bar(500 + s, 2 * s) for s in STEPS
        ),
        FOUR,
        "TRL",
    ),
    "deepspeed": (DEEPSPEED, LONG, "DeepSpeed"),
    "deepspeed-by-its-timestamps": (DEEPSPEED, SIZED, "DeepSpeed"),
    "deepspeed-under-trainer": (console(loss=1.2) + DEEPSPEED, LONG, "DeepSpeed"),
    "nemo-2": ("".join(map(nemo, range(20))), LONG, "NeMo"),
    "nemo-pasted-from-a-page": (nemo(1).replace(" ", "\xa0"), LONG, "NeMo"),
    "nemo-1": ("".join(map(nemo_bar, range(20))), LONG, "NeMo"),
    "torchtune": ("".join(map(torchtune, range(1, 20))), FOUR, "torchtune"),
    "verl-names-its-gpus": (verl(), Given(), "verl"),
}


@pytest.mark.parametrize(("text", "said", "program"), RATES.values(), ids=RATES)
def test_rate(text, said, program):
    measured = measure(text, said, "run.log")
    assert (measured.value, measured.program) == (pytest.approx(1000), program)


VERL, TRL = PostTraining("grpo", 150, 850), PostTraining("grpo", response_tokens=300)
STEP_TIMES = {
    "verl": (verl(), 100, VERL),
    "verl-validates-outside-the-step": (verl(testing_inside=False), 100, VERL),
    "verl-with-numpy-2": (verl("np.float64({})"), 100, VERL),
    "verl-json-lines": (lines(*VERL_RECORDS), 100, VERL),
    "verl-json-list": (json.dumps(VERL_RECORDS), 100, VERL),
    "verl-json-list-indented": (json.dumps(VERL_RECORDS, indent=2), 100, VERL),
    "verl-json-lines-indented": ("\n".join(json.dumps(each, indent=2) for each in VERL_RECORDS), 100, VERL),
    "verl-on-wandb": ("Step,run-7 - timing_s/step\n1,140\n2,90\n3,110\n", 100, PostTraining("grpo")),
    "verl-with-a-critic": ("timing_s/update_critic:9 - timing_s/step:100\n", 100, PostTraining("ppo")),
    "verl-slow-step-is-no-pause": (
        "".join(f"timing_s/step:{s}\n" for s in (9, 50, 50, 200)),
        100,
        PostTraining("grpo"),
    ),
    "trl-bar": ("".join(bar(s, 30 * s) + console(**grpo()) + bar(s, 30 * s) for s in STEPS), 30, TRL),
    "trl-checkpoint": (state(*(grpo(step=s, step_time=30.0, num_tokens=99 * s) for s in STEPS)), 30, TRL),
    "trl-dpo": (state({"loss": 0.6, "rewards/chosen": -0.2, "step": 200}, SUMMARY), 2, PostTraining("dpo")),
}


@pytest.mark.parametrize(("text", "seconds", "run"), STEP_TIMES.values(), ids=STEP_TIMES)
def test_step_time_needs_no_flag(text, seconds, run):
    measured = measure(text, Given(), "run.log")
    assert (measured.step_seconds, measured.post_training) == (pytest.approx(seconds), run)


def test_steps_are_not_taken_for_tokens():
    assert measure(STEP_TIMES["trl-bar"][0], FOUR, "").value is None


REFUSALS = {
    "deepspeed-counts-samples": (DEEPSPEED, FOUR, "--seq-len"),
    "deepspeed-times-part-of-an-rl-step": ("ppo_ep: 1\n" + DEEPSPEED, LONG, "only the updates"),
    "nemo-counts-samples": (nemo(1), FOUR, "--seq-len"),
    "llama-factory-with-no-count": (factory(counts=False), FOUR, "no token count"),
    "wandb-header-alone": ("_step,_runtime\n", FOUR, "no rows"),
    "wandb-error-cell": (history().replace("160000.0", "#REF!"), FOUR, "line 3, train/num_tokens: '#REF!'"),
    "wandb-either-mark": ("Step;timing_s/step\n1;1.250\n", FOUR, "line 2, .* may mean 1.2500 or 1250"),
    "wandb-cut-short": (history() + "24,541.5,24,,21", FOUR, "line 26: is cut short"),
    "wandb-of-two-runs": ("Step,a - timing_s/step,b - timing_s/step\n1,2,3\n", FOUR, "one run"),
    "wandb-huge-cell": (history() + "x" * 200_000, FOUR, "is not valid CSV"),
    "wandb-too-wide": (
        ",_runtime" + "".join(f",train_{n}" for n in range(200)),
        FOUR,
        "more than 200 columns",
    ),
    "wandb-too-long": (history() + "1\n" * wandb.MAX_ROWS, FOUR, "more than 200,000 rows"),
}


@pytest.mark.parametrize(("text", "said", "message"), REFUSALS.values(), ids=REFUSALS)
def test_refusal(text, said, message):
    with pytest.raises(TfcostError, match=rf"^run\.log[:,] .*{message}"):
        measure(text, said, "run.log")


def test_a_state_on_one_long_line_is_no_table():
    entries = ({"loss": 1, "_runtime": 2 * n, "step": n, "num_tokens": 8000 * n} for n in range(1, 20_000))
    assert measure(json.dumps(list(entries)), FOUR, "").value == pytest.approx(1000)


LINES = [line for text, *_ in (RATES | STEP_TIMES).values() for line in text.splitlines(True)[:30]]


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(LINES)), st.sampled_from([Given(), SIZED, LONG]))
def test_any_jumble_of_lines_gives_a_figure_or_a_refusal(jumble, said):
    try:
        measured = measure("".join(jumble), said, "run.log")
    except TfcostError as error:
        assert error.fix
    else:
        assert (measured.value or measured.step_seconds) > 0


def first_verl(step):
    return (
        f"step:{step} - timing/gen:4.000 - timing/values:1.000 - timing/update_critic:2.000 - "
        f"timing/update_actor:3.000 - timing/testing:50.000 - response_length/mean:140.000\n"
    )


def factory_with(**figures):
    stamps = ({"current_steps": n, "elapsed_time": f"0:{n // 6:02}:{n % 6 * 10:02}"} for n in range(1, 60))
    return lines(*({"loss": 0.6} | figures | stamp for stamp in stamps))


@pytest.mark.parametrize(
    ("text", "seconds", "run"),
    [
        ("".join(map(first_verl, STEPS)), 10, PostTraining("ppo", None, 140)),
        (factory_with(accuracy=0.5), 10, PostTraining("dpo")),
        (factory_with(reward=-0.5), 10, PostTraining("ppo")),
        ("** Evaluating rewards, Epoch 1/1 **\n" + "".join(map(deepspeed, STEPS)), 2, PostTraining("dpo")),
        ("".join(deepspeed(n) + "|E2E latency=7.50s |\n" for n in STEPS), 7.5, PostTraining("ppo")),
        ("End-to-End => Latency: 7.50s, TFLOPs: 9.00\n" * 9, 7.5, PostTraining("ppo")),
    ],
)
def test_post_training_that_counts_no_tokens_gives_a_step_time(text, seconds, run):
    measured = measure(text, Given(), "log")
    assert (measured.step_seconds, measured.post_training, measured.value) == (seconds, run, None)


@pytest.mark.parametrize(("slow", "rate"), [({12}, 1000), ({12, 13}, 1000), ({12, 13, 14}, 18_000 / 27)])
def test_a_spell_of_slow_steps_is_no_pause(slow, rate):
    rates = {step: 250 if step in slow else 1000 for step in range(1, 21)}
    text = "".join(f"Step {step} | loss:1.2 tokens_per_second_per_gpu:{n}\n" for step, n in rates.items())
    assert measure(text, FOUR, "log").value == pytest.approx(rate)


def test_torchtunes_dpo_counts_padding():
    text = "Step 1 | loss:0.6 tokens_per_second_per_gpu:900 rewards/chosen:0.1\n"
    assert "both responses" in measure(text, FOUR, "log").notes[-1]
