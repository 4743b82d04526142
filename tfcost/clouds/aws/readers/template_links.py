"""Follows a group to its launch template: by value, by reference, through the HCL, or by elimination."""

from collections import Counter
from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from tfcost.clouds.aws.readers import readers
from tfcost.clouds.aws.readers.instance_settings import TEMPLATE
from tfcost.clouds.aws.readers.launch_templates import TEMPLATES
from tfcost.clouds.aws.readers.template_versions import at_version, newest
from tfcost.clouds.aws.regions import stated_region
from tfcost.inventory.attributes import Block, Unresolved
from tfcost.inventory.links import Link, ResourceIndex
from tfcost.inventory.model import UnpricedReason
from tfcost.inventory.pools import Machine
from tfcost.inventory.reader import ReaderContext, TemplateRef
from tfcost.plan.addresses import split_key, split_module, without_keys
from tfcost.plan.model import Resource

_KINDS = (*TEMPLATES, f"data.{TEMPLATE}")
_MOST_DATA_SOURCES = 5
_WIDE_LINK = 100  # templates; tracing this many for each group would take quadratic time


class _Elimination(Struct):
    nearby: dict[str, Resource]  # by the address of a group whose link is lost
    left: list[Resource]  # the candidates for every other such group


class _Choice(Struct):
    """As much of a group's candidates as it takes to tell whether they differ."""

    differing: list[Resource]  # up to two that cost different amounts
    types: set[str | None]


def template_machine(reading: ReaderContext, ref: TemplateRef, *, typed: bool = False) -> Machine:
    """What `ref` launches, or a Machine that says why not. A `typed` group overrides the template's type."""
    side = reading.side
    link = _follow(side, ref)
    if link.target:
        return at_version(reading, ref, link.target)
    if not (link.lost or link.targets):
        where = "is outside the plan" if link.outside else "is not named"
        return _opaque(f"its launch template {where}")
    declared = side.by_address.get(reading.settings.launch_template or "")
    if declared and declared.type in TEMPLATES:
        return at_version(reading, ref, declared)
    elimination = side.remember("elimination", lambda: _eliminate(side)) if link.lost else None
    if elimination and (nearby := elimination.nearby.get(reading.resource.address)):
        return _among(reading, ref, _choose(reading, [nearby], typed), typed)
    view = (reading.region, typed, id(reading.settings))
    # Keeping the link beside what is remembered of it keeps its id its own.
    by_key, _ = side.remember(("keys", id(link)), lambda: (_by_key(link.targets), link))
    if len(same_key := by_key.get(reading.resource.key, [])) == 1:
        choice = _choose(reading, same_key, typed)
    else:
        choice = side.remember(("choice", id(link), view), lambda: _choose(reading, link.targets, typed))
    if elimination:
        left = side.remember(("left", view), lambda: _choose(reading, elimination.left, typed))
        differing = _choose(reading, [*choice.differing, *left.differing], typed).differing
        choice = _Choice(differing, choice.types | left.types)
    return _among(reading, ref, choice, typed)


def first_template(reading: ReaderContext, block: Block, *, typed: bool = False) -> Machine | None:
    """None if `block` has no `launch_template`."""
    try:
        found = block.block("launch_template")
    except Unresolved as error:
        reading.gaps.append(error.gap)
        return _opaque(error.gap.reason)
    return template_machine(reading, TemplateRef(found), typed=typed) if found else None


def _templates(side: ResourceIndex) -> list[Resource]:
    return [template for kind in TEMPLATES for template in side.of_type(kind)]


def _by_key(templates: Iterable[Resource]) -> dict[str | int | None, list[Resource]]:
    found: dict[str | int | None, list[Resource]] = {}
    for template in templates:
        if isinstance(template.key, str):
            found.setdefault(template.key, []).append(template)
    return found


def _follow(side: ResourceIndex, ref: TemplateRef) -> Link:
    """Instances of one group that each mention a whole large set of templates share one answer."""
    block, resource = ref.block, ref.block.resource
    is_stated = any(isinstance((block.values or {}).get(key), str) for key in (ref.id_key, ref.name_key))
    if is_stated or resource.key is None:
        return _follow_alone(side, ref)
    shared: dict[object, Link] = side.remember("wide links", dict)
    place = (split_key(resource.address)[0], block.path)
    link = shared.get(place) or _follow_alone(side, ref)
    if len(link.targets) > _WIDE_LINK:
        shared[place] = link
    return link


def _follow_alone(side: ResourceIndex, ref: TemplateRef, depth: int = 0) -> Link:
    by_id = Link()
    if ref.block.peek(ref.id_key) != "unknown":  # what a new group gets when it names its template
        by_id = side.link(ref.block, ref.id_key, _KINDS, ("id", "launch_template_id"))
    link = by_id
    if by_id.target is None and ref.name_key:
        by_name = side.link(ref.block, ref.name_key, _KINDS, ("name", "launch_template_name"))
        if by_name.target or by_name.outside or not (by_id.outside or by_id.targets or by_id.lost):
            link = by_name
    found = link.target
    if (
        found
        and side.kind(found) not in TEMPLATES
        and not isinstance(found.values.get("latest_version"), int)
    ):
        # A data source that is read during apply holds only what it asks for.
        if depth == _MOST_DATA_SOURCES:
            return Link(outside=True)
        inner = _follow_alone(side, TemplateRef(Block(found, {}, found.values)), depth + 1)
        return inner if inner.target is not found and (inner.targets or inner.lost) else Link(outside=True)
    return link


def _opaque(why: str, *gaps: UnpricedReason) -> Machine:
    assumption = f"{why}, so only a root volume is counted"
    return Machine(no_type=why, gaps=gaps, assumption=assumption, is_opaque=True)


def _choose(reading: ReaderContext, candidates: Iterable[Resource], typed: bool) -> _Choice:
    wanted = None if typed else reading.settings.instance_type
    by_cost: dict[object, Resource] = {}
    types = set()
    for template in candidates:
        region, machine = stated_region(template), newest(reading, template)
        is_elsewhere = reading.region and region and region != reading.region
        if not (is_elsewhere or (wanted and machine.instance_type not in (wanted, None))):
            types.add(machine.instance_type)
            by_cost.setdefault((typed or machine.instance_type, machine.cost_besides_type), template)
    return _Choice(list(by_cost.values())[:2], types if len(types) < 2 else {None})


def _among(reading: ReaderContext, ref: TemplateRef, choice: _Choice, typed: bool) -> Machine:
    if len(choice.differing) == 1:
        template = choice.differing[0]
        paired = f"paired by elimination with the launch template {template.address}"
        return at_version(reading, ref, template).assuming(paired)
    why = "the plan doesn't record which launch template it uses"
    if reading.settings.instance_type or not choice.differing:
        return _opaque(why)
    reason = f"{why}, and the candidates cost different amounts (the HCL, through --source, would tell)"
    shared_type = next(iter(choice.types)) if len(choice.types) == 1 else None
    fix = "launch_template: <address>" if typed or shared_type else "instance_type: <type>"
    return replace(_opaque(reason, UnpricedReason(reason, fix)), instance_type=shared_type)


def _eliminate(side: ResourceIndex) -> _Elimination:
    claimed: set[str] = set()
    lost: Counter[Resource] = Counter()
    for group, link in _all_links(side):
        if link.lost:
            lost[group] += 1
        elif link.target:
            claimed.add(link.target.address)
    used = [each for each in _templates(side) if side.is_used(each)]
    any_unclaimed = any(each.address not in claimed for each in used)
    nearby = {}
    for group, links in lost.items():
        near = [each for kind in TEMPLATES if (each := side.only_nearby(group, kind))]
        template = near[0] if len(near) == 1 else None
        is_free = template and side.is_used(template) and template.address not in claimed
        if template and ((is_free and links == 1) or not any_unclaimed):
            nearby[group.address] = template
    claimed.update(template.address for template in nearby.values())
    handed = _handed_in(side, [group for group, n in lost.items() if n == 1 and group.address not in nearby])
    claimed.update(template.address for template in handed.values())
    nearby |= handed
    unclaimed = [each for each in used if each.address not in claimed]
    unpaired = [group for group in lost if group.address not in nearby]
    if len(unclaimed) >= len({without_keys(group.address) for group in unpaired}):
        return _Elimination(nearby, unclaimed)
    return _Elimination(nearby, _within_reach(side, unpaired, claimed) or used)


def _handed_in(side: ResourceIndex, groups: list[Resource]) -> dict[str, Resource]:
    """The only template that a group's module is given, if it makes none of its own.

    Where the module is also given a local, which may hold another, no second group may be given the same one.
    """
    makers = set()
    for template in _templates(side):
        module = template.module
        while module and module not in makers:
            makers.add(module)
            module = split_module(module)[0]
    given: dict[str, Link] = {}
    wide = set()
    for group in groups:
        call = without_keys(group.module)
        if group.module not in makers and call not in wide and (handed := group.handed_to_module()):
            given[group.address] = side.traced(handed, TEMPLATES)
            if len(handed.sources) > _WIDE_LINK:
                wide.add(call)
    takers = Counter(target for link in given.values() for target in link.targets)
    return {
        address: link.targets[0]
        for address, link in given.items()
        if len(link.targets) == 1 and (not link.lost or takers[link.targets[0]] == 1)
    }


def _within_reach(side: ResourceIndex, groups: list[Resource], claimed: set[str]) -> list[Resource]:
    """With more groups than unclaimed templates, some may share a claimed one or use one that seems unused.

    A plan doesn't mark a template as used when it is handed on through `each.value`. One that a repeated
    module made for its own group is left out.
    """
    is_repeated = any("[" in group.address for group in groups)
    modules = {group.module for group in groups}
    return [
        each
        for each in _templates(side)
        if (is_repeated or side.is_used(each))
        and not (each.address in claimed and each.module.endswith("]") and each.module not in modules)
    ]


def _all_links(side: ResourceIndex) -> list[tuple[Resource, Link]]:
    links = []
    for kind, reader in readers().items():
        for group in side.of_type(kind) if reader.templates else ():
            try:
                refs = list(reader.templates(Block(group, {}, group.values))) if reader.templates else []
            except Unresolved:
                continue
            links += [(group, _follow(side, ref)) for ref in refs]
    return links
