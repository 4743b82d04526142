"""A plan's `configuration`: which arguments were written, and what their expressions mention."""

from collections.abc import Iterator, Sequence
from enum import Enum
from typing import Any, Final

from msgspec import Struct

from tfcost.plan.addresses import inside, split_module, without_keys
from tfcost.plan.model import AttributePath, KnownClouds, ModuleUse, agree

Expression = dict[str, Any]  # holds `constant_value`, or `references`, or neither


class Unwritten(Enum):
    OMITTED = "the argument was left out"
    BLOCKS = "blocks stand there, which have no expression of their own"
    UNRECORDED = "it is in a dynamic block, or the plan has no configuration for it"


OMITTED: Final = (Unwritten.OMITTED,)


class Declaration(Struct):
    address: str
    provider_config_key: str = ""
    expressions: dict[str, Any] = {}
    count_expression: Expression | None = None
    for_each_expression: Expression | None = None


class _Output(Struct):
    expression: Expression = {}


class _Variable(Struct):
    default: Any = None


class RecordedModule(Struct):
    resources: list[Declaration] = []
    module_calls: "dict[str, ModuleCall]" = {}
    outputs: dict[str, _Output] = {}
    variables: dict[str, _Variable] = {}


class ModuleCall(Struct):
    module: RecordedModule
    source: str = "./"
    expressions: dict[str, Expression] = {}
    count_expression: Expression | None = None
    for_each_expression: Expression | None = None


class _Provider(Struct):
    name: str | None = None
    module_address: str = ""
    expressions: dict[str, Any] = {}


class Recorded(Struct):
    root_module: RecordedModule | None = None
    provider_config: dict[str, _Provider] = {}


class Configuration:
    def __init__(self, recorded: Recorded, variables: dict[str, Any], clouds: KnownClouds) -> None:
        self.variables, self._clouds = variables, clouds
        self._providers = recorded.provider_config
        self._declarations: dict[str, Declaration] = {}
        self._calls: dict[str, ModuleCall] = {}
        self._add("", recorded.root_module or RecordedModule())
        self._regions = {key: self._region(provider) for key, provider in self._providers.items()}

    def _add(self, address: str, module: RecordedModule) -> None:
        self._declarations |= {inside(address, each.address): each for each in module.resources}
        for name, call in module.module_calls.items():
            child = inside(address, f"module.{name}")
            self._calls[child] = call
            self._add(child, call.module)

    def declaration(self, address: str) -> Declaration | None:
        return self._declarations.get(without_keys(address))

    def declarations(self) -> Iterator[tuple[str, Declaration]]:
        """Each with its module, which has no keys."""
        for address, each in self._declarations.items():
            yield address.removesuffix(each.address).removesuffix("."), each

    def call(self, module: str) -> ModuleCall | None:
        return self._calls.get(without_keys(module))

    def uses(self, module: str) -> list[ModuleUse]:
        if not (module and (call := self.call(module))):
            return []
        given = call.expressions | {"for_each": call.for_each_expression or {}}
        use = ModuleUse(
            module,
            call.source.replace("\\", "/").partition("/")[0] in (".", ".."),
            {name: mentions(each) for name, each in given.items()},
            lambda name: self.constant({"references": [f"var.{name}"]}, module),
        )
        return [*self.uses(split_module(module)[0]), use]

    def argument(self, module: str, name: str) -> tuple[Expression, str] | None:
        """What a variable was given, and the module instance in which that expression stands."""
        if not module:
            return ({"constant_value": self.variables[name]}, "") if name in self.variables else None
        call = self.call(module)
        if call is None or not (name in call.expressions or name in call.module.variables):
            return None
        given = call.expressions.get(name)
        if given is None:
            given = {"constant_value": call.module.variables[name].default}
        return given, split_module(module)[0]

    def constant(self, expression: Expression, module: str) -> Any:
        """The value of a constant, or of a chain of variables that ends in one. Else None.

        The plan doesn't record an expression's logic, so a caller must check that the value makes sense.
        """
        if "constant_value" in expression:
            return expression["constant_value"]
        mentioned = mentions(expression)
        if len(mentioned) != 1 or not mentioned[0].startswith("var."):
            return None
        _, name, *attributes = mentioned[0].replace('["', ".").replace('"]', "").split(".")
        given = self.argument(module, name)
        return select(given and self.constant(*given), attributes)

    def provider_region(self, declaration: Declaration | None, provider_name: str) -> str | None:
        """What is no longer declared still belongs to one of the providers, so their region if they agree."""
        if declaration is not None:
            return self._regions.get(declaration.provider_config_key)
        regions = {self._regions[key] for key, each in self._providers.items() if each.name == provider_name}
        return regions.pop() if len(regions) == 1 else None

    def provider_arguments(self, declaration: Declaration) -> tuple[dict[str, Any], str]:
        """The expressions of a resource's provider, and the module in which they stand."""
        provider = self._providers.get(declaration.provider_config_key) or _Provider()
        return provider.expressions, provider.module_address

    def _region(self, provider: _Provider) -> str | None:
        expression = provider.expressions.get("region")
        region = self.constant(expression, provider.module_address) if isinstance(expression, dict) else None
        return region if isinstance(region, str) and self._clouds.is_region(region) else None


def select(value: Any, attributes: list[str]) -> Any:
    for name in attributes:
        value = value.get(name) if isinstance(value, dict) else None
    return value


def mentions(expression: Expression) -> list[str]:
    """Terraform follows each reference with its own prefixes (`a.b.id`, `a.b`). This drops those."""
    listed = expression.get("references")
    references = [each for each in listed if isinstance(each, str)] if isinstance(listed, list) else []
    pairs = zip(["", *references], references, strict=False)
    return [this for previous, this in pairs if not previous.startswith((f"{this}.", f"{this}["))]


def mentions_by_path(block: Any, prefix: str = "") -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for name, given in block.items() if isinstance(block, dict) else ():
        if isinstance(given, dict):
            found[prefix + name] = mentions(given)
        for each in given if isinstance(given, list) else ():
            for path, named in mentions_by_path(each, f"{prefix}{name}.").items():
                found.setdefault(path, []).extend(named)
    return found


def written(node: Any, values: Any, path: AttributePath) -> Sequence[Expression | Unwritten]:
    """What may stand at `path`. A set's blocks are reordered in `values`, so several may be candidates."""
    for depth, step in enumerate(path, 1):
        if type(node) is dict:
            if "references" in node or "constant_value" in node:
                break
            if step not in node:
                return OMITTED if depth == len(path) and type(step) is str else [Unwritten.UNRECORDED]
            node, values = node[step], values.get(step) if type(values) is dict else None
        elif not (type(step) is int and type(node) is type(values) is list and step < len(values)):
            return [Unwritten.UNRECORDED]
        elif len(node) == len(values) == 1:
            node, values = node[0], values[0]
        else:
            return _written_in_any(node, values, step, path[depth:])
    return [node if type(node) is dict else Unwritten.BLOCKS if node else Unwritten.UNRECORDED]


def _written_in_any(
    blocks: list[Any], values: list[Any], number: int, path: AttributePath
) -> list[Expression | Unwritten]:
    fitting = [block for block in blocks if len(blocks) == 1 or agree(_constants(block), values[number])]
    found = [each for block in fitting or blocks for each in written(block, values[number], path)]
    return found if len(blocks) >= len(values) else [*found, Unwritten.UNRECORDED]


def _constants(block: Any) -> dict[str, Any]:
    arguments = block.items() if isinstance(block, dict) else ()
    return {name: each.get("constant_value") for name, each in arguments if isinstance(each, dict)}
