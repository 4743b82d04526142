"""A run's history from Weights & Biases, as CSV. Its rows become JSON lines, which the other readers take."""

import io
import json
from collections.abc import Iterator

from tfcost.base.errors import TfcostError
from tfcost.base.tables.csv_table import CsvTable, NoHeader, tidy
from tfcost.base.tables.notation import CellKind, Notation, is_blank
from tfcost.performance.logs import nemo, verl
from tfcost.performance.logs.trainer_entries import WANDB_COLUMN

MAX_ROWS = 200_000
MAX_COLUMNS = 200  # of those that are read
_CLOCKS = ("_runtime", "_timestamp", "_step", "timing_s/step")
_HEAD_CHARS = 100_000
_ENDLESS = ("inf", "-inf", "infinity", "-infinity")  # the loss of a run that diverged


def as_json_lines(text: str, place: str) -> str:
    """Any other log comes back as it is."""
    try:
        _table(text[:_HEAD_CHARS], place)  # another log's lines may be longer than a table's can be
    except NoHeader:
        return text
    table = _table(text, place)
    columns = _columns(table)

    def all_cells(kind: CellKind) -> Iterator[str]:
        return (row[at] for _, row in _table(text, place).rows(()) for at in columns.values())

    notation, lines = Notation(table.delimiter, all_cells), list[str]()
    for number, row in table.rows(columns.values()):
        if len(lines) == MAX_ROWS:
            cause = f"has more than {MAX_ROWS:,} rows"
            raise TfcostError(cause, fix="Export the start of the run.", place=place)
        figures = {}
        for name, at in columns.items():
            if not (is_blank(cell := row[at].strip()) or cell.lower() in _ENDLESS):
                try:
                    figures[name] = float(notation.number(cell))
                except ValueError as error:
                    fix, where = "Or give the file as it was exported.", f"{table.place(number)}, {name}"
                    raise TfcostError(str(error), fix=fix, place=where) from None
        lines.append(json.dumps(figures))
    if not lines:
        raise TfcostError("has a header and no rows", fix="Export the history again.", place=place)
    return "\n".join(lines)


def _table(text: str, place: str) -> CsvTable:
    return CsvTable(io.BytesIO(text.encode("utf-8-sig", "replace")), place, _is_header, exported=True)


def _is_header(cells: list[str]) -> bool:
    return len(cells) > 1 and "{" not in cells[0] and any(_metric(cell) in _CLOCKS for cell in cells)


def _metric(heading: str) -> str:
    """A chart's export puts the run's name before each metric's."""
    return tidy(heading).rpartition(" - ")[2].lower()


def _columns(table: CsvTable) -> dict[str, int]:
    names = [(_metric(cell), at) for at, cell in enumerate(table.header)]
    used = [(n, at) for n, at in names if n in verl.NAMES or n in nemo.NAMES or WANDB_COLUMN.fullmatch(n)]
    if len(dict(used)) < len(used):
        raise TfcostError("has two columns for one metric", fix="Export one run's history.", place=table.name)
    if len(used) > MAX_COLUMNS:
        cause = f"has more than {MAX_COLUMNS} columns of times and counts"
        raise TfcostError(cause, fix="Export fewer.", place=table.name)
    # One clock only, or a row that lacks the first would leap to the second.
    return {name: at for name, at in used if name != "_timestamp" or "_runtime" not in dict(used)}
