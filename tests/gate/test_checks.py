"""Each limit's own check: what keeps it from being judged, and what it advises."""

import json
from decimal import Decimal

import pytest

from tests.plans import JOB, swapped, updated
from tests.support import FIXTURES, PLANS, TODAY, estimate
from tfcost import estimate as report_on
from tfcost.gate.model import Approval, Gate
from tfcost.pricing.state import CATEGORIES

WEEK = {"workloads": [JOB], "cluster": {"lifetime": "7d"}}
ON_THE_WHOLE = {
    "monthly": "1B",
    "monthly_max": "1B",
    "gpus": 9999,
    "instance_types": ["*"],
    "regions": ["*"],
    "total": "1B",
    "run": "1B",
    "workloads": {"*": "1B"},
    "idle_share": "100%",
    "wall_time": "1y",
}
ON_THE_CHANGE = {"monthly_increase": "1B", "monthly_increase_percent": "900%", "one_time": "1B"}


def checks(case, budget, **config):
    return {each["name"]: each for each in estimate(case, {"budget": budget, **config})["gate"]["checks"]}


def outcomes(case, budget, **config):
    return {name: each["outcome"] for name, each in checks(case, budget, **config).items()}


def test_an_untouched_unpriced_resource_holds_up_only_the_limits_on_the_whole_that_it_touches():
    plan = swapped("no-change", "aws_subnet", "aws_mq_broker")
    untouched = ("gpus", "instance_types", "regions", *ON_THE_CHANGE)
    assert outcomes(plan, ON_THE_WHOLE | ON_THE_CHANGE, **WEEK) == (
        dict.fromkeys(ON_THE_WHOLE, "unjudged") | dict.fromkeys(untouched, "pass")
    )


@pytest.mark.parametrize(
    ("kind", "outcome"), [("aws_mq_broker", "pass"), ("aws_rds_reserved_instance", "unjudged")]
)
def test_replacing_it_as_it_was_holds_up_an_increase_only_if_it_is_a_purchase(kind, outcome):
    plan = swapped("no-change", "aws_subnet", kind)
    (change,) = (each["change"] for each in plan["resource_changes"] if each["type"] == kind)
    change["actions"] = ["delete", "create"]
    assert outcomes(plan, {"monthly_increase": "1B"}) == {"monthly_increase": outcome}


def test_nothing_on_top_of_nothing_is_within_any_percentage():
    assert outcomes("empty", {"monthly_increase_percent": 0}) == {"monthly_increase_percent": "pass"}


def test_an_untouched_unpriced_resource_lets_a_breach_be_inherited():
    plan = swapped("no-change", "aws_subnet", "aws_future_service")
    assert outcomes(plan, {"monthly": 1, "inherited": "warn"}) == {"monthly": "inherited"}


def test_nor_does_it_hold_up_a_teardown():
    plan = swapped("destroy", "aws_subnet", "aws_future_service")
    (kept,) = (each["change"] for each in plan["resource_changes"] if "future" in each["type"])
    kept |= {"actions": ["no-op"], "after": kept["before"]}
    limits = {name: ON_THE_WHOLE[name] for name in ("total", "run", "workloads", "idle_share", "wall_time")}
    found = checks(plan, limits, **WEEK).values()
    assert [(each["outcome"], each["known"]) for each in found] == [("skipped", None)] * len(limits)


@pytest.mark.parametrize("limit", ["total", "idle_share", "wall_time"])
def test_one_workload_with_no_gpus_holds_up_the_campaigns_limits(limit):
    jobs = [JOB | {"name": "a"}, JOB | {"name": "b", "pool": "aws_instance.none"}]
    config = {**WEEK, "workloads": jobs, "budget": {limit: ON_THE_WHOLE[limit]}}
    verdict = estimate("p5-cluster", config)["gate"]
    assert {each["outcome"] for each in verdict["checks"]} == {"unjudged"}
    assert all("aws_instance.none" in each["advice"] for each in verdict["checks"])


def test_an_idle_share_is_not_failed_on_half_a_campaign():
    jobs = [JOB | {"name": "a"}, JOB | {"name": "b", "pool": "aws_instance.none"}]
    assert outcomes("p5-cluster", {"idle_share": "1%"}, **WEEK | {"workloads": jobs}) == {
        "idle_share": "unjudged"
    }


@pytest.mark.parametrize(
    ("case", "budget", "advice"),
    [
        ("p5-cluster", {"monthly": 167000}, "Remove $729.62 a month"),
        ("asg-resize", {"monthly_max": 321000}, "Remove $753.60 a month at full scale"),  # 8 × 40,219.20
        ("asg-resize", {"monthly_increase": 160000}, "Add $876.80 a month less"),
        ("asg-resize", {"monthly_increase_percent": "50%"}, "at most $40,219.20 a month"),
        ("asg-resize", {"gpus": 60}, "by 4 GPUs"),
        ("p5-cluster", {"instance_types": ["p5.*"]}, "Stop using m6i.2xlarge, or add to"),
        ("p5-cluster", {"total": 38000}, "Cut $600.79 (the limit buys"),
        ("p5-cluster", {"run": 688}, "at most 720M tokens a run"),  # 100 GPU-hours
        ("p5-cluster", {"workloads": {"*": 0}}, "Cut $2,29"),
        ("p5-cluster", {"wall_time": "8h"}, "End 2.4 hours sooner"),
    ],
)
def test_the_advice_says_how_much(case, budget, advice):
    (check,) = checks(case, budget, **WEEK).values()
    assert advice in check["advice"]
    assert check["margin"] == pytest.approx(check["limit"] - check["value"])


def test_what_a_budget_buys_is_said_only_of_that_limit():
    report = estimate("p5-cluster", {**WEEK, "budget": {"total": 38000, "warn": {"total": 30000}}})
    assert ["the limit buys" in each["advice"] for each in report["gate"]["checks"]] == [True, False]


def test_a_total_says_what_the_limit_buys():
    config = {"workloads": [JOB | {"campaign": {"runs": 10}}], "cluster": {"shared": True}}
    check = checks("p5-cluster", {"total": 10000}, **config)["total"]  # a run is $2,293 with its overhead
    assert check["label"] == "total"
    assert "M tokens a run, or 4 full runs)" in check["advice"]


def test_a_budget_that_buys_nothing_says_nothing_of_it():
    assert "buys" not in checks("p5-cluster", {"total": 0}, **WEEK)["total"]["advice"]


def test_a_run_is_judged_at_its_central_speed():
    job = JOB | {"throughput": [1000, 4000]}
    report = estimate("p5-cluster", {"workloads": [job], "budget": {"run": "1M"}})
    assert report["gate"]["checks"][0]["value"] == report["workloads"][0]["run"]["compute_cost"]


def test_even_cents_on_top_of_nothing_have_no_percentage():
    config = {"rates": {"discounts": dict.fromkeys(CATEGORIES, "99.9999%")}}
    (check,) = checks("p5-cluster", {"monthly_increase_percent": "50%"}, **config).values()
    assert check["outcome"] == "unjudged"


def test_a_breach_that_may_have_got_worse_names_only_what_changed():
    plan = json.loads(
        json.dumps(swapped("no-change", "aws_subnet", "aws_future_service")).replace("aws_vpc", "aws_new")
    )
    address = next(each["address"] for each in plan["resource_changes"] if "future" in each["type"])
    plan = updated(plan, address, cidr_block="10.9.0.0/16")
    assert checks(plan, {"monthly": "1B"})["monthly"]["advice"].startswith("2 resources are unpriced")
    inherited = checks(plan, {"monthly": 1, "inherited": "warn"})["monthly"]
    assert inherited["advice"].startswith("1 resource is unpriced")


def test_an_increase_says_when_it_includes_what_is_paid_once():
    fee = {"resources": {"aws_ec2_capacity_block_*": {"one_time": 9000}}}
    assert (
        "paid once" in checks("capacity-block", {"monthly_increase": 1}, **fee)["monthly_increase"]["label"]
    )
    assert checks("asg-resize", {"monthly_increase": 1})["monthly_increase"]["label"] == "monthly increase"
    assert (
        "Prepay $1,000.00 less" in checks("capacity-block", {"one_time": 8000}, **fee)["one_time"]["advice"]
    )


@pytest.mark.parametrize("case", ["provider-v5", "p5-cluster"])
def test_only_what_bills_in_a_known_region_counts_against_the_allowed_regions(case):
    report = estimate(case, {"budget": {"regions": ["none"]}})
    rows = report["infrastructure"]["resources"]
    billed = [each for each in rows if each["region"] and each["status"] != "free"]
    assert report["gate"]["checks"][0]["value"] == len(billed)


def test_hcl_beside_a_plan_passes_an_increase_up_to_the_limit_and_cannot_fail_it():
    def verdict(limit):
        inputs = [PLANS / "asg-resize/plan.json", PLANS / "p5-cluster"]
        return report_on(inputs, config={"budget": {"monthly_increase": limit}}, today=TODAY).gate.status

    increase = Decimal("160876.80") + Decimal("167729.62")
    assert (verdict(increase), verdict(increase - 1)) == ("pass", "incomplete")


def test_one_state_among_plans_holds_up_an_increase():
    inputs = [PLANS / "asg-resize/plan.json", FIXTURES / "inputs/deposed/state.json"]
    (check,) = report_on(inputs, config={"budget": {"monthly_increase": "1B"}}, today=TODAY).gate.checks
    assert "A state shows no change" in check.advice


@pytest.mark.parametrize(
    ("status", "approval", "result", "code"),
    [
        ("fail", None, "fail", 1),
        ("incomplete", None, "incomplete", 3),
        ("fail", Approval(), "pass", 0),
        ("incomplete", Approval(), "pass", 0),
        ("fail", Approval(exceeded=["monthly"]), "fail", 1),
        ("none", Approval(), "none", 0),
    ],
)
def test_only_an_approval_that_still_holds_lifts_a_verdict(status, approval, result, code):
    gate = Gate(status, [], approval)
    assert (gate.result, gate.exit_code) == (result, code)
