"""Cutting large triangles into small ones that cover the same surface."""

from collections.abc import Callable

import numpy as np

from openfoam_io import Faces


def as_faces(triangles: np.ndarray) -> Faces:
    """(count, 3 corners, 3) triangles as `Faces`, each with points of its own."""
    corners = np.arange(3 * len(triangles) + 1, dtype=np.int32)
    return Faces(triangles.reshape(-1, 3), corners[::3].copy(), corners[:-1])


def subdivided(triangles: np.ndarray, size: float) -> tuple[np.ndarray, np.ndarray]:
    """Triangles of about `size` or less, wound as before, and the number of each one's parent.

    Triangles are (count, 3 corners, 3). A sliver is only cut across, so that the number of its
    pieces follows its length. Halving the longest edge over and over would give far more.
    """
    is_large = _edge_lengths(triangles).max(axis=1) > np.sqrt(2) * size
    small, large = np.flatnonzero(~is_large), np.flatnonzero(is_large)
    a, b, c = _from_corner(triangles[large], np.argmax).swapaxes(0, 1)
    # The altitude onto the longest edge gives two right triangles, whose legs can be cut evenly.
    along = np.sum((a - b) * (c - b), axis=1) / np.sum((c - b) ** 2, axis=1)
    foot = b + along[:, None] * (c - b)
    halves = np.concatenate([np.stack([a, b, foot], 1), np.stack([a, foot, c], 1)])
    pieces, half = _in_strips(_from_corner(halves, np.argmin), size)
    parents = np.r_[small, np.tile(large, 2)[half]]
    order = np.argsort(parents, kind="stable")
    return np.concatenate([triangles[small], pieces])[order], parents[order]


def _edge_lengths(triangles: np.ndarray) -> np.ndarray:
    """Of the edge opposite each corner."""
    return np.linalg.norm(triangles[:, [1, 2, 0]] - triangles[:, [2, 0, 1]], axis=2)


def _from_corner(triangles: np.ndarray, choose: Callable) -> np.ndarray:
    """Starting at the corner opposite the edge that `choose`, argmin or argmax, picks."""
    first = choose(_edge_lengths(triangles), axis=1)
    return triangles[np.arange(len(triangles))[:, None], (first[:, None] + np.arange(3)) % 3]


def _in_strips(triangles: np.ndarray, size: float) -> tuple[np.ndarray, np.ndarray]:
    """Cut into strips along the edge opposite the first corner, and those into triangles."""
    lengths = _edge_lengths(triangles)
    strips = np.ceil(lengths.max(axis=1) / size).astype(int)
    parent, strip = _numbered(strips)
    near, far = strip / strips[parent], (strip + 1) / strips[parent]
    columns = np.maximum(np.ceil(far * lengths[parent, 0] / size), 1).astype(int)
    row, column = _numbered(columns)
    apex, left, right = triangles[parent[row]].swapaxes(0, 1)

    def point(depth: np.ndarray, step: int) -> np.ndarray:
        across = ((column + step) / columns[row])[:, None]
        return apex + depth[row, None] * (left + across * (right - left) - apex)

    p, q, r, s = point(near, 0), point(far, 0), point(far, 1), point(near, 1)
    # The strip at the apex is a triangle already.
    is_wide = strip[row] > 0
    pieces = np.concatenate([np.stack([p, q, r], 1), np.stack([p, r, s], 1)[is_wide]])
    return pieces, np.r_[parent[row], parent[row][is_wide]]


def _numbered(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For groups of these sizes: each item's group, and its number within that group."""
    groups = np.repeat(np.arange(len(counts)), counts)
    return groups, np.arange(len(groups)) - (np.cumsum(counts) - counts)[groups]
