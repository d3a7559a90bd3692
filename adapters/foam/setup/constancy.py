"""How long an entry keeps its value: tables, ramps and OpenFOAM's other functions. Rank-local."""

import math
import re
from pathlib import Path
from typing import Any

import numpy as np

from adapters.foam.setup.entries import flatten, is_code
from adapters.foam.setup.time_functions import TimeFunctions
from openfoam_io import Dictionary, InputError

_TABLES = ("table", "tableFile", "csvFile", "uniformTable", "nonUniformTable")
_RESTLESS = (
    *("sine", "cosine", "square", "squarePulse", "repeat", "inputValueMapper", "lookup"),
    *("functionObjectValue", "functionObjectTrigger"),
)
_CLOCK = re.compile(r"\b(time\s*\(|timeIndex|timeName|timeOutputValue|deltaT|arg\s*\(|[rR]and)")
# These are functions of a flow rate, a temperature or a position.
_NOT_OF_TIME = re.compile(r"fanCurve|profile|kappa.*|alpha(Value)?|Cp|Cv|mu|.*Layers|.*Table")


def constant_until(entries: Dictionary, case: Path, now: float) -> tuple[float, str]:
    """The time up to which all of these entries stay as they are `now`, and the first to change."""
    ends = [(math.inf, "")]
    for key, entry in entries.entries.items():
        is_jump = key == "jumpTable" and str(entries.get("type")).startswith("uniformJump")
        if key == "type" or (_NOT_OF_TIME.fullmatch(key) and not is_jump):
            continue
        try:
            end = _function_end(entries, key, case, now)
        except (InputError, ValueError, TypeError, IndexError):
            # A function that cannot be read cannot be known to rest.
            end = now
        if end is not None:
            ends.append((end, key))
        elif isinstance(entry.value, Dictionary):
            if key.removesuffix("Coeffs") not in entries.entries.keys() - {key}:
                end, inner = constant_until(entry.value, case, now)
                ends.append((end, f"{key}.{inner}"))
        elif is_code(key) and _CLOCK.search(_without_comments(entry.value)):
            ends.append((now, key))
    return min(ends)


def table_end(times: np.ndarray, values: np.ndarray, now: float) -> float:
    """For rows that are interpolated, and held beyond the first and the last."""
    first = max(int(np.searchsorted(times, now + 1e-9 * abs(now), side="right")) - 1, 0)
    changed = np.flatnonzero((values[first:] != values[first]).any(axis=1))
    return max(float(times[first + changed[0] - 1]), now) if len(changed) else math.inf


def _function_end(owner: Dictionary, key: str, case: Path, now: float) -> float | None:
    """None where the entry is no function. Its settings may lie in it, beside it or in Coeffs."""
    value = owner.entries[key].value
    if isinstance(value, Dictionary):
        kind, settings, inline = value.get("type"), value, None
    else:
        kind, settings = next(iter(value), None), owner
        inline = value[-1] if len(value) > 1 and not isinstance(value[-1], str) else None
    if not isinstance(kind, str):
        return None
    for holder, name in ((owner, f"{key}Coeffs"), (settings, f"{kind}Coeffs")):
        if name in holder.entries:
            settings = holder.section(name)
    if kind in _TABLES:
        rows = (
            TimeFunctions(case, lambda: now).table_rows(kind, settings)
            if inline is None
            else inline
        )
        return _table_end(np.array([list(flatten([row])) for row in rows], float), settings, now)
    if kind == "polynomial":
        terms = settings.tokens("coeffs")[-1] if inline is None else inline
        pairs = (np.array(list(flatten([term])), float).reshape(2, -1) for term in terms)
        return now if any((factor * power).any() for factor, power in pairs) else math.inf
    if kind.endswith("Ramp") or kind == "step":
        start = settings.number("start") if "start" in settings else 0.0
        return math.inf if now >= start + settings.number("duration") else max(start, now)
    if kind == "scale":
        ends = [_function_end(settings, part, case, now) for part in ("scale", "value")]
        end = min((end for end in ends if end is not None), default=math.inf)
        return now if "xScale" in settings and end < math.inf else end
    if kind == "coded":
        # A coded function of time calls its argument x.
        code = _without_comments(settings.entries["code"].value) if "code" in settings else "x"
        return now if re.search(r"(?<![.\w])x\b", code) or _CLOCK.search(code) else math.inf
    return now if kind in _RESTLESS else None


def _table_end(rows: np.ndarray, settings: Dictionary, now: float) -> float:
    times, values = rows[:, 0], rows[:, 1:]
    if settings.get("outOfBounds") != "repeat" or (values == values[0]).all():
        return table_end(times, values, now)
    shift = (now - times[0]) // np.ptp(times) * np.ptp(times)
    return float(shift + min(table_end(times, values, now - shift), times[-1]))


def _without_comments(tokens: Any) -> str:
    return re.sub(r"(?s)//[^\n]*|/\*.*?\*/", "", " ".join(map(str, flatten(tokens))))
