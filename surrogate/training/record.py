"""Holding cases back, and the record of a training run that is stored with its model."""

import time
from typing import Any

import numpy as np

from surrogate.coverage import Coverage
from surrogate.features.shape import WALL_PATCHES
from surrogate.training.job import Job
from surrogate.training.loop import FEWEST_STEPS
from surrogate.training.samples import Summary
from surrogate.training.scaling import check_same_fields

_HOLD_BACK_FROM = 8


def coverage_of(job: Job, summaries: list[Summary]) -> Coverage:
    cases = {summary.path: summary.conditions for summary in summaries}
    if len(cases) < len(summaries):
        cases = {f"{s.path} ({number})": s.conditions for number, s in enumerate(summaries, 1)}
    check_same_fields(summaries)
    has_settings = summaries[0].conditions.words["walls"] == WALL_PATCHES
    return Coverage.of(cases, has_settings, explained=any(job.conditions or []))


def choose_held_back(summaries: list[Summary], coverage: Coverage) -> list[int]:
    """A tenth of the cases, and preferably none that alone stretches the training range."""
    if len(summaries) < _HOLD_BACK_FROM:
        return []
    varying = coverage.varying()
    at_an_end = [
        sum(summary.conditions.numbers[name] in coverage.ranges[name] for name in varying)
        for summary in summaries
    ]
    shuffled = np.random.default_rng(0).permutation(len(summaries)).tolist()
    return sorted(sorted(shuffled, key=at_an_end.__getitem__)[: max(1, len(summaries) // 10)])


def training_record(
    job: Job,
    summaries: list[Summary],
    coverage: Coverage,
    own_errors: dict[int, dict[str, float]],
    steps: int,
) -> dict[str, Any]:
    """Collective. `own_errors` are those of this rank's cases that were held back."""
    errors = job.from_all_ranks(own_errors)
    warnings = [
        f"{name} differs between the cases ({', '.join(seen)}), and the model cannot see that"
        for name, seen in coverage.choices.items()
        if len(seen) > 1
    ]
    unknown = {name: error for s in summaries for name, error in s.conditions.unknown.items()}
    warnings += [f"{error}; it is taken to be the same in every case" for error in unknown.values()]
    if steps == FEWEST_STEPS != job.steps:
        warnings.append("the time ran out within the first steps, so the model is barely trained")
    fields = {name: None for own in errors.values() for name in own}
    return {
        "cases": [summary.name for number, summary in enumerate(summaries) if number not in errors],
        "held_back": [summaries[number].name for number in errors],
        "validation_errors": {
            n: float(np.mean([e[n] for e in errors.values() if e])) for n in fields
        },
        "varying": coverage.varying(),
        "steps": steps,
        "seconds": job.ranks.on_root(lambda: round(time.monotonic() - job.started, 1)),
        "warnings": warnings,
    }
