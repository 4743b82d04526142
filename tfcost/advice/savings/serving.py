"""Which pools serve traffic or people, so that no saving may touch them."""

import re
from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import Any

from tfcost.advice.hooks import advice_of
from tfcost.cloud import Cloud
from tfcost.inventory.build import Inventory
from tfcost.plan.addresses import inside, without_keys
from tfcost.plan.model import Resource, Unknown
from tfcost.pricing.model import PricedPool

_words = re.compile("[a-z]+").findall
_IN_LABELS = {
    *("serve", "serving", "infer", "inference", "inferencing", "endpoint", "endpoints", "vllm", "triton"),
    *("predict", "predictor", "prediction", "predictions", "notebook", "notebooks", "jupyter", "jupyterhub"),
}
# As a tag's value, `shared` is Kubernetes' word for a subnet or a group that several clusters may use.
_IN_NAMES = _IN_LABELS | {"shared"}
_WORKSTATIONS = {"dev", "devserver", "devservers", "workstation", "workstations", "interactive"}
_LABELS = ("name", "node_group_name", "tags", "tag", "labels", "node_labels", "taint", "node_taints")
_NOT_RESOURCES = ("var.", "local.", "each.", "count.")


class Serving:
    """Judged by a tie to a load balancer, by the kind of resource, and by its name and labels."""

    def __init__(self, inventory: Inventory, cloud: Cloud) -> None:
        self._changes, self._keys = inventory.changes, advice_of(cloud).serving_keys
        self._paths = [key for key in self._keys if key.partition("_")[0] not in cloud.providers]
        self._steps = [path.split(".") for path in self._paths]
        self._by_block: dict[str, bool] = {}

    def __call__(self, address: str, pools: Sequence[PricedPool], *, has_work: bool) -> bool:
        if not has_work and _names_any(without_keys(address).rpartition(".")[2], _WORKSTATIONS):
            return True
        change = self._changes.get(address)
        resource = change.after if change else None
        own = resource.address if resource else address
        # Only a key in quotes has words, so other copies share one answer.
        if _is_named_to_serve(own if '"' in own else without_keys(own)):
            return True
        for each in pools:
            if not each.trains or _is_named_to_serve(each.pool.name):
                return True
        if resource is None:
            return False
        values, block = resource.values, without_keys(address)
        if block not in self._by_block:
            self._by_block[block] = self._is_tied(resource)
        labels = [values[key] for key in _LABELS if key in values]
        return (
            self._by_block[block]
            or any(_is_set(values, steps) for steps in self._steps if steps[0] in values)
            or _names_any(" ".join(_texts(labels)), _IN_LABELS)
            or (
                bool(self._named)
                and not self._named.isdisjoint(_texts([values.get("id"), values.get("name")]))
            )
        )

    def _is_tied(self, resource: Resource) -> bool:
        """By what is written, as a plan lacks the ids of what it has yet to create."""
        if resource.type in self._keys or without_keys(resource.address) in self._named:
            return True
        mentions = resource.mentions()
        return any(
            not all(each.startswith(_NOT_RESOURCES) for each in mentions[path])
            or ("." not in path and path not in resource.values and any(_texts(resource.explain((path,)))))
            for path in self._paths
            if path in mentions
        )

    @cached_property
    def _named(self) -> set[str]:
        """The addresses, ids and names that the resources which route traffic hold."""
        found: set[str] = set()
        for change in self._changes.values():
            if (router := change.after) and router.type in self._keys:
                found.update(_texts(router.values))
                for path, references in router.mentions().items():
                    found.update(_texts(None if "." in path else router.explain((path,))))
                    blocks = (".".join(without_keys(each).split(".")[:2]) for each in references)
                    found.update(inside(without_keys(router.module), each) for each in blocks)
        return found


@lru_cache(maxsize=256)
def _is_named_to_serve(name: str) -> bool:
    return _names_any(name, _IN_NAMES)


def _names_any(text: str, words: set[str]) -> bool:
    return not words.isdisjoint(_words(text.lower()))


def _is_set(value: Any, path: list[str]) -> bool:
    if isinstance(value, list):
        return any(_is_set(each, path) or (each is None and not path) for each in value)
    if isinstance(value, Unknown):
        return not path and bool(value.sources)
    return (isinstance(value, dict) and _is_set(value.get(path[0]), path[1:])) if path else bool(value)


def _texts(value: Any) -> list[str]:
    """Keys and strings, at any depth. An unknown value gives the blocks that it comes from."""
    found, pending = [], [value]
    for each in pending:
        if isinstance(each, str):
            found.append(each)
        elif isinstance(each, dict):
            found += each
            pending += each.values()
        elif isinstance(each, list):
            pending += each
        elif isinstance(each, Unknown):
            found += map(without_keys, each.sources)
    return found
