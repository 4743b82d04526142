"""The Terraform type that bills as each of CloudFormation's does, and where their properties differ."""

import re
from collections.abc import Callable
from typing import Any

from msgspec import Struct

from tfcost.clouds.aws.cloudformation.types import snake_case
from tfcost.clouds.aws.readers.instance_settings import ROOT_DEVICES
from tfcost.plan.model import Unknown

Values = dict[str, Any]
_WHOLE = re.compile(r"-?\d{1,12}", re.ASCII)
# Only these can be paired by elimination, which must not happen to what is imported from elsewhere.
_LINKS = ("LaunchTemplateId", "LaunchTemplateName", "LaunchConfigurationName", "TaskDefinition", "Id")


class Shape(Struct, frozen=True):
    """A property takes its name in snake case, and an object becomes a block, unless this says otherwise."""

    type: str
    names: dict[str, str] = {}  # at any depth. `Outer.Inner` is for one place only.
    lifted: tuple[str, ...] = ()  # objects whose properties Terraform has at the top
    defaults: Values = {}  # where CloudFormation's differs from the provider's
    unread: tuple[str, ...] = ()  # properties that bear on cost and have no counterpart
    mend: Callable[[Values], None] | None = None


def _split_root(values: Values) -> None:
    """An instance's block device mappings, as its root volume and the rest."""
    mappings = values.pop("block_device_mappings", [])
    if not isinstance(mappings, list) or not all(isinstance(each, dict) for each in mappings):
        values["ebs_block_device"] = Unknown()
        return
    for mapping in (each for each in mappings if "ebs" in each):
        key = "root_block_device" if mapping.get("device_name") in ROOT_DEVICES else "ebs_block_device"
        values.setdefault(key, []).append(_first(mapping["ebs"]))


def _first(blocks: Any) -> Any:
    return blocks[0] if isinstance(blocks, list) and blocks else blocks


def _instance(values: Values) -> None:
    _split_root(values)
    if isinstance(interface := _first(values.get("network_interfaces")), dict):
        values |= {
            key: interface[key] for key in ("associate_public_ip_address", "subnet_id") if key in interface
        }


def _group(values: Values) -> None:
    policy = _first(values.get("mixed_instances_policy"))
    if isinstance(policy, dict) and isinstance(shares := _first(policy.get("instances_distribution")), dict):
        shares.setdefault("on_demand_percentage_above_base_capacity", 100)


def _eks_cluster(values: Values) -> None:
    """Its nodes would come from Kubernetes objects, which a template doesn't hold."""
    if isinstance(compute := _first(values.get("compute_config")), dict) and compute.get("enabled"):
        compute.setdefault("node_pools", Unknown())


def _target(values: Values) -> None:
    if values.pop("scheduled_actions", None):
        values["max_capacity"] = Unknown()


_TEMPLATE_REF = {"LaunchTemplate.LaunchTemplateId": "id", "LaunchTemplate.LaunchTemplateName": "name"}
_REQUIREMENTS = {
    "VCpuCount": "vcpu_count",
    "MemoryMiB": "memory_mib",
    "MemoryGiBPerVCpu": "memory_gib_per_vcpu",
    "AcceleratorTotalMemoryMiB": "accelerator_total_memory_mib",
}
_DATABASE = {"DBInstanceClass": "instance_class", "DBClusterIdentifier": "cluster_identifier"}
_CACHE = {"CacheNodeType": "node_type"}
_FILE_SYSTEM = ("LustreConfiguration", "OpenZFSConfiguration", "OntapConfiguration", "WindowsConfiguration")
_SHAPES = {
    "EC2::Instance": Shape("aws_instance", {**_TEMPLATE_REF, "ImageId": "ami"}, mend=_instance),
    "EC2::LaunchTemplate": Shape(
        "aws_launch_template", {**_REQUIREMENTS, "LaunchTemplateName": "name"}, ("LaunchTemplateData",)
    ),
    "AutoScaling::LaunchConfiguration": Shape(
        "aws_launch_configuration", {"InstanceMonitoring": "enable_monitoring"}, mend=_split_root
    ),
    "AutoScaling::AutoScalingGroup": Shape(
        "aws_autoscaling_group",
        {
            **_TEMPLATE_REF,
            **_REQUIREMENTS,
            "Overrides": "override",
            "LaunchConfigurationName": "launch_configuration",
        },
        mend=_group,
    ),
    "AutoScaling::ScheduledAction": Shape(
        "aws_autoscaling_schedule",
        {"AutoScalingGroupName": "autoscaling_group_name"},
        defaults={"min_size": -1, "max_size": -1, "desired_capacity": -1},
    ),
    "AutoScaling::ScalingPolicy": Shape(
        "aws_autoscaling_policy", {"AutoScalingGroupName": "autoscaling_group_name"}
    ),
    "EKS::Cluster": Shape("aws_eks_cluster", mend=_eks_cluster),
    "EKS::Nodegroup": Shape("aws_eks_node_group"),
    "Batch::ComputeEnvironment": Shape(
        "aws_batch_compute_environment",
        {
            "InstanceTypes": "instance_type",
            "MinvCpus": "min_vcpus",
            "MaxvCpus": "max_vcpus",
            "DesiredvCpus": "desired_vcpus",
        },
    ),
    "SageMaker::Cluster": Shape("awscc_sagemaker_cluster", {"FSxLustreConfig": "fsx_lustre_config"}),
    "SageMaker::NotebookInstance": Shape(
        "aws_sagemaker_notebook_instance", {"VolumeSizeInGB": "volume_size"}
    ),
    "SageMaker::Domain": Shape("aws_sagemaker_domain"),
    "SageMaker::Endpoint": Shape("aws_sagemaker_endpoint", {"EndpointName": "name"}),
    "SageMaker::EndpointConfig": Shape(
        "aws_sagemaker_endpoint_configuration", {"EndpointConfigName": "name"}
    ),
    "EC2::Volume": Shape("aws_ebs_volume", {"VolumeType": "type"}),
    "EC2::Subnet": Shape("aws_subnet"),
    "EC2::NatGateway": Shape("aws_nat_gateway", {"AvailabilityZoneAddresses": "availability_zone_address"}),
    "EC2::EIP": Shape("aws_eip", {"InstanceId": "instance"}),
    "EC2::VPCEndpoint": Shape("aws_vpc_endpoint"),
    "EC2::TransitGatewayAttachment": Shape("aws_ec2_transit_gateway_vpc_attachment"),
    "ElasticLoadBalancingV2::LoadBalancer": Shape(
        "aws_lb",
        {"Type": "load_balancer_type", "SubnetMappings": "subnet_mapping"},
        mend=lambda values: values.update(internal=values.get("scheme") == "internal"),
    ),
    "EFS::FileSystem": Shape("aws_efs_file_system", {"LifecyclePolicies": "lifecycle_policy"}),
    **{
        f"FSx::FileSystem {kind.upper()}": Shape(
            f"aws_fsx_{kind}_file_system",
            {"SizeGiB": "size", "ThroughputCapacityPerHAPair": "throughput_capacity_per_ha_pair"},
            _FILE_SYSTEM,
        )
        for kind in ("lustre", "openzfs", "ontap", "windows")
    },
    "RDS::DBInstance": Shape(
        "aws_db_instance",
        {
            **_DATABASE,
            "DBInstanceIdentifier": "identifier",
            "SourceDBInstanceIdentifier": "replicate_source_db",
        },
    ),
    "RDS::DBInstance in a cluster": Shape("aws_rds_cluster_instance", _DATABASE),
    "RDS::DBCluster": Shape(
        "aws_rds_cluster",
        {**_DATABASE, "ServerlessV2ScalingConfiguration": "serverlessv2_scaling_configuration"},
    ),
    "ElastiCache::CacheCluster": Shape("aws_elasticache_cluster", _CACHE),
    "ElastiCache::ReplicationGroup": Shape(
        "aws_elasticache_replication_group", _CACHE, unread=("NodeGroupConfiguration",)
    ),
    "ElastiCache::ServerlessCache": Shape("aws_elasticache_serverless_cache"),
    "ECS::Cluster": Shape("aws_ecs_cluster", {"ClusterName": "name"}),
    "ECS::ClusterCapacityProviderAssociations": Shape(
        "aws_ecs_cluster_capacity_providers", {"Cluster": "cluster_name"}
    ),
    "ECS::TaskDefinition": Shape("aws_ecs_task_definition", {"SizeInGiB": "size_in_gib"}),
    "ECS::Service": Shape(
        "aws_ecs_service",
        {"ServiceName": "name", "VolumeConfigurations": "volume_configuration", "SizeInGiB": "size_in_gb"},
        defaults={"desired_count": 1},
        mend=lambda values: values.update(network_configuration=_public_address(values)),
    ),
    "ApplicationAutoScaling::ScalableTarget": Shape("aws_appautoscaling_target", mend=_target),
    "ApiGateway::Stage": Shape("aws_api_gateway_stage"),
    "Grafana::Workspace": Shape("aws_grafana_workspace"),
    "Route53::HostedZone": Shape("aws_route53_zone"),
}


def _public_address(service: Values) -> list[Values]:
    network = _first(service.get("network_configuration"))
    own = _first(network.get("awsvpc_configuration")) if isinstance(network, dict) else None
    return [{"assign_public_ip": isinstance(own, dict) and own.get("assign_public_ip") == "ENABLED"}]


TRANSLATED = frozenset(f"AWS::{name.partition(' ')[0]}" for name in _SHAPES)


def shape_of(kind: str, properties: Values) -> Shape | None:
    name = kind.removeprefix("AWS::")
    if name == "FSx::FileSystem":
        name = f"{name} {properties.get('FileSystemType')}"
    elif name == "RDS::DBInstance" and properties.get("DBClusterIdentifier"):
        name = f"{name} in a cluster"
    return _SHAPES.get(name)


def translated(shape: Shape, properties: Values) -> Values:
    """`properties` have had their functions worked out."""
    own = {key: value for key, value in properties.items() if key not in shape.lifted}
    for key in shape.lifted:
        own |= properties.get(key) or {}
    values = {**shape.defaults, **_block(shape, "", own)}
    if shape.mend:
        shape.mend(values)
    return values


def _block(shape: Shape, outer: str, properties: Values) -> Values:
    values = {}
    for key, value in properties.items():
        name = shape.names.get(f"{outer}.{key}") or shape.names.get(key) or snake_case(key)
        is_imported = key in _LINKS and isinstance(value, Unknown) and not (value.sources or value.lost)
        found = "from another stack" if is_imported else _value(shape, key, value)
        values[name] = [found] if isinstance(found, dict) else found
    return values


def _value(shape: Shape, key: str, value: Any) -> Any:
    if isinstance(value, dict):
        return _block(shape, key, value)
    if isinstance(value, list):
        return [each if isinstance(each, str) else _value(shape, key, each) for each in value]
    if not isinstance(value, str) or key.endswith("Version"):
        return value
    return int(value) if _WHOLE.fullmatch(value) else {"true": True, "false": False}.get(value.lower(), value)
