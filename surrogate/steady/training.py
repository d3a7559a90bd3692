"""Training Transolver++ or Transolver on the final state of each case."""

from dataclasses import replace
from functools import partial

import torch

from openfoam_io import OPENING_TYPES
from surrogate.inputs.encoding import Encoding, Input
from surrogate.inputs.features import feature_named
from surrogate.models.devices import claim_device
from surrogate.networks.transolver.network import Transolver, TransolverConfig
from surrogate.steady.batches import Batches
from surrogate.steady.interpolation.advice import advise_interpolation, interpolation_errors
from surrogate.steady.sharded import ShardedTransolver
from surrogate.steady.transolver import TransolverModel
from surrogate.steady.validation import seconds_to_validate, validate
from surrogate.training.cases import read_cases
from surrogate.training.differences import check_variation
from surrogate.training.job import Job
from surrogate.training.loop import optimise, seeded
from surrogate.training.record import training_record
from surrogate.training.samples import read_final_state
from surrogate.training.scaling import fit_inputs, fit_outputs
from surrogate.training.selection import usual_residual

_SMALL = {"layers": 3, "width": 64, "heads": 2, "slices": 8}
_LEARNING_RATE, _BETA1 = 3e-3, 0.98


def train_steady(job: Job[TransolverModel]) -> TransolverModel:
    """Collective: train Transolver++ or Transolver, as the job says."""
    base, device = job.base, claim_device(job.ranks)
    openings = base.openings if base else OPENING_TYPES
    cases = read_cases(job, partial(read_final_state, job, openings))
    check_variation(cases.job, cases.summaries, cases.training_range)
    samples = [sample for sample in cases.samples if sample.number not in cases.held_back]
    inputs = fit_inputs(cases, samples)
    if base is None:
        encoding = Encoding(inputs, fit_outputs(cases, samples), [])
        size = _SMALL if job.size == "small" else {}
        plus = job.architecture == "transolver++"
        config = TransolverConfig(len(inputs), encoding.output_columns, plus=plus, **size)
        network = seeded(lambda: Transolver(config), job.seed)
    else:
        encoding, network = _widened(base, inputs)
        # An input stays a logarithm, even where the new cases bring it close to zero.
        logarithms = [item.name for item in encoding.inputs if item.log]
        encoding = replace(encoding, floors=cases.training_range.floors(logarithms))
    model = TransolverModel(
        network=ShardedTransolver(network.to(device)),
        encoding=encoding,
        training_range=cases.training_range,
        residual=usual_residual(cases.summaries),
        location=job.location,
        openings=openings,
    )
    job.progress(cases.announcement(model))

    interpolated = interpolation_errors(cases)

    sources = []
    for sharded in (True, False):
        if group := [s for s in samples if cases.summaries[s.number].sharded == sharded]:
            sources.append(Batches(cases, group, model))
    # Checking the held-back cases, saving and exiting take time too.
    spare_seconds = 1.5 + seconds_to_validate(cases)
    steps = optimise(network, sources, cases, _LEARNING_RATE, _BETA1, spare_seconds)
    errors = validate(model, cases)
    advise_interpolation(cases.job, interpolated, errors)
    model.training = training_record(cases, errors, steps)
    return model


def _widened(base: TransolverModel, inputs: list[Input]) -> tuple[Encoding, Transolver]:
    """A copy that also reads the conditions that only now vary, at first to no effect."""
    old, known = base.network.module, {*base.encoding.needs(), *base.training_range.varying()}
    added = [item for item in inputs if item.name not in known and not feature_named(item.name)]
    weights, first = old.state_dict(), "preprocess.linear_pre.0.weight"
    weights[first] = torch.nn.functional.pad(weights[first], (0, len(added)))
    network = Transolver(replace(old.config, inputs=old.config.inputs + len(added)))
    network.load_state_dict(weights)
    return replace(base.encoding, inputs=base.encoding.inputs + added), network
