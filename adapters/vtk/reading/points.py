"""A mesh file as this rank's points, for fields that are stored on the points."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from adapters.case import Boundary, Case, Conditions, PointRows
from adapters.geometry import Grid, from_vtk_order, sum_by_group
from adapters.parallel import SharedPoints, point_keys
from adapters.vtk.reading.cells import ALSO_ON_POINTS, ORIGIN, POINT_IDS, joined
from openfoam_io import Faces, InputError, Time, unit_vectors


class PointCase(PointRows):
    """The points of the mesh file `cells`, whose pieces at a time `pieces_at` gives.

    A field that the file has only on the cells is averaged around each point, so that it can serve
    as an input. It is never taken for a result.
    """

    has_setup = False

    def __init__(self, cells: Case, pieces_at: Callable[[Any], list[Any]], time: Time) -> None:
        self.cells, self._pieces_at = cells, pieces_at
        self.ranks, self.supplied, self.flat_axis = cells.ranks, cells.supplied, cells.flat_axis
        self.path, self.name, self.times = cells.path, cells.name, cells.times
        self.partitions, self.description = cells.partitions, cells.description

        pieces = pieces_at(time)
        files, blocks, in_file = joined([p.point_data[ORIGIN] for p in pieces], (3,), np.int64).T
        blocks, numbers = blocks + (files << 32), in_file + (files << 32)
        recorded = None
        for name in POINT_IDS:
            if all(self.ranks.gather_all(all(name in piece.point_data for piece in pieces))):
                recorded = joined([p.point_data[name] for p in pieces], (), np.int64)
        self._shared = shared = SharedPoints(self.points, numbers, blocks, recorded, self.ranks)
        self.cell_ids, self.point_ids = shared.ids, in_file[shared.owned]
        self.centres = self.points[shared.owned]
        self.volumes = self._lumped(np.ones(len(cells.volumes)))
        if cells.normals is not None:
            self.normals = unit_vectors(self._lumped(cells.normals))

    @property
    def grid(self) -> Grid:
        return self.cells.grid

    def at_corners(self, values: np.ndarray) -> np.ndarray:
        return self._shared.spread(values)

    def from_cells(self, values: np.ndarray) -> np.ndarray:
        return (self._lumped(values).T / np.maximum(self.volumes, 1e-300)).T

    @cached_property
    def patches(self) -> list[Boundary]:
        """Only the wall, since every point of a 2-D mesh lies on its front or back."""
        on_wall = np.flatnonzero(self._wall_normals[:, 3])
        return [Boundary(wall.name, wall.type, wall.faces, on_wall) for wall in self._cell_walls]

    @cached_property
    def inner_centres(self) -> np.ndarray:
        """Points on a wall move as far as the nearest cell centre is from it, so stay nearest."""
        least = math.inf
        for wall in self._cell_walls:
            centres, areas = wall.faces.geometry
            offsets = centres - self.cells.centres[wall.cells]
            heights = np.abs(np.sum(offsets * unit_vectors(areas), axis=1))
            least = heights[heights > 0].min(initial=least)
        least = min(self.ranks.gather_all(float(least)))
        outward = unit_vectors(self._wall_normals[:, :3])
        return self.centres - least * outward if least < math.inf else self.centres

    def at(self, time: float | str) -> Case:
        cells = self.cells.at(time)
        return self if cells is self.cells else cells.with_conditions(self.supplied).on_points()

    def field_names(self, time: float | str | None = None) -> list[str]:
        return self.cells.field_names(time)

    def point_fields(self, time: float | str | None = None) -> dict[str, bool]:
        return self.cells.point_fields(time)

    def field(self, name: str, time: float | str | None = None) -> np.ndarray:
        with self.ranks.together():
            # This also refuses a missing field, and a time that has another mesh.
            on_cells = self.cells.field(name, time)
            if name not in self.point_fields(time):
                return self.from_cells(on_cells)
            arrays = [piece.point_data for piece in self._pieces_at(time)]
            parts = [data[name if name in data else ALSO_ON_POINTS + name] for data in arrays]
            values = joined(parts, on_cells.shape[1:])
            if len(values) != len(self.points):
                cause = f"has other points at time {time}; open the case at that time"
                raise InputError(self.path, cause)
            return from_vtk_order(values[self._shared.owned])

    def finite_fields(self, names: list[str], time: float | str) -> dict[str, np.ndarray]:
        on_cells = set(self.field_names(time)).difference(self.point_fields(time))
        if name := next((name for name in names if name in on_cells), None):
            cause = f"has {name} on its cells, but the model has it on the points"
            raise InputError(self.path, f"{cause}; give files that have it as point data")
        return super().finite_fields(names, time)

    def dimensions(self, name: str, time: float | str | None = None) -> None:
        return None

    def patch_values(
        self, name: str, values: np.ndarray, time: float | str | None, predicted: bool
    ) -> dict[str, np.ndarray]:
        """Nothing, since the points on the boundary already hold its values."""
        return {}

    def result_times(self, until: float = math.inf, most: int | None = None) -> list[Time]:
        return self.cells.result_times(until, most)

    def holds_prediction(self, time: float | str) -> bool:
        return self.cells.holds_prediction(time)

    def is_transient(self) -> bool:
        return self.cells.is_transient()

    def solved_fields(self, time: float | str) -> list[str]:
        return self.cells.solved_fields(time)

    def setup_time(self, fields: list[str]) -> Time:
        return self.cells.setup_time(fields)

    def conditions(self, fields: list[str], time: float | str | None = None) -> Conditions:
        return self.cells.with_conditions(self.supplied).conditions(fields, time)

    def _lumped(self, values: np.ndarray) -> np.ndarray:
        """Collective: cell values times volumes, with each cell's split among its points."""
        corners = self.grid.cells
        counts = np.diff(corners.offsets)
        shares = np.repeat((values.T * self.cells.volumes / counts).T, counts, axis=0)
        return self._shared.total(sum_by_group(corners.vertices, shares, len(self.points)))

    @property
    def _cell_walls(self) -> list[Boundary]:
        return [patch for patch in self.cells.patches if patch.is_wall]

    @cached_property
    def _wall_normals(self) -> np.ndarray:
        """Collective: (rows, 4), the summed unit normals and the count of a point's wall faces."""
        # Patches number their points in their own way, so they are matched by position.
        walls = Faces.join([wall.faces for wall in self._cell_walls])
        places = np.concatenate([point_keys(self.points), point_keys(walls.points)])
        keys, place = np.unique(places, return_inverse=True)
        of_points, of_walls = np.split(place, [len(self.points)])
        normals = np.c_[unit_vectors(walls.geometry[1]), np.ones(len(walls))][walls.corners()[0]]
        sums = sum_by_group(of_walls[walls.vertices], normals, len(keys))
        # Each of this rank's copies of a point carries a part, so that a face counts once.
        return self._shared.total(sums[of_points] / np.bincount(of_points)[of_points, None])
