"""BCAT (Liu, Sun and Schaeffer, 2025): a block-causal transformer that predicts whole frames.

Parameters carry the names that the authors' checkpoints use. Axes: B runs, T frames, P patches of a
frame, V values of a patch (channel, then place), C width, H heads, D width of a head.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from surrogate.networks.bcat.graphs import graphed
from surrogate.networks.linear import apply_layer, attention, linear

# Joins each rank's patches, along the last axis but one, in the order of the ranks.
GatherAcross = Callable[[Tensor], Tensor]

INPUT_FRAMES = 10
_CACHED_VALUES = 2**18


@dataclass(frozen=True)
class BcatConfig:
    """The defaults are the published size. `patches` counts them along each of 2 or 3 axes."""

    channels: int = 4
    patches: tuple[int, ...] = (16, 16)
    patch_size: int = 8
    layers: int = 12
    width: int = 1024
    heads: int = 8
    feed_forward: int = 2752
    decoder_channels: int = 32
    window: int = 20

    @property
    def grid(self) -> tuple[int, ...]:
        return tuple(count * self.patch_size for count in self.patches)


class Cache:
    """One layer's keys and values for the frames so far, of all ranks' patches."""

    def __init__(self, config: BcatConfig, like: Tensor, half: bool) -> None:
        tokens, head_width = math.prod(config.patches), config.width // config.heads
        shape = (2, 1, config.heads, config.window, tokens, head_width)
        self.stored = like.new_empty(shape, dtype=torch.bfloat16 if half else None)

    def extend(self, new_2BHTPD: Tensor, start: int) -> Tensor:
        """Store the frames from number `start` on, and return all frames up to their end."""
        stop = start + new_2BHTPD.shape[3]
        self.stored[:, :, :, start:stop] = new_2BHTPD
        return self.stored[:, :, :, :stop]


class _Embedder(nn.Module):
    def __init__(self, config: BcatConfig) -> None:
        super().__init__()
        flat = len(config.patches) == 2
        convolution: Any = nn.Conv2d if flat else nn.Conv3d
        transposed: Any = nn.ConvTranspose2d if flat else nn.ConvTranspose3d
        width, size, inner = config.width, config.patch_size, config.decoder_channels
        self.in_proj = convolution(config.channels, width, size, size)
        self.conv_proj = nn.ModuleDict({"1": convolution(width, width, 1)})
        self.time_embeddings = nn.Parameter(0.02 * torch.randn(1, config.window, 1, width))
        places = 0.02 * torch.randn(1, 1, math.prod(config.patches), width)
        self.patch_position_embeddings = nn.Parameter(places)
        self.post_proj: Any = nn.ModuleDict(
            {"1": transposed(width, inner, size, size), "3": convolution(inner, inner, 1)}
        )
        self.head = convolution(inner, config.channels, 1)

    def encode(self, patches_BTPV: Tensor, start: int, patch_range: slice) -> Tensor:
        tokens = apply_layer(
            self.conv_proj["1"], apply_layer(self.in_proj, patches_BTPV, gelu=True)
        )
        times = self.time_embeddings[:, start : start + tokens.shape[1]]
        return tokens + times + self.patch_position_embeddings[:, :, patch_range]

    def decode(self, tokens_BTPC: Tensor) -> Tensor:
        spread = self.post_proj["1"]
        by_place = spread.weight.flatten(2).permute(2, 1, 0)
        bias = spread.bias.repeat(len(by_place))
        inner = linear(tokens_BTPC, by_place.flatten(0, 1), bias, gelu=True)
        inner = apply_layer(self.post_proj["3"], inner.unflatten(-1, by_place.shape[:2]), gelu=True)
        return apply_layer(self.head, inner).mT.flatten(-2)


class _Attention(nn.Module):
    def __init__(self, config: BcatConfig) -> None:
        super().__init__()
        self.split = (config.heads, config.width // config.heads)
        self.linear_q, self.linear_k, self.linear_v, self.out_proj = (
            nn.Linear(config.width, config.width) for _ in range(4)
        )
        self.q_norm, self.k_norm = nn.LayerNorm(self.split[1]), nn.LayerNorm(self.split[1])

    def forward(
        self,
        x_BTPC: Tensor,
        start: int,
        cache: Cache | None,
        gather: GatherAcross | None,
        skip: int,
    ) -> Tensor:
        q, k, v = (
            apply_layer(layer, x_BTPC[:, first:]).unflatten(-1, self.split)
            for layer, first in ((self.linear_q, skip), (self.linear_k, 0), (self.linear_v, 0))
        )
        q_BHTPD = self.q_norm(q).permute(0, 3, 1, 2, 4)
        seen = torch.stack([part.permute(0, 3, 1, 2, 4) for part in (self.k_norm(k), v)])
        seen = gather(seen) if gather else seen
        seen = cache.extend(seen, start) if cache else seen
        if skip == x_BTPC.shape[1]:
            return x_BTPC[:, skip:]
        # A call for each frame needs no mask, and skips the half of the scores that one would hide.
        attended = [
            attention(query, *seen[:, :, :, :stop].flatten(3, 4))
            for stop, query in enumerate(q_BHTPD.unbind(2), start + skip + 1)
        ]
        return apply_layer(self.out_proj, torch.stack(attended, 1).transpose(2, 3).flatten(3))


class _FeedForward(nn.Module):
    def __init__(self, config: BcatConfig) -> None:
        super().__init__()
        self.fc1 = nn.Linear(config.width, config.feed_forward)
        self.fc_gate = nn.Linear(config.width, config.feed_forward)
        self.fc2 = nn.Linear(config.feed_forward, config.width)

    def forward(self, x: Tensor) -> Tensor:
        return apply_layer(
            self.fc2, functional.silu(apply_layer(self.fc1, x)) * apply_layer(self.fc_gate, x)
        )


class _Layer(nn.Module):
    def __init__(self, config: BcatConfig) -> None:
        super().__init__()
        self.norm1, self.norm2 = (nn.RMSNorm(config.width, eps=1e-5) for _ in range(2))
        self.self_attn, self.ffn = _Attention(config), _FeedForward(config)

    def forward(
        self, x: Tensor, start: int, cache: Cache | None, gather: GatherAcross | None, skip: int
    ) -> Tensor:
        """The first `skip` frames are attended to, but get no output."""
        x = x[:, skip:] + self.self_attn(self.norm1(x), start, cache, gather, skip)
        return x + self.ffn(self.norm2(x))


class Bcat(nn.Module):
    """The network. `forward` is for training, and `rollout` for prediction."""

    def __init__(self, config: BcatConfig) -> None:
        super().__init__()
        self.config = config
        self.embedder = _Embedder(config)
        layers = nn.ModuleList(_Layer(config) for _ in range(config.layers))
        self.transformer: Any = nn.ModuleDict(
            {"layers": layers, "norm": nn.RMSNorm(config.width, eps=1e-5)}
        )

    def to_patches(self, frames: Tensor) -> Tensor:
        """From (frame, x, y, [z,] channel) to TPV, with the patches in row-major order."""
        config, axes = self.config, len(self.config.patches)
        split = [size for count in config.patches for size in (count, config.patch_size)]
        blocks = frames.reshape(len(frames), *split, config.channels)
        order = [0, *range(1, 2 * axes, 2), 2 * axes + 1, *range(2, 2 * axes + 1, 2)]
        return blocks.permute(order).flatten(axes + 1).flatten(1, axes)

    def to_frames(self, patches_TPV: Tensor) -> Tensor:
        """The inverse of `to_patches`."""
        config, axes = self.config, len(self.config.patches)
        blocks = patches_TPV.reshape(
            -1, *config.patches, config.channels, *[config.patch_size] * axes
        )
        pairs = [axis for place in range(1, axes + 1) for axis in (place, place + axes + 1)]
        return blocks.permute(0, *pairs, axes + 1).reshape(-1, *config.grid, config.channels)

    def forward(self, patches_BTPV: Tensor) -> Tensor:
        """For each frame, the next one as predicted from it and from those before it."""
        return self._decode(self._tokens(patches_BTPV, 0, slice(None), None, None))

    @torch.no_grad()
    def rollout(
        self,
        frames: Tensor,
        patch_range: slice = slice(None),
        gather: GatherAcross | None = None,
        mask: Tensor | None = None,
        half: bool = False,
        graphs: bool = False,
    ) -> Iterator[Tensor]:
        """The frames that follow `frames`, which is (time, x, y, [z,] channel), without end.

        This rank computes the patches in `patch_range`, and `gather` joins those of all ranks.
        Each new frame is multiplied by `mask`, which is 0 in solids and in padded channels.
        `half` computes in bfloat16, and `graphs` replays CUDA graphs.
        Time embeddings are absolute, so a full window starts again from its last ten frames.
        """
        window = self.config.window
        caches = [Cache(self.config, frames, half) for _ in range(self.config.layers)]
        # Frames go in together only as far as they stay in a processor's cache.
        frame_values = math.prod(self.config.patches) * self.config.width
        at_once = window if frames.is_cuda else max(1, _CACHED_VALUES // frame_values)

        def following(patches_BTPV: Tensor, start: int) -> Tensor:
            with torch.autocast(frames.device.type, torch.bfloat16, half, cache_enabled=False):
                for first in range(0, patches_BTPV.shape[1], at_once):
                    part = patches_BTPV[:, first : first + at_once]
                    unwanted = min(part.shape[1], patches_BTPV.shape[1] - 1 - first)
                    tokens = self._tokens(
                        part, start + first, patch_range, caches, gather, unwanted
                    )
            return self._decode(tokens.to(frames.dtype))

        step = graphed(following) if graphs else following
        recent = new = self.to_patches(frames)[None, :, patch_range]
        start, kept = 0, 1 if mask is None else self.to_patches(mask[None])[:, patch_range]
        while True:
            if start + new.shape[1] >= window:
                start, new = 0, recent[:, -min(INPUT_FRAMES, window - 1) :]
            start, new = start + new.shape[1], step(new, start) * kept
            recent = torch.cat([recent[:, 1 - INPUT_FRAMES :], new], 1)
            yield self.to_frames(gather(new[0]) if gather else new[0])[0]

    def _tokens(
        self,
        patches_BTPV: Tensor,
        start: int,
        patch_range: slice,
        caches: list[Cache] | None,
        gather: GatherAcross | None,
        unwanted: int = 0,
    ) -> Tensor:
        """Without the first `unwanted` frames, which only fill the caches."""
        tokens = self.embedder.encode(patches_BTPV, start, patch_range)
        for number, layer in enumerate(self.transformer["layers"]):
            skip = unwanted if number == self.config.layers - 1 else 0
            tokens = layer(tokens, start, caches[number] if caches else None, gather, skip)
        return tokens

    def _decode(self, tokens_BTPC: Tensor) -> Tensor:
        return self.embedder.decode(self.transformer["norm"](tokens_BTPC))
