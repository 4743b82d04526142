"""A throughput belongs to the job that it was taken on."""

from decimal import Decimal

import pytest

import tfcost
from tests.support import PLANS
from tests.training.states import A100, bill, codes, configured, near, pool
from tfcost.performance.constants import bundled_fit

SMALL, LARGE = "Llama-3.1-8B", "Llama-3.1-70B"
RUN = {"throughput": None, "measured_throughput": 6000, "model": SMALL, "method": "lora", "seq_len": 4096}
ORIGIN = {"gpu": "H100", "model": SMALL, "method": "lora", "seq_len": 4096}


def changed(old, new, *, had=None, has=None):
    return bill([has or pool(1)], new, before=[had or pool(1)], before_config=configured(old))


def speed(done):
    return done.workloads[0].throughput


# The bounds are from the arithmetic: 8.8 times the weights, 8 passes for 6, a third of the TFLOPS.
CHANGES = {
    "model": ({"model": LARGE}, pool(1), 550, 1200),
    "size": ({"model": None, "params": "70B"}, pool(1), 550, 1200),
    "method": ({"method": "full"}, pool(1), 3000, 5400),
    "length": ({"seq_len": 32768}, pool(1), 2000, 5400),
    "gpu": ({}, pool(1, A100), 1800, 4000),
}


@pytest.mark.parametrize("said", [True, False], ids=["by measured_on", "by the base"])
@pytest.mark.parametrize(("change", "gpus", "least", "most"), CHANGES.values(), ids=CHANGES)
def test_a_figure_is_scaled_with_a_wider_range(change, gpus, least, most, said):
    done = (
        bill([gpus], RUN | change | {"measured_on": ORIGIN}) if said else changed(RUN, RUN | change, has=gpus)
    )
    used = speed(done)
    assert least < used.value < most
    assert (used.basis, used.high / used.value) == ("estimated", near(1.15 * 1.3))
    assert ("throughput-outlived" in codes(done.notices)) != said


SAME = {
    "nothing": ({}, {}),
    "another spelling": ({}, {"model": "meta-llama/Llama-3.1-8B-Instruct"}),
    "its size in place of its name": ({}, {"model": None, "params": "8B"}),
    "more tokens": ({}, {"tokens": "9B"}),
    "a model is first stated": ({"model": None}, {}),
    "a method and a length are first stated": ({"method": None, "seq_len": None}, {}),
    "a private model is given its size": ({"model": "ours"}, {"model": "ours", "params": "8B"}),
    "its origin is written down": ({}, {"measured_on": ORIGIN}),
}


@pytest.mark.parametrize(("old", "new"), SAME.values(), ids=SAME)
def test_the_same_job_keeps_its_measurement(old, new):
    done = changed(RUN | old, RUN | new)
    assert (speed(done).value, speed(done).basis, done.notices) == (6000, "measured", [])


WAYS_ROUND = {
    "dropped": {"measured_on": None},
    "edited": {"measured_on": ORIGIN | {"model": LARGE}},
    "given a slower GPU": {"measured_on": ORIGIN | {"gpu": "A10G"}},
    "the figure is keyed by a slower GPU": {"measured_throughput": {"A10G": 6000}},
    "the figure moves to another key": {"measured_throughput": None, "throughput": 6000, "measured_on": None},
    "another GPU's figure is added": {"measured_throughput": {"H100": 6000, "T4": 9}, "measured_on": None},
}


@pytest.mark.parametrize("edit", WAYS_ROUND.values(), ids=WAYS_ROUND)
def test_editing_the_origin_alone_is_no_way_round(edit):
    old = RUN | {"measured_on": ORIGIN}
    assert speed(changed(old, old | {"model": LARGE} | edit)).value < 1200


def test_a_new_figure_is_the_new_jobs():
    used = speed(changed(RUN, RUN | {"model": LARGE, "measured_throughput": 900}))
    assert (used.value, used.basis) == (900, "measured")


def test_only_a_measurement_speeds_up_for_a_smaller_model():
    declared = RUN | {"measured_throughput": None, "throughput": 800}
    assert speed(changed(declared | {"model": LARGE}, declared)).value == 800
    measured = RUN | {"measured_throughput": 800}
    assert speed(changed(measured | {"model": LARGE}, measured)).value > 4000


def test_the_campaign_before_keeps_the_figure_that_it_had():
    done = changed(RUN, RUN, has=pool(1, A100))
    assert (done.before.workloads[0].throughput.value, codes(done.notices)) == (6000, ["throughput-outlived"])


def test_a_figure_cannot_be_scaled_to_a_model_of_unknown_size():
    (doubt,) = changed(RUN, RUN | {"model": "ours-70b"}).doubts
    assert "Give `params`" in doubt.message


@pytest.mark.parametrize("said", [True, False], ids=["by measured_on", "by the base"])
def test_a_phases_own_figure_is_scaled_too(said):
    def job(model, **more):
        return RUN | {"campaign": {"phases": [{"name": "a", "model": model, "throughput": 2000} | more]}}

    if said:
        done = bill([pool(1)], job(LARGE, measured_on={"model": SMALL}))
    else:
        done = changed(job(SMALL), job(LARGE))
    assert 5 * 400 < done.workloads[0].campaign.gpu_hours < 11 * 400  # 2.88B tokens at 2,000 a second


@pytest.mark.parametrize(
    ("in_file", "flags", "least", "most"),
    [
        ({"model": SMALL}, [f"model={LARGE}"], 180, 400),  # 8.8 times the weights
        ({"params": "8B"}, ["params=70B"], 180, 400),
        ({"model": LARGE, "measured_on": {"params": "8B"}}, ["params=70B"], 180, 400),
        ({"model": SMALL}, [f"model={LARGE}", "throughput=500"], 500, 500),
        ({"model": SMALL}, ["tokens=1B"], 2000, 2000),
        ({}, [f"model={SMALL}"], 2000, 2000),
    ],
)
def test_flags_leave_a_figure_with_the_job_in_the_file(in_file, flags, least, most):
    config = {"workloads": [{"tokens": "2B", "method": "lora", "throughput": 2000} | in_file]}
    settings = [f"workloads.{each}" for each in flags]
    report = tfcost.estimate(PLANS / "p5-cluster/plan.json", config=config, settings=settings)
    assert least <= speed(report).value <= most


GRPO = {"model": "Qwen/Qwen2.5-7B", "objective": "grpo", "steps": 400, "gpus": 16, "step_time": "100s"}
GRPO |= {"prompts_per_step": 256, "samples_per_prompt": 8, "prompt_tokens": 150, "response_tokens": 850}


@pytest.mark.parametrize(
    ("flag", "least", "most"),
    [
        ("reward_model=70B", 150, 400),  # a forward pass of ten times the weights
        ("oversampling=3", 110, 145),  # three times the generating, which is a fifth of a step
        ("reference=true", 103, 135),  # one more forward pass
        ("reward_model=none", 100, 100),
        ("steps=800", 100, 100),
    ],
)
def test_a_flag_that_adds_work_to_a_step_lengthens_its_given_time(flag, least, most):
    config, settings = {"workloads": [GRPO]}, [f"workloads.{flag}"]
    report = tfcost.estimate(PLANS / "p5-cluster/plan.json", config=config, settings=settings)
    assert least <= report.workloads[0].step.seconds <= most


UNSTATED = {key: value for key, value in GRPO.items() if key != "step_time"}
TIMES = {
    "declared": (GRPO, "declared", 1),
    "by a phase": (UNSTATED | {"campaign": {"phases": [{"steps": 400, "step_time": "100s"}]}}, "declared", 1),
    "with its GPUs": (GRPO | {"measured_gpus": 16}, "measured", 1.15),
    "with its job": (GRPO | {"measured_on": {"gpu": "H100"}}, "measured", 1.15),
}


@pytest.mark.parametrize(("job", "basis", "spread"), TIMES.values(), ids=TIMES)
def test_a_flag_does_not_make_a_time_measured(job, basis, spread):
    config, settings = {"workloads": [job]}, ["workloads.model=Qwen/Qwen2.5-7B-Instruct"]
    cost = tfcost.estimate(PLANS / "p5-cluster/plan.json", config=config, settings=settings).workloads[0]
    step = cost.campaign.phases[0].step if "campaign" in job else cost.step
    assert (step.basis, step.seconds, step.high) == (basis, near(100), near(100 * spread))


def test_a_declared_time_stays_so_on_fewer_gpus():
    config, settings = {"workloads": [GRPO]}, ["workloads.gpus=8"]
    step = tfcost.estimate(PLANS / "p5-cluster/plan.json", config=config, settings=settings).workloads[0].step
    assert (step.basis, step.high / step.seconds) == ("declared", near(1.1))
    assert 100 < step.seconds <= 200


TUNED = RUN | {"method": "full", "stack": "tuned"}
# The bounds are on the time. fp8 at most doubles a peak, and recomputing adds at most 2 passes to 6.
SLOWER = {
    "fp8 to bf16": ({"precision": "fp8"}, {"precision": "bf16"}, 2),
    "offload": ({"offload": "false"}, {"offload": "true"}, 100),
    "checkpointing": ({"activation_checkpointing": "false"}, {"activation_checkpointing": "true"}, 8 / 6),
    "a stock stack": ({"stack": "tuned"}, {"stack": "stock"}, 3),
}
BY_STEP = {"measured_throughput": None, "tokens": None, "steps": 100, "batch_size": 64, "step_time": "5s"}


def hours(done):
    return done.workloads[0].campaign.gpu_hours


@pytest.mark.parametrize("figure", [{}, BY_STEP], ids=["throughput", "step_time"])
@pytest.mark.parametrize("said", [True, False], ids=["by measured_on", "by the base"])
@pytest.mark.parametrize(("quick", "slow", "most"), SLOWER.values(), ids=SLOWER)
def test_a_slower_setup_lengthens_a_run_and_a_quicker_one_gains_nothing(quick, slow, most, said, figure):
    job = TUNED | figure
    as_given = Decimal(100 * 5 * 8) / 3600 if figure else Decimal("2.88e9") / 6000 / 3600

    def after(old, new):
        return bill([pool(1)], job | new | {"measured_on": old}) if said else changed(job | old, job | new)

    assert 1.01 < hours(after(quick, slow)) / as_given <= most
    assert hours(after(slow, quick)) == near(as_given)


# Published tokens a second of one job in bf16 and in fp8, from fixtures/runs.
FP8_PAIRS = {
    "aws": (SMALL, 8192, 6785, 7865),
    "torchtitan, 70B": (LARGE, 8192, 597.3, 809.8),
    "torchtitan, 8B": (SMALL, 8192, 8307.5, 10417),
    "olmo": (SMALL, 4096, 10000, 13000),
    "torchao": (SMALL, 8192, 6150, 7689.5),
}


@pytest.mark.parametrize("by_step", [False, True], ids=["throughput", "step_time"])
@pytest.mark.parametrize(("model", "length", "bf16", "fp8"), FP8_PAIRS.values(), ids=FP8_PAIRS)
def test_a_figure_in_fp8_predicts_the_published_one_in_bf16(model, length, bf16, fp8, by_step):
    step_tokens = 64 * length
    figure = {"step_time": f"{step_tokens / fp8 / 8:.4f}s"} if by_step else {"throughput": str(fp8)}
    job = TUNED | BY_STEP | {"model": model, "seq_len": length, "step_time": None} | figure
    cost = changed(job | {"precision": "fp8"}, job).workloads[0]
    expected = 100 * step_tokens / float(cost.campaign.gpu_hours) / 3600
    assert expected == pytest.approx(bf16, rel=0.09)
    used = cost.step if by_step else cost.throughput
    assert float(used.high / used.low) >= 1.29**2


def test_offload_adds_the_time_that_the_state_takes_to_cross():
    job = {"measured_throughput": None, "params": "8B", "model": None, "method": "full"}
    estimated = speed(bill([pool(1)], RUN | job)).value
    done = changed(*(RUN | job | {"throughput": str(estimated), "offload": on} for on in ("false", "true")))
    # 16 bytes for each of 8B parameters, shared by 8 GPUs, for each 4,096 tokens.
    crossing = 16 * 8e9 / 8 / 4096 / (bundled_fit().constants.offload_gb_s * 1e9)
    assert speed(done).value == near(1 / (1 / float(estimated) + crossing), 0.5)
    assert "under `offload: false`" in speed(done).note
    assert any("measured_on: {gpu: H100, offload: false, " in each.message for each in done.notices)


def test_a_gain_from_one_key_does_not_hide_the_loss_from_another():
    alone, both = ({"offload": "true"} | more for more in ({}, {"precision": "fp8"}))
    assert speed(changed(TUNED, TUNED | both)).value <= speed(changed(TUNED, TUNED | alone)).value < 6000


def test_a_phase_that_offloads_is_slower_than_its_workloads_figure():
    done = bill([pool(1)], TUNED | {"campaign": {"phases": [{"offload": "true"}]}})
    assert hours(done) > 1.01 * 2.88e9 / 6000 / 3600


def test_a_flag_that_slows_the_setup_scales_the_figure():
    config = {"workloads": [{"tokens": "2B", "model": SMALL, "method": "full", "throughput": 2000}]}
    settings = ["workloads.offload=true"]
    assert (
        speed(tfcost.estimate(PLANS / "p5-cluster/plan.json", config=config, settings=settings)).value < 1900
    )


@pytest.mark.parametrize("figure", [{}, BY_STEP], ids=["throughput", "step_time"])
def test_only_a_move_to_fp32_needs_a_new_figure(figure):
    job = TUNED | figure
    (doubt,) = changed(job, job | {"precision": "fp32"}).doubts
    assert "can't be scaled" in doubt.message
    for old, new in (("fp32", "bf16"), ("bf16", "fp16")):
        done = changed(job | {"precision": old}, job | {"precision": new})
        assert (done.doubts, hours(done)) == ([], hours(bill([pool(1)], job)))


def test_a_run_with_offload_does_not_show_that_the_job_fits_without():
    job = RUN | {"model": LARGE, "method": "full", "measured_throughput": 100}  # 1,120 GB of state, on 640
    (doubt,) = changed(job | {"offload": "true"}, job).doubts
    assert "doesn't fit in memory" in doubt.message


STEPS = {"steps": 3600, "step_time": "100s"}  # 100 hours: $16,000 on two instances
NO_TOKENS = {"tokens": None, "throughput": None}


def in_phases(*phases):
    return {"campaign": {"phases": list(phases)}}


@pytest.mark.parametrize("has_base", [True, False])
@pytest.mark.parametrize(
    "job",
    [NO_TOKENS | STEPS, in_phases(STEPS), NO_TOKENS | in_phases(STEPS)],
    ids=["workload", "phase", "only"],
)
def test_a_smaller_pool_does_not_make_the_same_steps_cheaper(job, has_base):
    done = bill([pool(1)], job, before=[pool(2)], before_config=configured(job) if has_base else None)
    assert done.before.total == near(16_000)
    assert 15_200 < done.total.expected < 16_000  # one instance loses a little less to scaling
    warning = next(each for each in done.notices if each.code == "throughput-outlived")
    assert ("shrinks its pool" in warning.message) != has_base


@pytest.mark.parametrize("job", [NO_TOKENS | STEPS | {"measured_gpus": 8}, in_phases(STEPS | {"gpus": 8})])
def test_a_time_that_says_it_is_the_smaller_pools_is_taken_at_its_word(job):
    done = bill([pool(1)], job, before=[pool(2)])
    assert (done.total.expected, "throughput-outlived" in codes(done.notices)) == (near(8000), False)


@pytest.mark.parametrize("edit", [{}, {"gpus": 8}], ids=["as it was", "given fewer GPUs"])
def test_a_phase_is_not_held_to_another_that_has_the_same_time(edit):
    small, large = STEPS | {"name": "small", "gpus": 8}, STEPS | {"name": "large"}
    done = changed(in_phases(small, large), in_phases(small, large | edit), had=pool(2))
    assert 8000 + 15_200 < done.total.expected < 8000 + 16_000


@pytest.mark.parametrize(("time", "hours"), [("100s", 100), ("220s", 220)])
def test_the_campaign_before_a_change_of_gpu_runs_at_the_time_that_its_phase_had(time, hours):
    def job(step_time):
        return {"model": SMALL, "method": "lora", "throughput": None} | in_phases(
            STEPS | {"step_time": step_time}
        )

    done = changed(job(time), job("100s"), has=pool(1, A100))
    assert done.before.total == near(hours * 80)
