"""Which cases a model learns from: none that diverged or stopped far too soon, and none twice."""

import statistics
from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import product
from typing import TypeVar

import numpy as np

from adapters import Case, Conditions, InputError
from adapters.case.divergence import DivergedError
from surrogate.inputs.shape import PREFIX
from surrogate.training.job import Job
from surrogate.training.samples import Sample, Summary

# A field that is this many times larger than in most cases has blown up, unless a condition leaps.
_GAP, _CONDITION_GAP = 1e4, 10
# A momentum residual is far from converged above this, and this many times the usual one.
_FAR_RESIDUAL, _RESIDUAL_GAP = 5e-4, 30

Description = TypeVar("Description", bound=Summary)


def read_cases(
    job: Job, read: Callable[[int, Case], tuple[Description, list[Sample]]]
) -> tuple[Job, list[Description], list[Sample]]:
    """Collective: the job without the cases left out, their summaries, and this rank's samples."""
    outcomes: dict[int, Description | DivergedError] = {}
    samples: list[Sample] = []
    for number, case in job.own_cases():
        try:
            with case.ranks.together():
                outcomes[number], more = read(number, case)
            samples += more
        except DivergedError as error:
            outcomes[number] = error
    outcomes = job.sharing.collect(outcomes)
    summaries = {n: outcome for n, outcome in outcomes.items() if isinstance(outcome, Summary)}
    errors = {n: outcome for n, outcome in outcomes.items() if isinstance(outcome, InputError)}
    if not summaries:
        raise next(iter(errors.values()))
    reasons = errors | _outliers(summaries) | _repeats(summaries)
    left_out = [f"{error.source} was left out: {error.cause}" for error in reasons.values()]
    for number in _far_from_converged({n: s for n, s in summaries.items() if n not in reasons}):
        path, doubt = summaries[number].path, summaries[number].doubt
        reasons[number] = InputError(path, f"did not converge: {doubt}")
        left_out.append(f"{path} did not converge: {doubt}; it was left out")
    for line in left_out:
        job.progress(line)
    kept = {old: new for new, old in enumerate(n for n in summaries if n not in reasons)}
    job = replace(
        job,
        cases=[job.cases[number] for number in kept],
        conditions=job.conditions and [job.conditions[number] for number in kept],
        warnings=left_out,
    )
    samples = [replace(s, number=kept[s.number]) for s in samples if s.number in kept]
    return job, [summaries[number] for number in kept], samples


def usual_residual(summaries: Iterable[Summary]) -> float | None:
    residuals = [summary.residual for summary in summaries if summary.residual is not None]
    return statistics.median_low(residuals) if residuals else None


def same_results(one: Summary, other: Summary) -> bool:
    """By content, so that a link, a copy or a decomposed copy is known too."""
    return (
        one.cells == other.cells
        and one.moments.keys() == other.moments.keys()
        and all(np.allclose(x, other.moments[n], rtol=1e-9, atol=0) for n, x in one.moments.items())
    )


def _far_from_converged(summaries: dict[int, Description]) -> list[int]:
    """Two signs must agree, since a run may stall at a good answer."""
    limit = max(_FAR_RESIDUAL, _RESIDUAL_GAP * (usual_residual(summaries.values()) or 0))
    return [number for number, s in summaries.items() if s.doubt and (s.residual or 0) > limit]


def _repeats(summaries: dict[int, Description]) -> dict[int, InputError]:
    repeats, firsts = {}, list[Summary]()
    for number, summary in summaries.items():
        alike = (other for other in firsts if same_results(other, summary))
        twins = (other for other in alike if _same_set_up(other.conditions, summary.conditions))
        if twin := next(twins, None):
            repeats[number] = InputError(summary.path, f"it repeats {twin.path}")
        else:
            firsts.append(summary)
    # A copy whose settings were edited, but which was not solved again, does not balance.
    for (number, summary), other in product(summaries.items(), firsts):
        is_worse = other.residual and (summary.residual or 0) > 2 * other.residual
        if is_worse and same_results(other, summary):
            cause = f"it holds the results of {other.path}, but other settings; solve it"
            repeats[number] = InputError(summary.path, cause)
    return repeats


def _same_set_up(first: Conditions, second: Conditions) -> bool:
    if first.words != second.words or first.numbers.keys() != second.numbers.keys():
        return False
    # The last digits of a shape depend on the ranks.
    return all(
        np.isclose(value, second.numbers[name], 1e-9, 1e-9 if name.startswith(PREFIX) else 0)
        for name, value in first.numbers.items()
    )


def _outliers(summaries: dict[int, Description]) -> dict[int, InputError]:
    """For fields that nothing in their own case can be measured against, as in a VTK file."""
    outliers = {}
    # An OpenFOAM case's flow has been measured against its own set-up.
    unjudged = {n: s for n, s in summaries.items() if not s.dimensions.get("U")}
    for name in {name: None for summary in unjudged.values() for name in summary.peaks}:
        peaks = {n: s.peaks[name] for n, s in unjudged.items() if name in s.peaks}
        ordered = sorted(peaks, key=peaks.__getitem__)
        for place in range(len(ordered) // 2 + 1, len(ordered)):
            if 0 < _GAP * (usual := peaks[ordered[place - 1]]) < peaks[ordered[place]]:
                others = [summaries[number] for number in ordered[:place]]
                for number in (n for n in ordered[place:] if not _leaps(summaries[n], others)):
                    cause = f"{name} reaches {peaks[number]:.2g}, and {usual:.2g} in the others"
                    outliers[number] = InputError(summaries[number].path, f"{cause}; it diverged")
                break
    return outliers


def _leaps(summary: Summary, others: list[Description]) -> bool:
    """Whether one of its conditions is far larger or smaller than in all the other cases."""
    for name, value in summary.conditions.numbers.items():
        sizes = [abs(other.conditions.numbers.get(name, value)) for other in others]
        is_far = not min(sizes) / _CONDITION_GAP <= abs(value) <= max(sizes) * _CONDITION_GAP
        if is_far and not name.startswith(PREFIX):
            return True
    return False
