"""The loops over faces that the momentum equation needs. Arrays are the stencil's."""

from typing import NamedTuple

import numpy as np

from adapters.foam.setup.schemes import Schemes
from openfoam_io.runtime.kernels import inlined, kernel

Vector = tuple[float, float, float]


class FaceGeometry(NamedTuple):
    near: np.ndarray
    far: np.ndarray
    weights: np.ndarray
    openness: np.ndarray
    areas: np.ndarray
    centres: np.ndarray
    positions: np.ndarray
    first_boundary: int


@inlined
def _row(table: np.ndarray, row: int) -> Vector:
    return table[row, 0], table[row, 1], table[row, 2]


@inlined
def _mix(a: float, x: Vector, b: float, y: Vector) -> Vector:
    return a * x[0] + b * y[0], a * x[1] + b * y[1], a * x[2] + b * y[2]


@inlined
def _dot(x: Vector, y: Vector) -> float:
    return x[0] * y[0] + x[1] * y[1] + x[2] * y[2]


@inlined
def _along(direction: Vector, slopes: np.ndarray, row: int) -> Vector:
    """A vector's change along a direction."""
    x, y, z = direction
    return (
        x * slopes[row, 0, 0] + y * slopes[row, 1, 0] + z * slopes[row, 2, 0],
        x * slopes[row, 0, 1] + y * slopes[row, 1, 1] + z * slopes[row, 2, 1],
        x * slopes[row, 0, 2] + y * slopes[row, 1, 2] + z * slopes[row, 2, 2],
    )


@inlined
def _transposed(area: Vector, slopes: np.ndarray, row: int) -> Vector:
    """The rest of the strain: the area times the transposed gradient, less 2/3 of its trace."""
    x, y, z = area
    trace = (slopes[row, 0, 0] + slopes[row, 1, 1] + slopes[row, 2, 2]) * (2 / 3)
    return (
        x * (slopes[row, 0, 0] - trace) + y * slopes[row, 0, 1] + z * slopes[row, 0, 2],
        x * slopes[row, 1, 0] + y * (slopes[row, 1, 1] - trace) + z * slopes[row, 1, 2],
        x * slopes[row, 2, 0] + y * slopes[row, 2, 1] + z * (slopes[row, 2, 2] - trace),
    )


@inlined
def _allowed(share: float, plain_square: float, correction_square: float) -> float:
    """How much of a non-orthogonal correction the scheme `limited` lets through."""
    if share in (0.0, 1.0):
        return share
    return min(share / (1 - share) * np.sqrt(plain_square / (correction_square + 1e-300)), 1.0)


@kernel
def momentum_terms(
    faces: FaceGeometry,
    schemes: Schemes,
    flux: np.ndarray,
    velocity: np.ndarray,
    viscosity: np.ndarray,
    slopes: np.ndarray,
    upwind_slopes: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """The momentum that convection and stresses bring each row, and its matrix's diagonal.

    The diagonal comes as two sums over inner and linked faces: of coefficients, and of their sizes.
    """
    near, far, weights, openness, areas, centres, positions, first_boundary = faces
    gain, diagonal = np.zeros_like(velocity), np.zeros((len(velocity), 2))
    for face in range(len(near)):
        own, other, weight, passing = near[face], far[face], weights[face], flux[face]
        area, step = _row(areas, face), _mix(1.0, _row(velocity, other), -1.0, _row(velocity, own))
        own_share, other_share = weight * viscosity[own], (1 - weight) * viscosity[other]
        stress = _mix(
            own_share, _transposed(area, slopes, own), other_share, _transposed(area, slopes, other)
        )
        diffusion = (own_share + other_share) * openness[face]
        stress = _mix(1.0, stress, diffusion, step)
        # The face's velocity, less that of the near cell.
        excess = step
        if face < first_boundary:
            across = _mix(1.0, _row(positions, other), -1.0, _row(positions, own))
            skew = _mix(1.0, area, -openness[face], across)
            bend = _mix(weight, _along(skew, slopes, own), 1 - weight, _along(skew, slopes, other))
            plain = openness[face] ** 2 * _dot(step, step)
            allowed = _allowed(schemes.correction, plain, _dot(bend, bend))
            stress = _mix(1.0, stress, allowed * (own_share + other_share), bend)

            upwind, backward = (own, 0.0) if passing > 0 else (other, 1.0)
            linear = schemes.linear_share
            if schemes.linear_limit:
                ratio = _dot(step, _along(across, upwind_slopes, upwind)) / (
                    _dot(step, step) + 1e-300
                )
                linear = min(max(2 / schemes.linear_limit * (2 * ratio - 1), 0.0), 1.0)
            far_weight = linear * (1 - weight) + (1 - linear) * backward
            reach = _mix(1.0, _row(centres, face), -1.0, _row(positions, upwind))
            slope, slope_share = _along(reach, upwind_slopes, upwind), schemes.slope_share
            if schemes.bounds_slope:
                most = _dot(slope, step) * (1 - weight - backward)
                slope_share = min(max(most / (_dot(slope, slope) + 1e-300), 0.0), 1.0)
            excess = _mix(far_weight, step, slope_share, slope)
            for row, coefficient in (
                (own, diffusion - far_weight * passing),
                (other, diffusion + (1 - far_weight) * passing),
            ):
                diagonal[row, 0] += coefficient
                diagonal[row, 1] += abs(coefficient)
        for j in range(3):
            gain[own, j] += stress[j] - passing * excess[j]
            gain[other, j] += passing * (excess[j] - step[j]) - stress[j]
    return gain, diagonal


@kernel
def pressure_slopes(
    faces: FaceGeometry, correction: float, pressure: np.ndarray, slopes: np.ndarray
) -> np.ndarray:
    """The pressure's slope across each face, times the face's area."""
    near, far, weights, openness, areas, _, positions, first_boundary = faces
    found = np.empty(len(near))
    for face in range(len(near)):
        own, other, weight = near[face], far[face], weights[face]
        found[face] = plain = openness[face] * (pressure[other] - pressure[own])
        if face < first_boundary:
            across = _mix(1.0, _row(positions, other), -1.0, _row(positions, own))
            skew = _mix(1.0, _row(areas, face), -openness[face], across)
            bend = _dot(skew, _mix(weight, _row(slopes, own), 1 - weight, _row(slopes, other)))
            found[face] += _allowed(correction, plain**2, bend**2) * bend
    return found


@kernel
def carried_in(
    faces: FaceGeometry, flux: np.ndarray, viscosity: np.ndarray, change: np.ndarray
) -> np.ndarray:
    """What upwind convection and diffusion bring each row of its neighbours' change in velocity."""
    near, far, weights, openness, _, _, _, first_boundary = faces
    gain = np.zeros_like(change)
    for face in range(first_boundary):
        own, other, weight = near[face], far[face], weights[face]
        diffusion = (weight * viscosity[own] + (1 - weight) * viscosity[other]) * openness[face]
        for j in range(3):
            gain[own, j] += (diffusion + max(-flux[face], 0.0)) * change[other, j]
            gain[other, j] += (diffusion + max(flux[face], 0.0)) * change[own, j]
    return gain
