"""Transolver in tiles, so that only the hidden state grows with the mesh, and not even that must.

Each pass finishes one layer and starts the next while a tile is in cache.
"""

from dataclasses import dataclass
from functools import cache
from typing import Any

import torch
from torch import Tensor

from surrogate.networks.transolver.network import SumAcross, Transolver, slice_sums
from surrogate.networks.transolver.noise import Noise


@dataclass(frozen=True)
class Tiling:
    """How a prediction is cut up: a tile has `rows` points.

    `room` is the bytes for hidden states, and then for slice weights. The rest is computed again.
    `half` computes the layers in bfloat16, with slice sums in float32. `fused` compiles them.
    """

    rows: int = 2048
    room: float = float("inf")
    half: bool = False
    fused: bool = False


def _advance(
    finished: Any,
    started: Any,
    state: Tensor,
    weights: Any,
    tokens: Any,
    noise: Tensor | None,
    counts: Tensor | None,
) -> tuple[Tensor, Tensor, Tensor]:
    """The state after one block, with its weights and its slice sums in the next."""
    state = state if finished is None else finished.update(state, weights, tokens)
    weights, values = started.assign(state, noise)
    return state, weights, slice_sums(weights, values, counts)


@cache
def _fused_advance() -> Any:
    return torch.compile(_advance, dynamic=True)


@torch.no_grad()
def predict_in_tiles(
    network: Transolver,
    x_NI: Tensor,
    condition_K: Tensor | None,
    noise: Noise | None,
    sum_across: SumAcross | None,
    tiling: Tiling,
    last_weights: list[Tensor] | None = None,
    counts_N: Tensor | None = None,
) -> Tensor:
    """The outputs (points, outputs) for this rank's points of one case, without gradients.

    Every rank must call it if `sum_across` is given. The last layer's slice weights are appended
    to `last_weights`, as tiles of (row, head, slice). A point counts `counts_N` times in a token.
    """
    config, like, blocks = network.config, network.placeholder, network.blocks
    condition = None if condition_K is None else condition_K[None]
    tiles = [slice(start, start + tiling.rows) for start in range(0, len(x_NI), tiling.rows)]
    dtype = torch.bfloat16 if tiling.half else like.dtype
    precision = torch.autocast(like.device.type, torch.bfloat16, tiling.half)
    advance = _fused_advance() if tiling.fused else _advance

    def storage(room: float, *shape: int) -> Tensor:
        fitting = room / (dtype.itemsize * torch.Size(shape).numel())
        rows = len(x_NI) if fitting >= len(x_NI) else int(fitting) // tiling.rows * tiling.rows
        return like.new_empty(1, rows, *shape, dtype=dtype)

    states = storage(tiling.room, config.width)
    kept = storage(tiling.room - states.nbytes, config.heads, config.slices)
    tokens: list[Tensor] = []

    def draws(layer: int, rows: slice) -> Tensor | None:
        return noise(layer, rows) if noise else None

    def last_pass(rows: slice) -> tuple[Tensor, Tensor | None]:
        """The state and the weights from which the latest tokens were made."""
        layer, is_stored = len(tokens) - 1, rows.start < states.shape[1]
        if tokens and is_stored and rows.start < kept.shape[1]:
            return states[:, rows], kept[:, rows]
        if tokens and is_stored:
            state, first = states[:, rows], layer
        else:
            # bfloat16 could not tell neighbouring cells apart.
            state, first = network.lift(x_NI[None, rows].to(like), condition), 0
        weights = None
        with precision:
            for redone in range(first, layer + 1):
                if redone > first:
                    state = blocks[redone - 1].update(state, weights, tokens[redone - 1])
                weights = blocks[redone].assign(state, draws(redone, rows))[0]
        return state, weights

    if last_weights is not None:
        last_weights.append(torch.empty(0, config.heads, config.slices))
    for layer, block in enumerate(blocks):
        shape = (1, config.heads, config.slices, config.width // config.heads + 1)
        sums = like.new_zeros(shape, dtype=torch.float64)
        finished, latest = (blocks[layer - 1], tokens[-1]) if layer else (None, None)
        for rows in tiles:
            given = (*last_pass(rows), latest, draws(layer, rows))
            counts = None if counts_N is None else counts_N[None, rows].to(like)
            with precision:
                state, weights, part = advance(finished, block, *given, counts)
            sums += part
            for store, values in ((states, state), (kept, weights)):
                if rows.start < store.shape[1]:
                    store[:, rows] = values
            if last_weights is not None and block is blocks[-1]:
                last_weights.append(weights[0].float().cpu())
        made = block.Attn.tokens(sum_across(sums) if sum_across else sums)
        tokens.append(made.mT.contiguous().mT)

    output = like.new_empty(len(x_NI), config.outputs)
    for rows in tiles:
        before = last_pass(rows)
        with precision:
            state = blocks[-1].update(*before, tokens[-1])
        output[rows] = network.head(state.to(like.dtype))[0]
    return output
