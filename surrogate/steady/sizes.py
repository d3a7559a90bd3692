"""The size of a new network and of its batches, from the data, the time and the device."""

import math
import timeit
from dataclasses import dataclass, replace

import torch

from surrogate.networks.linear import linear
from surrogate.training.cases import TrainingSet

# A step of the small size takes about as long as this many operations of a matrix product.
_OPERATIONS_PER_STEP = 1.7e9
# With time for fewer steps of the small size than this, a smaller one gets further.
_FEW_STEPS = 3000
# A larger one needs many steps, and enough cells to teach it. Its time is not measured, since a
# long run must choose the same size when it is resumed.
_STEPS_FOR_LARGE, _CORE_MINUTES_FOR_LARGE, _CELLS_FOR_LARGE = 200_000, 120, 1_000_000


@dataclass(frozen=True)
class Size:
    """The arguments of `TransolverConfig`, and the `cases` of a batch with the `cells` of each."""

    layers: int
    width: int
    heads: int
    slices: int
    # A step learns more from few cells of many cases than from as many cells of a few.
    cases: int = 16
    cells: int = 64


_BRIEF = Size(layers=2, width=64, heads=2, slices=8, cells=32)
_SMALL = Size(layers=3, width=64, heads=2, slices=8)
_LARGE = Size(layers=4, width=128, heads=4, slices=16)
_PUBLISHED = Size(layers=4, width=256, heads=8, slices=32)
# A GPU takes no longer for this many cells of a case than for a few.
_CELLS_ON_GPU = 1024


def choose_size(cases: TrainingSet, device: torch.device) -> Size:
    """Collective: the size that the job names, or for "auto" the one that suits it."""
    job, cells = cases.job, [summary.cells for summary in cases.summaries]
    on_gpu = job.ranks.on_root(lambda: device.type == "cuda")
    size = _PUBLISHED if job.size == "published" else _SMALL
    if job.size == "auto":
        is_long = job.minutes * job.ranks.size >= _CORE_MINUTES_FOR_LARGE
        is_long = is_long and (job.steps or math.inf) >= _STEPS_FOR_LARGE
        if (on_gpu or is_long) and sum(cells) >= _CELLS_FOR_LARGE:
            size = _LARGE
        elif not (on_gpu or job.steps) and job.minutes < job.ranks.on_root(_minutes_for_few_steps):
            size = _BRIEF
    return replace(size, cells=min(_CELLS_ON_GPU if on_gpu else size.cells, max(cells)))


@torch.no_grad()
def _minutes_for_few_steps() -> float:
    x, weight = torch.ones(1024, 64), torch.ones(128, 64)
    seconds = min(timeit.repeat(lambda: linear(x, weight), number=1, repeat=20))
    return _FEW_STEPS * _OPERATIONS_PER_STEP * seconds / (2 * x.numel() * len(weight)) / 60
