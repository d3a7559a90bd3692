"""Choosing the written times that a transient model learns from or continues."""

import numpy as np

from adapters import Case, InputError
from openfoam_io import Time
from surrogate.networks.bcat.network import INPUT_FRAMES

# Times are stored with few digits, and a solver may write a time step late.
_UNEVEN = 0.02


def even_frames(
    case: Case, least: int, most: int | None, last: float | str | None = None
) -> list[Time]:
    """Collective: the latest `most` times of results up to `last`; None means no limit.

    Raises `InputError` unless there are at least `least`, evenly spaced and on one mesh.
    """
    last = None if last is None else case.find_time(last)
    times = case.result_times(np.inf if last is None else last, most)
    if last is not None and last not in times:
        raise InputError(case.path, f"time {last} does not hold solver results")
    if len(times) < least:
        up_to = f" up to time {last}" if last is not None else ""
        cause = f"has {len(times)} written times{up_to}, and {least} are needed"
        raise InputError(case.path, f"{cause}; run the solver further")
    gaps = np.diff(times)
    if len(uneven := np.flatnonzero(np.abs(gaps / np.median(gaps) - 1) > _UNEVEN)):
        before, after = times[uneven[-1]], times[uneven[-1] + 1]
        cause = (
            f"its times are unevenly spaced: {after} follows {before}, where others are"
            f" {np.median(gaps):.6g} apart; write at fixed times, or use --time to end earlier"
        )
        raise InputError(case.path, cause)
    for time in (times[0], times[-1]):
        case.refuse_prediction(time)
        if case.at(time) is not case:
            raise InputError(case.path, "its mesh moves or changes, and BCAT needs a fixed one")
    return times


def scored_frames(case: Case, steps: int, time: float | str | None) -> list[Time]:
    """Collective: ten times of results up to `time` and `steps` after it; by default the last."""
    written, count = case.result_times(), INPUT_FRAMES + steps
    if time is None:
        if 0 < (most := len(written) - INPUT_FRAMES) < steps:
            cause = f"has {len(written)} written times, so --steps may be at most {most}"
            raise InputError(case.path, cause)
        return even_frames(case, count, count)
    last = case.find_time(time)
    if len(later := [moment for moment in written if moment > last]) < steps:
        cause = f"has {len(later)} written times after {time}; ask for fewer --steps"
        raise InputError(case.path, cause)
    return even_frames(case, count, count, later[steps - 1])


def interval_of(times: list[Time]) -> float:
    """The mean spacing of these times, in seconds."""
    return (times[-1] - times[0]) / (len(times) - 1)


def check_interval(path: str, times: list[Time], expected: float, whose: str) -> None:
    """Refuse `times` unless they are `expected` seconds apart, as `whose` times are."""
    if abs((interval := interval_of(times)) / expected - 1) > _UNEVEN:
        cause = f"is written every {interval:.6g}, but {whose} every {expected:.6g}"
        raise InputError(path, f"{cause}; change writeInterval")


def later_time(times: list[Time], steps: int) -> Time:
    """The time `steps` intervals on, with no more digits than it takes."""
    interval = interval_of(times)
    value = times[-1] + steps * interval
    names = (f"{value:.{digits}g}" for digits in range(6, 18))
    return Time(next(name for name in names if abs(float(name) - value) < 1e-3 * interval))
