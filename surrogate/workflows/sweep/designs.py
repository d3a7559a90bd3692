"""The designs of a sweep: from ranges, or from a table. Rank-local."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import scipy

from adapters import InputError
from adapters.files.table import first_summary, is_case_column, is_counter, read_table
from adapters.foam.running import Value

# Each case's name, with its values by FILE:ENTRY.
Designs = dict[str, dict[str, Value]]

MOST_CASES = 10_000
_NAME = re.compile(r"\w[\w.+=,-]{0,99}")


def sobol_designs(ranges: Sequence[str], count: int, seed: int = 0) -> Designs:
    """`count` designs that fill the ranges evenly. Raises `InputError` for a malformed range.

    Each of `ranges` is FILE:ENTRY=LOW:HIGH, or FILE:ENTRY=VALUE for one that stays the same.
    """
    if not 0 < count <= MOST_CASES:
        raise InputError("-n", f"must be from 1 to {MOST_CASES:,}, not {count}")
    ends = dict(map(_range, ranges))
    if len(ends) < len(ranges):
        raise InputError("--vary", "names one entry twice")
    sampler = scipy.stats.qmc.Sobol(len(ends), seed=seed)
    rows = [
        {name: _between(*ends[name], fraction) for name, fraction in zip(ends, point, strict=True)}
        for point in sampler.random_base2((count - 1).bit_length())[:count]
    ]
    return dict(zip(_numbered(count), rows, strict=True))


def table_designs(path: Path) -> Designs:
    """A design for each row of a CSV file. Raises `InputError`, with the line, for a bad one.

    Columns are named FILE:ENTRY. One named `case` names the cases, and other text is ignored.
    """
    table = read_table(path, _is_parameter, "FILE:ENTRY", 1)
    lines, rows = list(table.rows), list(table.rows.values())
    if not 0 < len(rows) <= MOST_CASES:
        raise InputError(path, f"has {len(rows):,} rows; a sweep takes 1 to {MOST_CASES:,}")
    names, values = _numbered(len(rows)), {}
    for column, heading in enumerate(table.header):
        if _is_parameter(heading):
            values[heading] = [table.number(line, column) for line in lines]
        elif is_case_column(heading):
            names = [row[column] for row in rows]
        elif table.holds_numbers(column) and not is_counter(heading):
            cause = "but is not named FILE:ENTRY; rename it, or call it a note to have it ignored"
            raise InputError(path, f"column {heading} has numbers, {cause}")
    matrix = np.array(list(values.values())).T
    if (row := first_summary(matrix, rows)) is not None:
        cause = "seems to sum up the rows above it; delete it, or move it up if it is a design"
        raise InputError(path, f"line {lines[row]} {cause}")
    check_names(names, path)
    designs = (dict[str, Value](zip(values, row, strict=True)) for row in matrix.tolist())
    return dict(zip(names, designs, strict=True))


def check_names(names: list[str], source: Path) -> None:
    """Raise `InputError` about `source` unless each name can be a folder of its own."""
    seen = {"sweep.csv", "sweep.model"}
    for name in names:
        if not _NAME.fullmatch(name):
            cause = "cannot name a folder; use letters, digits and _ . + = -"
            raise InputError(source, f"the case {name!r} {cause}")
        if name.casefold() in seen:
            raise InputError(source, f"the name {name} is taken twice")
        seen.add(name.casefold())


def design_points(designs: Mapping[str, Mapping[Any, Value]]) -> dict[str, np.ndarray]:
    """For each design the numbers that vary, less their mean and divided by their range."""
    rows = np.array([np.hstack([0, *design.values()]) for design in designs.values()])
    points = rows[:, np.ptp(rows, axis=0) > 0]
    return dict(zip(designs, (points - points.mean(axis=0)) / np.ptp(points, axis=0), strict=True))


def spread_out(designs: Mapping[str, Mapping[Any, Value]]) -> tuple[list[str], int]:
    """The names, each as far as can be from those before it; and how many numbers vary.

    A model that learns from the first few then interpolates for the rest.
    """
    points = np.array(list(design_points(designs).values()))
    nearest, order = np.linalg.norm(points, axis=1), list[int]()
    for _ in designs:
        order.append(chosen := int(nearest.argmax()))
        distances = np.linalg.norm(points - points[chosen], axis=1)
        nearest = np.minimum(nearest, distances) if len(order) > 1 else distances
        nearest[chosen] = -1
    names = list(designs)
    return [names[number] for number in order], points.shape[1]


def _between(low: np.ndarray, high: np.ndarray, fraction: float) -> Value:
    """To a hundred-thousandth of the range or finer."""
    if not (width := np.abs(high - low).max()):
        return low.tolist()
    digits = 5 - int(np.floor(np.log10(width)))
    return np.where(low == high, low, np.round(low + fraction * (high - low), digits)).tolist()


def _is_parameter(heading: str) -> bool:
    return re.fullmatch(r"[^\s:;,|]*[/\\][^\s:;,|]+ ?: ?[^\s:;|]+", heading) is not None


def _numbered(count: int) -> list[str]:
    return [f"case{number:0{max(3, len(str(count - 1)))}}" for number in range(count)]


def _range(text: str) -> tuple[str, tuple[np.ndarray, np.ndarray]]:
    name, _, values = text.rpartition("=")
    try:
        ends = [
            np.array(end.strip("() ").split() if "(" in end else end, float)
            for end in (end.strip().removeprefix("uniform") for end in values.split(":"))
        ]
        if name and len(ends) <= 2 and np.isfinite(np.array(ends)).all():
            return name.strip(), (ends[0], ends[-1])
    except ValueError:
        pass
    example = "constant/transportProperties:nu=1e-5:2e-5"
    raise InputError("--vary", f"{text!r} is not FILE:ENTRY=LOW:HIGH, as in {example}")
