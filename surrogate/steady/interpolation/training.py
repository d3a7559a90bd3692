"""Making an interpolation model from solved cases."""

from dataclasses import replace
from functools import partial

import numpy as np

from adapters import Case, InputError
from surrogate.inputs.encoding import Encoding, Input
from surrogate.inputs.feature import POSITIONS
from surrogate.inputs.probes import topology
from surrogate.inputs.training_range import first_few
from surrogate.steady.interpolation.cases import (
    MOST_CASES,
    MOST_CHECKED,
    MOST_VALUES,
    gathered,
    left_out_errors,
    on_probes,
    value_count,
)
from surrogate.steady.interpolation.interpolant import MESH, Interpolant
from surrogate.steady.interpolation.model import InterpolationModel, other_mesh
from surrogate.training.cases import read_cases
from surrogate.training.differences import check_variation
from surrogate.training.job import Job
from surrogate.training.record import training_record
from surrogate.training.samples import CaseSummary, Sample, read_sample
from surrogate.training.scaling import fit_outputs
from surrogate.training.selection import usual_residual

# Up to this many values are kept in 64 bits, and more in 32.
_MOST_DOUBLES = 8_000_000


def train_interpolation(job: Job[InterpolationModel]) -> InterpolationModel:
    """Collective: a model that holds all the job's cases."""
    base, job = job.base, replace(job, base=None)
    cases = read_cases(job, partial(_read, job, *_checked_mesh(job)))
    names = [summary.name for summary in cases.summaries]
    if base and (absent := [name for name in base.training["cases"] if name not in names]):
        cause = "interpolates, so it has nothing to fine-tune; give its cases again beside the new"
        raise InputError(base.name, f"{cause} ones: {first_few(absent, 3, ', ')}")
    job, first = cases.job, cases.summaries[0]
    designs, probed = on_probes(cases)
    outputs, varying = fit_outputs(cases, cases.samples), cases.training_range.varying()
    interpolant = Interpolant.fit(designs, probed, outputs, varying)
    if not interpolant.parameters:
        check_variation(job, cases.summaries, cases.training_range)
    conditions = [item for item in interpolant.parameters if item.name in designs[0].numbers]
    inputs = [Input(name) for name in interpolant.modes if name != MESH]

    kind = np.float64 if value_count(first, len(designs)) <= _MOST_DOUBLES else np.float32
    whole = gathered(cases, np.arange(first.cells), lambda sample: sample.fields)
    solved = [
        {name: values.astype(kind) for name, values in interpolant.encoded(*pair).items()}
        for pair in zip(designs, whole, strict=True)
    ]
    model = InterpolationModel(
        encoding=Encoding(inputs, interpolant.outputs, conditions),
        training_range=cases.training_range,
        residual=usual_residual(cases.summaries),
        location=job.location,
        interpolant=interpolant,
        solved=solved,
        rows=first.cells,
        topology=first.topology,
    )
    job.progress(replace(cases, held_back=[]).announcement(model))

    checked = cases.held_back[:MOST_CHECKED]
    if job.hold_back and not checked and len(designs) >= 3:
        points = interpolant.krigings[outputs[0].name].points
        checked = [int(np.linalg.norm(points, axis=1).argmin())]
    errors = left_out_errors(cases, designs, probed, outputs, checked, solved)
    model.training = training_record(replace(cases, held_back=checked), errors, 0)
    model.training["cases"] = names
    return model


def _checked_mesh(job: Job) -> tuple[str, int, str]:
    """Collective: the first case's path, rows and topology. Refuses what cannot work at once."""
    if len(job.cases) > MOST_CASES:
        cause = f"there are {len(job.cases):,}, and interpolation takes at most {MOST_CASES:,}"
        raise InputError("cases", f"{cause}; train a network")
    case = job.open(0, job.ranks)
    case = job.location.of(case.at(case.solved_time(job.time)))
    return str(case.path), case.cell_count, topology(case)


def _read(
    job: Job, first: str, rows: int, mesh: str, number: int, case: Case
) -> tuple[CaseSummary, list[Sample]]:
    time = case.solved_time(job.time)
    case = job.location.of(case.at(time))
    summary, sample = read_sample(job, number, case, time, case.cell_count, POSITIONS)
    if summary.topology != mesh:
        raise InputError(case.path, other_mesh(summary.cells, rows, first))
    if (size := value_count(summary, len(job.cases))) > MOST_VALUES:
        cause = f"{len(job.cases):,} such cases hold {size:,} values, and interpolation keeps at"
        remedy = "give fewer cases or --fields, or train a network"
        raise InputError(case.path, f"{cause} most {MOST_VALUES:,}; {remedy}")
    return summary, [sample]
