"""Checked access to a resource's values. Unset gives None; unknown or garbled raises Unresolved."""

from collections.abc import Iterable, Mapping, Set
from decimal import Decimal
from functools import lru_cache
from typing import Any

from tfcost.base.quantities import parse_number
from tfcost.inventory.model import UnpricedReason
from tfcost.plan.model import AttributePath, Resource, Unknown

LARGEST_SIZE = 10**12
SENSITIVE = "(sensitive)"  # among the names in `guessed`: a value that was read is sensitive
# Whatever these turn out to be, an instance costs no more than on demand, which is the default.
_NO_DEARER_IF_SET = ("capacity_type", "instance_market_options", "market_type", "spot_options")
_decimal = lru_cache(maxsize=256)(Decimal)  # each one is slow to hash for the first time


class Unresolved(Exception):
    """A value that bears on cost is missing. Its message never quotes the value, which may be a secret."""

    def __init__(self, gap: UnpricedReason) -> None:
        self.gap = gap


class NotYetKnown(Unresolved):
    """It is set to something unknown, as against garbled. A reader that knows its ceiling catches this."""


class Block:
    """A resource, or a block inside one. A block that isn't there is empty and false.

    `lenient` is for arguments with a default: where neither the plan nor the HCL beside it tells "left
    out" from "settled during apply", it takes them as left out and notes them in `guessed`. Reading a
    sensitive value adds SENSITIVE there. `declared` is the config's `attributes`, which fill gaps.
    """

    __slots__ = ("declared", "guessed", "path", "resource", "values")

    def __init__(
        self,
        resource: Resource,
        declared: Mapping[str, str],
        values: dict[str, Any] | None,
        path: AttributePath = (),
        guessed: set[str] | None = None,
    ) -> None:
        self.resource, self.declared, self.values, self.path = resource, declared, values, path
        self.guessed = set() if guessed is None else guessed

    def __bool__(self) -> bool:
        return self.values is not None

    def peek(self, name: str) -> Any:
        """The value as it stands, unchecked, or an Unknown that says where it comes from."""
        if self.values is None:
            return None
        if name not in self.values:
            return self.resource.explain((*self.path, name))
        value = self.values[name]
        if self.resource.may_hold_secrets and value is not None and self._is_sensitive(name, value):
            self.guessed.add(SENSITIVE)
        return value

    def _is_sensitive(self, name: str, value: Any) -> bool:
        path, items = (*self.path, name), range(len(value) if type(value) is list else 0)
        return any(map(self.resource.is_sensitive, (path, *((*path, n) for n in items))))

    def leaves_out(self, names: Set[str]) -> bool:
        """Whether these arguments or computed blocks are all plainly unset, which spares reading them."""
        return self.values is None or (
            self.values.keys().isdisjoint(names) and self.resource.leaves_out(self.path, names)
        )

    def value(self, name: str, *, lenient: bool = False) -> Any:
        value = self.peek(name)
        if not isinstance(value, Unknown):
            return value
        if (declared := self.declared.get(self.key(name))) is not None:
            return declared
        if not self.resource.may_be_left_out(value):
            raise self.unknown(name)
        closer = self.resource.settle(path := (*self.path, name), value)
        if not isinstance(closer, Unknown):
            if closer is not None and self.resource.is_sensitive(path):
                self.guessed.add(SENSITIVE)
            return closer
        if lenient and (closer is value or name in _NO_DEARER_IF_SET):
            self.guessed.add(name)
            return None
        raise self.unknown(name)

    def is_pending(self, name: str, *, lenient: bool = True) -> bool:
        """Whether it is set to something unknown. A reader that knows its ceiling asks this first."""
        try:
            self.value(name, lenient=lenient)
        except Unresolved:
            return True
        return False

    def text(self, name: str, *, lenient: bool = False) -> str | None:
        value = self.value(name, lenient=lenient)
        if value is None or isinstance(value, str):
            return value or None
        if isinstance(value, int | float) and not isinstance(value, bool):
            return str(value)
        raise self.fault(name, "is not text", fillable=False)

    def choice(self, name: str, options: Iterable[str], *, lenient: bool = False) -> str | None:
        """One of `options`, however it is cased. The result is safe to show."""
        value = self.text(name, lenient=lenient)
        if value is None:
            return None
        for option in options:
            if option.lower() == value.lower():
                return option
        raise self.fault(name, "has a value that tfcost can't price", fillable=False)

    def number(self, name: str, *, lenient: bool = False) -> Decimal | None:
        value = self.value(name, lenient=lenient)
        if value is None or value == "":
            return None
        try:
            number = _decimal(value) if type(value) is int else parse_number(str(value))
        except ValueError:
            raise self.fault(name, "is not a number", fillable=False) from None
        if not 0 <= number <= LARGEST_SIZE:
            raise self.fault(name, "is negative or too large", fillable=False)
        return number

    def size(self, name: str) -> Decimal:
        """A number that must be there and above zero."""
        number = self.number(name)
        if not number and self.key(name) in self.declared:
            number = Block(self.resource, {}, {name: self.declared[self.key(name)]}, self.path).number(name)
        if not number:
            raise self.fault(name, "is not set")
        return number

    def integer(self, name: str, *, lenient: bool = False) -> int | None:
        number = self.number(name, lenient=lenient)
        if number is not None and number != number.to_integral_value():
            raise self.fault(name, "is not a whole number", fillable=False)
        return None if number is None else int(number)

    def flag(self, name: str, *, lenient: bool = False) -> bool | None:
        value = self.value(name, lenient=lenient)
        if value is None or isinstance(value, bool):
            return value
        if value in ("true", "false", ""):
            return None if value == "" else bool(value == "true")
        raise self.fault(name, "is neither true nor false", fillable=False)

    def texts(self, name: str, *, lenient: bool = False) -> list[str]:
        value = self.value(name, lenient=lenient)
        if isinstance(value, list) and all(isinstance(each, str) for each in value):
            return value
        if value is None:
            return []
        if (declared := self.declared.get(self.key(name))) is not None:
            return [each.strip() for each in declared.split(",")]
        raise self.unknown(name)

    def blocks(self, name: str, *, computed: bool = False) -> "list[Block]":
        """`computed` is for blocks that the provider fills in, so that one left out shows as unknown."""
        if self.values is None:
            return []
        value, resource = self.peek(name), self.resource
        if value == []:
            return []
        path = (*self.path, name)
        is_unrecorded = value is None and name not in self.values
        if is_unrecorded and (not computed or resource.may_generate(name)) and resource.hides_blocks(path):
            value = Unknown(lost=True, maybe_unset=computed)
        if value is None:
            return []
        # Some providers have objects for lists of one. aws never does, so there an object is garbled.
        if isinstance(value, dict) and not resource.type.startswith("aws_"):
            return [Block(self.resource, self.declared, value, path, self.guessed)]
        if isinstance(value, list):
            found = [
                Block(resource, self.declared, each, (*path, n), self.guessed)
                for n, each in enumerate(value)
                if isinstance(each, dict)
            ]
            if len(found) == len(value):
                return found
        if computed and self._is_only_computed(value, path, is_unrecorded):
            return []
        if recovered := self.blocks_from_source(name):
            return recovered
        raise self.unknown(name, fillable=False)

    def blocks_from_source(self, name: str) -> "list[Block]":
        """What the HCL has where the plan hides the blocks. It is slow, so ask only if it matters."""
        path = (*self.path, name)
        twin, found = self.resource.blocks_from_source(path) or (self.resource, [])
        return [Block(twin, self.declared, each, (*path, n), self.guessed) for n, each in enumerate(found)]

    def _is_only_computed(self, value: Any, path: AttributePath, is_unrecorded: bool) -> bool:
        """A plan records nothing of a dynamic block, so without other evidence none is taken to be there."""
        if not self.resource.may_be_left_out(value):
            return False
        closer = self.resource.settle(path, value)
        if closer is value:
            return is_unrecorded or len(path) > 1
        return closer is None or (isinstance(closer, Unknown) and path[-1] in _NO_DEARER_IF_SET)

    def block(self, name: str, *, computed: bool = False) -> "Block":
        found = self.blocks(name, computed=computed)
        return found[0] if found else Block(self.resource, self.declared, None, (*self.path, name))

    def key(self, name: str) -> str:
        """How the config and messages name an attribute: root_block_device.volume_size."""
        return ".".join([*(step for step in self.path if isinstance(step, str)), name])

    def unknown(self, name: str, *, fillable: bool = True) -> Unresolved:
        problem = self.resource.why_unknown(self.peek(name))
        return NotYetKnown(self.fault(name, problem, fillable=fillable).gap)

    def fault(self, name: str, problem: str, *, fillable: bool = True) -> Unresolved:
        reason = f"{self.key(name)} {problem}"
        return Unresolved(
            UnpricedReason(reason, f"attributes: {{{self.key(name)}: <value>}}")
            if fillable
            else UnpricedReason(reason)
        )
