"""BCAT as it runs across ranks: tensors in and out."""

import math
from collections.abc import Iterator
from itertools import islice
from typing import Any

import torch
from torch import Tensor

from adapters import InputError, Ranks
from surrogate.models.devices import claim_device, gathering
from surrogate.networks.bcat.network import Bcat


class ShardedBcat:
    """BCAT. Each rank computes its own patches of every frame, and all get the whole frames."""

    def __init__(self, module: Bcat) -> None:
        self.module = module

    def rollout(
        self,
        frames: Any,
        steps: int = 10,
        comm: Any = None,
        half: bool = False,
        graphs: bool = False,
    ) -> Tensor:
        """Collective: the `steps` frames that follow `frames` (time, x, y, [z,] channel).

        `half` computes in bfloat16, and `graphs` replays CUDA graphs on a single GPU.
        """
        frames = torch.as_tensor(frames)
        stream = self.frames(frames, comm, None, half, graphs)
        following = [frame[None] for frame in islice(stream, steps)]
        return torch.cat([frames[:0].float(), *following])

    def frames(
        self,
        frames: Any,
        comm: Any = None,
        mask: Any = None,
        half: bool = False,
        graphs: bool = False,
    ) -> Iterator[Tensor]:
        """Collective: as `rollout`, but one frame at a time and without end.

        Each is on the device of `frames`, and multiplied by `mask`, which has a frame's shape.
        """
        ranks, config, frames = Ranks.of(comm), self.module.config, torch.as_tensor(frames)
        shape = (*config.grid, config.channels)
        with ranks.together():
            if frames.shape[1:] != shape or not len(frames):
                cause = f"has shape {tuple(frames.shape)}; the network takes frames of {shape}"
                raise InputError("frames", cause)
            module = self.module.to(claim_device(ranks))
        like, count = module.embedder.head.weight, math.prod(config.patches)
        patches = slice(count * ranks.rank // ranks.size, count * (ranks.rank + 1) // ranks.size)
        mask = None if mask is None else torch.as_tensor(mask).to(like)
        graphs = graphs and like.is_cuda and ranks.size == 1
        stream = module.rollout(frames.to(like), patches, gathering(ranks), mask, half, graphs)
        return (frame.to(frames.device) for frame in stream)
