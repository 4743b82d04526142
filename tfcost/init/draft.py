"""Fits a first config to a report of the plan, made with no config."""

import re
import sys
from collections import Counter
from collections.abc import Callable, Sequence
from decimal import Decimal
from functools import partial
from typing import Any

import yaml
from msgspec import Struct

from tfcost.base.errors import TfcostError
from tfcost.base.quantities import counted, dollars
from tfcost.base.terminal import printable
from tfcost.config.load import load, parse_document
from tfcost.config.model import LONGEST_PATTERN, Config
from tfcost.config.work import HELPER_KEYS, WorkKeys
from tfcost.config.workloads import Workload
from tfcost.gate.accepted import entry_for, may_be_accepted
from tfcost.init.workload import Drafted
from tfcost.pricing.model import PricedState
from tfcost.render.snippet import config_block
from tfcost.render.templating import Filters, fill
from tfcost.report.model import Infrastructure, Report

# What `estimate` would make of the plan under a config. None if there is no plan.
_Estimate = Callable[[Config], Report | None]
_MOST_UNSETTLED = 20
_MOST_ACCEPTED = 500  # so that the file stays within a config's limits
# A month of one g4dn.xlarge, a common small GPU node, is $384 at us-east-1's $0.526 an hour (September 2026).
_STEP = Decimal(350)
_ROUND_TO = Decimal(10)
_LENGTHS = ("seq_len", "response_tokens", "max_response_tokens")


class Growth(Struct, frozen=True):
    step: Decimal = _STEP  # what any one change may add
    # For `monthly` or `monthly_max`, where the plan adds more than a step: the increase, and the whole.
    room: dict[str, tuple[Decimal, Decimal]] = {}


class Surveyed(Struct, frozen=True):
    """The plan, priced with no config."""

    after: PricedState
    held: Infrastructure
    is_hcl: bool  # so its changes are judged against a base

    @property
    def most_alike_gpus(self) -> int:
        """The GPUs of the commonest type, as they stand or else at full scale."""
        by_device: Counter[str | None] = Counter()
        for each in self.after.pools:
            by_device[each.device] += int(each.devices_each * (each.pool.count or each.pool.max or 0))
        return max([1, *by_device.values()])


def draft_config(
    plan: Surveyed | None,
    workload: Drafted,
    given: dict[str, str],
    estimate: _Estimate,
    stacks: Sequence[dict[str, Any]] = (),
) -> tuple[str, list[str]]:
    """The file's text, and what is left for the user to do. `given` holds region, lifetime and budget."""
    held = plan.held if plan else None
    accepted = _accepted(plan) if plan else {}
    to_settle = _to_settle(held, accepted) if held else []
    order = (*WorkKeys.__struct_fields__, *Workload.__struct_fields__)
    keys = {key: workload.keys[key] for key in order if key in workload.keys}
    lacks = _lacks(keys)
    if lacks and given["budget"]:  # left out of the file, the workload would pass any budget
        cause = f"the workload can't be held to a budget without {' and '.join(lacks.values())}"
        raise TfcostError(
            cause, fix="Give the flag of that name if there is one, or leave out --budget and fill it in."
        )
    already_runs = bool(held and held.before.gpus)
    filters: Filters = {"yaml": _as_yaml, "printable": printable}
    write = partial(
        fill,
        "tfcost.yaml.j2",
        filters,
        summary=_summary(held) if held else None,
        workload=keys,
        remarks=workload.remarks,
        lacks=lacks,
        already_runs=already_runs,
        accepted=list(accepted.values()),
        to_settle=to_settle,
        stacks=stacks,
        **given,
    )
    growth = _growth_limits(held) if held else Growth()
    if lacks:  # what is given must be right, though it is written as a comment
        filled = {"tokens": keys.get("tokens") or 1} | {key: 1 for key in _LENGTHS if key in lacks}
        _loaded(write(growth=growth, lacks={}, workload=keys | filled))
    is_blocked = _is_blocked(estimate(_loaded(write(growth=growth)))) and not to_settle
    # Room would only weaken the limits, or bring a ceiling that blocks every change until a gap is filled.
    if is_blocked or (to_settle and plan and plan.is_hcl):
        growth = Growth(growth.step)
    left = [
        f"Give the workload's {' and '.join(lacks.values())}, and remove its #s." if lacks else "",
        "" if given["lifetime"] or already_runs else "Replace the placeholder under `cluster`.",
        "" if given["budget"] else "Set `total` under `budget`.",
        "Check that each entry under `stacks` is an environment that you run." if stacks else "",
        "Lower the limits on increases once all of this is running." if growth.room else "",
        "Fill in the lines at the end, which settle what is unpriced." if to_settle else "",
        "This input doesn't pass the limits on growth; `tfcost estimate` says why." if is_blocked else "",
    ]
    return write(growth=growth), list(filter(None, left))


def _growth_limits(held: Infrastructure) -> Growth:
    """Room for the plan to pass would let each later change add as much, so it comes with a ceiling."""
    nodes = [pool.monthly_max / pool.max for pool in held.pools if pool.device and pool.max]
    step = min([_STEP, *(_floored(each - 1) for each in nodes if each > _ROUND_TO + 1)])
    sums = {
        "monthly": (held.change.monthly, held.after.monthly),
        "monthly_max": (held.change.monthly_max, held.after.monthly_max),
    }
    room = {
        name: (_floored(added + step), _floored(whole + step))
        for name, (added, whole) in sums.items()
        if added > step
    }
    return Growth(step, room)


def _floored(amount: Decimal) -> Decimal:
    return amount // _ROUND_TO * _ROUND_TO


def _lacks(keys: dict[str, Any]) -> dict[str, str]:
    """By the key that marks each gap, what would fill it. An empty `params` is a model of unknown size."""
    lacks = {key: f"`{key}`" for key in (*HELPER_KEYS, *_LENGTHS) if key in keys and not keys[key]}
    if keys and not any(map(keys.get, ("tokens", "steps", "examples"))):
        size = "examples" if "examples" in keys else "tokens"
        lacks[size] = f"`{size}`"
    if keys and not (keys.get("throughput") or keys.get("params", keys.get("model"))):
        lacks["params"] = "`model`, `params` or `throughput`"
    return lacks


def _loaded(text: str) -> Config:
    try:
        return load(parse_document(text, "the new config"))
    except TfcostError as error:
        key = error.place.rpartition(": ")[2]
        raise TfcostError(error.cause, fix=error.fix, place=key) from None


def _is_blocked(report: Report | None) -> bool:
    checks = report.gate.checks if report else []
    return any(each.name.startswith("monthly") and each.outcome in ("fail", "unjudged") for each in checks)


def _accepted(plan: Surveyed) -> dict[str, str]:
    """Entries by address. Where a size or a region would price it, that is better supplied than accepted."""
    fit = {
        item.address
        for item in plan.after.items
        if may_be_accepted(item)
        and all(not (gap.keys or gap.top_level or gap.is_purchase) for gap in item.gaps)
    }
    entries = [
        (row.address, entry_for(row.address, row.fingerprint))
        for row in plan.held.resources
        if row.address in fit and row.fingerprint
    ]
    usable = [each for each in entries if len(each[1]) <= LONGEST_PATTERN and each[1].isprintable()]
    return dict(usable[:_MOST_ACCEPTED])


def _to_settle(held: Infrastructure, accepted: dict[str, str]) -> list[str]:
    rows = [
        row
        for row in held.resources
        if row.unpriced and row.action != "delete" and row.address not in accepted
    ]
    return config_block(gap.config for row in rows[:_MOST_UNSETTLED] for gap in row.unpriced)


def _summary(held: Infrastructure) -> str:
    devices = ", ".join(sorted({pool.device for pool in held.pools if pool.device}))
    hardware = (
        f", with up to {counted(held.after.gpus_max, 'GPU')} ({devices})" if held.after.gpus_max else ""
    )
    floor = "at least " if any(row.unpriced for row in held.resources) else ""
    return f"{floor}{dollars(held.after.monthly)} a month{hardware}"


def _as_yaml(value: Any) -> str:
    if isinstance(value, dict):
        return f"{{{', '.join(f'{key}: {_as_yaml(each)}' for key, each in value.items())}}}"
    if isinstance(value, tuple):
        return f"[{', '.join(map(_as_yaml, value))}]"
    if isinstance(value, bool):
        return str(value).lower()
    text = f"{value:f}" if isinstance(value, Decimal) else str(value)
    if re.fullmatch(r"[\w$][\w./%@-]*", text, re.ASCII) and text.lower() != "null":
        return text
    return yaml.safe_dump(text, default_style='"', width=sys.maxsize).rstrip("\n")
