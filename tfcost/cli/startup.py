"""Imports take three quarters of a run on a small plan. The command line, and only it, takes short cuts."""

import gettext
import os
import sys
from importlib import import_module
from types import ModuleType
from typing import Any

from tfcost.cli.own_modules import OwnModules


class _PutOff(ModuleType):
    """Stands in for a module that a library imports and seldom uses, and imports it on the first use."""

    def __getattr__(self, name: str) -> Any:
        _withdraw(self.__name__, self)
        return getattr(import_module(self.__name__), name)


class _Inspect(_PutOff):
    def cleandoc(self, text: str) -> str:
        """click calls it on each option's help, which as one plain line needs no cleaning."""
        return text if text.isprintable() and text[:1] != " " else str(self.__getattr__("cleandoc")(text))


class _Platform(_PutOff):
    def system(self) -> str:
        """All that `uuid` asks of it as it loads, and only on Unix."""
        return os.uname().sysname


def speed_up_imports() -> None:
    sys.meta_path.insert(0, OwnModules)
    # tfcost has no translations, and click would search the disk for one of each phrase.
    gettext.gettext = str  # type: ignore[assignment]
    stand_ins: dict[str, Any] = {
        "inspect": _Inspect("inspect"),
        "ipaddress": _PutOff("ipaddress"),
        "msgspec.inspect": _PutOff("msgspec.inspect"),
        "platform": _Platform("platform"),
        "textwrap": _PutOff("textwrap"),
        "typing_extensions": None,  # as if it were not installed. msgspec takes it only for older Pythons
    }
    for name, stand_in in stand_ins.items():
        sys.modules.setdefault(name, stand_in)
    for library in ("click", "msgspec", "pathlib"):
        __import__(library)
    for name, stand_in in stand_ins.items():
        _withdraw(name, stand_in)


def _withdraw(name: str, stand_in: ModuleType | None) -> None:
    if name in sys.modules and sys.modules[name] is stand_in:
        del sys.modules[name]
