"""Batch compute environments, which are sized in vCPUs."""

from collections.abc import Iterator

from msgspec.structs import replace

from tfcost.clouds.aws.machine_types import has_accelerators, none_fit, sizes_of, smallest_first
from tfcost.clouds.aws.readers.instance_settings import FARGATE, listed_types
from tfcost.clouds.aws.readers.mixed_instances import weight_of
from tfcost.clouds.aws.readers.subnets import read_placement
from tfcost.clouds.aws.readers.template_links import template_machine
from tfcost.inventory.attributes import Block, Unresolved
from tfcost.inventory.model import Part
from tfcost.inventory.pool_size import in_instances, read_size
from tfcost.inventory.pools import Machine, make_pool, settled_type
from tfcost.inventory.reader import Reader, ReaderContext, TemplateRef

_SIZE_KEYS = ("desired_vcpus", "min_vcpus", "max_vcpus")
# The families that Batch's API lists for each bundle.
_X86 = ("m6i", "c6i", "r6i", "c7i")
_BUNDLES = {"optimal": _X86, "default_x86_64": _X86, "default_arm64": ("m6g", "c6g", "r6g", "c7g")}


def _templates(environment: Block) -> list[TemplateRef]:
    blocks = environment.block("compute_resources").blocks("launch_template")
    return [TemplateRef(block, "launch_template_id", "launch_template_name") for block in blocks]


def _read(reading: ReaderContext) -> Iterator[Part]:
    if reading.root.choice("type", ("MANAGED", "UNMANAGED")) == "UNMANAGED":
        return  # its instances are resources of their own
    resources = reading.root.block("compute_resources")
    kind = resources.choice("type", ("EC2", "SPOT", "FARGATE", "FARGATE_SPOT"))
    if kind in ("FARGATE", "FARGATE_SPOT"):
        yield FARGATE
        return
    machine = Machine(fabric=False)
    with reading.costs:
        for ref in _templates(reading.root):
            machine = template_machine(reading, ref, typed=True)
    # Batch ignores a template's type and market.
    machine = replace(machine.untyped(machine.no_type), market="spot" if kind == "SPOT" else "on_demand")
    try:
        machine = _with_type(reading, machine, resources)
    except Unresolved as error:
        machine = machine.untyped(error.gap.reason)
    first = settled_type(reading, machine)
    vcpus = read_size(reading, resources, *_SIZE_KEYS, weight_of(reading, first, "vcpu"), defaults=(0, None))
    size = in_instances(vcpus, lambda name: weight_of(reading, name, "vcpu"), first)
    placement = read_placement(reading, resources, "subnets")
    yield make_pool(reading, machine, size, placement)


def _with_type(reading: ReaderContext, machine: Machine, resources: Block) -> Machine:
    side = reading.side
    listed = resources.texts("instance_type")
    if not listed:
        raise resources.fault("instance_type", "is not set")
    names = listed_types(reading, resources, "instance_type", [each for each in listed if "." in each])
    families = [family for each in listed if "." not in each for family in _BUNDLES.get(each, (each,))]
    if not all(sizes_of(side, family) for family in families):
        return machine.untyped(none_fit("family"))
    sizes = [size for size in map(resources.peek, _SIZE_KEYS) if isinstance(size, int)]
    for family in families:
        names += smallest_first(side, sizes_of(side, family), () if has_accelerators(side, family) else sizes)
    # A set has no order of its own, so CPU types that merely sort first must not hide the GPUs.
    names.sort(key=lambda name: not has_accelerators(side, name))
    return machine.typed(list(dict.fromkeys(names)), is_ordered=not families)


READERS = [
    Reader(
        ("aws_batch_compute_environment",),
        _read,
        "Instances at min, desired and max vCPUs; Fargate bills by use",
        starts_instances=True,
        templates=_templates,
    )
]
