"""What one instance of a group is, as a launch template or a launch configuration describes it."""

from tfcost.clouds.aws.readers.awscc_templates import AWSCC_TEMPLATE, AwsccTemplate
from tfcost.clouds.aws.readers.instance_settings import (
    MONITORING,
    PUBLIC_ADDRESS,
    ROOT_DEVICES,
    TEMPLATE,
    UNSEEN_ADDRESS,
    as_kept,
    read_market,
    read_reservation,
    read_tenancy,
    read_type,
    switched,
    tag_keys,
)
from tfcost.clouds.aws.readers.licences import check_image
from tfcost.clouds.aws.readers.subnets import SUBNETS, local_subnets
from tfcost.clouds.aws.readers.volumes import (
    Charges,
    read_root_volume,
    read_volume,
)
from tfcost.clouds.aws.regions import parent_region
from tfcost.inventory.attributes import Block, Unresolved
from tfcost.inventory.model import (
    UnpricedReason,
)
from tfcost.inventory.pools import UNSET, Machine
from tfcost.inventory.reader import ReaderContext
from tfcost.plan.model import Resource, Unknown

TEMPLATES = (TEMPLATE, AWSCC_TEMPLATE)
_AWSCC_GUESS = "what the plan hides of its launch template is taken as left out (--source would tell)"


def read_types(reading: ReaderContext, block: Block) -> Machine:
    """The type of a template or an override, or those that meet its requirements."""
    instance_type, no_type = read_type(reading, block)
    if instance_type or no_type != UNSET:
        return Machine(instance_type, no_type)
    from tfcost.clouds.aws.machine_types import none_fit, types_matching

    try:
        if not (requirements := block.block("instance_requirements")):
            return Machine()
        names = types_matching(reading.side, requirements)
    except Unresolved as error:
        return Machine(no_type=error.gap.reason)
    if not names:
        return Machine(no_type=none_fit("instance_requirements"))
    return Machine().typed(names, is_ordered=False)


def read_template(owner: ReaderContext, template: Resource) -> Machine:
    assumption = None
    if template.type == AWSCC_TEMPLATE:
        template = AwsccTemplate(template, TEMPLATE)
        assumption = _AWSCC_GUESS if template.is_guessed else None
    reading = ReaderContext(template, owner.side, owner.settings, owner.region)
    block = reading.root
    kind = read_types(reading, block)
    market = reservation = root = zone = public_ip = efa = tags = None
    volumes: list[tuple[str, Charges]] = []
    fees: Charges = ()
    on_host = False
    with reading:
        market = read_market(block)
    with reading:
        reservation = read_reservation(reading, block)
    with reading:
        root, volumes = _mapped_volumes(reading, block)
    with reading:
        placement = block.block("placement")
        on_host = read_tenancy(reading, placement)
        zone = placement.peek("availability_zone")
    with reading:
        fees = switched(MONITORING, block.block("monitoring"), "enabled") or ()
    check_image(reading, block, "image_id")
    try:
        interfaces = block.blocks("network_interfaces")
        efa = any(each.peek("interface_type") in ("efa", "efa-only") for each in interfaces)
        public_ip = interfaces[0].flag("associate_public_ip_address") if interfaces else None
        zone = zone or _local_zone_of(reading, interfaces)
    except Unresolved:  # EFA interfaces often wait for a lookup, and only an address could be at stake
        public_ip, fees = False, (*fees, UNSEEN_ADDRESS)
    if isinstance(specifications := block.peek("tag_specifications"), list):
        tagged = [each for each in specifications if isinstance(each, dict)]
        tags = frozenset().union(
            *(tag_keys(t.get("tags")) for t in tagged if t.get("resource_type") == "instance")
        )
    return Machine(
        kind.instance_type,
        kind.no_type if kind.no_type == UNSET else f"in its launch template, {kind.no_type}",
        market,
        root,
        tuple(volumes),
        fees,
        public_ip,
        reservation,
        (zone or None) if isinstance(zone, str) else None,
        efa,
        tags,
        tuple(UnpricedReason(f"in its launch template, {gap.reason}", gap.keys) for gap in reading.gaps),
        assumption,
        on_host=on_host,
        guessed=frozenset(reading.guessed),
        other_types=kind.other_types,
        is_ordered=kind.is_ordered,
    )


def _local_zone_of(reading: ReaderContext, interfaces: list[Block]) -> str | None:
    side = reading.side
    subnet = interfaces and local_subnets(side) and side.link(interfaces[0], "subnet_id", SUBNETS).target
    zone = local_subnets(side).get(subnet.address) if subnet else None
    return zone and reading.region and f"{parent_region(reading.region)}-{zone}"


def _mapped_volumes(reading: ReaderContext, block: Block) -> tuple[Charges | None, list[tuple[str, Charges]]]:
    root, volumes = None, []
    mappings = block.blocks("block_device_mappings")
    has_root = any(each.peek("device_name") in ROOT_DEVICES for each in mappings)
    for number, mapping in enumerate(mappings):
        with reading:
            ebs = mapping.block("ebs")
            device = mapping.peek("device_name")
            # A name that is looked up is an image's root device. If not, only an assumed volume is missed.
            is_root = device in ROOT_DEVICES or (isinstance(device, Unknown) and not has_root)
            if ebs and is_root and root is None:
                root = as_kept(ebs, read_root_volume(reading, ebs))
            elif ebs:
                name = device if isinstance(device, str) else str(number)
                volumes.append((name, as_kept(ebs, read_volume(ebs, "data volume"))))
    return root, volumes


def read_specification(reading: ReaderContext, block: Block, monitoring_key: str) -> Machine:
    """A launch configuration or a Spot Fleet's launch specification, which came before templates."""
    instance_type, no_type = read_type(reading, block)
    root = address = fees = None
    volumes: list[tuple[str, Charges]] = []
    with reading.costs:
        if own_root := block.block("root_block_device", computed=True):
            root = as_kept(own_root, read_root_volume(reading, own_root))
    with reading.costs:
        for number, each in enumerate(block.blocks("ebs_block_device", computed=True)):
            if each.peek("no_device") is not True:
                volumes.append((str(number), as_kept(each, read_volume(each, "data volume"))))
    check_image(reading, block, "image_id" if block.resource.type == "aws_launch_configuration" else "ami")
    with reading.costs:
        read_tenancy(reading, block, "placement_tenancy")
        address = switched(PUBLIC_ADDRESS, block, "associate_public_ip_address", lenient=True)
        fees = switched(MONITORING, block, monitoring_key)
    if fees is None:
        fees = (MONITORING,) if block.resource.type == "aws_launch_configuration" else ()
    public_ip = True if address == (PUBLIC_ADDRESS,) else None
    fees += address if address and not public_ip else ()
    return Machine(instance_type, no_type, None, root, tuple(volumes), fees, public_ip, fabric=False)
