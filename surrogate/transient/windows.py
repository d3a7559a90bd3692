"""Random windows of frames from the training runs, and their loss."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from surrogate.networks.bcat.network import Bcat

# Noise on the input frames, against their spread, teaches the network to forget its own errors.
INPUT_NOISE = 0.01


@dataclass
class Run:
    """A case's frames as (time, node, channel), and how many cells each node stands for."""

    frames: np.ndarray
    cells_at: np.ndarray


class Windows:
    """A `BatchSource` of random windows of consecutive frames. It empties `runs`, to save memory.

    A node's error counts by the cells that it stands for.
    """

    def __init__(self, runs: list[Run], weight: float, network: Bcat, seed: int) -> None:
        def patches(frames: np.ndarray) -> Tensor:
            return network.to_patches(torch.tensor(frames, dtype=torch.float32)).to(device)

        self.weight, config, device = weight, network.config, network.embedder.head.weight.device
        self.node_weights = [
            patches(np.repeat(run.cells_at / run.cells_at.mean(), config.channels)[None])
            for run in runs
        ]
        self.frames = [patches(runs.pop(0).frames) for _ in self.node_weights]
        self.starts = [
            (run, start)
            for run, frames in enumerate(self.frames)
            for start in range(max(len(frames) - config.window, 0) + 1)
        ]
        self.draws = np.random.default_rng(seed)
        self.noise = torch.Generator(device).manual_seed(seed)

    def loss(self, network: Bcat, done: float) -> Tensor:
        """The loss on one random window."""
        run, start = self.starts[self.draws.integers(len(self.starts))]
        frames = self.frames[run][start : start + network.config.window]
        weights = self.node_weights[run]
        noise = torch.empty_like(frames[1:]).normal_(0, INPUT_NOISE, generator=self.noise)
        predicted = network(((frames[:-1] + noise) * (weights > 0))[None])[0]
        # The root is taken frame by frame, so that early frames, which say little, do not dominate.
        return ((predicted - frames[1:]).square() * weights).mean((1, 2)).sqrt().mean()
