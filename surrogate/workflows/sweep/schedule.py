"""When a sweep trains, and for how long: only while that pays. And which start it takes."""

from collections.abc import Sequence
from statistics import fmean
from typing import Any

Row = dict[str, Any]

# Of the solver time that is still to come: for the first model, and for each improvement.
_FIRST_SHARE, _LATER_SHARE = 0.08, 0.1
_LEAST_SECONDS, _MOST_SECONDS = 8, 1800
# A model is judged by this many cases.
_TRIALS = 3
# Of the cold time: about the least that a start from a briefly trained network takes.
_AMPLE_SAVING = 0.25


def first_cases(varying: int, count: int) -> int:
    """How many cases are solved before the first training."""
    return max(2, min(2 * varying + 2, count // 3))


def training_seconds(solved: Sequence[Row], rounds: Sequence[Row], left: int, first: int) -> float:
    """0 for no training now. Each of `rounds` has its `seconds`, and its count of `cases`."""
    if len(solved) < (2 * rounds[-1]["cases"] if rounds else first):
        return 0
    if not rounds:
        # Where all have one mesh, blends will serve, and they need only the model's scaling.
        share = _FIRST_SHARE * left
        share = min(share, 1) if len({row["mesh"] for row in solved}) == 1 else share
        wanted = share * fmean(row["seconds"] for row in solved)
        return min(max(wanted, _LEAST_SECONDS), _MOST_SECONDS)
    now, before = (_cost(solved, number) for number in (len(rounds), len(rounds) - 1))
    if now is None or (
        before is not None and (before - now) * rounds[-1]["left"] < rounds[-1]["seconds"]
    ):
        return 0
    wanted = min(_LATER_SHARE * left * now, _MOST_SECONDS)
    return wanted if wanted >= _LEAST_SECONDS else 0


def blend_is_next(solved: Sequence[Row], rounds: Sequence[Row]) -> bool:
    """Where blends leave much to do, each new network gets a trial, and stays if it is faster."""
    blends = [row["seconds"] for row in solved if row.get("source") == "blend"][-_TRIALS:]
    if len(blends) < _TRIALS or fmean(blends) < _AMPLE_SAVING * (_cost(solved, 0) or 0):
        return True
    latest = (row for row in solved if row["model"] == len(rounds))
    networks = [row["seconds"] for row in latest if row.get("source") == "network"]
    return bool(networks) and fmean(blends) < fmean(networks)


def warm_starts_harm(solved: Sequence[Row], rounds: Sequence[Row]) -> bool:
    """Whether the latest model's cases took clearly longer than cold ones, failures included."""
    now, cold = _cost(solved, len(rounds)), _cost(solved, 0)
    return now is not None and cold is not None and now > 1.25 * cold


def _cost(solved: Sequence[Row], model: int) -> float | None:
    seconds = [row["seconds"] for row in solved if row["model"] == model]
    return fmean(seconds) if len(seconds) >= (_TRIALS if model else 1) else None
