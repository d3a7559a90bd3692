"""A case whose rows are the faces of a wall."""

from __future__ import annotations

import copy
import math
from abc import abstractmethod
from collections.abc import Mapping
from functools import cached_property
from typing import Any, Self

import numpy as np

from adapters.case import Boundary, Case, Conditions, Fields, Physics
from adapters.foam import Reference
from adapters.geometry import Grid
from adapters.surface.forces import Wall, surface_summary
from adapters.surface.names import WALL_FIELDS, name_among
from adapters.surface.panels import FacePanels, face_panels
from adapters.surface.setup import SurfaceSetup
from openfoam_io import Faces, InputError, Time, unit_vectors

_TRIANGLE, _POLYGON = 5, 7


class SurfaceCase(Case):
    """What `surface_of` gives for the case `source`. Wherever `Case` speaks of cells, read faces.

    `faces` are this rank's, wound as OpenFOAM winds them: their area vectors point out of the
    fluid. `normals` point into it, and `volumes` are the areas. A rank may have no faces.
    """

    normals: np.ndarray

    def __init__(self, source: Case, setup: SurfaceSetup, faces: Faces, ids: np.ndarray) -> None:
        self.source, self.setup, self.faces, self.cell_ids = source, setup, faces, ids
        self.ranks, self.supplied, self.has_setup = source.ranks, source.supplied, source.has_setup
        self.path, self.name, self.times = source.path, source.name, source.times
        self.partitions, self.description = source.partitions, source.description
        self.centres, self.volumes = faces.geometry[0], faces.areas
        self.normals = -unit_vectors(faces.geometry[1])
        # Stands in for the conditions that the source does not have.
        self.assumed = Conditions()

    @property
    def patches(self) -> list[Boundary]:
        return []

    @cached_property
    def grid(self) -> Grid:
        types = np.where(np.diff(self.faces.offsets) == 3, _TRIANGLE, _POLYGON).astype(np.uint8)
        return Grid(self.faces, types, Faces.join([]), np.zeros(len(types), np.int32))

    @property
    def size(self) -> float:
        """The diagonal of the surface's bounding box in m, within the plane of a 2-D case."""
        return float(np.linalg.norm(np.ptp(self.bounds, axis=0)[self.axes]))

    @property
    def resolution(self) -> float:
        """In m: the size that the training faces would have on this surface."""
        return self.setup.face_size * self.size

    @cached_property
    def panels(self) -> FacePanels:
        """The faces, with those that are larger than the `resolution` cut into pieces."""
        span = 1 if self.flat_axis is None else np.ptp(self.bounds[:, self.flat_axis])
        return face_panels(self.faces, self.resolution, self.flat_axis, span)

    @property
    def physics(self) -> SurfacePhysics:
        return SurfacePhysics(self)

    @property
    @abstractmethod
    def inflow(self) -> np.ndarray:
        """The oncoming velocity in m/s, or 0 where it is unknown."""

    @property
    @abstractmethod
    def is_kinematic(self) -> bool:
        """Whether the pressure and the shear stress are divided by the density."""

    @abstractmethod
    def reference(self, given: Mapping[str, Any]) -> Reference:
        """The `given` keywords, completed at least by the patches, the density and the level."""

    @abstractmethod
    def on_patches(self, names: list[str]) -> dict[str, np.ndarray]:
        """Rank-local: a mask of the rows for each of the `patches` of a `reference`."""

    def assuming(self, conditions: Conditions) -> Self:
        """Rank-local: the same faces, with these `assumed` conditions."""
        other = copy.copy(self)
        other.assumed = conditions
        return other

    def with_conditions(self, given: Mapping[str, float]) -> Self:
        other = copy.copy(self)
        other.source = self.source.with_conditions(given)
        other.supplied = other.source.supplied
        return other

    def conditions(self, fields: list[str], time: float | str | None = None) -> Conditions:
        conditions = self.source.conditions(fields, time)
        conditions.fill(self.assumed)
        return conditions

    def patch_values(
        self, name: str, values: np.ndarray, time: float | str | None, predicted: bool
    ) -> dict[str, np.ndarray]:
        return {}

    def solved_time(self, time: float | str | None = None) -> Time:
        return self.source.solved_time(time)

    def result_times(self, until: float = math.inf, most: int | None = None) -> list[Time]:
        return self.source.result_times(until, most)

    def holds_prediction(self, time: float | str) -> bool:
        return self.source.holds_prediction(time)

    def is_transient(self) -> bool:
        return self.source.is_transient()


class SurfacePhysics(Physics):
    """`Physics` documents the methods."""

    def __init__(self, case: SurfaceCase) -> None:
        super().__init__(case.path, case.ranks)
        self.case = case

    def summary(
        self, fields: Fields, time: Time, reference: Mapping[str, Any], solved: bool = False
    ) -> dict[str, Any]:
        case = self.case
        if solved and not any(name_among(quantity, fields) for quantity in WALL_FIELDS):
            cause = "has no wall pressure or shear stress, such as p and wallShearStress or pMean"
            raise InputError(self.path, f"{cause}; a surface model can predict them")
        completed = case.reference({n: x for n, x in reference.items() if x is not None})
        parts = case.on_patches(list(completed.patches or []))
        wall = case.faces, parts, case.axes, case.inflow, case.is_kinematic
        return surface_summary(Wall(*wall), fields, completed, case.ranks)
