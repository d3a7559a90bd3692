"""The size of a new network and of its batches, from the data, the time and the device."""

import math
from dataclasses import dataclass, replace

import torch

from surrogate.training.cases import TrainingSet

# A usual core takes this many steps of the small size in a minute. A measured rate would give a
# resumed run another network.
_STEPS_PER_MINUTE = 4000
# A larger network gets further only with more steps than this, and with enough cells to teach it.
_STEPS_FOR_LARGE, _CELLS_FOR_LARGE = 200_000, 1_000_000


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


_SMALL = Size(layers=3, width=64, heads=2, slices=8)
_LARGE = Size(layers=4, width=128, heads=4, slices=16)
_PUBLISHED = Size(layers=4, width=256, heads=8, slices=32)
# A GPU takes no longer for this many cells of a case than for a few.
_CELLS_ON_GPU = 1024


def choose_size(cases: TrainingSet, device: torch.device) -> Size:
    """Collective: the size that the job names, or for "auto" the one that suits it."""
    job, cells = cases.job, sum(summary.cells for summary in cases.summaries)
    on_gpu = job.ranks.on_root(lambda: device.type == "cuda")
    steps = min(job.steps or math.inf, job.minutes * _STEPS_PER_MINUTE * job.ranks.size)
    size = _PUBLISHED if job.size == "published" else _SMALL
    if job.size == "auto" and (on_gpu or steps >= _STEPS_FOR_LARGE) and cells >= _CELLS_FOR_LARGE:
        size = _LARGE
    if on_gpu:
        size = replace(size, cells=_CELLS_ON_GPU)
    return replace(size, cells=min(size.cells, max(summary.cells for summary in cases.summaries)))
