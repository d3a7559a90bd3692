"""Entries that are functions of time: OpenFOAM's `Function1`. Rank-local."""

import csv
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from adapters.foam.setup.entries import flatten, path_in_case, scalar
from openfoam_io import Dictionary, InputError, Layout, control_dictionary, is_transient, open_file
from openfoam_io.case.layout import TEMPLATE_FOLDERS
from openfoam_io.fields.field import split_unit
from openfoam_io.syntax.dictionary import Bracket
from openfoam_io.syntax.files import read_bytes
from openfoam_io.syntax.parser import Parser
from openfoam_io.syntax.scanner import decode

TABLES = ("table", "tableFile", "csvFile")
# Each rises from 0 to 1 as x, the elapsed fraction of its duration, does.
_RAMPS: dict[str, Callable[[float], float]] = {
    "linearRamp": lambda x: x,
    "quadraticRamp": lambda x: x**2,
    "quarterSineRamp": lambda x: np.sin(np.pi * x / 2),
    "quarterCosineRamp": lambda x: 1 - np.cos(np.pi * x / 2),
    "halfCosineRamp": lambda x: (1 - np.cos(np.pi * x)) / 2,
    "step": lambda x: float(x > 0),
}


def acting_time(layout: Layout, folder: str) -> float:
    """The time at which to evaluate the conditions in a time folder, or in one such as 0.orig.

    For the initial fields of a steady case it is `endTime`, when any ramp has done its work.
    """
    time = 0.0 if folder in TEMPLATE_FOLDERS else float(folder)
    return time if time or is_transient(layout) else control_dictionary(layout).number("endTime")


class Function1:
    """The entry `key` of `entries`, taken apart in whichever of OpenFOAM's forms it is written.

    `kind` is its type, such as "table"; a bare value is a "constant". `inline` is the data after
    the type, as in `table ((0 1) (5 2))`, or None. `settings` holds its other entries, which may
    stand inside it, beside it or in a Coeffs dictionary. Malformed data raise `InputError`.
    """

    def __init__(self, entries: Dictionary, key: str) -> None:
        if (entry := entries.find(key)) is None:
            raise entries.error(key, "is missing")
        self.entries, self.key, self.inline = entries, key, None
        if isinstance(entry.value, Dictionary):
            self.kind, self.settings = str(entry.value.get("type", "")), entry.value
        else:
            tokens = [token for token in entry.value if not isinstance(token, Bracket)] or [""]
            # A dimensioned value may repeat its name: `omega omega [0 0 -1 0 0] 5`.
            has_type = isinstance(tokens[0], str) and tokens[0] != key
            self.kind, self.settings = tokens[0] if has_type else "constant", entries
            self.inline = None if isinstance(tokens[-1], str) else tokens[-1]
        for name in (f"{key}Coeffs", f"{self.kind}Coeffs"):
            if name in self.settings.entries:
                self.settings = self.settings.section(name)

    def error(self, cause: str) -> InputError:
        """The error to raise where this function cannot be evaluated."""
        return self.entries.error(self.key, f"cannot be evaluated as a function of time: {cause}")

    def as_rows(self, listed: Any) -> np.ndarray:
        """A list of the function's data as (items, numbers), with each item flattened."""
        is_list = isinstance(listed, list | np.ndarray)
        rows = [list(flatten([item])) for item in listed] if is_list else []
        are_numbers = all(isinstance(x, int | float) for row in rows for x in row)
        if not are_numbers or len(set(map(len, rows))) != 1 or not rows[0]:
            raise self.error("its data must be numbers, and as many in every row")
        return np.array(rows, float)

    def table(self, case: Path) -> tuple[np.ndarray, np.ndarray]:
        """A table's times, (rows,), and values, (rows, components), which may lie in a file."""
        listed = self._data("values")
        rows = self.as_rows(self._read_table(case) if listed is None else listed)
        return rows[:, 0], rows[:, 1:]

    def polynomial(self) -> tuple[np.ndarray, np.ndarray]:
        """A polynomial's coefficients and powers, with a row for each term."""
        rows = self.as_rows(terms := self._data("coeffs"))
        half, odd = divmod(rows.shape[1], 2)
        # openfoam.com pairs each coefficient with its power; openfoam.org lists them in order.
        if not odd and len(terms[0]) == 2:
            return rows[:, :half], rows[:, half:]
        return rows, np.arange(len(rows), dtype=float)[:, None]

    def _data(self, key: str) -> Any:
        if self.inline is None and key in self.settings:
            return next(reversed(self.settings.tokens(key)), None)
        return self.inline

    def _read_table(self, case: Path) -> list[Any]:
        settings = self.settings
        path = path_in_case(settings.word("file" if "file" in settings else "fileName"), case)
        if self.kind != "csvFile" and settings.get("format") != "csv":
            return open_file(path).parse(lambda s: Parser(case).bare_list(s, settings))
        lines = decode(read_bytes(path)).splitlines()[int(settings.number("nHeaderLine")) :]
        listed = [settings["refColumn"], *settings.tokens("componentColumns")[-1:]]
        columns = self.as_rows([listed])[0].astype(int)
        separator = settings.word("separator", ",")[:1] or ","
        rows = list(csv.reader(filter(str.strip, lines), delimiter=separator))
        if settings.switch("mergeSeparators", False):
            rows = [[cell for cell in row if cell] for row in rows]
        try:
            return [[float(row[column]) for column in columns] for row in rows]
        except (ValueError, IndexError):
            raise self.error(f"{path} must have numbers in the columns {columns}") from None


class TimeFunctions:
    """Evaluates the functions of the case in the folder `case`.

    `clock` gives the time in s. It is called only for an entry that is not constant.
    """

    def __init__(self, case: Path, clock: Callable[[], float]) -> None:
        self.case, self.clock = case, clock

    def value(self, entries: Dictionary, key: str, components: int = 1) -> np.ndarray:
        """The entry's value in SI units, with the shape (components,).

        Raises `InputError` for code, for a type that is not supported, and for malformed data.
        """
        factor = 1.0
        if not isinstance(entries[key], Dictionary):
            factor = split_unit(entries, key, entries.tokens(key))[0]
        function = Function1(entries, key)
        value = factor * np.atleast_1d(self._evaluate(function, components))
        if len(value) not in (1, components):
            raise function.error(f"its value has {len(value)} components instead of {components}")
        return np.broadcast_to(value, components)

    def _evaluate(self, function: Function1, components: int) -> Any:
        kind, settings = function.kind, function.settings
        if kind in ("constant", "uniform", "uniformValue"):
            if function.inline is None:
                return self.value(settings, "value", components)
            return function.as_rows([function.inline])[0]
        if kind in ("zero", "one"):
            return float(kind == "one")
        if kind == "scale":
            stretch = self.value(settings, "xScale")[0] if "xScale" in settings else 1
            inner = TimeFunctions(self.case, lambda: stretch * self.clock())
            return inner.value(settings, "scale") * inner.value(settings, "value", components)
        if kind in TABLES:
            return _unit_factor(function) * self._interpolated(function)
        if kind == "polynomial":
            coefficients, powers = function.polynomial()
            return np.sum(coefficients * self.clock() ** powers, axis=0)
        if kind in ("sine", "cosine", "square"):
            return self._wave(kind, settings, components)
        if kind not in _RAMPS:
            raise function.error(f"the type '{kind}' is not supported")
        elapsed = self.clock() - scalar(settings, "start", 0)
        return _RAMPS[kind](np.clip(elapsed / scalar(settings, "duration", 1), 0, 1))

    def _interpolated(self, function: Function1) -> np.ndarray:
        (times, values), time = function.table(self.case), self.clock()
        if function.settings.get("outOfBounds") == "repeat" and not times[0] <= time <= times[-1]:
            time = times[0] + (time - times[0]) % (times[-1] - times[0])
        scheme = function.settings.word("interpolationScheme", "linear")
        if scheme == "step":
            time = times[times <= time].max(initial=times[0])
        elif scheme != "linear" and times[0] < time < times[-1]:
            raise function.error(f"the interpolationScheme is {scheme}, not linear or step")
        return np.array([np.interp(time, times, column) for column in values.T])

    def _wave(self, kind: str, settings: Dictionary, components: int) -> np.ndarray:
        def factor(key: str, size: int = 1) -> Any:
            return self.value(settings, key, size) if key in settings else 1

        elapsed = self.clock() - scalar(settings, "t0", scalar(settings, "start", 0))
        cycles = elapsed * factor("frequency") / factor("period")
        if kind == "square":
            mark = factor("mark") * factor("markSpace")
            form = np.where(cycles % 1 < mark / (mark + factor("space")), 1, -1)
        else:
            form = (np.sin if kind == "sine" else np.cos)(2 * np.pi * cycles)
        departure = form * factor("amplitude", components) * factor("scale", components)
        return departure + self.value(settings, "level", components)


def _unit_factor(table: Function1) -> float:
    """The factor to SI of a table's values, from openfoam.org's `units ([s] [l/min])`."""
    if table.inline is not None or "units" not in table.settings:
        return 1.0
    units = flatten(table.settings.tokens("units"))
    factors = [split_unit(table.settings, "units", [unit])[0] for unit in units]
    if len(factors) != 2 or factors[0] != 1:
        raise table.error("its units must be seconds and one other, as in ([s] [l/min])")
    return factors[1]
