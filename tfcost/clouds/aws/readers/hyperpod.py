"""SageMaker HyperPod clusters. The shape is from the awscc provider's documentation."""

from collections.abc import Iterator
from contextlib import suppress

from msgspec.structs import replace

from tfcost.clouds.aws.readers.instance_settings import listed_types
from tfcost.clouds.aws.readers.lustre import provisioned_lustre
from tfcost.clouds.aws.readers.sagemaker import ml_machine, read_storage
from tfcost.inventory.attributes import Block, Unresolved
from tfcost.inventory.model import CEILING, Charge, Part, Pool, Reservation, UnpricedReason
from tfcost.inventory.pool_size import Size, read_count
from tfcost.inventory.pools import Machine, declared_pool, group_name, make_pool
from tfcost.inventory.reader import Reader, ReaderContext
from tfcost.plan.model import Unknown

_SERVICE = "sagemaker_hyperpod"


def _optional(block: Block, name: str) -> list[Block]:
    """In a plan, awscc marks every optional attribute that is left out as unknown. HCL tells them apart."""
    is_left_out = isinstance(block.peek(name), Unknown) and block.resource.hides_blocks((*block.path, name))
    return [] if is_left_out else block.blocks(name, computed=True)


def _may_scale(cluster: Block) -> bool:
    try:
        modes = [each.peek("mode") for each in _optional(cluster, "auto_scaling")]
    except Unresolved:
        return True
    return any(mode == "Enable" or isinstance(mode, Unknown) for mode in modes)


def _is_spot(group: Block) -> bool:
    """What isn't known is priced on demand, which is the most that it can cost."""
    with suppress(Unresolved):
        markets = _optional(group, "capacity_requirements")
        return any(isinstance(each.peek("spot"), dict | str) for each in markets)
    return False


def _read(reading: ReaderContext) -> Iterator[Part]:
    cluster = reading.root
    groups, hidden = [], {}
    for key in ("instance_groups", "restricted_instance_groups"):
        try:
            groups += cluster.blocks(key, computed=True)
        except Unresolved as error:
            hidden[key] = error.gap.reason
    for key, why in hidden.items():
        if not _is_null(cluster, key, has_other=bool(groups)):
            yield from declared_pool(reading, why, _SERVICE, may_be_none=bool(groups))
            break
    scales = _may_scale(cluster)
    pools = [_pool(reading, group, number, scales) for number, group in enumerate(groups)]
    yield from pools
    yield from _training_plans(reading, [pool for pool in pools if pool.market == "capacity_block"])
    for group in groups:
        with reading.costs:
            yield from _lustre(group)


def _is_null(cluster: Block, key: str, *, has_other: bool) -> bool:
    """A list that is given as null is unknown in a plan too. Modules pass null for whichever is empty."""
    value = cluster.peek(key)
    if not isinstance(value, Unknown):
        return False
    closer = cluster.resource.explain_from_source((key,), value)
    if closer is None or closer.maybe_unset:
        return has_other
    # With no HCL to ask, a list with unknown values in it would still show its groups.
    if is_likely := has_other and closer is value and cluster.resource.hides_blocks((key,)):
        cluster.guessed.add(key)
    return is_likely


def _pool(reading: ReaderContext, group: Block, number: int, scales: bool) -> Pool:
    storage: tuple[Charge, ...] = ()
    with reading.costs:
        for config in _optional(group, "instance_storage_configs"):
            for ebs in _optional(config, "ebs_volume_config"):
                if ebs.peek("root_volume") is not True:  # a root volume has no size of its own
                    storage += read_storage(reading, ebs)
    machine = _with_listed_type(reading, group, ml_machine(reading, group, storage))
    if isinstance(plan := group.peek("training_plan_arn"), str) and plan.startswith("arn:"):
        machine = replace(machine, market="capacity_block")
    elif _is_spot(group):
        machine = replace(machine, market="spot")
    size = read_count(reading, group, "instance_count")
    if scales and size.count is not None and machine.market != "capacity_block":
        size = _scaled(reading, size.count)
    name = group_name(group, "instance_group_name", number)
    pool = make_pool(reading, machine, size, name=name, service=_SERVICE)
    is_prepaid = pool.market == "capacity_block"
    return replace(pool, reservation=reading.side.full_address(reading.resource)) if is_prepaid else pool


def _with_listed_type(reading: ReaderContext, group: Block, machine: Machine) -> Machine:
    for requirements in [] if machine.instance_type else _optional(group, "instance_requirements"):
        with reading:
            listed = requirements.texts("instance_types")
            if names := listed_types(reading, requirements, "instance_types", listed):
                return machine.typed(names)
    return machine


def _scaled(reading: ReaderContext, count: int) -> Size:
    """Karpenter resizes the groups, and nothing in the cluster says how far."""
    most = reading.settings.max
    if most is None:
        reading.gaps.append(
            UnpricedReason(
                "Karpenter resizes its groups, to no limit that it states",
                "max: <instances>",
                figures=CEILING,
            )
        )
    return Size(count, 0, None if most is None else max(int(most), count))


def _training_plans(reading: ReaderContext, pools: list[Pool]) -> Iterator[Reservation]:
    """Only a plan's ARN is known. A declared fee is for all of the cluster's plans, shared by instance."""
    settings = reading.settings
    weights = [pool.count or 1 for pool in pools]
    for pool, weight in zip(pools, weights, strict=True):
        fee = None if settings.one_time is None else settings.one_time * weight / sum(weights)
        yield Reservation(
            "capacity_block",
            pool.instance_type,
            pool.count,
            service=_SERVICE,
            hours=settings.duration,
            fee=fee,
            fee_source="config",
            used=pool.count or 0,
            used_at_max=pool.count or 0,
        )


def _lustre(group: Block) -> Iterator[Part]:
    """A restricted group brings a file system, whose throughput tiers are those of PERSISTENT_2."""
    for environment in _optional(group, "environment_config"):
        for lustre in _optional(environment, "fsx_lustre_config"):
            yield from provisioned_lustre(lustre, "PERSISTENT_2", "SSD", lustre.size("size_in_gi_b"))


READERS = [
    Reader(
        ("awscc_sagemaker_cluster",),
        _read,
        "Each instance group and its storage; training plans under `one_time`",
        starts_instances=True,
    )
]
