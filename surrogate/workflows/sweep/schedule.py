"""When a sweep trains, and for how long: only while that pays. And which start it takes."""

from collections.abc import Sequence
from statistics import fmean

from surrogate.workflows.sweep.state import CaseResult, Round

# Of the solver time that is still to come: for the first model, and for each improvement.
_FIRST_FRACTION, _LATER_FRACTION = 0.08, 0.1
_LEAST_SECONDS, _MOST_SECONDS = 8, 1800
# A model is judged by this many cases.
_TRIALS = 3
# Of the cold time: about the least that a start from a briefly trained network takes.
_AMPLE_SAVING = 0.25


def first_cases(varying: int, count: int) -> int:
    """How many cases are solved before the first training."""
    return max(2, min(2 * varying + 2, count // 3))


def training_seconds(
    solved: Sequence[CaseResult], rounds: Sequence[Round], left: int, first: int
) -> float:
    """How long to train now, which is 0 for not at all.

    `solved` are the converged cases, `left` is how many still wait, and `first` is `first_cases`.
    """
    if len(solved) < (2 * rounds[-1].cases if rounds else first):
        return 0
    if not rounds:
        # Where all have one mesh, blends will serve, and they need only the model's scaling.
        cases = _FIRST_FRACTION * left
        if len({case.mesh for case in solved}) == 1:
            cases = min(cases, 1)
        wanted = cases * fmean(case.seconds for case in solved)
        return min(max(wanted, _LEAST_SECONDS), _MOST_SECONDS)
    now, before = (_cost(solved, number) for number in (len(rounds), len(rounds) - 1))
    last = rounds[-1]
    if now is None or (before is not None and (before - now) * last.left < last.seconds):
        return 0
    wanted = min(_LATER_FRACTION * left * now, _MOST_SECONDS)
    return wanted if wanted >= _LEAST_SECONDS else 0


def blend_is_next(solved: Sequence[CaseResult], rounds: Sequence[Round]) -> bool:
    """Whether the next case starts from a blend, if it can, and not from the network.

    Where blends leave much to do, each new network gets a trial, and stays if it is faster.
    """
    blends = [case.seconds for case in solved if case.source == "blend"][-_TRIALS:]
    if len(blends) < _TRIALS or fmean(blends) < _AMPLE_SAVING * (_cost(solved, 0) or 0):
        return True
    latest = (case for case in solved if case.model == len(rounds))
    networks = [case.seconds for case in latest if case.source == "network"]
    return bool(networks) and fmean(blends) < fmean(networks)


def warm_starts_harm(solved: Sequence[CaseResult], rounds: Sequence[Round]) -> bool:
    """Whether the latest model's cases took clearly longer than cold ones, failures included."""
    now, cold = _cost(solved, len(rounds)), _cost(solved, 0)
    return now is not None and cold is not None and now > 1.25 * cold


def _cost(solved: Sequence[CaseResult], model: int) -> float | None:
    seconds = [case.seconds for case in solved if case.model == model]
    return fmean(seconds) if len(seconds) >= (_TRIALS if model else 1) else None
