"""Takes the inventory: every resource of every stack, before and after the plan."""

from collections.abc import Iterator, Sequence
from datetime import date
from decimal import Decimal
from itertools import chain

from msgspec import Struct
from msgspec.structs import replace

from tfcost.base import codes
from tfcost.base.errors import TfcostError
from tfcost.base.notices import Notice
from tfcost.base.quantities import ZERO
from tfcost.catalog.layers import Catalog
from tfcost.cloud import Clouds
from tfcost.config.globs import Patterns
from tfcost.config.model import Config
from tfcost.config.resources import ResourceSettings
from tfcost.inventory.attributes import SENSITIVE, Block, Unresolved
from tfcost.inventory.links import ResourceIndex
from tfcost.inventory.location import check_config, locate, placed
from tfcost.inventory.model import DOLLARS, Charge, Declared, Item, Part, Pool, Reservation, UnpricedReason
from tfcost.inventory.overrides import NO_SETTINGS, Settings
from tfcost.inventory.reader import Reader, ReaderContext
from tfcost.plan.model import Change, Resource, Stack, Unknown, is_label

_NOT_GUESSES = {"capacity_type", "instance_types", "market_type", SENSITIVE}  # set, these cost no more


class Inventory(Struct):
    before: list[Item]
    after: list[Item]
    changes: dict[str, Change]  # by the items' addresses
    ignored: list[str]
    notices: list[Notice]
    clouds: Clouds
    unmeasured: dict[str, str] = {}  # as in ResourceIndex
    regions: set[str] = set()  # a zone with rates of its own comes with its region


def build_inventory(stacks: Sequence[Stack], config: Config, catalog: Catalog, today: date) -> Inventory:
    """`catalog` is asked only about hardware."""
    clouds = catalog.clouds
    check_config(config, clouds)
    inventory = Inventory([], [], {}, [], [], catalog.clouds)
    settings = Settings(config.resources)
    for stack in stacks:
        _add_stack(inventory, stack, config, settings, catalog, today)
    if config.pools:
        _add_declared_pools(inventory, config, clouds)
    items = [item for item in (*inventory.before, *inventory.after) if item.parts]
    parts = list(chain.from_iterable([item.parts for item in items]))
    if Reservation in map(type, parts):
        from tfcost.inventory.reservations import fill_reservations

        inventory.before = fill_reservations(inventory.before, clouds)
        inventory.after = fill_reservations(inventory.after, clouds)
    own = {item.region for item in items if item.region}
    inventory.regions = own | set(map(clouds.parent_region, own))
    inventory.notices += (Notice(codes.SETTING_UNUSED, message) for message in settings.unused())
    if any(part.candidates[1:] for part in parts if type(part) is Pool):
        catalog.load_all_regions()  # one of several candidates may need another region's rate
    return inventory


def _add_declared_pools(inventory: Inventory, config: Config, clouds: Clouds) -> None:
    from tfcost.inventory.declared_pools import declared_item

    for pool in config.pools:
        if pool.name in inventory.changes:
            raise TfcostError(f"two of them are named '{pool.name}'", fix="Rename one.", place="pools")
        item = declared_item(pool, config.region, clouds)
        stand_in = Resource(item.address, item.type, {})
        inventory.changes[item.address] = Change("no-op", stand_in, stand_in)
        inventory.before.append(item)
        inventory.after.append(item)


def _add_stack(
    inventory: Inventory, stack: Stack, config: Config, settings: Settings, catalog: Catalog, today: date
) -> None:
    old = stack.earlier or stack
    before = ResourceIndex(
        replace(old, name=stack.name),
        [change.before for change in stack.changes if change.before],
        catalog,
        today,
    )
    after = ResourceIndex(
        stack, [change.after for change in stack.changes if change.after], catalog, today, before
    )
    catalog.use(after.cloud)
    ignored, region = Patterns(config.ignore), config.region
    for change in stack.changes:
        resource = change.after or change.before
        if resource is None or resource.address in stack.counted_elsewhere:
            continue
        # The config names a key as it is, which the report may have to mask.
        written = f"{stack.name}:{resource.address}" if stack.name else resource.address
        address, own = after.full_address(resource) if stack.secrets else written, NO_SETTINGS
        if config.resources:
            own = settings.watched(written if written == address or settings.has(written) else address)
        if config.ignore and (ignored.match(address) or ignored.match(written)):
            inventory.ignored.append(address)
            continue
        inventory.changes[address] = change
        lookups, item = after.lookups, None
        if change.after:
            item = _item(address, change.after, after, own, region, change.action in ("create", "replace"))
            inventory.after.append(item)
        if item and change.before is change.after and after.lookups == lookups:
            inventory.before.append(item)
        elif change.before:
            earlier = _item(address, change.before, before, own, region, False)
            inventory.before.append(earlier)
            if (later := _in_light_of(earlier, item, change, catalog.clouds)) is not item and later:
                inventory.after[len(inventory.after) - bool(item) :] = [later]
            if change.action in ("delete", "replace") and (why := _outlives(change.before, before)):
                inventory.notices.append(Notice(codes.OUTLIVES_DESTROY, why, address))
    inventory.unmeasured |= after.unmeasured


def _in_light_of(earlier: Item, item: Item | None, change: Change, clouds: Clouds) -> Item | None:
    """What a resource bills after the plan, where that depends on what it was before."""
    if item and earlier.sensitive and not item.sensitive:
        item = replace(item, sensitive=True)
    if item and change.action == "update" and _slot_hours(item) > _slot_hours(earlier):
        return replace(item, bought_now=True)
    if item and change.differs and not all(map(is_label, change.differs)) and _is_purchase(item, clouds):
        return replace(item, bought_now=True)  # HCL doesn't say which edits replace it
    if change.action in ("delete", "replace") and (kept := tuple(_kept_volumes(earlier))):
        message = "Its volumes with delete_on_termination = false stay when it goes, and are still counted."
        item = item or Item(
            earlier.address,
            earlier.type,
            earlier.region,
            (),
            sensitive=earlier.sensitive,
            cloud=earlier.cloud,
        )
        return replace(item, parts=(*item.parts, *kept, Notice(codes.OUTLIVES_DESTROY, message)))
    return item


def _is_purchase(item: Item, clouds: Clouds) -> bool:
    reader = (cloud := clouds.of_type(item.type)) and cloud.reader_for(item.type)
    return bool(reader and reader.paid_once) or any(
        (type(part) is Reservation and part.market == "capacity_block")
        or (type(part) is Declared and part.upfront)
        or (type(part) is UnpricedReason and part.is_purchase)
        for part in item.parts
    )


def _slot_hours(item: Item) -> Decimal:
    """What its reservations that end within a month still have to run."""
    return sum(((p.slots or 0) * p.ends_in for p in item.parts if type(p) is Reservation and p.ends_in), ZERO)


def _kept_volumes(item: Item) -> Iterator[Charge]:
    for pool in (part for part in item.parts if type(part) is Pool and part.running):
        for each in pool.attached:
            if each.is_kept:
                yield replace(
                    each, name=f"kept {each.name}", quantity=each.quantity * pool.running, most=None
                )


def _outlives(resource: Resource, side: ResourceIndex) -> str | None:
    reader = (side.catalog.clouds.of_type(resource.type) or side.cloud).reader_for(resource.type)
    return reader.outlives(Block(resource, {}, resource.values)) if reader and reader.outlives else None


def _item(
    address: str,
    resource: Resource,
    side: ResourceIndex,
    settings: ResourceSettings,
    fallback: str | None,
    is_new: bool,
) -> Item:
    owner = side.catalog.clouds.of_type(resource.type)
    cloud = owner or side.cloud
    reader = cloud.reader_for(resource.type)
    if reader is None:
        return Item(
            address, resource.type, cloud.stated_region(resource), (), cloud=owner.name if owner else None
        )
    try:
        stated = reader.region(resource, side) if reader.region else cloud.region_of(resource)
    except Unresolved:  # its reader meets the same value, and names it
        stated = None
    region, doubts = locate(cloud, resource, side, stated, settings, fallback)
    reading = ReaderContext(resource, side, settings, region)
    region, parts = placed(reading, _read(reader, reading), doubts)
    sensitive = SENSITIVE in reading.guessed
    is_billed = owner or any(type(part) in (Charge, Pool) for part in parts)
    item = Item(
        address,
        resource.type,
        region,
        parts,
        is_new,
        sensitive=sensitive,
        cloud=cloud.name if is_billed else None,
    )
    if settings is NO_SETTINGS:
        return item
    # A sum paid once must not settle what is unknown about instances that go on running.
    runs_on = reader.starts_instances and not reader.paid_once
    item = replace(item, declared_monthly=settings.monthly)
    if any(type(part) is UnpricedReason and "gpus" in part.touches for part in parts):
        item = replace(item, declared_gpus=settings.gpus, declared_type=settings.instance_type)
    return item if runs_on else replace(item, declared_one_time=settings.one_time)


def _read(reader: Reader, reading: ReaderContext) -> tuple[Part, ...]:
    parts: list[Part] = []
    with reading:
        parts.extend(reader.read(reading))
    if isinstance(reading.resource.values.get("count"), Unknown) and (reading.gaps or _stands(parts)):
        parts = _uncounted(reading, parts)
    if reading.gaps:
        parts += dict.fromkeys(reading.gaps)
    if reading.guessed and (guessed := ", ".join(sorted(reading.guessed - _NOT_GUESSES))):
        owner = reading.cloud.words.cloud
        message = f"The plan doesn't show whether it sets {guessed}, so {owner}'s defaults are taken."
        parts.append(Notice(codes.ASSUMED, message))
    if reader.starts_instances and UnpricedReason in map(type, parts):
        return tuple(_of_instances(part, reader) if type(part) is UnpricedReason else part for part in parts)
    return tuple(parts)


def _uncounted(reading: ReaderContext, parts: list[Part]) -> list[Part]:
    """`parts` are those of one copy, out of an unknown number."""
    from tfcost.inventory.copies import for_each_zone

    resource = reading.resource
    if (
        not reading.gaps
        and (bounded := for_each_zone(resource, parts, reading.cloud.zone_counts)) is not None
    ):
        return bounded
    count, place = resource.values["count"], resource.declared_at()
    fix = "use a plan" if count.sources and not count.causes else "set the variable with --var, or use a plan"
    reason = f"its count or for_each{f' ({place})' if place else ''} can't be worked out; {fix}"
    hidden = UnpricedReason(reason, figures=None if Pool in map(type, parts) else DOLLARS)
    reading.gaps = [hidden, *reading.gaps, *(part for part in parts if type(part) is UnpricedReason)]
    return []


def _stands(parts: list[Part]) -> bool:
    """Any number of something that bills only by use has no standing cost."""
    return any(isinstance(part, Charge | Declared | UnpricedReason | Pool | Reservation) for part in parts)


def _of_instances(gap: UnpricedReason, reader: Reader) -> UnpricedReason:
    return replace(
        gap, is_purchase=gap.is_purchase or (reader.paid_once and not gap.keys), starts_instances=True
    )
