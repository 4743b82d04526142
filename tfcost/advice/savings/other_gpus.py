"""The same number of instances and GPUs, of a better-priced type."""

from collections.abc import Iterator
from decimal import Decimal

from msgspec.structs import replace

from tfcost.advice.hooks import Lines, advice_of, market_rate
from tfcost.advice.savings.capacity import in_use, is_editable
from tfcost.advice.savings.case import Baseline, Proposal, with_pools_changed
from tfcost.advice.savings.edits import (
    Rewrite,
    cited,
    edits_of,
    in_config,
    in_terraform,
    rewritten,
    workloads_of,
)
from tfcost.advice.what_if import Group
from tfcost.base import codes
from tfcost.base.quantities import plain
from tfcost.base.text import Text
from tfcost.catalog.devices import Device, find_device
from tfcost.catalog.model import InstanceType
from tfcost.config.campaign import Phase
from tfcost.config.globs import matches
from tfcost.config.throughput import ANY_GPU, Figure, Throughput
from tfcost.config.workloads import FIGURE_KEYS, Workload
from tfcost.inventory.model import Candidate, Item
from tfcost.performance import memory
from tfcost.performance.batching import usual_seq_len
from tfcost.performance.job import Job
from tfcost.performance.throughput import estimate_throughput
from tfcost.pricing.model import PricedPool, Quote
from tfcost.training.describe import job_as_run

_LEAST_SHARE = Decimal("0.1")  # a throughput carried to another GPU is less sure than this
_FULLEST = 0.9


def proposals(case: Baseline, groups: list[Group]) -> Iterator[Proposal]:
    """For the pools of the dearest workload, if all that run on them can be checked to fit."""
    main = max(case.bill.workloads, key=lambda each: each.cost or 0)
    addresses = set(main.pools)
    moved = [each for each in in_use(case, groups) if each.addresses[0] in addresses]
    pools = [pool for group in moved for pool in group.pools]
    sharing = [each for each in workloads_of(case) if not addresses.isdisjoint(each[2].pools)]
    jobs = [job for _, workload, cost in sharing if (job := job_as_run(workload, cost, case.models))]
    own = case.rates.catalog.instance(main.instance_type or "")
    if not (
        own and own.device
        and len(jobs) == len(sharing)
        and addresses <= {address for group in moved for address in group.addresses}
        and {pool.pool.instance_type for pool in pools} == {main.instance_type}
        and all(group.edits.other_type and is_editable(group, "instance_type") for group in moved)
        and all(addresses.issuperset(cost.pools) for _, _, cost in sharing)
        and all(_can_move(phase) for _, workload, _ in sharing for phase in workload.campaign.phases)
    ):  # fmt: skip
        return
    pinned = [each for number, workload, _ in sharing for each in _pinned(number, workload, own.device)]
    needs_fabric = any(cost.instances > 1 for _, _, cost in sharing)
    for name, kind, quote in _candidates(case, own, pools, jobs, needs_fabric=needs_fabric):
        carried = pinned if kind.device != own.device else []
        lines = ((g, _with_type(g.edits.other_type, name)) for g in moved if g.edits.other_type)
        yield Proposal(
            code=codes.BETTER_GPU,
            title=f"Run on {name} ({plain(kind.devices)} × {kind.device}), not {main.instance_type}",
            working=Text(cited(quote), " an hour in place of ", cited(pools[0].rate or quote)),
            catch=(
                "Check the quota and the image, and measure its speed with `tfcost calibrate`. It has "
                f"{kind.vcpus} vCPUs and {plain(kind.memory_gib, 0)} GiB of RAM, against {own.vcpus} and "
                f"{plain(own.memory_gib, 0)}."
            ),
            edits=[*in_terraform(lines), *edits_of(carried)],
            config=rewritten(case.config, carried),
            changed=[_retyped(group, name) for group in moved],
            least_share=_LEAST_SHARE,
        )


def _can_move(phase: Phase) -> bool:
    """A speed of its own would be read as the new GPU's, unless it says where it was taken."""
    return not (phase.throughput or phase.pace_key) or bool(phase.measured_on and phase.measured_on.gpu)


def _retyped(group: Group, name: str) -> tuple[Group, Item]:
    return with_pools_changed(
        group, lambda pool: replace(pool, candidates=(Candidate(name, pool.attached),), limits=())
    )


def _with_type(lines: Lines, name: str) -> Lines:
    return replace(lines, lines=tuple(line.replace("{type}", name) for line in lines.lines))


def _candidates(
    case: Baseline, own: InstanceType, pools: list[PricedPool], jobs: list[Job], *, needs_fabric: bool
) -> Iterator[tuple[str, InstanceType, Quote]]:
    """For each GPU, the cheapest type that could do the work, if a token costs less on it."""
    catalog, allowed, region = case.rates.catalog, case.config.budget.instance_types, pools[0].region
    cheapest: dict[str, tuple[str, InstanceType, Quote]] = {}
    cloud, markets = case.rates.cloud_of(region), dict.fromkeys(pool.market for pool in pools)
    for name, kind in catalog.accelerated(cloud).items():
        if not (kind.device and kind.is_gpu and kind.devices == own.devices >= 1):
            continue
        if not advice_of(cloud).runs_usual_images(name) or case.rates.list_price(region or "", name) is None:
            continue
        # The host must be able to stage what its GPUs hold.
        if kind.memory_gib < min(own.memory_gib, kind.devices * (kind.device_memory_gib or 0)):
            continue
        if (needs_fabric and not kind.fabric) or (
            allowed is not None and not any(matches(p, name) for p in allowed)
        ):
            continue
        quotes = [market_rate(case.rates, region, name, market) for market in markets]
        rival = cheapest.get(kind.device)
        if quotes[0] and all(quotes) and not (rival and rival[2].price <= quotes[0].price):
            cheapest[kind.device] = name, kind, quotes[0]
    rate = pools[0].rate
    for name, kind, quote in cheapest.values():
        device = find_device(kind.device or "")
        gain = device and _gain(jobs, device, kind)
        if rate and gain and quote.price < rate.price * Decimal(gain):
            yield name, kind, quote


def _gain(jobs: list[Job], device: Device, kind: InstanceType) -> float | None:
    """The most that any of the jobs would speed up. None if one can't run there."""
    device = replace(device, memory_gib=float(kind.device_memory_gib or device.memory_gib))
    moved = [replace(job, device=device) for job in jobs]
    if not (device.cuda and device.bf16 and all(job.device.cuda for job in jobs)):
        return None
    pairs = list(zip(moved, jobs, strict=True))
    if not all(_has_room(new, old) and (new.precision != "fp8" or new.uses_fp8) for new, old in pairs):
        return None
    return max(estimate_throughput(new).value / estimate_throughput(old).value for new, old in pairs)


def _has_room(new: Job, old: Job) -> bool:
    """A job is said not to fit only when that is sure. Moving to less memory takes the opposite proof."""
    if new.device.memory_gib >= old.device.memory_gib:
        return True
    needed_gib = memory.memory_gib_per_gpu(replace(new, seq_len=usual_seq_len(new)))
    return needed_gib <= new.device.memory_gib * _FULLEST


def _pinned(number: int, workload: Workload, device: str) -> Iterator[Rewrite]:
    """A bare figure would be read as the new GPU's, so it must name the old one."""
    lines, figures = [], list(workload.stated(FIGURE_KEYS).items())
    is_first_named = workload.measured_on and workload.measured_on.gpu
    for key, given in figures[1:] if is_first_named else figures:
        if ANY_GPU in given.by_gpu:
            workload = replace(workload, **{key: Throughput({device: given.by_gpu[ANY_GPU]})})
            lines.append(f"{key}: {{{device}: {_typed(given.by_gpu[ANY_GPU])}}}")
    if lines:
        yield Rewrite(number, workload, [in_config(f"workloads[{number}]", *lines)])


def _typed(figure: Figure) -> str:
    return f"{figure.value:f}" if figure.low == figure.high else f"[{figure.low:f}, {figure.high:f}]"
