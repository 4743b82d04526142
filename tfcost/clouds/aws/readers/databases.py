"""RDS and Aurora. An instance is priced only at its own engine's and class's rate."""

from collections.abc import Iterator
from decimal import Decimal

from msgspec.structs import replace

from tfcost.clouds.aws.readers.app_scaling import READ_REPLICAS, scaled_count, scalers, times
from tfcost.clouds.aws.readers.database_support import extended_support
from tfcost.clouds.aws.readers.instance_settings import PUBLIC_ADDRESS
from tfcost.inventory.attributes import Block, Unresolved
from tfcost.inventory.model import Charge, Part, UnpricedReason, Usage
from tfcost.inventory.pool_size import Size
from tfcost.inventory.reader import Reader, ReaderContext
from tfcost.inventory.sizes import provisioned_size, stored

_RDS = {"postgres": "rds_postgresql", "mysql": "rds_mysql", "mariadb": "rds_mariadb"}
_AURORA = {"aurora-postgresql": "aurora_postgresql", "aurora-mysql": "aurora_mysql"}
_GP3_STRIPED_FROM_GIB = 400  # from here, gp3 includes four times the IOPS and throughput
_INCLUDED_INSIGHTS_DAYS = 7
_CLUSTER_KEYS = ("cluster_identifier", "id")


def _engine(block: Block, services: dict[str, str]) -> str:
    engine = block.choice("engine", services)
    if engine is None:
        raise block.fault("engine", "is not set", fillable=False)
    return engine


def _instance_class(reading: ReaderContext, block: Block) -> tuple[str, int]:
    """With its vCPUs. It is shown only if it names an EC2 type, since any other text may be a secret."""
    name = block.text("instance_class") or ""
    twin = name.removeprefix("db.").replace("x2g.", "x2gd.")
    if not (name.startswith("db.") and (hardware := reading.side.catalog.instance(twin))):
        raise block.fault("instance_class", "is not a class that tfcost knows", fillable=False)
    return name, hardware.vcpus


def _options(block: Block) -> Iterator[Part]:
    if block.flag("publicly_accessible", lenient=True):
        yield PUBLIC_ADDRESS
    if block.flag("dedicated_log_volume"):
        yield UnpricedReason("the catalog has no rate for a dedicated log volume")
    days = block.number("performance_insights_retention_period", lenient=True) or 0
    mode = block.choice("database_insights_mode", ("standard", "advanced"), lenient=True)
    if days > _INCLUDED_INSIGHTS_DAYS or mode == "advanced":
        yield UnpricedReason("the catalog has no rate for advanced or long-term Database Insights")


def _inherited(reading: ReaderContext, name: str) -> Block:
    """The block that states `name`: a read replica takes what it leaves out from its source."""
    block = reading.root
    if block.peek(name) is not None or not block.peek("replicate_source_db"):
        return block
    keys = ("identifier", "arn", "id")
    source = reading.side.link(block, "replicate_source_db", ("aws_db_instance",), keys).target
    return reading.open(source) if source else block


def _instance(reading: ReaderContext) -> Iterator[Part]:
    engine = _engine(_inherited(reading, "engine"), _RDS)
    multi_az = reading.root.flag("multi_az", lenient=True)
    zones, label = ("multi_az", "Multi-AZ") if multi_az else ("single_az", "Single-AZ")
    with reading:
        name, vcpus = _instance_class(reading, reading.root)
        yield Charge(f"{engine} {name}, {label}", "other", _RDS[engine], f"{name}_{zones}")
        versioned = _inherited(reading, "engine_version")
        yield from extended_support(reading, versioned, engine, vcpus * (2 if multi_az else 1))
    with reading:
        yield from _storage(reading, _RDS[engine], zones)
    backups = Usage("backups beyond the database's size", "other", _RDS[engine], "backup")
    yield stored(backups, reading.settings.backup_size)
    yield from _options(reading.root)


def _storage(reading: ReaderContext, service: str, zones: str) -> Iterator[Part]:
    block = _inherited(reading, "storage_type")
    iops = block.number("iops", lenient=True) or Decimal(0)
    kind = block.choice("storage_type", ("gp2", "gp3", "io1", "io2", "standard"), lenient=True)
    kind = kind or ("io1" if iops else "gp2")
    size = provisioned_size(reading, _inherited(reading, "allocated_storage"), "allocated_storage")
    limit = reading.root.number("max_allocated_storage")
    yield Charge(f"storage, {kind}", "other", service, f"{kind}_{zones}", size, at_max=limit or None)
    if kind in ("io1", "io2"):
        yield Charge("IOPS", "other", service, f"{kind}_iops_{zones}", block.size("iops"))
    elif kind == "gp3":
        stripes = 4 if size >= _GP3_STRIPED_FROM_GIB else 1
        if (extra := iops - 3000 * stripes) > 0:
            yield Charge("extra IOPS", "other", service, f"gp3_iops_{zones}", extra)
        throughput = block.number("storage_throughput", lenient=True) or Decimal(0)
        if (extra := throughput - 125 * stripes) > 0:
            yield Charge("extra throughput", "other", service, f"gp3_throughput_{zones}", extra)


def _is_io_optimized(cluster: Block) -> bool:
    return cluster.choice("storage_type", ("aurora", "aurora-iopt1"), lenient=True) == "aurora-iopt1"


def _cluster(reading: ReaderContext) -> Iterator[Part]:
    block = reading.root
    engine = _engine(block, _AURORA)
    block.choice("engine_mode", ("provisioned",))  # Serverless v1 bills on the cluster, at other rates
    is_optimized = _is_io_optimized(block)
    dimension = "storage_io_optimized" if is_optimized else "storage"
    yield stored(Usage("storage", "other", _AURORA[engine], dimension), reading.settings.size)
    if not is_optimized:
        yield Usage("I/O requests", "other", _AURORA[engine], "io_requests")
    yield from _options(block)
    if scalers(reading, READ_REPLICAS):
        yield from _added_replicas(reading, engine)


def _added_replicas(reading: ReaderContext, engine: str) -> Iterator[Part]:
    """Those that autoscaling adds to the cluster's own readers. They are like its writer."""
    kind = "aws_rds_cluster_instance"
    members = reading.side.referring(reading.resource, kind, "cluster_identifier", _CLUSTER_KEYS)
    if not members:
        raise Unresolved(
            UnpricedReason("it scales its replicas, and no instance in the plan tells their class")
        )
    readers = len(members) - 1
    size = scaled_count(reading, readers, READ_REPLICAS)
    added = Size((size.count or 0) - readers, 0, (size.max or 0) - readers)
    for each in _aurora_capacity(reading, reading.open(members[0]), reading.root, engine):
        for line in times([replace(each, name=f"added replicas: {each.name}")], added):
            yield replace(line, at_max=each.at_max * (added.max or 0)) if each.at_max else line


def _cluster_instance(reading: ReaderContext) -> Iterator[Part]:
    block = reading.root
    found = reading.side.link(block, "cluster_identifier", ("aws_rds_cluster",), _CLUSTER_KEYS).target
    found = found or reading.side.only_nearby(reading.resource, "aws_rds_cluster")
    cluster = reading.open(found) if found else None
    engine = _engine(cluster if cluster and not isinstance(block.peek("engine"), str) else block, _AURORA)
    yield from _aurora_capacity(reading, block, cluster, engine)
    yield from _options(block)


def _aurora_capacity(
    reading: ReaderContext, block: Block, cluster: Block | None, engine: str
) -> Iterator[Charge]:
    suffix = "_io_optimized" if cluster and _is_io_optimized(cluster) else ""
    if block.text("instance_class") != "db.serverless":
        name, vcpus = _instance_class(reading, block)
        unseen = None if cluster else "its cluster is not in the plan; standard storage is assumed"
        yield Charge(f"{engine} {name}", "other", _AURORA[engine], name + suffix, assumption=unseen)
        yield from extended_support(reading, cluster or block, engine, vcpus)
        return
    if cluster is None:
        raise Unresolved(UnpricedReason("its cluster, which sets its capacity, is not in the plan"))
    scaling = cluster.block("serverlessv2_scaling_configuration")
    if (least := scaling.number("min_capacity")) is None:
        raise scaling.fault("min_capacity", "is not set", fillable=False)
    most, typical = scaling.size("max_capacity"), reading.settings.typical
    usual = max(least, min(Decimal(typical or 0), most))
    floor = "at its minimum capacity; `typical` gives its usual ACUs" if typical is None else None
    dimension = f"serverless_v2{suffix}"
    yield Charge("Serverless v2 capacity", "other", _AURORA[engine], dimension, usual, floor, at_max=most)
    for fee in extended_support(reading, cluster, engine, 1):
        yield replace(
            fee, quantity=usual, at_max=most, assumption="each ACU at a vCPU's rate, which is higher"
        )


READERS = [
    Reader(
        ("aws_db_instance",),
        _instance,
        "PostgreSQL, MySQL or MariaDB: the instance, storage, IOPS and extended support",
    ),
    Reader(("aws_rds_cluster",), _cluster, "Aurora storage by use, or a declared `size`"),
    Reader(
        ("aws_rds_cluster_instance",),
        _cluster_instance,
        "An Aurora instance, or Serverless v2's floor and ceiling",
    ),
]
