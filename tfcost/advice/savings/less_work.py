"""Training on fewer tokens. Inside a fixed lifetime that only makes idle time, and saves nothing."""

from collections.abc import Iterator
from decimal import Decimal
from math import ceil

from msgspec.structs import replace

from tfcost.advice.savings.case import Baseline, Proposal
from tfcost.advice.savings.edits import Rewrite, edits_of, in_config, rewritten, workloads_of
from tfcost.base import codes
from tfcost.base.quantities import compact, parse_number, percent
from tfcost.base.text import Text
from tfcost.config.campaign import Campaign, Phase, RunSize
from tfcost.config.values import Count, Pause
from tfcost.config.workloads import Workload
from tfcost.training.presets import phases_of

_DUPLICATES = Decimal("0.2")  # the low end of the usual 20–40%
_SUBSET = RunSize("0.1")
_FINAL_RUNS = 2
_FEWEST_RUNS_WITH_A_SEARCH = 4
_SEARCH_WORDS = ("search", "sweep", "hyperparam", "hpo")


def proposals(case: Baseline) -> Iterator[Proposal]:
    yield _deduplicate(case)
    yield _search_on_a_subset(case)


def _deduplicate(case: Baseline) -> Proposal:
    rewrites = [
        _deduplicated(number, workload)
        for number, workload, _ in workloads_of(case)
        if _is_sized_by_data(workload)
    ]
    return Proposal(
        code=codes.DEDUPLICATE,
        title="Remove duplicates from the training data",
        working=Text(percent(_DUPLICATES), " fewer tokens, where 20–40% is typical"),
        catch="It is a rule of thumb: data that is already clean has none to lose.",
        edits=edits_of(rewrites),
        config=rewritten(case.config, rewrites),
        changes_quality=True,
    )


def _is_sized_by_data(workload: Workload) -> bool:
    """A number of steps, or pretraining's tokens, is a budget: cleaner data would fill it just the same."""
    is_pretraining = workload.method == "pretrain" or workload.campaign.preset == "pretrain"
    return bool(workload.epoch_tokens) and not is_pretraining


def _deduplicated(number: int, workload: Workload) -> Rewrite:
    key = "tokens" if workload.tokens else "examples"
    amount = getattr(workload, key)
    ends = [_typed(ceil(end * (1 - _DUPLICATES))) for end in getattr(amount, "ends", None) or (amount,)]
    fewer = replace(workload, **{key: type(amount).parse(ends if ends[1:] else ends[0])})
    typed = f"[{', '.join(ends)}]" if ends[1:] else ends[0]
    return Rewrite(number, fewer, [in_config(f"workloads[{number}]", f"{key}: {typed}")])


def _typed(count: int) -> str:
    return compact(count) if parse_number(compact(count)) == count and count >= 10**6 else str(count)


def _search_on_a_subset(case: Baseline) -> Proposal:
    found = (_on_a_subset(number, workload) for number, workload, _ in workloads_of(case))
    rewrites = [each for each in found if each]
    guess = next((f" {each.working}" for each in rewrites if each.working), "")
    return Proposal(
        code=codes.SEARCH_ON_SUBSET,
        title=Text("Search for hyperparameters on ", percent(_SUBSET), " of the data"),
        catch=f"The best settings for a subset may not be the best for all of it.{guess}",
        edits=edits_of(rewrites),
        config=rewritten(case.config, rewrites),
        changes_quality=True,
    )


def _is_large_search(phase: Phase) -> bool:
    return phase.size > _SUBSET and any(word in (phase.name or "").lower() for word in _SEARCH_WORDS)


def _on_a_subset(number: int, workload: Workload) -> Rewrite | None:
    campaign, path, guess = workload.campaign, f"workloads[{number}].campaign", ""
    old = (was := phases_of(workload)).phases
    if campaign.runs and campaign.runs >= _FEWEST_RUNS_WITH_A_SEARCH:
        old = (Phase("search", Count(campaign.runs - _FINAL_RUNS)), Phase("final runs", Count(_FINAL_RUNS)))
        guess = f"It takes all but {_FINAL_RUNS} of the full runs to be search."
    if not any(map(_is_large_search, old)):
        return None
    phases = tuple(replace(each, size=_SUBSET) if _is_large_search(each) else each for each in old)
    if campaign.phases:
        searches = (index for index, each in enumerate(old) if _is_large_search(each))
        edits = [in_config(f"{path}.phases[{index}]", Text("size: ", percent(_SUBSET))) for index in searches]
    else:
        rivals = [f"{key}: null" for key in ("runs", "preset") if getattr(campaign, key)]
        waits = {"startup": was.startup, "gap": was.gap}  # a preset has these, and phases only if they say
        kept = [
            f"{key}: {hours * 60:.0f}min"
            for key, hours in waits.items()
            if getattr(campaign, key) is None and hours
        ]
        listed = (
            Text(f"  - {{name: {p.name}, runs: {int(p.runs)}, size: ", percent(p.size), "}") for p in phases
        )
        edits = [in_config(path, *rivals, *kept, "phases:", *listed)]
    smaller = Campaign(
        phases=phases, parallel=campaign.parallel, startup=Pause(was.startup), gap=Pause(was.gap)
    )
    return Rewrite(number, replace(workload, campaign=smaller), edits, guess)
