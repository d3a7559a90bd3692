"""How the velocity and the pressure on the boundary follow from the cells beside it."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np

from adapters.fv.mesh import FvMesh


class Kind(IntEnum):
    """The boundary conditions that can be applied here, named after OpenFOAM's."""

    UNKNOWN = 0
    FIXED_VALUE = 1
    ZERO_GRADIENT = 2
    SLIP = 3
    INLET_OUTLET = 4
    PRESSURE_INLET_OUTLET = 5
    FREESTREAM = 6
    TOTAL_PRESSURE = 7
    MRF_WALL = 8


@dataclass(frozen=True)
class BoundaryConditions:
    """One field's conditions. Arrays have a row for each boundary face of `mesh`."""

    mesh: FvMesh
    kinds: np.ndarray
    # The value that the condition names, such as `value`, `inletValue` or `p0`.
    ref_values: np.ndarray
    # Faces whose value does not follow from the pressure, even if their kind is unknown.
    prescribed: np.ndarray

    def are(self, *kinds: Kind) -> np.ndarray:
        """Which faces are of one of these kinds."""
        return np.isin(range(len(Kind)), kinds)[self.kinds]


class VelocityConditions(BoundaryConditions):
    """The conditions of `U`, whose `ref_values` are (faces, 3) in m/s."""

    @cached_property
    def sets_flux(self) -> np.ndarray:
        """The faces whose flux the velocity sets, and not the pressure."""
        return self.are(Kind.FIXED_VALUE, Kind.SLIP, Kind.MRF_WALL) | self.mesh.is_wall

    @cached_property
    def _masks(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        slip = self.are(Kind.SLIP) | self.mesh.is_wall & self.are(Kind.UNKNOWN)
        wedge = np.flatnonzero(self.mesh.on_types(["wedge"]))
        return self.are(Kind.FIXED_VALUE, Kind.MRF_WALL), slip, wedge

    def apply(self, velocity: np.ndarray) -> np.ndarray:
        """Set the boundary rows in place.

        Returns OpenFOAM's valueFraction for each face: 1 for a fixed value, 0 for zero gradient.
        """
        normals, inside = self.mesh.boundary_normals, velocity[self.mesh.boundary_cells]
        fixed, slip, wedge = self._masks
        outward = np.einsum("ij,ij->i", inside, normals)
        fraction = (fixed | (self.kinds == Kind.INLET_OUTLET) & (outward < 0)).astype(float)
        far = np.flatnonzero(self.kinds == Kind.FREESTREAM)
        on_face = freestream = self.ref_values[far]
        # The fraction follows the direction of the value that it gives.
        for _ in range(2 if len(far) else 0):
            fraction[far] = (1 - _cosine(on_face, normals[far])) / 2
            on_face = inside[far] + fraction[far, None] * (freestream - inside[far])
        values = inside + fraction[:, None] * (self.ref_values - inside)
        values -= (slip * outward)[:, None] * normals
        if len(wedge):
            values[wedge] = onto_wedge(inside[wedge], normals[wedge])
        entering = np.flatnonzero((self.kinds == Kind.PRESSURE_INLET_OUTLET) & (outward < 0))
        values[entering] = outward[entering, None] * normals[entering]
        velocity[self.mesh.boundary_rows] = values
        return fraction


class PressureConditions(BoundaryConditions):
    """The conditions of a kinematic pressure, whose `ref_values` are (faces,) in m2/s2."""

    def apply(self, pressure: np.ndarray, velocity: np.ndarray) -> np.ndarray:
        """Set a kinematic pressure's boundary rows in place. Returns each face's valueFraction."""
        rows, normals = self.mesh.boundary_rows, self.mesh.boundary_normals
        inside, on_face = pressure[self.mesh.boundary_cells], velocity[rows]
        fraction = self.are(Kind.FIXED_VALUE, Kind.TOTAL_PRESSURE).astype(float)
        far = np.flatnonzero(self.kinds == Kind.FREESTREAM)
        fraction[far] = (1 + _cosine(on_face[far], normals[far])) / 2
        total = np.flatnonzero(self.kinds == Kind.TOTAL_PRESSURE)
        entering = total[_cosine(on_face[total], normals[total]) < 0]
        static = self.ref_values.copy()
        static[entering] -= np.sum(on_face[entering] ** 2, axis=1) / 2
        pressure[rows] = inside + fraction * (static - inside)
        return fraction


def _cosine(vectors: np.ndarray, normals: np.ndarray) -> np.ndarray:
    return np.sum(vectors * normals, axis=1) / (np.linalg.norm(vectors, axis=1) + 1e-300)


def onto_wedge(vectors: np.ndarray, normals: np.ndarray) -> np.ndarray:
    """Cells' vectors, turned about the axis from the wedge's middle plane to one of its sides."""
    middle = np.where(np.abs(normals) > 0.5, np.sign(normals), 0)
    turn, cosine = np.cross(middle, normals), np.sum(middle * normals, axis=1, keepdims=True)
    across = np.cross(turn, vectors)
    return vectors + across + np.cross(turn, across) / (1 + cosine)
