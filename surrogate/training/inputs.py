"""Finding the fields and boundary profiles that a new model takes as inputs.

What differs between the cases is known only once all are read. So each case offers the features of
all its candidates, with and without logarithms, and `choose_inputs` then keeps those that count.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from adapters import InputError
from adapters.case import entry_of, patterns_agree
from surrogate.inputs.feature import INPUT
from surrogate.inputs.input_features import unit_of, without_distractions
from surrogate.inputs.input_fields import check_form
from surrogate.inputs.input_range import InputRange
from surrogate.training.job import Job
from surrogate.training.samples import CaseSummary, Sample

# From this many cases on, a network is given all the features of an input.
_MANY_CASES = 100


def named_inputs(job: Job, names: Sequence[str] | None) -> list[str]:
    """Rank-local: the input fields that the user's `names` ask for, or that a base model has."""
    names = [names] if isinstance(names, str) else list(dict.fromkeys(names or ()))
    if both := [name for name in names if name in (job.fields or ())]:
        raise InputError("inputs", f"{both[0]} is among the fields to learn; it cannot be both")
    if job.base is None:
        return names
    kept = [name for name, x in job.base.training_range.inputs.items() if not x.profile_of]
    if names and set(names) != set(kept):
        what = f"the inputs {', '.join(kept)}" if kept else "no input fields"
        raise InputError(job.base.name, f"has {what}, and fine-tuning keeps that")
    return kept


def choose_inputs[Summary: CaseSummary](
    job: Job, summaries: list[Summary], samples: list[Sample]
) -> tuple[dict[str, InputRange], list[Summary]]:
    """Rank-local: the model's inputs, and the summaries with only their features.

    The `samples` are changed to match. Fine-tuning keeps its model's inputs and their scaling.
    """
    kept = job.base.training_range.inputs if job.base else {}
    names = list(kept) if job.base else [*job.inputs, *_differing(summaries)]
    inputs = {name: _range_of(name, job, summaries) for name in dict.fromkeys(names)}
    needed = job.base.encoding.needs() if job.base else []
    offered = dict.fromkeys([*needed, *(name for s in summaries for name in s.features)])
    units: dict[str, float] = {}
    for name, known in inputs.items():
        own = {feature: unit for feature in offered if (unit := unit_of(feature, name, known))}
        is_few = len(summaries) < _MANY_CASES and not job.base
        units |= {f: own[f] for f in without_distractions(list(own))} if is_few else own
    for sample in samples:
        old, uniform = sample.features, np.zeros(len(sample.cell_ids))
        sample.features = {name: x for name, x in old.items() if not name.startswith(INPUT)}
        sample.features |= {name: old.get(name, uniform) / unit for name, unit in units.items()}
    return inputs, [_with_features(summary, inputs, list(units)) for summary in summaries]


def _differing(summaries: Sequence[CaseSummary]) -> list[str]:
    """Candidates that are spread differently over the cells or faces of some cases."""
    names = []
    for name, item in {n: item for s in summaries for n, item in s.inputs.items()}.items():
        patterns = [summary.conditions.patterns.get(name) for summary in summaries]
        # A uniform profile is not offered, and neither is one that the solver made.
        is_known = all(
            name in summary.inputs or (item.profile_of and not pattern)
            for summary, pattern in zip(summaries, patterns, strict=True)
        )
        if is_known and not all(patterns_agree(patterns[0], other) for other in patterns):
            names.append(name)
    return names


def _range_of(name: str, job: Job, summaries: Sequence[CaseSummary]) -> InputRange:
    having = [summary for summary in summaries if name in summary.inputs]
    if job.base:
        known, source = job.base.training_range.inputs[name], job.base.name
    else:
        known, source = having[0].inputs[name], having[0].path
    for summary in having:
        check_form(summary.path, name, summary.inputs[name], known, source)
    covered = known.including([summary.inputs[name] for summary in having])
    if known.profile_of and len(having) < len(summaries):
        zeros = [0.0] * len(known.low)
        covered = covered.including([InputRange(zeros, zeros)])
    return covered if job.base else covered.with_scaling()


def _with_features[Summary: CaseSummary](
    summary: Summary, inputs: dict[str, InputRange], features: list[str]
) -> Summary:
    """The inputs no longer count among the conditions, where they differ in form between cases."""
    old = summary.conditions
    replaced = {f"{name}.{key}" for name in inputs for key in ("internalField", "spread")}
    conditions = replace(
        old,
        numbers={name: x for name, x in old.numbers.items() if entry_of(name) not in replaced},
        patterns={name: pattern for name, pattern in old.patterns.items() if name not in inputs},
    )
    others = [name for name in summary.features if not name.startswith(INPUT)]
    return replace(summary, conditions=conditions, features=others + features)
