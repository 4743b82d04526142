"""A bucket's versioning, lifecycle and replication, from separate resources or the older inline blocks."""

from collections.abc import Iterator

from tfcost.clouds.aws.regions import region_of
from tfcost.inventory.attributes import Block
from tfcost.inventory.facts import Bucket, Lifecycle, Replica
from tfcost.inventory.links import ResourceIndex
from tfcost.inventory.reader import ReaderContext
from tfcost.plan.model import Resource

VERSIONING = "aws_s3_bucket_versioning"
LIFECYCLE = "aws_s3_bucket_lifecycle_configuration"
REPLICATION = "aws_s3_bucket_replication_configuration"
# From warm to cold, which is the only way that a lifecycle rule moves an object.
CLASSES = (
    "STANDARD",
    "STANDARD_IA",
    "INTELLIGENT_TIERING",
    "ONEZONE_IA",
    "GLACIER_IR",
    "GLACIER",
    "DEEP_ARCHIVE",
)
# The fewest days that an object bills in a class, however soon it leaves.
MINIMUM_DAYS = {"STANDARD_IA": 30, "ONEZONE_IA": 30, "GLACIER_IR": 90, "GLACIER": 90, "DEEP_ARCHIVE": 180}
_ORDINARY, _DIRECTORY = "aws_s3_bucket", "aws_s3_directory_bucket"
_NAMES = ("id", "bucket")
_STATUSES = ("Enabled", "Disabled", "Suspended")
_LARGEST_SMALL_OBJECT_BYTES = 2**20


def read_bucket(reading: ReaderContext, storage_class: str) -> Bucket:
    versioned, rules, replicas = False, [], []
    with reading:
        versioned = _is_versioned(reading)
    with reading:
        rules = list(_lifecycle(reading))
    with reading:
        replicas = [replica for _, replica in dict.fromkeys(_replicas(reading))]
    return Bucket(storage_class, versioned, tuple(rules), tuple(replicas), reading.settings.size)


def rival_lifecycles(reading: ReaderContext) -> list[str]:
    """The addresses of a bucket's lifecycle resources, if it has several."""
    found = _separate(reading.side, reading.resource, LIFECYCLE)
    return [reading.side.full_address(each) for each in found] if len(found) > 1 else []


def unmatched_settings(side: ResourceIndex) -> set[str]:
    """The addresses of separate settings that may belong to a bucket of the plan, with no telling which."""

    def find() -> set[str]:
        buckets = [bucket for kind in (_ORDINARY, _DIRECTORY) for bucket in side.of_type(kind)]
        found: set[str] = set()
        for kind in (VERSIONING, LIFECYCLE, REPLICATION) if buckets else ():
            matched = {each.address for bucket in buckets for each in _separate(side, bucket, kind)}
            others = (each for each in side.of_type(kind) if each.address not in matched)
            found.update(each.address for each in others if not isinstance(each.values.get("bucket"), str))
        return found

    return side.remember("unmatched bucket settings", find)


def _separate(side: ResourceIndex, bucket: Resource, kind: str) -> list[Resource]:
    """A lost link pairs with the only bucket of each type nearby, so one type has to be chosen."""
    found = side.referring(bucket, kind, "bucket", _NAMES)
    return found and [each for each in found if _bucket_type(side, each) == bucket.type]


def _bucket_type(side: ResourceIndex, setting: Resource) -> str:
    if not side.of_type(_DIRECTORY):
        return _ORDINARY
    target = side.link(Block(setting, {}, setting.values), "bucket", (_ORDINARY, _DIRECTORY), _NAMES).target
    return target.type if target else _ORDINARY if side.of_type(_ORDINARY) else _DIRECTORY


def _settings(reading: ReaderContext, kind: str, inline_name: str) -> tuple[list[Block], list[Block]]:
    """(separate, inline). A state's inline blocks mirror the separate resource, even one being deleted."""
    bucket, side = reading.resource, reading.side
    if separate := _separate(side, bucket, kind):
        return [reading.open(each) for each in separate], []
    earlier = side.earlier and side.earlier.by_address.get(bucket.address)
    if bucket.type != _ORDINARY or (side.earlier and earlier and _separate(side.earlier, earlier, kind)):
        return [], []
    return [], reading.root.blocks(inline_name, computed=True)


def _is_enabled(block: Block) -> bool:
    status = block.choice("status", _STATUSES)
    if status is None:
        raise block.fault("status", "is not set", fillable=False)
    return status == "Enabled"


def _is_versioned(reading: ReaderContext) -> bool:
    separate, inline = _settings(reading, VERSIONING, "versioning")
    enabled = any(_is_enabled(each.block("versioning_configuration")) for each in separate)
    return enabled or any(block.flag("enabled") for block in inline)


def _lifecycle(reading: ReaderContext) -> Iterator[Lifecycle]:
    """S3 keeps one configuration. Of several, only the rules that they all have are sure to hold."""
    separate, inline = _settings(reading, LIFECYCLE, "lifecycle_rule")
    if not separate:
        return _rules(reading, [rule for rule in inline if rule.flag("enabled")], "days")
    first, *others = (
        list(_rules(reading, list(filter(_is_enabled, each.blocks("rule"))), "noncurrent_days"))
        for each in separate
    )
    return (rule for rule in first if all(rule in other for other in others))


def _rules(reading: ReaderContext, rules: list[Block], noncurrent_key: str) -> Iterator[Lifecycle]:
    # A filter that may just be left out is taken so, unless that could lower the price of a declared size.
    lenient = reading.settings.size is None
    for rule in rules:
        selectors = _selectors(rule, lenient)
        if not any(map(_needs_tag_or_size, selectors)):
            yield _rule(rule, _prefix(selectors, lenient), noncurrent_key)


def _selectors(rule: Block, lenient: bool) -> tuple[Block, ...]:
    selector = rule.block("filter", computed=lenient)
    return rule, selector, selector.block("and", computed=lenient)


def _needs_tag_or_size(block: Block) -> bool:
    """No plan says which objects have a tag or a size, so a rule that needs one is not counted on."""
    return bool(
        block.peek("tags")
        or block.peek("tag")
        or block.number("object_size_less_than", lenient=True)
        or (block.number("object_size_greater_than", lenient=True) or 0) > _LARGEST_SMALL_OBJECT_BYTES
    )


def _prefix(selectors: tuple[Block, ...], lenient: bool) -> str:
    return next(filter(None, [block.text("prefix", lenient=lenient) for block in selectors]), "")


def _rule(rule: Block, prefix: str, noncurrent_key: str) -> Lifecycle:
    return Lifecycle(
        prefix,
        _transitions(rule.blocks("transition"), "days"),
        _days(rule.block("expiration"), "days") or None,
        _transitions(rule.blocks("noncurrent_version_transition"), noncurrent_key),
        _days(rule.block("noncurrent_version_expiration"), noncurrent_key) or None,
    )


def _days(action: Block, key: str) -> int | None:
    """None for an action that is tied to a date, or that spares each object's newest old versions."""
    if action.text("date") or action.number("newer_noncurrent_versions", lenient=True):
        return None
    return action.integer(key, lenient=True) or 0


def _transitions(actions: list[Block], key: str) -> tuple[tuple[int, str], ...]:
    steps = []
    for action in actions:
        storage_class = action.choice("storage_class", CLASSES)
        if storage_class is None:
            raise action.fault("storage_class", "is not set", fillable=False)
        if (days := _days(action, key)) is not None:
            steps.append((days, storage_class))
    return tuple(sorted(steps))


def _replicas(reading: ReaderContext) -> Iterator[tuple[str, Replica]]:
    """Each with what tells its destination from the others."""
    separate, inline = _settings(reading, REPLICATION, "replication_configuration")
    rules = [rule for each in separate for rule in each.blocks("rule")]
    rules += [rule for block in inline for rule in block.blocks("rules")]
    for number, rule in enumerate(filter(_is_enabled, rules)):
        destination = rule.block("destination")
        arn = destination.peek("bucket")
        bucket = _destination(reading.side, destination)
        key = bucket.address if bucket else arn if isinstance(arn, str) else str(number)
        storage_class = destination.choice("storage_class", CLASSES)
        prefix = _prefix(_selectors(rule, lenient=True), lenient=True)
        yield key, Replica(region_of(bucket) if bucket else None, storage_class, prefix)


def _destination(side: ResourceIndex, destination: Block) -> Resource | None:
    arn = destination.peek("bucket")
    if isinstance(arn, str):
        return next(iter(side.named(_ORDINARY, "bucket", arn.rpartition(":")[2])), None)
    return side.link(destination, "bucket", (_ORDINARY,)).target
