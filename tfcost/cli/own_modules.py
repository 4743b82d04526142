"""A short cut to tfcost's compiled modules. A run imports 200, and searching for them took a tenth of it."""

import marshal
import os
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import MAGIC_NUMBER
from types import CodeType, ModuleType

_CACHED = f".{sys.implementation.cache_tag}.pyc"


class _Module(ModuleType):
    # `from x import y` asks x for a `__path__`, and Python 3.11's own modules word an error to say no.
    __getattribute__ = object.__getattribute__


class OwnModules(SourceFileLoader):
    """Finds a module only if its bytecode is up to date, by the header of PEP 552. Python finds the rest."""

    _bytecode: bytes

    @classmethod
    def find_spec(cls, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        if not (path and name.startswith("tfcost.")):
            return None
        stem = name.rpartition(".")[2]
        package = f"{path[0]}{os.sep}{stem}"
        for folder, file in ((path[0], stem), (package, "__init__")):
            source = f"{folder}{os.sep}{file}.py"
            cached = f"{folder}{os.sep}__pycache__{os.sep}{file}{_CACHED}"
            try:
                status = os.stat(source)  # noqa: PTH116
                with open(cached, "rb", buffering=0) as stream:  # noqa: PTH123
                    data = stream.read()
            except OSError:
                continue
            stamp = status.st_size << 64 | int(status.st_mtime) << 32
            if data[:16] == MAGIC_NUMBER + stamp.to_bytes(12, "little"):
                loader = cls(name, source)
                loader._bytecode = data[16:]
                spec = ModuleSpec(name, loader, origin=source)
                spec.has_location, spec.cached = True, cached
                spec.submodule_search_locations = [package] if folder is package else None
                return spec
        return None

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return _Module(spec.name)

    def get_code(self, fullname: str) -> CodeType:
        code: CodeType = marshal.loads(vars(self).pop("_bytecode"))  # kept, it would only take up memory
        return code
