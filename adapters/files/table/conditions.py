"""The conditions of cases, from their rows in a table."""

import os
import unicodedata
from collections import defaultdict
from pathlib import Path

from adapters.files.names import case_name
from adapters.files.table.cells import is_case_column
from adapters.files.table.reading import read_table
from openfoam_io import InputError

# The lines that name a case, by the way of comparing and the text.
_Index = dict[tuple[str, str], list[int]]


def conditions_from_table(path: Path, cases: list[Path]) -> list[dict[str, float]]:
    """For each of `cases`, the numbers in its row of the table `path`, by their headings.

    The column `case` holds a case's name, its file's name, or its path. Raises InputError for a
    case with no row or with two that differ, and for a cell that is no plain number.
    """
    table = read_table(path, is_case_column, "`case` and a column for each condition", 2)
    named = next(n for n, heading in enumerate(table.header) if is_case_column(heading))
    # A case may be called Total, but a row that is commented out describes none.
    rows = table.rows | {
        line: row for line, row in table.other_rows.items() if not row[0].startswith(("#", "//"))
    }
    index = _index(rows, named, path)
    lines = [_row_of(case, rows, index, path) for case in cases]
    columns = [n for n in range(len(table.header)) if n != named and table.holds_numbers(n)]
    if not columns:
        raise InputError(path, "has no column of numbers to take conditions from")
    return [{table.header[n]: table.number(line, n) for n in columns} for line in lines]


def _index(rows: dict[int, list[str]], column: int, table: Path) -> _Index:
    index = defaultdict(list)
    for line, row in rows.items():
        if text := row[column].replace("\\", "/").rstrip("/"):
            for folder in (Path(), table.parent):
                index["path", _composed(os.path.abspath(folder / text))].append(line)
            index["name", text].append(line)
            index["loosely", text.rpartition("/")[2].casefold()].append(line)
    return index


def _row_of(case: Path, rows: dict[int, list[str]], index: _Index, table: Path) -> int:
    names = [_composed(name) for name in (case.name, case_name(case))]
    absolute, folded = _composed(os.path.abspath(case)), [name.casefold() for name in names]
    for way, texts in (("path", [absolute]), ("name", names), ("loosely", folded)):
        lines = sorted({line for text in texts for line in index.get((way, text), [])})
        if len({tuple(rows[line]) for line in lines}) > 1:
            raise InputError(table, f"lines {lines[0]} and {lines[1]} both describe {case}")
        if lines:
            return lines[0]
    raise InputError(table, f"has no row for {case}")


def _composed(name: str) -> str:
    """macOS stores an accent apart from its letter."""
    return unicodedata.normalize("NFC", name)
