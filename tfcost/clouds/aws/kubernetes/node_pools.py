"""The pool that a Karpenter or EKS Auto Mode NodePool allows."""

import re
from collections.abc import Iterator
from copy import copy

from msgspec.structs import replace

from tfcost.clouds.aws.kubernetes.limits import most_nodes, read_caps
from tfcost.clouds.aws.kubernetes.node_classes import (
    auto_mode_machine,
    find_class,
    image_family,
    karpenter_machine,
)
from tfcost.clouds.aws.kubernetes.requirements import (
    Requirement,
    Requirements,
    allowed_types,
    in_likely_order,
    read_requirements,
)
from tfcost.clouds.aws.kubernetes.reserved import in_reservations
from tfcost.clouds.aws.machine_types import none_fit
from tfcost.clouds.aws.readers.instance_settings import AUTO_MODE_FEE, listed_types
from tfcost.config.resources import ResourceSettings
from tfcost.inventory.attributes import Block, Unresolved
from tfcost.inventory.kubernetes.applied import applied_by
from tfcost.inventory.kubernetes.objects import CLASS_KINDS, POOL_KINDS, Object
from tfcost.inventory.model import CEILING, DOLLARS, Pool, UnpricedReason
from tfcost.inventory.pool_size import Size, declared_size
from tfcost.inventory.pools import Machine, Placement, group_name, make_pool
from tfcost.inventory.reader import ReaderContext

_ZONE = re.compile(r"[a-z]{2,4}(?:-[a-z]+)+-\d{1,2}[a-z]", re.ASCII)
# What the EKS user guide gives for `system` and `general-purpose`.
_BUILT_IN = Requirements(
    (
        Requirement("instance-category", "In", ("m", "c", "r")),
        Requirement("instance-generation", "Gt", ("4",)),
    )
)


def read_node_pool(reading: ReaderContext, node_pool: Object, number: int) -> Iterator[Pool]:
    manifest = reading.open(node_pool.resource)
    spec = manifest.block("spec")
    template = spec.block("template")
    nodes = template.block("spec") or spec  # a Provisioner has no template
    reference = nodes.block("nodeClassRef") or nodes.block("providerRef")
    if reference.peek("kind") == "HyperpodNodeClass":
        return  # it resizes a HyperPod cluster's groups, which are priced there
    if reference.peek("kind") not in (None, *CLASS_KINDS) and isinstance(reference.peek("kind"), str):
        raise reference.fault("kind", "is not one of AWS's", fillable=False)
    requirements = read_requirements(nodes, _labels(template.block("metadata") or spec))
    names = allowed_types(reading.side, requirements)
    if not names:
        raise Unresolved(UnpricedReason(none_fit("requirements")))
    replicas = spec.integer("replicas")
    is_listed = bool(requirements.listed("instance-type"))
    if is_listed:
        names = listed_types(reading, nodes, "requirements", names)
    else:
        names = in_likely_order(reading.side, requirements, names, is_static=replicas is not None)
    if (picked := reading.settings.instance_type) in names:
        names = [picked, *(name for name in names if name != picked)]
    elif picked and _has_siblings(reading):
        reading = _without_usual_size(reading)
    size, names = _size(reading, spec, requirements, names, replicas)
    if not names:
        return
    is_auto_mode = reference.peek("group") == "eks.amazonaws.com" or reference.peek("kind") == "NodeClass"
    found = find_class(reading, reference, is_auto_mode=is_auto_mode)
    node_class = None
    with reading.costs:
        node_class = reading.open(found.resource).block("spec") if found else nodes.block("provider") or None
    machine = _machine(reading, requirements, node_class, is_auto_mode=is_auto_mode)
    machine = machine.typed(names, is_ordered=is_listed)
    name = group_name(manifest.block("metadata"), "name", number)
    zones = tuple(filter(_ZONE.fullmatch, requirements.listed("zone")))
    for own, share in in_reservations(reading, machine, size, requirements, node_class):
        yield replace(
            make_pool(reading, own, share, Placement(zones=zones), name),
            type_fee=AUTO_MODE_FEE if is_auto_mode else None,
        )


def _has_siblings(reading: ReaderContext) -> bool:
    applied = applied_by(reading.side, reading.resource)
    return bool(applied.hidden) or sum(each.kind in POOL_KINDS for each in applied.objects) > 1


def _without_usual_size(reading: ReaderContext) -> ReaderContext:
    """Of a resource's several pools, the config's type and size are for those that allow the type."""
    own, given = copy(reading), reading.settings
    own.settings = ResourceSettings(max=given.max, root_volume=given.root_volume, attributes=given.attributes)
    return own


def _labels(around: Block) -> Block:
    """Labels only narrow a pool, so it is bounded without those that are unknown."""
    labels = around.peek("labels")
    return Block(around.resource, {}, labels if isinstance(labels, dict) else None)


def _size(
    reading: ReaderContext, spec: Block, requirements: Requirements, names: list[str], replicas: int | None
) -> tuple[Size, list[str]]:
    """With the types that fit. A static pool keeps `replicas`, and others grow to their limits."""
    try:
        limits = spec.block("limits").block("resources") or spec.block("limits")
        caps, fault = read_caps(reading.side, limits, requirements, names)
    except Unresolved as error:
        caps, fault = (), error.gap.reason
    if replicas is not None:
        ceiling = max(replicas, most_nodes(caps, names[0]) or 0)
        return Size(replicas, replicas, ceiling), names if ceiling else []
    names = [name for name in names if most_nodes(caps, name) != 0]
    size = replace(declared_size(reading), caps=caps)
    if names and all(most_nodes(caps, name) is not None for name in names):
        size = replace(size, max=None)  # the config doesn't lower a ceiling that the plan has
        most = most_nodes(caps, reading.settings.instance_type or names[0])
        size = replace(size, count=min(size.count or 0, most)) if most and reading.settings.typical else size
    elif size.max == 0:
        return size, []
    elif fault and size.max is None:
        reading.gaps.append(UnpricedReason(fault, "max: <instances>", figures=CEILING))
    return size, names


def _machine(
    reading: ReaderContext, requirements: Requirements, node_class: Block | None, *, is_auto_mode: bool
) -> Machine:
    if is_auto_mode:
        machine = auto_mode_machine(reading, node_class)
    else:
        machine = karpenter_machine(reading, node_class) if node_class else Machine()
    if not requirements.allow("instance-tenancy", "default"):
        reading.gaps.append(
            UnpricedReason(
                "its tenancy is not shared, and the catalog has only shared rates", figures=DOLLARS
            )
        )
    if not requirements.allow("os", "linux") or (node_class and image_family(node_class) == "windows"):
        reading.gaps.append(
            UnpricedReason("it runs Windows, and the catalog has only Linux rates", figures=DOLLARS)
        )
    if requirements.unchecked:
        machine = machine.assuming(
            "requirements on hardware that the catalog doesn't record rule no type out"
        )
    markets = requirements.markets
    if "spot" in markets and "on-demand" not in markets:
        return replace(machine, market="spot")
    is_either = "spot" in requirements.listed("capacity-type")
    return machine.assuming("it falls back from spot to on demand, which is priced" if is_either else None)


def built_in_pool(reading: ReaderContext) -> Iterator[Pool]:
    """Auto Mode's own NodePools, which have no GPUs and no limits."""
    size = declared_size(reading)
    if size.max != 0:
        names = in_likely_order(
            reading.side, _BUILT_IN, allowed_types(reading.side, _BUILT_IN), is_static=False
        )
        machine = auto_mode_machine(reading, None).typed(names, is_ordered=False)
        yield replace(make_pool(reading, machine, size, name="built-in"), type_fee=AUTO_MODE_FEE)
