"""The record of a training run, which is stored with its model as `model.training`."""

import time
from pathlib import Path
from typing import Any

import numpy as np

from surrogate.inputs.training_range import first_few
from surrogate.training.cases import TrainingSet
from surrogate.training.selection import usual_residual

# A run is suspect if its momentum residual is above this, and ten times the usual one.
_SUSPECT_RESIDUAL = 1e-4


def training_record(
    cases: TrainingSet, errors: dict[int, dict[str, float]], steps: int
) -> dict[str, Any]:
    """Collective. `errors` are by field, for each held-back case that could be checked."""
    job, summaries, varying = cases.job, cases.summaries, cases.training_range.varying()
    _warn_of_cases(cases)
    fields = dict.fromkeys(name for by_field in errors.values() for name in by_field)
    return {
        "cases": [summaries[number].name for number in cases.learned],
        "held_back": [summaries[number].name for number in cases.held_back],
        "folds": [[summaries[number].name for number in fold] for fold in cases.folds],
        "validation_errors": {n: float(np.mean([e[n] for e in errors.values()])) for n in fields},
        "averaged": [summary.name for summary in summaries if summary.is_averaged],
        "varying": varying,
        "sources": {s.path: [s.conditions.numbers[name] for name in varying] for s in summaries},
        "steps": steps,
        "seconds": job.ranks.on_root(lambda: round(time.monotonic() - job.started, 1)),
        "warnings": job.warnings,
    }


def _warn_of_cases(cases: TrainingSet) -> None:
    job, summaries = cases.job, cases.summaries
    usual = usual_residual(summaries) or 0
    for summary in summaries:
        doubt, residual = summary.doubt, summary.residual or 0
        # No mean flow balances, since its fluctuations carry momentum.
        if not (doubt or summary.is_averaged) and residual > max(_SUSPECT_RESIDUAL, 10 * usual):
            doubt = f"its momentum residual is {residual:.1g}, against {usual:.1g} in the others"
        if doubt:
            cause = f"{summary.path} did not converge: {doubt}"
            job.warn("not-converged", f"{cause}; run it further, or leave it out")
    if (supplied := summaries[0].conditions.supplied) and (unseen := _unseen_differences(cases)):
        cause = f"the cases differ in {first_few(unseen, 8, ', ')}, which the model sees only"
        job.warn("unseen-difference", f"{cause} through your conditions {', '.join(supplied)}")
    names = {summary.name for summary in summaries}
    if job.base and (absent := set(job.base.training.get("cases", [])) - names):
        cause = f"{Path(job.base.name).name} learned from cases that were not given again"
        job.warn("cases-forgotten", f"{cause} ({len(absent)}), so it may have forgotten them")


def _unseen_differences(cases: TrainingSet) -> list[str]:
    """What differs between the cases but is not an input. Supplied conditions let it through."""
    covered, setups = cases.training_range, [summary.conditions for summary in cases.summaries]
    words = [name for name in covered.choices if len({s.words.get(name) for s in setups}) > 1]
    settings = [n for n in covered.settings or [] if any(n not in s.settings for s in setups)]
    return list(dict.fromkeys(covered.described + words + settings))
