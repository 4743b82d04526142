"""Savings that edit a workload, under each way of giving its speed. A gain counts once."""

import re
import subprocess

import pytest
import yaml

import tfcost
from tests.advice.savings.project import INSTANCES, PROVIDER, json_of, pasted, savings_of, settings
from tests.support import TODAY

SHARED = {"shared": True}
JOB = {"model": "Llama-3.1-8B", "method": "full", "stack": "tuned", "seq_len": 32_768, "batch_size": 64}
SAME_JOB = {"gpu": "H100", "model": "Llama-3.1-8B", "method": "full", "seq_len": 32_768, "precision": "bf16"}
MEASURED = {"throughput": None, "measured_throughput": {"H100": 3000}, "measured_gpus": 8}
SPEEDS = {
    "estimated": {"throughput": None},
    "declared": {"throughput": 3000},
    "calibrated": MEASURED | {"measured_on": SAME_JOB},
    "of another job": MEASURED | {"measured_on": {"params": "3B", "method": "lora", "seq_len": 4096}},
    "of another GPU": {"throughput": 1500, "measured_on": {"gpu": "A100-80GB"}},
    "of a quicker setup": MEASURED | {"measured_on": {"activation_checkpointing": False}},
    "of the whole job": {"throughput": None, "job_throughput": 48_000, "measured_on": SAME_JOB},
    "measured, beside a time": MEASURED | {"step_time": "100s"},
    "step_time": {"throughput": None, "step_time": "40s"},
    "measured step_time": {
        "throughput": None,
        "step_time": "40s",
        "measured_on": SAME_JOB,
        "measured_gpus": 8,
    },
}
SEARCH = {"name": "sweep", "runs": 4}
CAMPAIGNS = {
    "phases": {"phases": [SEARCH | {"gpus": 8, "seq_len": 8192}, {"params": "3B"}, {"step_time": "30s"}]},
    "runs": {"runs": 5},
}
FASTER = {"adapter", "shorter-sequences", "fp8"}


def total(hcl, config):
    return json_of(hcl, config)["total"]["expected"]


@pytest.mark.parametrize("campaign", CAMPAIGNS.values(), ids=CAMPAIGNS)
@pytest.mark.parametrize("speed", SPEEDS.values(), ids=SPEEDS)
def test_pasting_an_edit_gives_the_cost_that_it_stated(speed, campaign):
    config = settings(JOB | speed | {"campaign": campaign})
    found = savings_of(INSTANCES, config)
    assert {"deduplicate", "search-on-subset"} <= found.keys()
    for code, saving in found.items():
        assert total(*pasted(INSTANCES, config, saving)) == pytest.approx(saving["cost_after"], abs=0.005), (
            code
        )


@pytest.mark.parametrize("name", [name for name in SPEEDS if "step_time" not in name])
def test_the_cost_falls_by_the_gain_that_the_working_shows(name):
    found = savings_of(INSTANCES, settings(JOB | SPEEDS[name], cluster=SHARED))
    assert found.keys() >= FASTER
    for code in FASTER:
        speed, gain = re.match(
            r"([\d,]+) tokens a second per GPU × ([\d.]+)", found[code]["working"]
        ).groups()
        gpu_hours = 2.88e9 / (float(speed.replace(",", "")) * float(gain)) / 3600
        assert found[code]["cost_after"] == pytest.approx(10 * gpu_hours, rel=0.01), code


def test_mixed_precision_leaves_a_given_time_alone():
    timed = JOB | SPEEDS["measured step_time"] | {"throughput": 500, "precision": "fp32"}
    saving = savings_of(INSTANCES, settings({"precision": "fp32"}, timed, cluster=SHARED))["mixed-precision"]
    assert [each["path"] for each in saving["edits"]] == ["workloads[0]"]
    assert saving["amount"] == pytest.approx(4000, rel=0.005)


def test_other_gpus_leave_a_figure_with_the_gpu_that_it_was_taken_on():
    named, bare = (
        savings_of(INSTANCES, settings(JOB | speed))["better-gpu"]
        for speed in ({"throughput": {"A100-80GB": 1500}}, SPEEDS["of another GPU"])
    )
    assert (bare["cost_after"], bare["edits"]) == (named["cost_after"], named["edits"])


@pytest.mark.parametrize("speed", [{"step_time": "30s"}, {"throughput": 3000}])
def test_a_phase_moves_to_other_gpus_only_if_its_speed_names_its_own(speed):
    def found(**origin):
        phases = [speed | origin, {"name": "final"}]
        return savings_of(INSTANCES, settings(JOB | {"campaign": {"phases": phases}}))

    assert "better-gpu" not in found()
    assert "better-gpu" in found(measured_on={"gpu": "H100"})


def test_a_saving_is_priced_at_the_speed_that_the_base_holds_a_figure_to(tmp_path, monkeypatch):
    def configure(model):
        config = settings({"model": model, "method": "lora"}, cluster=SHARED)
        (tmp_path / "tfcost.yaml").write_text(yaml.safe_dump(config))

    monkeypatch.chdir(tmp_path)
    (tmp_path / "main.tf").write_text(PROVIDER + INSTANCES)
    configure("Llama-3.1-8B")
    for step in (["init"], ["add", "."], ["commit", "-m", "Base"]):
        git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        subprocess.run([*git, *step], check=True, capture_output=True)
    configure("Llama-3.1-70B")
    found = tfcost.estimate(tmp_path, policy_ref="HEAD", today=TODAY).savings
    assert {each.code: float(each.share) for each in found} == {"deduplicate": pytest.approx(0.2)}


def test_fewer_tokens_keep_their_range():
    (edit,) = savings_of(INSTANCES, settings({"tokens": ["1B", "4B"]}))["deduplicate"]["edits"]
    assert yaml.safe_load(edit["lines"][0]) == {"tokens": ["800M", "3.2B"]}
