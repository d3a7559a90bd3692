"""An unstructured grid as VTK describes it, in plain arrays."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from openfoam_io import Faces

POLYHEDRON = 42
# Where each of VTK's xx yy zz xy yz xz stands among OpenFOAM's xx xy xz yy yz zz.
_VTK_SYMMETRIC = np.array([0, 3, 5, 1, 4, 2])


def to_vtk_order(values: np.ndarray) -> np.ndarray:
    return values[:, _VTK_SYMMETRIC] if values.shape[1:] == (6,) else values


def from_vtk_order(values: np.ndarray) -> np.ndarray:
    return values[:, np.argsort(_VTK_SYMMETRIC)] if values.shape[1:] == (6,) else values


@dataclass
class Grid:
    """`cells` lists each cell's points. `faces` lists the outward faces of the polyhedra among
    them, `face_counts` of each cell in turn."""

    cells: Faces
    types: np.ndarray
    faces: Faces
    face_counts: np.ndarray

    @property
    def points(self) -> np.ndarray:
        return self.cells.points

    @staticmethod
    def join(grids: list[Grid]) -> Grid:
        if len(grids) == 1:
            return grids[0]
        return Grid(
            Faces.join([grid.cells for grid in grids]),
            np.concatenate([grid.types for grid in grids]),
            Faces.join([grid.faces for grid in grids]),
            np.concatenate([grid.face_counts for grid in grids]),
        )
