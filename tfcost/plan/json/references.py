"""Follows an expression through variables, module calls and outputs to the resources that it comes from."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from msgspec import Struct

from tfcost.plan.addresses import KEY, format_key, inside, parse_key, split_key, split_module
from tfcost.plan.json.configuration import Configuration, Expression, mentions, select
from tfcost.plan.model import Resource, Unknown

_REFERENCE = re.compile(rf"((?:data\.)?[^.\[]+\.[^.\[]+)({KEY})?(?:\.([^.\[]+)({KEY})?)?")
_ALWAYS_KNOWN = ("each.key", "count.index", "path.", "terraform.")
# What an expression mentions; those that may be unknown, taken apart; and whether it uses `each` or `count`.
_Parsed = tuple[list[str], list[tuple[str, re.Match[str] | None]], bool]


class ReferenceScope(Struct, frozen=True):
    """Where an expression stands, and what `each` and `count` mean there."""

    module: str
    key: str = ""  # as in an address: ["a"] or [0]
    for_each: Expression | None = None


class _Trail:
    def __init__(self) -> None:
        self.sources: dict[str, None] = {}
        self.lost = False
        self.branches = False  # some step could have picked another value, or null
        self.outputs_seen: set[tuple[str, str, str]] = set()
        self.variables_seen: set[tuple[str, str, str]] = set()


class References:
    def __init__(self, configuration: Configuration, resources: Iterable[Resource]) -> None:
        self._configuration = configuration
        self._resources = {each.address: each for each in resources}
        self._handed: dict[str, Unknown] = {}
        # By an expression's id, which stays its own as the first of these holds it.
        self._expressions: dict[int, tuple[Expression, _Parsed]] = {}
        self._traced: dict[tuple[int, str, str], Unknown | None] = {}

    @cached_property
    def _instances(self) -> dict[str, dict[str, str]]:
        """From an address with no last key, to each key and its address."""
        found: dict[str, dict[str, str]] = defaultdict(dict)
        for address, resource in self._resources.items():
            name, key = (address, "") if resource.key is None else split_key(address)
            found[name][key] = address
        for module in {each.module for each in self._resources.values()}:
            while module.startswith("module."):
                name, key = split_key(module)
                found[name][key] = module
                module = split_module(module)[0]
        return found

    def varies_by_instance(self, expression: Expression) -> bool:
        return self._parsed(expression)[2]

    def _parsed(self, expression: Expression) -> _Parsed:
        if id(expression) not in self._expressions:
            mentioned = mentions(expression)
            values = [(e, _REFERENCE.match(e)) for e in mentioned if not e.startswith(_ALWAYS_KNOWN)]
            varies = any(each.startswith(("each.", "count.")) for each in mentioned)
            self._expressions[id(expression)] = expression, (mentioned, values, varies)
        return self._expressions[id(expression)][1]

    def trace(self, expression: Expression, scope: ReferenceScope) -> Unknown | None:
        """Where an absent value comes from. None if nothing in it can be unknown, so that it was null."""
        place = id(expression), scope.module, scope.key
        if place not in self._traced:
            self._traced[place] = self._trace(expression, scope)
        return self._traced[place]

    def _trace(self, expression: Expression, scope: ReferenceScope) -> Unknown | None:
        trail = _Trail()
        try:
            self._follow(expression, scope, trail)
        except RecursionError:  # a chain of hundreds of modules
            trail.lost = True
        if trail.sources or trail.lost:
            return Unknown(tuple(trail.sources), trail.lost, maybe_unset=trail.lost or trail.branches)
        was_given = self._configuration.constant(expression, scope.module) is not None
        return Unknown(lost=True, maybe_unset="references" in expression) if was_given else None

    def handed_to(self, module: str) -> Unknown:
        """Where the arguments of a module instance come from, all taken together."""
        if module not in self._handed:
            trail, call = _Trail(), self._configuration.call(module)
            try:
                for name in call.expressions if call else ():
                    self._follow_variable(name, module, trail, "")
            except RecursionError:
                trail.lost = True
            self._handed[module] = Unknown(tuple(trail.sources), trail.lost)
        return self._handed[module]

    def _follow(self, expression: Expression, scope: ReferenceScope, trail: _Trail, key: str = "") -> None:
        mentioned, values, varies = self._parsed(expression)
        trail.branches |= len(values) > 1
        if len(values) > 1 and isinstance(parse_key(key), int):
            key = ""  # a place in lists that are joined is not a place in each
        key = (varies and self._index(mentioned, scope)) or key
        for reference, parts in values:
            if parts is None or reference.startswith(("local.", "self.", "ephemeral.")):
                trail.lost = True
            elif reference.startswith("var."):
                trail.branches |= reference != parts[1]
                self._follow_variable(parts[1].removeprefix("var."), scope.module, trail, parts[2] or key)
            elif reference.startswith("each.value"):
                trail.branches = True
                self._follow_each(scope, trail)
            elif reference.startswith("module."):
                called = inside(scope.module, parts[1])
                self._follow_module(called, parts[2] or key, parts[3], parts[4] or "", trail)
            else:
                found = self._matching(inside(scope.module, parts[1]), parts[2] or key)
                trail.sources |= dict.fromkeys(found)

    def _index(self, mentioned: list[str], scope: ReferenceScope) -> str:
        """The key that an expression such as `TYPE.name[each.key].id` picks."""
        if "each.key" in mentioned or "count.index" in mentioned:
            return scope.key
        picked = [each.split(".")[2:] for each in mentioned if each.startswith("each.value")]
        if len(picked) != 1 or len(mentioned) == 1 or scope.for_each is None:
            return ""
        collection = self._configuration.constant(scope.for_each, scope.module)
        if isinstance(collection, dict) and scope.key:
            value = select(collection, [str(parse_key(scope.key)), *picked[0]])
            return format_key(value) if isinstance(value, str) else ""
        is_set = isinstance(collection, list) or not scope.for_each
        return scope.key if is_set and not picked[0] else ""

    def _matching(self, name: str, key: str) -> list[str]:
        if name + key in self._resources:
            return [name + key]
        instances = self._instances.get(name, {})
        return [instances[key]] if key in instances else list(instances.values())

    def _follow_each(self, scope: ReferenceScope, trail: _Trail) -> None:
        if scope.for_each is None:
            trail.lost = True
        else:
            self._follow(scope.for_each, ReferenceScope(scope.module), trail, scope.key)

    def _follow_variable(self, name: str, module: str, trail: _Trail, key: str) -> None:
        if (module, name, key) in trail.variables_seen:
            return
        trail.variables_seen.add((module, name, key))
        given = self._configuration.argument(module, name)
        call = self._configuration.call(module)
        if given is None:
            trail.lost |= bool(module)  # a root variable is known while planning
        elif call is not None:
            scope = ReferenceScope(given[1], split_module(module)[2], call.for_each_expression)
            self._follow(given[0], scope, trail, key)

    def _follow_module(self, name: str, key: str, output: str | None, item: str, trail: _Trail) -> None:
        """`item` is the key that is picked from the output, as in `module.vpc.subnets[0]`."""
        call = self._configuration.call(name)
        repeated = call and not (call.count_expression is None and call.for_each_expression is None)
        instances = self._matching(name, key) if repeated else [name]
        if call is None or not instances:
            trail.lost = True
            return
        outputs, item = call.module.outputs, item or ("" if repeated else key)
        for instance in instances:
            for each in [output] if output and output in outputs else outputs:
                if (instance, each, item) not in trail.outputs_seen:
                    trail.outputs_seen.add((instance, each, item))
                    self._follow(outputs[each].expression, ReferenceScope(instance), trail, item)
