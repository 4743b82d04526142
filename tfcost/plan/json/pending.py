"""What a plan settles only during apply, as evidence that an unknown value was set and not just left out.

Ids prove little, as a module's input mixes them with everything else. Carriers hold what they are given.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

from tfcost.plan.addresses import inside, without_keys
from tfcost.plan.json.configuration import Configuration, Expression, mentions
from tfcost.plan.model import AttributePath, Resource, Unknown

_CARRIERS = {  # and the attribute that carries the value
    "terraform_data": "output",
    "random_integer": "result",
    "external": "result",
    "http": "response_body",
    "terraform_remote_state": "outputs",
    "tfe_outputs": "values",
}


class Pending:
    """`relevant` is the plan's list of the attributes that other resources depend on."""

    def __init__(
        self,
        configuration: Configuration,
        resources: Sequence[Resource],
        relevant: Sequence[tuple[str, AttributePath]],
    ) -> None:
        self._configuration, self._relevant = configuration, relevant
        self._resources = resources
        self._carriers = {
            each.address: each
            for each in resources
            if each.type in _CARRIERS and each.hides_blocks((_CARRIERS[each.type],))
        }

    @cached_property
    def _by_address(self) -> dict[str, Resource]:
        return {each.address: each for each in self._resources}

    def is_carried(self, unknown: Unknown) -> bool:
        return bool(self._carriers) and any(source in self._carriers for source in unknown.sources)

    def is_named_in(self, expression: Expression, unknown: Unknown, module: str) -> bool:
        """Whether the expression itself names an attribute that waits for apply, other than an id."""
        named = {inside(without_keys(module), without_keys(each)) for each in mentions(expression)}
        return any(
            reference.startswith(prefix := f"{without_keys(source)}.")
            and (attribute := reference.removeprefix(prefix).partition(".")[0]) not in ("id", "arn")
            and self._by_address[source].hides_blocks((attribute,))
            for reference in named
            if not reference.startswith(("var.", "local.", "each."))
            for source in unknown.sources
        )

    def is_loose_in(self, module: str) -> bool:
        """Whether a carrier's value goes somewhere that the plan doesn't record, within reach of `module`."""
        return any(not each or f"{module}.".startswith(f"{each}.") for each in self.modules_with_loose_values)

    @cached_property
    def modules_with_loose_values(self) -> set[str]:
        used = {
            carrier
            for address, path in (self._relevant if self._carriers else ())
            if (carrier := self._carriers.get(address)) and path[:1] in ((), (_CARRIERS[carrier.type],))
        }
        declarations = self._configuration.declarations() if used else ()
        recorded = {
            inside(module, without_keys(reference))
            for module, declaration in declarations
            for reference in _references(declaration.expressions)
        }
        return {each.module for each in used if without_keys(each.address) not in recorded}


def _references(node: Any) -> Iterator[str]:
    pending = [node]
    while pending:
        node = pending.pop()
        if isinstance(node, str):
            yield node
        elif isinstance(node, dict):
            pending += (each for key, each in node.items() if key != "constant_value")
        elif isinstance(node, list):
            pending += node
