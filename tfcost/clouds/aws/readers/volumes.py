"""What an EBS volume is billed for, wherever it is declared."""

from decimal import Decimal
from functools import lru_cache

from msgspec.structs import replace

from tfcost.base.quantities import ZERO, plain
from tfcost.inventory.attributes import Block, NotYetKnown, Unresolved
from tfcost.inventory.model import Charge, UnpricedReason
from tfcost.inventory.reader import ReaderContext

VOLUME_TYPES = ("gp2", "gp3", "io1", "io2", "sc1", "st1", "standard")
GP3_INCLUDED_IOPS = 3000
GP3_INCLUDED_MIB_PER_SECOND = 125
# The most that can be billed. gp3 takes up to 80,000 IOPS and 2,000 MiB/s (EC2's API, CreateVolume).
_GP3_MOST_EXTRA = {"iops": 80_000 - GP3_INCLUDED_IOPS, "throughput": 2000 - GP3_INCLUDED_MIB_PER_SECOND}
ASSUMED_ROOT_GIB = Decimal(100)
_NAMES = {"iops": "IOPS", "throughput": "throughput"}
Charges = tuple[Charge, ...]


def read_volume(
    block: Block,
    label: str,
    *,
    size_key: str = "volume_size",
    type_key: str = "volume_type",
    size_gib: Decimal | None = None,
) -> Charges:
    """`size_gib` is for a size that the caller has found elsewhere, such as in a snapshot."""
    kind = block.choice(type_key, VOLUME_TYPES, lenient=True)
    in_doubt = kind is None and type_key in block.guessed and block.peek(type_key) is not None
    # gp2 takes neither IOPS nor throughput, so with those an unknown type was not just left out.
    if in_doubt and any(block.number(name, lenient=True) for name in ("iops", "throughput")):
        raise block.unknown(type_key)
    assumption = "the plan doesn't tell its type; gp2, the default, is assumed" if in_doubt else None
    return _with_performance(block, label, kind or "gp2", size_gib or block.size(size_key), assumption)


def read_root_volume(reading: ReaderContext, block: Block) -> Charges:
    """What the block leaves out, the AMI decides."""
    kind = block.choice("volume_type", VOLUME_TYPES, lenient=True)
    declared = reading.settings.root_volume
    try:
        size = block.number("volume_size", lenient=True) or declared
    except NotYetKnown as error:
        if not (size := declared):
            raise Unresolved(UnpricedReason(error.gap.reason, "root_volume: <size>")) from None
    if size is None:
        return _with_performance(block, "root volume", kind or "gp3", ASSUMED_ROOT_GIB, _SIZE_ASSUMED)
    assumption = "the root volume's type comes from the AMI; gp3 is assumed" if block and not kind else None
    return _with_performance(block, "root volume", kind or "gp3", size, assumption)


_SIZE_ASSUMED = f"only the AMI knows the root volume; {plain(ASSUMED_ROOT_GIB)} GiB of gp3 is assumed"


def default_root_volume(reading: ReaderContext) -> Charges:
    size = reading.settings.root_volume
    if size is None:
        return volume("root volume", "gp3", ASSUMED_ROOT_GIB, assumption=_SIZE_ASSUMED)
    return gp3_root_volume(size)


def gp3_root_volume(size_gib: Decimal) -> Charges:
    return volume("root volume", "gp3", size_gib)


def _with_performance(block: Block, label: str, kind: str, size: Decimal, assumption: str | None) -> Charges:
    if kind != "gp3":
        iops = block.size("iops") if kind in ("io1", "io2") else None
        return volume(label, kind, size, iops, None, assumption)
    if block.leaves_out(_GP3_MOST_EXTRA.keys()):
        return volume(label, kind, size, None, None, assumption)
    stated: dict[str, Decimal | None] = {}
    bounds: Charges = ()
    for name, most in _GP3_MOST_EXTRA.items():
        try:
            stated[name] = block.number(name, lenient=True)
        except NotYetKnown:
            extra = Charge(f"{label}, extra {_NAMES[name]}", "block_storage", "ebs", f"gp3_{name}", ZERO)
            bounds += (bounded(extra, Decimal(most), block, name),)
    return volume(label, kind, size, stated.get("iops"), stated.get("throughput"), assumption) + bounds


def bounded(charge: Charge, most: Decimal, block: Block, name: str) -> Charge:
    """A charge that may rise to `most`, as the value `name` that it depends on is unknown."""
    gap = block.unknown(name).gap
    return replace(charge, most=most, assumption=f"its {gap.reason}, so limits allow for its highest value")


@lru_cache(maxsize=4096)
def volume(
    label: str,
    kind: str,
    size_gib: Decimal,
    iops: Decimal | None = None,
    throughput: Decimal | None = None,
    assumption: str | None = None,
) -> Charges:
    """gp3 bills only the IOPS and throughput above what it includes; io1 and io2 bill every IOPS."""
    billed = {"iops": (iops or 0) - (GP3_INCLUDED_IOPS if kind == "gp3" else 0)}
    billed["throughput"] = (throughput or 0) - GP3_INCLUDED_MIB_PER_SECOND
    names = {"iops": "extra IOPS" if kind == "gp3" else "IOPS", "throughput": "extra throughput"}
    return (
        Charge(f"{label}, {kind}", "block_storage", "ebs", f"{kind}_storage", Decimal(size_gib), assumption),
        *(
            Charge(f"{label}, {names[what]}", "block_storage", "ebs", f"{kind}_{what}", Decimal(amount))
            for what, amount in billed.items()
            if amount > 0
        ),
    )
