"""What storage and transfer bill by, and the amounts of those that a workload uses."""

from decimal import Decimal

from msgspec import Struct

from tfcost.base.quantities import ZERO
from tfcost.pricing.model import Quote
from tfcost.pricing.rates import RateBook
from tfcost.training.model import Line
from tfcost.training.storage.stores import Store
from tfcost.training.storage.terms import FOREVER

STORED = "GB-month"
BETWEEN_ZONES = "between zones"  # the route to a file system in another zone


class Meter(Struct, frozen=True):
    """One thing that is billed by use."""

    name: str
    region: str | None
    service: str
    dimension: str
    unit: str = "GB"
    line: Line = "transfer"
    route: str | None = None  # whose toll it is

    def quote(self, rates: RateBook) -> Quote | None:
        is_stored = self.line == "storage"
        return rates.service(
            self.region, self.service, self.dimension, "object_storage" if is_stored else "network"
        )


def bucket_meter(name: str, store: Store, dimension: str, unit: str = STORED) -> Meter:
    return Meter(
        name, store.region, store.bucket.service or store.cloud.storage().service, dimension, unit, "storage"
    )


class Metered(Struct, frozen=True):
    meter: Meter
    quantity: Decimal
    quote: Quote | None
    cost: Decimal  # zero with no quote, which the bill names as a blocker


class CheckpointBatch(Struct, frozen=True):
    """Checkpoints that are deleted at the same age, or never."""

    gib: Decimal
    deleted_at: Decimal = FOREVER


def monthly_cost(held_gib: dict[Meter, Decimal], rates: RateBook) -> Decimal:
    quoted = ((meter.quote(rates), gib) for meter, gib in held_gib.items())
    return sum((quote.cost(gib) for quote, gib in quoted if quote), ZERO)
