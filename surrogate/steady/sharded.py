"""Transolver as it runs across ranks: tensors in and out."""

from typing import Any

import torch
from torch import Tensor

from adapters import InputError, Ranks
from surrogate.models.devices import claim_device, free_memory, summing
from surrogate.networks.transolver.network import Transolver
from surrogate.networks.transolver.noise import Noise, given_noise, keyed_noise
from surrogate.networks.transolver.tiling import Tiling, predict_in_tiles

_TILE_VALUES = {"cpu": 2**19, "cuda": 2**26}
# On a CPU, only the states themselves may take more, since the rest saves little time.
_AMPLE_BYTES = 4e9


def _room(device: torch.device, ranks: Ranks, memory: float | None, state_values: int) -> float:
    """Collective: the bytes for what is kept between the layers."""
    free = free_memory(device, ranks)
    if memory is not None:
        if not memory >= 0:
            raise InputError("memory", f"must be at least 0, not {memory}")
        return memory * 1e9
    return min(free, max(_AMPLE_BYTES, 4 * state_values)) if device.type == "cpu" else free * 0.7


class ShardedTransolver:
    """Transolver or Transolver++. `module` is the plain `torch.nn.Module`."""

    def __init__(self, module: Transolver) -> None:
        self.module = module

    def predict(
        self,
        x: Any,
        condition: Any = None,
        comm: Any = None,
        noise: bool | Tensor = True,
        *,
        cell_ids: Any = None,
        seed: int = 0,
        weights: list[Tensor] | None = None,
        counts: Any = None,
        memory: float | None = None,
        half: bool = False,
        fused: bool = False,
    ) -> Tensor:
        """Collective: the outputs for this rank's rows `x` (points, inputs), on their device.

        The Gumbel noise of Transolver++ follows from `seed` and `cell_ids`, which by default count
        the rows in order of rank. `noise` may instead be uniform draws (layer, head, row, slice).
        `weights` collects the last layer's slice weights, as tiles of (row, head, slice).
        `counts` (points,) say how much each row counts in the slice tokens; by default all alike.
        `memory` bounds this rank's hidden state, in GB. See `Tiling` for `half` and `fused`.
        """
        ranks, config = Ranks.of(comm), self.module.config
        with ranks.together():
            x = torch.as_tensor(x)
            if x.ndim != 2 or x.shape[1] != config.inputs:
                cause = f"has shape {tuple(x.shape)}; the network takes (points, {config.inputs})"
                raise InputError("x", cause)
            device = claim_device(ranks)
            module = self.module.to(device)
            if condition is not None:
                condition = torch.as_tensor(condition).to(module.placeholder).flatten()
                if len(condition) != config.conditions:
                    cause = f"has {len(condition)} numbers; the network takes {config.conditions}"
                    raise InputError("condition", cause)
            ids = torch.arange(len(x)) + ranks.offset(len(x)) if cell_ids is None else cell_ids

            draws: Noise | None = None
            per_point = config.heads * config.slices
            if isinstance(noise, Tensor):
                draws = given_noise(noise.to(device))
            elif noise and config.plus:
                draws = keyed_noise(torch.as_tensor(ids, device=device).long(), per_point, seed)
            tile = max(256, _TILE_VALUES[device.type] // config.width)
            plan = Tiling(tile, _room(device, ranks, memory, len(x) * config.width), half, fused)
            counts = None if counts is None else torch.as_tensor(counts)
            y = predict_in_tiles(module, x, condition, draws, summing(ranks), plan, weights, counts)
            return y.to(x.device)
