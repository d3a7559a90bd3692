"""CUDA graphs, which replay a step's many small kernels in one launch."""

from collections.abc import Callable

import torch
from torch import Tensor

Step = Callable[[Tensor, int], Tensor]


def graphed(step: Step) -> Step:
    """A graph for each place and shape. `step` must give the same state if it is run twice."""
    graphs: dict[tuple, tuple[torch.cuda.CUDAGraph, Tensor, Tensor]] = {}
    pool = torch.cuda.graph_pool_handle()

    def replay(x: Tensor, place: int) -> Tensor:
        if (key := (place, x.shape)) not in graphs:
            graph, given = torch.cuda.CUDAGraph(), x.clone()
            # Libraries set themselves up in a first run, which cannot be captured.
            step(given, place)
            with torch.cuda.graph(graph, pool):
                graphs[key] = graph, given, step(given, place)
        graph, given, output = graphs[key]
        given.copy_(x)
        graph.replay()
        return output.clone()

    return replay
