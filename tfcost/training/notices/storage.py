"""What the reader must be told about one workload's checkpoints and dataset."""

from collections import defaultdict
from collections.abc import Iterator
from decimal import Decimal

from tfcost.base import codes
from tfcost.base.notices import Notice
from tfcost.base.quantities import BYTES_PER_GIB, ZERO, dollars, duration, percent, plain
from tfcost.base.text import Text
from tfcost.training.evaluate import WorkloadRun
from tfcost.training.model import WorkloadCost
from tfcost.training.storage.checkpoints import STALL_IN_DEFAULT_OVERHEAD
from tfcost.training.storage.meters import BETWEEN_ZONES


def storage_blockers(done: WorkloadRun) -> Iterator[Notice]:
    placed = done.placed
    if done.has_unsized_checkpoints:
        message = (
            f"{placed.name}: the size of its checkpoints isn't known, so they are missing from the total. "
            "Give `model`, `params` or `checkpoints.size`."
        )
        yield Notice(codes.CHECKPOINT_SIZE_UNKNOWN, message)
    for meter in (each.meter for each in done.usage if not each.quote):
        message = (
            f"{placed.name}: '{meter.name}' has no known rate, so it is missing from the total. "
            f"Give `rates: {{services: {{{meter.service}.{meter.dimension}: <USD per {meter.unit}>}}}}`."
        )
        yield Notice(codes.USAGE_UNPRICED, message)


def storage_warnings(done: WorkloadRun, cost: WorkloadCost) -> Iterator[Notice]:
    placed, saved, name = done.placed, cost.checkpoints, cost.name
    stores, declared = placed.stores, placed.workload.checkpoints
    for key, pattern in stores.unmatched:
        message = f"{name}: `{key}: {pattern}` matches nothing in the plan, so it is taken to be outside it."
        yield Notice(codes.STORE_NOT_FOUND, message)
    if declared and declared.store == "file_system" and not stores.volume:
        message = (
            f"{name} keeps its checkpoints on a file system that isn't in the plan, so they add no cost."
        )
        yield Notice(codes.STORE_NOT_FOUND, message)
    yield from _overflow(done)
    yield from _slow_saves(done, cost)
    if saved.bytes_per_run > saved.bytes_each * saved.kept:
        message = (
            f"{name} keeps {saved.kept:,} of a run's {saved.count:,} checkpoints, but versioning holds on to "
            "all of them. Add a lifecycle rule that deletes noncurrent versions."
        )
        yield Notice(codes.VERSIONS_NEVER_EXPIRE, message, saved.bucket)
    yield from _tolls(done)


def _tolls(done: WorkloadRun) -> Iterator[Notice]:
    name, stores = done.placed.name, done.placed.stores
    tolls: dict[str, Decimal] = defaultdict(Decimal)
    for each in done.usage:
        tolls[each.meter.route or ""] += each.cost
    yield from stores.cloud.storage().route_warnings(name, stores.routes, tolls)
    across = tolls[BETWEEN_ZONES]
    if across and stores.volume:
        message = Text(
            percent(stores.share_across_zones),
            f" of the GPUs of {name} are outside this file system's zone, so their traffic to it costs ",
            dollars(across),
            ". Put both in one zone.",
        )
        yield Notice(codes.FILE_SYSTEM_ACROSS_ZONES, message, stores.volume_address)


def _overflow(done: WorkloadRun) -> Iterator[Notice]:
    placed = done.placed
    saved, data, volume = placed.workload.checkpoints, placed.workload.dataset, placed.stores.volume
    if not (volume and volume.capacity_gib):
        return
    # Checkpoints that go to a bucket leave the volume when their run ends.
    stay = saved is not None and saved.store == "file_system"
    held = [
        (run.step.checkpoint_bytes or ZERO)
        * saved.keep.of(run.saves)
        * (run.step.runs if stay else run.step.parallel)
        for run in done.steps
        if saved
    ]
    saved_gib = (sum(held, ZERO) if stay else max(held, default=ZERO)) / BYTES_PER_GIB
    data_gib = Decimal(data.size) if data else ZERO
    if saved_gib + data_gib > volume.capacity_gib:
        parts = (("checkpoints", saved_gib), ("dataset", data_gib))
        held_words = " and ".join(f"{plain(gib, 0)} GiB of {what}" for what, gib in parts if gib)
        message = (
            f"Its {plain(volume.capacity_gib, 0)} GiB can't hold the {held_words} of {placed.name}. "
            f"{'Keep fewer checkpoints, or enlarge' if saved_gib else 'Enlarge'} it."
        )
        yield Notice(codes.FILE_SYSTEM_OVERFLOW, message, placed.stores.volume_address)


def _slow_saves(done: WorkloadRun, cost: WorkloadCost) -> Iterator[Notice]:
    saved, declared = cost.checkpoints, done.placed.workload.overhead
    allowed = STALL_IN_DEFAULT_OVERHEAD if declared is None else declared
    if saved.stall_share and saved.write_seconds and saved.stall_share > allowed:
        counted_as = (
            Text("What is over ", percent(allowed), " is added to the default overhead.")
            if declared is None
            else Text(
                "That is more than the `overhead` of ", percent(allowed), ", which is all that is counted."
            )
        )
        message = Text(
            f"Each of the {saved.count:,} saves in a run of {cost.name} stops the GPUs for "
            f"{duration(saved.write_seconds / 3600)}, or ",
            percent(saved.stall_share),
            " of training time. ",
            counted_as,
        )
        yield Notice(codes.SLOW_CHECKPOINTS, message, saved.file_system)


def storage_assumptions(done: WorkloadRun) -> Iterator[Notice]:
    name, workload, stores = done.placed.name, done.placed.workload, done.placed.stores
    kinds = (
        ("checkpoints", stores.checkpoints, workload.checkpoints),
        ("dataset", stores.dataset, workload.dataset),
    )
    for key, store, declared in kinds:
        if not (store and declared):
            continue
        if not (declared.bucket or declared.region):
            kind = f"{store.cloud.words.object_storage} {store.bucket.storage_class.title()}"
            holder = "It" if store.address else f"{_a(kind)} bucket in {store.region}, outside the plan,"
            message = f"{holder} is taken to hold the {key} of {name}. Choose with `{key}.bucket`."
            yield Notice(codes.BUCKET_ASSUMED, message, store.address)
        if store.has_standing_size:
            message = f"What the config declares for it is taken to include the dataset of {name}."
            yield Notice(codes.ASSUMED, message, store.address)
        if store.skipped_prefixes:
            message = (
                f"Its rules for a prefix are taken not to cover the {key} of {name}. Say where they go with "
                f"`{key}.prefix`."
            )
            yield Notice(codes.PREFIX_ASSUMED, message, store.address)
        if any(replica.region is None for replica in store.bucket.replicas):
            message = "Its replica is outside the plan, and is taken to be in another region."
            yield Notice(codes.REPLICA_ASSUMED, message, store.address)
    data = stores.dataset
    colder = [data.cloud.storage().of(name) for _, name in data.cools] if data else []
    if data and any(each.read or each.restore for each in colder):
        message = (
            f"The dataset of {name} is taken to be new when the cluster starts. If this bucket's rules have "
            "already moved it to a class that bills for reads, declare that `storage_class`."
        )
        yield Notice(codes.ASSUMED, message, data.address)
    yield from stores.cloud.storage().route_assumptions(name, stores.routes)
    for each in done.usage:
        if each.quote and each.quote.assumption:
            yield Notice(
                codes.USAGE_RATE_ASSUMED, f"{name}: '{each.meter.name}' uses {each.quote.assumption}."
            )


def _a(name: str) -> str:
    """A name that starts with an initialism takes the article of its first letter's sound."""
    return f"{'An' if name[0] in ('AEIOU' if name[1].islower() else 'AEFHILMNORSX') else 'A'} {name}"
