"""Transolver++ (Luo et al., 2025), with Transolver (Wu et al., 2024) as an option.

Parameters carry the names that the authors' checkpoints use. Axes: B cases, N points, C width,
H heads, D width of a head, M slices, and S = D + 1, a slice's summed values and then its weight.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from surrogate.networks.linear import apply_layer, linear
from surrogate.networks.transolver.noise import Noise

# Sums a float64 tensor over the ranks that share a case.
SumAcross = Callable[[Tensor], Tensor]

_LOWEST_TEMPERATURE = 0.01


@dataclass(frozen=True)
class TransolverConfig:
    """The defaults are the released size."""

    inputs: int
    outputs: int
    conditions: int = 0
    layers: int = 4
    width: int = 256
    heads: int = 8
    slices: int = 32
    mlp_ratio: int = 2
    plus: bool = True


class _SumAcrossRanks(torch.autograd.Function):
    """Every rank's loss depends on the total, so its gradient is a sum across ranks too."""

    @staticmethod
    def forward(context: Any, part: Tensor, sum_across: SumAcross) -> Tensor:
        context.sum_across = sum_across
        return sum_across(part)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return context.sum_across(gradient), None


class _Mlp(nn.Module):
    def __init__(self, inputs: int, hidden: int, outputs: int) -> None:
        super().__init__()
        self.linear_pre = nn.ModuleList([nn.Linear(inputs, hidden)])
        self.linear_post = nn.Linear(hidden, outputs)

    def forward(self, x: Tensor) -> Tensor:
        return apply_layer(self.linear_post, apply_layer(self.linear_pre[0], x, gelu=True))


class _SliceAttention(nn.Module):
    def __init__(self, config: TransolverConfig) -> None:
        super().__init__()
        self.heads, self.plus = config.heads, config.plus
        width, head_width = config.width, config.width // config.heads
        self.in_project_x = nn.Linear(width, width)
        self.in_project_slice = nn.Linear(head_width, config.slices)
        if config.plus:
            self.bias = nn.Parameter(torch.full((1, config.heads, 1, 1), 0.5))
            self.proj_temperature = nn.ModuleDict(
                {"0": nn.Linear(head_width, config.slices), "2": nn.Linear(config.slices, 1)}
            )
        else:
            self.temperature = nn.Parameter(torch.full((1, config.heads, 1, 1), 0.5))
            self.in_project_fx = nn.Linear(width, width)
        self.to_q = nn.Linear(head_width, head_width, bias=False)
        self.to_k = nn.Linear(head_width, head_width, bias=False)
        self.to_v = nn.Linear(head_width, head_width, bias=False)
        self.to_out: Any = nn.ModuleList([nn.Linear(width, width)])

    def assign(self, state_BNC: Tensor, noise_BNK: Tensor | None) -> tuple[Tensor, Tensor]:
        """Each point's weights over the slices (BNHM), and the values that it adds (BNHD)."""
        x_BNHD = apply_layer(self.in_project_x, state_BNC).unflatten(-1, (self.heads, -1))
        logits_BNHM = apply_layer(self.in_project_slice, x_BNHD)
        if self.plus:
            first, second = self.proj_temperature.values()
            learned_BNH1 = apply_layer(second, apply_layer(first, x_BNHD, gelu=True), gelu=True)
            temperature = (learned_BNH1 + self.bias.view(-1, 1)).clamp(min=_LOWEST_TEMPERATURE)
        else:
            temperature = self.temperature.view(-1, 1)
            x_BNHD = apply_layer(self.in_project_fx, state_BNC).view_as(x_BNHD)
        if noise_BNK is not None:
            logits_BNHM += noise_BNK.view_as(logits_BNHM)
        return torch.softmax(logits_BNHM * temperature.reciprocal(), -1), x_BNHD

    def tokens(self, sums_BHMS: Tensor) -> Tensor:
        """Attention among the slices. `to_out` is folded in, so that it is not paid per point."""
        weight = self.to_out[0].weight
        z_BHMD = (sums_BHMS[..., :-1] / (sums_BHMS[..., -1:] + 1e-5)).to(weight.dtype)
        scores_BHMM = self.to_q(z_BHMD) @ self.to_k(z_BHMD).mT * z_BHMD.shape[-1] ** -0.5
        mixed_BHMD = torch.softmax(scores_BHMM, -1) @ self.to_v(z_BHMD)
        out_HDC = weight.T.unflatten(0, (self.heads, -1))
        # A head's weights sum to one, so each head can carry an equal part of the bias.
        tokens_BHMC = torch.einsum("bhmd,hdc->bhmc", mixed_BHMD, out_HDC)
        return (tokens_BHMC + self.to_out[0].bias / self.heads).flatten(1, 2)


def slice_sums(weights_BNHM: Tensor, values_BNHD: Tensor, counts_BN: Tensor | None) -> Tensor:
    """What a set of points adds to each slice. Tiles and ranks are both added up from these."""
    with torch.autocast(weights_BNHM.device.type, enabled=False):
        exact = torch.promote_types(weights_BNHM.dtype, torch.float32)
        weights_BNHM, values_BNHD = weights_BNHM.to(exact), values_BNHD.to(exact)
        if counts_BN is not None:
            weights_BNHM = weights_BNHM * counts_BN[..., None, None]
        sums_BHMD = weights_BNHM.permute(0, 2, 3, 1) @ values_BNHD.transpose(1, 2)
    return torch.cat([sums_BHMD, weights_BNHM.sum(1).unsqueeze(-1)], -1).double()


class _Block(nn.Module):
    def __init__(self, config: TransolverConfig, is_last: bool) -> None:
        super().__init__()
        self.ln_1 = nn.LayerNorm(config.width)
        self.Attn = _SliceAttention(config)
        self.ln_2 = nn.LayerNorm(config.width)
        self.mlp = _Mlp(config.width, config.mlp_ratio * config.width, config.width)
        if is_last:
            self.ln_3 = nn.LayerNorm(config.width)
            self.mlp2 = nn.Linear(config.width, config.outputs)

    def assign(self, state_BNC: Tensor, noise_BNK: Tensor | None) -> tuple[Tensor, Tensor]:
        """The first half of a layer: each point's slice weights, and the values that it adds."""
        return self.Attn.assign(self.ln_1(state_BNC), noise_BNK)

    def update(self, state_BNC: Tensor, weights_BNHM: Tensor, tokens_BKC: Tensor) -> Tensor:
        """Deslice, then the MLP: all that is left to do once the tokens are known."""
        weights_BNK = weights_BNHM.flatten(2)
        if len(tokens_BKC) == 1:
            attended = linear(weights_BNK, tokens_BKC[0].T)
        else:
            attended = weights_BNK @ tokens_BKC
        state_BNC = attended.add_(state_BNC)
        return self.mlp(self.ln_2(state_BNC)).add_(state_BNC)


class Transolver(nn.Module):
    """The network. `forward` is for training; `predict_in_tiles` predicts in less memory."""

    def __init__(self, config: TransolverConfig) -> None:
        super().__init__()
        self.config = config
        self.preprocess = _Mlp(config.inputs, 2 * config.width, config.width)
        self.placeholder = nn.Parameter(torch.rand(config.width) / config.width)
        if config.conditions:
            self.embedding = nn.Linear(config.conditions, config.width)
        last = config.layers - 1
        self.blocks: Any = nn.ModuleList(_Block(config, i == last) for i in range(config.layers))

    def forward(
        self,
        x_BNI: Tensor,
        condition_BK: Tensor | None = None,
        noise: Noise | None = None,
        sum_across: SumAcross | None = None,
        counts_BN: Tensor | None = None,
    ) -> Tensor:
        """The differentiable pass over this rank's points, each counting `counts_BN` times."""
        state = self.lift(x_BNI, condition_BK)
        for layer, block in enumerate(self.blocks):
            weights, values = block.assign(state, noise(layer, slice(None)) if noise else None)
            sums = slice_sums(weights, values, counts_BN)
            if sum_across is not None:
                sums = _SumAcrossRanks.apply(sums, sum_across)
            state = block.update(state, weights, block.Attn.tokens(sums))
        return self.head(state)

    def lift(self, x_BNI: Tensor, condition_BK: Tensor | None) -> Tensor:
        """The first hidden state (BNC), from I inputs a point and K conditions a case."""
        offset = self.placeholder
        if condition_BK is not None:
            offset = offset + self.embedding(condition_BK)[:, None]
        return self.preprocess(x_BNI).add_(offset)

    def head(self, state_BNC: Tensor) -> Tensor:
        """The outputs of each point, from the last hidden state."""
        last = self.blocks[-1]
        return apply_layer(last.mlp2, last.ln_3(state_BNC))
