"""Entries that are functions of time: OpenFOAM's `Function1`. Rank-local."""

import csv
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from adapters.foam.setup.coordinates import scalar
from openfoam_io import Dictionary, InputError, Layout
from openfoam_io.case.controls import control_dictionary, is_transient
from openfoam_io.case.layout import TEMPLATE_FOLDERS
from openfoam_io.fields.field import split_unit
from openfoam_io.syntax.files import open_file, read_bytes
from openfoam_io.syntax.includes import included_path
from openfoam_io.syntax.parser import Parser
from openfoam_io.syntax.scanner import decode

_RAMPS: dict[str, Callable[[float], float]] = {
    "linearRamp": lambda x: x,
    "quadraticRamp": lambda x: x**2,
    "quarterSineRamp": lambda x: np.sin(np.pi * x / 2),
    "quarterCosineRamp": lambda x: 1 - np.cos(np.pi * x / 2),
    "halfCosineRamp": lambda x: (1 - np.cos(np.pi * x)) / 2,
    "step": lambda x: float(x > 0),
}


def acting_time(layout: Layout, folder: str) -> float:
    """The time for which a folder's conditions stand. A steady case's are those that it ends on."""
    time = 0.0 if folder in TEMPLATE_FOLDERS else float(folder)
    return time if time or is_transient(layout) else control_dictionary(layout).number("endTime")


class TimeFunctions:
    """`clock` gives the time. It is asked only for an entry that is not constant."""

    def __init__(self, case: Path, clock: Callable[[], float]) -> None:
        self.case, self.clock = case, clock

    def value(self, owner: Dictionary, key: str) -> np.ndarray:
        """The entry's components. Raises `InputError` for code, and for a type that is unknown."""
        try:
            return np.atleast_1d(np.array(self._value(owner, key), float))
        except (ValueError, TypeError, IndexError):
            raise owner.error(key, "is not a function of time that can be evaluated") from None

    def _value(self, owner: Dictionary, key: str) -> Any:
        entries = owner[key]
        if isinstance(entries, Dictionary):
            return self._of_type(entries.word("type"), entries.coefficients(entries.word("type")))
        factor, tokens = split_unit(owner, key, owner.tokens(key))
        kind = tokens[0] if isinstance(tokens[0], str) else "constant"
        if isinstance(tokens[-1], str):
            return self._of_type(kind, owner.coefficients(key))
        if kind == "table":
            return factor * self._interpolated(tokens[-1], Dictionary(owner.path))
        if kind == "polynomial":
            return factor * self._polynomial(tokens[-1])
        if kind not in ("constant", "uniform", key):
            raise ValueError(kind)
        return factor * np.array(tokens[-1], float)

    def _of_type(self, kind: str, entries: Dictionary) -> Any:
        if kind in ("constant", "uniform", "uniformValue"):
            return self.value(entries, "value")
        if kind in ("zero", "one"):
            return float(kind == "one")
        if kind == "scale":
            stretch = self.value(entries, "xScale")[0] if "xScale" in entries else 1
            inner = TimeFunctions(self.case, lambda: stretch * self.clock())
            return inner.value(entries, "scale") * inner.value(entries, "value")
        if kind in ("table", "tableFile", "csvFile"):
            return _unit_factor(entries) * self._interpolated(
                self.table_rows(kind, entries), entries
            )
        if kind == "polynomial":
            return self._polynomial(entries.tokens("coeffs")[-1])
        if kind in ("sine", "cosine", "square"):
            return self._wave(kind, entries)
        if kind not in _RAMPS:
            raise ValueError(kind)
        elapsed = self.clock() - scalar(entries, "start", 0)
        return _RAMPS[kind](np.clip(elapsed / scalar(entries, "duration", 1), 0, 1))

    def table_rows(self, kind: str, entries: Dictionary) -> list[Any]:
        if "values" in entries:
            return entries.tokens("values")[-1]
        name = entries.word("file" if "file" in entries else "fileName")
        path = included_path(name, self.case / "file", self.case)
        if kind != "csvFile" and entries.get("format") != "csv":
            return open_file(path).parse(lambda s: Parser(self.case).bare_list(s, entries))
        lines = decode(read_bytes(path)).splitlines()[int(entries.number("nHeaderLine")) :]
        rows = csv.reader(filter(str.strip, lines), delimiter=entries.word("separator", ",")[0])
        merges = entries.switch("mergeSeparators", False)
        columns = [entries["refColumn"], *entries.tokens("componentColumns")[-1]]
        cells = ([cell for cell in row if cell or not merges] for row in rows)
        return [[float(row[column]) for column in columns] for row in cells]

    def _interpolated(self, rows: list[Any], entries: Dictionary) -> np.ndarray:
        table = np.array([np.hstack(row) for row in rows], float)
        times, time = table[:, 0], self.clock()
        if entries.get("outOfBounds") == "repeat" and not times[0] <= time <= times[-1]:
            time = times[0] + (time - times[0]) % (times[-1] - times[0])
        scheme = entries.word("interpolationScheme", "linear")
        if scheme == "step":
            time = times[times <= time].max(initial=times[0])
        elif scheme != "linear" and times[0] < time < times[-1]:
            raise ValueError(scheme)
        return np.array([np.interp(time, times, column) for column in table.T[1:]])

    def _polynomial(self, terms: list[Any]) -> np.ndarray:
        """openfoam.com pairs each coefficient with its power; openfoam.org lists them in order."""
        time = self.clock()
        is_paired = isinstance(terms[0], list) and len(terms[0]) == 2
        pairs = terms if is_paired else zip(terms, range(len(terms)), strict=True)
        return np.sum([np.multiply(a, np.power(time, np.array(n, float))) for a, n in pairs], 0)

    def _wave(self, kind: str, entries: Dictionary) -> np.ndarray:
        def part(key: str, default: float) -> Any:
            return self.value(entries, key) if key in entries else default

        elapsed = self.clock() - scalar(entries, "t0", scalar(entries, "start", 0))
        cycles = elapsed * part("frequency", 1) / part("period", 1)
        if kind == "square":
            mark = part("mark", 1) * part("markSpace", 1)
            form = np.where(cycles % 1 < mark / (mark + part("space", 1)), 1, -1)
        else:
            form = (np.sin if kind == "sine" else np.cos)(2 * np.pi * cycles)
        return form * part("amplitude", 1) * part("scale", 1) + self.value(entries, "level")


def _unit_factor(table: Dictionary) -> float:
    """openfoam.org's `units ([s] [l/min])`, of which the first must be seconds."""
    if "units" not in table:
        return 1.0
    of_time, of_value = (split_unit(table, "units", [unit])[0] for unit in table["units"])
    if of_time != 1:
        raise InputError(table.path, f"{table.full_name('units')} must give times in seconds")
    return of_value
