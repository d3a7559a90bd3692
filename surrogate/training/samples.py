"""Reading the training cases. Only a bounded sample of each stays in memory."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from adapters import Case, Conditions, InputError
from adapters.case import Convergence, OtherFields, peak
from adapters.foam import FINGERPRINT
from openfoam_io import Dimensions, Time, unchanging_files
from surrogate.inputs.conditions import all_conditions
from surrogate.inputs.features import all_features, cell_features
from surrogate.inputs.input_range import InputRange
from surrogate.inputs.probes import probe_ids, topology
from surrogate.training.candidates import offer_inputs
from surrogate.training.job import Job

# Cells kept over all cases, for each rank, unless that would leave a case fewer than the least.
SAMPLED_CELLS = 4_000_000
LEAST_PER_CASE = 4096


@dataclass(frozen=True)
class CaseSummary:
    """What every rank knows about a training case."""

    name: str
    path: str
    time: float
    conditions: Conditions
    # The fingerprints of code and tables as the solver wrote them out.
    rewritten: dict[str, str]
    others: OtherFields
    dimensions: dict[str, Dimensions | None]
    components: dict[str, int]
    cells: int
    # Of a steady case: equal for those whose cells are numbered and joined alike.
    topology: str
    # The lowest and the highest corner of the mesh.
    bounds: np.ndarray
    # Whether all ranks share the case, or one holds it whole.
    sharded: bool
    features: Sequence[str]
    # The fields and boundary profiles that a model may take as inputs.
    inputs: dict[str, InputRange]
    # Of each field: its largest size, and sums that tell one solution from another.
    peaks: dict[str, float]
    moments: dict[str, list[float]]
    # A sign that the run had not converged, and its momentum residual where that is known.
    doubt: str | None
    residual: float | None
    # Whether the results are the run's means, and not its last iteration.
    is_averaged: bool


@dataclass
class Sample:
    """Some of this rank's cells of case `number`. The rank holds `fraction` of the case's cells."""

    number: int
    features: dict[str, np.ndarray]
    fields: dict[str, np.ndarray]
    cell_ids: np.ndarray
    fraction: float


def read_final_state(
    job: Job, openings: Sequence[str], number: int, case: Case
) -> tuple[CaseSummary, list[Sample]]:
    """Collective among the ranks that share the case: `read_sample` for its last results."""
    most = max(LEAST_PER_CASE, SAMPLED_CELLS * job.ranks.size // len(job.cases))
    time = case.solved_time(job.time)
    case = job.location.of(case.at(time))
    summary, sample = read_sample(job, number, case, time, most, all_features(case), openings)
    return summary, [sample]


def read_sample(
    job: Job,
    number: int,
    case: Case,
    time: Time,
    most: int,
    features: Sequence[str],
    openings: Sequence[str] = (),
    is_final: bool = True,
) -> tuple[CaseSummary, Sample]:
    """Collective among the ranks that share the case: its summary, and at most `most` cells.

    It reads the job's fields at `time`, by default all solved ones. `features` and `openings`
    are as for `cell_features`. If the time `is_final`, the run should have converged by then, and
    the summary says how well it did. Raises `DivergedError` for a run that blew up.
    """
    solved = case.solved_fields(time)
    names = list(job.fields or (name for name in solved if name not in job.inputs))
    if not names:
        raise InputError(case.path, f"time {time} holds no solved fields")

    fraction = len(case.volumes) / case.cell_count
    count = min(len(case.volumes), int(np.ceil(most * fraction)))
    # Steady cases are compared with each other on the probes, so those come first.
    is_probe = np.isin(case.cell_ids, probe_ids(case.cell_count)) & is_final
    order = np.random.default_rng(number).permutation(len(case.volumes))
    others_wanted = max(count - is_probe.sum(), 0)
    rows = np.union1d(np.flatnonzero(is_probe), order[~is_probe[order]][:others_wanted])
    with unchanging_files():
        others = case.physics.other_fields(names, time)
        if is_final and not job.fields:
            # A solver writes a frozen flow out again, as if it were a result.
            names = [name for name in names if name not in others.given] or names
        fields = case.finite_fields(names, time)
        dimensions = {name: case.dimensions(name, time) for name in names}
        read = partial(all_conditions, case, others=others, exact_shapes=job.exact_shapes)
        written = read(names, time)
        conditions = _as_set_up(written, case, names, time, read)
        inputs, offered = dict[str, InputRange](), dict[str, np.ndarray]()
        if is_final:
            inputs, offered = offer_inputs(job, case, names, others, time, rows)
    convergence = case.physics.convergence(fields, time) if is_final else Convergence()
    summary = CaseSummary(
        name=case.name,
        path=str(case.path),
        time=float(time),
        conditions=conditions,
        rewritten={n: word for n, word in written.words.items() if word.startswith(FINGERPRINT)},
        others=others,
        dimensions=dimensions,
        components={name: int(np.prod(values.shape[1:])) for name, values in fields.items()},
        cells=case.cell_count,
        topology=topology(case) if is_final else "",
        bounds=case.bounds,
        sharded=case.ranks.size > 1,
        features=[*features, *offered],
        inputs=inputs,
        peaks={name: peak(values, case.ranks) for name, values in fields.items()},
        moments={name: _moments(case, values) for name, values in fields.items()},
        doubt=convergence.doubt,
        residual=convergence.residual,
        is_averaged=bool(set(names) & set(case.averaged_fields(time))),
    )
    if is_final:
        fields = fields | case.physics.pressure_departures(fields, time)
    kept = {name: values[rows] for name, values in fields.items()}
    chosen = slice(None) if len(rows) == len(case.volumes) else rows
    columns = cell_features(case, chosen, features, openings) | offered
    return summary, Sample(number, columns, kept, case.cell_ids[rows], fraction)


def _moments(case: Case, values: np.ndarray) -> list[float]:
    # The shift tells a field from its negative, which a source of the other sign may give.
    squares = np.square(values + peak(values, case.ranks)).sum(axis=tuple(range(1, values.ndim)))
    moments = squares @ (case.centres - case.bounds[0])
    return case.ranks.sum([squares.sum(), *moments]).tolist()


def _as_set_up(
    solved: Conditions, case: Case, names: list[str], time: Time, read: Callable[..., Conditions]
) -> Conditions:
    """The values that the solver used, of the entries that the user sets.

    A solver also writes out defaults and state, which a case yet to be solved does not have.
    """
    setup_time = case.setup_time(names)
    if setup_time == time:
        return solved
    initial = set(case.field_names(setup_time))
    setup = read([name for name in names if name in initial], setup_time)
    kept = {n: x for n, x in solved.numbers.items() if n in setup.numbers or setup.why_unknown(n)}
    # A boundary condition may have been changed at a restart.
    types = {
        n: word for n, word in solved.words.items() if n.endswith(".type") and n in setup.words
    }
    return replace(solved, numbers=kept, words=setup.words | types)
