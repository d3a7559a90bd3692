"""The eddy viscosity on walls. Post-processing takes wall shear from it, and never updates it."""

from typing import NamedTuple

import numpy as np

from adapters.foam.reading.fv_mesh import Side
from openfoam_io import Dictionary, InputError
from openfoam_io.fields.field import read_values

_ITERATIONS = 50


class WallCells(NamedTuple):
    """For each face: the laminar viscosity, and its cell's distances, relative speed and k."""

    nu: np.ndarray
    to_wall: np.ndarray
    to_face: np.ndarray
    speed: np.ndarray
    k: np.ndarray | None


def wall_viscosity(condition: Dictionary, side: Side, cells: WallCells) -> np.ndarray | None:
    """None for a wall function that is not among the usual ones."""
    kind, (nu, y, to_face, speed, k) = condition.word("type"), cells
    kappa, smooth, c_mu = (
        condition.get(*entry) for entry in (("kappa", 0.41), ("E", 9.8), ("Cmu", 0.09))
    )
    reynolds = np.maximum(speed * y / nu, 1e-12)
    if kind == "nutLowReWallFunction":
        return np.zeros_like(y)
    if kind in ("nutUSpaldingWallFunction", "nutUBlendedWallFunction"):
        if kind == "nutUSpaldingWallFunction":
            u_plus = _spalding_velocity(reynolds, kappa, smooth)
        else:
            u_plus = _blended_velocity(reynolds, kappa, smooth, condition.get("n", 4))
        return np.maximum(speed * to_face / u_plus**2 - nu, 0)

    laminar_edge = 11.0
    for _ in range(_ITERATIONS):
        laminar_edge = np.log(smooth * laminar_edge) / kappa
    if kind == "nutUWallFunction":
        y_plus = np.full_like(y, laminar_edge)
        for _ in range(_ITERATIONS):
            y_plus = (kappa * reynolds + y_plus) / (1 + np.log(smooth * np.maximum(y_plus, 1)))
    elif k is not None:
        y_plus = c_mu**0.25 * y * np.sqrt(k) / nu
    else:
        return None

    def log_law(argument: np.ndarray) -> np.ndarray:
        """The effective viscosity over the laminar one."""
        return y_plus * kappa / np.log(np.maximum(argument, 1.0001))

    def on_faces(key: str) -> np.ndarray:
        return read_values(condition, key, "scalar", side.patch.size, side.rows)

    try:
        if kind in ("nutkWallFunction", "nutUWallFunction"):
            return nu * (_blended(condition, log_law(smooth * y_plus), y_plus, laminar_edge) - 1)
        if kind == "nutkRoughWallFunction":
            shift = _roughness(on_faces("Ks") * y_plus / y, on_faces("Cs"))
            # OpenFOAM's damping of this one never lets it fall below half the laminar viscosity.
            return nu * np.maximum(log_law(smooth / shift * y_plus) - 1, 0.5)
        if kind in ("atmNutkWallFunction", "nutkAtmRoughWallFunction"):
            eddy = nu * (log_law(1 + y / on_faces("z0")) - 1)
            return np.maximum(eddy, 0) if condition.switch("boundNut", False) else eddy
    except InputError:
        return None
    return None


def _blended(
    condition: Dictionary, logarithmic: np.ndarray, y_plus: np.ndarray, laminar_edge: float
) -> np.ndarray:
    """Joins the log law's ratio of viscosities to the viscous sublayer's, which is 1."""
    match condition.word("blending", "stepwise"):
        case "stepwise":
            return np.where(y_plus > laminar_edge, logarithmic, 1)
        case "max":
            return np.maximum(logarithmic, 1)
        case "binomial":
            power = condition.get("n", 4)
            return (1 + logarithmic**power) ** (1 / power)
        case "exponential":
            gamma = np.maximum(0.01 * y_plus**4 / (1 + 5 * y_plus), 1e-100)
            return np.exp(-gamma) + logarithmic * np.exp(-1 / gamma)
        case "tanh":
            share = np.tanh((y_plus / 10) ** 4)
            return share * (1 + logarithmic) + (1 - share) * (1 + logarithmic**1.2) ** (1 / 1.2)
    raise condition.error("blending", "is not a known one")


def _roughness(height_plus: np.ndarray, constant: np.ndarray) -> np.ndarray:
    """Cebeci and Bradshaw's divisor of the log law's E: 1 for a smooth wall."""
    height = np.clip(height_plus, 2.25, 90)
    base = (height - 2.25) / 87.75 + constant * height
    transitional = base ** np.sin(0.4258 * (np.log(height) - 0.811))
    rough = np.where(height_plus < 90, transitional, 1 + constant * height_plus)
    return np.where(height_plus > 2.25, rough, 1)


def _spalding_velocity(reynolds: np.ndarray, kappa: float, smooth: float) -> np.ndarray:
    """The u+ at which u+ y+ equals the cell's Reynolds number, by bisection."""
    low, high = np.zeros_like(reynolds), np.minimum(np.sqrt(reynolds), 120)
    for _ in range(_ITERATIONS):
        u = (low + high) / 2
        x = kappa * u
        too_fast = u * (u + (np.expm1(x) - x - x**2 / 2 - x**3 / 6) / smooth) > reynolds
        low, high = np.where(too_fast, low, u), np.where(too_fast, u, high)
    return high


def _blended_velocity(
    reynolds: np.ndarray, kappa: float, smooth: float, power: float
) -> np.ndarray:
    """The same where the friction velocities of the two layers add, each to a `power`."""
    y_plus = np.sqrt(reynolds)
    for _ in range(_ITERATIONS):
        logarithmic = kappa / np.log(np.maximum(smooth * y_plus, 1.0001))
        y_plus = (y_plus + reynolds * (y_plus**-power + logarithmic**power) ** (1 / power)) / 2
    return reynolds / y_plus
