"""The outer faces of a mesh that has no patches. They stand in for its walls."""

from typing import Any

import numpy as np
import pyvista
from vtkmodules.vtkFiltersGeometry import vtkGeometryFilter

from adapters.case import Boundary
from adapters.geometry import face_keys, occurrences
from adapters.parallel import Ranks, point_keys
from adapters.vtk.reading.cells import cell_array
from openfoam_io import Faces


def surface_of(grid: Any) -> tuple[Faces, np.ndarray]:
    """Rank-local: the outer polygons of a grid, and the cell of each."""
    bare = grid.copy(deep=False)
    bare.clear_data()
    bare.cell_data["cell"] = np.arange(grid.n_cells)
    extraction = vtkGeometryFilter()
    extraction.SetInputData(bare)
    extraction.Update()
    surface = pyvista.wrap(extraction.GetOutput())
    polygons = cell_array(np.array(surface.points, float), surface.GetPolys())
    first = surface.GetNumberOfVerts() + surface.GetNumberOfLines()
    return polygons, np.array(surface.cell_data["cell"][first : first + len(polygons)])


def extruded_edges(polygons: Faces, cells: np.ndarray, axis: int) -> tuple[Faces, np.ndarray]:
    """The boundary edges of polygons in a plane, extruded along `axis` into outward faces.

    `cells` gives the cell of each polygon. The owner cell of each new face is returned with it.
    """
    face, following = polygons.corners()
    keys = point_keys(polygons.points)[polygons.vertices]
    corners = np.flatnonzero(occurrences(keys + keys[following]) == 1)
    ends = polygons.vertices[np.stack([corners, following[corners]], axis=1)]
    clockwise = polygons.geometry[1][face[corners], axis] < 0
    ends[clockwise] = ends[clockwise, ::-1]
    points = polygons.points[np.c_[ends, ends[:, ::-1]]]
    points[:, 2:, axis] += 1
    vertices = np.arange(4 * len(ends), dtype=np.int32)
    offsets = 4 * np.arange(len(ends) + 1, dtype=np.int32)
    return Faces(points.reshape(-1, 3), offsets, vertices), cells[face[corners]]


def outer_boundary(faces: Faces, cells: np.ndarray, ranks: Ranks) -> tuple[Faces, np.ndarray]:
    """Collective: the faces and their owner `cells`, without those between two pieces."""
    keys = face_keys(faces)
    # Equal keys meet on one rank, so that none holds them all.
    rows = np.arange(len(keys), dtype=np.uint64)
    labelled = np.column_stack([keys, np.full_like(keys, ranks.rank), rows])
    met = ranks.route(labelled, (keys >> 32).astype(int) % ranks.size)
    single = met[occurrences(met[:, 0]) == 1, 1:].astype(int)
    once = np.sort(ranks.route(single[:, 1], single[:, 0]))
    return faces.select(once), cells[once]


def as_patches(faces: Faces, cells: np.ndarray, flat_axis: int | None) -> list[Boundary]:
    """The outer faces, whose owners are `cells`, as a wall named "boundary".

    The front and back of a 2-D mesh become an empty patch named "sides".
    """
    across = np.abs(faces.geometry[1][:, flat_axis]) if flat_axis is not None else 0
    is_side = across > 0.999 * faces.areas
    wall = Boundary("boundary", "wall", faces.select(np.flatnonzero(~is_side)), cells[~is_side])
    sides = Boundary("sides", "empty", faces.select(np.flatnonzero(is_side)), cells[is_side])
    return [wall] if flat_axis is None else [wall, sides]
