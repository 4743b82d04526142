"""Where a workload's checkpoints and dataset are kept, and how its GPUs reach them."""

from collections.abc import Iterable
from decimal import Decimal

from msgspec import Struct
from msgspec.structs import replace

from tfcost.base.quantities import ONE, ZERO
from tfcost.cloud import Cloud, Clouds
from tfcost.config.globs import matches
from tfcost.config.storage import Checkpoints, Dataset
from tfcost.config.workloads import Workload
from tfcost.inventory.facts import Bucket, FileSystem, Lifecycle, Route
from tfcost.pricing.model import Located, PricedPool, PricedState
from tfcost.training.storage.terms import Routes

# With no address or prefix in the config, these words pick the bucket and the rules that apply.
_CHECKPOINT_WORDS = ("checkpoint", "ckpt")
_DATASET_WORDS = ("data",)


class Store(Struct, frozen=True):
    """A bucket, with only the rules and replicas that apply."""

    address: str | None  # None for one outside the plan
    region: str | None
    cloud: Cloud
    bucket: Bucket
    has_standing_size: bool = False  # the config gives the bucket a size or a sum, which is billed already
    skipped_prefixes: tuple[str, ...] = ()  # of rules that may apply, but only `prefix` can tell
    cools: tuple[tuple[int, str], ...] = ()  # a dataset's transitions, which bear only on its reads


class Stores(Struct, frozen=True):
    region: str | None  # the GPUs'
    cloud: Cloud
    checkpoints: Store | None = None
    dataset: Store | None = None
    volume: FileSystem | None = None
    volume_address: str | None = None
    routes: Routes = {}
    share_across_zones: Decimal = ZERO  # of the GPUs: those outside the volume's zone
    unmatched: tuple[tuple[str, str], ...] = ()  # config keys, and their patterns that match nothing
    dataset_copy: Store | None = None  # beside the GPUs, for a dataset that is kept elsewhere
    export: Store | None = None  # where the last checkpoint is sent

    def way_to(self, store: Store) -> str | None:
        ways, is_near = self.cloud.storage().ways, store.region == self.region
        return next(
            (n for n, way in ways.items() if n in self.routes and (is_near or not way.is_regional)), None
        )


def find_stores(workload: Workload, state: PricedState, region: str | None, clouds: Clouds) -> Stores:
    cloud = clouds.of_region(region)
    saved, data = workload.checkpoints, workload.dataset
    region = region and cloud.parent_region(
        region
    )  # a zone with its own rates uses its region's buckets and routes
    if not (saved or data):
        return Stores(region, cloud)
    nearby = [each for each in state.facts if (each.region and cloud.parent_region(each.region)) == region]
    pattern = saved.file_system if saved else None
    volume = _fastest([each for each in state.facts if matches(pattern, each.address)] if pattern else nearby)
    in_bucket = saved and saved.store != "file_system" and saved.count != 0
    checkpoints = _store(state, saved, region, clouds, _CHECKPOINT_WORDS) if saved and in_bucket else None
    dataset = _store(state, data, region, clouds, _DATASET_WORDS) if data else None
    is_far = dataset and dataset.region != region
    wanted = (
        ("checkpoints.bucket", saved and saved.bucket, not checkpoints or checkpoints.address),
        ("checkpoints.file_system", saved and saved.file_system, volume),
        ("dataset.bucket", data and data.bucket, dataset and dataset.address),
    )
    shared = volume.fact if volume and isinstance(volume.fact, FileSystem) else None
    return Stores(
        region,
        cloud,
        checkpoints,
        dataset,
        shared,
        volume.address if volume else None,
        routes={e.fact.through: (e.address, e.fact) for e in reversed(nearby) if type(e.fact) is Route},
        unmatched=tuple((key, pattern) for key, pattern, found in wanted if pattern and not found),
        dataset_copy=_outside_the_plan(region, clouds) if is_far and data and data.copy else None,
        export=_outside_the_plan(saved.copy_to, clouds) if saved and saved.copy_to else None,
    )


def share_outside(zone: str, pools: Iterable[PricedPool]) -> Decimal:
    """A pool spreads evenly over its zones. One whose zones aren't known is taken to be beside the volume."""
    outside = total = ZERO
    for each in {id(each): each for each in pools}.values():
        zones, gpus = each.pool.zones, (each.pool.max or each.pool.running or 1) * each.devices_each
        total += gpus
        outside += gpus * (ONE - Decimal(zone in zones) / len(zones)) if zones else ZERO
    return outside / total if total else ZERO


def _fastest(facts: list[Located]) -> Located | None:
    found = [(each.fact.write_mb_per_second or ZERO, each) for each in facts if type(each.fact) is FileSystem]
    return max(found, key=lambda pair: pair[0])[1] if found else None


def _outside_the_plan(region: str | None, clouds: Clouds) -> Store:
    cloud = clouds.of_region(region)
    return Store(None, region, cloud, Bucket(cloud.storage().default_class))


def _store(
    state: PricedState,
    stored: Checkpoints | Dataset,
    region: str | None,
    clouds: Clouds,
    words: tuple[str, ...],
) -> Store:
    if stored.region:
        return _outside_the_plan(stored.region, clouds)
    found = [
        (each, each.fact)
        for each in state.facts
        if type(each.fact) is Bucket and (not stored.bucket or matches(stored.bucket, each.address))
    ]
    if not found:
        return _outside_the_plan(region, clouds)
    located, bucket = min(found, key=lambda pair: _preference(pair[0], region, words))
    cooling: list[Lifecycle] = []
    if isinstance(stored, Dataset):  # its age isn't known, so no rule is counted on to make it cheaper
        cooling = [rule for rule in bucket.rules if _applies(rule.prefix, stored.prefix, words)]
        bucket = replace(bucket, rules=())
    prefixes = {rule.prefix for rule in bucket.rules} | {replica.prefix for replica in bucket.replicas}
    applying = {prefix for prefix in prefixes if _applies(prefix, stored.prefix, words)}
    return Store(
        located.address,
        located.region or region,
        clouds.of_region(located.region or region),
        replace(
            bucket,
            rules=tuple(rule for rule in bucket.rules if rule.prefix in applying),
            replicas=tuple(replica for replica in bucket.replicas if replica.prefix in applying),
        ),
        isinstance(stored, Dataset) and any(i.monthly for i in state.items if i.address == located.address),
        () if stored.prefix is not None else tuple(sorted(prefixes - applying)),
        tuple(step for rule in cooling for step in rule.transitions),
    )


def _preference(located: Located, region: str | None, words: tuple[str, ...]) -> tuple[bool, bool, str]:
    return (not _mentions(located.address, words), located.region != region, located.address)


def _applies(rule_prefix: str, prefix: str | None, words: tuple[str, ...]) -> bool:
    if prefix is None:
        return not rule_prefix or _mentions(rule_prefix, words)
    return f"{prefix.rstrip('/')}/".startswith(rule_prefix)


def _mentions(text: str, words: tuple[str, ...]) -> bool:
    return any(word in text.lower() for word in words)
