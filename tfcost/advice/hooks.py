"""What savings and `compare` ask of a cloud. `Cloud.advice` gives one `CloudAdvice`."""

from collections.abc import Callable, Iterable, Mapping
from functools import cache
from typing import Any

from msgspec import Struct

from tfcost.advice.savings.model import Edit
from tfcost.cloud import VIRTUAL_MACHINES, Cloud
from tfcost.inventory.facts import Lifecycle
from tfcost.inventory.model import Item
from tfcost.pricing.model import Quote
from tfcost.pricing.rates import RateBook


class Lines(Struct, frozen=True):
    """Terraform lines, and where in a resource they go."""

    lines: tuple[str, ...]
    path: str = ""  # a block inside the resource
    place: str = ""  # for lines that go in another resource: the words for it, with {} for this one


def quoted(text: str) -> str:
    """As a string of HCL."""
    import json

    return json.dumps(text, ensure_ascii=False).replace("${", "$${").replace("%{", "%%{")


class PoolEdits(Struct, frozen=True, cache_hash=True):
    """How one resource's Terraform changes its machines. None is a change that it can't make."""

    spot: Lines | None = None
    relaunches: bool = False  # with `spot` in place, something replaces a machine that is taken back
    spot_catch: str = ""  # a sentence, with a space before it
    other_type: Lines | None = None  # with {type} for the machine type
    zero_size: Lines | None = None  # both its floor and its count
    zero_floor: Lines | None = None  # its floor alone, where an autoscaler sets the count


class BucketAdvice(Struct, frozen=True, kw_only=True):
    types: tuple[str, ...]  # the buckets that these edits suit
    rule_edit: Callable[[Item, Lifecycle], Edit]  # adds a rule: one transition, or the expiry of old versions
    cold_class: str  # for old checkpoints, as the cloud's storage terms name it
    cold_label: str
    move: Callable[[str], Lines]  # to a region
    move_catch: str = ""  # a sentence, with a space before it


class CloudAdvice(Struct, frozen=True, kw_only=True):
    # From a resource's type and its values after the plan.
    pool_edits: Callable[[str, Mapping[str, Any]], PoolEdits] = lambda kind, values: PoolEdits()
    buckets: BucketAdvice | None = None
    # Proposals for its own services, from the Baseline and its Groups.
    savings: Callable[[Any, list[Any]], Iterable[Any]] = lambda baseline, groups: ()
    # What ties a pool to traffic: the types of resources that serve or route it, and a pool's own arguments.
    serving_keys: tuple[str, ...] = ()
    lustre_rates: Mapping[int, tuple[str, str]] = {}  # managed Lustre's service and dimension, by MB/s a TiB
    longest_days: Mapping[str, int] = {}  # by market, where a machine may run only so long
    managed_markets: tuple[str, ...] = ()  # those that plain machines can't be had in
    runs_usual_images: Callable[[str], bool] = lambda machine: True  # else no saving suggests it
    # From a region, a machine type and the years of a term.
    commitment_quote: Callable[[RateBook, str, str, int], Quote | None] = lambda *key: None
    # The service that would run a machine, given the one that the plan uses.
    service_of: Callable[[str, str], str] = lambda machine, planned: VIRTUAL_MACHINES

    # For messages.
    spot_notice: str = "at short notice"
    fabric_fix: str = ""  # how to turn on the fast network
    machines: str = "machine"  # as in "no machine type"
    example_types: str = ""  # for --types
    commitments: str = "Commitments"
    managed_prepaid: str = "a managed service's prepaid markets"


@cache
def advice_of(cloud: Cloud) -> CloudAdvice:
    return cloud.advice() if cloud.advice else CloudAdvice()


def market_rate(
    rates: RateBook, region: str | None, machine: str, market: str, service: str = VIRTUAL_MACHINES
) -> Quote | None:
    """None where only another market's rate would stand in for it, which would hide or invent a saving."""
    cloud = rates.cloud_of(region)
    if (terms := cloud.markets.get(market)) is None:
        return None
    if terms.term_years:
        return advice_of(cloud).commitment_quote(rates, region or "", machine, terms.term_years)
    is_own = (
        market == "on_demand"
        or (terms.preemptible and machine in rates.settings.spot)
        or (service == VIRTUAL_MACHINES and rates.list_price(region or "", machine, market) is not None)
    )
    return rates.instance(region, machine, market, service) if is_own else None
