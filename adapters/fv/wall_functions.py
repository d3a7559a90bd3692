"""The eddy viscosity on walls, from which post-processing takes the wall shear stress."""

from typing import NamedTuple

import numpy as np

_ITERATIONS = 50


class WallCells(NamedTuple):
    """For each face: the laminar viscosity, and its cell's distances, relative speed and k."""

    nu: np.ndarray
    to_wall: np.ndarray
    to_face: np.ndarray
    speed: np.ndarray
    k: np.ndarray | None


class WallFunction(NamedTuple):
    """A `nut` wall function. The names and defaults are those of OpenFOAM's entries."""

    type: str
    kappa: float = 0.41
    E: float = 9.8
    Cmu: float = 0.09
    blending: str = "stepwise"
    n: float = 4
    boundNut: bool = False
    # For each face, where the type takes them: the roughness height in m, its constant, and the
    # atmospheric roughness length in m.
    Ks: np.ndarray | None = None
    Cs: np.ndarray | None = None
    z0: np.ndarray | None = None


def wall_viscosity(wall: WallFunction, cells: WallCells) -> np.ndarray | None:
    """`nut` on each face in m2/s. None for an unknown type or blending, or without its inputs."""
    kind, kappa, E, (nu, y, to_face, speed, k) = wall.type, wall.kappa, wall.E, cells
    reynolds = np.maximum(speed * y / nu, 1e-12)
    if kind == "nutLowReWallFunction":
        return np.zeros_like(y)
    if kind in ("nutUSpaldingWallFunction", "nutUBlendedWallFunction"):
        if kind == "nutUSpaldingWallFunction":
            u_plus = _spalding_velocity(reynolds, kappa, E)
        else:
            u_plus = _blended_velocity(reynolds, kappa, E, wall.n)
        return np.maximum(speed * to_face / u_plus**2 - nu, 0)

    y_plus_lam = 11.0
    for _ in range(_ITERATIONS):
        y_plus_lam = np.log(E * y_plus_lam) / kappa
    if kind == "nutUWallFunction":
        y_plus = np.full_like(y, y_plus_lam)
        for _ in range(_ITERATIONS):
            y_plus = (kappa * reynolds + y_plus) / (1 + np.log(E * np.maximum(y_plus, 1)))
    elif k is not None:
        y_plus = wall.Cmu**0.25 * y * np.sqrt(k) / nu
    else:
        return None

    def log_law(argument: np.ndarray) -> np.ndarray:
        """The effective viscosity over the laminar one."""
        return y_plus * kappa / np.log(np.maximum(argument, 1.0001))

    if kind in ("nutkWallFunction", "nutUWallFunction"):
        ratio = _blended(wall, log_law(E * y_plus), y_plus, y_plus_lam)
        return None if ratio is None else nu * (ratio - 1)
    if kind == "nutkRoughWallFunction" and wall.Ks is not None and wall.Cs is not None:
        shift = _roughness(wall.Ks * y_plus / y, wall.Cs)
        # OpenFOAM's damping of this one never lets it fall below half the laminar viscosity.
        return nu * np.maximum(log_law(E / shift * y_plus) - 1, 0.5)
    if kind in ("atmNutkWallFunction", "nutkAtmRoughWallFunction") and wall.z0 is not None:
        nut = nu * (log_law(1 + y / wall.z0) - 1)
        return np.maximum(nut, 0) if wall.boundNut else nut
    return None


def _blended(
    wall: WallFunction, logarithmic: np.ndarray, y_plus: np.ndarray, y_plus_lam: float
) -> np.ndarray | None:
    """Joins the log law's ratio of viscosities to the viscous sublayer's, which is 1."""
    match wall.blending:
        case "stepwise":
            return np.where(y_plus > y_plus_lam, logarithmic, 1)
        case "max":
            return np.maximum(logarithmic, 1)
        case "binomial":
            return (1 + logarithmic**wall.n) ** (1 / wall.n)
        case "exponential":
            gamma = np.maximum(0.01 * y_plus**4 / (1 + 5 * y_plus), 1e-100)
            return np.exp(-gamma) + logarithmic * np.exp(-1 / gamma)
        case "tanh":
            weight = np.tanh((y_plus / 10) ** 4)
            return weight * (1 + logarithmic) + (1 - weight) * (1 + logarithmic**1.2) ** (1 / 1.2)
    return None


def _roughness(height_plus: np.ndarray, constant: np.ndarray) -> np.ndarray:
    """Cebeci and Bradshaw's divisor of the log law's E: 1 for a smooth wall."""
    height = np.clip(height_plus, 2.25, 90)
    base = (height - 2.25) / 87.75 + constant * height
    transitional = base ** np.sin(0.4258 * (np.log(height) - 0.811))
    rough = np.where(height_plus < 90, transitional, 1 + constant * height_plus)
    return np.where(height_plus > 2.25, rough, 1)


def _spalding_velocity(reynolds: np.ndarray, kappa: float, E: float) -> np.ndarray:
    """The u+ at which u+ y+ equals the cell's Reynolds number, by bisection."""
    low, high = np.zeros_like(reynolds), np.minimum(np.sqrt(reynolds), 120)
    for _ in range(_ITERATIONS):
        u = (low + high) / 2
        x = kappa * u
        too_fast = u * (u + (np.expm1(x) - x - x**2 / 2 - x**3 / 6) / E) > reynolds
        low, high = np.where(too_fast, low, u), np.where(too_fast, u, high)
    return high


def _blended_velocity(reynolds: np.ndarray, kappa: float, E: float, power: float) -> np.ndarray:
    """The same where the friction velocities of the two layers add, each to a `power`."""
    y_plus = np.sqrt(reynolds)
    for _ in range(_ITERATIONS):
        logarithmic = kappa / np.log(np.maximum(E * y_plus, 1.0001))
        y_plus = (y_plus + reynolds * (y_plus**-power + logarithmic**power) ** (1 / power)) / 2
    return reynolds / y_plus
