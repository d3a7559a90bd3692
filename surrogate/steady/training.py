"""Training Transolver++ or Transolver on the final state of each case."""

import copy
import math
import time
from dataclasses import replace
from functools import partial

import torch

from openfoam_io import OPENING_TYPES
from surrogate.inputs.encoding import Encoding
from surrogate.inputs.geometry_features import CELL_COUNT
from surrogate.models.devices import claim_device
from surrogate.networks.transolver.network import Transolver, TransolverConfig
from surrogate.steady.batches import Batches
from surrogate.steady.cell_table import CellTable
from surrogate.steady.interpolation.advice import advise_interpolation, interpolation_errors
from surrogate.steady.sharded import ShardedTransolver
from surrogate.steady.sizes import Size, choose_size
from surrogate.steady.transolver import TransolverModel
from surrogate.steady.validation import seconds_to_validate, validate
from surrogate.training.cases import TrainingSet, read_cases
from surrogate.training.differences import check_variation
from surrogate.training.job import Job
from surrogate.training.loop import optimise, seeded
from surrogate.training.members import Members
from surrogate.training.mirrors import Mirror, find_mirrors
from surrogate.training.record import training_record
from surrogate.training.samples import read_final_state
from surrogate.training.scaling import case_inputs, fit_inputs, fit_outputs
from surrogate.training.selection import usual_residual

# These suit a run of at least so many steps.
_LEARNING_RATE, _BETA1, _TUNED_STEPS = 3e-3, 0.98, 30_000
_MOST_MEMBERS = 3
# The members of a new ensemble are one network for this fraction of the run.
_SHARED = 0.7


def train_steady(job: Job[TransolverModel]) -> TransolverModel:
    """Collective: train Transolver++ or Transolver, as the job says."""
    base, device = job.base, claim_device(job.ranks)
    openings = base.openings if base else OPENING_TYPES
    begun = time.monotonic()
    cases = read_cases(job, partial(read_final_state, job, openings))
    # Checking the held-back cases, saving and exiting take time too.
    spare_seconds = 1.5 + seconds_to_validate(cases, time.monotonic() - begun)
    check_variation(cases.job, cases.summaries, cases.training_range)
    size = choose_size(cases, device)
    model = _copy_of(base, cases) if base else _new_model(cases, size)
    # An ensemble that is fine-tuned has branched already.
    shared = _SHARED if len(model.members) == 1 else 0
    if shared and cases.held_back:
        count = min(max(2, len(cases.held_back)), _MOST_MEMBERS)
        model.members = [copy.deepcopy(model.network) for _ in range(count)]
    networks = [member.module.to(device) for member in model.members]
    folds = [cases.held_back[number :: len(networks)] for number in range(len(networks))]
    cases = replace(cases, folds=folds)
    job.progress(cases.announcement(model))

    interpolated = interpolation_errors(cases)
    mirrors = find_mirrors(cases, model.encoding)
    for mirror in mirrors:
        job.progress(f"the cases are also learned mirrored in {mirror.axis} = {mirror.plane:.4g}")
    sources = _sources(cases, model, size, mirrors)
    members = Members(networks, _BETA1, shared)
    steps = optimise(members, sources, cases, _LEARNING_RATE, spare_seconds, _TUNED_STEPS)
    errors = validate(model, cases)
    advise_interpolation(cases.job, interpolated, errors)
    model.training = training_record(cases, errors, steps)
    model.training["mirrors"] = {mirror.axis: mirror.plane for mirror in mirrors}
    return model


def _sources(
    cases: TrainingSet, model: TransolverModel, size: Size, mirrors: list[Mirror]
) -> dict[int | None, list[Batches]]:
    """Collective: this rank's batches, by `Members.turn`."""
    tables = []
    for sharded in (True, False):
        if group := [s for s in cases.samples if cases.summaries[s.number].sharded == sharded]:
            tables.append(CellTable(cases, group, model, mirrors))
    sources = {}
    for stream, (turn, left_out) in enumerate([(None, cases.held_back), *enumerate(cases.folds)]):
        batches = (Batches(cases, table, size, left_out, stream) for table in tables)
        sources[turn] = [source for source in batches if source.weight]
    return sources


def _new_model(cases: TrainingSet, size: Size) -> TransolverModel:
    job, inputs = cases.job, fit_inputs(cases, cases.samples)
    encoding = Encoding(inputs, fit_outputs(cases, cases.samples), [])
    config = TransolverConfig(
        inputs=len(inputs),
        outputs=encoding.output_columns,
        layers=size.layers,
        width=size.width,
        heads=size.heads,
        slices=size.slices,
        plus=job.architecture == "transolver++",
    )
    # The geometric mean of the cells' distances from the walls.
    logarithms = (item.shift for item in inputs if item.name == "wall_distance" and item.log)
    return TransolverModel(
        members=[ShardedTransolver(seeded(lambda: Transolver(config), job.seed))],
        reach=math.exp(next(logarithms, -math.inf)),
        encoding=encoding,
        training_range=cases.training_range,
        residual=usual_residual(cases.summaries),
        location=job.location,
    )


def _copy_of(base: TransolverModel, cases: TrainingSet) -> TransolverModel:
    """A copy that also reads the conditions that these cases need, at first to no effect."""
    known = {(i.name, i.speed_power) for i in base.encoding.inputs + base.encoding.conditions}
    fitted = case_inputs(cases)
    added = [item for item in fitted if (item.name, item.speed_power) not in known]
    # The meshes may have become finer or coarser since.
    counts = [summary.cells for summary in cases.summaries]
    inputs = [
        replace(item, bounds=[min(*item.bounds, *counts), max(*item.bounds, *counts)])
        if item.name == CELL_COUNT and item.bounds
        else item
        for item in base.encoding.inputs + added
    ]
    # An input stays a logarithm, even where the new cases bring it close to zero.
    floors = cases.training_range.floors([item.name for item in inputs if item.log])
    return TransolverModel(
        members=[_widened(member.module, len(added)) for member in base.members],
        reach=base.reach,
        encoding=replace(base.encoding, inputs=inputs, floors=floors),
        training_range=cases.training_range,
        residual=usual_residual(cases.summaries),
        location=cases.job.location,
        openings=base.openings,
    )


def _widened(old: Transolver, more_inputs: int) -> ShardedTransolver:
    weights, first = old.state_dict(), "preprocess.linear_pre.0.weight"
    weights[first] = torch.nn.functional.pad(weights[first], (0, more_inputs))
    network = Transolver(replace(old.config, inputs=old.config.inputs + more_inputs))
    network.load_state_dict(weights)
    return ShardedTransolver(network)
