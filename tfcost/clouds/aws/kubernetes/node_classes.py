"""What a node class adds to each node: disks, monitoring and a public address."""

from decimal import Decimal

from msgspec.structs import replace

from tfcost.clouds.aws.kubernetes.clusters import named
from tfcost.clouds.aws.readers.instance_settings import MONITORING, ROOT_DEVICES
from tfcost.clouds.aws.readers.volumes import VOLUME_TYPES, Charges, default_root_volume, volume
from tfcost.inventory.attributes import Block
from tfcost.inventory.kubernetes.documents import as_text
from tfcost.inventory.kubernetes.objects import CLASS_KINDS, Object
from tfcost.inventory.kubernetes.quantities import whole_gib
from tfcost.inventory.pools import Machine
from tfcost.inventory.reader import ReaderContext
from tfcost.plan.model import value_at

_AUTO_MODE_GIB = Decimal(80)
# Karpenter's gp3 disks for each family of images, in GiB: the root volume, and any data volume.
_DEFAULT_DISKS = {"al2": (20,), "al2023": (20,), "bottlerocket": (4, 20), "windows": (50,)}


def find_class(reading: ReaderContext, reference: Block, *, is_auto_mode: bool) -> Object | None:
    kinds = ("NodeClass",) if is_auto_mode else tuple(kind for kind in CLASS_KINDS if kind != "NodeClass")
    return named(reading.side, reading.resource, kinds, reference.peek("name"))


def auto_mode_machine(reading: ReaderContext, spec: Block | None) -> Machine:
    """With no `spec`, that of the default class."""
    size = iops = throughput = None
    with reading.costs:
        if spec:
            disk = spec.block("ephemeralStorage")
            size, iops, throughput = whole_gib(disk, "size"), disk.number("iops"), disk.number("throughput")
    size = size or reading.settings.root_volume or _AUTO_MODE_GIB
    return Machine(root=volume("ephemeral storage", "gp3", size, iops, throughput))


def karpenter_machine(reading: ReaderContext, spec: Block) -> Machine:
    machine, is_monitored, public_ip = Machine(), None, None
    with reading.costs:
        machine = _with_disks(reading, spec)
    with reading.costs:
        is_monitored, public_ip = spec.flag("detailedMonitoring"), spec.flag("associatePublicIPAddress")
    return replace(machine, fees=(MONITORING,) if is_monitored else (), public_ip=public_ip)


def _with_disks(reading: ReaderContext, spec: Block) -> Machine:
    mappings = spec.blocks("blockDeviceMappings")
    if not mappings:
        sizes = _DEFAULT_DISKS.get(image_family(spec), ())
        root = volume("root volume", "gp3", Decimal(sizes[0])) if sizes else None
        return Machine(
            root=root, volumes=tuple(("", volume("data volume", "gp3", Decimal(n))) for n in sizes[1:])
        )
    root, volumes = None, []
    for mapping in mappings:
        device = str(mapping.peek("deviceName"))
        if device in ROOT_DEVICES:
            root = _disk(reading, mapping.block("ebs"), "root volume")
        else:
            volumes.append((device, _disk(reading, mapping.block("ebs"), "data volume")))
    return Machine(root=root, volumes=tuple(volumes))


def _disk(reading: ReaderContext, ebs: Block, label: str) -> Charges:
    size = whole_gib(ebs, "volumeSize")
    if size is None and label == "root volume":
        return default_root_volume(reading)
    if size is None:  # it is that of a snapshot
        raise ebs.fault("volumeSize", "is not set")
    kind = ebs.choice("volumeType", VOLUME_TYPES) or "gp3"
    iops = ebs.number("iops") if kind in ("gp3", "io1", "io2") else None
    return volume(label, kind, size, iops, ebs.number("throughput") if kind == "gp3" else None)


def image_family(spec: Block) -> str:
    """From `amiFamily`, or from an alias such as al2023@latest. It is not safe to show."""
    terms = spec.peek("amiSelectorTerms")
    alias = value_at(terms, (0, "alias"))
    family = as_text(spec.peek("amiFamily") or alias).partition("@")[0].lower()
    return "windows" if family.startswith("windows") else family
