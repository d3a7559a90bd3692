"""Finite-volume geometry: faces split into triangles, and cells into pyramids."""

import numpy as np

from openfoam_io.runtime.kernels import kernel


def unit_vectors(vectors: np.ndarray) -> np.ndarray:
    """Each row of (count, 3) scaled to length 1. A row of zeros stays zero."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-300)


@kernel
def face_geometry(
    points: np.ndarray, offsets: np.ndarray, vertices: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The centres and area vectors (Cf and Sf) of the faces of a `Faces`, each as (faces, 3).

    A warped face is a fan of triangles around the mean of its points, as in OpenFOAM.
    """
    count = len(offsets) - 1
    centres, areas = np.empty((count, 3)), np.empty((count, 3))
    for face in range(count):
        first, stop = offsets[face], offsets[face + 1]
        mx = my = mz = 0.0
        for corner in range(first, stop):
            point = vertices[corner]
            mx, my, mz = mx + points[point, 0], my + points[point, 1], mz + points[point, 2]
        mx, my, mz = mx / (stop - first), my / (stop - first), mz / (stop - first)

        sx = sy = sz = cx = cy = cz = total = 0.0
        point = vertices[stop - 1]
        ax, ay, az = points[point, 0] - mx, points[point, 1] - my, points[point, 2] - mz
        for corner in range(first, stop):
            point = vertices[corner]
            bx, by, bz = points[point, 0] - mx, points[point, 1] - my, points[point, 2] - mz
            nx, ny, nz = ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx
            size = np.sqrt(nx * nx + ny * ny + nz * nz)
            sx, sy, sz = sx + nx, sy + ny, sz + nz
            cx, cy, cz = cx + size * (ax + bx), cy + size * (ay + by), cz + size * (az + bz)
            total += size
            ax, ay, az = bx, by, bz
        weight = 1 / (3 * total) if total > 1e-150 else 0.0
        centres[face, 0], areas[face, 0] = mx + weight * cx, sx / 2
        centres[face, 1], areas[face, 1] = my + weight * cy, sy / 2
        centres[face, 2], areas[face, 2] = mz + weight * cz, sz / 2
    return centres, areas


@kernel
def cell_geometry(
    face_centres: np.ndarray,
    face_areas: np.ndarray,
    owner: np.ndarray,
    neighbour: np.ndarray,
    count: int,
) -> tuple[np.ndarray, np.ndarray]:
    """The centres (count, 3) and volumes (count,) of `count` cells, from their faces' Cf and Sf.

    Area vectors point from `owner` to `neighbour`, which lists only the internal faces. A label of
    -1 is skipped. Each cell is split into pyramids that meet at the mean of its face centres.
    """
    apexes, face_counts = np.zeros((count, 3)), np.zeros(count, np.int32)
    for cells in (owner, neighbour):
        for face, cell in enumerate(cells):
            if cell >= 0:
                face_counts[cell] += 1
                for axis in range(3):
                    apexes[cell, axis] += face_centres[face, axis]
    for cell in range(count):
        for axis in range(3):
            apexes[cell, axis] /= face_counts[cell]

    centres, volumes = np.zeros((count, 3)), np.zeros(count)
    for cells, outwards in ((owner, 1.0), (neighbour, -1.0)):
        for face, cell in enumerate(cells):
            if cell >= 0:
                dx = face_centres[face, 0] - apexes[cell, 0]
                dy = face_centres[face, 1] - apexes[cell, 1]
                dz = face_centres[face, 2] - apexes[cell, 2]
                height = face_areas[face, 0] * dx + face_areas[face, 1] * dy
                pyramid = outwards * (height + face_areas[face, 2] * dz) / 3
                volumes[cell] += pyramid
                centres[cell, 0] += pyramid * dx
                centres[cell, 1] += pyramid * dy
                centres[cell, 2] += pyramid * dz
    for cell in range(count):
        weight = 0.75 / volumes[cell] if abs(volumes[cell]) > 1e-300 else 0.0
        for axis in range(3):
            centres[cell, axis] = apexes[cell, axis] + weight * centres[cell, axis]
    return centres, volumes
