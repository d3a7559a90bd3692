"""Random batches of cells from the training samples, and their loss."""

import math
from collections.abc import Collection

import numpy as np
import torch
from torch import Tensor

from adapters import Ranks
from surrogate.inputs.location import SURFACE
from surrogate.models.devices import summing
from surrogate.networks.transolver.network import Transolver
from surrogate.networks.transolver.noise import keyed_noise
from surrogate.steady.cell_table import CellTable
from surrogate.steady.sizes import Size
from surrogate.training.cases import TrainingSet, fine_cases

# Cells are picked from this many times more, with odds that follow their recent error. The few
# cells at corners and boundaries are the hardest to learn, and they disturb the solver the most.
_CANDIDATES = 8
_EVEN_ODDS = 0.1
# Gumbel noise stops after this fraction of the run, so that predictions need none and are smooth.
_NOISY_FRACTION = 0.3
# The loss is the absolute error, rounded off below this many standard deviations.
_ROUNDING = 0.001
# A force adds up the errors on a surface with their signs, so those must be 0 on average over its
# area. That takes a loss by area, and squared errors: absolute ones would lead to the median.
_SURFACE_ROUNDING = 2.0
# A few cases on fine meshes get at least this share of the draws, so that they correct the rest.
_FINE_SHARE = 1 / 3


class Batches:
    """A `BatchSource` for the cases of a table, without those whose numbers are `left_out`.

    Sources with another `stream` draw other batches.
    """

    def __init__(
        self,
        cases: TrainingSet,
        table: CellTable,
        size: Size,
        left_out: Collection[int],
        stream: int,
    ) -> None:
        self.table, base = table, cases.job.base
        # Ranks that share cases need the same seed, to draw the same ones.
        self.ranks, seed = cases.job.ranks, cases.job.seed + 1_000_003 * stream
        if not table.is_shared:
            self.ranks, seed = Ranks(), seed + 1 + self.ranks.rank
        # A model that predicts without Gumbel noise is fine-tuned without it.
        self.noisy = base is None or base.noise
        self.is_surface = cases.job.location.kind == SURFACE
        shares = _shares(cases, left_out)[table.numbers]
        self.weight, self.odds = float(shares.sum()), torch.from_numpy(shares)
        self.is_even = len(set(shares[shares > 0])) == 1
        self.cases_per_step = min(size.cases, int(np.count_nonzero(shares)))
        self.cells = math.ceil(size.cells * size.cases / max(self.cases_per_step, 1))
        self.case_draws = torch.Generator().manual_seed(seed)
        self.cell_draws = torch.Generator().manual_seed(seed + 7919 * (self.ranks.rank + 1))

    def loss(self, network: Transolver, done: float) -> Tensor:
        """This rank's part of the mean loss over one random batch."""
        table, count = self.table, self.cases_per_step
        cases = torch.multinomial(self.odds, count, not self.is_even, generator=self.case_draws)
        images = torch.randint(table.images.shape[1], (count,), generator=self.case_draws)
        draws = torch.randint(2**40, (count, _CANDIDATES * self.cells), generator=self.cell_draws)
        rows = table.starts[cases, None] + draws % table.sizes[cases, None].clamp(min=1)
        odds = table.difficulty[rows] + _EVEN_ODDS
        picked = torch.multinomial(odds, self.cells, replacement=True, generator=self.cell_draws)
        rows, config, device = rows.gather(1, picked), network.config, table.x.device
        # Slice tokens must be means over the mesh, however the cells were picked.
        fractions = table.fractions[cases, None]
        rarity = odds.mean(1, keepdim=True) / odds.gather(1, picked)
        counts = fractions * rarity * table.counts[rows]

        noise = None
        if self.noisy and config.plus and done < _NOISY_FRACTION:
            keys = draws[:, : self.cells].flatten().to(device)
            noise = keyed_noise(keys, config.heads * config.slices)
        embedded = table.conditions[cases] if config.conditions else None
        x, targets = table.image_of(cases, images, rows)
        y = network(x, embedded, noise, summing(self.ranks), counts.to(device))
        rounding = _SURFACE_ROUNDING if self.is_surface else _ROUNDING
        errors = torch.sqrt((y - targets).square() + rounding**2) @ table.loss_weights
        if self.is_surface:
            return ((errors - rounding) * counts.to(device)).mean()
        seen = errors.detach().cpu()
        table.difficulty[rows] = (table.difficulty[rows] + seen / seen.mean()) / 2
        return (errors * fractions.to(device)).mean()


def _shares(cases: TrainingSet, left_out: Collection[int]) -> np.ndarray:
    """Each case's share of all draws."""
    shares, is_fine = np.ones(len(cases.summaries)), fine_cases(cases.summaries)
    shares[list(left_out)] = 0
    if is_fine.any():
        usual = shares[~is_fine].sum()
        shares[is_fine] = max(1, usual * _FINE_SHARE / (1 - _FINE_SHARE) / is_fine.sum())
    return shares / shares.sum()
