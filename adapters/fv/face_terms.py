"""The loops over faces that the momentum equation needs. They are compiled."""

import numpy as np

from adapters.fv.flow_setup import Schemes
from adapters.fv.mesh import FaceGeometry
from openfoam_io import kernel
from openfoam_io.runtime.kernels import inlined

Vector = tuple[float, float, float]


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
def _along(direction: Vector, grad: np.ndarray, row: int) -> Vector:
    """A vector's change along a direction."""
    x, y, z = direction
    return (
        x * grad[row, 0, 0] + y * grad[row, 1, 0] + z * grad[row, 2, 0],
        x * grad[row, 0, 1] + y * grad[row, 1, 1] + z * grad[row, 2, 1],
        x * grad[row, 0, 2] + y * grad[row, 1, 2] + z * grad[row, 2, 2],
    )


@inlined
def _transposed(area: Vector, grad: np.ndarray, row: int) -> Vector:
    """The rest of the strain: the area times the transposed gradient, less 2/3 of its trace."""
    x, y, z = area
    trace = (grad[row, 0, 0] + grad[row, 1, 1] + grad[row, 2, 2]) * (2 / 3)
    return (
        x * (grad[row, 0, 0] - trace) + y * grad[row, 0, 1] + z * grad[row, 0, 2],
        x * grad[row, 1, 0] + y * (grad[row, 1, 1] - trace) + z * grad[row, 1, 2],
        x * grad[row, 2, 0] + y * grad[row, 2, 1] + z * (grad[row, 2, 2] - trace),
    )


@inlined
def _limiter(limit: float, plain_square: float, correction_square: float) -> float:
    """How much of a non-orthogonal correction the scheme `limited` lets through."""
    if limit in (0.0, 1.0):
        return limit
    return min(limit / (1 - limit) * np.sqrt(plain_square / (correction_square + 1e-300)), 1.0)


@kernel
def momentum_terms(
    faces: FaceGeometry,
    schemes: Schemes,
    flux: np.ndarray,
    velocity: np.ndarray,
    viscosity: np.ndarray,
    grad: np.ndarray,
    upwind_grad: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """The momentum that convection and stresses bring each row, and its matrix's diagonal.

    The diagonal comes as two sums over inner and halo faces: of coefficients, and of their sizes.
    """
    (owner, neighbour), weights, magsf_delta, areas, centres, positions, first_boundary = faces
    inflow, diagonal = np.zeros_like(velocity), np.zeros((len(velocity), 2))
    for face in range(len(owner)):
        P, N, weight, phi = owner[face], neighbour[face], weights[face], flux[face]
        area, step = _row(areas, face), _mix(1.0, _row(velocity, N), -1.0, _row(velocity, P))
        nu_P, nu_N = weight * viscosity[P], (1 - weight) * viscosity[N]
        stress = _mix(nu_P, _transposed(area, grad, P), nu_N, _transposed(area, grad, N))
        diffusion = (nu_P + nu_N) * magsf_delta[face]
        stress = _mix(1.0, stress, diffusion, step)
        # The face's velocity, less that of the owner cell.
        excess = step
        if face < first_boundary:
            across = _mix(1.0, _row(positions, N), -1.0, _row(positions, P))
            # k is the part of the area vector that does not lie along the line between the cells.
            k = _mix(1.0, area, -magsf_delta[face], across)
            correction = _mix(weight, _along(k, grad, P), 1 - weight, _along(k, grad, N))
            plain = magsf_delta[face] ** 2 * _dot(step, step)
            allowed = _limiter(schemes.correction_limit, plain, _dot(correction, correction))
            stress = _mix(1.0, stress, allowed * (nu_P + nu_N), correction)

            upwind, backward = (P, 0.0) if phi > 0 else (N, 1.0)
            linear = schemes.linear_weight
            if schemes.linear_limit:
                upwind_step = _along(across, upwind_grad, upwind)
                ratio = _dot(step, upwind_step) / (_dot(step, step) + 1e-300)
                linear = min(max(2 / schemes.linear_limit * (2 * ratio - 1), 0.0), 1.0)
            weight_N = linear * (1 - weight) + (1 - linear) * backward
            reach = _mix(1.0, _row(centres, face), -1.0, _row(positions, upwind))
            rise, gradient_weight = _along(reach, upwind_grad, upwind), schemes.gradient_weight
            if schemes.bounds_gradient:
                most = _dot(rise, step) * (1 - weight - backward)
                gradient_weight = min(max(most / (_dot(rise, rise) + 1e-300), 0.0), 1.0)
            excess = _mix(weight_N, step, gradient_weight, rise)
            upper, lower = diffusion - weight_N * phi, diffusion + (1 - weight_N) * phi
            for row, coefficient in ((P, upper), (N, lower)):
                diagonal[row, 0] += coefficient
                diagonal[row, 1] += abs(coefficient)
        for j in range(3):
            inflow[P, j] += stress[j] - phi * excess[j]
            inflow[N, j] += phi * (excess[j] - step[j]) - stress[j]
    return inflow, diagonal


@kernel
def pressure_sn_grad(
    faces: FaceGeometry, limit: float, pressure: np.ndarray, grad: np.ndarray
) -> np.ndarray:
    """The pressure's gradient normal to each face, times the face's area."""
    (owner, neighbour), weights, magsf_delta, areas, _, positions, first_boundary = faces
    sn_grad = np.empty(len(owner))
    for face in range(len(owner)):
        P, N, weight = owner[face], neighbour[face], weights[face]
        sn_grad[face] = plain = magsf_delta[face] * (pressure[N] - pressure[P])
        if face < first_boundary:
            across = _mix(1.0, _row(positions, N), -1.0, _row(positions, P))
            k = _mix(1.0, _row(areas, face), -magsf_delta[face], across)
            correction = _dot(k, _mix(weight, _row(grad, P), 1 - weight, _row(grad, N)))
            sn_grad[face] += _limiter(limit, plain**2, correction**2) * correction
    return sn_grad


@kernel
def neighbour_terms(
    faces: FaceGeometry, flux: np.ndarray, viscosity: np.ndarray, change: np.ndarray
) -> np.ndarray:
    """What upwind convection and diffusion bring each row of its neighbours' change in velocity."""
    (owner, neighbour), weights, magsf_delta, _, _, _, first_boundary = faces
    inflow = np.zeros_like(change)
    for face in range(first_boundary):
        P, N, weight = owner[face], neighbour[face], weights[face]
        diffusion = (weight * viscosity[P] + (1 - weight) * viscosity[N]) * magsf_delta[face]
        for j in range(3):
            inflow[P, j] += (diffusion + max(-flux[face], 0.0)) * change[N, j]
            inflow[N, j] += (diffusion + max(flux[face], 0.0)) * change[P, j]
    return inflow
