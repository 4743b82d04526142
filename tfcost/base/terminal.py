"""Keeps text from a plan or a config from steering a terminal or a CI runner."""

import re

# Controls, line separators, and the marks that reverse the direction of text.
UNPRINTABLE = r"\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff"
_ORDINARY = bytes([ord("\n"), *range(0x20, 0x7F)]).replace(b"#", b"")


def printable(text: str) -> str:
    """One line, with each unprintable character spelt out."""
    if text.isprintable():
        return str(text)
    return re.sub(f"[{UNPRINTABLE}]", lambda found: found[0].encode("unicode_escape").decode(), text)


def printable_json(document: bytes) -> bytes:
    """Escaping these changes no value, and makes the document safe to print in a CI log."""
    # A pattern would take many times as long to pass over all the ordinary characters.
    unusual = document.translate(None, _ORDINARY).decode()
    for each in set(unusual):
        if printable(each) != each:
            document = document.replace(each.encode(), b"\\u%04x" % ord(each))
    return re.sub(b"#(?=#)", rb"\\u0023", document) if "##" in unusual else document


def without_commands(output: str) -> str:
    """GitHub reads ::command at the start of a line; it, Azure and TeamCity read ##name[ anywhere."""
    if "::" in output:
        output = re.sub(r"\n[^\S\n]*:(?=:)", lambda found: f"{found[0]} ", f"\n{output}")[1:]
    return re.sub(r"#(?=#\w*\[)", "# ", output) if "##" in output else output
