"""A steady model's errors on the cases that were held back, and whether smoothing lowers them."""

from dataclasses import replace

import numpy as np

from adapters import InputError, Ranks
from adapters.fv import smoothing_iterations
from surrogate.steady.model import SteadyModel
from surrogate.steady.transolver import TransolverModel
from surrogate.training.cases import TrainingSet
from surrogate.training.job import Job

# What predicting a case costs, and each smoothing iteration, in the time that reading it took.
_TO_PREDICT, _TO_SMOOTH = 1.2, 0.03


# By field, before and after smoothing.
_Errors = tuple[dict[str, float], dict[str, float]]


def seconds_to_validate(cases: TrainingSet, reading_seconds: float) -> float:
    """Rank-local: roughly how long `validate` will take, from how long all cases took to read."""
    checked = [cases.summaries[number] for number in _checked(cases)]
    busy_ranks = min(cases.job.ranks.size, len(cases.summaries))
    per_cell = reading_seconds * busy_ranks / sum(summary.cells for summary in cases.summaries)
    iterations = [smoothing_iterations(s.cells) if s.residual else 0 for s in checked]
    seconds = [
        s.cells * per_cell * (_TO_PREDICT + _TO_SMOOTH * count)
        for s, count in zip(checked, iterations, strict=True)
    ]
    whole = [time for time, s in zip(seconds, checked, strict=True) if not s.sharded]
    return max([sum(seconds) / cases.job.ranks.size, *whole])


def validate(model: TransolverModel, cases: TrainingSet) -> dict[int, dict[str, float]]:
    """Collective: by held-back case and field, the errors of the member that did not learn it.

    Sets whether the model smooths. A case that cannot be checked gives a warning and no errors.
    """
    job, outcomes = cases.job, dict[int, _Errors | InputError]()
    for turn, number in enumerate(_checked(cases)):
        is_sharded = cases.summaries[number].sharded
        if is_sharded or turn % job.ranks.size == job.ranks.rank:
            ranks = job.ranks if is_sharded else Ranks()
            folds = zip(model.members, cases.folds, strict=True)
            unaware = [member for member, fold in folds if number in fold] or model.members
            # The training is done, and must not be lost to a check.
            try:
                with ranks.together():
                    outcomes[number] = _errors(replace(model, members=unaware), job, number, ranks)
            except InputError as error:
                outcomes[number] = error
    errors = {}
    for number, outcome in job.distribution.collect(outcomes).items():
        if isinstance(outcome, InputError):
            job.warn("not-validated", f"the model could not be checked on a case: {outcome}")
        else:
            errors[number] = outcome
    gains = [
        np.log((plain[name] + 1e-12) / (smoothed[name] + 1e-12))
        for plain, smoothed in errors.values()
        for name in plain
    ]
    model.smooths = bool(sum(gains) > 0)
    chosen = {n: smoothed if model.smooths else plain for n, (plain, smoothed) in errors.items()}
    return chosen if cases.held_back else {}


def _checked(cases: TrainingSet) -> list[int]:
    """With none held back, a training case: the network is at its best there, so a gain is real."""
    can_smooth = [n for n, summary in enumerate(cases.summaries) if summary.residual is not None]
    return cases.held_back or can_smooth[len(can_smooth) // 2 :][:1]


def _errors(model: SteadyModel, job: Job, number: int, ranks: Ranks) -> _Errors:
    case = job.open(number, ranks)
    time = case.solved_time(job.time)
    plain = replace(model, smooths=False).predict(case.at(time), time, force=True)
    errors, smoothed = plain.errors(time), plain.smoothed()
    return errors, errors if smoothed is plain else smoothed.errors(time)
