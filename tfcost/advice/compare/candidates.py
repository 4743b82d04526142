"""Many candidates priced, and the cost-against-time frontier among them."""

from collections.abc import Sequence
from decimal import Decimal

from msgspec.structs import replace

from tfcost.advice.compare.break_evens import break_evens
from tfcost.advice.compare.choices import Choices, Omissions, candidates_for
from tfcost.advice.compare.methods import FINE_TUNES, method_rows
from tfcost.advice.compare.model import (
    CLEARLY_FASTER,
    LONGEST_DAYS,
    MUCH_FASTER,
    Candidate,
    Frontier,
    Option,
    Unavailable,
    rank,
)
from tfcost.advice.compare.repricing import Repricer
from tfcost.advice.compare.screening import screened
from tfcost.advice.compare.swap_pools import markets_of
from tfcost.config.campaign import Method
from tfcost.config.model import Config
from tfcost.pricing.model import PricedState
from tfcost.pricing.rates import RateBook
from tfcost.training.placement import Models

MOST_WORKLOADS = 20  # for a report, since each is priced again on dozens of candidates
_FURTHER = 8
_TOO_SLOW = Unavailable("not_by_default", "at counts that take over a year; --counts adds them")


def default_frontier(config: Config, state: PricedState, rates: RateBook, models: Models) -> Frontier | None:
    """For a report. Commitments are left out: a year's fee would only stretch a chart's axis."""
    if not 0 < len(config.workloads) <= MOST_WORKLOADS or any(
        each.generates_apart for each in config.workloads
    ):
        return None
    repricer = Repricer(config, state, rates, models)
    if not (own := repricer.own):
        return None
    cloud = rates.cloud_of(own.candidate.region)
    markets = tuple(name for name in markets_of(cloud) if not cloud.markets[name].term_years)
    choices = Choices(markets=markets, sample=1, for_chart=len(config.workloads) > 1)
    priced, _ = priced_options(repricer, choices, [repricer.method])
    options = with_frontier([each for each in priced if each.usable])
    if not (best := [each for each in options if each.on_frontier]):
        return None
    on_demand, own = on_demand_frontier(options), next((each for each in options if each.is_plan), own)
    named = {each.candidate: each for each in (own, *best, *on_demand)}
    # Under `gate_on: high`, only its range tells whether an option is inside the budget.
    has_limit = config.budget.total is not None
    return Frontier(
        [
            repricer.with_range(each) if has_limit and each.within_budget is None else each
            for each in sorted(named.values(), key=rank)
        ],
        [each.candidate for each in on_demand],
        [each.candidate for each in best],
        [each for each in options if each.candidate not in named],
        repricer.life.sentence,
        method_rows(repricer, own, FINE_TUNES, []) if repricer.method in FINE_TUNES else [],
        break_evens(repricer, own.candidate, own.total)
        if rates.catalog.instance(own.candidate.instance_type)
        else None,
    )


def priced_options(
    repricer: Repricer, choices: Choices, methods: Sequence[Method | None]
) -> tuple[list[Option], Omissions]:
    """With default counts, none that takes years; and larger ones if the first method needs them."""
    left_out = Omissions()
    candidates = candidates_for(repricer, choices, methods, left_out)
    if choices.sample:
        candidates = screened(repricer, candidates, choices)
    options = price_all(repricer, candidates, left_out)
    if choices.counts:
        return options, left_out
    own_method = [each for each in options if each.usable and each.candidate.method == methods[0]]
    if choices.reach == 1 and own_method and not any(each.in_time for each in own_method):
        further = priced_options(repricer, replace(choices, reach=_FURTHER), methods)
        if any(each.in_time and each.candidate.method == methods[0] for each in further[0]):
            return further
    if not any(each.days <= LONGEST_DAYS for each in own_method):
        return options, left_out
    kept = []
    for each in options:
        if each.days <= LONGEST_DAYS or each.candidate.as_planned or each.meets_deadline:
            kept.append(each)
        else:
            left_out.add(_TOO_SLOW, each.candidate.instance_type)
    return kept, left_out


def price_all(repricer: Repricer, candidates: list[Candidate], left_out: Omissions) -> list[Option]:
    """With the plan's own pools under each method, and without a candidate that only repeats them."""
    own = repricer.own
    methods = dict.fromkeys([repricer.method, *(each.method for each in candidates)])
    in_place = [replace(own.candidate, method=method) for method in methods] if own else []
    options: dict[Candidate, Option] = {}
    for candidate in (*in_place, *candidates):
        option = repricer.price(candidate)
        planned = options.get(replace(candidate, as_planned=True))
        if isinstance(option, Unavailable):
            left_out.add(option, candidate.instance_type)
        elif not (planned and rank(planned)[:2] == rank(option)[:2]):
            options[candidate] = option
    return list(options.values())


def on_demand_frontier(options: list[Option]) -> list[Option]:
    """Low prices for capacity that may not be there would hide what can simply be rented."""
    if all(each.is_on_demand for each in options if each.on_frontier):
        return []
    return frontier_among([each for each in options if each.is_on_demand], MUCH_FASTER)


def frontier_among(options: list[Option], step: Decimal = CLEARLY_FASTER) -> list[Option]:
    unmarked = [replace(each, on_frontier=False) for each in options]
    return [each for each in with_frontier(unmarked, step) if each.on_frontier]


def with_frontier(options: list[Option], step: Decimal = CLEARLY_FASTER) -> list[Option]:
    """The same, cheapest first, with each marked that no usable one matches in time for less."""
    marked: list[Option] = []
    slower: Option | None = None
    for option in sorted(options, key=rank):
        if option.usable and (slower is None or option.days < slower.days * step):
            price = slower and (option.total - slower.total) / (slower.days - option.days)
            slower = replace(option, on_frontier=True, cost_per_day_saved=price)
            marked.append(slower)
        else:
            marked.append(option)
    return marked
