"""Runs the training model on one candidate."""

from collections.abc import Callable, Hashable, Sequence
from copy import copy
from decimal import Decimal
from functools import cache
from math import ceil

from msgspec.structs import replace

from tfcost.advice.compare import swap_pools
from tfcost.advice.compare.lifetime import life_of
from tfcost.advice.compare.model import Candidate, Option, Unavailable
from tfcost.advice.compare.options import Run, option_of, within_budget
from tfcost.advice.compare.scale_throughput import Anchor, Carried, anchor_without_pools, carry, given_figures
from tfcost.advice.compare.swap_pools import Offer
from tfcost.advice.hooks import advice_of
from tfcost.advice.other_cloud import with_data_moved
from tfcost.advice.slow_case import days_needed
from tfcost.advice.what_if import Change, Result, WhatIf, still_owed
from tfcost.base.errors import TfcostError
from tfcost.base.quantities import HOURS_PER_DAY, ONE, ZERO
from tfcost.catalog.devices import find_device
from tfcost.cloud import Cloud
from tfcost.config.campaign import Method
from tfcost.config.model import Config
from tfcost.config.values import Hours
from tfcost.config.workloads import Cluster, Workload
from tfcost.pricing.model import PricedState, Quote
from tfcost.pricing.rates import RateBook
from tfcost.training.evaluate import evaluate
from tfcost.training.placement import Models, Placed, Setup, workload_names
from tfcost.training.scenario import Scenario
from tfcost.training.speed import JobSpec
from tfcost.training.summary import timeline_of
from tfcost.training.uncertainty import spread_of

_POOLS = (swap_pools.STANDING, swap_pools.ON_NEED)
_NO_SCALING = Unavailable(
    "unknown_gpu", "at other counts than the plan's, as nothing tells how its speed scales"
)


def no_speed_for(devices: Sequence[str]) -> Unavailable:
    fix = f"give it as in `throughput: {{{devices[-1]}: <tokens a second>}}`"
    return Unavailable(
        "unknown_gpu", f"no published run tells the speed of the {' or '.join(devices)}; {fix}"
    )


class Repricer:
    """One campaign and plan, ready to be priced on any number of candidates."""

    def __init__(self, config: Config, state: PricedState, rates: RateBook, models: Models) -> None:
        if any(each.generates_apart for each in config.workloads):
            raise TfcostError(
                "compare can't size GPUs that only generate",
                fix="Compare it as `rollout: {placement: colocated}`, or estimate each layout by itself.",
            )
        # To an option, the budget's limit on time is one more deadline.
        deadline = min(filter(None, (config.cluster.deadline, config.budget.wall_time)), default=None)
        config = replace(config, cluster=replace(config.cluster, deadline=deadline))
        self.what_if = WhatIf(config, state, rates, models)
        self.config, self.state, self.rates = config, state, self.what_if.new_rates
        self.placed = sorted(self.what_if.planned.placed, key=_gpu_hours, reverse=True)
        self.site = swap_pools.site_of(self.placed[0]) if self.placed else swap_pools.Site()
        of_data = (each.dataset.region for each in config.workloads if each.dataset)
        self.home = next(filter(None, (self.site.region, config.region, *of_data)), None)
        placed = {each.name: each for each in self.placed}
        self.anchors = [
            Anchor.of(each, placed[name]) if name in placed else anchor_without_pools(name, each, models)
            for name, each in zip(workload_names(config), config.workloads, strict=True)
        ]
        self.most_gpus = max(anchor.subject.gpus for anchor in self.anchors)
        # Workloads keep their relative sizes, so the largest say how many GPUs are of any use.
        fed = [_most_fed(each.workload) for each in self.anchors if each.subject.gpus == self.most_gpus]
        self.most_fed = max(fed) if all(fed) else 0
        self.method = _shared_method(self.anchors)
        self.share = ONE  # of the campaign's work; less in a sample
        self._sites: dict[Cloud, swap_pools.Site] = {}
        self._quote = cache(self._quote_for)  # a machine is tried at many counts
        self._options: dict[Candidate, Option | Unavailable] = {}
        self._carried: dict[Hashable, list[Carried]] = {}
        self._busy_hours: dict[Hashable, Decimal] = {}
        self._fits: dict[Hashable, bool | None] = {}

        planned = self.what_if.unchanged
        self.life = life_of(config, planned.outcome.busy_hours if planned.is_placed else None)
        self.own: Option | None = None
        if planned.is_priced:
            run = Run(planned)
            self.own = option_of(self._own_candidate(), run, config, planned.outcome.total, self._fits, True)

    def _own_candidate(self) -> Candidate:
        main, pool = self.placed[0], swap_pools.main_pool(self.placed[0])
        parallel = max(1, main.pools.usual_gpus // self.most_gpus)
        name = pool.pool.instance_type or main.pools.device
        return Candidate(name, self.most_gpus, pool.market, pool.region or "", self.method, parallel, True)

    def is_abroad(self, region: str) -> bool:
        """Whether it is on another cloud than the campaign's home."""
        return self.home is not None and self.rates.cloud_of(region) is not self.rates.cloud_of(self.home)

    def site_in(self, region: str) -> swap_pools.Site:
        if (cloud := self.rates.cloud_of(region)) not in self._sites:
            self._sites[cloud] = swap_pools.abroad(self.site) if self.is_abroad(region) else self.site
        return self._sites[cloud]

    def is_like_the_plan(self, candidate: Candidate) -> bool:
        """As many of the same GPU, on demand."""
        own, hardware = self.own, self.rates.catalog.instance(candidate.instance_type)
        if not (own and hardware and candidate.market in ("on_demand", "reserved")):
            return False
        size = (hardware.device, candidate.gpus, candidate.parallel)
        return size == (own.device, own.candidate.gpus, own.candidate.parallel)

    def has_figure_for(self, device: str) -> bool:
        """Every workload gives its own speed on it."""
        return all(
            any(name.casefold() == device.casefold() for key in each.workload.figures for name in key.by_gpu)
            for each in self.anchors
        )

    def sampled(self, count: int) -> "Repricer":
        """For the largest workloads alone, with idle time in proportion. Its prices serve only to rank."""
        if len(self.anchors) <= count or len(self.placed) not in (0, len(self.anchors)):
            return self
        hours = {each.name: _gpu_hours(each) for each in self.placed}
        by_work = sorted(self.anchors, key=lambda each: -hours.get(each.name, each.workload.run_tokens))
        widest = max(by_work, key=lambda each: each.subject.gpus)
        heaviest = max(by_work, key=lambda each: each.subject.shape.params if each.subject.shape else 0)
        chosen = {each.name: each for each in (*by_work[:count], widest, heaviest)}
        share = sum((hours[name] for name in chosen), ZERO) / sum(hours.values(), ZERO) if hours else ONE
        sample, cluster, spare = copy(self), self.config.cluster, self.life.spare_hours
        sample.anchors = [replace(a, workload=replace(a.workload, alongside=None)) for a in chosen.values()]
        times = {key: Hours(each * share) for key in ("lifetime", "setup") if (each := getattr(cluster, key))}
        sample.config = replace(self.config, cluster=replace(cluster, **times))
        sample.life, sample.own = replace(self.life, spare_hours=spare and spare * share), None
        sample._options, sample._carried, sample._busy_hours = {}, {}, {}
        sample.share = share if hours else Decimal(len(chosen)) / len(self.anchors)
        return sample

    def price(self, candidate: Candidate) -> Option | Unavailable:
        candidate = candidate if candidate.method else replace(candidate, method=self.method)
        if self.own and candidate == self.own.candidate:
            return self.own
        if not (found := self._options.get(candidate)):
            run = self._run(candidate)
            found = self._lasting(self._option(candidate, self._owing(run))) if isinstance(run, Run) else run
            self._options[candidate] = found
        return found

    def totals_by_cluster(self, option: Option) -> Callable[[Cluster], Decimal]:
        """For a rented option under other hazards."""
        run = self._run(option.candidate)
        assert isinstance(run, Run)  # the option is priced
        return lambda cluster: self._for_its_life(run.result.under(cluster)).outcome.total

    def _lasting(self, option: Option) -> Option | Unavailable:
        candidate = option.candidate
        days = advice_of(self.rates.cloud_of(candidate.region)).longest_days.get(candidate.market)
        # Machines that scale to zero between jobs need last only while the campaign is busy.
        hours = option.life_hours if self.site.standing_share else option.busy_hours
        if days and not candidate.as_planned and hours > days * HOURS_PER_DAY:
            return Unavailable(
                "not_sold", f"on {option.market_name} for over {days} days, the longest that it runs"
            )
        return option

    def ended_sooner(self) -> Option | None:
        """The plan's own pools, destroyed once the campaign is safely over. None if that saves nothing."""
        own, cluster = self.own, self.config.cluster
        if not (own and own.usable and cluster.lifetime):
            return None
        planned = self.what_if.unchanged
        lifetime = Hours(days_needed(planned.setup, planned.outcome)[0] * HOURS_PER_DAY)
        config = replace(self.config, cluster=replace(cluster, lifetime=lifetime))
        run = self._owing(Run(self.what_if(Change(config=config))))
        option = self._option(own.candidate, run)
        return self._ranged(option, run, run.result.setup) if option.total <= own.total - ONE else None

    def _option(self, candidate: Candidate, run: Run) -> Option:
        return option_of(candidate, run, self.config, self.own.total if self.own else None, self._fits)

    def _owing(self, run: Run) -> Run:
        hours_sooner = self.own.life_hours - run.result.outcome.hours if self.own else ZERO
        return replace(run, still_owed=still_owed(run.result.state, self.config.cluster, hours_sooner))

    def with_range(self, option: Option) -> Option:
        """Adds `low`, `high` and `days_if_slow`, which take a dozen more runs of the model."""
        run = Run(self.what_if.unchanged) if option.is_plan else self._run(option.candidate)
        if isinstance(run, Unavailable):
            return option
        setup = run.result.setup
        if not option.is_plan:
            cluster = self.life.elastic(setup.config.cluster)
            setup = replace(setup, config=replace(setup.config, cluster=cluster))
        return self._ranged(option, run, setup)

    def _ranged(self, option: Option, run: Run, setup: Setup) -> Option:
        spread, slower = spread_of(setup, run.result.outcome), evaluate(setup, Scenario(throughput=1))
        low, high = spread.low + option.still_owed, spread.high + option.still_owed
        slow = timeline_of(self.config, slower.busy_hours, known=True, gap_hours=slower.gap_hours)
        within = within_budget(self.config.budget, option.total, high)
        return replace(option, low=low, high=high, days_if_slow=slow.total_days, within_budget=within)

    def offer(self, candidate: Candidate) -> Offer | Unavailable:
        hardware = self.rates.catalog.instance(candidate.instance_type)
        if not (hardware and hardware.device and hardware.devices >= 1):
            return Unavailable("unknown_gpu", "no whole GPU, as far as the catalog knows")
        service, quote = self._quote(candidate.instance_type, candidate.market, candidate.region)
        if isinstance(quote, Unavailable):
            return quote
        if not (find_device(hardware.device) or self._is_own(hardware.device, candidate.gpus)):
            return _NO_SCALING if self.has_figure_for(hardware.device) else no_speed_for([hardware.device])
        instances = ceil(candidate.gpus * candidate.parallel / hardware.devices)
        terms = self.rates.cloud_of(candidate.region).markets[candidate.market]
        return Offer(candidate, hardware, instances, service, terms, quote)

    def _quote_for(self, machine: str, market: str, region: str) -> tuple[str, Quote | Unavailable]:
        """With the service that would run it."""
        service = advice_of(self.rates.cloud_of(region)).service_of(machine, self.site_in(region).service)
        home = self.site.region or self.config.region
        return service, swap_pools.quote_for(self.rates, machine, market, region, service, home)

    def _is_own(self, device: str, gpus: int) -> bool:
        """The config tells the speed on these."""
        is_planned = all(each.subject.device == device for each in self.anchors)
        return gpus == self.most_gpus and (is_planned or self.has_figure_for(device))

    def _run(self, candidate: Candidate) -> Run | Unavailable:
        cluster = self.config.cluster
        if candidate.as_planned and self.own:
            return self._run_as_planned(candidate)
        offer = self.offer(candidate)
        if isinstance(offer, Unavailable):
            return offer
        site = self.site_in(candidate.region)
        carried, change = self._carry(candidate, offer), swap_pools.rented(site, offer)
        # Time doesn't depend on the price, so one run of the model gives it for every firm market and region.
        key = (id(carried), offer.terms.preemptible and offer.instances)
        if key not in self._busy_hours:
            result = self._with(change, carried, cluster)
            self._busy_hours[key] = result.outcome.busy_hours
            if not offer.terms.prepaid:
                return _finished(self._for_its_life(result), carried, offer.quote)
        busy_hours, hours = self._busy_hours[key], None
        cluster = self.life.cluster_for(cluster, busy_hours)
        if offer.terms.prepaid:
            working = max(busy_hours + (cluster.setup or ZERO), busy_hours / (cluster.utilization or ONE))
            bought = swap_pools.hours_to_buy(offer, max(working, cluster.lifetime or ZERO), working)
            if isinstance(bought, Unavailable):
                return bought
            # It is bought for this campaign, so even on a shared cluster nobody else pays for what is left.
            hours, change = bought, swap_pools.prepaid(site, offer, bought, alone=cluster.shared)
            cluster = replace(cluster, shared=False)
        return _finished(self._with(change, carried, cluster), carried, offer.quote, hours)

    def _run_as_planned(self, candidate: Candidate) -> Run | Unavailable:
        ratios, room = self.config.compare.method_ratios, max(each.pools.most_gpus for each in self.placed)
        carried = [
            carry(each, replace(each.subject, method=candidate.method or each.subject.method), room, ratios)
            for each in self.anchors
        ]
        return _finished(self._for_its_life(self._with(Change(), carried, self.config.cluster)), carried)

    def _for_its_life(self, result: Result) -> Result:
        if self.life.spare_hours is None:
            return result
        cluster = self.life.cluster_for(result.setup.config.cluster, result.outcome.busy_hours)
        return result.under(cluster, runs_alike=True)

    def _carry(self, candidate: Candidate, offer: Offer) -> list[Carried]:
        """Workloads keep their sizes relative to one another."""
        device, room = offer.hardware.device or "", int(offer.instances * offer.hardware.devices)
        memory_gib = offer.hardware.device_memory_gib
        abroad = self.is_abroad(candidate.region) and candidate.region
        key = (device, memory_gib, candidate.gpus, room, candidate.method, abroad)
        if key not in self._carried:
            self._carried[key], stores = [], {each.name: each.stores for each in self.placed}
            for anchor in self.anchors:
                own = anchor.subject
                gpus = max(1, round(candidate.gpus * own.gpus / self.most_gpus))
                gpus = min(gpus, _most_fed(anchor.workload) or gpus)
                target = JobSpec(own.shape, candidate.method or own.method, device, gpus, memory_gib)
                each = carry(anchor, target, room, self.config.compare.method_ratios)
                workload = each.workload.edited(pool=_POOLS)
                if abroad:
                    workload = with_data_moved(workload, stores.get(anchor.name), abroad, self.home)
                self._carried[key].append(replace(each, workload=workload))
        return self._carried[key]

    def _with(self, change: Change, carried: list[Carried], cluster: Cluster) -> Result:
        config = self.config.edited(workloads=tuple(each.workload for each in carried), cluster=cluster)
        described = {a.name: each.described for a, each in zip(self.anchors, carried, strict=True)}
        return self.what_if(replace(change, config=config, described=described))


def _shared_method(anchors: list[Anchor]) -> Method | None:
    """An estimate with no method is for a full fine-tune."""
    methods = {a.workload.method if given_figures(a.workload) else a.subject.method for a in anchors}
    return methods.pop() if len(methods) == 1 else None


def _most_fed(workload: Workload) -> int:
    """Each GPU needs a micro-batch of its own in every step. Zero when the global batch isn't known."""
    batch = workload.batch_size or (workload.prompts_per_step or 0) * workload.samples_each
    return max(1, int(batch // workload.micro_batch)) if batch else 0


def _gpu_hours(placed: Placed) -> Decimal:
    return placed.full_run.work.hours() * placed.full_run.work.job.gpus * placed.campaign.multiplier.value


def _finished(
    result: Result, carried: list[Carried], quote: Quote | None = None, prepaid_hours: Decimal | None = None
) -> Run | Unavailable:
    if not result.is_placed:
        return Unavailable("unknown_gpu", "no way to carry the throughput to this GPU")
    if not result.is_priced:
        return Unavailable("unpriced", "checkpoints or data that can't be priced; `tfcost estimate` says why")
    return Run(result, quote, prepaid_hours, [each.method_ratio for each in carried])
