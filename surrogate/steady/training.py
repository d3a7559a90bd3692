"""Training Transolver++ on the final state of each case."""

from dataclasses import replace
from functools import partial

import torch

from adapters import Ranks
from openfoam_io.mesh.polymesh import OPENING_TYPES
from surrogate.inputs.encoding import Encoding, Input
from surrogate.inputs.features import is_feature
from surrogate.models.devices import claim_device
from surrogate.networks.transolver.network import Transolver, TransolverConfig
from surrogate.steady.batches import Batches
from surrogate.steady.model import SteadyModel
from surrogate.steady.sharded import ShardedTransolver
from surrogate.steady.validation import seconds_to_validate, validate
from surrogate.training.differences import training_range_of, unvarying_warnings
from surrogate.training.job import Job
from surrogate.training.loop import Pace, Source, optimise, seeded
from surrogate.training.record import (
    check_base,
    choose_held_back,
    forgetting_warnings,
    identity_of,
    training_record,
)
from surrogate.training.samples import Sample, Summary, read_steady
from surrogate.training.scaling import fit_inputs, fit_outputs
from surrogate.training.selection import read_cases, usual_residual

SMALL = {"layers": 3, "width": 64, "heads": 2, "slices": 8}
PACE = Pace(rate=3e-3, momentum=0.98)


def train_steady(
    job: Job, plus: bool = True, published: bool = False, base: SteadyModel | None = None
) -> SteadyModel:
    ranks, device = job.ranks, claim_device(job.ranks)
    openings = base.openings if base else OPENING_TYPES
    job, summaries, samples = read_cases(job, partial(read_steady, job, openings))
    training_range = training_range_of(summaries)
    for warning in unvarying_warnings(summaries, training_range):
        job.progress(warning)
        job.warnings.append(warning)
    held_back = choose_held_back(job, summaries, training_range)
    learning = [sample for sample in samples if sample.number not in held_back]
    inputs = fit_inputs(summaries, learning, training_range, ranks)
    if base is None:
        encoding = Encoding(inputs, fit_outputs(summaries, learning, training_range, ranks), [])
        size = {} if published else SMALL
        config = TransolverConfig(len(inputs), encoding.output_columns, plus=plus, **size)
        network = seeded(lambda: Transolver(config), job.seed)
    else:
        check_base(base, summaries)
        encoding, network = _widened(base, inputs)
        training_range = training_range.after(base.training_range)
    model = SteadyModel(
        network=ShardedTransolver(network.to(device)),
        encoding=encoding,
        training_range=training_range,
        openings=openings,
    )
    model.residual = usual_residual(summaries)
    total = len(summaries) - len(held_back)
    job.progress(f"{model.architecture} learns {', '.join(model.fields)} from {total} cases")

    sources = _sources(
        job, encoding, summaries, learning, total, device, base is None or base.noise
    )
    # Checking the held-back cases, saving and exiting take time too.
    spare = 1.5 + seconds_to_validate(job, summaries, held_back)
    identity = identity_of(summaries, network.config, base)
    steps = optimise(network, sources, PACE.gentler() if base else PACE, job, spare, identity)
    errors = validate(model, job, summaries, held_back)
    model.training = training_record(job, summaries, training_range, errors, steps)
    model.training["warnings"] += forgetting_warnings(base, summaries)
    return model


def _widened(base: SteadyModel, inputs: list[Input]) -> tuple[Encoding, Transolver]:
    """A copy that also reads the conditions that only now vary, at first to no effect."""
    old, known = base.network.module, {*base.encoding.needs(), *base.training_range.varying()}
    added = [item for item in inputs if item.name not in known and not is_feature(item.name)]
    weights, first = old.state_dict(), "preprocess.linear_pre.0.weight"
    weights[first] = torch.nn.functional.pad(weights[first], (0, len(added)))
    network = Transolver(replace(old.config, inputs=old.config.inputs + len(added)))
    network.load_state_dict(weights)
    return replace(base.encoding, inputs=base.encoding.inputs + added), network


def _sources(
    job: Job,
    encoding: Encoding,
    summaries: list[Summary],
    samples: list[Sample],
    total: int,
    device: torch.device,
    noisy: bool,
) -> list[tuple[float, Source]]:
    """Batches of the cases that all ranks share, and of this rank's own. Empties the samples."""
    sources: list[tuple[float, Source]] = []
    for sharded in (True, False):
        cases = []
        for sample in (s for s in samples if summaries[s.number].sharded == sharded):
            numbers = summaries[sample.number].conditions.numbers
            x = encoding.encode_inputs(sample.features, numbers, len(sample.cell_ids))
            y = encoding.encode_outputs(sample.fields, numbers)
            embedded = encoding.encode_conditions(numbers)
            cases.append((torch.from_numpy(x), torch.from_numpy(y), embedded, sample.share))
            sample.features, sample.fields = {}, {}
        if cases:
            sharing, own_seed = (job.ranks, 0) if sharded else (Ranks(), 1 + job.ranks.rank)
            sources.append(
                (len(cases) / total, Batches(cases, sharing, job.seed + own_seed, device, noisy))
            )
    return sources
