"""Random batches of cells from the training samples, and their loss."""

import math

import torch
from torch import Tensor

from adapters import Ranks
from surrogate.models.devices import summing
from surrogate.networks.transolver.network import Transolver
from surrogate.networks.transolver.noise import keyed_noise
from surrogate.steady.transolver import TransolverModel
from surrogate.training.cases import TrainingSet
from surrogate.training.samples import Sample

# A step learns more from few cells of many cases than from as many cells of a few.
CASES_PER_STEP = 16
CELLS_PER_CASE = 64
# Cells are picked from this many times more, with odds that follow their recent error. The few
# cells at corners and boundaries are the hardest to learn, and they disturb the solver the most.
_CANDIDATES = 8
_EVEN_ODDS = 0.1
# Gumbel noise stops after this fraction of the run, so that predictions need none and are smooth.
_NOISY_FRACTION = 0.3
# The loss is the absolute error, rounded off below this many standard deviations.
_ROUNDING = 0.001


class Batches:
    """A `BatchSource` for cases that this rank holds whole, or for those that all ranks share.

    `samples` are all of one of these kinds, and are emptied to save memory.
    """

    def __init__(self, cases: TrainingSet, samples: list[Sample], model: TransolverModel) -> None:
        network, encoding, base = model.network.module, model.encoding, cases.job.base
        device = network.placeholder.device
        # Ranks that share cases need the same seed, to draw the same ones.
        self.ranks, seed = cases.job.ranks, cases.job.seed
        if not cases.summaries[samples[0].number].sharded:
            self.ranks, seed = Ranks(), seed + 1 + self.ranks.rank
        # A model that predicts without Gumbel noise is fine-tuned without it.
        self.noisy = network.config.plus and (base is None or base.noise)
        self.weight = len(samples) / cases.learned_count
        self.cases_per_step = min(CASES_PER_STEP, len(samples))
        self.cells = math.ceil(CELLS_PER_CASE * CASES_PER_STEP / self.cases_per_step)
        inputs, targets, embedded = [], [], []
        for sample in samples:
            numbers = cases.conditions(sample.number)
            x = encoding.encode_inputs(sample.features, numbers, len(sample.cell_ids))
            inputs.append(torch.from_numpy(x))
            targets.append(torch.from_numpy(encoding.encode_outputs(sample.fields, numbers)))
            embedded.append(encoding.encode_conditions(numbers))
            sample.features, sample.fields = {}, {}
        # A rank with no cells of a case draws this spare row, which then counts for nothing.
        self.x, self.y = (
            torch.cat([*parts, parts[0].new_zeros(1, parts[0].shape[1])]).to(device)
            for parts in (inputs, targets)
        )
        self.sizes = torch.tensor([len(x) for x in inputs])
        self.starts = self.sizes.cumsum(0) - self.sizes
        self.conditions = torch.tensor(embedded, device=device)
        self.fractions = torch.tensor([sample.fraction for sample in samples])
        self.difficulty = torch.ones(len(self.x))
        self.case_draws = torch.Generator().manual_seed(seed)
        self.cell_draws = torch.Generator().manual_seed(seed + 7919 * (self.ranks.rank + 1))

    def loss(self, network: Transolver, done: float) -> Tensor:
        """This rank's part of the mean loss over one random batch."""
        cases = torch.randperm(len(self.sizes), generator=self.case_draws)[: self.cases_per_step]
        shape = (len(cases), _CANDIDATES * self.cells)
        draws = torch.randint(2**40, shape, generator=self.cell_draws)
        rows = self.starts[cases, None] + draws % self.sizes[cases, None].clamp(min=1)
        odds = self.difficulty[rows] + _EVEN_ODDS
        picked = torch.multinomial(odds, self.cells, replacement=True, generator=self.cell_draws)
        rows, config, device = rows.gather(1, picked), network.config, self.x.device
        # Slice tokens must be means over the mesh, however the cells were picked.
        fractions = self.fractions[cases, None]
        weights = fractions * odds.mean(1, keepdim=True) / odds.gather(1, picked)

        noise = None
        if self.noisy and done < _NOISY_FRACTION:
            keys = draws[:, : self.cells].flatten().to(device)
            noise = keyed_noise(keys, config.heads * config.slices)
        embedded = self.conditions[cases] if config.conditions else None
        y = network(self.x[rows], embedded, noise, summing(self.ranks), weights.to(device))
        errors = torch.sqrt((y - self.y[rows]).square() + _ROUNDING**2).mean(2)
        seen = errors.detach().cpu()
        self.difficulty[rows] = (self.difficulty[rows] + seen / seen.mean()) / 2
        return (errors * fractions.to(device)).mean()
