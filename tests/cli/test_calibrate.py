import json
from decimal import Decimal

import pytest

from tests.performance.logs.samples import megatron, titan
from tests.support import FIXTURES, run
from tfcost.config.load import load, read_document

TITAN = "".join(titan(step, 6785) for step in range(10, 100, 10))
CONFIG = "workloads:\n  - name: chat  # ours\n    tokens: 2B\n  - name: code\n    tokens: 1B\n"


@pytest.fixture
def config(tmp_path):
    (tmp_path / "tfcost.yaml").write_text(CONFIG)
    return tmp_path / "tfcost.yaml"


def write(config, *flags, log=TITAN):
    return run("calibrate", "-", "--write", "--workload", "chat", *flags, stdin=log, cwd=config.parent)


def test_prints_the_rate_and_its_working():
    done = run("calibrate", FIXTURES / "logs/trainer-cpu/step-200.json", "--gpus", "1")
    assert done.returncode == 0
    assert "tokens/s per GPU, on 1 GPU" in done.stdout and "2 warming up" in done.stdout


def test_json_from_standard_input_in_utf_16():
    done = run("calibrate", "-", "--format", "json", stdin=TITAN.encode("utf-16"))
    assert json.loads(done.stdout)["value"] == pytest.approx(6785)


def test_writes_a_bare_figure_when_the_gpu_is_unknown(config):
    assert write(config, "--gpus", "32").returncode == 0
    written = (
        "measured_throughput: 6785",
        "measured_gpus: 32",
        "measured_on: {precision: bf16, offload: false}",
    )
    assert config.read_text() == CONFIG.replace("2B\n", "\n    ".join(("2B", *written)) + "\n")


def test_writes_the_gpu_that_the_log_names_as_the_config_reads_it(config):
    write(config, "--gpus", "8", log=f"CUDA capacity: NVIDIA H100 80GB HBM3 with 79.10GiB memory\n{TITAN}")
    workload = load(read_document(config)).workloads[0]
    assert (workload.measured_throughput.by_gpu["H100"].value, workload.measured_gpus) == (Decimal(6785), 8)


def test_other_gpus_stay_only_while_the_count_holds(config):
    for gpu in ("A100", "H100", "a100-80gb"):
        write(config, "--gpus", "8", "--gpu", gpu)
    assert "measured_throughput: {H100: 6785, A100-80GB: 6785}" in config.read_text()
    done = write(config, "--gpus", "16", "--gpu", "H200")
    assert "measured_throughput: {H200: 6785}\n    measured_gpus: 16" in config.read_text()
    assert "(was {H100: 6785, A100-80GB: 6785})" in done.stderr


def test_writes_the_job_and_drops_figures_that_were_another_jobs(config):
    job = "2B\n    model: Llama-3.1-8B\n    method: lora\n"
    config.write_text(CONFIG.replace("2B\n", job))
    write(config, "--gpus", "8", "--gpu", "A100", "--seq-len", "4096")
    job = "model: Llama-3.1-8B, method: lora, seq_len: 4096, precision: bf16, offload: false"
    assert f"measured_on: {{gpu: A100-80GB, {job}}}" in config.read_text()
    config.write_text(config.read_text().replace("8B", "70B", 1))
    write(config, "--gpus", "8", "--gpu", "H100")
    workload = load(read_document(config)).workloads[0]
    assert (list(workload.measured_throughput.by_gpu), workload.measured_on.model) == (
        ["H100"],
        "Llama-3.1-70B",
    )


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--write", "--workload", "chat"], "Add --gpus"),
        (["--write", "--gpus", "8"], "has 2 workloads"),
        (["--write", "--gpus", "8", "--config", "absent.yaml"], "can't be read"),
        (["--workload", "chat"], "Add --write"),
        (["--warm-up", "20"], "write 20%"),
    ],
)
def test_refusal_leaves_the_config_alone(config, flags, message):
    done = run("calibrate", "-", *flags, stdin=TITAN, cwd=config.parent)
    assert (done.returncode, done.stdout, config.read_text()) == (2, "", CONFIG)
    assert message in done.stderr


def test_writes_the_length_that_the_log_names(config):
    write(config, "--gpus", "8", log="  seq_length ..... 4096\n" + megatron(1, 2000))
    assert load(read_document(config)).workloads[0].measured_on.seq_len == 4096


def test_an_rl_log_gives_its_step_time():
    log = "step:1 - response_length/mean:850.0 - timing_s/step:93.0\n"
    assert "Step        93 s: grpo, responses of 850 tokens" in run("calibrate", "-", stdin=log).stdout
    figures = json.loads(run("calibrate", "-", "--format", "json", stdin=log).stdout)
    assert (figures["step_seconds"], figures["value"]) == (93, None)


# 64 prompts × 8 samples × 1,000 tokens in 25 s, on 16 GPUs.
VERL = "".join(
    f"step:{step} - response_length/mean:850.0 - prompt_length/mean:150.0 - timing_s/gen:12.0 - "
    "timing_s/step:25.0 - perf/total_num_tokens:512000 - perf/time_per_step:25.0 - perf/throughput:1280.0\n"
    for step in range(1, 21)
)
GRPO = "objective: grpo, steps: 9, prompts_per_step: 256, samples_per_prompt: 8, response_tokens: 2000"


def test_writes_a_step_time_with_the_batch_and_lengths_that_the_log_saw(config):
    config.write_text(f"workloads:\n  - {{name: chat, {GRPO}, rollout: {{gpus: 4}}}}\n")
    assert write(config, "--gpus", "16", "--gpu", "H100", log=VERL).returncode == 0
    workload = load(read_document(config)).workloads[0]
    said = workload.measured_on
    assert (round(workload.step_time * 3600), workload.measured_gpus) == (25, 12)
    assert (said.gpu, said.prompts_per_step, said.response_tokens, said.rollout.gpus) == ("H100", 64, 850, 4)


def test_writes_what_the_job_did_without(config):
    config.write_text(f"workloads:\n  - {{name: chat, {GRPO}}}\n")
    assert write(config, "--gpus", "16", "--gpu", "H100", log=VERL).returncode == 0
    said = load(read_document(config)).workloads[0].measured_on
    assert (said.reward_model, said.oversampling, said.reference) == ("none", 1, "no")
    assert said.rollout.placement == "colocated"


def test_a_log_of_plain_training_doesnt_time_a_grpo_step(config):
    config.write_text(f"workloads:\n  - {{name: chat, {GRPO}}}\n")
    done = write(config, "--gpus", "8")
    assert done.returncode == 2 and "doesn't time such a step" in done.stderr
