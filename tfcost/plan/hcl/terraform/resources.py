"""Evaluated resource instances, in the shape that a plan gives them."""

from collections.abc import Callable, Iterator, Set
from fractions import Fraction
from typing import Any

from msgspec.structs import replace

from tfcost.plan.addresses import inside
from tfcost.plan.hcl.language.limits import MAX_NESTING, PastLimit, allow_string, spend
from tfcost.plan.hcl.language.syntax import Body, references_in
from tfcost.plan.hcl.language.values import (
    PRIVATE,
    Identifier,
    LazyObject,
    Mark,
    Marked,
    UnknownLines,
    WhyUnknown,
    bare,
)
from tfcost.plan.hcl.terraform.blocks import BlockValue
from tfcost.plan.hcl.terraform.declarations import local_source
from tfcost.plan.hcl.terraform.derivation import Derivations
from tfcost.plan.hcl.terraform.modules import Module
from tfcost.plan.hcl.terraform.project import TerraformProject, project_of
from tfcost.plan.hcl.terraform.providers import provider_of
from tfcost.plan.hcl.terraform.repetition import InstanceKey
from tfcost.plan.model import AttributePath, ModuleUse, PartlyKnown, Resource, Unknown, facts_of, value_at

_Marks = dict[AttributePath, Mark]
_LABEL_WORDS = frozenset({"tags", "tag", "labels"})


class HclResource(Resource):
    """What makes a value unknown is reported only once something needs that value, and so asks why."""

    __slots__ = ("copied", "copies", "holder", "instance", "marks", "place", "project", "settings")
    instance: BlockValue
    copied: tuple[str, str] | None  # the folder that it was read from, and the one that this stands for
    holder: Module
    copies: Callable[[int], dict[str, int]]  # by address with no key, for a number of zones
    marks: _Marks
    place: str
    project: TerraformProject
    settings: dict[str, Any]

    def declared_at(self) -> str:
        return self._shown(self.place)

    def derivation(self, name: str) -> object:
        return Derivations(self.holder.reading).of_argument(self.instance, name)

    def was_copied(self, copy: str, original: str) -> None:
        self.copied = (copy, original)

    def as_checked_out(self, text: str) -> str:
        return text.replace(*self.copied) if self.copied else text

    def _shown(self, text: str) -> str:
        return text.replace(f"{self.copied[0]}/", "") if self.copied else text

    def mentions(self) -> dict[str, list[str]]:
        return _mentions(self.instance.block.body)

    def module_uses(self) -> list[ModuleUse]:
        return _uses(self.holder)

    def copies_with_zones(self, zones: int) -> int | None:
        sources = self.values["count"].sources
        zones_source = facts_of(self.project.clouds, self.type).zones_data_source
        is_zonal = any(f"data.{zones_source}." in each for each in sources)
        return self.copies(zones).get(self.address) if is_zonal else None

    def leaves_out(self, path: AttributePath, names: Set[str]) -> bool:
        return True

    def may_be_left_out(self, value: object) -> bool:
        return False  # in HCL, what is left out is simply not there

    def is_sensitive(self, path: AttributePath) -> bool:
        return any(self.marks.get(path[:length], Mark(0)) & PRIVATE for length in range(1, len(path) + 1))

    def why_unknown(self, value: Any) -> str:
        causes = self._report(value)
        return (
            f"is not known, because {self._shown(causes[0].message)}"
            if causes
            else super().why_unknown(value)
        )

    def provider_region(self) -> str | None:
        region = self.settings.get("region")
        self._report(self.values.get("region") or region)
        return region if isinstance(region, str) and region else None

    def provider_settings(self) -> dict[str, Any]:
        return self.settings

    def _report(self, value: Any) -> list[WhyUnknown]:
        unknowns = [
            each for each in (value if isinstance(value, list) else [value]) if isinstance(each, Unknown)
        ]
        causes = [cause for each in unknowns for cause in each.causes if isinstance(cause, WhyUnknown)]
        for cause in causes:
            self.project.note(cause.notice())
        return causes


def _mentions(body: Body, prefix: str = "") -> dict[str, list[str]]:
    found = {prefix + name: references_in(node) for name, node in body.attributes.items()}
    for block in body.blocks:
        for path, named in _mentions(block.body, f"{prefix}{block.type}.").items():
            found.setdefault(path, []).extend(named)
    return found


def _uses(module: Module) -> list[ModuleUse]:
    def variable(name: str) -> Any:
        return bare(module.memo.get(("variable", name)))

    if not (caller := module.caller):
        return []
    use = ModuleUse(module.address, bool(local_source(caller.block)), _mentions(caller.block.body), variable)
    return [*_uses(caller.module), use]


def modules_under(module: Module) -> Iterator[Module]:
    yield module
    for name in module.declared.of("module"):
        calls = module.instances("module", name)
        for child in calls.by_key.values() if calls else ():
            yield from modules_under(child)


def resources_in(modules: list[Module], kind: str) -> Iterator[HclResource]:
    settings: dict[BlockValue | None, dict[str, Any]] = {None: {}}
    for module in modules:
        for name, block in module.declared.of(kind).items():
            spend()
            if instances := module.instances(kind, name):
                try:
                    for key, instance in instances.by_key.items():
                        resource = _resource(instance, instances.repetition.shown(key), module, settings)
                        if instances.repetition.unknown:
                            resource.values["count"] = instances.repetition.unknown
                        yield resource
                except PastLimit as error:
                    raise error.at(block.place) from None


def count_instances(root: Module) -> dict[str, int]:
    """Of each resource block whose number is known, by its address. No argument is evaluated for this."""
    return {
        inside(module.address, name): len(instances.by_key)
        for module in modules_under(root)
        for name in module.declared.of("resource")
        if (instances := module.instances("resource", name)) and not instances.repetition.unknown
    }


def _resource(
    instance: BlockValue, key: InstanceKey, module: Module, settings: dict[BlockValue | None, dict[str, Any]]
) -> HclResource:
    values, marks = _evaluated(instance)
    type, provider = provider_of(instance, module)
    if provider and provider not in settings:
        settings[provider] = _evaluated(provider)[0]
    resource = HclResource(
        instance.address, instance.block.labels[0], values, module=module.address, key=key, provider=type
    )
    resource.marks, resource.project, resource.settings = marks, module.reading.project, settings[provider]
    resource.place, resource.instance, resource.holder = instance.block.place, instance, module
    resource.copied = None
    return resource


def _evaluated(block: BlockValue) -> tuple[dict[str, Any], _Marks]:
    marks: _Marks = {}
    values = _block(block, (), marks)
    for path in marks:
        if Mark.WORKSPACE in marks[path] and not _only_names_workspace(path, value_at(values, path)):
            project_of(block.scope).note_workspace(block.block.place)
    return values, marks


def _only_names_workspace(path: AttributePath, value: Any) -> bool:
    """A name or a tag with the workspace in it costs the same in any workspace."""
    text = value.text if isinstance(value, PartlyKnown) else value
    is_label = any(not _LABEL_WORDS.isdisjoint(str(step).split("_")) for step in path)
    return is_label or (isinstance(text, str) and "default" in text and "\n" not in text)


def _block(block: BlockValue, path: AttributePath, marks: _Marks) -> dict[str, Any]:
    written = block.block.body.attributes
    return {
        name: _plain(block.argument(name), (*path, name), marks, is_block=name not in written)
        for name in block.argument_names()
    }


def _plain(value: Any, path: AttributePath, marks: _Marks, *, is_block: bool = False) -> Any:
    spend(1 + len(path) // 8)
    if len(path) > 2 * MAX_NESTING:  # a block is a list and a mapping
        raise PastLimit(f"{MAX_NESTING} levels of nesting")
    if isinstance(value, Marked):
        marks[path], value = value.marks, value.value
    if isinstance(value, BlockValue) and is_block:
        return _block(value, path, marks)
    if isinstance(value, LazyObject):
        value = value.whole()
    if isinstance(value, list):
        return [_plain(item, (*path, at), marks, is_block=is_block) for at, item in enumerate(value)]
    if isinstance(value, dict):
        return {_encodable(key): _plain(item, (*path, key), marks) for key, item in value.items()}
    if isinstance(value, Identifier | UnknownLines):
        return Unknown(value.sources, value.lost, value.maybe_unset, value.causes)
    if isinstance(value, PartlyKnown):
        return replace(value, text=_encodable(value.text))
    if isinstance(value, str):
        return _encodable(value)
    return float(value) if isinstance(value, Fraction) else value


def _encodable(text: str) -> str:
    """JSON escapes, file names and the environment can all yield half of a surrogate pair."""
    if text.isascii():
        return text
    allow_string(len(text))
    return text.encode(errors="replace").decode()
