"""Warns of old rates, where they could change the verdict or a share of the cost worth knowing."""

from collections import Counter
from collections.abc import Iterator
from datetime import date
from decimal import Decimal
from itertools import chain

from tfcost.base import codes
from tfcost.base.notices import Notice
from tfcost.base.quantities import ZERO, dollars
from tfcost.base.text import Text
from tfcost.catalog.age import STALE_AFTER_DAYS, is_stale
from tfcost.gate.model import Gate
from tfcost.pricing.model import PricedState

_STALE_SHARE = Decimal("0.05")  # of the cost; old rates below this aren't worth a reviewer's time
_LIST_DRIFT = Decimal("0.1")  # how far an old list price may have moved


def stale_notices(after: PricedState, gate: Gate, as_of: str, today: date) -> Iterator[Notice]:
    """List prices seldom move, so an old one matters only near a limit. Market and typed rates do move."""
    copies = Counter(chain.from_iterable([item.components for item in after.items]))
    old_dates = {day for day in {line.as_of for line in copies} if day and is_stale(day, today)}
    old = [line for line in copies if line.as_of in old_dates and (line.monthly or line.one_time)]
    typed = [line for line in old if line.layer.startswith("file ")]
    # A refresh changes nothing that a file of the user's prices.
    own = ", ".join(sorted({line.layer for line in typed}))
    advice = (
        f"Renew the rates in {own}; `tfcost catalog update --output FILE` renews a pinned file."
        if own
        else "Run `tfcost catalog update`."
    )
    whole = after.monthly + after.one_time
    if whole and is_stale(as_of, today):
        message = f"The catalog is from {as_of}, over {STALE_AFTER_DAYS} days ago."
        yield Notice(codes.STALE_RATES, f"{message} {advice}")
    elif old:
        cost, moving = (sum((e.monthly + e.one_time) * copies[e] for e in lines) for lines in (old, typed))
        moving += _old_market_cost(after, old_dates)
        drift = _LIST_DRIFT * cost / whole
        is_near = any(
            each.unit == "usd" and each.known and abs(each.limit - each.known) < abs(each.known) * drift
            for each in gate.checks
        )
        if is_near or moving > whole * _STALE_SHARE:
            oldest = min(line.as_of or "" for line in old)
            message = f"rests on rates over {STALE_AFTER_DAYS} days old, the oldest from {oldest}."
            near = " A small change in them would change the verdict." * is_near
            yield Notice(codes.STALE_RATES, Text(dollars(Decimal(cost)), f" {message}{near} {advice}"))


def _old_market_cost(after: PricedState, old_dates: set[str]) -> Decimal:
    spot = [(each.rate, each.monthly) for each in after.pools if each.pool.market == "spot"]
    blocks = [(each.rate, each.fee or ZERO) for each in after.reservations if each.bought_now]
    return sum((cost for rate, cost in spot + blocks if rate and rate.as_of in old_dates), ZERO)
