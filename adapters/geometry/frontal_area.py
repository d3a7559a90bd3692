"""The frontal area of patches: that of their shadow, in which no part counts twice."""

import numpy as np

from adapters.geometry.axes import axes_from
from adapters.parallel import Ranks
from openfoam_io import Faces

_STRIPS = 4096
# Faces that are within this cosine of lying along the direction cast no shadow.
_EDGE_ON = 1e-6


def frontal_area(faces: Faces, direction: np.ndarray, ranks: Ranks) -> float:
    """Collective: the area of the shadow that all ranks' `faces` cast along `direction`.

    `direction` is a unit vector. The area is exact for simple shapes, and else summed over 4,096
    strips.
    """
    outline = np.concatenate(ranks.gather_all(_outline(_projected_edges(faces, direction))))
    return _enclosed_area(_outline(outline))


def _projected_edges(faces: Faces, direction: np.ndarray) -> np.ndarray:
    """Rows of (x, y) at the lower end, (x, y) at the upper, and 1 for a face's left side or -1."""
    _, across, up = axes_from(direction, np.zeros(3), 0)
    # Not a matrix product, whose rounding might depend on a point's place in the array.
    points = np.stack([np.sum(faces.points * axis, axis=1) for axis in (across, up)], axis=1)
    facing = faces.geometry[1] @ direction
    winding = np.sign(facing) * (np.abs(facing) > _EDGE_ON * faces.areas)
    face, following = faces.corners()
    start, end = points[faces.vertices], points[faces.vertices[following]]
    rising = np.sign(end[:, 1] - start[:, 1])[:, None]
    ends = np.where(rising > 0, np.c_[start, end], np.c_[end, start])
    edges = np.c_[ends, -rising[:, 0] * winding[face]]
    return edges[edges[:, 4] != 0]


def _outline(edges: np.ndarray) -> np.ndarray:
    """Without the edges between two faces that lie side by side, which cancel."""
    edges = edges[np.lexsort(edges.T[:4])]
    firsts = np.flatnonzero(np.diff(edges[:, :4], axis=0, prepend=np.nan).any(axis=1))
    merged = np.c_[edges[firsts, :4], np.add.reduceat(edges[:, 4], firsts)]
    return merged[merged[:, 4] != 0]


def _enclosed_area(edges: np.ndarray) -> float:
    """Adds up thin strips, across each of which the covered width is that along its middle."""
    if not len(edges):
        return 0.0
    low_x, low_y, high_x, high_y, side = edges.T
    corners = np.unique(np.r_[low_y, high_y])
    levels = np.linspace(corners[0], corners[-1], _STRIPS + 1)
    # Where the corners are few, a strip ends at each, which makes simple shapes exact.
    if len(corners) <= _STRIPS:
        levels = np.union1d(levels, corners)
    middles = (levels[:-1] + levels[1:]) / 2

    first = np.searchsorted(middles, low_y)
    counts = np.searchsorted(middles, high_y) - first
    edge = np.repeat(np.arange(len(edges)), counts)
    strip = np.arange(len(edge)) + (first - (np.cumsum(counts) - counts))[edge]
    along = (middles[strip] - low_y[edge]) / (high_y - low_y)[edge]
    crossings = low_x[edge] + along * (high_x - low_x)[edge]
    order = np.lexsort((crossings, strip))
    is_covered = np.cumsum(side[edge[order]])[:-1] > 0
    heights = np.diff(levels)[strip[order][:-1]]
    return float(np.sum(np.diff(crossings[order]) * heights, where=is_covered))
