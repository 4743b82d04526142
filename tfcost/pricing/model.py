"""An inventory with its prices. Money is exact here and rounded only for display."""

from collections.abc import Callable
from decimal import Decimal
from typing import TYPE_CHECKING, Literal

from msgspec import Struct

from tfcost.base.notices import Notice
from tfcost.base.quantities import ZERO
from tfcost.catalog.model import Tier
from tfcost.config.rates import Category
from tfcost.config.resources import Market
from tfcost.inventory.facts import Fact
from tfcost.inventory.model import DOLLARS, Pool, Reservation, UnpricedReason

if TYPE_CHECKING:
    from tfcost.pricing.commitments.allocator import Holdings

Status = Literal["priced", "usage_based", "free", "unpriced"]
ComponentKind = Literal["charge", "instances", "empty_slots", "prepaid", "declared", "commitment"]


class Quote(Struct, frozen=True):
    """The rate that the user pays, after overrides and discounts, with where it came from."""

    price: Decimal
    unit: str
    source: str
    as_of: str | None
    layer: str
    tiers: tuple[Tier, ...] = ()
    low: Decimal | None = None
    high: Decimal | None = None
    discount: Decimal = ZERO
    assumption: str | None = None
    is_ceiling: bool = False  # the on-demand rate, in place of a lower one that isn't known

    def bands(self, quantity: Decimal) -> list[tuple[Decimal, Decimal]]:
        """`quantity` split over the tiers, as (quantity, price)."""
        bands, start, price = [], ZERO, self.price
        for tier in self.tiers:
            if quantity <= tier.start:
                break
            bands.append((tier.start - start, price))
            start, price = tier.start, tier.price
        return [*bands, (quantity - start, price)]

    def cost(self, quantity: Decimal) -> Decimal:
        return sum((part * price for part, price in self.bands(quantity)), ZERO)


class Component(Struct, frozen=True, gc=False, cache_hash=True):
    """One line of working: quantity × rate gives `monthly`, or `one_time` for what is paid once."""

    name: str
    category: Category
    quantity: Decimal
    unit: str
    rate: Decimal
    monthly: Decimal
    source: str
    as_of: str | None
    layer: str
    one_time: Decimal = ZERO
    discount: Decimal = ZERO
    assumption: str | None = None
    billing: Literal["standing", "usage", "once"] = "standing"
    kind: ComponentKind = "charge"


class Launch(Struct, frozen=True, gc=False):
    """Instances of one type in the dearest mix that a pool allows. `monthly` includes volumes and fees."""

    instance_type: str | None
    count: int
    rate: Quote | None
    monthly: Decimal


class PricedPool(Struct, frozen=True, gc=False):
    """The hardware and the rate are those of its first candidate."""

    address: str
    region: str | None
    pool: Pool
    device: str | None  # H100, Trainium2; None for CPU instances and unknown types
    devices_each: Decimal
    is_gpu: bool
    # What an instance-hour is worth: for a Capacity Block, its share of the fee. None if unpriced.
    rate: Quote | None
    attached_hourly: Decimal  # the volumes and fees that each running instance brings
    # At min, count and max, with what is attached. Prepaid instances and jobs add nothing here.
    monthly_min: Decimal
    monthly: Decimal
    monthly_max: Decimal
    gpus_max: Decimal
    at_max: tuple[Launch, ...]
    # `monthly` at `rate`, where commitments lower it. `rate` is always for hours that none covers.
    uncommitted_monthly: Decimal | None = None
    cloud: str | None = None
    is_preemptible: bool = False

    @property
    def market(self) -> Market:
        return self.pool.market

    @property
    def monthly_on_demand(self) -> Decimal:
        return self.monthly if self.uncommitted_monthly is None else self.uncommitted_monthly

    @property
    def trains(self) -> bool:
        return not (self.device or "").startswith("Inferentia")

    @property
    def is_prepaid(self) -> bool:
        return self.pool.market == "capacity_block"

    @property
    def bills_when_empty(self) -> bool:
        return self.pool.market in ("reserved", "capacity_block")


class PricedReservation(Struct, frozen=True):
    """A reserved pool bills its running instances; the reservation bills only its empty slots."""

    address: str
    region: str | None
    reservation: Reservation
    device: str | None
    rate: Quote | None  # a slot-hour
    monthly: Decimal  # the empty slots, with pools at `count`
    fee: Decimal | None  # a block's whole prepaid price, whenever it was bought; None if unknown
    bought_now: bool
    empty_gpus: Decimal = ZERO  # in the slots that no pool fills, even at its ceiling

    @property
    def monthly_on_demand(self) -> Decimal:
        return self.monthly


class PricedItem(Struct, frozen=True, gc=False):
    """The sums are what is known: an unpriced item may cost more."""

    address: str
    type: str
    region: str | None
    status: Status
    components: tuple[Component, ...] = ()
    monthly: Decimal = ZERO
    monthly_max: Decimal = ZERO
    one_time: Decimal = ZERO
    gaps: tuple[UnpricedReason, ...] = ()
    doubt: Decimal = ZERO  # how much higher `monthly` may be, where that is bounded
    declared_gpus: Decimal = ZERO
    declared_type: str | None = None
    is_declared: bool = False  # the config states its whole monthly cost
    sensitive: bool = False
    cloud: str | None = None

    @property
    def cost_gaps(self) -> list[UnpricedReason]:
        return [gap for gap in self.gaps if not set(DOLLARS).isdisjoint(gap.touches)]


class Located(Struct, frozen=True):
    address: str
    region: str | None
    fact: Fact


class PricedState(Struct, frozen=True):
    """Everything on one side of the plan. `monthly` sums `items`, which include pools and reservations."""

    items: list[PricedItem]
    pools: list[PricedPool]
    reservations: list[PricedReservation]
    facts: list[Located]
    monthly: Decimal
    monthly_max: Decimal
    one_time: Decimal  # what this plan buys: blocks, training plans and jobs
    by_category: dict[Category, Decimal]
    notices: list[Notice]
    commitments: "Holdings | None" = None
    parent_region: Callable[[str], str] = str  # of a zone that has rates of its own

    @property
    def monthly_on_demand(self) -> Decimal:
        """`monthly`, if no commitment were held."""
        if self.commitments is None:
            return self.monthly
        pools = sum(pool.monthly_on_demand for pool in self.pools)
        return self.commitments.other_monthly + pools + sum(each.monthly for each in self.reservations)
