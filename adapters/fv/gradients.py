"""Gauss or least-squares gradients of fields with ghost cells, plain or limited in each cell."""

import numpy as np

from adapters.fv.mesh import FaceGeometry, FvMesh
from openfoam_io import kernel


def gradient(
    mesh: FvMesh, values: np.ndarray, limit: float = 0, least_squares: bool = False
) -> np.ndarray:
    """Collective: a field with ghost cells, as (rows, direction) or (rows, direction, component).

    `limit` is the coefficient of OpenFOAM's cellLimited, and 0 for none.
    """
    columns = values.reshape(len(values), -1)
    # A tuple's length is part of its type, so the loops over it are unrolled.
    components = tuple(range(columns.shape[1]))
    faces = mesh.owner, mesh.neighbour
    if least_squares:
        grad = _least_squares(mesh, columns)
    else:
        grad = _gauss(*faces, mesh.weights, mesh.face_areas, mesh.volumes, columns, components)
    if limit:
        _limit(*faces, mesh.face_centres, mesh.positions, _across_ami(mesh, columns), grad, limit)
    return mesh.update_ghosts(grad[:, :, 0] if values.ndim == 1 else grad)


def correct_boundary_gradient(mesh: FvMesh, vectors: np.ndarray, grad: np.ndarray) -> np.ndarray:
    """Set the normal part of `grad` on the boundary, in place, from the `vectors` there."""
    _correct_normal_part(mesh.geometry, vectors, grad)
    return grad


def _across_ami(mesh: FvMesh, values: np.ndarray) -> np.ndarray:
    """On an AMI the limiter sees the cells across it, which we take to mirror those on our side."""
    interfaces = [patch for patch in mesh.patches if patch.type in ("cyclicAMI", "cyclicACMI")]
    values = values.copy() if interfaces else values
    for patch in interfaces:
        on_faces = values[mesh.boundary_rows][patch.faces]
        on_faces += on_faces - values[mesh.boundary_cells[patch.faces]]
    return values


def _least_squares(mesh: FvMesh, values: np.ndarray) -> np.ndarray:
    """Each neighbour weighs by its face's area and its weight in the face's value, over d^2."""
    reach = mesh.positions[mesh.neighbour] - mesh.positions[mesh.owner]
    faces, normals = mesh.boundary_faces, mesh.boundary_normals
    reach[faces] = normals * np.sum(normals * reach[faces], 1)[:, None]
    weighted = reach * (np.linalg.norm(mesh.face_areas, axis=1) / np.sum(reach**2, axis=1))[:, None]
    steps = values[mesh.neighbour] - values[mesh.owner]
    terms = weighted[:, :, None] * np.c_[reach, steps][:, None, :]
    sums = np.zeros((mesh.n_rows, *terms.shape[1:]))
    np.add.at(sums, mesh.owner, (1 - mesh.weights)[:, None, None] * terms)
    np.add.at(sums, mesh.neighbour, mesh.weights[:, None, None] * terms)
    # The pseudo-inverse, since a 2-D mesh has no neighbours across its plane.
    return np.linalg.pinv(sums[:, :, :3], 1e-12, hermitian=True) @ sums[:, :, 3:]


@kernel
def _gauss(
    owner: np.ndarray,
    neighbour: np.ndarray,
    weights: np.ndarray,
    areas: np.ndarray,
    volumes: np.ndarray,
    values: np.ndarray,
    components: tuple[int, ...],
) -> np.ndarray:
    width = len(components)
    grad = np.zeros((len(values), 3, width))
    for face in range(len(owner)):
        P, N, weight = owner[face], neighbour[face], weights[face]
        area = areas[face, 0], areas[face, 1], areas[face, 2]
        for j in range(width):
            # Differences, so that a large level does not round the gradient away.
            step = values[N, j] - values[P, j]
            for i in range(3):
                grad[P, i, j] += area[i] * (step * (1 - weight))
                grad[N, i, j] += area[i] * (step * weight)
    for cell in range(len(volumes)):
        inverse = 1 / volumes[cell]
        for i in range(3):
            for j in range(width):
                grad[cell, i, j] *= inverse
    return grad


@kernel
def _limit(
    owner: np.ndarray,
    neighbour: np.ndarray,
    centres: np.ndarray,
    positions: np.ndarray,
    values: np.ndarray,
    grad: np.ndarray,
    limit: float,
) -> None:
    """Flatten each gradient until no face's value passes those of the cell's neighbours."""
    width = values.shape[1]
    above, below, kept = np.zeros_like(values), np.zeros_like(values), np.ones_like(values)
    for face in range(len(owner)):
        for row, N in ((owner[face], neighbour[face]), (neighbour[face], owner[face])):
            for j in range(width):
                step = values[N, j] - values[row, j]
                above[row, j], below[row, j] = max(above[row, j], step), min(below[row, j], step)
    for face in range(len(owner)):
        for row in (owner[face], neighbour[face]):
            for j in range(width):
                reach = 0.0
                for i in range(3):
                    reach += (centres[face, i] - positions[row, i]) * grad[row, i, j]
                if abs(reach) > 1e-15:
                    slack = (1 / limit - 1) * (above[row, j] - below[row, j])
                    room = above[row, j] + slack if reach > 0 else below[row, j] - slack
                    kept[row, j] = min(kept[row, j], room / reach)
    for row in range(len(values)):
        for i in range(3):
            for j in range(width):
                grad[row, i, j] *= kept[row, j]


@kernel
def _correct_normal_part(faces: FaceGeometry, values: np.ndarray, grad: np.ndarray) -> None:
    (owner, neighbour), _, magsf_delta, areas, _, _, first_boundary = faces
    for face in range(first_boundary, len(owner)):
        P, row = owner[face], neighbour[face]
        square = areas[face, 0] ** 2 + areas[face, 1] ** 2 + areas[face, 2] ** 2 + 1e-300
        for j in range(3):
            lacking = magsf_delta[face] * (values[row, j] - values[P, j])
            for i in range(3):
                lacking -= areas[face, i] * grad[row, i, j]
            for i in range(3):
                grad[row, i, j] += areas[face, i] * lacking / square
