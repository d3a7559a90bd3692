"""All that the momentum equation needs to know of a case, as frozen arrays and plain data."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from adapters.fv.boundary_conditions import PressureConditions, VelocityConditions


class Schemes(NamedTuple):
    """How the momentum equation is discretised. The defaults are Gauss linear, corrected."""

    # Convection: the weights of linear interpolation, and of the upwind cell's gradient.
    linear_weight: float = 1.0
    gradient_weight: float = 0.0
    # The V schemes: whether linearUpwindV's bound applies, and limitedLinearV's coefficient or 0.
    bounds_gradient: bool = False
    linear_limit: float = 0.0
    # cellLimited's coefficients, or 0: for convection, for stresses, and for the pressure.
    convection_limit: float = 0.0
    velocity_limit: float = 0.0
    pressure_limit: float = 0.0
    # The coefficient of the `limited` non-orthogonal correction: 0 uncorrected, 1 corrected.
    correction_limit: float = 1.0
    # The relaxation factor of the momentum equation, on which the solver's flux depends.
    relaxation: float = 1.0


class MrfZone(NamedTuple):
    """A mask of the `cells` in a frame that turns about `origin` at `omega`, a vector in rad/s."""

    cells: np.ndarray
    origin: np.ndarray
    omega: np.ndarray


@dataclass(frozen=True)
class FlowSetup:
    """A steady, incompressible flow.

    `viscosity` is the effective, kinematic one in m2/s, with ghost cells. `axes` are the directions
    in which the velocity may change, of which a 2-D case has two.
    """

    velocity: VelocityConditions
    pressure: PressureConditions
    viscosity: np.ndarray
    schemes: Schemes
    axes: Sequence[int] = (0, 1, 2)
    mrf_zones: Sequence[MrfZone] = ()
