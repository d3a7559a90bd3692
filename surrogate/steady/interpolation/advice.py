"""Telling the user who trains a network that interpolation would have been more accurate."""

import numpy as np

from surrogate.models.wording import percentages
from surrogate.steady.interpolation.cases import (
    MOST_CASES,
    MOST_CHECKED,
    MOST_VALUES,
    Errors,
    left_out_errors,
    on_probes,
    value_count,
)
from surrogate.steady.interpolation.model import NAME
from surrogate.training.cases import TrainingSet
from surrogate.training.job import Job
from surrogate.training.scaling import fit_outputs


def interpolation_errors(cases: TrainingSet) -> Errors:
    """Collective: its errors on the held-back cases' probes, or none where it does not apply."""
    first, count = cases.summaries[0], len(cases.summaries)
    is_one_mesh = all(summary.topology == first.topology for summary in cases.summaries)
    fits = count <= MOST_CASES and value_count(first, count) <= MOST_VALUES
    if not (cases.held_back and is_one_mesh and fits):
        return {}
    outputs = fit_outputs(cases, cases.samples)
    return left_out_errors(cases, *on_probes(cases), outputs, cases.held_back[:MOST_CHECKED])


def advise_interpolation(job: Job, interpolated: Errors, network: Errors) -> None:
    """Rank-local: warn if the `interpolated` errors are lower than those of the `network`."""
    if not (both := sorted(interpolated.keys() & network.keys())):
        return
    names = list(interpolated[both[0]])
    ours, theirs = (
        np.array([[errors[number][name] for name in names] for number in both]).mean(axis=0)
        for errors in (interpolated, network)
    )
    # Each field counts by its ratio, and one that both get right does not count.
    if (gain := np.exp(np.mean(np.log((theirs + 1e-9) / (ours + 1e-9))))) > 1.25:
        errors = percentages(dict(zip(names, ours.tolist(), strict=True)))
        times = f"{gain:.1f}" if gain < 10 else f"{float(f'{gain:.2g}'):,.0f}"
        text = f"the cases share one mesh, and --architecture {NAME} is about {times} times as"
        job.warn("interpolation-wins", f"{text} accurate on those held back: {errors}")
