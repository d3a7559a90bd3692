"""This rank's cells and patches, whichever files they come from."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from types import MappingProxyType

import numpy as np

from adapters.geometry import DistanceField, Grid, triangles
from adapters.parallel import Ranks
from openfoam_io import OPENING_TYPES, WALL_TYPES, Faces


@dataclass
class Boundary:
    """This rank's faces of one patch, with normals pointing out of the cells in `cells`."""

    name: str
    type: str
    faces: Faces
    cells: np.ndarray

    @property
    def is_wall(self) -> bool:
        return self.type in WALL_TYPES

    @property
    def is_opening(self) -> bool:
        return self.type in OPENING_TYPES


class RankMesh(ABC):
    """This rank's part of a mesh. Methods and properties are collective; rows are its cells.

    `centres` are (cells, 3) in m, and `volumes` in m3. `cell_ids` number the cells over all ranks.
    """

    ranks: Ranks
    cell_ids: np.ndarray
    centres: np.ndarray
    volumes: np.ndarray
    # The axis across a 2-D mesh, and the unit normals of a mesh that is a curved surface.
    flat_axis: int | None = None
    normals: np.ndarray | None = None
    # What a model has made of its input fields, on its own copy of the case.
    input_features: Mapping[str, np.ndarray] = MappingProxyType({})

    @property
    @abstractmethod
    def patches(self) -> list[Boundary]:
        """The same patches on every rank; those between partitions are left out."""

    @property
    @abstractmethod
    def grid(self) -> Grid:
        """This rank's cells in VTK's terms."""

    @property
    def zones(self) -> dict[str, np.ndarray]:
        """Rank-local: for each cell zone, whether each cell lies in it."""
        return {}

    @property
    def inner_centres(self) -> np.ndarray:
        """The `centres`, with any that lie on a wall moved a little way into the mesh."""
        return self.centres

    def gather_faces(self, types: Collection[str]) -> Faces:
        """The faces of all ranks on the patches of these types."""
        patches = [patch for patch in self.patches if patch.type in types]
        return Faces.join(self.ranks.gather_all(Faces.join([patch.faces for patch in patches])))

    @cached_property
    def walls(self) -> Faces:
        """The wall faces of all ranks."""
        return self.gather_faces(WALL_TYPES)

    @cached_property
    def to_walls(self) -> DistanceField | None:
        """What measures distances to the walls, or None where there are none."""
        return self.distance_to(triangles(self.walls))

    def distance_to(self, shapes: np.ndarray) -> DistanceField | None:
        """Rank-local: what measures distances to triangles or edges, or None if there are none.

        In a 2-D case they are measured within its plane.
        """
        return DistanceField(shapes, self.axes) if len(shapes) else None

    @cached_property
    def cell_count(self) -> int:
        """The number of cells on all ranks."""
        return sum(self.ranks.gather_all(len(self.volumes)))

    def volume_mean(self, scalars: np.ndarray) -> float:
        """The mean of cell values over all ranks, weighted by volume."""
        return float(np.divide(*self.ranks.sum([self.volumes @ scalars, self.volumes.sum()])))

    @cached_property
    def bounds(self) -> np.ndarray:
        """The lowest and the highest corner of the whole mesh."""
        points = self.points
        here = [points.min(axis=0, initial=np.inf), points.max(axis=0, initial=-np.inf)]
        corners = np.array(self.ranks.gather_all(here))
        return np.array([corners[:, 0].min(axis=0), corners[:, 1].max(axis=0)])

    @property
    def points(self) -> np.ndarray:
        """Rank-local: the corners of this rank's cells, as (points, 3) in m."""
        return self.grid.points

    @property
    def axes(self) -> list[int]:
        """The directions in which the mesh has more than one layer of cells."""
        return [axis for axis in range(3) if axis != self.flat_axis]
