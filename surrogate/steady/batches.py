"""Random batches of cells from the training samples, and their loss."""

import torch
from torch import Tensor

from adapters import Ranks
from surrogate.models.devices import summing
from surrogate.networks.transolver.network import Transolver
from surrogate.networks.transolver.noise import keyed_noise

# A step learns more from few cells of many cases than from as many cells of a few.
CASES_PER_STEP = 16
CELLS_PER_CASE = 64
# Cells are picked from this many times more, with odds that follow their recent error. The few
# cells at corners and boundaries are the hardest to learn, and they disturb the solver the most.
_CANDIDATES = 8
_EVEN_ODDS = 0.1
# The Gumbel noise stops after this share of the run, so that predictions need none and are smooth.
_NOISY_SHARE = 0.3
# The loss is the absolute error, rounded off below this share of a field's standard deviation.
_ROUNDING = 0.001


class Batches:
    """Cases that this rank holds whole, or cases that all of `ranks` share.

    `cases` gives each one's inputs and targets here, the conditions to embed, and the fraction of
    its cells that are here. Ranks that share cases need the same seed, to draw the same ones.
    """

    def __init__(
        self,
        cases: list[tuple[Tensor, Tensor, list[float], float]],
        ranks: Ranks,
        seed: int,
        device: torch.device,
        noisy: bool,
    ) -> None:
        self.ranks, self.noisy = ranks, noisy
        self.cases_per_step = min(CASES_PER_STEP, len(cases))
        self.cells = -(-CELLS_PER_CASE * CASES_PER_STEP // self.cases_per_step)
        inputs, targets, conditions, shares = zip(*cases, strict=True)
        # A rank with no cells of a case draws this spare row, which then counts for nothing.
        self.x, self.y = (
            torch.cat([*parts, parts[0].new_zeros(1, parts[0].shape[1])]).to(device)
            for parts in (inputs, targets)
        )
        self.sizes = torch.tensor([len(x) for x in inputs])
        self.starts = self.sizes.cumsum(0) - self.sizes
        self.conditions = torch.tensor(conditions, device=device)
        self.shares = torch.tensor(shares)
        self.difficulty = torch.ones(len(self.x))
        self.case_draws = torch.Generator().manual_seed(seed)
        self.cell_draws = torch.Generator().manual_seed(seed + 7919 * (ranks.rank + 1))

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
        shares = self.shares[cases, None]
        weights = shares * odds.mean(1, keepdim=True) / odds.gather(1, picked)

        noise = None
        if self.noisy and done < _NOISY_SHARE and config.plus:
            noise = keyed_noise(
                draws[:, : self.cells].flatten().to(device), config.heads * config.slices
            )
        embedded = self.conditions[cases] if config.conditions else None
        y = network(self.x[rows], embedded, noise, summing(self.ranks), weights.to(device))
        errors = torch.sqrt((y - self.y[rows]).square() + _ROUNDING**2).mean(2)
        seen = errors.detach().cpu()
        self.difficulty[rows] = (self.difficulty[rows] + seen / seen.mean()) / 2
        return (errors * shares.to(device)).mean()
