"""The settings of one EC2 instance, which an instance's own arguments and a launch template share."""

from collections.abc import Sequence
from decimal import Decimal

from msgspec.structs import replace

from tfcost.base.quantities import ZERO
from tfcost.cloud import VIRTUAL_MACHINES
from tfcost.clouds.aws.readers.tenancy import vpc_tenancy_gaps
from tfcost.clouds.aws.readers.volumes import (
    Charges,
    bounded,
    default_root_volume,
)
from tfcost.config.resources import Market
from tfcost.inventory.attributes import Block, NotYetKnown, Unresolved
from tfcost.inventory.model import (
    ELSEWHERE,
    NO_RESERVATION,
    SOME_RESERVATION,
    Charge,
    ReservationAsk,
    Usage,
)
from tfcost.inventory.pools import UNSET, Machine, Placement
from tfcost.inventory.reader import ReaderContext, TemplateRef
from tfcost.plan.model import Unknown

TEMPLATE = "aws_launch_template"
ROOT_DEVICES = ("/dev/xvda", "/dev/sda1")
RESERVATION_KINDS = ("aws_ec2_capacity_reservation", "aws_ec2_capacity_block_reservation")
RESERVATION_ID_PREFIX = "cr-"
PUBLIC_ADDRESS = Charge("public IPv4 address", "network", "vpc", "public_ipv4_hours")
UNSEEN_ADDRESS = replace(
    PUBLIC_ADDRESS, assumption="its network interfaces are not known, so a public address is counted"
)
MONITORING = Charge("detailed monitoring, 7 metrics", "other", "cloudwatch", "custom_metric", Decimal(7))
AUTO_MODE_FEE = Charge("Auto Mode fee", "other", "eks", "auto_mode_")
FARGATE = Usage("Fargate vCPU time", "compute", "fargate", "vcpu_hours")
_MARKETS: dict[str, Market] = {
    "spot": "spot",
    "capacity-block": "capacity_block",
    "interruptible-capacity-reservation": "on_demand",
}


def with_defaults(reading: ReaderContext, machine: Machine, placement: Placement, service: str) -> Machine:
    """Adds what EC2 gives an instance whose template doesn't say: a root volume, and its subnet's address."""
    is_public = machine.public_ip or (placement.public and machine.public_ip is None)
    is_shared = service == VIRTUAL_MACHINES and not machine.on_host
    by_id = machine.reservation and machine.reservation.name.startswith(RESERVATION_ID_PREFIX)
    return replace(
        machine,
        root=default_root_volume(reading) if machine.root is None else machine.root,
        fees=(*machine.fees, PUBLIC_ADDRESS) if is_public else machine.fees,
        market="reserved"
        if by_id and machine.market_under(reading.settings) == "on_demand"
        else machine.market,
        gaps=machine.gaps + vpc_tenancy_gaps(reading) if is_shared else machine.gaps,
    )


def template_refs(group: Block) -> list[TemplateRef]:
    return [TemplateRef(block) for block in group.blocks("launch_template")]


def read_type(reading: ReaderContext, block: Block, name: str = "instance_type") -> tuple[str | None, str]:
    """The type, or None and why."""
    try:
        return reading.instance_type(block, name), UNSET
    except Unresolved as error:
        return None, error.gap.reason


def listed_types(reading: ReaderContext, block: Block, name: str, listed: Sequence[str]) -> list[str]:
    """The types in the list `name`, as far as they are safe to show."""
    return list(filter(None, (reading.instance_type(block, name, each) for each in listed if each)))


def read_market(block: Block) -> Market | None:
    options = block.block("instance_market_options", computed=block.resource.type != TEMPLATE)
    if not options:
        return None
    kind = options.choice("market_type", _MARKETS, lenient=True)
    return _MARKETS[kind] if kind else "spot" if options.block("spot_options", computed=True) else None


def read_reservation(reading: ReaderContext, block: Block, plural: str = "") -> ReservationAsk | None:
    """`plural` is the ending of the keys: an Auto Scaling group has lists where a template has one id."""
    side = reading.side
    try:
        if not (specification := _reservation_specification(reading, block)):
            return None
        target = specification.block("capacity_reservation_target")
    except Unresolved:  # a dynamic block that waits for the reservation's id
        return SOME_RESERVATION
    link = side.link(target, f"capacity_reservation_id{plural}", RESERVATION_KINDS)
    if link.target:
        return ReservationAsk("named", side.full_address(link.target))
    if link.lost or link.targets:
        nearby = (side.only_nearby(block.resource, kind) for kind in RESERVATION_KINDS)
        own = [each for each in nearby if each and each.module]
        is_sure = len(own) == 1 and not link.targets
        return ReservationAsk("named", side.full_address(own[0])) if is_sure else SOME_RESERVATION
    if group := target.peek(f"capacity_reservation_resource_group_arn{plural}"):
        is_here = isinstance(group, Unknown) or side.of_type("aws_resourcegroups_resource")
        return SOME_RESERVATION if is_here else ELSEWHERE
    if link.outside:
        named = target.peek(f"capacity_reservation_id{plural}")
        return outside_reservation(named[0] if isinstance(named, list) else named)
    return NO_RESERVATION if specification.peek("capacity_reservation_preference") == "none" else None


def _reservation_specification(reading: ReaderContext, block: Block) -> Block:
    """Only a template's is never filled in by the provider. Elsewhere, hidden looks the same as left out."""
    name = "capacity_reservation_specification"
    found = block.block(name, computed=block.resource.type != TEMPLATE)
    if not found and any(map(reading.side.of_type, RESERVATION_KINDS)):
        return next(iter(block.blocks_from_source(name)), found)
    return found


def outside_reservation(named: object) -> ReservationAsk:
    """A reservation that this stack doesn't hold goes by its id, as another stack in the report may."""
    is_id = isinstance(named, str) and named.startswith(RESERVATION_ID_PREFIX)
    return ReservationAsk("named", str(named)) if is_id else ELSEWHERE


def read_tenancy(reading: ReaderContext, block: Block, name: str = "tenancy") -> bool:
    """Whether it runs on a dedicated host of this plan, which is billed in its place."""
    tenancy = block.choice(name, ("default", "dedicated", "host"), lenient=True)
    if tenancy == "host" and reading.side.of_type("aws_ec2_host"):
        return True
    if tenancy in ("dedicated", "host"):
        raise block.fault(name, "is not shared, and the catalog has only shared rates", fillable=False)
    return False


def switched(fee: Charge, block: Block, name: str, *, lenient: bool = False) -> Charges | None:
    """A fee that a flag turns on: None if that is unset, and a bound if it waits for apply."""
    try:
        is_on = block.flag(name, lenient=lenient)
    except NotYetKnown:
        return (bounded(replace(fee, quantity=ZERO), fee.quantity, block, name),)
    return None if is_on is None else (fee,) * is_on


def tag_keys(tags: object) -> frozenset[str]:
    return frozenset(tags) if isinstance(tags, dict) else frozenset()


def as_kept(volume: Block, charges: Charges) -> Charges:
    if volume.peek("delete_on_termination") not in (False, "false"):
        return charges
    return tuple(replace(each, is_kept=True) for each in charges)
