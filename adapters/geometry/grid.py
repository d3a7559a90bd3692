"""An unstructured grid as VTK describes it, in plain arrays."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from openfoam_io import Faces

POLYHEDRON = 42
# Where each of VTK's xx yy zz xy yz xz stands among OpenFOAM's xx xy xz yy yz zz.
_VTK_SYMMETRIC = np.array([0, 3, 5, 1, 4, 2])


def to_vtk_order(values: np.ndarray) -> np.ndarray:
    """Symmetric tensors (rows, 6) from OpenFOAM's order to VTK's. Other shapes stay as they are."""
    return values[:, _VTK_SYMMETRIC] if values.shape[1:] == (6,) else values


def from_vtk_order(values: np.ndarray) -> np.ndarray:
    """The reverse of `to_vtk_order`."""
    return values[:, np.argsort(_VTK_SYMMETRIC)] if values.shape[1:] == (6,) else values


@dataclass
class Grid:
    """`cells` lists the points of each cell, and `types` gives its VTK cell type.

    `faces` lists the outward faces of the polyhedra: `face_counts` of them for each cell in turn.
    """

    cells: Faces
    types: np.ndarray
    faces: Faces
    face_counts: np.ndarray

    @property
    def points(self) -> np.ndarray:
        """The coordinates, as (points, 3)."""
        return self.cells.points

    @staticmethod
    def join(grids: list[Grid]) -> Grid:
        """The cells of all grids in turn. There may be none."""
        return Grid(
            Faces.join([grid.cells for grid in grids]),
            np.concatenate([np.empty(0, np.uint8), *(grid.types for grid in grids)]),
            Faces.join([grid.faces for grid in grids]),
            np.concatenate([np.empty(0, np.int32), *(grid.face_counts for grid in grids)]),
        )
