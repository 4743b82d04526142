"""How a cloud bills for buckets, and for the traffic to them. Each cloud fills in one `StorageTerms`."""

from collections.abc import Callable, Iterable, Mapping
from decimal import Decimal

from msgspec import Struct

from tfcost.base.notices import Notice
from tfcost.inventory.facts import Route

FOREVER = Decimal("Infinity")
RateKey = tuple[str, str]  # a service and a dimension in the catalog
Routes = Mapping[str, tuple[str, Route]]  # by `Route.through`: an address in the plan, and its route


class ClassTerms(Struct, frozen=True):
    """The catalog has its rates as `<name>_storage` and `<name>_put`."""

    name: str
    minimum_days: int = 0  # billed however soon an object leaves
    tiers: tuple[tuple[int, str], ...] = ()  # if it moves objects itself: days unread, and the tier's name
    upload: str | None = None  # the dimension that bills each GB written
    read: str | None = None  # and each GB read
    restore: str | None = None  # for an archive: each GB brought back, once, as a copy in the default class


class Way(Struct, frozen=True):
    """A way from the GPUs to a bucket."""

    label: str
    toll: RateKey | None = None  # for each GB
    is_regional: bool = False  # it reaches only the buckets of its own region


class StorageTerms(Struct, frozen=True, kw_only=True):
    service: str
    classes: Mapping[str, ClassTerms]  # from warm to cold, the only way that a rule moves an object
    uploads_per_gib: int  # requests
    between_zones: RateKey | None  # None if it is free
    bills_both_zones: bool = False
    between_regions: RateKey  # billed where the data leaves, like `to_other_clouds`
    to_other_clouds: RateKey
    # From one region to another: the dimension that replaces that of `between_regions`, if it is dearer.
    long_haul: Callable[[str, str], str | None] = lambda source, target: None
    ways: Mapping[str, Way] = {}  # by `Route.through`. Traffic takes the first that the plan has.
    # For a workload's name, its routes and, for warnings, what it pays in tolls on each.
    route_warnings: Callable[[str, Routes, Mapping[str, Decimal]], Iterable[Notice]] = lambda *facts: ()
    route_assumptions: Callable[[str, Routes], Iterable[Notice]] = lambda *facts: ()

    @property
    def default_class(self) -> str:
        return next(iter(self.classes))

    def between(self, source: str | None, target: str | None) -> RateKey:
        """For traffic between two of this cloud's regions."""
        service, nearby = self.between_regions
        return service, (source and target and self.long_haul(source, target)) or nearby

    def of(self, storage_class: str) -> ClassTerms:
        return self.classes.get(storage_class) or ClassTerms(storage_class.lower())

    def coldness(self, storage_class: str) -> int:
        return [*self.classes, storage_class].index(storage_class)
