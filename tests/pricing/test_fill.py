"""The dearest way to fill a pool's limits, against trying every mix."""

import itertools
import random
from decimal import Decimal

import pytest

from tfcost.inventory.model import Limit
from tfcost.pricing.fill import worth_of
from tfcost.pricing.knapsack import fullest


def fits(counts, takes, amounts):
    used = (sum(count * own[row] for count, own in zip(counts, takes, strict=True)) for row in range(3))
    return all(each <= amount for each, amount in zip(used, amounts, strict=True))


@pytest.mark.parametrize("seed", range(40))
def test_no_mix_is_worth_more(seed):
    draw = random.Random(seed)
    amounts = [draw.randint(8, 40) for _ in range(3)]
    takes = [(draw.randint(4, 12), draw.randint(0, 9), draw.randint(0, 9)) for _ in range(3)]
    worths = [Decimal(draw.randint(0, 900)) / draw.choice((1, 100)) for _ in takes]
    mixes = (each for each in itertools.product(range(11), repeat=3) if fits(each, takes, amounts))
    best = max(sum(count * worth for count, worth in zip(each, worths, strict=True)) for each in mixes)
    fill = fullest(worths, [tuple(map(Decimal, own)) for own in takes], [Limit(Decimal(n)) for n in amounts])
    assert worth_of(fill, worths) == best
    assert fits([fill.counts.get(place, 0) for place in range(3)], takes, amounts)


def test_what_takes_nothing_of_any_limit_has_no_ceiling():
    assert fullest([Decimal(1), Decimal(9)], [(Decimal(0),), (Decimal(8),)], [Limit(Decimal(16))]) is None


def test_a_size_in_units_may_be_passed_by_its_last_instance():
    assert fullest([Decimal(5)], [(Decimal(8),)], [Limit(Decimal(17), rounds_up=True)]).counts == {0: 3}
