"""Address patterns. Only * and ? are special, because addresses are full of brackets."""

import re
from collections.abc import Collection, Iterator
from fnmatch import translate
from functools import cache


def matches(pattern: str, address: str) -> bool:
    """A pattern names a resource, all its instances, or a module and all inside it, in any stack or one."""
    return any(map(_compiled(pattern).match, _names(address)))


def _names(address: str) -> tuple[str, ...]:
    """The address, and the same without its stack's name if it has one."""
    stack, colon, local = address.partition(":")
    return (address, local) if colon and "[" not in stack else (address,)


def _plain_names(address: str) -> Iterator[str]:
    """Each pattern with no wildcard that matches the address."""
    return (name[: end.start()] for name in _names(address) for end in re.finditer(r"[.\[]|\Z", name))


class Patterns:
    """Any of several patterns. Those with no wildcard are looked up, so thousands cost no more than one."""

    def __init__(self, patterns: Collection[str]) -> None:
        self._wild = [each for each in patterns if "*" in each or "?" in each]
        self._plain = set(patterns).difference(self._wild)

    def match(self, address: str) -> bool:
        if self._plain and (address in self._plain or not self._plain.isdisjoint(_plain_names(address))):
            return True
        return any(matches(pattern, address) for pattern in self._wild)


def unmatched(patterns: Collection[str], addresses: Collection[str]) -> list[str]:
    """The patterns that match none of the addresses."""
    if not patterns:
        return []
    plain = {name for address in addresses for name in _plain_names(address)}
    return [
        pattern
        for pattern in patterns
        if pattern not in plain
        and not (("*" in pattern or "?" in pattern) and any(matches(pattern, each) for each in addresses))
    ]


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    # fnmatch's translation matches any number of stars without exponential backtracking.
    literal = pattern.replace("[", "[[]")
    return re.compile("|".join(translate(literal + tail) for tail in ("", "[[]*", ".*")))
