"""Gravity, as the solvers that work with `p_rgh` count it."""

from collections.abc import Mapping

import numpy as np


def geopotential(points: np.ndarray, settings: Mapping[str, float]) -> np.ndarray:
    """OpenFOAM's `gh` at each point, in m2/s2, from the case's `g` and `hRef`."""
    gravity = np.array([settings.get(f"g.{axis}", 0) for axis in "xyz"])
    datum = gravity @ np.abs(gravity) / (np.linalg.norm(gravity) or 1) * settings.get("hRef", 0)
    return points @ gravity - datum
