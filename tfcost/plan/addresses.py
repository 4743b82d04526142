"""Taking resource addresses apart. A key is any quoted string, so it may hold dots and brackets."""

import re
from functools import lru_cache

KEY = r'\[(?:"(?:[^"\\]|\\.)*+"|\d{1,20})\]'
_KEYS = re.compile(KEY)
_LAST_KEY = re.compile(rf"(?:[^\[]++|{KEY})*?({KEY})")
_MODULE_STEP = re.compile(rf"module\.([^.\[]+)({KEY})?")
_ESCAPES = {"\n": "\\n", "\r": "\\r", "\t": "\\t", '"': '\\"', "\\": "\\\\"}
_ESCAPED = r"\\(?:x([0-9a-f]{2})|u((?!d[89a-f])[0-9a-f]{4})|U(00(?:0[1-9a-f]|10)[0-9a-f]{4})|(.))"
_CONTROLS = dict(zip("abfnrtv", "\a\b\f\n\r\t\v", strict=True))


@lru_cache(maxsize=2**16)  # several steps ask about each address
def without_keys(address: str, mark: str = "") -> str:
    """The address as the configuration has it, or with `mark` in place of each key."""
    return _KEYS.sub(mark, address) if "[" in address else address


def split_key(address: str) -> tuple[str, str]:
    """`a.b["x"]` gives `a.b` and `["x"]`."""
    found = _LAST_KEY.fullmatch(address) if address.endswith("]") else None
    return (address[: found.start(1)], found[1]) if found else (address, "")


def split_module(module: str) -> tuple[str, str, str]:
    """The parent instance, the call's name and the key of a module instance."""
    steps = list(_MODULE_STEP.finditer(module))
    if not steps:
        return "", module, ""
    last = steps[-1]
    return module[: max(last.start() - 1, 0)], last[1], last[2] or ""


def inside(module: str, address: str) -> str:
    return f"{module}.{address}" if module else address


def deposed(address: str, key: str) -> str:
    """An object left over from a replacement runs beside the new one, so it needs an address of its own."""
    return f"{address} (deposed {key})" if key else address


def format_key(key: str | int | None) -> str:
    """A key as Terraform writes it in an address."""
    if not isinstance(key, str):
        return "" if key is None else f"[{key}]"
    escaped = "".join(map(_escape, key)).replace("${", "$${").replace("%{", "%%{")
    return f'["{escaped}"]'


def _escape(character: str) -> str:
    if character in _ESCAPES or character.isprintable():
        return _ESCAPES.get(character, character)
    code = ord(character)
    return f"\\u{code:04x}" if code <= 0xFFFF else f"\\U{code:08x}"


def parse_key(key: str) -> str | int | None:
    """The reverse of `format_key`."""
    if key.startswith('["'):
        return unquote(key[1:-1]).replace("$${", "${").replace("%%{", "%{")
    return int(key[1:-1]) if key else None


def unquote(quoted: str) -> str:
    """The string that Terraform printed in quotes, with Go's escapes."""
    return re.sub(_ESCAPED, _unescape, quoted[1:-1]) if "\\" in quoted else quoted[1:-1]


def _unescape(found: re.Match[str]) -> str:
    if code := found[1] or found[2] or found[3]:
        return chr(int(code, 16))
    return _CONTROLS.get(found[4], found[4])
