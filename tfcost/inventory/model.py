"""The parts that a resource is billed for. A reader yields these; pricing puts rates on them."""

from decimal import Decimal
from typing import Any, Literal

from msgspec import Struct

from tfcost.base.notices import Notice
from tfcost.base.quantities import ONE, ZERO
from tfcost.base.text import join
from tfcost.cloud import VIRTUAL_MACHINES
from tfcost.config.rates import Category
from tfcost.config.resources import Market
from tfcost.inventory.facts import Fact

# The figures that a doubt can touch, named as their limits are.
Figure = Literal["monthly", "monthly_max", "gpus", "instance_types"]
DOLLARS: tuple[Figure, ...] = ("monthly", "monthly_max")
CEILING: tuple[Figure, ...] = ("monthly_max", "gpus")
EVERY_FIGURE: tuple[Figure, ...] = (*DOLLARS, "gpus", "instance_types")


class Charge(Struct, frozen=True, cache_hash=True):
    """A standing quantity of something in the catalog. The rate's unit says if it is hourly or monthly."""

    name: str
    category: Category
    service: str
    dimension: str
    quantity: Decimal = ONE
    assumption: str | None = None
    region: str | None = None  # for a copy in another region, which something else in the plan is in
    most: Decimal | None = None  # where `quantity` is in doubt, the highest that it can be
    is_kept: bool = False  # a volume that goes on billing once its instance is gone
    at_max: Decimal | None = None  # what autoscaling may raise `quantity` to, which only the ceiling counts


class Usage(Struct, frozen=True):
    """A rate that bills by use. It is shown, and adds nothing until a workload supplies the use."""

    name: str
    category: Category
    service: str
    dimension: str


class Declared(Struct, frozen=True):
    """A monthly sum that the config, or the resource itself, states."""

    name: str
    category: Category
    monthly: Decimal
    source: str = "config"
    upfront: Decimal = ZERO


class UnpricedReason(Struct, frozen=True):
    """Why something can't be priced, and what the config can say to settle it."""

    reason: str
    keys: str = ""  # under `resources: <address>:`; with none, it takes a sum of money
    starts_instances: bool = False  # `accept_unpriced` never covers these
    top_level: bool = False  # `keys` is a whole line of the config instead
    figures: tuple[Figure, ...] | None = None  # those that it leaves in doubt, if fewer than usual
    is_purchase: bool = False  # the sum is paid once

    @property
    def fix(self) -> str:
        return self.keys or ("one_time: <USD>" if self.is_purchase else "monthly: <USD a month, in all>")

    @property
    def touches(self) -> tuple[Figure, ...]:
        return self.figures or (EVERY_FIGURE if self.starts_instances else DOLLARS)


class Candidate(Struct, frozen=True):
    """One kind of machine that a pool may launch. Its type is None only beside an UnpricedReason."""

    instance_type: str | None
    attached: tuple[Charge, ...] = ()  # what each running instance brings: volumes, an address, fees
    takes: tuple[Decimal, ...] = ()  # of each of the pool's limits


class Limit(Struct, frozen=True):
    """How much of something a pool may hold: vCPUs, GPUs, memory or weighted units."""

    amount: Decimal
    rounds_up: bool = False  # the pool's size is set in these units, so its last instance may pass them
    # Where other pools share the limit: how much of it their own ceilings count, in GPUs and in dollars.
    counted_apart: Decimal = Decimal(0)
    billed_apart: Decimal = Decimal(0)

    def holds(self, takes: Decimal) -> int:
        """How many instances, if each takes this much."""
        whole, rest = divmod(self.amount, takes)
        return int(whole) + bool(rest and self.rounds_up)


class ReservationAsk(Struct, frozen=True):
    """The reservation that a pool asks for.

    `open` takes any open one that matches, and `none` declines them. `named` gives an address in the plan,
    or the id of one outside its stack. `some` is any in the plan that fits; `elsewhere` isn't in the plan.
    """

    kind: Literal["open", "none", "named", "some", "elsewhere"]
    name: str = ""
    falls_back: bool = False  # what a prepaid block has no room for runs in the pool's own market


OPEN, NO_RESERVATION = ReservationAsk("open"), ReservationAsk("none")
SOME_RESERVATION, ELSEWHERE = ReservationAsk("some"), ReservationAsk("elsewhere")


class Pool(Struct, frozen=True):
    """Instances in one market. The sizes count the first candidate, which the standing cost takes.

    `count` and `min` are None only beside an UnpricedReason. With no `max`, the pool has no ceiling.
    """

    candidates: tuple[Candidate, ...]
    count: int | None
    min: int | None
    max: int | None
    market: Market = "on_demand"
    name: str = ""  # tells apart the groups of one resource
    service: str = VIRTUAL_MACHINES  # or the cloud's name for a managed service
    limits: tuple[Limit, ...] = ()  # with none, any `max` of its candidates may run
    is_ordered: bool = True  # else any candidate may be the one that is running
    assumption: str | None = None
    zones: tuple[str, ...] = ()  # empty when the plan doesn't tell
    asks: ReservationAsk = OPEN
    reservation: str = ""  # the address of the one that holds it
    reserved_apart: int = 0  # instances that count against `limits`, and are a reserved pool of their own
    job_hours: Decimal | None = None  # a job runs once, for at most this long, and is paid once
    monthly_hours: Decimal | None = None  # for instances that are stopped the rest of the time
    fabric: bool | None = None  # whether the fast network between machines is on; None if that isn't known
    tag_keys: frozenset[str] | None = None
    # For machines that the catalog doesn't know: the config gives their hardware and price.
    device: str | None = None
    devices_each: Decimal | None = None
    declared_hourly: Decimal | None = None
    on_host: bool = False  # a dedicated host is billed in its place
    type_fee: Charge | None = None  # for each instance; the instance's type is added to its dimension
    by_requirements: bool = False  # its candidates are those that fit a description, not a list

    @classmethod
    def of(
        cls, instance_type: str | None, *fields: Any, attached: tuple[Charge, ...] = (), **named: Any
    ) -> "Pool":
        """A pool with one candidate."""
        return cls((Candidate(instance_type, attached),), *fields, **named)

    @property
    def instance_type(self) -> str | None:
        return self.candidates[0].instance_type

    @property
    def instance_types(self) -> list[str]:
        return list(dict.fromkeys([each.instance_type for each in self.candidates if each.instance_type]))

    @property
    def attached(self) -> tuple[Charge, ...]:
        return self.candidates[0].attached

    @property
    def running(self) -> int:
        """With an unknown count, `min` is what is known to run."""
        return (self.min or 0) if self.count is None else self.count


class Reservation(Struct, frozen=True):
    """Capacity that bills whether or not it is used: by the hour, or prepaid when `market` is a block."""

    market: Literal["reserved", "capacity_block"]
    instance_type: str | None
    slots: int | None
    zone: str | None = None
    open: bool = False
    service: str = VIRTUAL_MACHINES
    hours: Decimal | None = None
    fee: Decimal | None = None
    fee_source: str = "plan"
    used: int = 0  # slots filled with pools at `count`, and at `max`
    used_at_max: int = 0
    ends_in: Decimal | None = None  # hours, for one billed by the hour that ends within a month
    id: str | None = None  # for a pool in another stack to name it by


Part = Charge | Usage | Declared | UnpricedReason | Pool | Reservation | Fact | Notice


class Item(Struct, frozen=True, gc=False):
    """One resource on one side of the plan. With no parts, it is known to be free."""

    address: str  # with its stack's name in front, as `stack:address`, when there are several
    type: str
    region: str | None
    parts: tuple[Part, ...]
    bought_now: bool = False  # this plan creates or replaces it, so what is paid once falls due
    declared_monthly: Decimal | None = None  # the config's sums, which settle what is unpriced
    declared_one_time: Decimal | None = None
    declared_gpus: Decimal | None = None  # the most that it may start, where nothing else tells
    declared_type: str | None = None
    sensitive: bool = False  # a sensitive value helped to set its price
    cloud: str | None = None  # None for what no cloud bills


def machine_type(name: str) -> str:
    """Less any attached GPUs, which follow a plus sign."""
    return name.partition("+")[0]


def joined(*assumptions: str | None) -> str | None:
    return join("; ", assumptions) if any(assumptions) else None
