"""ECS services. Tasks on Fargate bill for their size; those on instances add nothing to the instances."""

import re
from collections.abc import Iterator
from decimal import Decimal

from tfcost.clouds.aws.readers.app_scaling import TASKS, scaled_count, times
from tfcost.clouds.aws.readers.instance_settings import PUBLIC_ADDRESS
from tfcost.clouds.aws.readers.volumes import read_volume
from tfcost.inventory.attributes import Block, Unresolved
from tfcost.inventory.model import Charge, Part, UnpricedReason
from tfcost.inventory.pool_size import read_count
from tfcost.inventory.reader import Reader, ReaderContext

_DEFINITIONS = ("aws_ecs_task_definition", "data.aws_ecs_task_definition")
_DEFAULTS = "aws_ecs_cluster_capacity_providers"
_FARGATE = ("FARGATE", "FARGATE_SPOT")
_INCLUDED_STORAGE_GIB = 20
_IN_WORDS = re.compile(r"(\d{0,6}\.?\d{1,6}) ?(?:vcpu|gb)", re.ASCII | re.IGNORECASE)


def _service(reading: ReaderContext) -> Iterator[Part]:
    service = reading.root
    launch_type = service.text("launch_type", lenient=True)
    providers = _providers(service, "capacity_provider_strategy")
    if launch_type is None and not providers:
        providers = _cluster_default(reading)
    if launch_type != "FARGATE" and (launch_type or not set(providers) & set(_FARGATE)):
        return
    if service.block("deployment_controller").peek("type") == "EXTERNAL":
        return  # its task sets are resources of their own
    count = read_count(reading, service, "desired_count", default=0).count
    size = scaled_count(reading, count or 0, TASKS)
    if size.max:
        spot = "Fargate Spot is priced at the on-demand rate" if "FARGATE_SPOT" in providers else None
        yield from times(_task(_definition(reading), spot), size)
        yield from times(_attached(service), size)


def _providers(block: Block, name: str) -> list[str]:
    """Fargate's names are constants, so one that waits for apply is a provider of instances."""
    names = (each.peek("capacity_provider") for each in block.blocks(name, computed=True))
    return [each if isinstance(each, str) else "instances" for each in names]


def _cluster_default(reading: ReaderContext) -> list[str]:
    side = reading.side
    cluster = side.link(reading.root, "cluster", ("aws_ecs_cluster",), ("id", "arn", "name")).target
    if cluster is None:  # then only its task can tell
        allowed = _definition(reading).texts("requires_compatibilities")
        return ["FARGATE"] if "FARGATE" in allowed else []
    defaults = map(
        reading.open, (cluster, *side.referring(cluster, _DEFAULTS, "cluster_name", ("name", "id")))
    )
    return [name for each in defaults for name in _providers(each, "default_capacity_provider_strategy")]


def _definition(reading: ReaderContext) -> Block:
    side, service = reading.side, reading.root
    link = side.link(service, "task_definition", _DEFINITIONS, ("arn", "arn_without_revision", "family"))
    if link.outside and isinstance(named := service.peek("task_definition"), str):
        family = named.rpartition("/")[2].partition(":")[0]  # of any revision
        by_family = Block(reading.resource, {}, {"family": family})
        link = side.link(by_family, "family", _DEFINITIONS, ("family",))
    found = next((each for each in link.targets if side.kind(each) == _DEFINITIONS[0]), None)
    if not (found and link.target):
        found = None if link.outside else side.only_nearby(reading.resource, _DEFINITIONS[0])
    if found := found or link.target:
        return reading.open(found)
    raise Unresolved(UnpricedReason("its task definition, which sets its size, can't be found in the plan"))


def _task(definition: Block, assumption: str | None) -> Iterator[Charge]:
    platform = definition.block("runtime_platform")
    kind, label = "", "Fargate"
    if (platform.text("operating_system_family") or "").startswith("WINDOWS"):
        kind, label = "_windows", "Fargate Windows"
    elif platform.text("cpu_architecture") == "ARM64":
        kind, label = "_arm", "Fargate ARM"
    vcpus = _units(definition, "cpu")
    yield Charge(f"{label} vCPUs", "other", "fargate", f"vcpu{kind}", vcpus, assumption)
    yield Charge(f"{label} memory", "other", "fargate", f"memory{kind}", _units(definition, "memory"))
    if kind == "_windows":
        yield Charge("Windows licence", "other", "fargate", "licence_windows", vcpus)
    extra = (definition.block("ephemeral_storage").number("size_in_gib") or 0) - _INCLUDED_STORAGE_GIB
    if extra > 0:
        yield Charge("extra ephemeral storage", "other", "fargate", "ephemeral_storage", Decimal(extra))


def _units(definition: Block, name: str) -> Decimal:
    """vCPUs or GB, from `2 vCPU`, `4 GB` or a number of 1,024ths."""
    found = _IN_WORDS.fullmatch(definition.text(name) or "")
    return Decimal(found[1]) if found else definition.size(name) / 1024


def _attached(service: Block) -> Iterator[Charge]:
    if service.block("network_configuration").flag("assign_public_ip"):
        yield PUBLIC_ADDRESS
    if volume := service.block("volume_configuration").block("managed_ebs_volume"):
        yield from read_volume(volume, "task volume", size_key="size_in_gb")


READERS = [Reader(("aws_ecs_service",), _service, "Fargate tasks, up to their ceiling; free on instances")]
