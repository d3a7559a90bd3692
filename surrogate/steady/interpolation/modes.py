"""A few numbers for something that is given in every row, such as where a mesh's cells lie."""

from dataclasses import dataclass

import numpy as np
import scipy

_MOST_MODES = 16
# A mode counts if it is this large, in units, and this fraction of the first.
_LEAST_SIZE, _LEAST_FRACTION = 1e-3, 1e-2
# What no mode explains may be this large, in units, plus this fraction of what they do explain.
_TOLERANCE, _TOLERATED_FRACTION = 0.05, 0.25


@dataclass(frozen=True)
class Modes:
    """The principal components of values on the probes, as (probes, components). Rank-local.

    `units` is the size of a noticeable change on each probe, and `basis` is (modes, values).
    """

    mean: np.ndarray
    units: np.ndarray
    basis: np.ndarray
    tolerance: float

    @staticmethod
    def of_positions(positions: np.ndarray) -> "Modes":
        """For meshes, as (cases, probes, 3). A move counts for more where the cells are small."""
        mean = positions.mean(axis=0)
        gaps = scipy.spatial.KDTree(mean).query(mean, [2])[0]
        # A probe may be alone, or lie on another, as on the two sides of a baffle.
        usable = np.isfinite(gaps) & (gaps > 1e-5 * np.abs(mean).max())
        return Modes.fit(
            positions, np.where(usable, gaps, gaps[usable].mean() if usable.any() else 1)
        )

    @staticmethod
    def fit(values: np.ndarray, units: np.ndarray) -> "Modes":
        """From `values` as (cases, probes, components)."""
        mean = values.mean(axis=0)
        departures = ((values - mean) / units).reshape(len(values), -1)
        squares, vectors = np.linalg.eigh(departures @ departures.T)
        sizes = np.sqrt(np.maximum(squares[::-1], 0) / departures.size)
        count = np.sum(sizes > max(_LEAST_SIZE, _LEAST_FRACTION * sizes[0]))
        basis = vectors.T[::-1][: min(count, _MOST_MODES)] @ departures
        basis /= np.linalg.norm(basis, axis=1, keepdims=True)
        modes = Modes(mean, units, basis, 0)
        worst = max(modes.unexplained(one) for one in values)
        tolerance = _TOLERANCE + _TOLERATED_FRACTION * float(np.linalg.norm(sizes)) + worst
        return Modes(mean, units, basis, tolerance)

    def amplitudes(self, values: np.ndarray) -> np.ndarray:
        """Of each mode in one case's `values`."""
        return self.basis @ ((values - self.mean) / self.units).ravel()

    def unexplained(self, values: np.ndarray) -> float:
        """The root mean square of what the modes leave over, in units."""
        rest = ((values - self.mean) / self.units).ravel() - self.amplitudes(values) @ self.basis
        return float(np.sqrt(np.mean(rest**2)))
