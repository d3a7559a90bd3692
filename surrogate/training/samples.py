"""Reading the training cases. Only a bounded sample of each stays in memory."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from adapters import Case, Conditions, InputError, Ranks
from adapters.opening import estimate_cells
from openfoam_io.fields.units import Dimensions
from surrogate.features.cells import cell_features
from surrogate.features.shape import case_conditions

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


def read_samples(
    sources: Sequence[Any],
    opener: Callable[[int, Ranks], Case],
    ranks: Ranks,
    fields: Sequence[str] | None,
    time: float | str | None,
    shard_from: int,
    progress: Callable[[str], None],
) -> tuple[list[Summary], list[Sample]]:
    """Collective. Small cases go whole to the ranks in turn, and large ones to all ranks."""
    large = ranks.on_root(
        lambda: [isinstance(s, Case) or estimate_cells(s) >= shard_from for s in sources]
    )
    small = [number for number, is_large in enumerate(large) if not is_large]
    # A rank without a case of its own would idle.
    small = small if len(small) >= ranks.size else []
    shared = [number for number in range(len(sources)) if number not in small]
    most = max(LEAST_PER_CASE, SAMPLED_CELLS * ranks.size // len(sources))

    summaries, samples = {}, []
    for number in [*shared, *small[ranks.rank :: ranks.size]]:
        source = sources[number]
        sharing = ranks if number in shared else Ranks()
        case = source if isinstance(source, Case) else opener(number, sharing)
        summaries[number], sample = _read(number, case, fields, time, most)
        samples.append(sample)
        progress(f"read {case.path}: {case.cell_count:,} cells")
    for others in ranks.gather_all(summaries):
        summaries |= others
    return [summaries[number] for number in range(len(sources))], samples


def _read(
    number: int, case: Case, wanted: Sequence[str] | None, time: float | str | None, most: int
) -> tuple[Summary, Sample]:
    time = case.solved_time() if time is None else case.find_time(time)
    case = case.at(time)
    solved = case.solved_fields(time)
    names = list(wanted or solved)
    if not names:
        raise InputError(case.path, f"time {time} holds no solved fields")

    share = len(case.volumes) / case.cell_count
    count = min(len(case.volumes), int(np.ceil(most * share)))
    rows = np.sort(np.random.default_rng(number).choice(len(case.volumes), count, replace=False))
    fields, dimensions = {}, {}
    for name in names:
        values = case.field(name, time)
        if not np.isfinite(values).all():
            raise InputError(case.path, f"{name} at time {time} is not finite: the run diverged")
        fields[name], dimensions[name] = values[rows], case.dimensions(name, time)

    components = {name: int(np.prod(values.shape[1:])) for name, values in fields.items()}
    conditions = _conditions(case, names, time)
    sharded = case.ranks.size > 1
    summary = Summary(
        case.name, str(case.path), conditions, dimensions, components, case.cell_count, sharded
    )
    return summary, Sample(number, cell_features(case, rows), fields, case.cell_ids[rows], share)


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
