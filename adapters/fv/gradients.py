"""Gauss or least-squares gradients of extended arrays, plain or limited in each cell."""

import numpy as np

from adapters.foam.reading.fv_mesh import FvMesh
from openfoam_io.runtime.kernels import kernel


def gradient(
    stencil: FvMesh, values: np.ndarray, limit: float = 0, least_squares: bool = False
) -> np.ndarray:
    """Collective: an extended array of (rows, direction) or (rows, direction, component).

    `limit` is the coefficient of OpenFOAM's cellLimited, and 0 for none.
    """
    s, columns = stencil, values.reshape(len(values), -1)
    # A tuple's length is part of its type, so the loops over it are unrolled.
    components = tuple(range(columns.shape[1]))
    if least_squares:
        slopes = _least_squares(s, columns)
    else:
        slopes = _gauss(s.near, s.far, s.weights, s.areas, s.volumes, columns, components)
    if limit:
        _limit(s.near, s.far, s.centres, s.positions, _across(s, columns), slopes, limit)
    return s.refresh(slopes[:, :, 0] if values.ndim == 1 else slopes)


def with_normal_slopes(stencil: FvMesh, values: np.ndarray, slopes: np.ndarray) -> np.ndarray:
    """In place: on the boundary, a vector's slope along the normal follows from its value there."""
    s, faces = stencil, stencil.boundary_faces
    _normal_slopes(s.near[faces], s.far[faces], s.areas[faces], s.openness[faces], values, slopes)
    return slopes


def _across(s: FvMesh, values: np.ndarray) -> np.ndarray:
    """On an AMI the bounds are the cells' across it, taken to lie as far off as those here."""
    interfaces = [side for side in s.sides if side.patch.type in ("cyclicAMI", "cyclicACMI")]
    values = values.copy() if interfaces else values
    for side in interfaces:
        on_faces = values[s.boundary_rows][side.place]
        on_faces += on_faces - values[s.adjacent[side.place]]
    return values


def _least_squares(s: FvMesh, values: np.ndarray) -> np.ndarray:
    """Each neighbour weighs by its face's area and its share of the face's value, over d^2."""
    reach = s.positions[s.far] - s.positions[s.near]
    reach[s.boundary_faces] = s.normals * np.sum(s.normals * reach[s.boundary_faces], 1)[:, None]
    weighted = reach * (np.linalg.norm(s.areas, axis=1) / np.sum(reach**2, axis=1))[:, None]
    terms = weighted[:, :, None] * np.c_[reach, values[s.far] - values[s.near]][:, None, :]
    sums = np.zeros((s.size, *terms.shape[1:]))
    np.add.at(sums, s.near, (1 - s.weights)[:, None, None] * terms)
    np.add.at(sums, s.far, s.weights[:, None, None] * terms)
    # The pseudo-inverse, since a 2-D mesh has no neighbours across its plane.
    return np.linalg.pinv(sums[:, :, :3], 1e-12, hermitian=True) @ sums[:, :, 3:]


@kernel
def _gauss(
    near: np.ndarray,
    far: np.ndarray,
    weights: np.ndarray,
    areas: np.ndarray,
    volumes: np.ndarray,
    values: np.ndarray,
    components: tuple[int, ...],
) -> np.ndarray:
    width = len(components)
    slopes = np.zeros((len(values), 3, width))
    for face in range(len(near)):
        own, other, weight = near[face], far[face], weights[face]
        area = areas[face, 0], areas[face, 1], areas[face, 2]
        for j in range(width):
            # Differences, so that a large level does not round the slope away.
            step = values[other, j] - values[own, j]
            for i in range(3):
                slopes[own, i, j] += area[i] * (step * (1 - weight))
                slopes[other, i, j] += area[i] * (step * weight)
    for cell in range(len(volumes)):
        inverse = 1 / volumes[cell]
        for i in range(3):
            for j in range(width):
                slopes[cell, i, j] *= inverse
    return slopes


@kernel
def _limit(
    near: np.ndarray,
    far: np.ndarray,
    centres: np.ndarray,
    positions: np.ndarray,
    values: np.ndarray,
    slopes: np.ndarray,
    limit: float,
) -> None:
    """Flatten each slope until no face's value passes those of the cell's neighbours."""
    width = values.shape[1]
    above, below, kept = np.zeros_like(values), np.zeros_like(values), np.ones_like(values)
    for face in range(len(near)):
        for row, other in ((near[face], far[face]), (far[face], near[face])):
            for j in range(width):
                step = values[other, j] - values[row, j]
                above[row, j], below[row, j] = max(above[row, j], step), min(below[row, j], step)
    for face in range(len(near)):
        for row in (near[face], far[face]):
            for j in range(width):
                reach = 0.0
                for i in range(3):
                    reach += (centres[face, i] - positions[row, i]) * slopes[row, i, j]
                if abs(reach) > 1e-15:
                    slack = (1 / limit - 1) * (above[row, j] - below[row, j])
                    room = above[row, j] + slack if reach > 0 else below[row, j] - slack
                    kept[row, j] = min(kept[row, j], room / reach)
    for row in range(len(values)):
        for i in range(3):
            for j in range(width):
                slopes[row, i, j] *= kept[row, j]


@kernel
def _normal_slopes(
    near: np.ndarray,
    far: np.ndarray,
    areas: np.ndarray,
    openness: np.ndarray,
    values: np.ndarray,
    slopes: np.ndarray,
) -> None:
    for face in range(len(near)):
        own, row = near[face], far[face]
        square = areas[face, 0] ** 2 + areas[face, 1] ** 2 + areas[face, 2] ** 2 + 1e-300
        for j in range(3):
            lacking = openness[face] * (values[row, j] - values[own, j])
            for i in range(3):
                lacking -= areas[face, i] * slopes[row, i, j]
            for i in range(3):
                slopes[row, i, j] += areas[face, i] * lacking / square
