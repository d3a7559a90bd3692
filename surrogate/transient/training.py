"""Training BCAT to predict each written time of a case from those before it."""

import copy
import math
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from adapters import Case, InputError
from openfoam_io import Time
from surrogate.inputs.encoding import Encoding
from surrogate.inputs.training_range import TrainingRange
from surrogate.models.devices import claim_device
from surrogate.networks.bcat.network import INPUT_FRAMES, Bcat, BcatConfig
from surrogate.training.differences import training_range_of
from surrogate.training.job import Job
from surrogate.training.loop import Pace, Source, optimise, seeded
from surrogate.training.record import (
    check_base,
    choose_held_back,
    forgetting_warnings,
    identity_of,
    training_record,
)
from surrogate.training.samples import Sample, Summary, read_sample
from surrogate.training.scaling import fit_outputs
from surrogate.training.selection import read_cases
from surrogate.transient.frames import check_interval, even_frames, interval_of
from surrogate.transient.grid import GridProjection, SplineGrid
from surrogate.transient.model import TransientModel
from surrogate.transient.sharded import ShardedBcat
from surrogate.transient.windows import Run, Windows

SMALL = {"layers": 3, "width": 128, "heads": 4, "feed_forward": 256, "decoder_channels": 12}
PACE = Pace(rate=5e-3, momentum=0.95)
_SMALL_PATCHES, _PUBLISHED_PATCHES = 64, 256
_FRAME_BYTES_PER_RANK = 2**31
_SURVEYED_CELLS = 20_000


@dataclass(frozen=True, kw_only=True)
class _Survey(Summary):
    """A first look at a case, from which the grid and the scaling are chosen."""

    times: list[Time]
    axes: list[int]
    bounds: np.ndarray
    centres: np.ndarray


def train_transient(
    job: Job, published: bool = False, base: TransientModel | None = None
) -> TransientModel:
    ranks, device = job.ranks, claim_device(job.ranks)
    job, surveys, samples = read_cases(job, partial(_survey, job))
    summaries, interval = list[Summary](surveys), interval_of(surveys[0].times)
    for survey in surveys:
        check_interval(survey.path, interval_of(survey.times), interval, summaries[0].path)
    training_range = training_range_of(summaries)
    held_back = choose_held_back(job, summaries, training_range)
    if base is None:
        encoding = Encoding([], fit_outputs(summaries, samples, training_range, ranks), [])
        config, lattice = _choose_grid(surveys, encoding.output_columns, published)
        network = seeded(lambda: Bcat(config), job.seed)
        model = TransientModel(
            network=ShardedBcat(network),
            encoding=encoding,
            lattice=lattice,
            interval=interval,
            training_range=training_range,
        )
    else:
        model = _continued(base, surveys, interval, training_range)
    network = model.network.module.to(device)
    total, grid = len(surveys) - len(held_back), " x ".join(map(str, network.config.grid))
    job.progress(f"bcat learns {', '.join(model.fields)} from {total} cases, on a {grid} grid")
    runs = _read_runs(job, model, surveys, held_back)
    _standardise(model, runs, job)

    share = len(runs) / float(ranks.sum(len(runs)))
    sources: list[tuple[float, Source]] = []
    if runs:
        sources.append((share, Windows(runs, network, job.seed + ranks.rank, device)))
    spare = 2 + 1e-5 * INPUT_FRAMES * sum(summaries[number].cells for number in held_back)
    identity = identity_of(summaries, network.config, base)
    steps = optimise(network, sources, PACE.gentler() if base else PACE, job, spare, identity)
    errors, failures = {number: dict[str, float]() for number in held_back}, []
    for number in held_back:
        times = surveys[number].times[-2 * INPUT_FRAMES :]
        ahead, last = len(times) - INPUT_FRAMES, times[INPUT_FRAMES - 1]
        # The training is done, and must not be lost to a check.
        try:
            with ranks.together():
                errors[number] = model.score(
                    job.open(number, ranks), time=last, steps=ahead, force=True
                ).errors
        except InputError as error:
            failures.append(f"a case that was held back could not be checked: {error}")
    model.training = training_record(job, summaries, training_range, errors, steps)
    model.training["warnings"] += failures + forgetting_warnings(base, summaries)
    return model


def _continued(
    base: TransientModel, surveys: list[_Survey], interval: float, training_range: TrainingRange
) -> TransientModel:
    check_base(base, list(surveys))
    if base.interval is None:
        raise InputError(base.name, "holds imported weights, which have no grid to fine-tune on")
    check_interval(surveys[0].path, interval, base.interval, f"{base.name} learned from times")
    return replace(
        base,
        network=copy.deepcopy(base.network),
        training_range=training_range.after(base.training_range),
    )


def _survey(job: Job, number: int, case: Case) -> tuple[_Survey, list[Sample]]:
    try:
        times = even_frames(case, INPUT_FRAMES + 1, None, job.time)
    except InputError as error:
        other = "or, in place of BCAT, learn its last time alone with --architecture transolver++"
        raise InputError(error.source, f"{error.cause}; {other}") from None
    moments = (times[0], times[len(times) // 2], times[-1])
    read = [
        read_sample(number, case, job.fields, t, _SURVEYED_CELLS, openings=None) for t in moments
    ]
    own = np.column_stack(list(read[0][1].features.values()))
    centres = np.concatenate(case.ranks.gather_all(own))
    survey = _Survey(
        **vars(read[-1][0]), times=times, axes=case.axes, bounds=case.bounds, centres=centres
    )
    return survey, [sample for _, sample in read]


def _choose_grid(
    surveys: list[_Survey], channels: int, published: bool
) -> tuple[BcatConfig, SplineGrid]:
    """About a fixed number of patches, more along a longer axis; never more nodes than cells."""
    config = BcatConfig(channels) if published else BcatConfig(channels, **SMALL)  # type: ignore[arg-type]
    corners = np.concatenate([survey.bounds for survey in surveys])
    bounds, axes = np.array([corners.min(axis=0), corners.max(axis=0)]), surveys[0].axes
    cells = max(survey.cells for survey in surveys)
    most = _PUBLISHED_PATCHES if published else _SMALL_PATCHES
    count = most if published else min(most, cells / config.patch_size ** len(axes))
    lengths = np.sqrt(np.ptp(bounds, axis=0)[axes])
    along = lengths * (count / lengths.prod()) ** (1 / len(axes))
    window = min(config.window, *(len(survey.times) for survey in surveys))
    config = replace(config, patches=tuple(max(1, round(n)) for n in along), window=window)
    centres = np.concatenate([survey.centres for survey in surveys])
    # In 3-D, a quadratic spline's equations would take too much memory.
    return config, SplineGrid.following(
        centres, bounds, axes, config.grid, 2 if len(axes) == 2 else 1
    )


def _read_runs(
    job: Job, model: TransientModel, surveys: list[_Survey], held_back: list[int]
) -> list[Run]:
    """Collective. Every rank ends up with the frames of the cases that all of them share."""
    config = model.network.module.config
    sharded = sum(survey.sharded for survey in surveys)
    per_rank = sharded + math.ceil((len(surveys) - sharded) / job.ranks.size)
    frame_bytes = 4 * math.prod(config.grid) * config.channels
    most = max(config.window, _FRAME_BYTES_PER_RANK // (frame_bytes * per_rank))
    runs = []
    for number, case in job.own_cases():
        if number not in held_back:
            survey, transfer = surveys[number], GridProjection(model.lattice_for(case), case)
            numbers, times = survey.conditions.numbers, survey.times[-most:]
            frames = [transfer.to_grid(model.encoded(case, time, numbers)) for time in times]
            runs.append(Run(np.array(frames, np.float32), transfer.cells_at))
            job.progress(f"read {case.path}: {len(times)} times of {case.cell_count:,} cells")
    return runs


def _standardise(model: TransientModel, runs: list[Run], job: Job) -> None:
    """Collective: make the frames departures from the mean frame, and record that in the model."""
    ranks, config = job.ranks, model.network.module.config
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
