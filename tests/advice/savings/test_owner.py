"""A saving is offered only if the engineer who owns the cluster would take it."""

import json

import pytest

import tfcost
from tests.advice.savings.project import (
    INSTANCES,
    LUSTRE,
    NODE_GROUP,
    PROVIDER,
    SCALING_GROUP,
    json_of,
    pasted,
    savings_of,
    settings,
)
from tests.support import PLANS, TODAY, estimate
from tfcost.inventory.model import Pool

MONTH = {"lifetime": "30d"}
OTHER = SCALING_GROUP.replace('"gpu"', '"other"').replace(".gpu.", ".other.").replace("p5.48x", "g5.12x")
ON_NODES = settings({"pool": "aws_eks_node_group.gpu"}, cluster=MONTH)


def with_line(line):
    return OTHER.replace("  min_size", f"  {line}\n  min_size")


def edited(savings):
    return {address for each in savings.values() for edit in each["edits"] for address in edit["addresses"]}


SERVING = {
    "a target group": with_line('target_group_arns = ["arn:aws:elasticloadbalancing:blue"]'),
    "one that is yet to be made": with_line("target_group_arns = [aws_lb_target_group.blue.arn]")
    + 'resource "aws_lb_target_group" "blue" {}\n',
    "an attachment": OTHER
    + 'resource "aws_autoscaling_attachment" "a" {\n'
    + "autoscaling_group_name = aws_autoscaling_group.other.id\n}\n",
    "a tag": with_line('tag {\n key = "role"\n value = "LLM-Inference"\n propagate_at_launch = true\n}'),
    "a name": with_line('name = "vllm-blue"'),
    "people's machines": OTHER.replace('group" "other"', 'group" "gpu_dev"'),
    "Inferentia": OTHER.replace("g5.12xlarge", "inf2.24xlarge"),
}


@pytest.mark.parametrize("other", SERVING.values(), ids=SERVING)
def test_what_serves_is_not_emptied_moved_or_destroyed(other):
    found = savings_of(NODE_GROUP + LUSTRE + other, ON_NODES)
    assert edited(found) <= {"aws_eks_node_group.gpu", "aws_fsx_lustre_file_system.shared"}
    assert "aws_autoscaling_group.other" not in edited(savings_of(NODE_GROUP + other, {}))
    assert {"shorter-life", "scratch-fsx"}.isdisjoint(found)
    assert {"spot", "scale-to-zero"} <= set(found)


@pytest.mark.parametrize("line", ["target_group_arns = []", 'name = "reserved-observer"'])
def test_what_only_looks_like_it_may_go(line):
    found = savings_of(NODE_GROUP + LUSTRE + with_line(line), ON_NODES)
    assert {"unused-gpus", "shorter-life", "scratch-fsx"} <= set(found)


@pytest.mark.parametrize("workloads", [(), ({},)])
def test_nothing_of_a_shared_cluster_is_edited(workloads):
    assert not edited(savings_of(NODE_GROUP + LUSTRE, settings(*workloads, cluster={"shared": True})))


def test_a_file_system_that_exists_is_not_replaced(tmp_path):
    plan = json.loads((PLANS / "p5-cluster" / "plan.json").read_text())
    for each in plan["resource_changes"]:
        each["change"] |= {"actions": ["no-op"], "before": each["change"]["after"]}
    (tmp_path / "plan.json").write_text(json.dumps(plan))
    (tmp_path / "tfcost.yaml").write_text("cluster: {lifetime: 30d}\n")
    standing = tfcost.estimate(tmp_path / "plan.json", config=tmp_path / "tfcost.yaml", today=TODAY).savings
    assert {each.code: each.is_about_change for each in standing} == {"spot": False, "slower-fsx": False}
    new = {
        each["code"]: each["is_about_change"]
        for each in estimate("p5-cluster", {"cluster": MONTH})["savings"]
    }
    assert new == {"spot": True, "slower-fsx": True, "scratch-fsx": True}


def test_a_shorter_life_outlasts_the_slow_case():
    """At 250 tokens a second, a run takes 200 hours. As expected it takes 50."""
    config = settings({"throughput": [250, 4000]}, cluster=MONTH)
    saving = savings_of(INSTANCES, config)["shorter-life"]
    assert saving["edits"][0]["lines"] == ["lifetime: 9d"]
    total = json_of(*pasted(INSTANCES, config, saving))["total"]
    assert total["high"] == total["expected"]


def test_spot_must_meet_a_deadline_that_the_slow_case_met():
    def offered(deadline):
        cluster = {"interruption_rate": "2000%", "deadline": deadline}
        return "spot" in savings_of(INSTANCES, settings({"throughput": [500, 2000]}, cluster=cluster))

    assert (offered("120h"), offered("101h")) == (True, False)  # the slow case takes 100 hours on demand


def test_ending_sooner_says_that_a_reservation_goes():
    config = {"workloads": [{"tokens": "1B", "throughput": 4000}], "cluster": MONTH}
    found = {each["code"]: each for each in estimate("capacity-reservation", config)["savings"]}
    assert "reserved" in found["shorter-life"]["catch"]


def test_another_gpu_must_make_a_run_cheaper():
    config = settings({"params": "8B", "method": "full", "throughput": None}, cluster={"lifetime": "90d"})
    before = json_of(INSTANCES, config)
    saving = next(each for each in before["savings"] if each["code"] == "better-gpu")
    after = json_of(*pasted(INSTANCES, config, saving))
    assert after["workloads"][0]["run"]["compute_cost"] < 0.9 * before["workloads"][0]["run"]["compute_cost"]


@pytest.mark.parametrize(
    "work", [{"tokens": None, "steps": 1000, "batch_size": 512, "seq_len": 4096}, {"method": "pretrain"}]
)
def test_a_budget_of_work_is_not_cut_in_the_name_of_duplicates(work):
    assert "deduplicate" not in savings_of(INSTANCES, settings(work))


def test_fp8_gains_what_published_pairs_do():
    job = {"model": "Llama-3.1-8B", "method": "pretrain", "seq_len": 8192, "throughput": None}
    saving = savings_of(INSTANCES, settings(job, cluster={"shared": True}))["fp8"]
    assert saving["cost_before"] / saving["cost_after"] == pytest.approx(
        7689.5 / 6150, abs=0.02
    )  # torchao's runs


@pytest.mark.parametrize("more", ["", 'placement_group = "nodes"'])
def test_a_lone_instance_goes_to_spot_only_with_a_request_that_brings_it_back(more):
    (edit,) = savings_of(INSTANCES.replace("count = 2", f"count = 2\n{more}"), {})["spot"]["edits"]
    lines = " ".join(edit["lines"])
    assert '"persistent"' in lines
    assert ('"stop"' in lines) is not bool(more)  # a placement group refuses it


def in_a_registry(folder, module, arguments="", source="example/pool/aws"):
    home = folder / ".terraform/modules/gpu"
    for name, text in module.items():
        (home / name).mkdir(parents=True, exist_ok=True)
        (home / name / "main.tf").write_text(text)
    listed = [{"Key": "gpu", "Source": f"registry.terraform.io/{source}", "Dir": ".terraform/modules/gpu"}]
    (home.parent / "modules.json").write_text(json.dumps({"Modules": listed}))
    (folder / "main.tf").write_text(f'{PROVIDER}module "gpu" {{\n  source = "{source}"\n{arguments}\n}}\n')
    spot = [each for each in tfcost.estimate(folder, today=TODAY).savings if each.code == "spot"]
    return [(edit.path, edit.lines) for each in spot for edit in each.edits]


def node_group(capacity_type, variable):
    return NODE_GROUP.replace("  scaling", f"  capacity_type = {capacity_type}\n  scaling") + variable


@pytest.mark.parametrize(
    ("expression", "default", "edits"),
    [
        ("var.buy", '"ON_DEMAND"', [("module.gpu", ['buy = "SPOT"'])]),
        ('var.buy ? "SPOT" : "ON_DEMAND"', "false", []),
        ('"ON_DEMAND"', "1", []),
    ],
)
def test_a_downloaded_module_is_changed_by_its_input_or_not_at_all(tmp_path, expression, default, edits):
    module = node_group(expression, f'variable "buy" {{\n default = {default}\n}}\n')
    assert in_a_registry(tmp_path, {".": module}) == edits


def test_a_module_that_makes_a_group_of_each_entry_is_changed_in_that_entry(tmp_path):
    outer = """
variable "groups" {}
variable "create" {}
module "group" {
  source = "./group"
  for_each = { for k, v in var.groups : k => v if var.create }
  capacity_type = try(each.value.capacity_type, "ON_DEMAND")
}
"""
    module = {".": outer, "group": node_group("var.capacity_type", 'variable "capacity_type" {}\n')}
    found = in_a_registry(tmp_path, module, "create = true\ngroups = { big = {} }")
    assert found == [('module.gpu.groups["big"]', ['capacity_type = "SPOT"'])]


def test_a_plan_tells_a_downloaded_module_from_a_local_one(tmp_path):
    def edits(source):
        plan = json.loads((PLANS / "eks-module" / "plan.json").read_text())
        plan["configuration"]["root_module"]["module_calls"]["eks"]["source"] = source
        (tmp_path / "plan.json").write_text(json.dumps(plan))
        found = tfcost.estimate(tmp_path / "plan.json", today=TODAY).savings
        return [edit.path for each in found for edit in each.edits]

    assert edits("./modules/eks")
    assert not any(each.startswith("module.") for each in edits("./modules/eks"))
    assert all(each.startswith("module.eks") for each in edits("terraform-aws-modules/eks/aws"))


def test_a_workload_is_not_drawn_to_other_gpus_by_a_saving():
    """With its own group emptied, it would prefer the one that is running."""
    config = settings({"gpus": 8}, cluster=MONTH)
    before = json_of(NODE_GROUP + OTHER, config)
    saving = next(each for each in before["savings"] if each["code"] == "scale-to-zero")
    after = json_of(*pasted(NODE_GROUP + OTHER, config, saving))
    assert after["workloads"][0]["pools"] == before["workloads"][0]["pools"] == ["aws_eks_node_group.gpu"]


def test_a_saving_that_would_tie_too_many_workloads_to_their_pools_is_withheld():
    many = NODE_GROUP.replace("  cluster_name", "  count = 60\n  cluster_name")
    config = settings(*({"name": f"w{n}", "gpus": 8} for n in range(40)), cluster={"utilization": "50%"})
    assert "scale-to-zero" not in savings_of(many + OTHER, config)


def test_another_workload_takes_no_pass_over_the_pools_that_it_shares(monkeypatch):
    pools, reads, read = 40, [], Pool.instance_type.fget
    monkeypatch.setattr(Pool, "instance_type", property(lambda pool: reads.append(1) or read(pool)))
    groups = (SCALING_GROUP.replace('"gpu"', f'"g{n}"').replace(".gpu.", f".g{n}.") for n in range(pools))
    hcl = "".join(each.replace("max_size", f"max_size = {10 + n} #") for n, each in enumerate(groups))

    def reads_with(workloads):
        reads.clear()
        assert savings_of(hcl, settings(*[{"gpus": 8}] * workloads, cluster=MONTH))
        return len(reads)

    assert reads_with(11) - reads_with(1) < 10 * pools


def test_a_workload_is_pinned_to_a_pool_that_it_would_leave_once_the_saving_is_merged():
    """Until then it keeps to the pool that it had. Afterwards it would prefer the other, which runs."""
    report = estimate("eks-module-update", settings({}, cluster={"lifetime": "7d"}))
    (saving,) = (each for each in report["savings"] if each["code"] == "scale-to-zero")
    pool = 'module.eks.module.managed["train"].aws_eks_node_group.this[0]'
    assert saving["edits"][-1]["lines"] == [f"pool: {json.dumps([pool])}"]
