"""Which region a resource says that it is in, and which zones are Local Zones."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tfcost.plan.model import Resource

_REGION = r"[a-z]{2,4}(?:-[a-z]+)+?-\d{1,2}"
HOME_REGION = "us-east-1"
USUAL_ZONES, MOST_ZONES = 3, 6  # us-east-1 has the most
REGION = re.compile(_REGION, re.ASCII)
REGION_OR_ZONE = rf"{_REGION}(?:-[a-z]+-\d[a-z]?)?"
_SITE = r"(?:wl\d-)?[a-z]{3}(?:-wlz)?-\d[a-z]?"  # atl-2a, or wl1-bos-wlz-1
_ZONE = re.compile(rf"({_REGION})(?:[a-z]|-({_SITE}))", re.ASCII)
_LOCAL_ZONE_ID = r"[a-z]{3,6}\d-([a-z]{3})(\d)-az([1-9])"  # use1-atl2-az1
_ZONE_KEYS = ("availability_zone", "availability_zones", "availability_zone_name", "availability_zone_id")


def stated_region(resource: Resource) -> str | None:
    """The region in the resource's own values: as such, in a zone, or in its ARN."""
    values = resource.values
    if isinstance(region := values.get("region"), str) and _is_region(region):
        return region
    if found := next(filter(None, map(_ZONE.fullmatch, _own_zones(resource))), None):
        return _region(found[1])
    arn = values.get("arn")
    return _region(arn.split(":")[3]) if isinstance(arn, str) and arn.count(":") >= 5 else None


def region_of(resource: Resource) -> str | None:
    if region := stated_region(resource):
        return region
    return None if overrides_region(resource) else _region(resource.provider_region())


def overrides_region(resource: Resource) -> bool:
    """Whether its own `region` takes the place of its provider's."""
    own = resource.values["region"] if "region" in resource.values else resource.explain(("region",))
    return bool(own) and not resource.may_be_left_out(own)


@lru_cache(maxsize=256)
def parent_region(place: str) -> str:
    """The region that a Local Zone belongs to. A region is its own."""
    found = _ZONE.fullmatch(place)
    return found[1] if found else place


@lru_cache(maxsize=256)
def local_zone(zone: str) -> str | None:
    """What follows the region in the name of a Local or Wavelength Zone, given by its name or its id."""
    if "-az" in zone and (found := re.fullmatch(_LOCAL_ZONE_ID, zone, re.ASCII)):
        return f"{found[1]}-{found[2]}{'abcdefghi'[int(found[3]) - 1]}"
    return found[2] if (found := _ZONE.fullmatch(zone)) else None


def own_local_zones(resource: Resource) -> list[str]:
    zones = _own_zones(resource)
    return zones and list(filter(None, map(local_zone, zones)))


def _own_zones(resource: Resource) -> list[str]:
    values = resource.values
    if values.keys().isdisjoint(_ZONE_KEYS):
        return []
    given = filter(None, map(values.get, _ZONE_KEYS))
    return [z for each in given for z in (each if type(each) is list else [each]) if isinstance(z, str)]


def _region(value: Any) -> str | None:
    return value if isinstance(value, str) and _is_region(value) else None


@lru_cache(maxsize=256)
def _is_region(name: str) -> bool:
    return len(name) < 40 and bool(REGION.fullmatch(name) or re.fullmatch(REGION_OR_ZONE, name, re.ASCII))
