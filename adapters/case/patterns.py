"""How values are spread over cells or faces, in a few numbers that hardly depend on the mesh."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from adapters.parallel import Ranks

_WAVES = 4
# Files hold six digits or so.
ROUNDING = 2e-5


@dataclass(frozen=True)
class Pattern:
    """`moments` are those of the departure from the mean, against cosines along each axis.

    `spread` is that departure's size. `mesh` is the count, total size and extent of the cells or
    faces. With `may_scale`, the mean and the spread are conditions, and only the form has to agree.
    """

    mean: list[float]
    spread: float
    moments: list[float]
    mesh: list[float]
    may_scale: bool

    @staticmethod
    def of(
        values: np.ndarray, centres: np.ndarray, sizes: np.ndarray, ranks: Ranks, may_scale: bool
    ) -> Pattern:
        """Collective: from (n, components) `values` at (n, 3) `centres`, weighted by `sizes`."""
        count, total = ranks.sum([len(sizes), sizes.sum()])
        weights = sizes / total
        mean = ranks.sum(weights @ values)
        departures, offsets = values - mean, centres - ranks.sum(weights @ centres)
        extent = np.sqrt(12 * ranks.sum(weights @ offsets**2))
        extent[extent < 1e-6 * extent.max()] = 0
        phases = np.pi * (0.5 + offsets / np.where(extent > 0, extent, np.inf))
        x, y, z = (np.cos(np.outer(phase, np.arange(_WAVES))) for phase in phases.T)
        moments = [
            (y * (weights * column * wave)[:, None]).T @ z
            for column in departures.T
            for wave in x.T
        ]
        return Pattern(
            mean.tolist(),
            float(np.sqrt(ranks.sum(weights @ departures**2).sum())),
            ranks.sum(moments).ravel().tolist(),
            [float(count), float(total), *extent.tolist()],
            may_scale,
        )

    def agrees(self, other: Pattern) -> bool:
        """Whether both agree: to rounding on one mesh, else as far as the coarser resolves."""
        if len(self.mean) != len(other.mean):
            return False
        is_same_mesh = np.allclose(self.mesh, other.mesh, rtol=1e-5, atol=0)
        tolerance = 2e-4 if is_same_mesh else 0.03 + 1 / min(self._across(), other._across())
        ours, theirs = (np.r_[p.spread, p.moments] for p in (self, other))
        rounding = ROUNDING * np.linalg.norm(self.mean)
        if self.may_scale:
            theirs *= self.spread / other.spread
            rounding += ROUNDING * np.linalg.norm(other.mean) * self.spread / other.spread
        else:
            ours, theirs = np.r_[ours, self.mean], np.r_[theirs, other.mean]
        return bool(np.abs(ours - theirs).max() <= tolerance * self.spread + rounding)

    def wave(self, axis: int, halves: int) -> np.ndarray:
        """Each component's moment against the cosine with 1 to 3 half waves along one axis."""
        moments = np.reshape(self.moments, (-1, _WAVES, _WAVES, _WAVES))
        return np.moveaxis(moments, 1 + axis, 1)[:, halves, 0, 0]

    def _across(self) -> float:
        """Roughly how many cells or faces lie along an axis."""
        return float(self.mesh[0] ** (1 / max(int(np.count_nonzero(self.mesh[2:])), 1)))


@dataclass(frozen=True)
class Profile:
    """A boundary value that varies over its patch: (faces, components) on this rank's faces."""

    values: np.ndarray
    centres: np.ndarray
    areas: np.ndarray

    def pattern(self, ranks: Ranks) -> Pattern:
        """Collective."""
        return Pattern.of(self.values, self.centres, self.areas, ranks, may_scale=True)


def patterns_agree(one: Pattern | None, other: Pattern | None) -> bool:
    """`Pattern.agrees`, where None stands for uniform values."""
    return one.agrees(other) if one and other else one is other


def uniform_value(values: np.ndarray, ranks: Ranks) -> np.ndarray | None:
    """Collective: the row that all of `values` repeat on every rank, if they do."""
    ends = ranks.gather_all([values.min(0, initial=np.inf), values.max(0, initial=-np.inf)])
    low, high = np.min(ends, axis=0)[0], np.max(ends, axis=0)[1]
    return high if (high - low).max() <= ROUNDING * np.abs(high).max() else None
