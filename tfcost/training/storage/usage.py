"""The `storage` and `transfer` lines: what one workload keeps in buckets and moves to and from them."""

from collections import defaultdict
from decimal import Decimal

from msgspec.structs import replace

from tfcost.base.quantities import HOURS_PER_DAY, HOURS_PER_MONTH, ONE, ZERO
from tfcost.cloud import Cloud
from tfcost.inventory.facts import Bucket
from tfcost.pricing.rates import RateBook
from tfcost.training.storage.lifecycle import stays
from tfcost.training.storage.meters import (
    BETWEEN_ZONES,
    STORED,
    CheckpointBatch,
    Meter,
    Metered,
    bucket_meter,
)
from tfcost.training.storage.stores import Store, Stores
from tfcost.training.storage.terms import FOREVER


class StorageUse:
    """Everything counts as stored from the first hour of `hours`, so that more work never costs less."""

    def __init__(self, stores: Stores, hours: Decimal) -> None:
        self.stores, self.hours = stores, hours
        self.quantities: dict[Meter, Decimal] = defaultdict(Decimal)
        self.gib_at_end: dict[Meter, Decimal] = defaultdict(Decimal)
        self.gib_for_good: dict[Meter, Decimal] = defaultdict(Decimal)

    def write_checkpoints(self, store: Store, batches: list[CheckpointBatch]) -> None:
        written, terms = sum((batch.gib for batch in batches), ZERO), store.cloud.storage()
        by_age: dict[Decimal, Decimal] = defaultdict(Decimal)
        for batch in batches:
            by_age[batch.deleted_at] += batch.gib
        for deleted_at, gib in by_age.items():
            self._hold("Checkpoints", store, CheckpointBatch(gib, deleted_at))
        kind = terms.of(store.bucket.storage_class)
        requests = bucket_meter("Checkpoint uploads", store, f"{kind.name}_put", "1k requests")
        self.quantities[requests] += written * terms.uploads_per_gib / 1000
        if upload := store.bucket.upload or kind.upload:
            self.quantities[bucket_meter("Checkpoint data uploaded", store, upload, "GB")] += written
        self._move("Checkpoints", store, written, sender=self.stores)
        self._replicate("Checkpoint", store, written)

    def read_dataset(self, store: Store, gib: Decimal, reads: Decimal) -> None:
        billed = (store.bucket.size_gib or gib) if store.has_standing_size else ZERO
        if gib > billed:
            self._hold("Dataset", store, CheckpointBatch(gib - billed))
        if (copy := self.stores.dataset_copy) and reads > 1:
            self._move("Dataset copy", store, gib, sender=store)
            self._hold("Dataset copy", copy, CheckpointBatch(gib))
            self._move("Dataset reads", copy, gib * reads, sender=copy)
            reads = ONE
        else:
            self._move("Dataset reads", store, gib * reads, sender=store)
        self._retrieve(store, gib, reads)
        self._replicate("Dataset", store, max(gib - (store.bucket.size_gib or ZERO), ZERO))

    def send_last_checkpoint(self, gib: Decimal) -> None:
        """It leaves from its bucket, or else from the GPUs. What it costs to keep there is not counted."""
        if export := self.stores.export:
            self._send("Last checkpoint", self.stores.checkpoints or self.stores, export, gib)

    def use_volume(self, name: str, gib: Decimal) -> None:
        terms = self.stores.cloud.storage()
        if terms.between_zones:
            ends, words = (2, "between zones, both ends") if terms.bills_both_zones else (1, "between zones")
            meter = Meter(f"{name} {words}", self.stores.region, *terms.between_zones, route=BETWEEN_ZONES)
            self.quantities[meter] += ends * gib * self.stores.share_across_zones

    def _retrieve(self, store: Store, gib: Decimal, reads: Decimal) -> None:
        """A rule moves objects by age, whether or not they are being read. The coldest class counts."""
        terms, first = store.cloud.storage(), store.bucket.storage_class
        names = {first, *(colder for days, colder in store.cools if days * HOURS_PER_DAY < self.hours)}
        classes = [terms.of(name) for name in sorted(names, key=terms.coldness)]
        billed = [(each.name, each.read, gib * reads) for each in classes if each.read][-1:]
        restored = [(each.name, each.restore, gib) for each in classes if each.restore and reads][-1:]
        for tier, dimension, quantity in (*billed, *restored):
            label = f"Dataset retrieval from {_tier_name(store.cloud, tier)}"
            self.quantities[bucket_meter(label, store, dimension, "GB")] += quantity
        if restored and terms.of(first).restore:  # otherwise it is billed as a warm copy already
            self._hold(
                "Restored dataset", replace(store, bucket=Bucket(terms.default_class)), CheckpointBatch(gib)
            )

    def _hold(self, name: str, store: Store, batch: CheckpointBatch) -> None:
        for stay in stays(store.cloud.storage(), store.bucket, batch.deleted_at):
            meter = bucket_meter(
                f"{name} in {_tier_name(store.cloud, stay.tier)}", store, f"{stay.tier}_storage"
            )
            self.quantities[meter] += batch.gib * stay.billed_hours(self.hours) / HOURS_PER_MONTH
            if stay.start <= self.hours < stay.end:
                self.gib_at_end[meter] += batch.gib
            if stay.end == FOREVER:
                self.gib_for_good[meter] += batch.gib

    def _move(self, name: str, store: Store, gib: Decimal, sender: Store | Stores) -> None:
        gpus = self.stores
        self._send(name, sender, store if sender is gpus else gpus, gib)
        if (route := gpus.way_to(store)) and (way := gpus.cloud.storage().ways[route]).toll:
            self.quantities[Meter(f"{name} through {way.label}", gpus.region, *way.toll, route=route)] += gib

    def _send(self, name: str, sender: Store | Stores, receiver: Store | Stores, gib: Decimal) -> None:
        if sender.cloud is not receiver.cloud:
            rate = sender.cloud.storage().to_other_clouds
            self.quantities[Meter(f"{name} between clouds", sender.region, *rate)] += gib
        elif sender.region != receiver.region:
            rate = sender.cloud.storage().between(sender.region, receiver.region)
            self.quantities[Meter(f"{name} between regions", sender.region, *rate)] += gib

    def _replicate(self, name: str, store: Store, gib: Decimal) -> None:
        """Deletions and lifecycle actions aren't replicated, so a copy keeps all that was ever written."""
        for replica in store.bucket.replicas:
            bucket = Bucket(replica.storage_class or store.bucket.storage_class)
            copy = replace(store, region=replica.region or store.region, bucket=bucket)
            self._hold(f"{name} replicas", copy, CheckpointBatch(gib))
            if replica.region != store.region:
                rate = store.cloud.storage().between(store.region, replica.region)
                self.quantities[Meter(f"{name} replicas between regions", store.region, *rate)] += gib

    def priced(self, rates: RateBook) -> list[Metered]:
        months = self.hours / HOURS_PER_MONTH
        found = []
        for meter, quantity in self.quantities.items():
            if quantity:
                quote = meter.quote(rates)
                # Volume tiers go by what is held at a time, not by the GB-months of the whole life.
                spread = months if meter.unit == STORED and months else 1
                cost = quote.cost(quantity / spread) * spread if quote else ZERO
                found.append(Metered(meter, quantity, quote, cost))
        return found


def _tier_name(cloud: Cloud, tier: str) -> str:
    return f"{cloud.words.object_storage} {tier.replace('_', ' ')}"
