"""NAT gateways, public addresses, VPC endpoints, load balancers, transit gateways and VPNs."""

from collections.abc import Iterator
from decimal import Decimal

from msgspec.structs import replace

from tfcost.base.quantities import ONE
from tfcost.clouds.aws.readers.instance_settings import PUBLIC_ADDRESS
from tfcost.clouds.aws.readers.s3_routes import s3_route
from tfcost.clouds.aws.readers.zones import Zones, zones_of, zones_of_region
from tfcost.inventory.attributes import Block, Unresolved
from tfcost.inventory.facts import Route
from tfcost.inventory.model import Charge, Part, UnpricedReason, Usage
from tfcost.inventory.reader import Reader, ReaderContext

# By type, how its dimensions in the catalog begin.
_ENDPOINTS = {
    "Interface": "interface_endpoint",
    "GatewayLoadBalancer": "gateway_load_balancer_endpoint",
    "Resource": "resource_endpoint",
    "ServiceNetwork": "service_network_endpoint",
}
_LOAD_BALANCERS = {"application": "alb", "network": "nlb", "gateway": "gwlb"}
_ADDRESS_TYPES = ("ipv4", "dualstack", "dualstack-without-public-ipv4")
_ATTACHMENT = (
    Charge("transit gateway attachment", "network", "vpc", "transit_gateway_attachment_hours"),
    Usage("data processed", "network", "vpc", "transit_gateway_processed"),
)


def _in_each_zone(name: str, service: str, dimension: str, zones: Zones) -> Charge:
    return Charge(name, "network", service, dimension, zones.count, zones.assumption, most=zones.most)


def _addresses(zones: Zones, block: Block, *keys: str) -> Charge:
    """`keys` decide whether it has any. While one is unknown, it may have none."""
    if pending := next(filter(block.is_pending, keys), None):
        zones = replace(zones, assumption=f"taken as public, since {pending} isn't known")
    return replace(PUBLIC_ADDRESS, quantity=zones.count, assumption=zones.assumption, most=zones.most)


def _known(block: Block, key: str, options: tuple[str, ...]) -> str | None:
    """For a choice whose default is also its dearest, so that an unknown one is no doubt."""
    return None if block.is_pending(key) else block.choice(key, options, lenient=True)


def _listed(block: Block, key: str, *, computed: bool = False) -> list[Block] | None:
    """None if the plan hides these blocks."""
    try:
        return block.blocks(key, computed=computed)
    except Unresolved:
        return None


def _nat_gateway(reading: ReaderContext) -> Iterator[Part]:
    block = reading.root
    is_public = _known(block, "connectivity_type", ("public", "private")) != "private"
    if is_public:
        yield Route("nat_gateway")
    may_spread = block.is_pending("availability_mode")
    if (
        not may_spread
        and block.choice("availability_mode", ("zonal", "regional"), lenient=True) != "regional"
    ):
        yield Charge("NAT gateway", "network", "nat_gateway", "hours")
    else:
        # With no zones listed, it spreads to each zone in use and brings its own addresses.
        listed = _listed(block, "availability_zone_address")
        zones = Zones(Decimal(len(listed))) if listed else zones_of_region(reading)
        if may_spread:
            zones = replace(zones, assumption="taken as regional, since availability_mode isn't known")
        yield _in_each_zone("regional NAT gateway, each zone", "nat_gateway", "hours", zones)
        if is_public and not listed:
            yield _addresses(zones, block, "connectivity_type")
    yield Usage("data processed", "network", "nat_gateway", "processed")


def _endpoint(reading: ReaderContext) -> Iterator[Part]:
    kind = reading.root.choice("vpc_endpoint_type", ("Gateway", *_ENDPOINTS)) or "Gateway"
    if route := s3_route(reading, kind):
        yield route
    if kind == "Gateway":
        return
    zones = zones_of(reading, "subnet_ids")
    if not zones.count:
        listed = _listed(reading.root, "subnet_configuration", computed=True)
        zones = zones_of_region(reading) if listed is None else Zones(Decimal(len(listed)))
    stem = _ENDPOINTS[kind]
    if zones.count or kind != "Interface":
        zones = replace(zones, count=zones.count or ONE)
        yield _in_each_zone(f"{kind} endpoint, each zone", "vpc", f"{stem}_hours", zones)
    yield Usage("data processed", "network", "vpc", f"{stem}_processed")


def _endpoint_service(reading: ReaderContext) -> Iterator[Part]:
    """Once it is applied, its own region is among those that it supports."""
    if remote := set(reading.root.texts("supported_regions", lenient=True)) - {reading.region}:
        count, assumption = Decimal(len(remote)), "each is taken to have an endpoint all month"
        yield Charge("other regions", "network", "vpc", "remote_region_endpoint_hours", count, assumption)


def _endpoint_subnet(reading: ReaderContext) -> Iterator[Part]:
    """Once it is applied, its subnet is also among the endpoint's own, and bills there."""
    block = reading.root
    endpoint = reading.side.link(block, "vpc_endpoint_id", ("aws_vpc_endpoint",), from_source=False).target
    own = endpoint.values if endpoint else {}
    subnet, listed = block.peek("subnet_id"), own.get("subnet_ids")
    if not (isinstance(subnet, str) and isinstance(listed, list) and subnet in listed):
        stem = _ENDPOINTS.get(str(own.get("vpc_endpoint_type")), _ENDPOINTS["Interface"])
        yield Charge("endpoint, one more zone", "network", "vpc", f"{stem}_hours")


def _load_balancer(reading: ReaderContext) -> Iterator[Part]:
    block = reading.root
    kind = block.choice("load_balancer_type", _LOAD_BALANCERS) or "application"
    stem = _LOAD_BALANCERS[kind]
    yield Charge(f"{kind} load balancer", "network", "elb", f"{stem}_hours")
    yield Usage("capacity units", "network", "elb", f"{stem}_lcu")
    if reserved := block.block("minimum_load_balancer_capacity").number("capacity_units"):
        yield Charge("reserved capacity units", "network", "elb", f"{stem}_reserved_lcu", reserved)
    if kind == "gateway" or _is_internal(block):
        return
    if _known(block, "ip_address_type", _ADDRESS_TYPES) == "dualstack-without-public-ipv4":
        return
    # An Elastic IP bills on its own. An update leaves whichever of the two lists is computed stale.
    mappings = _listed(block, "subnet_mapping", computed=True)
    zones = zones_of(reading, "subnets")
    if mappings is None and not zones.count:
        zones = zones_of_region(reading)
    mapped = Decimal(len(mappings or ()))
    elastic = sum(bool(mapping.peek("allocation_id")) for mapping in mappings or ())
    count = max(zones.count, mapped) - elastic
    most = zones.most and max(zones.most, mapped) - elastic
    if count or most:
        yield _addresses(Zones(count, zones.assumption, most), block, "internal", "ip_address_type")


def _is_internal(block: Block) -> bool:
    return not block.is_pending("internal") and bool(block.flag("internal", lenient=True))


def _classic_load_balancer(reading: ReaderContext) -> Iterator[Part]:
    yield Charge("classic load balancer", "network", "elb", "classic_hours")
    if not _is_internal(reading.root):
        zones = zones_of(reading, "subnets")
        yield _addresses(
            zones if zones.count else zones_of(reading, "availability_zones"), reading.root, "internal"
        )


def _vpn(reading: ReaderContext) -> Iterator[Part]:
    block = reading.root
    if block.choice("tunnel_bandwidth", ("standard", "large"), lenient=True) == "large":
        yield Charge("VPN connection, large tunnels", "network", "vpc", "vpn_large_connection_hours")
    else:
        yield Charge("VPN connection", "network", "vpc", "vpn_connection_hours")
    if block.peek("transit_gateway_id"):
        yield from _ATTACHMENT
    outside = _known(block, "outside_ip_address_type", ("PublicIpv4", "PrivateIpv4", "Ipv6"))
    if outside in (None, "PublicIpv4"):
        yield _addresses(Zones(Decimal(2), "one for each tunnel"), block, "outside_ip_address_type")
    if block.flag("enable_acceleration", lenient=True):
        yield UnpricedReason("the catalog has no rate for an accelerated VPN")


READERS = [
    Reader(("aws_nat_gateway",), _nat_gateway, "Hours, in each zone if regional; data processed by use"),
    Reader(("aws_eip",), lambda reading: [PUBLIC_ADDRESS], "Hours, attached or not"),
    Reader(("aws_vpc_endpoint",), _endpoint, "An interface's hours in each zone; a gateway is free"),
    Reader(
        ("aws_vpc_endpoint_service",),
        _endpoint_service,
        "Free in its own region; hours for each other region, at a rate from the config",
    ),
    Reader(("aws_vpc_endpoint_subnet_association",), _endpoint_subnet, "One more zone of its endpoint"),
    Reader(
        ("aws_lb", "aws_alb"),
        _load_balancer,
        "Application and network: hours and public addresses; capacity units by use",
    ),
    Reader(("aws_elb",), _classic_load_balancer, "Hours, at a rate from the config, and public addresses"),
    Reader(
        (
            "aws_ec2_transit_gateway_vpc_attachment",
            "aws_ec2_transit_gateway_peering_attachment",
            "aws_ec2_transit_gateway_peering_attachment_accepter",  # each gateway's owner pays
            "aws_ec2_transit_gateway_connect",
        ),
        lambda reading: _ATTACHMENT,
        "Hours; data processed by use",
    ),
    Reader(("aws_vpn_connection",), _vpn, "Hours, the tunnels' addresses and a transit gateway attachment"),
]
