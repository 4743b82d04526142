"""What subnets say about what is in them: its zones, Local Zones too, and its public address."""

from collections.abc import Sequence

from tfcost.base import codes
from tfcost.base.notices import Notice
from tfcost.clouds.aws.regions import local_zone, own_local_zones, parent_region
from tfcost.inventory.attributes import Block
from tfcost.inventory.links import Link, ResourceIndex
from tfcost.inventory.model import Part, Pool
from tfcost.inventory.pools import Placement
from tfcost.inventory.reader import ReaderContext

SUBNETS = ("aws_subnet", "data.aws_subnet")
SUBNET_KEYS = ("subnet_id", "subnet_ids", "subnets", "vpc_zone_identifier")
_MAY_BE_LOCAL = Notice(
    codes.ASSUMED,
    "It may use a subnet in a Local Zone, and is priced in the region. Its `region` settles that.",
)
# With none of these in the plan, nothing costs more or less for the zone that an instance is in.
_ZONAL = (
    "aws_ec2_capacity_reservation",
    "aws_fsx_lustre_file_system",
    "aws_fsx_ontap_file_system",
    "aws_fsx_openzfs_file_system",
    "aws_fsx_windows_file_system",
)


def read_placement(reading: ReaderContext, block: Block, subnets_key: str) -> Placement:
    own = block.values or {}
    named = own.get("availability_zones") or ("availability_zone" in own and [own["availability_zone"]])
    zones = tuple([zone for zone in named if zone and isinstance(zone, str)]) if type(named) is list else ()
    side = reading.side
    if not side.remember("subnets matter", lambda: _subnets_matter(side)):
        return Placement(zones)
    link = side.link(block, subnets_key, SUBNETS)
    inside = side.remember(("placement", link), lambda: _placement_in(link))
    return Placement(zones, inside.public) if zones else inside


def _placement_in(link: Link) -> Placement:
    subnets = [subnet.values for subnet in link.targets]
    found = {
        subnet.get("availability_zone") if isinstance(subnet.get("availability_zone"), str) else None
        for subnet in subnets
    }
    zones = () if link.lost or link.outside or None in found else tuple(sorted(map(str, found)))
    return Placement(zones, any(subnet.get("map_public_ip_on_launch") is True for subnet in subnets))


def only_zone(reading: ReaderContext) -> str | None:
    """The zone of a file system that has just one."""
    zones = read_placement(reading, reading.root, "subnet_ids").zones
    return zones[0] if len(zones) == 1 else None


def _subnets_matter(side: ResourceIndex) -> bool:
    subnets = (subnet for kind in SUBNETS for subnet in side.of_type(kind))
    public = any(subnet.values.get("map_public_ip_on_launch") is True for subnet in subnets)
    return public or any(map(side.of_type, _ZONAL))


def local_subnets(side: ResourceIndex) -> dict[str, str]:
    """The Local Zone of each subnet that is in one, by its address."""

    def index() -> dict[str, str]:
        subnets = (subnet for kind in SUBNETS for subnet in side.of_type(kind))
        return {each.address: zones[0] for each in subnets if (zones := own_local_zones(each))}

    return side.remember_rare("local subnets", index)


def priced_zone(reading: ReaderContext, parts: Sequence[Part]) -> tuple[str | None, Sequence[Part]]:
    """The Local Zone whose rates it pays, if any, and a notice if it may be in one all the same."""
    zones, is_unsure = _local_zones(reading, parts)
    if not zones:
        return None, [_MAY_BE_LOCAL] * is_unsure
    zone = f"{parent_region(reading.region or '')}-{min(zones)}"
    group, known = zone[:-1] if zone[-1].isalpha() else zone, reading.side.catalog.region_names()
    return group if zone not in known and group in known else zone, ()


def _local_zones(reading: ReaderContext, parts: Sequence[Part]) -> tuple[set[str], bool]:
    """Those that it is in, and whether it may be in one all the same."""
    zones = set(own_local_zones(reading.resource))
    for part in parts:
        if type(part) is Pool and part.zones:
            zones.update(filter(None, map(local_zone, part.zones)))
    side = reading.side
    if zones or not local_subnets(side):
        return zones, False
    block = reading.root
    if holder := side.link(block, "availability_zone", ("aws_instance",), ()).target:
        block = Block(holder, {}, holder.values)
    links = [side.link(block, key, SUBNETS) for key in SUBNET_KEYS]
    found = {local_subnets(side).get(subnet.address) for link in links for subnet in link.targets}
    is_lost = any(link.lost for link in links)
    # A group may launch in any of its subnets. Anything else that spans several is in the region too.
    is_spread = None in found and (is_lost or Pool not in map(type, parts))
    local = set(filter(None, found))
    return set() if is_spread else local, is_lost or bool(local)
