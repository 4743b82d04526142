"""Over a month of 730 hours, at $0.02 a GB-month and $0.00064 a GB to upload."""

from decimal import Decimal

import pytest
from msgspec.structs import replace

from tests.training.states import AWAY, bill, bucket, codes, expected, near, pool, route, volume
from tfcost.inventory.facts import Lifecycle, Replica
from tfcost.inventory.model import Charge

TEN = {"count": 10, "size": "100GB"}  # one every ten hours
UPLOADS = 0.64


def month(items, **workload):
    return bill([pool(1), *items], workload, cluster={"lifetime": "730h"})


@pytest.mark.parametrize(
    ("workload", "size"),
    [
        ({"params": "7B", "checkpoints": {"bytes_per_param": 12}}, 84e9),
        ({"params": "7B", "checkpoints": {}}, 98e9),
        ({"params": "7B", "checkpoints": {"weights_only": True}}, 14e9),
        ({"params": "7B", "optimizer": "adamw_8bit", "checkpoints": {}}, 28e9),
        # Axolotl logs 11,272,192 adapter parameters for this model at rank 16.
        ({"model": "Llama-3.2-1B", "method": "lora", "checkpoints": {}}, 12 * 11_272_192),
        ({"model": "Llama-3.2-1B", "method": "qlora", "lora_rank": 32, "checkpoints": {}}, 24 * 11_272_192),
    ],
)
def test_size(workload, size):
    assert month([], **workload).workloads[0].checkpoints.bytes_each == size


@pytest.mark.parametrize(
    ("how_often", "count"),
    [({"count": 7}, 7), ({"every": "30h"}, 4), ({"every_steps": 100}, 29), ({}, 100), ({"count": 0}, 0)],
)
def test_count(how_often, count):
    done = month([], batch_size=1000, seq_len=1000, checkpoints={"size": "1GB"} | how_often)
    assert done.workloads[0].checkpoints.count == count


KEPT = {
    "all, outside the plan": ([], TEN, 20, 20),
    "the last two": ([bucket()], TEN | {"keep": 2}, 4 + 16 * 20 / 730, 4),
    "versioning frees nothing": ([bucket(versioned=True)], TEN | {"keep": 2}, 20, 20),
    "until old versions expire": (
        [bucket(versioned=True, rules=(Lifecycle(noncurrent_expire_days=5),))],
        TEN | {"keep": 2}, 4 + 16 * 140 / 730, 4,
    ),
    "expiry": ([bucket(rules=(Lifecycle(expire_days=7),))], TEN, 20 * 168 / 730, 0),
    "expiry under versioning": ([bucket(versioned=True, rules=(Lifecycle(expire_days=7),))], TEN, 20, 20),
    "a transition": (
        [bucket(rules=(Lifecycle(transitions=((10, "GLACIER"),)),))], TEN, (20 * 240 + 4 * 490) / 730, 4
    ),
    "a cold class bills its minimum": (
        [bucket(rules=(Lifecycle(transitions=((1, "GLACIER"),), expire_days=2),))],
        TEN, (20 * 24 + 4 * 90 * 24) / 730, 0,
    ),
    "another prefix's rule": ([bucket(rules=(Lifecycle("logs/", expire_days=1),))], TEN, 20, 20),
    "its own prefix's rule": (
        [bucket(rules=(Lifecycle("out/", expire_days=1),))], TEN | {"prefix": "out/a"}, 20 * 24 / 730, 0
    ),
    "a replica keeps all": (
        [bucket(rules=(Lifecycle(expire_days=1),), replicas=(Replica(AWAY, "STANDARD_IA"),))],
        TEN, 20 * 24 / 730 + 10, 10,
    ),
}  # fmt: skip


@pytest.mark.parametrize(("items", "checkpoints", "cost", "afterwards"), KEPT.values(), ids=KEPT)
def test_what_is_kept_costs(items, checkpoints, cost, afterwards):
    total = month(items, checkpoints=checkpoints).total
    assert (total.lines["storage"], total.monthly_afterwards) == (near(cost + UPLOADS), near(afterwards))


def test_a_later_rule_lowers_what_it_costs_in_the_end():
    total = month([bucket(rules=(Lifecycle(transitions=((60, "GLACIER"),)),))], checkpoints=TEN).total
    assert (total.monthly_afterwards, total.monthly_eventually) == (20, 4)


def test_intelligent_tiering_cools_by_itself():
    items = [pool(1), bucket(storage_class="INTELLIGENT_TIERING")]
    usage = bill(items, {"checkpoints": TEN}, cluster={"lifetime": "100d"}).total.usage
    days = [each.quantity / 1000 * 730 / 24 for each in usage if each.unit == "GB-month"]
    assert days == [near(30), near(60), near(10)]


def test_each_run_of_a_campaign_keeps_its_own():
    done = month([], checkpoints=TEN, campaign={"phases": [{"runs": 2}, {"runs": 4, "size": "25%"}]})
    assert done.workloads[0].checkpoints.monthly_per_run == 20
    assert done.total.monthly_afterwards == (2 * 10 + 4 * 3) * 2


DATA = {"size": "500GB"}
NAT, ENDPOINT = route("nat_gateway"), route("s3_endpoint")
MOVED = {
    "same region": ([bucket()], {"checkpoints": TEN}, 0),
    "through NAT": ([bucket(), NAT], {"checkpoints": TEN, "dataset": DATA}, 75),
    "an endpoint": ([bucket(), NAT, ENDPOINT], {"checkpoints": TEN}, 0),
    "an endpoint serves only its region": ([bucket(region=AWAY), NAT, ENDPOINT], {"checkpoints": TEN}, 70),
    "an endpoint in no route table": ([bucket(), NAT, route("unrouted_endpoint")], {"checkpoints": TEN}, 50),
    "an interface endpoint": ([bucket(), NAT, route("s3_interface")], {"checkpoints": TEN}, 10),
    "a gateway before an interface": ([bucket(), route("s3_interface"), ENDPOINT], {"checkpoints": TEN}, 0),
    "a replica": ([bucket(replicas=(Replica(AWAY),))], {"checkpoints": TEN}, 20),
    "each run reads the data": ([], {"dataset": DATA | {"region": AWAY}, "campaign": {"runs": 3}}, 30),
    "a volume reads it once": (
        [volume(9600, 1000)], {"dataset": DATA | {"region": AWAY}, "campaign": {"runs": 3}}, 10
    ),
    "checkpoints that stay on the volume": (
        [volume(9600, 1000), NAT], {"checkpoints": TEN | {"store": "file_system"}}, 0
    ),
}  # fmt: skip


@pytest.mark.parametrize(("items", "workload", "cost"), MOVED.values(), ids=MOVED)
def test_transfer(items, workload, cost):
    assert month(items, **workload).total.lines["transfer"] == cost


def cooling(*steps, prefix=""):
    return {"rules": (Lifecycle(prefix, steps),)}


# AWS's list prices for each GB read, on 500 GB that are read four times.
READ = {
    "Standard": ({}, 0),
    "Intelligent-Tiering": ({"storage_class": "INTELLIGENT_TIERING"}, 0),
    "Standard-IA": ({"storage_class": "STANDARD_IA"}, 2000 * 0.01),
    "One Zone-IA": ({"storage_class": "ONEZONE_IA"}, 2000 * 0.01),
    "Glacier Instant": ({"storage_class": "GLACIER_IR"}, 2000 * 0.03),
    "Express": ({"storage_class": "EXPRESS_ONEZONE"}, 2000 * 0.0006),
    "Glacier is restored once, and the copy kept": ({"storage_class": "GLACIER"}, 500 * (0.01 + 0.02)),
    "so is Deep Archive": ({"storage_class": "DEEP_ARCHIVE"}, 500 * (0.02 + 0.02)),
    "a rule cools it": (cooling((0, "STANDARD_IA"), (7, "GLACIER_IR")), 2000 * 0.03),
    "a rule cools it after the end": (cooling((60, "GLACIER_IR")), 0),
    "another prefix's rule": (cooling((0, "GLACIER_IR"), prefix="logs/"), 0),
}


@pytest.mark.parametrize(("settings", "cost"), READ.values(), ids=READ)
def test_reading_a_cold_dataset(settings, cost):
    read, unread = (month([bucket(**settings)], dataset=DATA | {"reads": n}).total for n in (4, 0))
    assert read.lines["storage"] - unread.lines["storage"] == near(cost)


A, B = "us-east-1a", "us-east-1b"


@pytest.mark.parametrize(
    ("pools", "share"),
    [([(A,)], 0), ([()], 0), ([(B,)], 1), ([(A, B)], 0.5), ([(A,), (A,), (A,), (B,)], 0.25)],
)
def test_traffic_to_a_file_system_in_another_zone_bills_at_both_ends(pools, share):
    items = [pool(1, address=f"gpu.n{n}", zones=zones) for n, zones in enumerate(pools)]
    saved = TEN | {"store": "file_system"}
    done = bill(
        [*items, volume(9600, 10**6, A)], {"checkpoints": saved, "dataset": DATA, "campaign": {"runs": 2}}
    )
    assert done.total.lines["transfer"] == near(2 * (1000 + 500) * share * 2 * 0.01)
    assert ("file-system-across-zones" in codes(done.notices)) == bool(share)


def test_each_set_of_pools_has_its_own_share_across_zones():
    items = [pool(1, address="gpu.near", zones=(A,)), pool(1, address="gpu.far", zones=(B,))]
    names = ("gpu.near", "gpu.far", "gpu.*") * 2
    done = expected([*items, volume(9600, 1000, A)], *({"pool": n, "checkpoints": TEN} for n in names))
    assert [each.placed.stores.share_across_zones for each in done.workloads] == [0, 1, 0.5] * 2


@pytest.mark.parametrize(("zone", "blockers"), [(A, []), (B, ["checkpoint-size-unknown"])])
def test_checkpoints_on_a_volume_need_a_size_only_across_zones(zone, blockers):
    done = bill([pool(1, zones=(zone,)), volume(9600, 1000, A)], {"checkpoints": {"store": "file_system"}})
    assert codes(done.blockers) == blockers


def test_an_endpoint_with_no_routes_is_named():
    (notice,) = month([NAT, route("unrouted_endpoint")], dataset=DATA).notices
    assert (notice.address, "no route table" in notice.message) == ("route.unrouted_endpoint", True)


def test_routes_that_the_input_cannot_show_are_an_assumption():
    done = month([NAT, route("s3_endpoint", is_assumed=True)], dataset=DATA)
    assert "route.s3_endpoint" in [each.address for each in done.assumptions]


def test_a_local_zone_uses_its_regions_bucket_and_routes():
    done = bill([pool(1, region="us-east-1-atl-2a"), bucket(), NAT], {"dataset": DATA})
    assert done.total.lines["transfer"] == 25


def test_a_dataset_in_a_bucket_that_is_already_sized_is_not_counted_twice():
    data = bucket("aws_s3_bucket.data")
    objects = Charge("objects", "object_storage", "s3", "standard_storage", Decimal(500))
    sized = replace(data, parts=(*data.parts, objects))
    assert month([data], dataset=DATA).total.lines["storage"] == 10
    assert month([sized], dataset=DATA).total.lines["storage"] == 0


@pytest.mark.parametrize(("size", "unbilled"), [(100, 400), (500, 0), (900, 0)])
def test_a_dataset_adds_only_what_its_buckets_size_leaves_out(size, unbilled):
    data = bucket("aws_s3_bucket.data", size_gib=Decimal(size), replicas=(Replica("us-east-1"),))
    objects = Charge("objects", "object_storage", "s3", "standard_storage", Decimal(size))
    sized = replace(data, parts=(*data.parts, objects))
    assert month([sized], dataset=DATA).total.lines["storage"] == near(2 * unbilled * 0.02)


def test_saves_stall_for_as_long_as_the_volume_takes():
    # 360 GB at 100 MB/s is an hour, so ten saves are 10% of the run: five points more than the default holds.
    done = month(
        [volume(9600, 100)], overhead=None, params="30B", checkpoints={"count": 10, "bytes_per_param": 12}
    )
    assert done.workloads[0].checkpoints.write_seconds == 3600
    assert (done.total.lines["overhead"], codes(done.notices)) == (near(2000), ["slow-checkpoints"])


@pytest.mark.parametrize(
    ("items", "workload", "notices"),
    [
        ([volume(1200, 10**6)], {"checkpoints": TEN}, []),
        ([volume(1200, 10**6)], {"checkpoints": TEN, "dataset": DATA}, ["file-system-overflow"]),
        ([volume(1200, 10**6)], {"checkpoints": TEN | {"keep": 7}, "dataset": DATA}, []),
        ([bucket(versioned=True)], {"checkpoints": TEN | {"keep": 2}}, ["versions-never-expire"]),
        ([NAT], {"checkpoints": TEN}, ["s3-through-nat"]),
        ([bucket()], {"checkpoints": TEN | {"bucket": "nope"}}, ["store-not-found"]),
    ],
)
def test_warnings(items, workload, notices):
    assert codes(month(items, overhead="20%", **workload).notices) == notices


@pytest.mark.parametrize(
    ("items", "checkpoints", "code"),
    [([], {"count": 3}, "checkpoint-size-unknown"), ([bucket(storage_class="NEW")], TEN, "usage-unpriced")],
)
def test_storage_that_cannot_be_priced_blocks_the_total(items, checkpoints, code):
    done = month(items, checkpoints=checkpoints)
    assert set(codes(done.blockers)) == {code}
    assert (done.workloads[0].checkpoints.monthly_per_run, done.workloads[0].cost) == (None, None)
