"""Ordinary kriging: the weights with which known results add up to the one at a new point.

All of it is rank-local. `points` are (cases, parameters), each parameter spanning about 1.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import scipy

# The correlation at a squared distance, and its derivative by that.
Kernel = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]

# The scales are fitted to at most this many cases, since each trial costs the cube of their number.
_MOST_FITTED = 400
# Bounds on the logarithms of the noise's variance, and of a parameter's squared scale.
_NOISE, _SCALE = (-32, 0), (-9, 4)
# Warps are fitted only with this many cases for each parameter.
_CASES_PER_WARP = 5
# Below this noise the cases are so close that rounding sets the error. It is smaller with only a
# point's neighbours, spread out to this radius so that the kernel can tell them apart.
_EXACT, _NEIGHBOURS, _RADIUS = 1e-11, 16, 0.35


def _gaussian(squares: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    correlation = np.exp(-squares)
    return correlation, -correlation


def _rational(squares: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    correlation = 1 / (1 + squares)
    return correlation, -(correlation**2)


def _matern(squares: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of order 5/2, for results that are only twice differentiable."""
    decay = np.exp(-(r := np.sqrt(6 * squares)))
    return (1 + r + 2 * squares) * decay, -(1 + r) * decay


KERNELS: dict[str, Kernel] = {"gaussian": _gaussian, "rational": _rational, "matern": _matern}


@dataclass(frozen=True)
class Kriging:
    """A parameter x counts as `scale * (exp(warp * x) - 1) / warp`, which is `scale * x` at 0.

    Where x is a logarithm, the warp thus chooses a power of the quantity itself.
    """

    points: np.ndarray
    kernel: str
    noise: float
    scales: list[float]
    warps: list[float]

    @staticmethod
    def fit(
        points: np.ndarray,
        results: np.ndarray,
        most_warps: Sequence[float] | None = None,
        kernels: Sequence[str] = tuple(KERNELS),
    ) -> "Kriging":
        """The kriging under which `results`, as (cases, values), are most likely.

        `most_warps` bounds the size of each parameter's warp. By default there are none.
        """
        count, width = points.shape
        most_warps = [0.0] * width if most_warps is None else most_warps
        warps = [_evenest_warp(x, most) for x, most in zip(points.T, most_warps, strict=True)]
        chosen = np.sort(np.random.default_rng(0).permutation(count)[:_MOST_FITTED])
        # The likelihood depends only on the results' inner products, which this factor keeps.
        factor = np.asarray(np.linalg.qr((results[chosen] - results[chosen].mean(0)).T, "r")).T
        if count < 3 or not width or not factor.any():
            # So long a scale makes it linear between two cases.
            return Kriging(points, "gaussian", 1e-10, [0.1] * width, warps)
        limits = [(-most, most) for most in most_warps]
        if count < _CASES_PER_WARP * width:
            limits = [(warp, warp) for warp in warps]
        fits = {
            kernel: scipy.optimize.minimize(
                _negative_log_likelihood,
                np.r_[-9, np.zeros(width), warps],
                (points[chosen], kernel, factor),
                "L-BFGS-B",
                jac=True,
                bounds=[_NOISE, *[_SCALE] * width, *limits],
                options={"ftol": 1e-5, "maxfun": 60, "maxls": 6},
            )
            for kernel in kernels
        }
        best = min(fits, key=lambda kernel: fits[kernel].fun)
        return _from_settings(fits[best].x, points, best)

    def weights(self, point: np.ndarray) -> np.ndarray:
        """A weight for each of the `points`. They sum to 1."""
        distances = np.linalg.norm(self._placed(self.points) - self._placed(point), axis=1)
        near = np.argsort(distances)[: _NEIGHBOURS * len(point) ** 2]
        is_dense = 0 < 4 * len(near) <= len(distances) and distances[near[-1]] > 0
        if self.noise > _EXACT or not is_dense:
            return self._weights(point)
        zoom = max(1, _RADIUS / distances[near[-1]])
        scales, weights = [scale * zoom for scale in self.scales], np.zeros(len(distances))
        weights[near] = replace(self, points=self.points[near], scales=scales)._weights(point)
        return weights

    def _weights(self, point: np.ndarray) -> np.ndarray:
        sides = np.c_[self._correlations(point[None])[0][0], np.ones(len(self.points))]
        direct, uniform = scipy.linalg.cho_solve((self._factored[0], True), sides).T
        return direct + uniform * (1 - direct.sum()) / uniform.sum()

    def _placed(self, points: np.ndarray) -> np.ndarray:
        return points * scipy.special.exprel(points * self.warps) * self.scales

    def _correlations(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        pair = self._placed(points), self._placed(self.points)
        return KERNELS[self.kernel](scipy.spatial.distance.cdist(*pair, "sqeuclidean"))

    @cached_property
    def _factored(self) -> tuple[np.ndarray, np.ndarray]:
        """The covariance's Cholesky factor, and the kernel's derivatives."""
        covariance, derivatives = self._correlations(self.points)
        # Rounding grows with the number of cases, and must not make the matrix indefinite.
        covariance[np.diag_indices_from(covariance)] += max(self.noise, 1e-15 * len(covariance))
        return np.linalg.cholesky(covariance), derivatives


def _evenest_warp(values: np.ndarray, most: float) -> float:
    """0 or `most`, since cases tend to be spread evenly over the scale on which they vary."""

    def lopsidedness(warp: float) -> float:
        placed = values * scipy.special.exprel(values * warp)
        return abs(placed.mean() - (placed.min() + placed.max()) / 2) / (np.ptp(placed) or 1)

    return min((most, 0.0), key=lopsidedness)


def _from_settings(settings: np.ndarray, points: np.ndarray, kernel: str) -> Kriging:
    logarithms, warps = np.split(settings[1:], 2)
    scales = np.exp(logarithms / 2).tolist()
    return Kriging(points, kernel, float(np.exp(settings[0])), scales, warps.tolist())


def _negative_log_likelihood(
    settings: np.ndarray, points: np.ndarray, kernel: str, results: np.ndarray
) -> tuple[float, np.ndarray]:
    """For each case, whatever the results' mean and variance; and its gradient by the settings."""
    kriging, count = _from_settings(settings, points, kernel), len(points)
    lower, derivatives = kriging._factored
    # With the inverse factor the misfit is a sum of squares, which rounding cannot make negative.
    root = scipy.linalg.lapack.dtrtri(lower, lower=True)[0]
    ones = root.sum(axis=1)
    root -= np.outer(ones, ones @ root) / (ones @ ones)
    whitened = root @ results
    misfit = np.sum(whitened**2)
    value = 2 * np.log(lower.diagonal()).sum() + np.log(ones @ ones) + (count - 1) * np.log(misfit)

    solved = root.T @ whitened
    by_covariance = root.T @ root - (count - 1) / misfit * (solved @ solved.T)
    pulls, placed = by_covariance * derivatives, kriging._placed(points)
    np.fill_diagonal(pulls, 0)
    by_place = 4 * (pulls.sum(axis=1)[:, None] * placed - pulls @ placed)
    step = 1e-6
    moved = replace(kriging, warps=[warp + step for warp in kriging.warps])._placed(points)
    gradient = np.r_[
        kriging.noise * np.trace(by_covariance),
        np.sum(by_place * placed, axis=0) / 2,
        np.sum(by_place * (moved - placed), axis=0) / step,
    ]
    return value / count, gradient / count
