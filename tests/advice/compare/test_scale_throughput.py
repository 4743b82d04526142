"""What a config says of a speed's origin holds for each option, and counts once."""

import pytest

from tests.advice.compare.cases import ON_DEMAND, p5, repricer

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
    [{"method": "lora", "gpu": "H100"}, {"method": "full"}, {"gpu": "A100-80GB"}],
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
