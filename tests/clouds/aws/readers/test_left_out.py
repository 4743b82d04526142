"""Readers pass over what a resource plainly leaves out. Reading it all the same must change nothing."""

import pytest

import tfcost
from tests.support import PLANS, TODAY, estimate
from tfcost.clouds.aws.readers import instances
from tfcost.inventory.attributes import Block

CASES = sorted(each.parent.name for each in PLANS.glob("*/plan.json") if '"aws_instance"' in each.read_text())


def readings(case):
    folder = PLANS / case
    hcl = tfcost.estimate(folder / "main.tf", config={}, today=TODAY, detail=False)
    return estimate(case), estimate(case, source=folder), tfcost.render_report(hcl, "json")


@pytest.mark.parametrize("case", [each for each in CASES if (PLANS / each / "main.tf").exists()])
def test_reading_every_argument_gives_the_same_report(case, monkeypatch):
    quick = readings(case)
    monkeypatch.setattr(Block, "leaves_out", lambda self, names: False)
    assert readings(case) == quick


def test_the_options_that_may_be_passed_over_are_those_that_are_read(monkeypatch):
    asked, peek, with_options = set(), Block.peek, instances._with_options

    def watched(reading, machine):
        with monkeypatch.context() as patch:
            patch.setattr(
                Block, "peek", lambda self, name: asked.add((*self.path, name)[0]) or peek(self, name)
            )
            return with_options(reading, machine)

    monkeypatch.setattr(instances, "_with_options", watched)
    for case in CASES:
        estimate(case)
    assert asked == instances.OPTIONS
