"""A steady model's errors on the cases that were held back, and whether smoothing lowers them."""

from dataclasses import replace

import numpy as np

from adapters import InputError, Ranks
from adapters.fv.smoothing import smoothing_iterations
from surrogate.steady.model import SteadyModel
from surrogate.training.job import Job
from surrogate.training.samples import Summary

Errors = dict[str, float]

# On one core, for a cell: reading and predicting it, and one smoothing iteration.
_SECONDS_TO_PREDICT, _SECONDS_TO_SMOOTH = 1.5e-5, 1e-6


def seconds_to_validate(job: Job, summaries: list[Summary], held_back: list[int]) -> float:
    checked = [summaries[number] for number in _checked(summaries, held_back)]
    seconds = [
        s.cells * (_SECONDS_TO_PREDICT + _SECONDS_TO_SMOOTH * smoothing_iterations(s.cells))
        for s in checked
    ]
    whole = [time for time, s in zip(seconds, checked, strict=True) if not s.sharded]
    return max([sum(seconds) / job.ranks.size, *whole])


def validate(
    model: SteadyModel, job: Job, summaries: list[Summary], held_back: list[int]
) -> dict[int, Errors]:
    """Collective: the errors that `evaluate` will give. Sets whether the model smooths."""
    outcomes: dict[int, tuple[Errors, Errors] | InputError] = {}
    for turn, number in enumerate(_checked(summaries, held_back)):
        is_sharded = summaries[number].sharded
        if is_sharded or turn % job.ranks.size == job.ranks.rank:
            ranks = job.ranks if is_sharded else Ranks()
            # The training is done, and must not be lost to a check.
            try:
                with ranks.together():
                    outcomes[number] = _plain_and_smoothed(model, job, number, ranks)
            except InputError as error:
                outcomes[number] = error
    pairs = {}
    for number, outcome in job.sharing.collect(outcomes).items():
        if isinstance(outcome, InputError):
            job.warnings.append(f"the model could not be checked on a case: {outcome}")
        else:
            pairs[number] = outcome
    gains = [
        np.log((plain[name] + 1e-12) / (smoothed[name] + 1e-12))
        for plain, smoothed in pairs.values()
        for name in plain
    ]
    model.smooths = bool(sum(gains) > 0)
    chosen = {n: smoothed if model.smooths else plain for n, (plain, smoothed) in pairs.items()}
    return {number: chosen.get(number, {}) for number in held_back}


def _checked(summaries: list[Summary], held_back: list[int]) -> list[int]:
    """With none held back, a training case: the network is at its best there, so a gain is real."""
    can_smooth = [n for n, summary in enumerate(summaries) if summary.residual is not None]
    return held_back or can_smooth[len(can_smooth) // 2 :][:1]


def _plain_and_smoothed(
    model: SteadyModel, job: Job, number: int, ranks: Ranks
) -> tuple[Errors, Errors]:
    case = job.open(number, ranks)
    time = case.solved_time(job.time)
    plain = replace(model, smooths=False).predict(case.at(time), time, force=True)
    errors, smoothed = plain.errors(time), plain.smoothed()
    return errors, errors if smoothed is plain else smoothed.errors(time)
