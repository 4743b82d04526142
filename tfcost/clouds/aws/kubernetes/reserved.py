"""Puts a NodePool into the capacity reservations and Capacity Blocks that its node class selects."""

import re
from collections.abc import Iterator
from contextlib import suppress

from msgspec.structs import replace

from tfcost.clouds.aws.kubernetes.limits import most_nodes
from tfcost.clouds.aws.kubernetes.requirements import Requirements
from tfcost.clouds.aws.readers import reader_for
from tfcost.clouds.aws.readers.instance_settings import RESERVATION_KINDS
from tfcost.clouds.aws.regions import region_of
from tfcost.config.resources import Market, ResourceSettings
from tfcost.inventory.attributes import Block, Unresolved
from tfcost.inventory.kubernetes.documents import as_text, is_unknown
from tfcost.inventory.model import ELSEWHERE, Reservation, ReservationAsk
from tfcost.inventory.pool_size import Size
from tfcost.inventory.pools import Machine
from tfcost.inventory.reader import ReaderContext
from tfcost.plan.model import Resource, Unknown

_TYPE_LABEL = "capacity-reservation-type"
_LABEL_OF_MARKET = {"reserved": "default", "capacity_block": "capacity-block"}
_RESERVATION_ID = re.compile(r"cr-[0-9a-f]{1,32}", re.ASCII)


def in_reservations(
    reading: ReaderContext, machine: Machine, size: Size, requirements: Requirements, node_class: Block | None
) -> Iterator[tuple[Machine, Size]]:
    """One share for each reservation. The last also has whatever may run outside them."""
    terms = None
    with suppress(Unresolved):
        terms = node_class.blocks("capacityReservationSelectorTerms") if node_class else None
    is_asked_for = requirements.markets == ["reserved"] or "reserved" in requirements.listed("capacity-type")
    if "reserved" not in requirements.markets or not (terms or is_asked_for):
        yield machine, size
        return
    falls_back = requirements.markets != ["reserved"]
    selected = list(_selected(reading, machine, requirements, terms))
    if not selected:
        yield _outside_the_plan(machine, requirements, terms or [], falls_back=falls_back), size
    for number, (resource, held) in enumerate(selected, 1):
        types = [machine.instance_type or "", *machine.other_types]
        own_type = held.instance_type or reading.settings.instance_type or types[0]
        ask = ReservationAsk("named", reading.side.full_address(resource), falls_back)
        if falls_back and number == len(selected):
            types = list(dict.fromkeys([own_type, *types]))
            yield (
                replace(machine.typed(types, is_ordered=machine.is_ordered), market=None, reservation=ask),
                size,
            )
            return
        share, size = _split(size, own_type, held.slots)
        market: Market | None = "capacity_block" if held.market == "capacity_block" else None
        # A new block doesn't tell its type, so any of the pool's may be the one.
        own = machine.typed([own_type]) if held.instance_type else machine
        yield replace(own, market=market, reservation=replace(ask, falls_back=False)), share


def _split(size: Size, instance_type: str, slots: int | None) -> tuple[Size, Size]:
    """What runs in a reservation, and what is left of the pool."""
    bounds = (size.max, most_nodes(size.caps, instance_type), slots)
    most = min((each for each in bounds if each is not None), default=None)
    if most is None:
        return size, replace(size, count=0, min=0)
    count, least = min(size.count or 0, most), min(size.min or 0, most)
    caps = (replace(cap, amount=cap.amount - most * (cap.takes(instance_type) or 0)) for cap in size.caps)
    left = None if size.max is None else size.max - most
    rest = Size((size.count or 0) - count, (size.min or 0) - least, left, size.assumption, tuple(caps))
    return Size(count, least, most, size.assumption), rest


def _selected(
    reading: ReaderContext, machine: Machine, requirements: Requirements, terms: list[Block] | None
) -> Iterator[tuple[Resource, Reservation]]:
    """Those of the plan that it can use. With no `terms` to go by, all that fit."""
    side = reading.side
    for resource in (each for kind in RESERVATION_KINDS for each in side.of_type(kind)):
        if region_of(resource) not in (None, reading.region) and reading.region:
            continue
        if terms is not None and not any(_selects(term, resource) for term in terms):
            continue
        held = _reservation(reading, resource)
        if held is None or not requirements.allow(_TYPE_LABEL, _LABEL_OF_MARKET[held.market]):
            continue
        if held.instance_type in (None, machine.instance_type, *machine.other_types):
            yield resource, held


def _reservation(reading: ReaderContext, resource: Resource) -> Reservation | None:
    reader = reader_for(resource.type)
    with suppress(Unresolved):  # the reservation's own reading reports it
        parts = (
            reader.read(ReaderContext(resource, reading.side, ResourceSettings(), reading.region))
            if reader
            else ()
        )
        return next((each for each in parts if isinstance(each, Reservation)), None)
    return None


def _selects(term: Block, reservation: Resource) -> bool:
    values, wanted = reservation.values, term.peek("id")
    if isinstance(wanted, Unknown):
        return reservation.address in wanted.sources or not wanted.sources
    if wanted:
        return bool(wanted == values.get("id"))
    criteria, tags = term.peek("instanceMatchCriteria"), term.peek("tags")
    if isinstance(criteria, str) and criteria != (values.get("instance_match_criteria") or "open"):
        return False
    own = values.get("tags_all") or values.get("tags")
    own = own if isinstance(own, dict) else {}
    pairs = tags.items() if isinstance(tags, dict) else ()
    return all(key in own and (is_unknown(tag) or as_text(tag) in ("*", own[key])) for key, tag in pairs)


def _outside_the_plan(
    machine: Machine, requirements: Requirements, terms: list[Block], *, falls_back: bool
) -> Machine:
    """Only the pool's label tells a block bought elsewhere from a reservation that bills by the hour."""
    ids = [each for term in terms if _RESERVATION_ID.fullmatch(each := str(term.peek("id")))]
    ask = ReservationAsk("named", ids[0], falls_back) if len(ids) == len(terms) == 1 else ELSEWHERE
    if not falls_back and not requirements.allow(_TYPE_LABEL, "default"):
        return replace(machine, market="capacity_block", reservation=ask)
    return replace(machine, reservation=ask)
