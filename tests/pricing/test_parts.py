"""What each kind of part costs. Prices are those of small.py."""

from decimal import Decimal

import pytest

from tests.pricing.small import AWAY, BIG, HOME, SMALL, item, one, priced
from tfcost.clouds.aws.readers.instance_settings import AUTO_MODE_FEE
from tfcost.inventory.model import Charge, Declared, Pool, Reservation, UnpricedReason, Usage
from tfcost.pricing.devices import device_count, most_gpus

DISK = Charge("disk", "block_storage", "disk", "size", Decimal(150))  # 100 × $2 + 50 × $1
ADDRESS = Charge("address", "network", "ip", "address")  # $365 a month
BY_USE = Usage("stored", "object_storage", "disk", "size")
KNOWN = Declared("known", "other", Decimal(30))
TEN = Decimal(10)
NO_FEE = Reservation("capacity_block", BIG, 2)


def block(**more):
    return Reservation("capacity_block", BIG, 2, hours=TEN, **more)


# The monthly cost, the same at full scale, and what is paid once.
SUMS = {
    "each instance brings its own": (
        Pool.of(BIG, 2, 1, 3, attached=(DISK, ADDRESS)),
        2 * 59015,
        3 * 59015,
        0,
    ),
    "an unknown count is at least min": (Pool.of(SMALL, None, 2, 3), 2 * 1460, 3 * 1460, 0),
    "or else nothing": (Pool.of(SMALL, None, None, 1), 0, 1460, 0),
    "a pool with no line is still priced": (Pool.of(None, 0, 0, 0), 0, 0, 0),
    "a host is billed instead": (Pool.of(BIG, 2, 2, 2, on_host=True, attached=(DISK,)), 500, 500, 0),
    "a job is paid once": (
        Pool.of(BIG, 2, 2, 2, job_hours=Decimal(73), attached=(DISK, ADDRESS)),
        0,
        0,
        11803,
    ),
    "a recorded Auto Mode fee": (
        Pool.of(BIG, 2, 2, 3, type_fee=AUTO_MODE_FEE),
        2 * 84 * 730,
        3 * 84 * 730,
        0,
    ),
    "a borrowed one, at 5%": (Pool.of(SMALL, 2, 2, 3, type_fee=AUTO_MODE_FEE), 2 * 1533, 3 * 1533, 0),
    "a declared price wins": (Pool.of(BIG, 1, 1, 1, declared_hourly=TEN), 7300, 7300, 0),
    "empty slots": (Reservation("reserved", SMALL, 5, used=2, used_at_max=4), 3 * 1460, 1460, 0),
    "a block's fee": (block(fee=Decimal(700)), 0, 0, 700),
    "a block at the catalog's rate": (block(), 0, 0, 2 * 10 * 40),
}


@pytest.mark.parametrize("case", SUMS)
def test_sums(case):
    part, *sums = SUMS[case]
    found = one(part)
    assert (found.status, [found.monthly, found.monthly_max, found.one_time]) == ("priced", sums)


def test_a_pool_at_each_size():
    (pool,) = priced(item(Pool.of(SMALL, 2, 1, 3, attached=(ADDRESS,)))).pools
    assert (pool.monthly_min, pool.monthly, pool.monthly_max, pool.attached_hourly) == (1825, 3650, 5475, 0.5)


@pytest.mark.parametrize(
    ("part", "region", "fix", "starts_instances", "top_level"),
    [
        (Charge("x", "other", "no", "rate"), HOME, "rates: {services: {no.rate: <USD", False, True),
        (Pool.of(SMALL, 1, 1, 1), AWAY, f"rates: {{instances: {{{SMALL}: <USD an hour>}}}}", True, True),
        (Pool.of(SMALL, 1, 1, 1, type_fee=AUTO_MODE_FEE), None, "region: <region>", True, True),
        (Pool.of(SMALL, 1, 1, 1, type_fee=AUTO_MODE_FEE), AWAY, "rates: {instances", True, True),
        (NO_FEE, HOME, "one_time: <USD>", True, False),
        (block(), AWAY, "one_time: <USD>", True, False),
        (Reservation("capacity_block", BIG, None, hours=TEN), HOME, "one_time: <USD>", True, False),
    ],
)
def test_what_has_no_price_says_how_to_give_one(part, region, fix, starts_instances, top_level):
    found = one(part, region=region)
    gap = found.gaps[0]
    assert (found.status, gap.starts_instances, gap.top_level) == ("unpriced", starts_instances, top_level)
    assert gap.fix.startswith(fix)


@pytest.mark.parametrize(
    ("part", "bought_now", "line"),
    [
        (block(fee=TEN), True, ("Capacity Block", "purchase", 10)),
        (block(fee=TEN, service="sagemaker"), True, ("training plan", "purchase", 10)),
        (block(fee=TEN), False, ("Capacity Block, already paid", "purchase", 0)),
        (NO_FEE, False, ("Capacity Block, already paid", "instance-hour", 0)),
        (KNOWN, True, ("known", "month", 0)),
        (Pool.of(BIG, 1, 1, 1, "spot", "gpu"), True, (f"gpu: 1 × {BIG}, spot", "instance-hour", 0)),
    ],
)
def test_a_lines_name_unit_and_sum_paid_once(part, bought_now, line):
    assert [
        (each.name, each.unit, each.one_time) for each in one(part, bought_now=bought_now).components
    ] == [line]


def test_an_empty_pool_has_no_lines_for_what_its_instances_would_bring():
    assert [line.category for line in one(Pool.of(BIG, 0, 0, 1, attached=(DISK,))).components] == ["compute"]


def test_a_reservation_of_unknown_size_adds_no_figure():
    found = one(Reservation("reserved", BIG, None), UnpricedReason("?"))
    assert (found.status, found.components) == ("unpriced", ())


def test_tiers_are_numbered():
    assert [line.name for line in one(DISK).components] == ["disk", "disk, tier 2"]


@pytest.mark.parametrize(
    ("held", "hourly", "codes"),
    [
        (block(fee=Decimal(700)), 35, []),
        (block(), 40, []),
        (Reservation("reserved", BIG, 0), 40, ["prepaid-elsewhere"]),
    ],
)
def test_an_hour_in_a_block_is_worth_its_share_of_the_fee(held, hourly, codes):
    state = priced(
        item(held, address="r.r"), item(Pool.of(BIG, 2, 2, 2, "capacity_block", reservation="r.r"))
    )
    assert (state.monthly, state.pools[0].rate.price) == (0, hourly)
    assert [each.code for each in state.notices] == codes


@pytest.mark.parametrize(
    ("parts", "declared", "status", "by_category", "one_time"),
    [
        ((KNOWN, UnpricedReason("?")), {"monthly": 100}, "priced", {"other": 100}, 0),
        ((KNOWN, UnpricedReason("?")), {"monthly": 1}, "priced", {"other": 30}, 0),
        (
            (KNOWN, UnpricedReason("?", starts_instances=True)),
            {"monthly": 80},
            "priced",
            {"compute": 50, "other": 30},
            0,
        ),
        ((BY_USE,), {"monthly": 100}, "priced", {"object_storage": 100}, 0),
        ((BY_USE,), {}, "usage_based", {}, 0),
        ((NO_FEE,), {"one_time": 500}, "priced", {}, 500),
        ((NO_FEE,), {"monthly": 5}, "unpriced", {"compute": 5}, 0),
        ((block(), UnpricedReason("?")), {"one_time": 900}, "priced", {}, 900),
        ((block(), UnpricedReason("?")), {"one_time": 1}, "priced", {}, 800),
    ],
)
def test_a_declared_sum_tops_up_what_is_known(parts, declared, status, by_category, one_time):
    state = priced(item(*parts, **declared))
    assert (state.items[0].status, state.one_time) == (status, one_time)
    assert {name: cost for name, cost in state.by_category.items() if cost} == by_category


def test_a_declared_sum_that_is_not_needed_is_pointed_out():
    assert [each.code for each in priced(item(KNOWN, monthly=100)).notices] == ["setting-unused"]


@pytest.mark.parametrize(
    ("kind", "more", "hardware", "codes"),
    [
        (BIG, {"device": "B200", "devices_each": TEN}, ("H100", 8, True), []),
        (BIG, {"declared_hourly": TEN}, ("H100", 8, True), []),
        (BIG, {"declared_hourly": TEN, "device": "B200", "devices_each": TEN}, ("B200", 10, True), []),
        (SMALL, {"device": "Trainium2", "devices_each": TEN}, ("Trainium2", 10, False), []),
        (SMALL, {"device": "B200"}, (None, 0, False), ["unknown-hardware"]),
        (SMALL, {"declared_hourly": TEN}, (None, 0, False), []),
        ("x9.large", {}, (None, 0, False), []),
    ],
)
def test_whose_word_is_taken_for_the_hardware(kind, more, hardware, codes):
    state = priced(item(Pool.of(kind, 1, 1, 1, **more)))
    assert [(each.device, each.devices_each, each.is_gpu) for each in state.pools] == [hardware]
    assert [each.code for each in state.notices] == codes


@pytest.mark.parametrize(
    ("sizes", "now", "most"), [((2, 1, 3), 16, 24), ((None, 1, None), 8, 8), ((None, None, None), 0, 0)]
)
def test_gpus_are_counted_as_far_as_they_are_known(sizes, now, most):
    chips = Pool.of(SMALL, 1, 1, 1, device="Trainium2", devices_each=TEN)
    state = priced(item(Pool.of(BIG, *sizes), chips))
    assert device_count(state.pools, gpus=False) == 10
    assert (device_count(state.pools, gpus=True), most_gpus(state)) == (now, most)
