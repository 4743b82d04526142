"""ParallelCluster, whose whole cluster is one YAML text. The shape is from its documentation."""

import re
from collections.abc import Iterator
from decimal import Decimal

from msgspec.structs import replace

from tfcost.base.quantities import ONE
from tfcost.clouds.aws.readers.instance_settings import RESERVATION_KINDS, outside_reservation, read_type
from tfcost.clouds.aws.readers.licences import LICENCE_FEE, is_licensed
from tfcost.clouds.aws.readers.lustre import DEPLOYMENTS, provisioned_lustre
from tfcost.clouds.aws.readers.volumes import VOLUME_TYPES, Charges, default_root_volume, volume
from tfcost.clouds.aws.regions import REGION_OR_ZONE, region_of
from tfcost.config.resources import Market
from tfcost.inventory.attributes import Block, Unresolved
from tfcost.inventory.embedded import embedded, parse_documents
from tfcost.inventory.links import ResourceIndex
from tfcost.inventory.model import DOLLARS, Charge, Part, ReservationAsk, UnpricedReason, Usage
from tfcost.inventory.pool_size import ONE_INSTANCE, read_count, read_size
from tfcost.inventory.pools import Machine, declared_pool, group_name, make_pool, with_market
from tfcost.inventory.reader import Reader, ReaderContext
from tfcost.plan.model import Resource

_KEY = "cluster_configuration"
_MARKETS: dict[str, Market] = {"ONDEMAND": "on_demand", "SPOT": "spot", "CAPACITY_BLOCK": "capacity_block"}
# These, gp3, SCRATCH_2 and a RAID of two: defaults from aws-parallelcluster 3.16.1, config/cluster_config.py.
_DEFAULT_MIN_AND_MAX = (0, 10)
_DEFAULT_VOLUME_GIB, _DEFAULT_PROVISIONED_IOPS = 40 * ONE, 100 * ONE


def _read(reading: ReaderContext) -> Iterator[Part]:
    try:
        cluster = _configuration(reading)
    except Unresolved as error:
        yield from declared_pool(reading, error.gap.reason)
        return
    if is_licensed(cluster.block("Image").peek("Os")):
        yield LICENCE_FEE
    head = cluster.block("HeadNode")
    yield make_pool(reading, _machines(reading, head, head), ONE_INSTANCE, name="head node")
    for login in cluster.block("LoginNodes").blocks("Pools"):
        yield Charge("network load balancer of the login nodes", "network", "elb", "nlb_hours")
        size = read_count(reading, login, "Count")
        yield make_pool(reading, _machines(reading, login, login), size, name="login nodes")
    scheduling = cluster.block("Scheduling")
    queues = scheduling.blocks("SlurmQueues")
    if not queues:
        yield from declared_pool(reading, "it has no Slurm queues, and tfcost reads no other kind")
    for number, queue in enumerate(queues):
        with reading:
            yield from _queue(reading, queue, group_name(queue, "Name", number))
    for storage in cluster.blocks("SharedStorage"):
        with reading.costs:
            yield from _shared_storage(storage)


def _configuration(reading: ReaderContext) -> Block:
    documents = parse_documents(reading, _KEY, reading.root.text(_KEY) or "")
    if not (documents and isinstance(documents[0], dict)):
        raise reading.root.fault(_KEY, "is not a cluster's configuration")
    return embedded(reading, _KEY, documents[0])


def _volume(block: Block, label: str, default_gib: Decimal = _DEFAULT_VOLUME_GIB) -> Charges:
    kind = block.choice("VolumeType", VOLUME_TYPES) or "gp3"
    iops = block.number("Iops") if kind in ("gp3", "io1", "io2") else None
    if kind in ("io1", "io2"):
        iops = iops or _DEFAULT_PROVISIONED_IOPS
    throughput = block.number("Throughput") if kind == "gp3" else None
    return volume(label, kind, block.number("Size") or default_gib, iops, throughput)


def _machines(reading: ReaderContext, typed: Block, settings: Block) -> list[Machine]:
    root, storage = settings.block("LocalStorage").block("RootVolume"), None
    with reading.costs:
        if root.peek("Size"):
            storage = _volume(root, "root volume")
        elif root:  # the image sets its size, and the rest still applies
            (assumed,) = default_root_volume(reading)
            space, *performance = _volume(root, "root volume", assumed.quantity)
            storage = (replace(space, assumption=assumed.assumption), *performance)
    efa = str(typed.block("Efa").peek("Enabled")).lower() == "true"
    listed = typed.blocks("Instances") or [typed]
    return [Machine(*read_type(reading, each, "InstanceType"), root=storage, fabric=efa) for each in listed]


def _queue(reading: ReaderContext, queue: Block, name: str) -> Iterator[Part]:
    side = reading.side
    for number, nodes in enumerate(queue.blocks("ComputeResources")):
        machine, *others = _machines(reading, nodes, queue.block("ComputeSettings"))
        machine = with_market(reading, machine, queue, "CapacityType", _MARKETS)
        if target := nodes.block("CapacityReservationTarget") or queue.block("CapacityReservationTarget"):
            held = side.link(target, "CapacityReservationId", RESERVATION_KINDS).target
            outside = outside_reservation(target.peek("CapacityReservationId"))
            machine = replace(
                machine, reservation=ReservationAsk("named", side.full_address(held)) if held else outside
            )
        size = read_size(reading, nodes, None, "MinCount", "MaxCount", defaults=_DEFAULT_MIN_AND_MAX)
        yield make_pool(reading, [machine, *others], size, name=f"{name}/{group_name(nodes, 'Name', number)}")


def _shared_storage(storage: Block) -> Iterator[Part]:
    """Storage that is named by its id exists already, and is billed where it is declared."""
    kind = storage.choice("StorageType", ("Ebs", "Efs", "FsxLustre", "FsxOntap", "FsxOpenZfs", "FileCache"))
    settings = storage.block(f"{kind}Settings")
    if any(map(settings.peek, ("VolumeId", "FileSystemId", "FileCacheId"))):
        return
    if kind == "Ebs":
        raid = settings.block("Raid")
        volumes = (raid.integer("NumberOfVolumes") or 2) if raid else 1
        yield from (
            replace(each, quantity=each.quantity * volumes) for each in _volume(settings, "shared volume")
        )
    elif kind == "FsxLustre":
        yield from _lustre(settings)
    elif kind == "Efs" and not settings.peek("ProvisionedThroughput"):
        yield Usage("shared EFS storage", "file_storage", "efs", "standard_storage")
    else:
        yield UnpricedReason("tfcost can't price some of its shared storage", figures=DOLLARS)


def _lustre(settings: Block) -> Iterator[Part]:
    deployment = settings.choice("DeploymentType", DEPLOYMENTS) or "SCRATCH_2"
    medium = settings.choice("StorageType", ("SSD", "HDD")) or "SSD"
    keys = {"per_unit_storage_throughput": "PerUnitStorageThroughput", "drive_cache_type": "DriveCacheType"}
    renamed = {key: settings.peek(own) for key, own in keys.items()}
    block = Block(settings.resource, settings.declared, renamed, settings.path)
    return provisioned_lustre(block, deployment, medium, settings.size("StorageCapacity"))


def _region(resource: Resource, side: ResourceIndex) -> str | None:
    stated = re.search(
        rf"""^["']?Region["']?: *["']?({REGION_OR_ZONE})""", str(resource.values.get(_KEY)), re.M
    )
    return stated[1] if stated else region_of(resource)


READERS = [
    Reader(
        ("aws-parallelcluster_cluster",),
        _read,
        "The head, login and Slurm nodes, and the shared storage that it creates",
        starts_instances=True,
        region=_region,
    )
]
