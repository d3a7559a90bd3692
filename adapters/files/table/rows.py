"""Rows that are no data: comments, units, totals and footers."""

import re
from collections.abc import Callable

import numpy as np

from adapters.files.table.cells import is_case_column, is_meant_as_number, is_unit, number

_SPREADSHEET_ERROR = re.compile(r"#[A-Z/0]+[!?]|#N/?[AV]|#+")
_TOTAL = re.compile(r"((grand |sub-?)?totals?|totale|sum|summe|somme|suma|gesamt)\b[\s:]*", re.I)
_STATISTICS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "average|avg|mean|mittelwert|moyenne": lambda above: above.mean(axis=0),
    "median": lambda above: np.median(above, axis=0),
    "min|minimum": lambda above: above.min(axis=0),
    "max|maximum": lambda above: above.max(axis=0),
    "std|stdev": lambda above: above.std(axis=0, ddof=1),
    "count": lambda above: np.full(above.shape[1], len(above)),
}


class Columns:
    """A table's columns, by which a row of data is told from the other rows.

    `case` is the number of the one that names the cases. That one, and those whose heading
    `is_heading` accepts, hold names or values for certain, and so no free text.
    """

    def __init__(self, header: list[str], is_heading: Callable[[str], bool]) -> None:
        self.count = len(header)
        self.case = next((n for n, heading in enumerate(header) if is_case_column(heading)), None)
        self.starts_with_text = self.case != 0 and not is_heading(header[0])

    def is_comment(self, row: list[str]) -> bool:
        """Whether the row is commented out with # or //."""
        if not row[0].startswith(("#", "//")) or _SPREADSHEET_ERROR.fullmatch(row[0]):
            return False
        # A note or a name may start so too, as #3 does.
        may_be_text = self.starts_with_text or (self.case == 0 and row[0][1:].isdigit())
        return not (may_be_text and has_numbers(row[1:]))

    def is_units(self, row: list[str]) -> bool:
        """Whether the row gives the columns' units."""
        if self.case is not None and not re.fullmatch(r"\W*(units?)?\W*", row[self.case], re.I):
            return False
        return not any(number(cell) is not None for cell in row) and any(map(is_unit, row))

    def is_total(self, row: list[str]) -> bool:
        """Whether the row calls itself a total or a sum."""
        name = "" if self.case is None else row[self.case]
        return any(_TOTAL.fullmatch(cell) for cell in ([name] if name else row))

    def is_remark(self, row: list[str], after_gap: bool) -> bool:
        """Words that stand alone, as a footer or the title of a group of rows does."""
        filled = [cell for cell in row if cell]
        if has_numbers(row) or not re.search(r"\s|:$|^[-=`_*]{3}", filled[0]):
            return False
        return after_gap or (len(filled) == 1 and self.count > 1) or not re.search(r"\w", filled[0])


def has_numbers(row: list[str]) -> bool:
    """Whether any cell is meant as a number."""
    return any(map(is_meant_as_number, row))


def first_summary(values: np.ndarray, labels: list[list[str]]) -> int | None:
    """The first row that seems to be computed from those above it, although it names no total.

    `values` are the table's numbers, (rows, columns), and `labels` the text of each row's cells.
    """
    for row in range(3, len(values)):
        for names, statistic in _STATISTICS.items():
            is_named = any(re.fullmatch(rf"({names})\W*", cell, re.I) for cell in labels[row])
            if is_named and np.allclose(values[row], statistic(values[:row]), rtol=5e-3, atol=0):
                return row
    # Short or even series, such as 0, 5, 10, 15, often end in their sum by chance.
    series = values[:, values.any(axis=0)]
    is_telling = len(series) > 3 and len(series) + 2 * series.shape[1] >= 8 and series.size > 0
    if is_telling and np.allclose(series[-1], series[:-1].sum(axis=0), rtol=1e-9, atol=0):
        steps = np.diff(series, axis=0)
        return None if np.allclose(steps, steps[0], atol=0) else len(series) - 1
    return None
