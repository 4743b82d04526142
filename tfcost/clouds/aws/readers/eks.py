"""The EKS control plane, and the nodes that a cluster starts by itself."""

import re
from collections.abc import Iterator
from datetime import date

from msgspec.structs import replace

from tfcost.clouds.aws.kubernetes.clusters import (
    CLUSTER,
    POD_IDENTITY,
    has_node_pools,
    installs_karpenter,
    karpenter_clusters,
)
from tfcost.clouds.aws.kubernetes.node_pools import built_in_pool
from tfcost.clouds.aws.readers.instance_settings import AUTO_MODE_FEE, FARGATE
from tfcost.inventory.model import Charge, Part
from tfcost.inventory.pools import declared_pool
from tfcost.inventory.reader import Reader, ReaderContext

# When standard support ends for each Kubernetes 1.x, from endoflife.date/amazon-eks as of 2026-12-25.
_SUPPORT_ENDS = {
    31: date(2025, 11, 26),
    32: date(2026, 3, 23),
    33: date(2026, 7, 29),
    34: date(2026, 12, 2),
    35: date(2027, 3, 27),
    36: date(2027, 8, 2),
}
_TIERS = ("standard", "tier-xl", "tier-2xl", "tier-4xl", "tier-8xl")
_KARPENTER = "it is set up for Karpenter, which starts nodes that the plan doesn't describe"


def _cluster(reading: ReaderContext) -> Iterator[Part]:
    cluster = reading.root
    yield Charge("EKS control plane", "other", "eks", "cluster_hours")
    with reading:
        yield from _extended_support(reading)
    with reading:
        tier = cluster.block("control_plane_scaling_config", computed=True).choice(
            "tier", _TIERS, lenient=True
        )
        if tier and tier != "standard":
            yield Charge(f"provisioned control plane, {tier}", "other", "eks", tier.replace("-", "_"))
    compute = cluster.block("compute_config", computed=True)
    # `enabled` is unknown in a dynamic block that leaves it null, but a node role gives Auto Mode away.
    if compute.flag("enabled", lenient=not compute.peek("node_role_arn")):
        yield from _auto_mode(reading, has_built_in=bool(compute.peek("node_pools")))
    elif karpenter_clusters(reading.side) & {None, str(cluster.peek("name"))} and _is_undescribed(reading):
        yield from declared_pool(reading, _KARPENTER)


def _auto_mode(reading: ReaderContext, *, has_built_in: bool) -> Iterator[Part]:
    """With no NodePool in the plan, any for GPUs are applied some other way."""
    if not has_node_pools(reading.side, reading.resource):
        pools = declared_pool(reading, "Auto Mode starts nodes that the plan doesn't describe")
        yield from (replace(pool, type_fee=AUTO_MODE_FEE) for pool in pools)
    elif has_built_in:
        yield from built_in_pool(reading)


def _is_undescribed(reading: ReaderContext) -> bool:
    """Whether no Helm release or manifest already stands for Karpenter's nodes."""
    side, resource = reading.side, reading.resource
    return not (installs_karpenter(side, resource) or has_node_pools(side, resource))


def _extended_support(reading: ReaderContext) -> Iterator[Part]:
    cluster = reading.root
    version = cluster.text("version", lenient=True)
    if version is None:
        return  # EKS picks a current one
    if not (found := re.fullmatch(r"1\.(\d{1,3})", version, re.ASCII)):
        raise cluster.fault("version", "is not a Kubernetes version", fillable=False)
    ends = _SUPPORT_ENDS.get(max(int(found[1]), min(_SUPPORT_ENDS)))
    if ends is None or reading.side.today < ends:
        return
    policy = cluster.block("upgrade_policy", computed=True)
    if policy.choice("support_type", ("STANDARD", "EXTENDED"), lenient=True) != "STANDARD":
        name = f"extended support for Kubernetes {version}"
        yield Charge(name, "other", "eks", "extended_support_surcharge")


def _pod_identity(reading: ReaderContext) -> Iterator[Part]:
    """Where the cluster is in another stack, this is the only resource that shows Karpenter."""
    side = reading.side
    is_karpenters = reading.root.peek("service_account") == "karpenter"
    if is_karpenters and not side.of_type(CLUSTER) and _is_undescribed(reading):
        yield from declared_pool(reading, _KARPENTER)


READERS = [
    Reader(
        (CLUSTER,), _cluster, "The control plane and extended support; declared Auto Mode or Karpenter nodes"
    ),
    Reader(
        ("aws_eks_fargate_profile",), lambda reading: [FARGATE], "By use; the catalog has no Fargate rates"
    ),
    Reader((POD_IDENTITY,), _pod_identity, "Free, unless it is the only sign of Karpenter"),
]
