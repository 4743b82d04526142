"""The JSON that `terraform show -json` and `tofu show -json` print, for a plan or a state."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import Raw, Struct

from tfcost.base import codes
from tfcost.base.errors import TfcostError
from tfcost.base.notices import Notice
from tfcost.plan.addresses import deposed
from tfcost.plan.faults import DEFERRED, ERRORED, check_count, damaged, empty_state
from tfcost.plan.json.configuration import Configuration, Recorded
from tfcost.plan.json.resource import NULL, Entry, JsonResource, Origins
from tfcost.plan.model import Action, Change, KnownClouds, Resource, Stack
from tfcost.plan.secrets import Secrets, secrets_of, without_secrets

_T = TypeVar("_T")
_ACTIONS: dict[tuple[str, ...], Action] = {
    ("no-op",): "no-op",
    ("create",): "create",
    ("update",): "update",
    ("delete",): "delete",
    ("forget",): "forget",
    ("delete", "create"): "replace",
    ("create", "delete"): "replace",
}


class NotShowJson(Exception):
    """The input is JSON of some other kind."""


class _Stored(Entry, kw_only=True):
    values: Raw = NULL
    sensitive_values: Raw = NULL
    deposed_key: str = ""


class _Module(Struct):
    address: str = ""
    resources: list[_Stored] = []
    child_modules: "list[_Module]" = []


class _Values(Struct):
    root_module: _Module | None = None


class _State(Struct):
    values: _Values | None = None


class _Diff(Struct, gc=False):
    actions: tuple[str, ...]
    before: Raw = NULL
    after: Raw = NULL
    after_unknown: Raw = NULL
    before_sensitive: Raw = NULL
    after_sensitive: Raw = NULL
    importing: Raw = NULL


class _Planned(Entry, kw_only=True):
    change: _Diff
    module_address: str = ""
    previous_address: str | None = None
    deposed: str = ""


class _Relevant(Struct, gc=False):
    resource: str
    attribute: tuple[Any, ...] | None = None


class _Variable(Struct):
    value: Any = None
    sensitive: bool = False


class _Inputs(Struct):
    variables: dict[str, _Variable] = {}


class _Root(Struct):
    root_module: _Inputs | None = None


class _Document(Struct):
    format_version: str
    planned_values: Raw = NULL
    resource_changes: list[_Planned] | None = None
    prior_state: _State | None = None
    values: _Values | None = None
    configuration: Raw = NULL
    variables: Raw = NULL
    relevant_attributes: list[_Relevant] | None = None
    deferred_changes: list[Raw] | None = None
    errored: bool = False
    complete: bool | None = None


class _Header(Struct):
    format_version: Any = None


def read_document(data: bytes, name: str, source: Path | None, clouds: KnownClouds) -> Stack:
    """Raises msgspec.DecodeError unless `data` is exactly one JSON value."""
    document = _decode(data, name)
    configuration = partial(_configuration, document, name, clouds)
    origins = Origins(name, configuration, source, _secrets(document, name, clouds), clouds)
    is_plan = document.resource_changes is not None or document.planned_values != NULL
    if not is_plan and document.values is None:
        if len(data) > 100:
            raise NotShowJson
        raise empty_state(name)
    state = document.prior_state.values if document.prior_state else document.values
    stored = list(_stored(state.root_module)) if state and state.root_module else []
    planned = document.resource_changes or []
    _check_size(document, len(stored), name)

    stack = Stack("plan" if is_plan else "state", [], source=source, notices=origins.notices)
    stack.secrets = origins.secrets
    for entry in planned:
        if entry.mode == "managed":
            stack.changes += _changes(entry, origins)
        elif entry.mode == "data" and entry.change.after != NULL:
            stack.data.append(_side(entry, origins, entry.change.after, entry.change.after_unknown))
    planned_count = len(stack.changes)
    _add_untouched(stack, stored, planned, origins)
    origins.resources = [change.after for change in stack.changes if change.after] + stack.data
    if document.relevant_attributes:
        stack.used = frozenset([each.resource for each in document.relevant_attributes])
        origins.relevant = [(each.resource, each.attribute or ()) for each in document.relevant_attributes]
    _add_caveats(stack, document, origins, has_untouched=len(stack.changes) > planned_count)
    # The document is kept for its configuration. The rest is most of the memory that later steps need.
    document.resource_changes = document.prior_state = document.values = document.relevant_attributes = None
    return stack


def _decode(data: bytes, name: str) -> _Document:
    try:
        document = msgspec.json.decode(data, type=_Document)
    except (RecursionError, UnicodeDecodeError) as error:
        raise damaged(name, error) from None
    except msgspec.ValidationError as error:
        try:
            is_show_json = msgspec.json.decode(data, type=_Header).format_version is not None
        except (msgspec.ValidationError, RecursionError):
            is_show_json = False
        raise (damaged(name, error) if is_show_json else NotShowJson()) from None
    if document.format_version.partition(".")[0] not in ("0", "1"):
        raise TfcostError("has a plan format newer than 1.x", fix="Upgrade tfcost.", place=name)
    return document


def _check_size(document: _Document, stored: int, name: str) -> None:
    planned = len(document.resource_changes or ())
    check_count(max(planned, stored), name)
    if not (planned or stored) and b'"managed"' in bytes(document.planned_values):
        raise damaged(name, msgspec.ValidationError("it plans resources but has no `resource_changes`"))


def _configuration(document: _Document, name: str, clouds: KnownClouds) -> Configuration:
    recorded = _part(document.configuration, Recorded, name) or Recorded()
    try:
        return Configuration(recorded, _variables(document, name), clouds)
    except RecursionError as error:
        raise damaged(name, error) from None


def _variables(document: _Document, name: str) -> dict[str, Any]:
    given = _part(document.variables, dict[str, _Variable], name) or {}
    return {key: each.value for key, each in given.items()}


def _secrets(document: _Document, name: str, clouds: KnownClouds) -> Secrets:
    variables = _variables(document, name)
    root = _part(document.configuration, _Root, name) if variables else None
    declared = root.root_module.variables if root and root.root_module else {}
    return secrets_of(variables, {key for key, each in declared.items() if each.sensitive}, clouds)


def _part(raw: Raw, shape: type[_T], name: str) -> _T | None:
    try:
        return None if raw == NULL else msgspec.json.decode(raw, type=shape)
    except (msgspec.MsgspecError, RecursionError, UnicodeDecodeError) as error:
        raise damaged(name, error) from None


def _stored(module: _Module) -> Iterator[tuple[str, _Stored]]:
    pending = [module]
    while pending:
        module = pending.pop()
        yield from ((module.address, resource) for resource in module.resources)
        pending += reversed(module.child_modules)


def _side(entry: _Planned, origins: Origins, values: Raw, unknown: Raw | None = None) -> Resource:
    marks = entry.change.before_sensitive, entry.change.after_sensitive
    resource = JsonResource(origins, entry, entry.module_address, values, marks, unknown)
    if entry.deposed:
        resource.address = deposed(entry.address, entry.deposed)
    return resource


def _changes(entry: _Planned, origins: Origins) -> list[Change]:
    """What is forgotten leaves the state but goes on running, so it stays on both sides."""
    diff = entry.change
    if (action := _ACTIONS.get(diff.actions)) is None:
        if sorted(diff.actions) != ["create", "forget"]:
            fault = msgspec.ValidationError("a resource has an action that tfcost doesn't know")
            raise damaged(origins.name, fault)
        old, new = _side(entry, origins, diff.before), _side(entry, origins, diff.after, diff.after_unknown)
        old.address = deposed(entry.address, "and forgotten")
        return [Change("forget", old, old), Change("create", None, new)]
    before = None if action == "create" else _side(entry, origins, diff.before)
    if action == "forget" or (action == "no-op" and diff.before == diff.after):
        after = before
    else:
        after = None if action == "delete" else _side(entry, origins, diff.after, diff.after_unknown)
    moved_from = entry.previous_address and without_secrets(entry.previous_address, origins.secrets)
    return [Change(action, before, after, moved_from, diff.importing != NULL)]


def _add_untouched(
    stack: Stack, stored: list[tuple[str, _Stored]], planned: list[_Planned], origins: Origins
) -> None:
    """With -target, what was left out is only in the prior state. So are data sources read while planning."""
    if not stored:
        return
    covered = {(entry.address, entry.deposed) for entry in planned}
    for module, entry in stored:
        if (entry.address, entry.deposed_key) not in covered:
            resource = JsonResource(origins, entry, module, entry.values, (entry.sensitive_values,))
            resource.address = deposed(entry.address, entry.deposed_key)
            if entry.mode == "managed":
                stack.changes.append(Change("no-op", resource, resource))
            else:
                stack.data.append(resource)


def _add_caveats(stack: Stack, document: _Document, origins: Origins, *, has_untouched: bool) -> None:
    if document.errored:
        stack.blind_spots.append(ERRORED)
    elif document.deferred_changes:
        stack.blind_spots.append(DEFERRED)
    elif document.complete is False or (has_untouched and stack.kind == "plan" and document.complete is None):
        message = "The plan is targeted. What it leaves out is priced as it stands now."
        stack.notices.append(Notice(codes.PLAN_TARGETED, message))
    elif document.complete is None and stack.kind == "plan":
        from tfcost.plan.json.targeting import left_out

        if missing := left_out(origins, stack.changes):
            others = f" and {len(missing) - 1:,} more" if missing[1:] else ""
            message = f"The plan seems targeted: it leaves out {missing[0]}{others}, which is not priced."
            stack.notices.append(Notice(codes.PLAN_TARGETED, message))
