"""Holding cases back, and the record of a training run that is stored with its model."""

import time
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from adapters import InputError
from surrogate.inputs.shape import PREFIX
from surrogate.inputs.training_range import TrainingRange
from surrogate.models.model import Model
from surrogate.training.job import Job
from surrogate.training.loop import FEWEST_STEPS
from surrogate.training.samples import Summary
from surrogate.training.selection import same_results, usual_residual

_HOLD_BACK_FROM = 8
# A run is suspect if its momentum is out of balance by this much, and ten times the usual.
_UNBALANCED = 1e-4


def check_base(base: Model, summaries: list[Summary]) -> None:
    """Refuse cases that the model to be fine-tuned cannot take in."""
    encoding = base.encoding
    for summary in summaries:
        for output in encoding.outputs:
            found = summary.dimensions[output.name]
            differs = found and output.dimensions and list(found) != output.dimensions
            if differs or summary.components[output.name] != len(output.scale):
                raise InputError(
                    summary.path, f"{output.name} has other dimensions than in {base.name}"
                )
        for name in encoding.needs():
            if name not in (*summary.features, *summary.conditions.numbers):
                raise InputError(
                    summary.path, f"has no {name}, which {base.name} needs; train anew"
                )


def forgetting_warnings(base: Model | None, summaries: list[Summary]) -> list[str]:
    if base is None:
        return []
    absent = set(base.training.get("cases", [])) - {summary.name for summary in summaries}
    cause = f"{len(absent)} cases that {Path(base.name).name} learned from were not given again"
    return [f"{cause}, so it may have forgotten them"] * bool(absent)


def identity_of(summaries: list[Summary], config: object, base: Model | None) -> object:
    """What a checkpoint must have been made from."""
    cases = [
        (s.name, s.cells, s.time, list(s.dimensions), _rounded(s.conditions.numbers))
        for s in summaries
    ]
    return cases, config, base and {k: x for k, x in base.training.items() if k != "sources"}


def _rounded(numbers: dict[str, float]) -> list[str]:
    """Without the shape, whose last digits depend on the ranks."""
    return [f"{name} {x:.5g}" for name, x in sorted(numbers.items()) if not name.startswith(PREFIX)]


def choose_held_back(
    job: Job, summaries: list[Summary], training_range: TrainingRange
) -> list[int]:
    """A tenth of the cases, and preferably none that alone stretches the training range."""
    if len(summaries) < _HOLD_BACK_FROM or not job.hold_back:
        return []
    varying = training_range.varying()
    at_an_end = [
        sum(summary.conditions.numbers[name] in training_range.ranges[name] for name in varying)
        for summary in summaries
    ]
    shuffled = np.random.default_rng(0).permutation(len(summaries)).tolist()
    # Equal results under different conditions: the model would have seen the answer.
    unique = (
        number
        for number in sorted(shuffled, key=at_an_end.__getitem__)
        if sum(same_results(summaries[number], other) for other in summaries) == 1
    )
    return sorted(islice(unique, max(1, len(summaries) // 10)))


def convergence_warnings(summaries: list[Summary]) -> list[str]:
    usual, found = usual_residual(summaries) or 0, []
    for summary in summaries:
        doubt, residual = summary.doubt, summary.residual or 0
        if not doubt and residual > max(_UNBALANCED, 10 * usual):
            doubt = f"its momentum residual is {residual:.1g}, against {usual:.1g} in the others"
        if doubt:
            found.append(f"{summary.path} did not converge: {doubt}; run it on, or leave it out")
    return found


def training_record(
    job: Job,
    summaries: list[Summary],
    training_range: TrainingRange,
    errors: dict[int, dict[str, float]],
    steps: int,
) -> dict[str, Any]:
    """Collective. `errors` are those of the cases that were held back."""
    warnings = job.warnings + convergence_warnings(summaries)
    if steps == FEWEST_STEPS != job.steps:
        warnings.append("the time ran out within the first steps, so the model is barely trained")
    if training_range.described and (supplied := summaries[0].conditions.supplied):
        warnings.append(
            f"the cases differ in {', '.join(training_range.described)}, which the model sees only"
            f" through your conditions {', '.join(supplied)}"
        )
    fields = {name: None for own in errors.values() for name in own}
    return {
        "cases": [summary.name for number, summary in enumerate(summaries) if number not in errors],
        "held_back": [summaries[number].name for number in errors],
        "validation_errors": {
            n: float(np.mean([e[n] for e in errors.values() if e])) for n in fields
        },
        "varying": (varying := training_range.varying()),
        "sources": {s.path: [s.conditions.numbers[name] for name in varying] for s in summaries},
        "steps": steps,
        "seconds": job.ranks.on_root(lambda: round(time.monotonic() - job.started, 1)),
        "warnings": warnings,
    }
