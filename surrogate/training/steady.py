"""Training Transolver++ on the final state of each case."""

import torch

from adapters import Ranks
from surrogate.devices import claim_device
from surrogate.encoding import Encoding
from surrogate.networks.transolver import Transolver, TransolverConfig
from surrogate.prediction import relative_errors
from surrogate.sharded import ShardedTransolver
from surrogate.steady.model import SteadyModel
from surrogate.training.batches import Batches
from surrogate.training.job import Job
from surrogate.training.loop import Pace, Source, optimise, seeded
from surrogate.training.record import choose_held_back, coverage_of, training_record
from surrogate.training.samples import Sample, Summary, read_samples
from surrogate.training.scaling import fit_inputs, fit_outputs

SMALL = {"layers": 3, "width": 64, "heads": 4, "slices": 16}
PACE = Pace(rate=3e-3, momentum=0.98)


def train_steady(job: Job, plus: bool, published: bool) -> SteadyModel:
    ranks, device = job.ranks, claim_device(job.ranks)
    summaries, samples = read_samples(job)
    coverage = coverage_of(job, summaries)
    held_back = choose_held_back(summaries, coverage)
    learning = [sample for sample in samples if sample.number not in held_back]
    checking = [sample for sample in samples if sample.number in held_back]
    inputs = fit_inputs(summaries, learning, coverage, ranks)
    encoding = Encoding(inputs, fit_outputs(summaries, learning, coverage, ranks), [])

    size = {} if published else SMALL
    config = TransolverConfig(len(inputs), encoding.output_columns, plus=plus, **size)
    network = seeded(lambda: Transolver(config), job.seed).to(device)
    model = SteadyModel(ShardedTransolver(network), encoding, coverage)
    total = len(summaries) - len(held_back)
    job.progress(f"{model.architecture} learns {', '.join(model.fields)} from {total} cases")

    sources = _sources(job, encoding, summaries, learning, total, device)
    # Checking the held-back cases, saving and exiting take time too.
    spare = 1.5 + 1e-5 * sum(len(sample.cell_ids) for sample in checking)
    steps = optimise(network, sources, PACE, job, spare)
    errors = {}
    for sample in checking:
        summary = summaries[sample.number]
        sharing = ranks if summary.sharded else Ranks()
        fields = model.apply(sample.features, summary.conditions.numbers, sample.cell_ids, sharing)
        errors[sample.number] = relative_errors(fields, sample.fields, sharing)
    model.training = training_record(job, summaries, coverage, errors, steps)
    if not coverage.varying() and len(summaries) > 1:
        hint = "nothing varies between the cases; name what does with --conditions"
        model.training["warnings"].append(hint)
    return model


def _sources(
    job: Job,
    encoding: Encoding,
    summaries: list[Summary],
    samples: list[Sample],
    total: int,
    device: torch.device,
) -> list[tuple[float, Source]]:
    """Batches of the cases that all ranks share, and of this rank's own. Empties the samples."""
    sources: list[tuple[float, Source]] = []
    for sharded in (True, False):
        cases = []
        for sample in (s for s in samples if summaries[s.number].sharded == sharded):
            numbers = summaries[sample.number].conditions.numbers
            x = encoding.encode_inputs(sample.features, numbers, len(sample.cell_ids))
            y = encoding.encode_outputs(sample.fields, numbers)
            cases.append((torch.from_numpy(x), torch.from_numpy(y), sample.share))
            sample.features, sample.fields = {}, {}
        if cases:
            sharing, own_seed = (job.ranks, 0) if sharded else (Ranks(), 1 + job.ranks.rank)
            sources.append(
                (len(cases) / total, Batches(cases, sharing, job.seed + own_seed, device))
            )
    return sources
