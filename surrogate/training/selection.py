"""Which cases a model learns from: none that diverged or stopped far too soon, and none twice."""

import bisect
import math
import statistics
from collections.abc import Iterable, Mapping

import numpy as np

from adapters import Conditions, InputError
from surrogate.inputs.shape import PREFIX
from surrogate.training.samples import CaseSummary

# A field that is this many times larger than in most cases has blown up, unless a condition leaps.
_GAP, _CONDITION_GAP = 1e4, 10
# A momentum residual is far from converged above this, and this many times the usual one.
_FAR_RESIDUAL, _RESIDUAL_GAP = 5e-4, 30
# The moments of two copies of a solution differ by less than this fraction.
_SAME = 1e-9

Summaries = Mapping[int, CaseSummary]


def unfit_cases(summaries: Summaries, diverged: Mapping[int, InputError]) -> dict[int, str]:
    """Rank-local: a sentence for each case to leave out, by number, `diverged` ones included."""
    warnings = {n: f"{error.source} was left out: {error.cause}" for n, error in diverged.items()}
    for number, cause in (_outliers(summaries) | _repeats(summaries)).items():
        warnings[number] = f"{summaries[number].path} was left out: {cause}"
    rest = {number: summary for number, summary in summaries.items() if number not in warnings}
    limit = max(_FAR_RESIDUAL, _RESIDUAL_GAP * (usual_residual(rest.values()) or 0))
    for number, summary in rest.items():
        # Two signs must agree, since a run may stall at a good answer.
        if summary.doubt and (summary.residual or 0) > limit:
            warnings[number] = f"{summary.path} did not converge: {summary.doubt}; it was left out"
    return warnings


def usual_residual(summaries: Iterable[CaseSummary]) -> float | None:
    """The median momentum residual, or None if no case has one."""
    residuals = [summary.residual for summary in summaries if summary.residual is not None]
    return statistics.median_low(residuals) if residuals else None


def same_results(one: CaseSummary, other: CaseSummary) -> bool:
    """Whether two cases hold the same fields, as a link, a copy or a decomposed copy does."""
    return (
        one.cells == other.cells
        and one.moments.keys() == other.moments.keys()
        and all(
            math.isclose(ours, theirs, rel_tol=_SAME)
            for name, moments in one.moments.items()
            for ours, theirs in zip(moments, other.moments[name], strict=True)
        )
    )


def with_same_results(summaries: Summaries) -> dict[int, list[int]]:
    """For each case, the numbers of the others that hold the same fields, in ascending order."""
    # Equal results have equal sums, so a case need only be compared with its neighbours in those.
    sums = {n: sum(map(sum, summary.moments.values())) for n, summary in summaries.items()}
    ordered, same = sorted(sums, key=sums.__getitem__), {}
    for number, summary in summaries.items():
        ends = (sums[number] * (1 - 2 * _SAME), sums[number] * (1 + 2 * _SAME))
        first = bisect.bisect_left(ordered, ends[0], key=sums.__getitem__)
        near = sorted(ordered[first : bisect.bisect_right(ordered, ends[1], key=sums.__getitem__)])
        same[number] = [n for n in near if n != number and same_results(summary, summaries[n])]
    return same


def _repeats(summaries: Summaries) -> dict[int, str]:
    same, repeats = with_same_results(summaries), dict[int, str]()
    for number, summary in summaries.items():
        firsts = (summaries[n] for n in same[number] if n < number and n not in repeats)
        twins = (other for other in firsts if _same_set_up(other.conditions, summary.conditions))
        if twin := next(twins, None):
            repeats[number] = f"it repeats {twin.path}"
    # A copy whose settings were edited, but which was not solved again, does not balance.
    return repeats | {
        number: f"it holds the results of {other.path}, but other settings; solve it"
        for number, summary in summaries.items()
        for other in (summaries[n] for n in same[number] if n not in repeats)
        if other.residual and (summary.residual or 0) > 2 * other.residual
    }


def _same_set_up(first: Conditions, second: Conditions) -> bool:
    if first.words != second.words or first.numbers.keys() != second.numbers.keys():
        return False
    # The last digits of a shape depend on the ranks.
    return all(
        np.isclose(value, second.numbers[name], 1e-9, 1e-9 if name.startswith(PREFIX) else 0)
        for name, value in first.numbers.items()
    )


def _outliers(summaries: Summaries) -> dict[int, str]:
    """Mesh files, which have no set-up to judge by, whose fields dwarf those of most cases."""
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
                    outliers[number] = f"{cause}; it diverged"
                break
    return outliers


def _leaps(summary: CaseSummary, others: list[CaseSummary]) -> bool:
    """Whether one of its conditions is far larger or smaller than in all the other cases."""
    for name, value in summary.conditions.numbers.items():
        sizes = [abs(other.conditions.numbers.get(name, value)) for other in others]
        is_far = not min(sizes) / _CONDITION_GAP <= abs(value) <= max(sizes) * _CONDITION_GAP
        if is_far and not name.startswith(PREFIX):
            return True
    return False
