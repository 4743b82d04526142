"""Named numbers on a line, be they written `name:1`, `name=1` or `"name": 1`."""

import re
from collections.abc import Iterator

# What follows a name. Transformers 5 quotes its numbers, and NumPy 2 wraps them in their type.
NUMBER = (
    r"""["']?[:=]\s{0,9}(?:["']|np\.\w{1,9}\()?(\d{1,20}(?:\.\d{1,30})?(?:[eE][+-]?\d\d?)?)(?![\d.]?\d)"""
)
_INDENTED = re.compile(r'\n[ \t]++(?=["}\]])')
_NEXT_IN_LIST = re.compile(r'(?<=\}), ?(?=\{")')


def lines_with(text: str, marker: str, *names: str) -> Iterator[dict[str, float]]:
    """The figures of each line that has one for `marker`."""
    if marker not in text:
        return
    named = re.compile(rf"(?<![\w/-])({'|'.join(map(re.escape, (marker, *names)))}){NUMBER}", re.ASCII)
    for line in _records(text):
        if marker in line and marker in (found := {name: float(n) for name, n in named.findall(line)}):
            yield found


def _records(text: str) -> list[str]:
    """Lines. JSON that was indented, or saved as one list, first gets a line for each record again."""
    start = text.lstrip()[:1]
    if start in ("[", "{"):
        text = _INDENTED.sub(" ", text)
    return (_NEXT_IN_LIST.sub("\n", text) if start == "[" else text).split("\n")
