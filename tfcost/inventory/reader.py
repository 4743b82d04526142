"""What a reader is given, and how one is declared."""

from collections.abc import Callable, Iterable
from types import TracebackType

from msgspec import Struct
from msgspec.structs import replace

from tfcost.config.resources import ResourceSettings
from tfcost.inventory.attributes import Block, Unresolved
from tfcost.inventory.links import ResourceIndex
from tfcost.inventory.model import DOLLARS, Part, UnpricedReason
from tfcost.plan.model import Resource


class ReaderContext:
    """One resource being read. Inside `with reading:`, an Unresolved joins `gaps` and reading goes on."""

    __slots__ = ("cloud", "gaps", "guessed", "region", "resource", "root", "settings", "side")

    def __init__(
        self, resource: Resource, side: ResourceIndex, settings: ResourceSettings, region: str | None
    ) -> None:
        self.resource, self.side, self.settings, self.region = resource, side, settings, region
        self.guessed: set[str] = set()
        self.root = Block(resource, settings.attributes, resource.values, (), self.guessed)
        self.gaps: list[UnpricedReason] = []
        self.cloud = side.catalog.clouds.of_type(resource.type) or side.cloud

    def open(self, resource: Resource) -> Block:
        """Another resource's values. This resource's declared attributes fill their gaps too."""
        return Block(resource, self.settings.attributes, resource.values, (), self.guessed)

    def instance_type(self, block: Block, name: str, value: str | None = None) -> str | None:
        """The type in `name`, or `value` taken from it. Only what is safe to show is let through."""
        value = value or block.text(name)
        if value is None or self.side.catalog.instance(value):
            return value
        if self.cloud.machine_pattern.fullmatch(value) and not block.resource.is_sensitive(
            (*block.path, name)
        ):
            return value
        raise block.fault(name, "is not an instance type in the catalog", fillable=False)

    @property
    def costs(self) -> "_Costs":
        """`with reading.costs:` is `with reading:` for values that bear on dollars, and hide no machine."""
        return _Costs(self.gaps)

    def __enter__(self) -> None:
        pass

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> bool:
        if not isinstance(error, Unresolved):
            return False
        self.gaps.append(error.gap)
        return True


class _Costs:
    __slots__ = ("gaps", "start")

    def __init__(self, gaps: list[UnpricedReason]) -> None:
        self.gaps, self.start = gaps, len(gaps)

    def __enter__(self) -> None:
        pass

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> bool:
        if error is None and not self.gaps:
            return False
        if isinstance(error, Unresolved):
            self.gaps.append(error.gap)
        self.gaps[self.start :] = map(of_dollars, self.gaps[self.start :])
        return isinstance(error, Unresolved)


def of_dollars(gap: UnpricedReason) -> UnpricedReason:
    return replace(gap, figures=gap.figures or DOLLARS)


class TemplateRef(Struct, frozen=True):
    """A block that names a launch template, and what it calls the id and the name."""

    block: Block
    id_key: str = "id"
    name_key: str = "name"


class Reader(Struct, frozen=True):
    """How some resource types are billed. Yielding no part means that the resource is free."""

    types: tuple[str, ...]
    read: Callable[[ReaderContext], Iterable[Part]]
    covers: str  # for the coverage table
    starts_instances: bool = False
    templates: Callable[[Block], Iterable[TemplateRef]] | None = None  # for pairing by elimination
    paid_once: bool = False  # so a declared `one_time` settles its gaps, and `monthly` is the wrong fix
    outlives: Callable[[Block], str | None] | None = None  # why destroying it may not end its cost
    # For a type that doesn't state its region as the cloud's others do.
    region: Callable[[Resource, ResourceIndex], str | None] | None = None
