"""Polygons as triangles, by VTK's filters, which cope with concave ones. Rank-local."""

from collections.abc import Iterable

import numpy as np
import pyvista

from openfoam_io import Faces


def clipped_triangles(polygons: Faces, planes: Iterable[tuple[int, float, int]]) -> np.ndarray:
    """As (count, 3 corners, 3). A plane is an axis, a position, and the side to keep: 1 or -1."""
    cells = pyvista.CellArray.from_arrays(polygons.offsets, polygons.vertices, deep=True)
    mesh = pyvista.PolyData(polygons.points, faces=cells).triangulate()
    for axis, position, side in planes:
        if mesh.n_cells and (heights := side * (mesh.points[:, axis] - position)).min() < 0:
            mesh["height"] = heights
            mesh = mesh.clip_scalar(scalars="height", invert=False).triangulate()
    return np.array(mesh.points, float)[mesh.regular_faces] if mesh.n_cells else np.empty((0, 3, 3))
