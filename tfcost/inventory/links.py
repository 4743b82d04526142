"""The resources that exist on one side of one stack, indexed so that following a link takes one step."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from datetime import date
from typing import Any, TypeVar

from msgspec import Struct

from tfcost.catalog.layers import Catalog
from tfcost.inventory.attributes import Block
from tfcost.plan.addresses import split_key
from tfcost.plan.model import Resource, Stack, Unknown
from tfcost.plan.secrets import without_secrets

_T = TypeVar("_T")
IDENTIFIERS = ("id", "arn")


class Link(Struct, frozen=True):
    """Where an argument points."""

    targets: tuple[Resource, ...] = ()
    outside: bool = False  # it names something that the plan doesn't hold
    lost: bool = False  # it may point at something besides `targets`

    @property
    def target(self) -> Resource | None:
        return self.targets[0] if len(self.targets) == 1 and not self.lost else None


class ResourceIndex:
    def __init__(
        self,
        stack: Stack,
        resources: list[Resource],
        catalog: Catalog,
        today: date,
        earlier: "ResourceIndex | None" = None,
    ) -> None:
        self.stack, self.catalog, self.today = stack, catalog, today
        self.earlier = earlier  # the side before the plan, if this is the one after
        self.by_address = {resource.address: resource for resource in (*stack.data, *resources)}
        self.lookups = 0  # lets a caller see whether a reading looked beyond its own resource
        self.unmeasured: dict[str, str] = {}  # by address: why what it cost before the plan isn't known
        self._by_type: dict[str, list[Resource]] = defaultdict(list)
        for resource in resources:
            self._by_type[resource.type].append(resource)
        for resource in stack.data:
            self._by_type[f"data.{resource.type}"].append(resource)
        self._data = {resource.address for resource in stack.data}
        self._remembered: dict[Hashable, Any] = {}
        self._traced: dict[Hashable, Link] = {}  # a resource's copies often have the same sources
        # It reads the types of providers that are no cloud's, such as Helm.
        self.cloud = catalog.clouds.first_of(self._by_type)

    def of_type(self, kind: str) -> list[Resource]:
        """`kind` is a resource type, or `data.` and a data source's type."""
        self.lookups += 1
        return self._by_type.get(kind, [])

    def kind(self, resource: Resource) -> str:
        return f"data.{resource.type}" if resource.address in self._data else resource.type

    def full_address(self, resource: Resource) -> str:
        """As a report shows it."""
        address = without_secrets(resource.address, self.stack.secrets)
        return f"{self.stack.name}:{address}" if self.stack.name else address

    def remember(self, key: Hashable, work_out: Callable[[], _T]) -> _T:
        """For what is worked out once from all resources, so that time stays linear."""
        self.lookups += 1
        if key not in self._remembered:
            self._remembered[key] = work_out()
        remembered: _T = self._remembered[key]
        return remembered

    def remember_rare(self, key: Hashable, work_out: Callable[[], _T]) -> _T:
        """For what every reading asks and few stacks have. It is not counted among `lookups`."""
        lookups, found = self.lookups, self.remember(key, work_out)
        self.lookups = lookups
        return found

    def named(self, kind: str, key: str, value: str) -> list[Resource]:
        """The resources whose attribute `key` is known to be `value`."""

        def index() -> dict[str, list[Resource]]:
            found = defaultdict(list)
            for resource in self.of_type(kind):
                if isinstance(own := resource.values.get(key), str):
                    found[own].append(resource)
            return found

        return self.remember(("named", kind, key), index).get(value, [])

    def link(
        self,
        block: Block,
        name: str,
        kinds: tuple[str, ...],
        keys: Iterable[str] = IDENTIFIERS,
        *,
        from_source: bool = True,
    ) -> Link:
        """Follows an argument, or a list of them, by its known value or else by its references."""
        self.lookups += 1
        value = block.peek(name)
        if not isinstance(value, list):
            return self._link(block, name, value, kinds, keys, from_source)
        items = (block.resource.explain((*block.path, name)) if each is None else each for each in value)
        links = [self._link(block, name, each, kinds, keys, from_source) for each in items]
        targets = tuple(dict.fromkeys(target for link in links for target in link.targets))
        return Link(targets, any(link.outside for link in links), any(link.lost for link in links))

    def _link(
        self, block: Block, name: str, value: Any, kinds: tuple[str, ...], keys: Iterable[str], deep: bool
    ) -> Link:
        if not isinstance(value, Unknown):
            return self._by_value(str(value), kinds, keys, block.resource) if value else Link()
        link = self.traced(value, kinds)
        if deep and link.target is None and any(map(self.of_type, kinds)):
            closer = block.resource.explain_from_source((*block.path, name), value)
            return self.traced(closer, kinds) if closer else Link()
        return link

    def _by_value(self, value: str, kinds: tuple[str, ...], keys: Iterable[str], origin: Resource) -> Link:
        """Names are unique only within a region. Many resources with one name share one answer."""
        found = next(filter(None, (self.named(kind, key, value) for kind in kinds for key in keys)), [])
        if len(found) < 2:
            return Link(tuple(found), outside=not found)
        region = origin.values.get("region")

        def in_region() -> Link:
            return Link(tuple([each for each in found if each.values.get("region") == region] or found))

        return self.remember(("namesakes", id(found), str(region)), in_region)

    def traced(self, unknown: Unknown, kinds: tuple[str, ...]) -> Link:
        if (key := (unknown.sources, unknown.lost, kinds)) not in self._traced:
            sources = map(self.by_address.get, unknown.sources)
            targets = tuple([source for source in sources if source and self.kind(source) in kinds])
            self._traced[key] = Link(targets, lost=unknown.lost or not targets)
        return self._traced[key]

    def only_nearby(self, resource: Resource, kind: str) -> Resource | None:
        """The only resource of a kind in the same module instance, or the only one there with its key."""

        def index() -> dict[tuple[str, str | None], list[Resource]]:
            found: dict[tuple[str, str | None], list[Resource]] = defaultdict(list)
            for each in self.of_type(kind):
                found[each.module, None].append(each)
                if isinstance(each.key, str):
                    found[each.module, each.key].append(each)
            return found

        nearby = self.remember(("nearby", kind), index)
        keys = (None, resource.key) if isinstance(resource.key, str) else (None,)
        groups = (nearby.get((resource.module, key), []) for key in keys)
        return next((group[0] for group in groups if len(group) == 1), None)

    def referring(
        self, target: Resource, kind: str, name: str, keys: tuple[str, ...] = IDENTIFIERS
    ) -> list[Resource]:
        """The resources of a kind whose argument `name` points at `target`. A lost link pairs nearby."""
        if not self.of_type(kind):
            return []

        def index() -> dict[str, list[Resource]]:
            found = defaultdict(list)
            for each in self.of_type(kind):
                link = self.link(Block(each, {}, each.values), name, (target.type,), keys)
                unsure = link.lost or len(link.targets) > 1
                if pointed := (self.only_nearby(each, target.type) if unsure else link.target):
                    found[pointed.address].append(each)
            return found

        return self.remember(("referring", target.type, kind, name), index).get(target.address, [])

    def is_used(self, resource: Resource) -> bool:
        used = self.stack.used
        return used is None or resource.address in used or split_key(resource.address)[0] in used
