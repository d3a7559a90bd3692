"""Between a mesh's cells and BCAT's grid.

The grid's values are the coefficients of a spline whose knots crowd where the cells do. A frame
goes to the grid as the spline that fits its cells best, which keeps far more of a boundary layer
than sampling or averaging would.
"""

import itertools
from dataclasses import dataclass

import numpy as np
import scipy

from adapters import Case

# Ties neighbouring coefficients together, so that those with few cells or none stay smooth.
_SMOOTHING = 2e-3
# The fraction of the knots that is spread evenly, and not by the density of the cells.
_EVEN = 0.25


@dataclass(frozen=True)
class SplineGrid:
    """For each of the mesh's `axes` that the grid spans, where the spline's pieces meet."""

    axes: list[int]
    knots: list[list[float]]
    degree: int

    @property
    def shape(self) -> tuple[int, ...]:
        """The number of nodes along each axis."""
        return tuple(len(knots) + self.degree - 1 for knots in self.knots)

    @staticmethod
    def following(
        centres: np.ndarray,
        bounds: np.ndarray,
        axes: list[int],
        shape: tuple[int, ...],
        degree: int,
    ) -> "SplineGrid":
        """A grid of `shape` nodes over the box `bounds` (2, 3), along the mesh's `axes`.

        It is stretched as the cell `centres` (cells, 3) are, and uniform if there are none.
        """
        knots = []
        for axis, count in zip(axes, shape, strict=True):
            low, high = bounds[:, axis]
            rounded = np.round((centres[:, axis] - low) / (high - low), 7)
            places, cells = np.unique(rounded[(rounded > 0) & (rounded < 1)], return_counts=True)
            below = np.r_[0, (np.cumsum(cells) - cells / 2) / (cells.sum() or 1), 1]
            places = np.r_[0, places, 1]
            fractions = np.linspace(0, 1, count - degree + 1)
            chosen = np.interp(fractions, (1 - _EVEN) * below + _EVEN * places, places)
            knots.append((low + chosen * (high - low)).tolist())
        return SplineGrid(axes, knots, degree)

    def basis(self, points: np.ndarray) -> "scipy.sparse.csr_array":
        """The matrix that takes grid values to values at the points."""
        count, order = len(points), self.degree + 1
        weights, nodes = np.ones((count, 1)), np.zeros((count, 1), np.int64)
        for axis, knots, size in zip(self.axes, self.knots, self.shape, strict=True):
            padded = np.pad(knots, self.degree, mode="edge")
            # One more point, since scipy refuses an empty array and a rank may have no cells.
            places = np.r_[points[:, axis], knots[0]].clip(knots[0], knots[-1])
            matrix = scipy.interpolate.BSpline.design_matrix(places, padded, self.degree)
            values, columns = (a.reshape(-1, 1, order)[:-1] for a in (matrix.data, matrix.indices))
            width = weights.shape[1] * order
            weights = (weights[..., None] * values).reshape(count, width)
            nodes = (nodes[..., None] * size + columns).reshape(count, width)
        rows = np.arange(count + 1) * weights.shape[1]
        return scipy.sparse.csr_array(
            (weights.ravel(), nodes.ravel(), rows), (count, np.prod(self.shape))
        )


class GridProjection:
    """The map between a case's cells and a grid. Making one is collective.

    Each rank holds the weights of its own cells, and all hold the whole grid.
    `cells_at` says how many cells each grid node stands for. Where that is 0, it is in a solid.
    """

    def __init__(self, grid: SplineGrid, case: Case) -> None:
        self.ranks, self.shape = case.ranks, grid.shape
        self.basis = grid.basis(case.centres)
        self.cells_at = self.ranks.sum(self.basis.sum(axis=0))

        nodes = np.arange(len(self.cells_at)).reshape(self.shape)
        strides = np.array(nodes.strides) // nodes.itemsize
        reach = itertools.product(range(-grid.degree, grid.degree + 1), repeat=nodes.ndim)
        offsets = sorted({abs(int(strides @ step)) for step in reach})
        gram = self.basis.T @ self.basis
        bands = np.zeros((offsets[-1] + 1, nodes.size), order="F")
        bands[offsets] = self.ranks.sum([np.pad(gram.diagonal(k), (0, k)) for k in offsets])
        tie = _SMOOTHING * bands[0].mean()
        for axis, stride in enumerate(strides):
            lower = np.delete(nodes, -1, axis).ravel()
            bands[stride, lower] -= tie
            bands[0, lower] += tie
            bands[0, lower + stride] += tie
        self._factor = scipy.linalg.cholesky_banded(bands, overwrite_ab=True, lower=True)

    def to_grid(self, values: np.ndarray) -> np.ndarray:
        """Collective: from (cells, channels) to (nodes, channels)."""
        moments = self.ranks.sum(self.basis.T @ values)
        return scipy.linalg.cho_solve_banded((self._factor, True), moments, check_finite=False)

    def to_cells(self, grid: np.ndarray) -> np.ndarray:
        """Rank-local: from (nodes, channels) to this rank's (cells, channels)."""
        return self.basis @ grid
