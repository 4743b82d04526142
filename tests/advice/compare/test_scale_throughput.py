"""What a config says of a speed's origin holds for each option, and counts once."""

import pytest

from tests.advice.compare.cases import ON_DEMAND, ONE_P5, p5, repricer
from tfcost.advice.compare.model import Candidate

RATIOS = {"method_ratios": {"lora": 1, "qlora": 0.8, "full": 0.25}}
NO_TOKENS = {"throughput": None, "tokens": None}
# Each takes 100 hours on 8 GPUs.
TIMES = {
    "step_time": {"steps": 3600, "step_time": "100s"},
    "gpu_hours": {"gpu_hours": 800},
    "samples_per_second": {"samples": "2.88M", "samples_per_second": 1},
}


def hours(job, candidate, **keys):
    """As expected, and if it is slow."""
    priced = repricer(job, **keys)
    option = priced.with_range(priced.price(candidate))
    return [float(option.busy_hours), float(option.days_if_slow * 24)]


@pytest.mark.parametrize(("origin", "within"), [({}, 1), ({"measured_gpus": 8}, 1.15)])
@pytest.mark.parametrize("time", TIMES.values(), ids=TIMES)
def test_a_time_is_measured_only_if_the_config_says_so(time, origin, within):
    same, doubled = (hours(NO_TOKENS | time | origin, p5(gpus=gpus)) for gpus in (8, 16))
    assert same == pytest.approx([100, 100 * within])
    assert 50 < doubled[0] < 55


def test_a_declared_time_keeps_its_range():
    assert hours(NO_TOKENS | {"gpu_hours": [400, 1600]}, p5()) == pytest.approx([100, 200])


def test_a_declared_time_does_not_show_that_a_job_fits():
    job = {"model": "Llama-3.1-70B", "method": "full", "throughput": None, "gpu_hours": 80_000}
    assert repricer(job).price(p5()).fits is False  # 1,120 GB of state, on 640


@pytest.mark.parametrize(
    "origin",
    [
        {"method": "lora", "gpu": "H100"},
        {"method": "full"},
        {"gpu": "A100-80GB"},
        {"model": "Llama-3.1-70B"},
        {"model": "Llama-3.2-1B", "method": "full"},
        {"precision": "fp8"},
        {"micro_batch": 16},
    ],
    ids=str,
)
def test_the_configs_method_ratios_count_once(origin):
    priced = repricer({"measured_on": origin}, compare=RATIOS)
    lora, qlora = (priced.price(p5(method=each)).total for each in ("lora", "qlora"))
    assert float(qlora / lora) == pytest.approx(1 / 0.8, rel=0.002)


def test_method_ratios_reach_tokens_that_only_phases_give():
    job = {"tokens": None, "campaign": {"phases": [{"tokens": "2.88B"}]}}
    assert hours(job, p5(method="qlora"), compare=RATIOS)[0] == pytest.approx(125)


@pytest.mark.parametrize("compare", [{}, RATIOS])
def test_a_time_stays_with_its_own_method_and_gpus(compare):
    job = NO_TOKENS | TIMES["step_time"]
    full, doubled = (hours(job, p5(gpus=gpus, method="full"), compare=compare)[0] for gpus in (8, 16))
    assert 110 < full < 200  # 8 FLOPs a weight for LoRA's 6, and the update
    assert 0.5 < doubled / full < 0.55


def test_a_measurement_on_another_gpu_does_not_lend_its_gpu_to_a_declared_figure():
    job = {"measured_throughput": 400, "measured_on": {"gpu": "A100-80GB"}}
    assert float(repricer(job).price(p5()).total) == pytest.approx(100 * ON_DEMAND)


FIGURES = TIMES | {"throughput": {"tokens": "2.88B", "throughput": 1000}}


def in_phases(*phases):
    return {"campaign": {"phases": list(phases)}}


@pytest.mark.parametrize("workload", [{}, NO_TOKENS], ids=["beside the workload's", "alone"])
@pytest.mark.parametrize("figure", FIGURES.values(), ids=FIGURES)
def test_a_phases_own_figure_is_carried_like_a_workloads(figure, workload):
    job = workload | in_phases(figure)
    assert hours(job, p5()) == pytest.approx([100, 100])  # still declared, with no range
    assert 190 < hours(job, p5(gpus=4))[0] < 200
    assert 50 < hours(job, p5(gpus=16))[0] < 55
    assert 110 < hours(job, p5(method="full"))[0] < 200
    a100 = Candidate("p4de.24xlarge", 4, "on_demand", "us-east-1", None)
    assert 300 < hours(job, a100)[0] < 640  # half the GPUs, with a third of the TFLOPS


@pytest.mark.parametrize("figure", FIGURES.values(), ids=FIGURES)
def test_a_phase_keeps_its_own_gpus_as_far_as_a_candidate_has_them(figure):
    job, pools = in_phases(figure | {"gpus": 16}), [ONE_P5 | {"count": 2}]
    fewer, same, more = (hours(job, p5(gpus=gpus), pools=pools)[0] for gpus in (8, 16, 32))
    assert [same, more] == pytest.approx([100 if "step_time" in figure else 50] * 2)
    assert 1.9 < fewer / same < 2


def test_a_time_that_phases_share_is_for_each_ones_gpus():
    job = NO_TOKENS | {"step_time": "100s"} | in_phases({"steps": 3600}, {"steps": 360, "gpus": 4})
    assert hours(job, p5("spot"))[0] == pytest.approx(100 + 10)


def test_method_ratios_reach_a_phases_own_throughput():
    job = in_phases(FIGURES["throughput"])
    assert hours(job, p5(method="qlora"), compare=RATIOS)[0] == pytest.approx(100 / 0.8)


def test_method_ratios_leave_a_phase_that_names_its_method():
    job = in_phases({"method": "lora"})
    assert hours(job, p5(method="qlora"), compare=RATIOS)[0] == pytest.approx(100)


def test_a_phase_that_names_no_gpus_is_timed_on_the_pools_and_not_on_a_larger_phases():
    named, unnamed = ({"steps": steps, "step_time": "100s"} for steps in (36_000, 3600))
    job, pools = NO_TOKENS | in_phases(named | {"gpus": 8}, unnamed), [ONE_P5 | {"count": 2}]
    assert hours(job, p5("spot", gpus=16), pools=pools)[0] == pytest.approx(1000 + 100)
    assert 1000 + 190 < hours(job, p5("spot", gpus=8), pools=pools)[0] < 1000 + 200
