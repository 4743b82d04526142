"""Reports as JSON files."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal
from functools import cache
from pathlib import Path

import msgspec
from msgspec.structs import replace

from tfcost.base import files
from tfcost.base.errors import TfcostError
from tfcost.base.quantities import rounded
from tfcost.base.terminal import printable_json
from tfcost.base.text import Part, Text, map_leaves, map_text, with_parts
from tfcost.gate.model import Gate
from tfcost.report.model import SCHEMA_VERSION, Report

MAX_REPORT_MIB = 1024
DECIMAL_PLACES = 10
MOST_DIGITS = 200  # on either side of the point
_MAKE_IT = "Make it with `tfcost estimate plan.json --output report.json`."
_SUM = re.compile(r"[+-]?[0-9]{1,200}(\.[0-9]{1,200})?")


class _Versioned(msgspec.Struct):
    schema_version: int


def encode(value: object) -> str:
    """Indented, printable JSON in which a Decimal is a plain number, and a text is a plain string."""
    text_parts: dict[str, tuple[Part, ...]] = {}

    def builtin(each: str | Decimal) -> str | Decimal:
        if isinstance(each, Text) and each.parts:
            text_parts[str(each)] = each.parts
        return str(each) if isinstance(each, str) else Decimal(each)

    if isinstance(value, Report):  # as the last key, this is full by the time it is written
        value = replace(value, text_parts=text_parts)
    encoder = msgspec.json.Encoder(decimal_format=lambda each: _number(str(each)), enc_hook=builtin)
    return msgspec.json.format(printable_json(encoder.encode(value))).decode() + "\n"


def with_text_parts(report: Report) -> Report:
    """A report as it was decoded, with the parts put back in its sentences."""
    if (saved := report.text_parts) is None:
        from tfcost.report.migrate import migrated

        return migrated(report)
    for text, parts in saved.items():
        _check_parts(text, parts)
    bare = replace(report, text_parts=None)
    return map_text(bare, lambda text: with_parts(text, saved[text]) if text in saved else text)


def as_saved(report: Report) -> Report:
    """With a saved report's precision, so that a figure on half a cent rounds the same way from either."""
    return map_leaves(report, Decimal, _settled)


def _settled(figure: Decimal) -> Decimal:
    digits = str(figure)
    return figure if len(digits) <= DECIMAL_PLACES and "E" not in digits else rounded(figure, DECIMAL_PLACES)


@cache
def _number(digits: str) -> msgspec.Raw:
    """By its digits, which are quicker to hash than a Decimal."""
    is_whole = "." not in digits and "E" not in digits
    return msgspec.Raw(digits if is_whole else f"{rounded(Decimal(digits), DECIMAL_PLACES).normalize():f}")


def load_report(path: Path | str) -> Report:
    text, place = files.read_text(path, limit_mib=MAX_REPORT_MIB), files.label(path)
    if not text.strip():
        raise TfcostError("is empty", fix=_MAKE_IT, place=place)
    try:
        version = msgspec.json.decode(text, type=_Versioned).schema_version
        if version > SCHEMA_VERSION:
            cause = f"is a version {version} report, from a newer tfcost"
            raise TfcostError(cause, fix="Upgrade tfcost.", place=place)
        report = msgspec.json.decode(text, type=Report)
        _check_figures(report)
        _check_gate(report.gate)
        return with_text_parts(report)
    except (msgspec.MsgspecError, RecursionError) as error:
        raise TfcostError(f"is not a tfcost report ({str(error)[:200]})", fix=_MAKE_IT, place=place) from None


@contextmanager
def opened_report(path: Path | str) -> Iterator[Report]:
    """A filter may leave parts that are each valid and no longer agree, which shows only in their use."""
    report = load_report(path)
    try:
        yield report
    except (LookupError, ArithmeticError, ValueError, TypeError, AttributeError, StopIteration) as error:
        if os.environ.get("TFCOST_DEBUG"):
            raise
        raise TfcostError(
            f"has parts that are missing or don't agree ({type(error).__name__})",
            fix=f"{_MAKE_IT} If it was not edited, set TFCOST_DEBUG=1 and report the output.",
            place=files.label(path),
        ) from None


def _check_gate(gate: Gate) -> None:
    outcome = {"fail": "fail", "incomplete": "unjudged"}.get(gate.status)
    if outcome and not any(check.outcome == outcome for check in gate.checks):
        raise msgspec.ValidationError(f"its verdict is {gate.status}, and no entry of gate.checks says why")


def _check_parts(text: str, parts: tuple[Part, ...]) -> None:
    edges = [0, *(edge for part in parts for edge in (part.start, part.end)), len(text)]
    sums = (part.value for part in parts if part.kind in ("money", "rate"))
    if edges != sorted(edges) or not all(map(_SUM.fullmatch, sums)):
        raise msgspec.ValidationError("an entry of text_parts doesn't fit its text")


def _check_figures(value: object) -> None:
    """A Decimal also decodes from "NaN" and from 1e999999."""
    if isinstance(value, Decimal | int):
        number = Decimal(value)
        if not number.is_finite() or abs(number.adjusted()) > MOST_DIGITS:
            raise msgspec.ValidationError("a figure is too large, too small or not a number")
    elif isinstance(value, msgspec.Struct):
        _check_figures(msgspec.structs.astuple(value))
    elif isinstance(value, dict | list | tuple):
        for each in value.values() if isinstance(value, dict) else value:
            if each is not None and type(each) is not str:
                _check_figures(each)
