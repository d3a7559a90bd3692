"""A VTK file, a meshio file or a PyVista mesh as this rank's cells."""

from __future__ import annotations

import copy
import math
import os
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from adapters.case import Boundary, Case, Conditions, without_statistics
from adapters.files import case_name
from adapters.geometry import POLYHEDRON, Grid, flipped, from_vtk_order, sum_by_group
from adapters.parallel import Ranks, cell_numbers, ranges_of_rank
from adapters.vtk.reading import boundary, field_data, formats, measures
from adapters.vtk.reading.cells import ALSO_ON_POINTS, data_cells, joined, plain_grid
from adapters.vtk.reading.points import PointCase
from adapters.vtk.reading.sources import time_steps
from adapters.vtk.writing.step import MISSING, PREDICTED, STEADY
from openfoam_io import Faces, InputError, Time, unit_vectors
from openfoam_io.fields.field import MESH_FIELDS

_ID_ARRAYS = ("cell_id", "cellID", "GlobalCellIds", "GlobalIds")
_TRANSIENT_FROM = 11


class MeshCase(Case):
    """A mesh file or a PyVista mesh, as `open_case` makes it. `Case` describes the methods.

    Point data are averaged over each cell; `on_points` gives them as they are. Ghost cells are left
    out. The `volumes` of a surface mesh are its areas.
    """

    has_setup = False
    _follows_winding = False

    def __init__(
        self,
        source: Any,
        ranks: Ranks,
        time: float | str | None,
        given: dict[str, float],
        region: str | None = None,
    ) -> None:
        self.source, self.ranks, self.supplied, self._region = source, ranks, given, region
        self._in_memory = in_memory = not isinstance(source, str | os.PathLike)
        if in_memory and not hasattr(source, "field_data"):
            raise InputError("case", f"is a {type(source).__name__}, not a path or a PyVista mesh")
        self.path = Path("mesh" if in_memory else source)
        self.name = "mesh" if in_memory else case_name(self.path)
        self._files = {Time("0"): [self.path]} if in_memory else ranks.on_root(self._list_files)
        self.times = list(self._files)
        self.mesh_time = self.find_time(time)
        self.partitions = len(self._files[self.mesh_time])
        self.description = f"{self.partitions} mesh {'piece' if self.partitions == 1 else 'pieces'}"

        self._pieces = self._read(self.mesh_time)
        self._shapes: dict[Time, dict[str, tuple[int, ...]]] = {}
        self._latest_read = self.mesh_time, self._pieces
        self.centres = joined([p.cell_centers(vertex=False).points for p in self._pieces], (3,))
        self.volumes = joined([measures.sizes(piece) for piece in self._pieces], ())
        if any(POLYHEDRON in piece.celltypes for piece in self._pieces):
            closed, centres, volumes = measures.polyhedra(self.grid)
            self.centres[closed], self.volumes[closed] = centres, volumes
        if self.cell_count == 0:
            raise InputError(self.path, "has no cells")
        named = next((n for n in _ID_ARRAYS if all(n in p.cell_data for p in self._pieces)), None)
        recorded = joined([p.cell_data[named] for p in self._pieces], ()) if named else None
        self.cell_ids = cell_numbers(recorded, len(self.volumes), ranks)

        self._dimension = self._highest_dimension(self._pieces)
        self.flat_axis = measures.flat_axis(self.points, self.bounds, self._dimension == 3, ranks)
        if self._dimension == 2 and self.flat_axis is None:
            self.normals = self._normals(measures.outward_signs_across(self._surface[0], ranks))
        # A copy from before the patches are made, which depend on the direction of the faces.
        self._unoriented = copy.copy(self)

    def as_wound(self) -> MeshCase:
        """Rank-local: the case with its faces as the file winds them, as older models saw it."""
        case = copy.copy(self._unoriented)
        case._unoriented, case.supplied, case._follows_winding = (
            self._unoriented,
            self.supplied,
            True,
        )
        if self.normals is not None:
            case.normals = self._normals(np.ones(len(self._surface[0])))
        return case

    @cached_property
    def patches(self) -> list[Boundary]:
        faces, cells = self._surface
        if self._dimension == 2 and self.flat_axis is not None:
            faces, cells = boundary.extruded_edges(faces, cells, self.flat_axis)
        elif self._dimension < 3:
            return []
        elif not self._follows_winding:
            # The faces of a mirrored or left-handed cell come out pointing into it.
            centres, areas = faces.geometry
            faces = flipped(faces, np.sum(areas * (centres - self.centres[cells]), axis=1))
        faces, cells = boundary.outer_boundary(faces, cells, self.ranks)
        return boundary.as_patches(faces, cells, self.flat_axis)

    @cached_property
    def grid(self) -> Grid:
        return Grid.join([plain_grid(piece) for piece in self._pieces])

    @property
    def polygons(self) -> tuple[Faces, np.ndarray] | None:
        return self._surface if self._dimension == 2 else None

    def at(self, time: float | str) -> MeshCase:
        with self.ranks.together():
            pieces = self._at(time)
            same = len(pieces) == len(self._pieces) and all(
                one.n_cells == other.n_cells and np.array_equal(one.points, other.points)
                for one, other in zip(pieces, self._pieces, strict=True)
            )
            if all(self.ranks.gather_all(same)):
                return self
            return MeshCase(self.source, self.ranks, time, self.supplied, self._region)

    def field_names(self, time: float | str | None = None) -> list[str]:
        return sorted(self._row_shapes(time))

    def field(self, name: str, time: float | str | None = None) -> np.ndarray:
        with self.ranks.together():
            shapes = self._row_shapes(time)
            if name not in shapes:
                names = ", ".join(sorted(shapes)) or "none"
                raise InputError(self.path, f"has no field {name}; it has {names}")
            values = joined([piece.cell_data[name] for piece in self._at(time)], shapes[name])
            if len(values) != len(self.volumes):
                cause = f"has another mesh at time {time}; open the case at that time"
                raise InputError(self.path, cause)
            return from_vtk_order(values)

    def point_fields(self, time: float | str | None = None) -> dict[str, bool]:
        names = self.field_names(time)
        here = [set(piece.point_data) for piece in self._at(time)]
        pieces = [arrays for part in self.ranks.gather_all(here) for arrays in part]
        stored = (n for n in names if all({n, ALSO_ON_POINTS + n} & arrays for arrays in pieces))
        return {name: all(name in arrays for arrays in pieces) for name in stored}

    def on_points(self) -> PointCase:
        with self.ranks.together():
            return PointCase(self, self._at, self.mesh_time)

    def dimensions(self, name: str, time: float | str | None = None) -> None:
        return None

    def patch_values(
        self, name: str, values: np.ndarray, time: float | str | None, predicted: bool
    ) -> dict[str, np.ndarray]:
        return {patch.name: values[patch.cells] for patch in self.patches}

    def result_times(self, until: float = math.inf, most: int | None = None) -> list[Time]:
        """Without time 0 of a longer series, which holds a solver's initial guess."""
        times = [t for t in self.times if t <= until and (t != 0 or len(self.times) == 1)]
        return times[-most:] if most else times

    def is_transient(self) -> bool:
        is_long = len(self.result_times()) >= _TRANSIENT_FROM
        return is_long and STEADY not in self._field_data(self.mesh_time)

    def holds_prediction(self, time: float | str) -> bool:
        return bool(np.any(self._field_data(time).get(PREDICTED, 0)))

    def solved_fields(self, time: float | str) -> list[str]:
        """Fields of floating-point numbers, since whole ones are labels."""
        names = self.field_names(time)
        labels = [n for p in self._at(time) for n in names if p.cell_data[n].dtype.kind != "f"]
        left_out = MESH_FIELDS.union(*self.ranks.gather_all(labels), ["Normals"])
        self.refuse_prediction(time)
        names = [name for name in names if name not in left_out]
        return without_statistics(names) if self.averaged_fields(time) else names

    def setup_time(self, fields: list[str]) -> Time:
        return self.mesh_time

    def conditions(self, fields: list[str], time: float | str | None = None) -> Conditions:
        with self.ranks.together():
            arrays = self._field_data(self.mesh_time if time is None else time)
            return field_data.conditions_in(arrays, self.supplied, self.path)

    def _field_data(self, time: float | str) -> dict[str, np.ndarray]:
        return field_data.short_arrays(self._at(time), self.ranks)

    def _row_shapes(self, time: float | str | None) -> dict[str, tuple[int, ...]]:
        """Collective: the fields that every piece has, with the shape of a row of each."""
        with self.ranks.together():
            if (time := self.find_time(time)) not in self._shapes:
                here = [_field_shapes(piece) for piece in self._at(time)]
                each = [set(x.items()) for part in self.ranks.gather_all(here) for x in part]
                self._shapes[time] = dict(set.intersection(*each))
            return self._shapes[time]

    def _list_files(self) -> dict[Time, list[Path]]:
        times = formats.stored_times(self.path) or []
        steps = {Time(repr(time).removesuffix(".0")): [self.path] for time in times}
        steps = steps or time_steps(self.path)
        if self._region is not None:
            # foamToVTK puts each region's files in a folder of the region's name.
            for time, files in steps.items():
                steps[time] = [file for file in files if self._region in file.parts[-3:-1]]
            if times or not all(steps.values()):
                raise InputError(self.path, f"has no region {self._region}")
        return steps

    def _at(self, time: float | str | None) -> list[Any]:
        if (stored := self.find_time(time)) == self.mesh_time:
            return self._pieces
        if stored != self._latest_read[0]:
            self._latest_read = stored, self._read(stored)
        return self._latest_read[1]

    def _read(self, time: Time) -> list[Any]:
        """Collective: this rank's pieces. Ranks that share a file each read it and keep a part."""
        files, pieces = self._files[time], []
        # The files of an index each hold one time.
        step = self.times.index(time) if files == [self.path] else 0
        for cell_range in ranges_of_rank(self.ranks.rank, self.ranks.size, len(files)):
            path = files[cell_range.partition]
            mesh = self.source if self._in_memory else formats.read_mesh(path, step)
            if (piece := data_cells(mesh, path, cell_range)).n_cells:
                pieces.append(piece)
        # Beside a volume mesh, surfaces are its patches and not further cells.
        highest = self._highest_dimension(pieces)
        return [piece for piece in pieces if measures.dimension(piece) == highest]

    def _highest_dimension(self, pieces: list[Any]) -> int:
        return max(self.ranks.gather_all(max(map(measures.dimension, pieces), default=0)))

    def _normals(self, signs: np.ndarray) -> np.ndarray:
        polygons, cells = self._surface
        areas = polygons.geometry[1] * signs[:, None]
        return unit_vectors(sum_by_group(cells, areas, len(self.volumes)))

    @cached_property
    def _surface(self) -> tuple[Faces, np.ndarray]:
        """The outer polygons of this rank's pieces, and the owner cell of each."""
        parts = [boundary.surface_of(piece) for piece in self._pieces]
        starts = np.cumsum([0, *(piece.n_cells for piece in self._pieces)])
        cells = (owners + start for (_, owners), start in zip(parts, starts, strict=False))
        return Faces.join([faces for faces, _ in parts]), np.concatenate([np.empty(0, int), *cells])


def _field_shapes(piece: Any) -> dict[str, tuple[int, ...]]:
    """The row shape of each array of numbers on a piece's cells, without VTK's bookkeeping."""
    shapes = {}
    for name, values in piece.cell_data.items():
        is_field = values.dtype.kind in "fiub" and name not in _ID_ARRAYS and name[:3] != "vtk"
        if is_field and not np.any(piece.field_data.get(MISSING + name)):
            shapes[name] = values.shape[1:]
    return shapes
