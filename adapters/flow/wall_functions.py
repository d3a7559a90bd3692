"""The eddy viscosity on walls. Post-processing takes wall shear from it, and never updates it."""

import numpy as np

from openfoam_io import Dictionary

_ITERATIONS = 50


def wall_viscosity(
    condition: Dictionary,
    nu: np.ndarray,
    y: np.ndarray,
    to_face: np.ndarray,
    speed: np.ndarray,
    k: np.ndarray | None,
) -> np.ndarray | None:
    """From the first cells' distance to the wall and to their own face, relative speed, and k.

    None for a wall function that is not among the usual ones.
    """
    kind = condition.word("type")
    kappa, smooth, c_mu = (
        condition.get(*entry) for entry in (("kappa", 0.41), ("E", 9.8), ("Cmu", 0.09))
    )
    reynolds = np.maximum(speed * y / nu, 1e-12)
    if kind == "nutLowReWallFunction":
        return np.zeros_like(y)
    if kind == "nutUSpaldingWallFunction":
        friction = speed / _spalding_velocity(reynolds, kappa, smooth)
        return np.maximum(friction**2 * to_face / np.maximum(speed, 1e-300) - nu, 0)
    if condition.word("blending", "stepwise") != "stepwise":
        return None

    laminar_edge = 11.0
    for _ in range(_ITERATIONS):
        laminar_edge = np.log(smooth * laminar_edge) / kappa
    if kind == "nutkWallFunction" and k is not None:
        y_plus = c_mu**0.25 * y * np.sqrt(k) / nu
    elif kind == "nutUWallFunction":
        y_plus = np.full_like(y, laminar_edge)
        for _ in range(_ITERATIONS):
            y_plus = (kappa * reynolds + y_plus) / (1 + np.log(smooth * np.maximum(y_plus, 1)))
    else:
        return None
    logarithmic = y_plus * kappa / np.log(smooth * np.maximum(y_plus, 1))
    return nu * np.where(y_plus > laminar_edge, logarithmic - 1, 0)


def _spalding_velocity(reynolds: np.ndarray, kappa: float, smooth: float) -> np.ndarray:
    """The u+ at which u+ y+ equals the cell's Reynolds number, by bisection."""
    low, high = np.zeros_like(reynolds), np.minimum(np.sqrt(reynolds), 120)
    for _ in range(_ITERATIONS):
        u = (low + high) / 2
        x = kappa * u
        too_fast = u * (u + (np.expm1(x) - x - x**2 / 2 - x**3 / 6) / smooth) > reynolds
        low, high = np.where(too_fast, low, u), np.where(too_fast, u, high)
    return high
