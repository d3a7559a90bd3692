"""Gumbel noise that is a function of (seed, layer, cell number, head, slice).

It is therefore the same in every run, on any partition and on any device. A cell's draws for one
layer are a window into a fixed pool, at a place hashed from the seed, the layer and the cell, so
they cost one copy instead of two logarithms each.
"""

from collections.abc import Callable
from functools import cache

import torch
from torch import Tensor

# The draws of one layer for a range of this rank's rows, as (rows, heads * slices).
Noise = Callable[[int, slice], Tensor]

_POOL = 2**18
_MASK = 2**32 - 1


def gumbel(uniform: Tensor) -> Tensor:
    """Gumbel noise from uniform draws in [0, 1), with the authors' guard against log(0)."""
    return -torch.log(-torch.log(uniform + 1e-8) + 1e-8)


def keyed_noise(cell_ids: Tensor, draws_per_cell: int, seed: int = 0) -> Noise:
    """The noise of the cells with these global numbers. A cell draws heads x slices values."""
    windows = _pool(draws_per_cell, cell_ids.device).unfold(0, draws_per_cell, 1)
    cells = _hash(_hash(cell_ids >> 32) ^ (cell_ids & _MASK))

    def draws(layer: int, rows: slice) -> Tensor:
        salt = (0x9E3779B9 * (1024 * seed + layer + 1)) & _MASK
        return windows.index_select(0, _hash(cells[rows] ^ salt) % _POOL)

    return draws


def given_noise(uniform_LHNM: Tensor) -> Noise:
    """Noise from uniform draws that are laid out as the authors' code makes them."""
    return lambda layer, rows: gumbel(uniform_LHNM[layer, :, rows]).transpose(0, 1).flatten(1)


@cache
def _pool(extra: int, device: torch.device) -> Tensor:
    bits = _hash(torch.arange(1, _POOL + extra))
    return gumbel((bits.double() + 0.5) / 2**32).float().to(device)


def _hash(x: Tensor) -> Tensor:
    """A 32-bit mix whose products fit in int64."""
    x = ((x ^ (x >> 16)) * 0x21F0AAAD) & _MASK
    x = ((x ^ (x >> 15)) * 0x735A2D97) & _MASK
    return x ^ (x >> 15)
