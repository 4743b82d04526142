"""EKS managed node groups."""

from collections.abc import Iterator
from decimal import Decimal

from msgspec.structs import replace

from tfcost.clouds.aws.readers.instance_settings import listed_types, template_refs
from tfcost.clouds.aws.readers.licences import LICENCE_FEE, is_licensed
from tfcost.clouds.aws.readers.schedules import with_schedules
from tfcost.clouds.aws.readers.subnets import read_placement
from tfcost.clouds.aws.readers.template_links import first_template
from tfcost.clouds.aws.readers.volumes import volume
from tfcost.config.resources import Market
from tfcost.inventory.attributes import Block, Unresolved
from tfcost.inventory.model import Part
from tfcost.inventory.pool_size import read_size, size_block
from tfcost.inventory.pools import UNSET, Machine, make_pool, with_market
from tfcost.inventory.reader import Reader, ReaderContext

DEFAULT_TYPE = "t3.medium"
DEFAULT_DISK_GIB, WINDOWS_DISK_GIB = Decimal(20), Decimal(50)
_MARKETS: dict[str, Market] = {"ON_DEMAND": "on_demand", "SPOT": "spot", "CAPACITY_BLOCK": "capacity_block"}
_SIZE_KEYS = ("desired_size", "min_size", "max_size")
_ACCELERATED_IMAGES = ("GPU", "NVIDIA", "NEURON")


def _read(reading: ReaderContext) -> Iterator[Part]:
    group = reading.root
    listed = group.peek("instance_types")
    typed = isinstance(listed, list) and listed not in ([], [DEFAULT_TYPE])
    machine = first_template(reading, group, typed=typed) or _without_template(reading)
    machine = with_market(reading, _with_type(reading, machine), group, "capacity_type", _MARKETS)
    size = read_size(reading, size_block(group, "scaling_config", *_SIZE_KEYS), *_SIZE_KEYS)
    size = with_schedules(reading, size)
    if is_licensed(group.peek("ami_type")):
        yield LICENCE_FEE
    yield make_pool(reading, machine, size, read_placement(reading, group, "subnet_ids"))


def _without_template(reading: ReaderContext) -> Machine:
    root = None
    with reading.costs:
        is_windows = str(reading.root.peek("ami_type")).startswith("WINDOWS")
        stated = reading.root.number("disk_size", lenient=True) or reading.settings.root_volume
        size = stated or (WINDOWS_DISK_GIB if is_windows else DEFAULT_DISK_GIB)
        assumption = "EKS picks the volume type; gp3 is assumed"
        if not stated:
            assumption = f"the plan shows no disk_size, so EKS's default of {size} GiB of gp3 is assumed"
        root = volume("root volume", "gp3", size, assumption=assumption)
    return Machine(root=root, fabric=False)


def _with_type(reading: ReaderContext, machine: Machine) -> Machine:
    """The type is in the group or in its template, never both. Only with neither is it EKS's default."""
    group = reading.root
    try:
        listed = group.texts("instance_types", lenient=bool(machine.instance_type) or _is_plain(group))
        # A state can hold the default beside a template that names the real type.
        if listed and not (listed == [DEFAULT_TYPE] and machine.instance_type):
            names = listed_types(reading, group, "instance_types", listed)
            return machine.typed(names) if names else machine.untyped("instance_types is blank")
    except Unresolved as error:
        if machine.is_opaque and not machine.instance_type:
            return machine
        return machine.untyped(error.gap.reason)
    if machine.instance_type or machine.no_type != UNSET:
        return machine
    if any(word in str(group.peek("ami_type")) for word in _ACCELERATED_IMAGES):
        return replace(machine, no_type="its image is for accelerators, but the plan shows no instance type")
    return replace(machine, instance_type=DEFAULT_TYPE).assuming(
        f"no type is set, so EKS runs {DEFAULT_TYPE}"
    )


def _is_plain(group: Block) -> bool:
    """A module passes null for types that aren't given. With an image for CPUs, no GPUs can hide in that."""
    image = group.peek("ami_type")
    if not (group.resource.module and isinstance(image, str)):
        return False
    return not any(word in image for word in (*_ACCELERATED_IMAGES, "CUSTOM"))


READERS = [
    Reader(
        ("aws_eks_node_group",),
        _read,
        "Nodes at min, desired and max, with the type and disks from the group or its launch template",
        starts_instances=True,
        templates=template_refs,
    )
]
