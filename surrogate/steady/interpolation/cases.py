"""A training set as interpolation takes it: each case on the same rows, on every rank."""

from collections.abc import Callable, Iterator

import numpy as np

from adapters.case import Fields
from surrogate.inputs.encoding import Output
from surrogate.inputs.feature import POSITIONS
from surrogate.inputs.probes import probe_ids
from surrogate.steady.interpolation.interpolant import MESH, Design, Interpolant
from surrogate.steady.interpolation.model import given_names
from surrogate.training.cases import TrainingSet
from surrogate.training.samples import CaseSummary, Sample

# Every rank holds all the values of all the cases. These make 1 GB.
MOST_CASES, MOST_VALUES = 2000, 250_000_000
# Errors are measured on at most this many cases.
MOST_CHECKED = 20

# By the number of the case, and by field.
Errors = dict[int, dict[str, float]]


def value_count(summary: CaseSummary, count: int) -> int:
    """Rank-local: how many values `count` such cases hold."""
    return count * summary.cells * sum(summary.components.values())


def on_probes(cases: TrainingSet) -> tuple[list[Design], list[dict[str, np.ndarray]]]:
    """Collective: each case's design, and its fields on the probes."""
    ids = probe_ids(cases.summaries[0].cells)

    def given(sample: Sample) -> Fields:
        features = sample.features
        inputs = {name: features[name][:, None] for name in given_names(features) if name != MESH}
        return {MESH: np.column_stack([features[name] for name in POSITIONS])} | inputs

    designs = [Design(cases.conditions(n), x) for n, x in enumerate(gathered(cases, ids, given))]
    return designs, list(gathered(cases, ids, lambda sample: sample.fields))


def gathered(
    cases: TrainingSet, ids: np.ndarray, arrays: Callable[[Sample], Fields]
) -> Iterator[dict[str, np.ndarray]]:
    """Collective: case by case, some `arrays` of its samples on the rows with the sorted `ids`."""
    samples = {sample.number: sample for sample in cases.samples}
    for number in range(len(cases.summaries)):
        mine = []
        if sample := samples.get(number):
            rows = np.isin(sample.cell_ids, ids)
            mine = [(sample.cell_ids[rows], {n: x[rows] for n, x in arrays(sample).items()})]
        parts = [part for some in cases.job.ranks.gather_all(mine) for part in some]
        order = np.argsort(np.concatenate([found for found, _ in parts]))
        yield {n: np.concatenate([part[n] for _, part in parts])[order] for n in parts[0][1]}


def left_out_errors(
    cases: TrainingSet,
    designs: list[Design],
    probed: list[dict[str, np.ndarray]],
    outputs: list[Output],
    checked: list[int],
    solved: list[dict[str, np.ndarray]] | None = None,
) -> Errors:
    """Rank-local: of each `checked` case from all others, on the `solved` rows or the probes."""
    if not checked:
        return {}
    # At least half of the cases are needed to fit the scales.
    unseen = checked[: len(designs) // 2]
    fitted = Interpolant.fit(designs, probed, outputs, cases.training_range.varying(), unseen)
    solved = solved or [fitted.encoded(*pair) for pair in zip(designs, probed, strict=True)]
    return {number: fitted.left_out_errors(designs[number], solved, number) for number in checked}
