"""Reading the training cases. Only a bounded sample of each stays in memory."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from adapters import Case, Conditions, InputError
from openfoam_io.fields.units import Dimensions
from surrogate.features.cells import FEATURES, cell_features
from surrogate.features.shape import case_conditions
from surrogate.training.job import Job

# Cells kept over all cases, for each rank, unless that would leave a case fewer than the least.
SAMPLED_CELLS = 4_000_000
LEAST_PER_CASE = 4096


@dataclass(frozen=True)
class Summary:
    """What every rank knows about a training case."""

    name: str
    path: str
    conditions: Conditions
    dimensions: dict[str, Dimensions | None]
    components: dict[str, int]
    cells: int
    sharded: bool


@dataclass
class Sample:
    """Some of this rank's cells of case `number`, which hold the fraction `share` of all."""

    number: int
    features: dict[str, np.ndarray]
    fields: dict[str, np.ndarray]
    cell_ids: np.ndarray
    share: float


def read_samples(job: Job) -> tuple[list[Summary], list[Sample]]:
    """Collective: a summary of every case, and samples of this rank's."""
    most = max(LEAST_PER_CASE, SAMPLED_CELLS * job.ranks.size // len(job.cases))
    summaries, samples = {}, []
    for number, case in job.own_cases():
        time = case.solved_time() if job.time is None else case.find_time(job.time)
        summaries[number], sample = read_sample(number, case.at(time), job.fields, time, most)
        samples.append(sample)
        job.progress(f"read {case.path}: {case.cell_count:,} cells")
    return list(job.from_all_ranks(summaries).values()), samples


def read_sample(
    number: int,
    case: Case,
    wanted: Sequence[str] | None,
    time: float,
    most: int,
    features: Sequence[str] = FEATURES,
) -> tuple[Summary, Sample]:
    """Collective among the ranks that share the case: at most `most` of its cells."""
    solved = case.solved_fields(time)
    names = list(wanted or solved)
    if not names:
        raise InputError(case.path, f"time {time} holds no solved fields")

    share = len(case.volumes) / case.cell_count
    count = min(len(case.volumes), int(np.ceil(most * share)))
    rows = np.sort(np.random.default_rng(number).choice(len(case.volumes), count, replace=False))
    fields, dimensions = {}, {}
    for name in names:
        values = case.finite_fields([name], time)[name]
        fields[name], dimensions[name] = values[rows], case.dimensions(name, time)

    components = {name: int(np.prod(values.shape[1:])) for name, values in fields.items()}
    conditions = _conditions(case, names, time)
    sharded = case.ranks.size > 1
    summary = Summary(
        case.name, str(case.path), conditions, dimensions, components, case.cell_count, sharded
    )
    return summary, Sample(
        number, cell_features(case, rows, features), fields, case.cell_ids[rows], share
    )


def _conditions(case: Case, names: list[str], time: float) -> Conditions:
    """The values that the solver used, of the entries that the user sets.

    A solver also writes out defaults and state, which a case yet to be solved does not have.
    """
    solved = case_conditions(case, names, time)
    setup_time = case.setup_time(names)
    if setup_time == time:
        return solved
    initial = set(case.field_names(setup_time))
    setup = case_conditions(case, [name for name in names if name in initial], setup_time)
    kept = {n: x for n, x in solved.numbers.items() if n in setup.numbers or setup.why_unknown(n)}
    return replace(solved, numbers=kept, words=setup.words)
