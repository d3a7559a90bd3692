"""How long an entry keeps its value: tables, ramps and OpenFOAM's other functions. Rank-local."""

import math
import re
from pathlib import Path
from typing import Any

import numpy as np

from adapters.foam.setup.entries import flatten, is_code
from adapters.foam.setup.time_functions import TABLES, Function1
from openfoam_io import Dictionary, InputError

# Types of function that may change at any time.
_ALWAYS_CHANGING = (
    *("sine", "cosine", "square", "squarePulse", "repeat", "inputValueMapper", "lookup"),
    *("functionObjectValue", "functionObjectTrigger"),
)
# What code and expressions call to get the time or a random number.
_CLOCK = re.compile(r"\b(time\s*\(|timeIndex|timeName|timeOutputValue|deltaT|arg\s*\(|[rR]and)")
# These are functions of a flow rate, a temperature or a position.
_NOT_OF_TIME = re.compile(r"fanCurve|profile|kappa.*|alpha(Value)?|Cp|Cv|mu|.*Layers|.*Table")


def constant_until(entries: Dictionary, case: Path, now: float) -> tuple[float, str]:
    """The time up to which all these entries stay as they are `now`, and the first to change.

    That entry is named by its keys, joined with dots. The time is infinite if none ever changes.
    """
    ends = [(math.inf, "")]
    for key, entry in entries.entries.items():
        is_jump = key == "jumpTable" and str(entries.get("type")).startswith("uniformJump")
        if key == "type" or (_NOT_OF_TIME.fullmatch(key) and not is_jump):
            continue
        try:
            end = _function_end(Function1(entries, key), case, now)
        except InputError:
            # A function that cannot be read may change at any time.
            end = now
        if end is not None:
            ends.append((end, key))
        elif isinstance(entry.value, Dictionary):
            # The Coeffs of another entry have been read with that entry.
            if not (key.endswith("Coeffs") and key.removesuffix("Coeffs") in entries.entries):
                end, inner = constant_until(entry.value, case, now)
                ends.append((end, f"{key}.{inner}"))
        elif is_code(key) and _CLOCK.search(_without_comments(entry.value)):
            ends.append((now, key))
    return min(ends)


def table_end(times: np.ndarray, values: np.ndarray, now: float) -> float:
    """The time up to which a table of `values`, (rows, components), stays as it is `now`.

    The table is interpolated between its rows, and constant before the first and after the last.
    """
    first = max(int(np.searchsorted(times, now + 1e-9 * abs(now), side="right")) - 1, 0)
    changed = np.flatnonzero((values[first:] != values[first]).any(axis=1))
    return max(float(times[first + changed[0] - 1]), now) if len(changed) else math.inf


def _function_end(function: Function1, case: Path, now: float) -> float | None:
    """None where the entry is not a function of time."""
    kind, settings = function.kind, function.settings
    if kind in (*TABLES, "uniformTable", "nonUniformTable"):
        times, values = function.table(case)
        if settings.get("outOfBounds") != "repeat" or (values == values[0]).all():
            return table_end(times, values, now)
        shift = (now - times[0]) // np.ptp(times) * np.ptp(times)
        return float(shift + min(table_end(times, values, now - shift), times[-1]))
    if kind == "polynomial":
        coefficients, powers = function.polynomial()
        return now if (coefficients * powers).any() else math.inf
    if kind.endswith("Ramp") or kind == "step":
        start = settings.number("start") if "start" in settings else 0.0
        return math.inf if now >= start + settings.number("duration") else max(start, now)
    if kind == "scale":
        ends = [_function_end(Function1(settings, key), case, now) for key in ("scale", "value")]
        end = min((end for end in ends if end is not None), default=math.inf)
        return now if "xScale" in settings and end < math.inf else end
    if kind == "coded":
        # A coded function of time calls its argument x.
        code = _without_comments(settings.tokens("code")) if "code" in settings else "x"
        return now if re.search(r"(?<![.\w])x\b", code) or _CLOCK.search(code) else math.inf
    return now if kind in _ALWAYS_CHANGING else None


def _without_comments(tokens: Any) -> str:
    return re.sub(r"(?s)//[^\n]*|/\*.*?\*/", "", " ".join(map(str, flatten(tokens))))
