"""The one way to make markup, so that text from a plan or a config can't become any."""

from functools import lru_cache

from tfcost.base.terminal import printable

_EMPTY = {"circle", "line", "meta", "path", "polyline", "rect"}
# After any other, a line break shows nothing, and keeps the file readable.
_INLINE = {"a", "b", "code", "dd", "dt", "path", "rect", "small", "span", "svg", "td", "th"}


class Html(str):
    """Markup. A string operation on it gives a plain string, which would be escaped."""

    __slots__ = ()


NEWLINE = Html("\n")


def element(name: str, /, *children: str | None, **attributes: str | float | None) -> Html:
    """What is None is left out. `class_` stands for `class`, and `aria_label` for `aria-label`."""
    start = name
    for key, value in attributes.items():
        if value is not None:
            start += _attribute(key, value)
    end = "" if name in _INLINE else "\n"
    return Html(f"<{start}/>{end}" if name in _EMPTY else f"<{start}>{_joined(children)}</{name}>{end}")


def fragment(*children: str | None) -> Html:
    return Html(_joined(children))


def _joined(children: tuple[str | None, ...]) -> str:
    if len(children) == 1 and (only := children[0]):
        return only if type(only) is Html else _escaped(only)
    return "".join([each if type(each) is Html else _escaped(each) for each in children if each])


def _escaped(text: str) -> str:
    text = printable(text)
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;").replace('"', "&#34;")


@lru_cache(maxsize=256, typed=True)
def _attribute(keyword: str, value: str | float) -> str:
    return f' {keyword.rstrip("_").replace("_", "-")}="{_escaped(str(value))}"'
