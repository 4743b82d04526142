"""--policy-ref, in real repositories. The base allows $120,000 a month, and the plan costs $219,240."""

import json

import pytest

from tests.pull_request.base.checkout import changes
from tests.pull_request.commands.plans import config, resized
from tests.support import run

LAX = config("1M")


EDITS = {
    "raises the limit": ({"tfcost.yaml": LAX}, []),
    "ignores the group": ({"tfcost.yaml": config() + "ignore: ['aws_*']\n"}, []),
    "lowers a rate": ({"tfcost.yaml": config().replace("48xlarge: 50", "48xlarge: 1")}, []),
    "deletes the config": ({"tfcost.yaml": None}, []),
    "deletes the config that the job names": ({"tfcost.yaml": None}, ["--config=tfcost.yaml"]),
    "empties the config": ({"tfcost.yaml": ""}, []),
    "changes its extension": ({"tfcost.yaml": None, "tfcost.yml": LAX}, []),
    "moves it beside the plan": ({"tfcost.yaml": None, "infra/tfcost.yaml": LAX}, []),
    "moves it and tells the job": ({"tfcost.yaml": None, "cost/x.yaml": LAX}, ["--config=cost/x.yaml"]),
    "adds a second beside the plan": ({"infra/tfcost.yaml": LAX}, []),
    "breaks the YAML": ({"tfcost.yaml": "budget: [\n"}, []),
    "misspells a key": ({"tfcost.yaml": LAX + "bugdet: {}\n"}, []),
    "breaks a workload": ({"tfcost.yaml": config("1M", tokens="lots")}, []),
}


@pytest.mark.parametrize("case", EDITS)
def test_the_base_still_judges_a_pull_request_that(checkout, case):
    files, flags = EDITS[case]
    checkout.branch({"tfcost.yaml": config()}, files)
    done = checkout.run(*flags)
    report = json.loads(done.stdout)
    [limit] = [check for check in report["gate"]["checks"] if check["name"] == "monthly"]
    # With no config at all, the list price of $55.04 applies, as it is the dearer.
    monthly = 241_315.2 if case.startswith(("deletes", "empties")) else 219_240
    assert (done.returncode, limit["limit"], limit["value"]) == (1, 120_000, monthly)
    assert (report["policy"]["file"], report["policy"]["adopted"]) == ("tfcost.yaml", False)


@pytest.mark.parametrize("name", ["tfcost.yaml", "cost.yaml"])
def test_a_config_is_followed_when_its_whole_folder_moves(checkout, name):
    checkout.branch({f"old/{name}": config()}, {f"old/{name}": None, f"infra/{name}": LAX})
    code, report = checkout.estimate(f"--config=infra/{name}")
    assert (code, changes(report)) == (1, {"budget.monthly": ("120k", "1M")})


def test_a_config_turned_into_a_link_changes_nothing(checkout, tmp_path):
    checkout.branch({"tfcost.yaml": config(), "lax.yaml": LAX}, {"tfcost.yaml": None})
    (checkout.path / "tfcost.yaml").symlink_to("lax.yaml")
    assert checkout.estimate()[0] == 1

    (tmp_path / "private.yaml").write_text("password: dummy-secret\n")
    (checkout.path / "tfcost.yaml").unlink()
    (checkout.path / "tfcost.yaml").symlink_to(tmp_path / "private.yaml")
    done = checkout.run()
    assert done.returncode == 1 and "dummy-secret" not in done.stdout + done.stderr


def test_a_config_that_is_a_link_to_the_plan_quotes_none_of_it(checkout):
    plan = resized(6).replace('"gpu-"', '"dummy-secret"')
    checkout.branch({"tfcost.yaml": config()}, {"tfcost.yaml": None, "infra/plan.json": plan})
    (checkout.path / "tfcost.yaml").symlink_to("infra/plan.json")
    done = checkout.run()
    assert "dummy-secret" in plan
    assert done.returncode == 1 and "dummy-secret" not in done.stdout + done.stderr


def test_it_works_from_a_subfolder_from_outside_and_on_standard_input(checkout, tmp_path):
    checkout.branch({"infra/tfcost.yaml": config().encode("utf-16")}, {"infra/tfcost.yaml": LAX})
    assert checkout.estimate(plan="plan.json", cwd=checkout.path / "infra")[0] == 1
    assert checkout.estimate(plan=checkout.path / "infra/plan.json", cwd=tmp_path)[0] == 1
    assert checkout.estimate(plan="-", stdin=resized(6), cwd=checkout.path / "infra")[0] == 1


def test_every_changed_key_is_listed_with_what_approval_would_adopt(checkout):
    own = config("1M", tokens="72B").replace("{shared: true}", "{lifetime: 730h}") + "ignore: [a.b]\n"
    checkout.branch({"tfcost.yaml": config()}, {"tfcost.yaml": own})
    _, report = checkout.estimate()
    assert changes(report) == {
        "workloads[tune].tokens": ("36B", "72B"),
        "cluster.shared": ("true", None),
        "cluster.lifetime": (None, "730h"),
        "budget.monthly": ("120k", "1M"),
        "ignore": (None, '["a.b"]'),
    }
    assert report["policy"]["proposed"]["amounts"]["total"] == 219_240

    code, report = checkout.estimate("--approved")
    assert (code, report["policy"]["adopted"], report["total"]["expected"]) == (0, True, 219_240)


def test_before_uses_the_bases_workloads(checkout):
    checkout.branch({"tfcost.yaml": LAX}, {"tfcost.yaml": config("1M", tokens="72B")})
    code, report = checkout.estimate()
    before = report["campaign_before"]["workloads"][0]["run_cost"]
    assert (code, before, report["workloads"][0]["run"]["compute_cost"]) == (0, 6250, 12_500)


def test_what_the_base_changed_later_applies_but_is_not_laid_to_the_pull_request(checkout):
    checkout.branch({"tfcost.yaml": LAX}, {})
    checkout.git("switch", "main")
    checkout.commit({"tfcost.yaml": config()})
    checkout.git("switch", "change")
    code, report = checkout.estimate()
    assert (code, changes(report)) == (1, {})


def test_a_base_with_no_config_adopts_the_pull_requests_and_says_so(checkout):
    checkout.branch({}, {"tfcost.yaml": config()})
    done = checkout.run("--format=markdown")
    assert done.returncode == 1 and "There is no config on `main`" in done.stdout


FIRST = "There is no config on `main`, so this pull request's own applies."
BOUND = "Apart from `workloads`, the config that applies is `tfcost.yaml` on `main`."
SUMS = "$6,250 in total and $219,240 a month"
FOOTERS = {
    "no config": (None, None, "There is no config on `main`, and this pull request adds none."),
    "a first config that passes": (None, LAX, FIRST),
    "a first config that fails": (None, config(), FIRST),
    "a limit that holds either way": (LAX, config("2M"), BOUND),
    "a limit that fails once merged": (
        LAX,
        config(),
        f"{BOUND} Once merged, this pull request's own gives {SUMS} (over budget).",
    ),
    "a limit that needs approval": (
        config(),
        LAX,
        f"{BOUND} Approval adopts this pull request's own, which gives {SUMS} (within budget).",
    ),
}


def comment_on(checkout, *flags):
    checkout.run("--output=report.json", *flags)
    return run("comment", "report.json", "--dry-run", cwd=checkout.path).stdout


@pytest.mark.parametrize("case", FOOTERS)
def test_the_comment_names_approval_only_where_it_would_change_what_blocks(checkout, case):
    *sides, footer = FOOTERS[case]
    steady = (each and each.replace("shared: true", "shared: true, failure_rate: 0") for each in sides)
    checkout.branch(*({"tfcost.yaml": each} if each else {} for each in steady))
    comment = comment_on(checkout)
    assert footer in comment.splitlines()
    assert ("approval" in comment.lower()) == ("Approval" in footer)


def test_beside_a_first_config_approval_adopts_only_the_catalog(checkout):
    checkout.branch({}, {"tfcost.yaml": "budget: {monthly: 120k}", "rates.json": catalog(1)})
    # 6 × (730 × $1 + $40)
    adopts = "Approval adopts this pull request's own catalog, which gives $4,620 a month (within budget)."
    assert f"{FIRST} {adopts}" in comment_on(checkout, "--catalog=rates.json")


def test_a_broken_config_never_merges_but_its_repair_can(checkout):
    checkout.branch({"tfcost.yaml": LAX}, {"tfcost.yaml": "budget: [\n"})
    assert [checkout.estimate(*flags)[0] for flags in ([], ["--approved"])] == [3, 3]

    checkout.git("branch", "broken")
    checkout.commit({"tfcost.yaml": LAX})
    assert [checkout.estimate(*flags, ref="broken")[0] for flags in ([], ["--approved"])] == [3, 0]


def test_the_jobs_flags_win_over_both_configs(checkout):
    checkout.branch({"tfcost.yaml": config()}, {"tfcost.yaml": config("1")})
    assert checkout.estimate("--set=budget.monthly=1M")[0] == 0


def catalog(price):
    rate = {"price": price, "source": "ours", "as_of": "2026-12-01", "unit": "instance-hour"}
    regions = {"us-east-1": {"ec2": {"p5.48xlarge": rate}}}
    return json.dumps({"version": 1, "as_of": "2026-12-01", "regions": regions})


@pytest.mark.parametrize("on_base", [{}, {"rates.json": catalog(50)}], ids=["added", "changed"])
def test_a_catalog_from_the_pull_request_counts_only_once_approved(checkout, on_base):
    checkout.branch({"tfcost.yaml": "budget: {monthly: 120k}", **on_base}, {"rates.json": catalog(1)})
    code, report = checkout.estimate("--catalog=rates.json")
    assert (code, list(changes(report))) == (1, ["file rates.json"])
    _, report = checkout.estimate("--catalog=rates.json", "--approved")
    assert report["infrastructure"]["after"]["monthly"] == 6 * (730 + 40)

    (checkout.path / "made-by-the-job.json").write_text(catalog(1))
    assert checkout.estimate("--catalog=made-by-the-job.json")[0] == 0


def sheet(price):
    return f"instance type,region,price per hour\np5.48xlarge,us-east-1,{price}\n"


@pytest.mark.parametrize(
    ("change", "monthly"),
    [({}, 219_240), ({"rates.csv": sheet(1)}, 4620), ({"rates.csv": None}, None)],
    ids=["kept", "changed", "deleted"],
)
def test_the_rate_sheet_is_the_bases_too(checkout, change, monthly):
    base = {"tfcost.yaml": "{rates: {sheet: rates.csv}, budget: {monthly: 120k}}", "rates.csv": sheet(50)}
    checkout.branch(base, change)
    code, report = checkout.estimate()
    assert (code, report["infrastructure"]["after"]["monthly"]) == (1, 219_240)
    assert list(changes(report)) == ["file rates.csv"] * len(change)
    code, report = checkout.estimate("--approved")
    assert (report["infrastructure"]["after"]["monthly"] if code == 0 else None) == monthly


def test_a_tag_named_like_the_base_branch_is_not_taken_for_it(checkout):
    checkout.branch({"tfcost.yaml": config()}, {"tfcost.yaml": LAX})
    checkout.git("update-ref", "refs/remotes/origin/main", "main")
    checkout.git("tag", "origin/main")
    assert checkout.estimate(ref="origin/main")[0] == 1


def test_a_shallow_clone_is_told_what_to_fetch_and_that_works(checkout, tmp_path):
    checkout.branch({"tfcost.yaml": config()}, {"tfcost.yaml": LAX})
    checkout.git("clone", "--depth=1", checkout.path.as_uri(), tmp_path / "shallow")
    checkout.path = tmp_path / "shallow"
    done = checkout.run(ref="origin/main")
    assert done.returncode == 2 and "shallow clone" in done.stderr
    checkout.git(*done.stderr.split("`")[1].split()[1:])
    assert checkout.estimate(ref="origin/main")[0] == 1


@pytest.mark.parametrize("ref", ["absent", "", "--output=x"])
def test_a_ref_that_is_not_there_is_an_error_not_a_base_with_no_config(checkout, ref):
    checkout.branch({"tfcost.yaml": config()}, {})
    done = checkout.run(ref=ref)
    assert done.returncode == 2 and "is not in this repository" in done.stderr


def test_outside_a_repository_it_says_so(tmp_path):
    (tmp_path / "plan.json").write_text(resized(6))
    done = run("estimate", "plan.json", "--policy-ref=main", cwd=tmp_path)
    assert done.returncode == 2 and "needs a Git repository" in done.stderr
