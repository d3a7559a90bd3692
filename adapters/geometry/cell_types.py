"""OpenFOAM's cells, which are lists of faces, as VTK's cells. No cell is split or moved.

Prisms stay polyhedra: VTK has reversed the point order of its wedge between releases, so that no
one order has a positive volume in both ParaView 5.11 and current VTK.
"""

import numpy as np

from adapters.geometry.grid import POLYHEDRON, Grid
from openfoam_io import Faces, Mesh, kernel
from openfoam_io.runtime.kernels import inlined

_TETRAHEDRON, _HEXAHEDRON, _PYRAMID = 10, 12, 14


def grid_of(mesh: Mesh) -> Grid:
    """The cells of a mesh, in their order, as hexahedra, pyramids, tetrahedra and polyhedra."""
    faces = mesh.faces
    starts, sides = _sides_by_cell(mesh.unique_owner, mesh.neighbour, len(mesh.cells))
    types, cells, polyhedra, face_counts = _shapes(
        faces.offsets, faces.vertices, starts, sides, len(faces.points)
    )
    return Grid(Faces(faces.points, *cells), types, Faces(faces.points, *polyhedra), face_counts)


@kernel
def _sides_by_cell(
    owner: np.ndarray, neighbour: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's sides: twice the face's number, plus one where the cell is the neighbour."""
    starts = np.zeros(count + 2, np.int64)
    for cells in (owner, neighbour):
        for cell in cells:
            if cell >= 0:
                starts[cell + 2] += 1
    starts = np.cumsum(starts)
    sides = np.empty(starts[-1], np.int32)
    for inwards, cells in enumerate((owner, neighbour)):
        for face, cell in enumerate(cells):
            if cell >= 0:
                sides[starts[cell + 1]] = 2 * face + inwards
                starts[cell + 1] += 1
    return starts[:-1], sides


@inlined
def _copy_face(
    offsets: np.ndarray, vertices: np.ndarray, face: int, reverse: bool, out: np.ndarray, at: int
) -> int:
    first, size = offsets[face], offsets[face + 1] - offsets[face]
    for corner in range(size):
        out[at + corner] = vertices[first + (size - 1 - corner if reverse else corner)]
    return size


@inlined
def _standard_shape(
    offsets: np.ndarray, vertices: np.ndarray, sides: np.ndarray, out: np.ndarray, at: int
) -> tuple[int, int]:
    """Write the points of a hexahedron, pyramid or tetrahedron; return its type and point count."""
    triangles = quads = 0
    base = sides[0]
    for side in sides:
        size = offsets[side // 2 + 1] - offsets[side // 2]
        triangles += size == 3
        quads += size == 4
        base = side if size == 4 else base
    if len(sides) == 6 and quads == 6:
        kind, count = _HEXAHEDRON, 8
    elif len(sides) == 5 and quads == 1 and triangles == 4:
        kind, count = _PYRAMID, 5
    elif len(sides) == 4 and triangles == 4:
        kind, count = _TETRAHEDRON, 4
    else:
        return POLYHEDRON, 0

    # The base faces into the cell, and an edge leads from each of its corners to a point above.
    corners = _copy_face(offsets, vertices, base // 2, base % 2 == 0, out, at)
    out[at + corners : at + 2 * corners] = -1
    for side in sides:
        first, stop = offsets[side // 2], offsets[side // 2 + 1]
        previous, previous_corner = -1, -1
        for index in range(first - 1, stop):
            point, corner = vertices[index if index >= first else stop - 1], -1
            for candidate in range(corners):
                corner = candidate if out[at + candidate] == point else corner
            if previous >= 0 and (corner < 0) != (previous_corner < 0):
                slot = at + corners + max(corner, previous_corner)
                above = point if corner < 0 else previous
                if out[slot] >= 0 and out[slot] != above:
                    return POLYHEDRON, 0
                out[slot] = above
            previous, previous_corner = point, corner
    distinct = 0
    for slot in range(at + corners, at + 2 * corners):
        if out[slot] < 0:
            return POLYHEDRON, 0
        is_new = True
        for earlier in range(at + corners, slot):
            is_new &= out[earlier] != out[slot]
        distinct += is_new
    return (kind, count) if corners + distinct == count else (POLYHEDRON, 0)


@kernel
def _shapes(
    offsets: np.ndarray, vertices: np.ndarray, starts: np.ndarray, sides: np.ndarray, points: int
) -> tuple:
    """The arrays of a `Grid`. Its cells and its faces are each a pair of offsets and points."""
    count = len(starts) - 1
    types, face_counts = np.empty(count, np.uint8), np.zeros(count, np.int32)
    cell_offsets, face_offsets = np.zeros(count + 1, np.int32), np.empty(len(sides) + 1, np.int32)
    # Room for the worst case; pages that stay unused are never touched.
    cell_points = np.empty(2 * len(vertices), np.int32)
    face_points = np.empty(2 * len(vertices), np.int32)
    last_cell = np.full(points, -1, np.int32)
    face_offsets[0] = at = faces = 0
    for cell in range(count):
        cell_sides = sides[starts[cell] : starts[cell + 1]]
        kind, size = _standard_shape(offsets, vertices, cell_sides, cell_points, at)
        at += size
        if kind == POLYHEDRON:
            face_counts[cell] = len(cell_sides)
            for side in cell_sides:
                first = face_offsets[faces]
                size = _copy_face(offsets, vertices, side // 2, side % 2 == 1, face_points, first)
                faces += 1
                face_offsets[faces] = first + size
                for point in face_points[first : first + size]:
                    if last_cell[point] != cell:
                        last_cell[point], cell_points[at] = cell, point
                        at += 1
        types[cell], cell_offsets[cell + 1] = kind, at
    cells = cell_offsets, cell_points[:at].copy()
    polyhedra = face_offsets[: faces + 1].copy(), face_points[: face_offsets[faces]].copy()
    return types, cells, polyhedra, face_counts
