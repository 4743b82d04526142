"""A resource in `terraform show -json`. Its marks are decoded only if something asks for them."""

from collections.abc import Callable, Iterator, Sequence, Set
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Raw, Struct

from tfcost.base.notices import Notice
from tfcost.plan.addresses import split_key
from tfcost.plan.faults import damaged
from tfcost.plan.json.configuration import (
    OMITTED,
    Configuration,
    Declaration,
    Expression,
    Unwritten,
    mentions_by_path,
    written,
)
from tfcost.plan.json.pending import Pending
from tfcost.plan.json.references import References, ReferenceScope
from tfcost.plan.model import (
    AttributePath,
    KnownClouds,
    ModuleUse,
    ReadOptions,
    Resource,
    Unknown,
    facts_of,
    value_at,
)
from tfcost.plan.secrets import Secrets, holds_secret
from tfcost.plan.source import HclSource

NULL = Raw(b"null")
_UNRECORDED = Unknown(lost=True, maybe_unset=True)
_SET = Unknown(lost=True)


class Entry(Struct, gc=False, kw_only=True):
    """What a plan's changes and a state's resources have in common."""

    address: str
    type: str
    mode: str = "managed"
    index: str | int | None = None
    provider_name: str = ""


class Origins:
    """What a plan, and the HCL beside it, record about where values come from. Each part loads on need."""

    def __init__(
        self,
        name: str,
        read_configuration: Callable[[], Configuration],
        source: Path | None,
        secrets: Secrets,
        clouds: KnownClouds,
    ) -> None:
        self.name, self.secrets, self.clouds = name, secrets, clouds
        self.resources: list[Resource] = []
        self.relevant: list[tuple[str, AttributePath]] = []  # as in Pending
        self.notices: list[Notice] = []
        self._read_configuration = read_configuration
        self.decode = lru_cache(maxsize=256)(self._decode)  # copies often have the same text
        self.source = HclSource(
            source, self.notices, ReadOptions(clouds), self._waiting, lambda: self.configuration.variables
        )

    def _waiting(self) -> Iterator[Resource]:
        return (each for each in self.resources if isinstance(each, JsonResource) and each.waits_for_apply())

    @cached_property
    def pending(self) -> Pending:
        return Pending(self.configuration, self.resources, self.relevant)

    @cached_property
    def may_generate_any(self) -> bool:
        return bool(self.source.files or self.pending.modules_with_loose_values)

    @cached_property
    def configuration(self) -> Configuration:
        return self._read_configuration()

    @cached_property
    def references(self) -> References:
        return References(self.configuration, self.resources)

    def _decode(self, text: bytes) -> Any:
        try:
            return msgspec.json.decode(text)
        except (msgspec.MsgspecError, RecursionError, UnicodeDecodeError) as error:
            raise damaged(self.name, error) from None


class JsonResource(Resource):
    """`unknown` is the plan's `after_unknown`, and None for a resource in a state, where all is known.

    `sensitive` has the marks of both sides, since a change that drops a mark doesn't make the value public.
    """

    __slots__ = ("_declared", "_marks", "_origins", "_sensitive", "_unknown")

    def __init__(
        self,
        origins: Origins,
        entry: Entry,
        module: str,
        values: Raw,
        sensitive: tuple[Raw, ...],
        unknown: Raw | None = None,
    ) -> None:
        decoded = origins.decode(bytes(values))
        self.address, self.type, self.module, self.key = entry.address, entry.type, module, entry.index
        self.provider = entry.provider_name.rpartition("/")[2] or entry.type.partition("_")[0]
        self.values = decoded if isinstance(decoded, dict) else {}
        self.may_hold_secrets = b"true" in b"".join(sensitive) or bool(origins.secrets)
        self._origins, self._sensitive, self._unknown = origins, sensitive, unknown
        self._declared: Declaration | None = None
        self._marks: list[Any] | None = None

    def _declaration(self) -> Declaration | None:
        self._declared = self._declared or self._origins.configuration.declaration(self.address)
        return self._declared

    def explain(self, path: AttributePath) -> Unknown | None:
        if self._unknown is None:
            return None
        declaration = self._declared or self._declaration()
        if declaration is None:
            return _UNRECORDED if self.hides_blocks(path) else None
        if len(path) == 1:
            if (expression := declaration.expressions.get(str(path[0]))) is None:
                return None
            if type(expression) is dict:
                return self._trace(expression, declaration, path)
        candidates = written(declaration.expressions, self.values, path)
        if candidates is OMITTED:
            return None
        if len(candidates) == 1:
            return self._trace(candidates[0], declaration, path)
        answers = [self._trace(each, declaration, path) for each in candidates]
        unknowns = [answer for answer in answers if answer]
        if not unknowns:
            return None
        sources = tuple(dict.fromkeys(source for each in unknowns for source in each.sources))
        maybe_unset = all(each.maybe_unset for each in unknowns) or len(unknowns) < len(answers)
        return Unknown(sources, any(each.lost for each in unknowns), maybe_unset)

    def leaves_out(self, path: AttributePath, names: Set[str]) -> bool:
        if self._unknown is None:
            return True
        declaration = self._declared or self._declaration()
        if declaration is None or (self._origins.may_generate_any and any(map(self.may_generate, names))):
            return False
        block, *others = written(declaration.expressions, self.values, path)
        if others or type(block) is not dict:
            return False
        return names.isdisjoint(block) and "references" not in block and "constant_value" not in block

    def _trace(self, candidate: Any, declaration: Declaration, path: AttributePath) -> Unknown | None:
        if candidate is Unwritten.OMITTED:
            return None
        if isinstance(candidate, Unwritten):
            hidden = _SET if candidate is Unwritten.BLOCKS else _UNRECORDED
            return hidden if self.hides_blocks(path) else None
        references = self._origins.references
        is_own = self.key is not None and references.varies_by_instance(candidate)
        key = split_key(self.address)[1] if is_own else ""  # with none, instances share the answer
        return references.trace(candidate, ReferenceScope(self.module, key, declaration.for_each_expression))

    def settle(self, path: AttributePath, unknown: Unknown) -> Any:
        closer = self._origins.source.settle(self, path, unknown)
        if closer is not unknown:
            return closer
        pending, declaration = self._origins.pending, self._declaration()
        candidates = written(declaration.expressions, self.values, path) if declaration else []
        is_set = (
            pending.is_carried(unknown)
            or self._stays_if_left_out(path)
            or any(
                pending.is_named_in(each, unknown, self.module) for each in candidates if type(each) is dict
            )
            or (unknown.lost and self._may_take_loose_value(path, candidates))
        )
        return Unknown(unknown.sources, unknown.lost) if is_set else unknown

    def _stays_if_left_out(self, path: AttributePath) -> bool:
        """An update keeps what the cloud chose for an argument that is left out, so an unknown one is set."""
        is_update = facts_of(self._origins.clouds, self.provider).keeps_defaults and isinstance(
            self.values.get("id"), str
        )
        return is_update and len(path) == 1 and self.hides_blocks(path)

    def _may_take_loose_value(
        self, path: AttributePath, candidates: Sequence[Expression | Unwritten]
    ) -> bool:
        """Dozens of blocks are computed, so of those that show no sign of being written only disks count."""
        is_written = any(type(each) is dict for each in candidates) or path[0] in self.values
        may_be_disks = str(path[0]).endswith(facts_of(self._origins.clouds, self.type).disk_blocks)
        return (is_written or may_be_disks) and self._origins.pending.is_loose_in(self.module)

    def why_unknown(self, value: Any) -> str:
        origins = self._origins
        is_inferred = (value is None or self.may_be_left_out(value)) and not origins.source.resources
        if is_inferred and origins.pending.is_loose_in(self.module):
            return "may take a value that is not known before apply (the HCL, through --source, would tell)"
        return super().why_unknown(value)

    def may_generate(self, name: str) -> bool:
        origins = self._origins
        if self._unknown is None or not origins.may_generate_any:
            return False
        return origins.source.may_generate(self, name) or origins.pending.is_loose_in(self.module)

    def waits_for_apply(self) -> bool:
        return self._unknown is not None and b"true" in bytes(self._unknown)

    def explain_from_source(self, path: AttributePath, unknown: Unknown) -> Unknown | None:
        return self._origins.source.explain(self, path, unknown)

    def blocks_from_source(self, path: AttributePath) -> tuple[Resource, list[dict[str, Any]]] | None:
        return self._origins.source.blocks(self, path) if self.hides_blocks(path) else None

    def value_from_source(self, path: AttributePath) -> Any:
        if self._unknown is None:  # the HCL describes only the side after the change
            return super().value_from_source(path)
        return self._origins.source.value(self, path)

    def mentions(self) -> dict[str, list[str]]:
        return mentions_by_path(declaration.expressions) if (declaration := self._declaration()) else {}

    def module_uses(self) -> list[ModuleUse]:
        return self._origins.configuration.uses(self.module)

    def handed_to_module(self) -> Unknown | None:
        return self._origins.references.handed_to(self.module) if self.module else None

    def hides_blocks(self, path: AttributePath) -> bool:
        return self._unknown is not None and _is_marked(self._origins.decode(bytes(self._unknown)), path)

    def is_sensitive(self, path: AttributePath) -> bool:
        if self._marks is None:  # few resources have any, so few are decoded
            self._marks = [self._origins.decode(e) for e in map(bytes, self._sensitive) if b"true" in e]
        if self._marks and any(_is_marked_in_any_order(tree, path) for tree in self._marks):
            return True
        secrets = self._origins.secrets
        return bool(secrets) and holds_secret(value_at(self.values, path), secrets)

    def provider_region(self) -> str | None:
        declaration = self._declaration()
        if region := self._origins.configuration.provider_region(declaration, self.provider):
            return region
        twin = self._origins.source.resources.get(self.address)
        return twin.provider_region() if twin else None

    def provider_settings(self) -> dict[str, Any]:
        twin, declaration = self._origins.source.resources.get(self.address), self._declaration()
        if twin and (settings := twin.provider_settings()):
            return settings
        configuration = self._origins.configuration
        return self._recorded(*configuration.provider_arguments(declaration)) if declaration else {}

    def _recorded(self, block: dict[str, Any], module: str) -> dict[str, Any]:
        values: dict[str, Any] = {}
        for name, given in block.items():
            if isinstance(given, list):
                values[name] = [self._recorded(each, module) for each in given if isinstance(each, dict)]
            elif isinstance(given, dict):
                values[name] = self._origins.configuration.constant(given, module)
                if values[name] is None:
                    values[name] = self._origins.references.trace(given, ReferenceScope(module))
        return values


def _is_marked_in_any_order(tree: Any, path: AttributePath) -> bool:
    """The two sides order a set's items differently, so a mark on one item counts for each."""
    if isinstance(tree, list):
        return any(_is_marked_in_any_order(each, path[1:]) for each in tree)
    if isinstance(tree, dict) and path:
        return _is_marked_in_any_order(tree.get(path[0]), path[1:])
    return tree is True


def _is_marked(tree: Any, path: AttributePath) -> bool:
    """These trees also hold false, [] and [{}], so only `true` counts."""
    for step in path:
        if isinstance(tree, dict):
            tree = tree.get(step)
        elif isinstance(tree, list) and isinstance(step, int) and step < len(tree):
            tree = tree[step]
        else:
            break
    return tree is True
