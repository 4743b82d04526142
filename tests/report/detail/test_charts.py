"""The figures behind the charts."""

import subprocess
import sys

import pytest

from tests.reports import CAMPAIGN, TEN_DAYS, report_on
from tests.support import PLANS
from tfcost.advice.compare.choices import Choices

HOURLY = 220.16 + 7012.82 / 730


def points(spent):
    return [(float(each.day), float(each.cost)) for each in spent]


def test_the_waterfall_climbs_from_one_run_to_the_total():
    steps = report_on("p5-cluster", TEN_DAYS).charts.waterfall
    assert [(each.name, round(float(each.cost), 2)) for each in steps] == [
        ("one_run", 1911.11),
        ("other_runs", 17200.00),
        ("overhead", 3822.22),
        ("idle", 29905.07),
        ("supporting", 2305.58),
        ("extras", 12000),
    ]
    assert [each.start for each in steps] == [0, *(each.end for each in steps[:-1])]
    assert float(steps[-1].end) == pytest.approx(12000 + 240 * HOURLY)


def test_a_campaign_smaller_than_one_run_takes_no_step_down():
    trial = {**CAMPAIGN, "campaign": {"phases": [{"name": "trial", "runs": 1, "size": "10%"}]}}
    first = report_on("p5-cluster", {"workloads": [trial]}).charts.waterfall[0]
    assert (first.name, round(float(first.cost), 2)) == ("training", 191.11)


def test_a_fixed_cluster_spends_evenly_after_what_is_paid_up_front():
    spend = report_on("p5-cluster", TEN_DAYS).charts.spend
    for day, cost in points([*spend.planned, *spend.if_kept]):
        assert cost == pytest.approx(12000 + day * 24 * HOURLY)
    assert (spend.planned[0].day, spend.planned[-1].day, spend.budget_day) == (0, 10, None)


@pytest.mark.parametrize("budget", [5000, 20000, 50000, 100000])
def test_the_day_on_which_the_budget_is_passed(budget):
    spend = report_on("p5-cluster", {**TEN_DAYS, "budget": {"total": budget}}).charts.spend
    assert float(spend.budget_day) == pytest.approx(max(0, budget - 12000) / HOURLY / 24, rel=0.002)
    assert spend.if_kept[-1].day > spend.budget_day


def test_a_shared_cluster_passes_its_budget_during_the_campaign():
    config = {"workloads": [CAMPAIGN], "cluster": {"shared": True}, "budget": {"total": 11008}}
    spend = report_on("p5-cluster", config).charts.spend
    assert float(spend.budget_day) == pytest.approx(50 / 24)
    assert not spend.if_kept


def test_a_pool_that_scales_to_zero_flattens_once_the_campaign_ends():
    spend = report_on("eks-scale-from-zero", TEN_DAYS).charts.spend
    (ended, by_then), (last, in_all) = points([spend.campaign_ends, spend.planned[-1]])
    assert (in_all - by_then) / (last - ended) == pytest.approx((283.52 + 73) / 730 * 24)


def test_nothing_beats_the_frontier_and_the_plan_is_at_its_own_total():
    report = report_on("p5-cluster", TEN_DAYS)
    found = report.charts.frontier
    assert [each.total for each in found.options if each.is_plan] == [report.total.expected]
    assert found.beaten
    for best in (each for each in found.options if each.on_frontier):
        assert not any(each.total < best.total - 1 and each.days < best.days for each in found.beaten)
        assert best.source in report.catalog.sources | report.charts.sources


def test_the_frontier_holds_what_can_be_had_on_demand_though_spot_beats_it():
    options = report_on("p5-cluster", TEN_DAYS).charts.frontier.options
    assert {each.market for each in options if each.on_frontier} == {"spot"}
    assert {each.market for each in options if each.on_demand_frontier} == {"on_demand"}


def test_under_gate_on_high_every_option_shown_is_judged():
    budget = {"budget": {"total": 50_000, "gate_on": "high"}}
    options = report_on("p5-cluster", TEN_DAYS | budget).charts.frontier.options
    assert {each.within_budget for each in options} == {True, False}


@pytest.mark.parametrize(
    ("case", "config"), [("destroy", TEN_DAYS), ("p5-cluster", {"cluster": {"lifetime": "1d"}})]
)
def test_with_no_campaign_to_run_there_is_no_frontier(case, config):
    assert report_on(case, config).charts.frontier is None


@pytest.mark.parametrize(
    ("name", "pays"), [("text", False), ("markdown", False), ("csv", False), ("json", True)]
)
def test_only_formats_that_hold_the_frontier_work_it_out(name, pays):
    plan = PLANS / "p5-cluster" / "plan.json"
    command = [sys.executable, "-X", "importtime", "-m", "tfcost", "estimate", plan, "--format", name]
    done = subprocess.run(
        [*command, "--tokens", "2B", "--throughput", "2000"], capture_output=True, check=True
    )
    assert (b"tfcost.report.detail.frontier" in done.stderr) == pays


@pytest.mark.parametrize("count", [2, 6])
def test_with_several_workloads_the_frontier_is_what_pricing_every_contender_finds(count, monkeypatch):
    job = {"model": "Llama-3.1-8B", "method": "lora", "gpus": 8}
    workloads = [{"name": f"w{n}", "tokens": f"{n + 1}B", **job} for n in range(count)]

    def frontier():
        return report_on("p5-cluster", {"workloads": workloads}).charts.frontier

    thinned = frontier()
    monkeypatch.setattr(
        "tfcost.advice.compare.candidates.Choices", lambda **given: Choices(**given | {"for_chart": False})
    )
    whole = frontier()
    assert thinned.options == whole.options
    assert len(thinned.beaten) < len(whole.beaten)
