"""Capacity that is paid for whether or not it is used: reservations, blocks, hosts and Savings Plans."""

from collections.abc import Iterator
from datetime import UTC, datetime, time
from decimal import Decimal

from tfcost.base import codes
from tfcost.base.notices import Notice
from tfcost.base.quantities import HOURS_PER_MONTH, ZERO, counted, unit_price
from tfcost.base.text import Text
from tfcost.clouds.aws.readers.instance_settings import read_tenancy, read_type
from tfcost.clouds.aws.readers.licences import LICENCE_FEE, is_licensed
from tfcost.inventory.attributes import Block, Unresolved
from tfcost.inventory.model import DOLLARS, Declared, Part, Reservation, UnpricedReason
from tfcost.inventory.pool_size import read_count
from tfcost.inventory.pools import Machine, settled_type
from tfcost.inventory.reader import Reader, ReaderContext

_OFFERING, _OFFERING_ID = "data.aws_ec2_capacity_block_offering", "capacity_block_offering_id"
_ZONE = "availability_zone"
_YEAR_HOURS = 12 * HOURS_PER_MONTH


def _text(block: Block, key: str) -> str | None:
    value = block.peek(key)
    return value if isinstance(value, str) else None


def _reservation(reading: ReaderContext) -> Iterator[Part]:
    block = reading.root
    instance_type = settled_type(reading, Machine(*read_type(reading, block)))
    slots = read_count(reading, block, "instance_count").count
    is_open = False
    with reading.costs:
        is_open = block.choice("instance_match_criteria", ("open", "targeted")) != "targeted"
    with reading.costs:
        read_tenancy(reading, block)
    zone, ends_in = _text(block, _ZONE), _hours_left(reading)
    yield Reservation("reserved", instance_type, slots, zone, is_open, ends_in=ends_in, id=_text(block, "id"))
    if is_licensed(block.peek("instance_platform")):
        yield LICENCE_FEE


def _hours_left(reading: ReaderContext) -> Decimal | None:
    """From the start of today, for a reservation that ends within a month."""
    try:
        end = datetime.fromisoformat(reading.root.peek("end_date"))
        hours = Decimal((end - datetime.combine(reading.side.today, time(), UTC)).total_seconds()) / 3600
    except (TypeError, ValueError):
        return None
    is_limited = reading.root.peek("end_date_type") == "limited"
    return max(ZERO, hours.to_integral_value()) if is_limited and hours < HOURS_PER_MONTH else None


def _block(reading: ReaderContext) -> Iterator[Part]:
    """A new block tells nothing about itself, so its offering and then the config fill it in."""
    settings, own = reading.settings, reading.root
    offering = _offering(reading)
    instance_type = read_type(reading, own)[0] or read_type(reading, offering)[0] or settings.instance_type
    slots = _known(own, "instance_count") or _known(offering, "instance_count") or settings.count
    hours = _known(offering, "capacity_duration_hours") or _hours_between(own) or settings.duration
    in_dollars = offering.peek("currency_code") in ("USD", None)
    fee = _known(offering, "upfront_fee") if in_dollars else None
    yield Reservation(
        "capacity_block",
        instance_type,
        None if slots is None else int(slots),
        _text(own, _ZONE) or _text(offering, _ZONE),
        hours=hours,
        fee=fee or settings.one_time,
        fee_source="plan" if fee else "config",
        id=_text(own, "id"),
    )


def _offering(reading: ReaderContext) -> Block:
    side = reading.side
    link = side.link(reading.root, _OFFERING_ID, (_OFFERING,), (_OFFERING_ID,))
    found = link.target or (side.only_nearby(reading.resource, _OFFERING) if link.lost else None)
    return reading.open(found) if found else Block(reading.resource, {}, None)


def _known(block: Block, key: str) -> Decimal | None:
    try:
        return block.number(key) or None
    except Unresolved:
        return None


def _hours_between(block: Block) -> Decimal | None:
    try:
        start, end = (datetime.fromisoformat(block.peek(key)) for key in ("start_date", "end_date"))
        return Decimal(int((end - start).total_seconds())) / 3600 if end > start else None
    except (TypeError, ValueError):
        return None


def _host(reading: ReaderContext) -> Iterator[Part]:
    yield UnpricedReason("the catalog has no rates for dedicated hosts", figures=DOLLARS)


def _savings_plan(reading: ReaderContext) -> Iterator[Part]:
    hourly = reading.root.size("commitment")
    name = Text("commitment of ", unit_price(hourly), f" an hour × {HOURS_PER_MONTH} hours")
    upfront = reading.root.number("upfront_payment_amount", lenient=True) or ZERO
    if upfront:
        # AWS takes 50% to 99% of the term's value up front, so the sum tells one year from three.
        years = 1 if upfront <= hourly * _YEAR_HOURS else 3
        hourly = max(ZERO, hourly - upfront / years / _YEAR_HOURS)
        name += f", less what is paid up front for {counted(years, 'year')}"
    yield Declared(name, "compute", hourly * HOURS_PER_MONTH, "plan", upfront)
    message = (
        "The commitment is owed every hour of its term, and is counted in full. The plan doesn't tell which "
        "instances it covers, so they are counted too. To count it once, describe it under "
        "`rates.savings_plans`, with its `address`."
    )
    yield Notice(codes.SAVINGS_PLAN_OVERLAPS, message)


READERS = [
    Reader(
        ("aws_ec2_capacity_reservation",),
        _reservation,
        "Empty slots; filled ones bill once, with their instances",
        starts_instances=True,
    ),
    Reader(
        ("aws_ec2_capacity_block_reservation",),
        _block,
        "The prepaid fee, under `one_time`",
        starts_instances=True,
        outlives=lambda block: "A Capacity Block can't be cancelled, so its fee is not returned.",
    ),
    Reader(
        ("aws_ec2_host",), _host, "A declared `monthly`, in place of its instances", starts_instances=True
    ),
    Reader(
        ("aws_savingsplans_savings_plan",),
        _savings_plan,
        "The hourly commitment",
        starts_instances=True,
        outlives=lambda block: (
            "A Savings Plan can't be cancelled, so its commitment is owed until its term ends."
        ),
    ),
]
