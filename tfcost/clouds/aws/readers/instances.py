"""Single EC2 instances, on demand or by a spot request."""

from collections.abc import Iterator

from msgspec.structs import replace

from tfcost.base import codes
from tfcost.base.notices import Notice
from tfcost.clouds.aws.readers.instance_settings import (
    MONITORING,
    PUBLIC_ADDRESS,
    UNSEEN_ADDRESS,
    as_kept,
    read_market,
    read_reservation,
    read_tenancy,
    read_type,
    switched,
    tag_keys,
    template_refs,
)
from tfcost.clouds.aws.readers.licences import check_image
from tfcost.clouds.aws.readers.subnets import read_placement
from tfcost.clouds.aws.readers.volumes import Charges, read_root_volume, read_volume
from tfcost.inventory.model import Part
from tfcost.inventory.pool_size import ONE_INSTANCE
from tfcost.inventory.pools import UNSET, Machine, make_pool
from tfcost.inventory.reader import Reader, ReaderContext

_NO_TEMPLATE = Machine()
_ADDRESS = "associate_public_ip_address"
OPTIONS = frozenset(
    {
        *("instance_market_options", "instance_lifecycle", "capacity_reservation_specification"),
        *("ebs_block_device", "tenancy", "monitoring", _ADDRESS),
    }
)


def _read(reading: ReaderContext) -> Iterator[Part]:
    machine = _laid_over(reading, _template_of(reading))
    check_image(reading, reading.root, "ami")
    if reading.resource.type == "aws_spot_instance_request":
        machine = replace(machine, market="spot")
    placement = read_placement(reading, reading.root, "subnet_id")
    if (machine.public_ip or placement.public) and _has_elastic_ip(reading):
        machine = replace(machine, public_ip=False)  # the Elastic IP takes its place, and bills itself
    yield make_pool(reading, machine, ONE_INSTANCE, placement)


def _template_of(reading: ReaderContext) -> Machine:
    if reading.root.peek("launch_template") == []:
        return _NO_TEMPLATE
    from tfcost.clouds.aws.readers.template_links import first_template

    typed = isinstance(own := reading.resource.values.get("instance_type"), str) and bool(own)
    return first_template(reading, reading.root, typed=typed) or _NO_TEMPLATE


def _laid_over(reading: ReaderContext, base: Machine) -> Machine:
    """An instance's own arguments win over its template's."""
    block = reading.root
    instance_type, no_type = read_type(reading, block)
    if (
        base.instance_type
        and block.resource.may_be_left_out(block.peek("instance_type"))
        and no_type != UNSET
    ):
        no_type = UNSET
        base = base.assuming("the plan shows no type of its own, so its launch template's is priced")
    if is_templates := instance_type is None and base is not _NO_TEMPLATE and no_type == UNSET:
        instance_type, no_type = base.instance_type, base.no_type
    if UNSEEN_ADDRESS in base.fees:  # the instance's own settings, or an Elastic IP, may yet overrule it
        others = tuple(fee for fee in base.fees if fee != UNSEEN_ADDRESS)
        base = replace(base, fees=others, public_ip=True).assuming(str(UNSEEN_ADDRESS.assumption))
    root = base.root
    with reading.costs:
        if own_root := block.block("root_block_device", computed=True):
            root = as_kept(own_root, read_root_volume(reading, own_root))
    machine = base if block.leaves_out(OPTIONS) else _with_options(reading, base)
    if machine.public_ip is None and _keeps_address(reading):
        machine = replace(machine, public_ip=True)
    values = reading.resource.values
    stopped = "it was stopped at plan time, and is priced as running"
    reading.guessed |= base.guessed
    return replace(
        machine,
        instance_type=instance_type,
        no_type=no_type,
        root=root,
        tag_keys=tag_keys(values.get("tags_all") or values.get("tags")).union(base.tag_keys or ()),
        assumption=stopped if values.get("instance_state") == "stopped" else base.assumption,
        other_types=base.other_types if is_templates else (),
    )


def _with_options(reading: ReaderContext, machine: Machine) -> Machine:
    """It reads only what OPTIONS lists, which most new instances leave out."""
    block, costs = reading.root, reading.costs
    with costs:
        market = read_market(block) or ("spot" if block.peek("instance_lifecycle") == "spot" else None)
        machine = replace(machine, market=market or machine.market)
    with costs:
        machine = replace(machine, reservation=read_reservation(reading, block) or machine.reservation)
    with costs:
        machine = replace(machine, volumes=tuple((dict(machine.volumes) | _data_volumes(reading)).items()))
    with costs:
        machine = replace(machine, on_host=read_tenancy(reading, block) or machine.on_host)
    with costs:
        machine = replace(
            machine, fees=switched(MONITORING, block, "monitoring", lenient=True) or machine.fees
        )
    with costs:
        if (address := switched(PUBLIC_ADDRESS, block, _ADDRESS, lenient=True)) is not None:
            is_public = address == (PUBLIC_ADDRESS,)
            machine = replace(
                machine, public_ip=is_public, fees=machine.fees + (() if is_public else address)
            )
    return machine


def _keeps_address(reading: ReaderContext) -> bool:
    """A subnet that gave the old instance a public address gives its replacement one."""
    resource, side = reading.resource, reading.side
    earlier = side.earlier and side.earlier.by_address.get(resource.address)
    if not earlier or earlier.values.get(_ADDRESS) is not True:
        return False
    return reading.root.peek("subnet_id") in (None, earlier.values.get("subnet_id"))


def _data_volumes(reading: ReaderContext) -> dict[str, Charges]:
    """A running instance also lists attached aws_ebs_volume resources, which bill on their own."""
    volumes = {}
    for number, block in enumerate(reading.root.blocks("ebs_block_device", computed=True)):
        values = block.values or {}
        volume_id, device = values.get("volume_id"), values.get("device_name")
        sides = filter(None, (reading.side, reading.side.earlier))
        if isinstance(volume_id, str) and any(
            side.named("aws_ebs_volume", "id", volume_id) for side in sides
        ):
            continue
        with reading.costs:
            name = device if isinstance(device, str) else str(number)
            volumes[name] = as_kept(block, read_volume(block, "data volume"))
    return volumes


def _has_elastic_ip(reading: ReaderContext) -> bool:
    ways = (("aws_eip", "instance"), ("aws_eip_association", "instance_id"))
    return any(reading.side.referring(reading.resource, kind, name) for kind, name in ways)


def _state(reading: ReaderContext) -> Iterator[Part]:
    """The instance bears the cost. One change of a word starts it again, so it is never priced as stopped."""
    if reading.root.peek("state") == "stopped":
        yield Notice(codes.ASSUMED, "It stops an instance, which is priced as running.")


READERS = [
    Reader(("aws_ec2_instance_state",), _state, "Free; an instance that it stops is priced as running"),
    Reader(
        ("aws_instance", "aws_spot_instance_request"),
        _read,
        "The instance, its root and inline volumes, its public address and detailed monitoring",
        starts_instances=True,
        templates=template_refs,
    ),
]
