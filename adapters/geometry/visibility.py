"""What can be seen from each side of a surface's triangles, found with a few rays. Rank-local."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from adapters.geometry.axes import axes_from
from openfoam_io import kernel, unit_vectors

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


class Views(NamedTuple):
    """As (triangles, 2): fractions of the rays from the front and from the back of each.

    They either `escape`, or `meet_a_back` of another triangle first, or else meet a front.
    """

    escape: np.ndarray
    meet_a_back: np.ndarray


def views(triangles: np.ndarray, axes: Sequence[int]) -> Views:
    """From the centres of (count, 3 corners, 3) small triangles. Rays run only along `axes`."""
    normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    escape, meet_a_back = np.zeros((2, len(triangles), 2))
    for direction in unit_vectors(_DIRECTIONS * np.isin(range(3), axes)):
        turned = triangles @ axes_from(direction, np.zeros(3), 2).T
        turned -= turned.min(axis=(0, 1))
        width = max(np.ptp(turned[..., :2], axis=1).mean(), turned.max() / _MOST_BINS)
        turned /= width
        hits = np.full((len(turned), 2), -1)
        bins = np.full(turned.max(axis=(0, 1))[:2].astype(int) + 1, -1)
        _first_hits(turned, turned.mean(axis=1), _TOUCHING * turned.max(), bins, hits)
        facing = np.where(normals @ direction > 0, 1, -1)
        is_back = (hits >= 0) & (facing[hits] == [1, -1])
        from_front = (facing > 0)[:, None]
        escape += np.where(from_front, hits, hits[:, ::-1]) < 0
        meet_a_back += np.where(from_front, is_back, is_back[:, ::-1])
    return Views(escape / len(_DIRECTIONS), meet_a_back / len(_DIRECTIONS))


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
            for j in range(int(min(ay, by, cy)), int(max(ay, by, cy)) + 1):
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
