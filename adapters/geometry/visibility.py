"""What can be seen from each side of a surface's triangles, found with a few rays. Rank-local."""

from collections.abc import Sequence

import numpy as np

from adapters.geometry.axes import axes_from
from openfoam_io import kernel, unit_vectors
from openfoam_io.runtime.kernels import inlined

# Spread over a hemisphere, at angles that no designed face is parallel to.
_DIRECTIONS = np.array(
    [
        [0.97, 0.17, 0.13],
        [-0.21, 0.96, 0.19],
        [0.11, -0.23, 0.97],
        [0.51, 0.63, -0.57],
        [-0.67, 0.47, 0.59],
    ]
)
_MOST_BINS = 2048
# Of the surface's size. Anything nearer is the triangle itself, or one that coincides with it.
_TOUCHING = 1e-5


class Rays:
    """Rays both ways along a few directions, from the centres of (count, 3 corners, 3) triangles.

    The triangles must be small. The rays run only along `axes`.
    """

    def __init__(self, triangles: np.ndarray, axes: Sequence[int]) -> None:
        directions = unit_vectors(_DIRECTIONS * np.isin(range(3), axes))
        vectors = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
        spacing = np.sqrt(np.linalg.norm(vectors, axis=1).mean())
        # By direction, triangle and way: what each ray meets, and whether it leaves from the front.
        self._hits = np.full((len(directions), len(triangles), 2), -1, np.int32)
        self._from_front = (directions @ vectors.T > 0)[:, :, None] == [True, False]
        for direction, hits in zip(directions, self._hits, strict=True):
            corners = triangles.reshape(-1, 3) @ axes_from(direction, np.zeros(3), 2).T
            corners -= corners.min(axis=0)
            corners /= max(spacing, corners.max() / _MOST_BINS)
            bins = np.full(corners.max(axis=0)[:2].astype(int) + 1, -1, np.int32)
            corners = corners.reshape(-1, 3, 3)
            _first_hits(corners, corners.mean(axis=1), _TOUCHING * corners.max(), bins, hits)

    def escaping(self) -> tuple[np.ndarray, np.ndarray]:
        """The share of the rays that meet nothing, from each triangle's front and from its back."""
        is_free = self._hits < 0
        front, back = (is_free & (self._from_front == side) for side in (True, False))
        return front.any(axis=2).mean(axis=0), back.any(axis=2).mean(axis=0)

    def hidden(self, is_turned: np.ndarray) -> np.ndarray:
        """Whether each triangle lies inside a solid, with the `is_turned` ones turned over.

        No ray from its front then escapes, and most meet the back of another triangle.
        """
        escapes, backs = np.zeros((2, len(is_turned)))
        for hits, from_front in zip(self._hits, self._from_front, strict=True):
            from_front = from_front != is_turned[:, None]
            met = hits[from_front]
            escapes += met < 0
            backs += from_front[met, 0] == from_front[:, 0]
        return (escapes == 0) & (backs > len(self._hits) / 2)


@inlined
def _span(corners: np.ndarray, row: int, column: int) -> tuple[int, int]:
    """The first and the last bin in y that a triangle crosses in one `column` of bins."""
    low, high = np.inf, 0.0
    for corner in range(3):
        x, y = corners[row, corner, 0], corners[row, corner, 1]
        end_x, end_y = corners[row, corner - 1, 0], corners[row, corner - 1, 1]
        left, right = max(min(x, end_x), column), min(max(x, end_x), column + 1)
        if left <= right and x != end_x:
            for at in (left, right):
                height = y + (at - x) / (end_x - x) * (end_y - y)
                low, high = min(low, height), max(high, height)
    return int(min(low, high)), int(high)


@kernel
def _first_hits(
    corners: np.ndarray, centres: np.ndarray, touching: float, bins: np.ndarray, hits: np.ndarray
) -> None:
    """Fills `hits` with the nearest triangle above and below each centre, where there is one.

    `bins` are 1 wide in x and y, and start at -1. Each gets a chain of the centres that lie in it.
    """
    previous, gaps = np.empty(len(corners), np.int64), np.empty((len(corners), 2))
    for row in range(len(corners)):
        i, j = int(centres[row, 0]), int(centres[row, 1])
        previous[row], bins[i, j] = bins[i, j], row

    for other in range(len(corners)):
        ax, ay, az = corners[other, 0, 0], corners[other, 0, 1], corners[other, 0, 2]
        bx, by, bz = corners[other, 1, 0], corners[other, 1, 1], corners[other, 1, 2]
        cx, cy, cz = corners[other, 2, 0], corners[other, 2, 1], corners[other, 2, 2]
        area = (bx - ax) * (cy - ay) - (by - ay) * (cx - ax)
        for i in range(int(min(ax, bx, cx)), int(max(ax, bx, cx)) + 1):
            first, last = _span(corners, other, i)
            for j in range(first, min(last + 1, bins.shape[1])):
                row = bins[i, j]
                while row >= 0:
                    x, y = centres[row, 0] - ax, centres[row, 1] - ay
                    u = (x * (cy - ay) - y * (cx - ax)) / area
                    v = (y * (bx - ax) - x * (by - ay)) / area
                    if u >= 0 and v >= 0 and u + v <= 1 and row != other:
                        rise = az + u * (bz - az) + v * (cz - az) - centres[row, 2]
                        side, gap = int(rise < 0), abs(rise)
                        if gap > touching and (hits[row, side] < 0 or gap < gaps[row, side]):
                            hits[row, side], gaps[row, side] = other, gap
                    row = previous[row]
