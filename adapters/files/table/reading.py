"""A table's header and rows, and the numbers in them."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import pairwise
from pathlib import Path

from adapters.files.table import cells
from adapters.files.table.rows import Columns, has_numbers
from openfoam_io import InputError
from openfoam_io.syntax.files import read_bytes

_DELIMITERS = ",;\t|"
# A character that no text holds: the delimiter of a single column, and a mark for the end.
_UNUSED = "\x1f"
_SAMPLE_LINES = 50
_split = partial(csv.reader, skipinitialspace=True)
_NOTES = re.compile(
    r"(.*[\s_])?(notes?|comments?|remarks?|description|date|timestamp)|created|modified", re.I
)


@dataclass
class Table:
    """`rows` hold data, and `other_rows` comments, units, totals or footers. Both are by line."""

    path: Path
    delimiter: str
    header: list[str]
    rows: dict[int, list[str]]
    other_rows: dict[int, list[str]]

    def holds_numbers(self, column: int) -> bool:
        """Whether a column is meant to, as one of notes or dates is not."""
        heading, texts = self.header[column], [row[column] for row in self.rows.values()]
        if not heading or _NOTES.fullmatch(heading):
            return False
        if any(cells.number(text) is not None for text in texts):
            return True
        return 2 * sum(map(cells.is_meant_as_number, texts)) > sum(map(bool, texts))

    def number(self, line: int, column: int) -> float:
        """The number in a cell. Raises InputError, with its place, if it is none or is unclear."""
        text = (self.rows.get(line) or self.other_rows[line])[column]
        value = cells.number(text)
        if value is None:
            cause = f"{text!r} is not a plain number" if text else "the cell is empty"
        elif cells.may_be_thousands(text) and self._decimal_marks != set(text) & set(".,"):
            cause = f"{text!r} may or may not be in thousands; write it without grouping,"
            cause += " or with a fourth decimal"
        else:
            return value
        raise InputError(self.path, f"line {line}, column {self.header[column]}: {cause}")

    @cached_property
    def _decimal_marks(self) -> set[str]:
        """The other numbers, or else the delimiter, say what the mark in 1,234 means."""
        columns = [
            column
            for column, heading in enumerate(self.header)
            if self.holds_numbers(column) and not cells.is_case_column(heading)
        ]
        marks = (cells.decimal_mark(row[n]) for row in self.rows.values() for n in columns)
        usual = {";": {","}, _UNUSED: set()}.get(self.delimiter, {"."})
        return {mark for mark in marks if mark} or usual


def read_table(path: Path, is_heading: Callable[[str], bool], heading: str, least: int) -> Table:
    """Read a table in any usual encoding and dialect. Raises InputError where it is unclear.

    The header is a line of at least `least` columns, with one that `is_heading`. `heading`
    describes such a column, for the message if there is none.
    """
    # Python's csv module on Windows often doubles the carriage return, which is no empty line.
    lines = io.StringIO(_text_of(path).replace("\r\r\n", "\n"), newline=None).readlines()
    try:
        for start in _possible_headers(lines, is_heading):
            delimiter = _delimiter(lines[start : start + _SAMPLE_LINES])
            header = _header(next(_split([lines[start]], delimiter=delimiter)))
            if len(header) >= least and any(map(is_heading, header)):
                break
        else:
            raise InputError(path, f"no line names a column {heading}")
        rows = _rows(path, lines, start + 1, delimiter)
    except csv.Error as error:
        raise InputError(path, str(error)) from None
    names = [name.casefold() for name in header if name]
    if len(set(names)) < len(names):
        raise InputError(path, "two columns have the same name")
    table = Table(path, delimiter, header, {}, {})
    _sort_rows(table, rows, is_heading)
    return table


def _text_of(path: Path) -> str:
    import chardet

    content, era = bytes(read_bytes(path)), chardet.EncodingEra.MODERN_WEB
    encoding = chardet.detect(content, encoding_era=era, max_bytes=len(content) + 1)["encoding"]
    if encoding is None:
        raise InputError(path, "is not text; save it as CSV")
    try:
        text = content.decode(encoding)
    except UnicodeError:
        raise InputError(path, "is cut off, or mixes encodings; save it as CSV UTF-8") from None
    return unicodedata.normalize("NFC", text).removeprefix("\ufeff").replace("\0", "")


def _possible_headers(lines: list[str], is_heading: Callable[[str], bool]) -> list[int]:
    """The lines with a heading. First those that numbers follow, since a title may have one too."""
    words = [_header(re.split(f'[{_DELIMITERS}"]', line.strip())) for line in lines]
    named = {n for n, row in enumerate(words) if any(map(is_heading, row))}
    telling = [n for n, row in enumerate(words) if n in named or has_numbers(row)]
    leading = {n for n, below in pairwise(telling) if n in named and below not in named}
    return sorted(leading) + sorted(named - leading)


def _delimiter(sample: list[str]) -> str:
    """Only one that the header has will do: the commas of a single column are decimal."""
    import clevercsv

    present = [mark for mark in _DELIMITERS if mark in sample[0]]
    dialect = clevercsv.Detector().detect("".join(sample), delimiters=present or [_UNUSED])
    return (dialect and dialect.delimiter) or _UNUSED


def _header(row: list[str]) -> list[str]:
    """NumPy and OpenFOAM write it as a comment."""
    return [re.sub(r"^# *(?=\w)", "", row[0]).strip(), *(cell.strip() for cell in row[1:])]


def _rows(path: Path, lines: list[str], start: int, delimiter: str) -> dict[int, list[str]]:
    """By the number of the line on which each begins."""
    reader = _split([*lines[start:], f"{_UNUSED}end"], delimiter=delimiter)
    rows, line = {}, start + 1
    for row in reader:
        rows[line], line = [cell.strip() for cell in row], start + reader.line_num + 1
    if (last := max(rows)) <= len(lines):
        raise InputError(path, f"line {last} opens a quotation that is never closed")
    del rows[last]
    return rows


def _sort_rows(table: Table, rows: dict[int, list[str]], is_heading: Callable[[str], bool]) -> None:
    """Put each of `rows` among the table's data or among its other rows."""
    header = table.header
    columns = Columns(header, is_heading)
    after_gap, is_one_column = False, sum(map(bool, header)) == 1
    for line, short in rows.items():
        row = short + [""] * (len(header) - len(short))
        if not any(row):
            after_gap = bool(table.rows)
        elif (
            _header(row) == header
            or columns.is_comment(row)
            or (not table.rows and columns.is_units(row))
            or columns.is_total(row)
            or columns.is_remark(row, after_gap)
        ):
            table.other_rows[line] = row
        elif any(cell and not "".join(header[n : n + 1]) for n, cell in enumerate(row) if n):
            cause = f"line {line} has a value under no heading; is a comma unquoted?"
            raise InputError(table.path, cause)
        elif is_one_column and not any(rows.get(line - 1, header)):
            # With one column, a line that sets rows apart looks just like a missing value.
            cause = f"line {line - 1} is empty, but values follow it; fill it in or delete it"
            raise InputError(table.path, cause)
        else:
            table.rows[line], after_gap = row, False
