"""Puts the steps' results into one report, with the gravest warnings first and each said once."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from decimal import Decimal

from tfcost import __version__
from tfcost.advice.savings.model import Saving
from tfcost.base import codes
from tfcost.base.notices import Notice
from tfcost.base.quantities import dollars
from tfcost.base.text import Text
from tfcost.catalog.store import BUNDLED, LIVE, REFRESHED
from tfcost.config.budget import Budget
from tfcost.config.model import Config
from tfcost.config.rates import RateSettings
from tfcost.gate.accepted import unused_entry_notices
from tfcost.gate.measure import in_words
from tfcost.gate.model import Gate
from tfcost.inputs import Inputs
from tfcost.plan.addresses import without_keys
from tfcost.pricing.model import Component, PricedState
from tfcost.pricing.rates import RateBook
from tfcost.report.infrastructure import infrastructure
from tfcost.report.model import CatalogUsed, CloudWords, Display, Infrastructure, Report
from tfcost.report.stale_rates import stale_notices
from tfcost.training.model import TrainingBill


def assemble(
    inputs: Inputs,
    rates: RateBook,
    before: PricedState,
    after: PricedState,
    bill: TrainingBill,
    gate: Gate,
    accepted: Collection[str],
    notes: Iterable[Notice],
    savings: Sequence[Saving],
) -> Report:
    config, stacks, inventory = inputs.config, inputs.stacks, inputs.inventory
    held = infrastructure(stacks, inventory, before, after, accepted)
    warnings = (
        *(spot.notice for stack in stacks for spot in stack.blind_spots),
        *(stack.base_doubt for stack in stacks if stack.base_doubt),
        *bill.blockers,
        *_unpriced_notices(held),
        *_gate_notices(gate, config.budget, after.one_time, shared=config.cluster.shared),
        *bill.notices,
        *(notice for notice in after.notices if notice.code != codes.ASSUMED),
        *_unknown_names(rates),
        *(notice for stack in stacks for notice in stack.notices),
        *inventory.notices,
        *_untagged_notices(inputs, after),
        *inputs.notices,
        *unused_entry_notices(config.accept_unpriced, inventory, after),
        *(each.notice for each in inputs.unapplied),
        *stale_notices(after, gate, inputs.catalog.as_of, inputs.today),
        *notes,
    )
    found = {each.code for each in warnings} | {each.code for each in savings}
    lost_limit = next((each.notice.message for each in inputs.unapplied if each.loses_limit), None)
    return Report(
        tfcost_version=__version__,
        display_currency=_display(config),
        words=_words(inputs, after),
        catalog=_catalog_used(inputs, held, bill, savings),
        gate=gate.held_up(lost_limit) if lost_limit else gate,
        total=bill.total,
        workloads=bill.workloads,
        campaign_before=bill.before,
        savings=[each for each in savings if each.code not in config.silence],
        warnings=_once_each(each for each in warnings if each.code not in config.silence),
        silenced=[code for code in config.silence if code in found],
        assumptions=_once_each((*bill.assumptions, *_assumption_notices(held, after.notices))),
        infrastructure=held,
    )


def _once_each(notices: Iterable[Notice]) -> list[Notice]:
    """What holds for several instances of one resource is said once, with [*] for their keys."""
    groups: dict[tuple[str, str, str | None], list[Notice]] = {}
    for notice in notices:
        address = notice.address and without_keys(notice.address, "[*]")
        groups.setdefault((notice.code, _of_any_copy(notice), address), []).append(notice)
    return [alike[0] if alike[0] == alike[-1] else Notice(*key) for key, alike in groups.items()]


def _of_any_copy(notice: Notice) -> str:
    """Its message, with [*] too where it names another resource of its own copy of a module."""
    module, found, _ = (notice.address or "").rpartition("].")
    if not found or (at := notice.message.find(module := f"{module}].")) < 0:
        return notice.message
    return Text(notice.message[:at], without_keys(module, "[*]"), notice.message[at + len(module) :])


def _unpriced_notices(infrastructure: Infrastructure) -> Iterator[Notice]:
    for row in infrastructure.resources:
        for gap in row.unpriced:
            yield Notice(
                codes.UNPRICED, Text("Unpriced: ", gap.reason, f". To settle it: `{gap.config}`"), row.address
            )


def _assumption_notices(infrastructure: Infrastructure, from_readers: Iterable[Notice]) -> Iterator[Notice]:
    yield from (notice for notice in from_readers if notice.code == codes.ASSUMED)
    for row in infrastructure.resources:
        for line in row.components:
            if line.assumption and line.billing != "usage":
                yield Notice(codes.ASSUMED, Text(_capitalised(line.assumption), "."), row.address)


def _capitalised(text: str) -> str:
    """A name that starts it, such as us-east-1, keeps its case."""
    return Text(text[0].upper(), text[1:]) if text.partition(" ")[0].isalpha() else text


def _gate_notices(gate: Gate, budget: Budget, one_time: Decimal, *, shared: bool) -> Iterator[Notice]:
    for check in gate.checks:
        if check.outcome in ("warn", "inherited") and check.known is not None:
            figures = Text(in_words(check.known, check.unit), ", over ", in_words(check.limit, check.unit))
            code = codes.BUDGET_WARN if check.outcome == "warn" else codes.BUDGET_INHERITED
            yield Notice(code, Text(f"The {check.label} is ", figures, ". ", check.advice or ""))
        elif check.outcome == "unjudged":
            yield Notice(codes.BUDGET_UNJUDGED, Text(f"`{check.name}` can't be judged. ", check.advice or ""))
    total = None if shared else budget.total  # a shared cluster's total leaves out what is paid once
    guards = (budget.one_time, budget.monthly_increase, budget.monthly_increase_percent, total)
    if one_time and gate.checks and all(limit is None for limit in guards):
        message = Text(
            "No limit covers the ", dollars(one_time), " that this plan pays once. Set `budget.one_time`."
        )
        yield Notice(codes.ONE_TIME_UNGUARDED, message)


def _unknown_names(rates: RateBook) -> list[Notice]:
    if not (rates.settings.has_names or any(layer.is_typed for layer in rates.catalog.layers)):
        return []
    from tfcost.pricing.names import unknown_name_notices

    return list(unknown_name_notices(rates))


def _untagged_notices(inputs: Inputs, after: PricedState) -> Iterator[Notice]:
    key, changes, kinds = (
        inputs.config.tags.workload,
        inputs.inventory.changes,
        {each.kind for each in inputs.stacks},
    )
    if not key or "text" in kinds:  # a text plan hides what doesn't change
        return
    resources = {address: change.after for address, change in changes.items() if change.after}
    with_gpus = [
        each for each in after.pools if each.device and each.pool.max != 0 and each.address in resources
    ]
    for name in dict.fromkeys(each.cloud for each in with_gpus if each.cloud):
        pools = [
            (each.address, each.pool, resources[each.address]) for each in with_gpus if each.cloud == name
        ]
        cloud = inputs.catalog.clouds[name]
        for address, where in cloud.untagged_pools(key, pools, list(resources.values()), "hcl" not in kinds):
            message = f"No `{key}` tag, so `tfcost actuals` can't attribute its spend. Add one to {where}."
            yield Notice(codes.UNTAGGED_POOL, message, address)


def _words(inputs: Inputs, after: PricedState) -> CloudWords:
    """Those of the cloud that has the GPUs, or else of the one that bills the most."""
    items = [each for each in after.items if each.cloud]
    with_gpus = next((each.cloud for each in after.pools if each.device and each.cloud), None)
    name = with_gpus or (max(items, key=lambda each: each.monthly).cloud if items else None)
    words = (inputs.catalog.clouds[name] if name else inputs.catalog.clouds.default).words
    return CloudWords(words.cloud, words.object_storage, words.prepaid)


def _display(config: Config) -> Display | None:
    given = config.display_currency
    if given is None or given.code.upper() == "USD":
        return None
    return Display(given.code.upper(), +given.per_usd, given.as_of)


def _has_private_rates(inputs: Inputs) -> bool:
    """One that prices no line counts too, since a saving or a warning may quote it."""
    configs = filter(None, (inputs.config, inputs.before_config))
    catalogs = filter(None, (inputs.catalog, inputs.before_catalog))
    return any(
        config.rates != RateSettings() or any(pool.rate or pool.purchase_price for pool in config.pools)
        for config in configs
    ) or any(layer.name not in (BUNDLED, REFRESHED, LIVE) for each in catalogs for layer in each.layers)


def _catalog_used(
    inputs: Inputs, held: Infrastructure, bill: TrainingBill, savings: Sequence[Saving]
) -> CatalogUsed:
    catalog = inputs.catalog
    sheets = [row.components + row.components_before for row in held.resources]
    lines = set[Component]().union(*sheets, *[pool.at_max for pool in held.pools])
    used = {(line.layer, line.source) for line in lines}
    cited = [source for _, source in used] + [
        each.source for each in (bill.total.usage if bill.total else ())
    ]
    cited += [each.rate.source for each in bill.workloads if each.rate]
    cited += [each.working for each in savings if each.code not in inputs.config.silence]
    layers = sorted({layer for layer, _ in used})
    credited = dict(sorted(catalog.credits(cited).items()))
    return CatalogUsed(catalog.as_of, layers, credited, _has_private_rates(inputs))
