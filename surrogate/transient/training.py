"""Training BCAT to predict each written time of a case from those before it."""

import copy
import math
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from adapters import Case, InputError, Ranks
from openfoam_io import Time
from surrogate.inputs.encoding import Encoding
from surrogate.inputs.feature import POSITIONS
from surrogate.models.devices import claim_device
from surrogate.networks.bcat.network import INPUT_FRAMES, Bcat, BcatConfig
from surrogate.training.cases import TrainingSet, read_cases
from surrogate.training.job import Job
from surrogate.training.loop import optimise, seeded
from surrogate.training.members import Members
from surrogate.training.record import training_record
from surrogate.training.samples import CaseSummary, Sample, read_sample
from surrogate.training.scaling import fit_outputs
from surrogate.transient.frames import check_interval, even_frames, interval_of
from surrogate.transient.grid import SplineGrid
from surrogate.transient.model import TransientModel
from surrogate.transient.sharded import ShardedBcat
from surrogate.transient.windows import Run, Windows

_SMALL = BcatConfig(layers=3, width=128, heads=4, feed_forward=256, decoder_channels=12)
_LEARNING_RATE, _BETA1 = 5e-3, 0.95
_SMALL_PATCHES, _PUBLISHED_PATCHES = 64, 256
_FRAME_BYTES_PER_RANK = 2**31
_SURVEYED_CELLS = 20_000


@dataclass(frozen=True, kw_only=True)
class _Survey(CaseSummary):
    """A first look at a case, from which the grid and the scaling are chosen."""

    times: list[Time]
    axes: list[int]
    centres: np.ndarray


def train_transient(job: Job[TransientModel]) -> TransientModel:
    """Collective: train BCAT."""
    if job.inputs:
        raise InputError("inputs", "a transient model takes no input fields")
    ranks, device = job.ranks, claim_device(job.ranks)
    cases = read_cases(job, partial(_survey, job))
    first = cases.summaries[0]
    for survey in cases.summaries:
        check_interval(survey.path, survey.times, interval_of(first.times), first.path)
    model = _copy_of(job.base, cases) if job.base else _new_model(cases)
    network = model.network.module.to(device)
    grid = " x ".join(map(str, network.config.grid))
    job.progress(f"{cases.announcement(model)}, on a {grid} grid")
    runs = _read_runs(model, cases)
    _standardise(model, runs, ranks)

    weight = len(runs) / float(ranks.sum(len(runs)))
    sources = [Windows(runs, weight, network, job.seed + ranks.rank)] if runs else []
    # Checking the held-back cases, saving and exiting take time too.
    spare_seconds = 2 + 1e-5 * INPUT_FRAMES * sum(cases.summaries[n].cells for n in cases.held_back)
    steps = optimise(Members([network], _BETA1), {0: sources}, cases, _LEARNING_RATE, spare_seconds)
    model.training = training_record(cases, _validate(model, cases), steps)
    return model


def _new_model(cases: TrainingSet[_Survey]) -> TransientModel:
    encoding = Encoding([], fit_outputs(cases, cases.samples), [])
    is_small = cases.job.size != "published"
    config, grid = _choose_grid(cases.summaries, encoding.output_columns, is_small)
    return TransientModel(
        network=ShardedBcat(seeded(lambda: Bcat(config), cases.job.seed)),
        encoding=encoding,
        training_range=cases.training_range,
        spline_grid=grid,
        interval=interval_of(cases.summaries[0].times),
        location=cases.job.location,
    )


def _copy_of(base: TransientModel, cases: TrainingSet[_Survey]) -> TransientModel:
    if base.interval is None:
        raise InputError(base.name, "holds imported weights, which have no grid to fine-tune on")
    base.check_interval(cases.summaries[0].path, cases.summaries[0].times)
    return replace(base, network=copy.deepcopy(base.network), training_range=cases.training_range)


def _validate(model: TransientModel, cases: TrainingSet[_Survey]) -> dict[int, dict[str, float]]:
    """Collective: the errors over the last frames of each held-back case, by field."""
    job, errors = cases.job, {}
    for number in cases.held_back:
        times = cases.summaries[number].times[-2 * INPUT_FRAMES :]
        steps, last = len(times) - INPUT_FRAMES, times[INPUT_FRAMES - 1]
        # The training is done, and must not be lost to a check.
        try:
            case = job.open(number, job.ranks)
            errors[number] = model.score(case, time=last, steps=steps, force=True).errors
        except InputError as error:
            job.warn("not-validated", f"the model could not be checked on a case: {error}")
    return errors


def _survey(job: Job, number: int, case: Case) -> tuple[_Survey, list[Sample]]:
    case = job.location.of(case)
    try:
        times = even_frames(case, INPUT_FRAMES + 1, None, job.time)
    except InputError as error:
        other = "or learn only its last time, with --architecture transolver++"
        raise InputError(error.source, f"{error.cause}; {other}") from None
    samples = []
    for time in (times[0], times[len(times) // 2], times[-1]):
        summary, sample = read_sample(
            job, number, case, time, _SURVEYED_CELLS, POSITIONS, is_final=False
        )
        samples.append(sample)
    sampled = np.column_stack([sample.features[axis] for axis in POSITIONS])
    centres = np.concatenate(case.ranks.gather_all(sampled))
    survey = _Survey(**vars(summary), times=times, axes=case.axes, centres=centres)
    return survey, samples


def _choose_grid(
    surveys: list[_Survey], channels: int, small: bool
) -> tuple[BcatConfig, SplineGrid]:
    """About a fixed number of patches, more along a longer axis; never more nodes than cells."""
    config = replace(_SMALL if small else BcatConfig(), channels=channels)
    corners = np.concatenate([survey.bounds for survey in surveys])
    bounds, axes = np.array([corners.min(axis=0), corners.max(axis=0)]), surveys[0].axes
    cells = max(survey.cells for survey in surveys)
    filled = cells / config.patch_size ** len(axes)
    count = min(_SMALL_PATCHES, filled) if small else _PUBLISHED_PATCHES
    lengths = np.sqrt(np.ptp(bounds, axis=0)[axes])
    along = lengths * (count / lengths.prod()) ** (1 / len(axes))
    window = min(config.window, *(len(survey.times) for survey in surveys))
    config = replace(config, patches=tuple(max(1, round(n)) for n in along), window=window)
    centres = np.concatenate([survey.centres for survey in surveys])
    # In 3-D, a quadratic spline's equations would take too much memory.
    degree = 2 if len(axes) == 2 else 1
    return config, SplineGrid.following(centres, bounds, axes, config.grid, degree)


def _read_runs(model: TransientModel, cases: TrainingSet[_Survey]) -> list[Run]:
    """Collective: the frames of this rank's cases, and of those that all ranks share."""
    job, surveys, config = cases.job, cases.summaries, model.network.module.config
    sharded = sum(survey.sharded for survey in surveys)
    per_rank = sharded + math.ceil((len(surveys) - sharded) / job.ranks.size)
    frame_bytes = 4 * math.prod(config.grid) * config.channels
    most = max(config.window, _FRAME_BYTES_PER_RANK // (frame_bytes * per_rank))
    runs = []
    for number, case in job.open_cases("reading the frames of cases"):
        if number not in cases.held_back:
            case = model.location.of(case)
            projection, numbers = model.projection_for(case), cases.conditions(number)
            times = surveys[number].times[-most:]
            frames = [projection.to_grid(model.encoded(case, time, numbers)) for time in times]
            runs.append(Run(np.array(frames, np.float32), projection.cells_at))
    return runs


def _standardise(model: TransientModel, runs: list[Run], ranks: Ranks) -> None:
    """Collective: make the frames departures from the mean frame, and record that in the model."""
    config = model.network.module.config
    if model.mean_frame is None:
        count = ranks.sum(len(runs))
        nothing = np.zeros((math.prod(config.grid), config.channels))
        mean = ranks.sum(sum((run.frames.mean(axis=0) for run in runs), nothing)) / count
        squares = [np.average(((r.frames - mean) ** 2).mean(axis=0), 0, r.cells_at) for r in runs]
        scale = np.sqrt(ranks.sum(sum(squares, nothing[0])) / count) + 1e-6
        model.mean_frame, model.scale = mean.astype(np.float32), scale.tolist()
    for run in runs:
        run.frames[:] = (run.frames - model.mean_frame) / model.scale * (run.cells_at[:, None] > 0)
    largest = max((float(np.abs(run.frames).max()) for run in runs), default=0)
    model.largest = max(model.largest, *ranks.gather_all(largest))
