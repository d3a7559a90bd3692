"""A table with a row a case, as a spreadsheet or a person saves it."""

import csv
import io
import math
import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path

from adapters.opening import case_name
from openfoam_io import InputError

# The lines that name a case, by the way of comparing and the text.
_Index = dict[tuple[str, str], list[int]]

_CASE_COLUMNS = ("case", "file", "name", "path", "casename", "filename")
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")


def conditions_from_table(path: Path, cases: list[Path]) -> list[dict[str, float]]:
    """Each case's row. The column `case` holds its name, its file's name, or its path."""
    delimiter, header, rows = read_table(
        path, is_case_column, "`case` and a column for each condition", 2
    )
    named = next(i for i, name in enumerate(header) if is_case_column(name))
    index = _index(rows, named, path)
    chosen = [_row_of(case, rows, index, path) for case in cases]
    found: list[dict[str, float]] = [{} for _ in cases]
    for column, name in enumerate(header):
        texts = [row[column] for row in rows.values()]
        if column != named and name and holds_numbers(texts):
            for conditions, line in zip(found, chosen, strict=True):
                where = (path, f"line {line}, column {name}")
                conditions[name] = number_in(rows[line][column], texts, delimiter, where)
    return found


def holds_numbers(column: list[str]) -> bool:
    return any(re.match(r"[-+\N{MINUS SIGN}]?[.,]?\d", text) for text in column)


def is_case_column(name: str) -> bool:
    return re.sub(r"[\s_]", "", name).casefold() in _CASE_COLUMNS


def read_table(
    path: Path, is_heading: Callable[[str], bool], heading: str, least: int
) -> tuple[str, list[str], dict[int, list[str]]]:
    """The delimiter, the header, and the rows below it by line number.

    The header is the first line of at least `least` columns with one that `is_heading`.
    """
    try:
        text = path.read_text(encoding="utf-8-sig")
        # A single column has no delimiter, so its commas are decimal.
        for delimiter, fewest in [*((mark, 2) for mark in ",;\t|"), (";", least)]:
            reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
            lines = {reader.line_num: [cell.strip() for cell in row] for row in reader}  # noqa: B035
            starts = (
                n for n, row in lines.items() if len(row) >= fewest and any(map(is_heading, row))
            )
            if (start := next(starts, None)) is not None:
                break
        else:
            raise InputError(path, f"no line names a column {heading}")
    except UnicodeError:
        raise InputError(path, "is not UTF-8 text; save it as CSV UTF-8") from None
    except (OSError, csv.Error) as error:
        raise InputError(path, getattr(error, "strerror", None) or str(error)) from None
    header = lines[start]
    if len({name.casefold() for name in header if name}) < sum(map(bool, header)):
        raise InputError(path, "two columns have the same name")
    rows = {n: row for n, row in lines.items() if n > start and any(row) and row != header}
    for line, row in rows.items():
        if any(
            cell and not name
            for cell, name in zip(row[1:], header[1:] + [""] * len(row), strict=False)
        ):
            raise InputError(
                path, f"line {line} has a value under no heading; is a comma unquoted?"
            )
    return delimiter, header, {n: row + [""] * (len(header) - len(row)) for n, row in rows.items()}


def _index(rows: dict[int, list[str]], column: int, table: Path) -> _Index:
    index = defaultdict(list)
    for line, row in rows.items():
        if text := row[column].replace("\\", "/").rstrip("/"):
            paths = {("path", os.path.abspath(folder / text)) for folder in (Path(), table.parent)}
            for key in (*paths, ("name", text), ("loosely", text.rpartition("/")[2].casefold())):
                index[key].append(line)
    return index


def _row_of(case: Path, rows: dict[int, list[str]], index: _Index, table: Path) -> int:
    names = (case.name, case_name(case))
    spellings: dict[str, Iterable[str]] = {
        "path": [os.path.abspath(case)],
        "name": names,
        "loosely": map(str.casefold, names),
    }
    for way, texts in spellings.items():
        lines = sorted({line for text in texts for line in index.get((way, text), [])})
        if len({tuple(rows[line]) for line in lines}) > 1:
            raise InputError(table, f"lines {lines[0]} and {lines[1]} both describe {case}")
        if lines:
            return lines[0]
    raise InputError(table, f"has no row for {case}")


def number_in(text: str, column: list[str], delimiter: str, where: tuple[Path, str]) -> float:
    """The rest of the column, or else the delimiter, says what the mark in 1,234 means."""
    mark = "," if "," in text else "."
    if _GROUPED.fullmatch(text) and mark != ("," if delimiter == ";" else "."):
        settled = any(mark in other and not _GROUPED.fullmatch(other) for other in column)
        if not settled or any(other.count(",") + other.count(".") > 1 for other in column):
            cause = f"{text!r} may or may not be in thousands; write it without grouping"
            raise InputError(where[0], f"{where[1]}: {cause}")
    try:
        value = float(text.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        cause = f"{text!r} is not a plain number" if text else "the cell is empty"
        raise InputError(where[0], f"{where[1]}: {cause}")
    return value
