"""The load balancers that a cluster makes for a Service or an Ingress."""

from collections.abc import Iterator
from decimal import Decimal

from msgspec.structs import replace

from tfcost.clouds.aws.kubernetes.clusters import named, share_cluster
from tfcost.clouds.aws.readers.instance_settings import PUBLIC_ADDRESS
from tfcost.clouds.aws.readers.zones import Zones, zones_of_region
from tfcost.inventory.attributes import Unresolved
from tfcost.inventory.kubernetes.applied import objects_of
from tfcost.inventory.kubernetes.objects import Object
from tfcost.inventory.links import ResourceIndex
from tfcost.inventory.model import Charge, Part, Usage
from tfcost.inventory.reader import ReaderContext
from tfcost.plan.model import Unknown

_SERVICE, _INGRESS = "service.beta.kubernetes.io/aws-load-balancer-", "alb.ingress.kubernetes.io/"
_ALB_CONTROLLERS = ("ingress.k8s.aws/alb", "eks.amazonaws.com/alb")
_NLB_CLASSES = ("service.k8s.aws/nlb", "eks.amazonaws.com/nlb")
_SERVICE_TYPES = ("ClusterIP", "NodePort", "ExternalName", "LoadBalancer")
_IS_DEFAULT = "ingressclass.kubernetes.io/is-default-class"
_USUAL_ZONES = Zones(Decimal(3), "3 zones are assumed; `zones` under `resources` gives the number")


def read_service(reading: ReaderContext, service: Object) -> Iterator[Part]:
    kind: str | Unknown | None
    try:
        kind = service.spec(reading).choice("type", _SERVICE_TYPES, lenient=True)
    except Unresolved:
        kind = Unknown()
    if kind != "LoadBalancer" and not isinstance(kind, Unknown):
        return
    notes, balancer_class = service.annotations, service.peek("spec", "loadBalancerClass")
    if balancer_class and isinstance(balancer_class, str) and balancer_class not in _NLB_CLASSES:
        return  # another controller's
    # By default AWS's controller makes an internal network balancer, and Kubernetes a public classic one.
    by_controller = balancer_class or notes.get(f"{_SERVICE}type") in ("external", "nlb-ip")
    assumption = None
    if isinstance(kind, Unknown):
        assumption = "the Service's type is not known before apply, so it is taken to make one"
    elif not by_controller and notes.get(f"{_SERVICE}type") != "nlb":
        assumption = "the plan doesn't show whether it is a network or a classic one"
    yield Charge("network load balancer", "network", "elb", "nlb_hours", assumption=assumption)
    yield Usage("capacity units", "network", "elb", "nlb_lcu")
    scheme = notes.get(f"{_SERVICE}scheme", "internal" if by_controller else None)
    is_internal = scheme == "internal" or notes.get(f"{_SERVICE}internal") in ("true", True, "0.0.0.0/0")
    if not is_internal and f"{_SERVICE}eip-allocations" not in notes:  # an Elastic IP bills on its own
        yield _addresses(reading, notes.get(f"{_SERVICE}subnets"))


def read_ingress(reading: ReaderContext, ingress: Object) -> Iterator[Part]:
    """Other classes share their controller's Service. The Ingresses of a group share one balancer."""
    side = reading.side
    assumption = None
    try:
        name = ingress.spec(reading).text(ingress.key("ingressClassName"), lenient=True)
        if not _is_for_alb(side, ingress, name):
            return
    except Unresolved:
        assumption = "the Ingress's class is not known before apply, so it is taken to make one"
    group = _group(side, ingress)
    if group[0] is not ingress:
        return
    yield Charge("application load balancer", "network", "elb", "alb_hours", assumption=assumption)
    yield Usage("capacity units", "network", "elb", "alb_lcu")
    if any(each.annotations.get(f"{_INGRESS}scheme", "internal") != "internal" for each in group):
        yield _addresses(reading, ingress.annotations.get(f"{_INGRESS}subnets"))


def _is_for_alb(side: ResourceIndex, ingress: Object, name: str | None) -> bool:
    name = name or ingress.annotations.get("kubernetes.io/ingress.class")
    defaults = (
        each for each in objects_of(side, "IngressClass") if each.annotations.get(_IS_DEFAULT) == "true"
    )
    found = named(side, ingress.owner, ("IngressClass",), name) if name else next(defaults, None)
    if found:
        return found.peek("spec", "controller") in _ALB_CONTROLLERS
    return name == "alb" or any(key.startswith(_INGRESS) for key in ingress.annotations)


def _group(side: ResourceIndex, ingress: Object) -> list[Object]:
    """In the plan's order, so that the first stands for the balancer."""
    key = f"{_INGRESS}group.name"
    name = ingress.annotations.get(key)
    if not isinstance(name, str):
        return [ingress]
    members = [each for each in objects_of(side, "Ingress") if each.annotations.get(key) == name]
    return [each for each in members if share_cluster(side, ingress.owner, each.owner)]


def _addresses(reading: ReaderContext, subnets: object) -> Charge:
    try:
        zones = (
            Zones(Decimal(subnets.count(",") + 1)) if isinstance(subnets, str) else zones_of_region(reading)
        )
    except Unresolved:
        zones = _USUAL_ZONES
    return replace(PUBLIC_ADDRESS, quantity=zones.count, assumption=zones.assumption)
