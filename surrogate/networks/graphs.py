"""CUDA graphs, which replay a step's many small kernels in one launch."""

import gc
from collections import Counter
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

# Libraries set themselves up in a first call, which cannot be captured. Work that is done only
# twice would not repay its capture.
_PLAIN_CALLS = 2


class Graphs:
    """Calls functions, and on a GPU replays the calls that keep coming back.

    A replay repeats the device's work and runs no Python. So a function must not wait for the
    device, must keep its state in tensors that it changes in place, and may draw random numbers
    only from `generators`. Without `wanted`, all calls are plain ones.
    """

    def __init__(
        self, device: torch.device, *generators: torch.Generator, wanted: bool = True
    ) -> None:
        self.generators = generators
        self.is_on = wanted and device.type == "cuda"
        self.calls = Counter[tuple]()
        self.captured: dict[tuple, tuple[torch.cuda.CUDAGraph, list[Any], Any]] = {}

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """`function(*arguments)`, which must be a tensor or None.

        Calls count as the same if their tensors have the same shapes, and all else is equal.
        """
        if not self.is_on:
            return function(*arguments)
        key = (function.__name__, *(x.shape if isinstance(x, Tensor) else x for x in arguments))
        self.calls[key] += 1
        if self.calls[key] <= _PLAIN_CALLS:
            return function(*arguments)
        if key not in self.captured:
            kept = [x.clone() if isinstance(x, Tensor) else x for x in arguments]
            self.captured[key] = self._capture(function, kept)
        graph, kept, output = self.captured[key]
        for old, new in zip(kept, arguments, strict=True):
            if isinstance(old, Tensor):
                old.copy_(new)
        graph.replay()
        return None if output is None else output.clone()

    def _capture(
        self, function: Callable[..., Any], arguments: list[Any]
    ) -> tuple[torch.cuda.CUDAGraph, list[Any], Any]:
        graph = torch.cuda.CUDAGraph()
        for generator in self.generators:
            graph.register_generator_state(generator)
        # Outputs are copied at once, so the graphs can all work in the same memory.
        pool = next((other.pool() for other, _, _ in self.captured.values()), None)
        # Collecting an old graph meanwhile would spoil the capture.
        was_collecting = gc.isenabled()
        gc.disable()
        try:
            with torch.cuda.graph(graph, pool, capture_error_mode="thread_local"):
                return graph, arguments, function(*arguments)
        finally:
            if was_collecting:
                gc.enable()
