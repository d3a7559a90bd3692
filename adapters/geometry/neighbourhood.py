"""Sums over what lies near each point, with Gaussian weights, at a cost linear in the points.

The sources are spread onto a regular grid, which is blurred and then read back, both with quadratic
splines. Grids add up across ranks, so the result does not depend on the partition.
"""

from collections.abc import Sequence

import numpy as np
import scipy

from adapters.parallel import Ranks
from openfoam_io.runtime.kernels import helper, kernel

_NODES_PER_RADIUS = 1.25
# In radii. Beyond it, a source counts for nothing.
_REACH = 3


def gaussian_sums(
    sources: np.ndarray,
    values: np.ndarray,
    points: np.ndarray,
    radius: float,
    axes: Sequence[int],
    ranks: Ranks,
) -> np.ndarray:
    """Collective: at `points`, the sum over all ranks' `sources` of `values` x a Gaussian weight.

    `values` are (sources, columns). The weight is about exp(-distance^2 / 2 radius^2), where only
    the distance along `axes` counts. The result is (points, 4, columns): the sum, and then its
    gradient times the radius. The grid has (size of the sources' box / radius)^3 nodes or so, so
    `radius` should be at least a hundredth of that size.
    """
    ends = ranks.gather_all([sources.min(0, initial=np.inf), sources.max(0, initial=-np.inf)])
    low, high = np.min(ends, axis=0)[0], np.max(ends, axis=0)[1]
    if not np.isfinite(low).all():
        return np.zeros((len(points), 4, values.shape[1]))
    per_metre = np.isin(range(3), axes) * _NODES_PER_RADIUS / radius
    # A node lies at the middle, so that a mirror image gives the mirrored result.
    margin = np.where(per_metre > 0, _REACH * _NODES_PER_RADIUS + 1, 1)
    middle = np.ceil((high - low) / 2 * per_metre + margin)

    def on_grid(positions: np.ndarray) -> np.ndarray:
        return (positions - (low + high) / 2) * per_metre + middle

    grid = np.zeros((*(2 * middle.astype(int) + 1), values.shape[1]))
    _spread(on_grid(sources), np.ascontiguousarray(values, float), grid)
    # Each of the two splines has a variance of 1/4.
    blur = np.sqrt(_NODES_PER_RADIUS**2 - 0.5)
    grid = scipy.ndimage.gaussian_filter(ranks.sum(grid), blur, mode="constant", axes=tuple(axes))
    # Along an axis that does not count, the two splines overlap by this much.
    peak = np.where(per_metre > 0, 1 / (np.sqrt(2 * np.pi) * _NODES_PER_RADIUS), 19 / 32).prod()
    sums = _read(on_grid(points), grid / peak)
    sums[:, 1:] *= (per_metre * radius)[:, None]
    return sums


@helper
def _splines(place: np.ndarray, weights: np.ndarray, slopes: np.ndarray) -> tuple[int, int, int]:
    """The first of the three nodes around `place` on each axis. Fills in their weights."""
    for axis in range(3):
        offset = place[axis] - np.rint(place[axis])
        before, after = 0.5 - offset, 0.5 + offset
        weights[axis, 0], slopes[axis, 0] = before**2 / 2, -before
        weights[axis, 1], slopes[axis, 1] = 0.75 - offset**2, -2 * offset
        weights[axis, 2], slopes[axis, 2] = after**2 / 2, after
    return int(np.rint(place[0])) - 1, int(np.rint(place[1])) - 1, int(np.rint(place[2])) - 1


@kernel
def _spread(places: np.ndarray, values: np.ndarray, grid: np.ndarray) -> None:
    weights, slopes = np.empty((3, 3)), np.empty((3, 3))
    for row in range(len(places)):
        x, y, z = _splines(places[row], weights, slopes)
        for i, j, k in np.ndindex(3, 3, 3):
            weight = weights[0, i] * weights[1, j] * weights[2, k]
            for column in range(values.shape[1]):
                grid[x + i, y + j, z + k, column] += weight * values[row, column]


@kernel
def _read(places: np.ndarray, grid: np.ndarray) -> np.ndarray:
    weights, slopes = np.empty((3, 3)), np.empty((3, 3))
    nx, ny, nz, columns = grid.shape
    sums = np.zeros((len(places), 4, columns))
    for row in range(len(places)):
        x, y, z = _splines(places[row], weights, slopes)
        for i in range(max(0, -x), min(3, nx - x)):
            for j in range(max(0, -y), min(3, ny - y)):
                for k in range(max(0, -z), min(3, nz - z)):
                    u, v, w = weights[0, i], weights[1, j], weights[2, k]
                    du, dv, dw = slopes[0, i] * v * w, u * slopes[1, j] * w, u * v * slopes[2, k]
                    for column in range(columns):
                        value = grid[x + i, y + j, z + k, column]
                        sums[row, 0, column] += u * v * w * value
                        sums[row, 1, column] += du * value
                        sums[row, 2, column] += dv * value
                        sums[row, 3, column] += dw * value
    return sums
