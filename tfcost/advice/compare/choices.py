"""Which candidates are tried."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from typing import get_args

from msgspec import Struct

from tfcost.advice.compare.model import Candidate, LeftOut, Reason, Unavailable
from tfcost.advice.compare.repricing import Repricer, no_speed_for
from tfcost.advice.compare.swap_pools import markets_of
from tfcost.base.errors import TfcostError
from tfcost.catalog.devices import find_device
from tfcost.catalog.model import InstanceType
from tfcost.cloud import VIRTUAL_MACHINES, Cloud
from tfcost.config.campaign import Method
from tfcost.config.globs import matches
from tfcost.performance.job import usual_gpus

MOST_CANDIDATES = 50_000
MOST_IN_FULL = 5  # workloads. With more, options that do badly on the largest are not priced on all
_USUAL_MOST_GPUS = 64
_PARAMS_PER_GPU = 2 * 10**9  # so that a full fine-tune of any model has a few sizes that fit


class Choices(Struct, frozen=True, kw_only=True):
    """What is left empty takes its default."""

    types: tuple[str, ...] = ()  # each is tried at every count
    families: tuple[str, ...] = ()  # types from which the best size for each count is picked
    counts: tuple[int, ...] = ()
    markets: tuple[str, ...] = ()
    regions: tuple[str, ...] = ()
    methods: tuple[Method, ...] = ()
    sample: int = 0  # if set, candidates are first tried on this many workloads, and only the best are priced
    for_chart: bool = False  # of those, only the steps of the two frontiers are wanted
    reach: int = 1  # how many times further than usual the default counts go


class Omissions:
    """The types that were left out, by reason."""

    def __init__(self) -> None:
        self._types: dict[Unavailable, dict[str, None]] = defaultdict(dict)

    def add(self, why: Unavailable, instance_type: str) -> None:
        self._types[why][instance_type] = None

    def listed(self) -> list[LeftOut]:
        found = [LeftOut(key.reason, key.why, sorted(names)) for key, names in self._types.items()]
        return sorted(found, key=lambda each: get_args(Reason).index(each.reason))


def home_region(repricer: Repricer) -> str:
    if region := repricer.site.region or repricer.config.region:
        return region
    regions = Counter(item.region for item in repricer.state.items if item.region and item.monthly)
    return max(sorted(regions), key=regions.__getitem__, default=repricer.rates.clouds.default.home_region)


def regions_of(repricer: Repricer, choices: Choices) -> tuple[str, ...]:
    return choices.regions or (home_region(repricer),)


def accelerated_types(repricer: Repricer, regions: Iterable[str]) -> dict[str, InstanceType]:
    """Those with whole devices on these regions' clouds, as the plan's service names them."""
    catalog, found = repricer.rates.catalog, dict[str, InstanceType]()
    for cloud, region in {repricer.rates.cloud_of(each): each for each in regions}.items():
        is_plain = repricer.site_in(region).service == VIRTUAL_MACHINES
        prefix = "" if is_plain else next(iter(cloud.machine_prefixes), "")
        found |= {
            prefix + name: each for name, each in catalog.accelerated(cloud).items() if each.devices >= 1
        }
    return found


def candidates_for(
    repricer: Repricer, choices: Choices, methods: Sequence[Method | None], left_out: Omissions
) -> list[Candidate]:
    own, clouds = repricer.own.candidate if repricer.own else None, repricer.rates.clouds
    widths = sorted({1, own.parallel if own else 1})
    places: dict[Cloud, list[tuple[str, str]]] = defaultdict(list)
    for region in regions_of(repricer, choices):
        cloud = clouds.of_region(region)
        places[cloud] += [
            (region, each) for each in choices.markets or markets_of(cloud) if each in cloud.markets
        ]
    shapes = {each: places[clouds.of_machine(each[0])] for each in _shapes(repricer, choices, left_out)}
    if (count := sum(map(len, shapes.values())) * len(widths) * len(methods)) > MOST_CANDIDATES:
        fix = "Name fewer --types, --counts, --markets, --regions or --methods."
        raise TfcostError(f"that makes {count:,} candidates, and the most is {MOST_CANDIDATES:,}", fix=fix)
    found = []
    for (name, gpus), where in shapes.items():
        for width, method, (region, market) in product(widths, methods, where):
            candidate = Candidate(name, gpus, market, region, method, width)
            if refusal := _refused(repricer, candidate):
                left_out.add(refusal, name)
            else:
                found.append(candidate)
    return found


def _shapes(repricer: Repricer, choices: Choices, left_out: Omissions) -> Iterator[tuple[str, int]]:
    catalog, own = repricer.rates.catalog, repricer.own
    counts = choices.counts or _usual_counts(repricer, choices.reach)
    families = list(choices.families)
    if not (choices.types or families):
        families = list(_usual_types(repricer, choices, left_out))
        if own and own.candidate.gpus in counts and catalog.instance(own.candidate.instance_type):
            yield own.candidate.instance_type, own.candidate.gpus
    for name in choices.types:
        each = max(1, int(known.devices)) if (known := catalog.instance(name)) else 1
        yield from ((name, gpus) for gpus in counts if choices.counts or not gpus % each)
    for sizes in _by_family(repricer, families, regions_of(repricer, choices)):
        for gpus in counts:
            # One large instance is faster than several small ones, which the estimator can't tell apart.
            name, each = next((size for size in sizes if size[1] >= gpus), sizes[-1])
            if choices.counts or not gpus % each:
                yield name, gpus


def _family_of(repricer: Repricer, name: str) -> str:
    return repricer.rates.clouds.of_machine(name).family_of(name)


def _by_family(
    repricer: Repricer, names: Iterable[str], regions: Sequence[str]
) -> list[list[tuple[str, int]]]:
    """Each family's sizes by rising GPU count. Of those with as many GPUs, the least that has a price."""
    rates, families = repricer.rates, defaultdict[object, dict[int, str]](dict)

    def order(pair: tuple[InstanceType, str]) -> tuple[object, ...]:
        hardware, name = pair
        cloud = rates.clouds.of_machine(name)
        prices = (
            rates.list_price(each, cloud.base_type(name)) for each in regions if rates.cloud_of(each) is cloud
        )
        return hardware.devices, not any(prices), hardware.vcpus, name

    known = [(each, name) for name in names if (each := rates.catalog.instance(name))]
    for each, name in sorted(known, key=order):
        families[_family_of(repricer, name), each.device].setdefault(int(each.devices), name)
    return [[(name, gpus) for gpus, name in sizes.items()] for sizes in families.values()]


def _usual_types(repricer: Repricer, choices: Choices, left_out: Omissions) -> Iterator[str]:
    """Those that run the plan's code as it is."""
    own = [device for anchor in repricer.anchors if (device := find_device(anchor.subject.device))]
    chips: dict[Cloud, dict[str, str]] = defaultdict(dict)
    needs_bf16 = any(each.precision in ("bf16", "fp8") for each in repricer.config.workloads)
    for name, hardware in accelerated_types(repricer, regions_of(repricer, choices)).items():
        device, family = find_device(hardware.device or ""), _family_of(repricer, name)
        family += ".*" * name.startswith(f"{family}.")
        if repricer.has_figure_for(hardware.device or ""):
            yield name
        elif device is None and hardware.is_gpu:
            left_out.add(Unavailable("unknown_gpu", "no speed or memory figures for the GPU"), family)
        elif device is None:
            chips[repricer.rates.clouds.of_machine(name)][family] = hardware.device or ""
        elif device in own:
            yield name
        elif not device.cuda and all(each.cuda for each in own):
            left_out.add(Unavailable("not_by_default", "the code needs porting; --types adds them"), family)
        elif needs_bf16 and not device.bf16:
            left_out.add(Unavailable("not_by_default", "no bf16; --types adds them"), family)
        else:
            yield name
    for families in chips.values():
        for family in families:
            left_out.add(no_speed_for(sorted(set(families.values()))), family)


def _usual_counts(repricer: Repricer, reach: int) -> list[int]:
    """Doublings, to four times the plan's size or what the model usually needs."""
    subjects = [anchor.subject for anchor in repricer.anchors]
    needs = [
        max(usual_gpus(s.shape, s.method), s.shape.params // _PARAMS_PER_GPU) for s in subjects if s.shape
    ]
    most = reach * max(_USUAL_MOST_GPUS, 4 * repricer.most_gpus, *(2 * each for each in needs))
    counts = {*(2**power for power in range(most.bit_length())), repricer.most_gpus}
    return sorted(counts | {min(most, repricer.most_fed)} if repricer.most_fed else counts)


def _refused(repricer: Repricer, candidate: Candidate) -> Unavailable | None:
    """What the budget's own rules would fail is no advice."""
    budget = repricer.config.budget
    lists = (
        ("instance_types", budget.instance_types, candidate.instance_type),
        ("regions", budget.regions, candidate.region),
    )
    for key, allowed, name in lists:
        if allowed is not None and not any(matches(pattern, name) for pattern in allowed):
            return Unavailable("not_allowed", f"where `budget.{key}` forbids it")
    if budget.gpus is not None and candidate.gpus * candidate.parallel > budget.gpus:
        return Unavailable("not_allowed", "at sizes above `budget.gpus`")
    if repricer.most_fed and candidate.gpus > repricer.most_fed:
        return Unavailable(
            "batch_too_small", f"above the {repricer.most_fed:,} GPUs that the global batch can feed"
        )
    return None
