"""A VTK file, a meshio file or a PyVista mesh as this rank's cells."""

from __future__ import annotations

import copy
import math
import os
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from adapters.case.case import Case
from adapters.case.conditions import Conditions
from adapters.case.mesh import Boundary
from adapters.files.names import case_name
from adapters.geometry.grid import POLYHEDRON, Grid, from_vtk_order
from adapters.geometry.orientation import turned
from adapters.parallel.partitioning import cell_numbers, ranges_of_rank
from adapters.parallel.ranks import Ranks
from adapters.vtk.reading import field_data, formats, measures, outside
from adapters.vtk.reading.cells import data_cells, plain_grid, some_cells
from adapters.vtk.reading.sources import regions_only, time_steps
from adapters.vtk.writing.step import MISSING, PREDICTED, STEADY
from openfoam_io import Faces, InputError, Time
from openfoam_io.fields.field import MESH_FIELDS

_ID_ARRAYS = ("cell_id", "cellID", "GlobalCellIds", "GlobalIds")
_TRANSIENT_FROM = 11


class MeshCase(Case):
    """Made by `open_case`. Point data are averaged over each cell, and ghost cells are left out.

    Of a surface mesh, `volumes` are the areas.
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
        self.source, self.ranks, self._given, self._region = source, ranks, given, region
        in_memory = not isinstance(source, str | os.PathLike)
        if in_memory and not hasattr(source, "field_data"):
            raise InputError("case", f"is a {type(source).__name__}, not a path or a PyVista mesh")
        self.path = Path("mesh" if in_memory else source)
        self.name = "mesh" if in_memory else case_name(self.path)
        self._files = {Time("0"): [self.path]} if in_memory else ranks.on_root(self._list_files)
        self.times = list(self._files)
        self.mesh_time = self.find_time(time)
        self.partitions = len(self._files[self.mesh_time])
        self.description = f"{self.partitions} mesh piece{'s' * (self.partitions > 1)}"

        self._pieces = self._read(self.mesh_time)
        self._latest_read = self.mesh_time, self._pieces
        self.centres = _join([p.cell_centers(vertex=False).points for p in self._pieces], (3,))
        self.volumes = _join([measures.sizes(piece) for piece in self._pieces], ())
        if any(POLYHEDRON in piece.celltypes for piece in self._pieces):
            closed, centres, volumes = measures.polyhedra(self.grid)
            self.centres[closed], self.volumes[closed] = centres, volumes
        if self.cell_count == 0:
            raise InputError(self.path, "has no cells")
        named = next((n for n in _ID_ARRAYS if all(n in p.cell_data for p in self._pieces)), None)
        recorded = _join([p.cell_data[named] for p in self._pieces], ()) if named else None
        self.cell_ids = cell_numbers(recorded, len(self.volumes), ranks)

        self._dimension = max(
            ranks.gather_all(max(map(measures.dimension, self._pieces), default=0))
        )
        self.flat_axis = measures.flat_axis(self.points, self.bounds, self._dimension == 3, ranks)
        if self._dimension == 2 and self.flat_axis is None:
            self.normals = self._normals(measures.outward_signs_across(self._surface[0], ranks))

    def as_wound(self) -> MeshCase:
        """Rank-local: the case with its faces as the file winds them, as older models saw it."""
        case = copy.copy(self)
        for cached in ("patches", "walls", "to_walls"):
            vars(case).pop(cached, None)
        case._follows_winding = True
        if self.normals is not None:
            case.normals = self._normals(np.ones(len(self._surface[0])))
        return case

    @cached_property
    def patches(self) -> list[Boundary]:
        faces, cells = self._surface
        if self._dimension == 2 and self.flat_axis is not None:
            faces, cells = outside.rim(faces, cells, self.flat_axis)
        elif self._dimension < 3:
            return []
        elif not self._follows_winding:
            # The faces of a mirrored or left-handed cell come out pointing into it.
            centres, areas = faces.geometry
            faces = turned(faces, np.sum(areas * (centres - self.centres[cells]), axis=1))
        return outside.as_patches(*outside.outer_boundary(faces, cells, self.ranks), self.flat_axis)

    @cached_property
    def grid(self) -> Grid:
        return Grid.join([plain_grid(piece) for piece in self._pieces or [None]])

    def at(self, time: float | str) -> MeshCase:
        with self.ranks.together():
            pieces = self._at(time)
            same = len(pieces) == len(self._pieces) and all(
                one.n_cells == other.n_cells and np.array_equal(one.points, other.points)
                for one, other in zip(pieces, self._pieces, strict=True)
            )
            if all(self.ranks.gather_all(same)):
                return self
            return MeshCase(self.source, self.ranks, time, self._given, self._region)

    def field_names(self, time: float | str | None = None) -> list[str]:
        return sorted(self._row_shapes(time))

    def field(self, name: str, time: float | str | None = None) -> np.ndarray:
        with self.ranks.together():
            shapes = self._row_shapes(time)
            if name not in shapes:
                raise InputError(
                    self.path, f"has no field {name}; it has {', '.join(shapes) or 'none'}"
                )
            values = _join([piece.cell_data[name] for piece in self._at(time)], shapes[name])
            if len(values) != len(self.volumes):
                raise InputError(
                    self.path, f"has another mesh at time {time}; open it at that time"
                )
            return from_vtk_order(values)

    def dimensions(self, name: str, time: float | str | None = None) -> None:
        return None

    def patch_values(
        self, name: str, values: np.ndarray, time: float | str | None, predicted: bool
    ) -> dict[str, np.ndarray]:
        return {patch.name: values[patch.cells] for patch in self.patches}

    def _latest_results(self) -> Time:
        return self.times[-1]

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
        own = [n for p in self._at(time) for n in names if p.cell_data[n].dtype.kind != "f"]
        left_out = MESH_FIELDS.union(*self.ranks.gather_all(own), ["Normals"])
        self.refuse_prediction(time)
        return [name for name in names if name not in left_out]

    def setup_time(self, fields: list[str]) -> Time:
        return self.mesh_time

    def conditions(self, fields: list[str], time: float | str | None = None) -> Conditions:
        with self.ranks.together():
            arrays = self._field_data(self.mesh_time if time is None else time)
            return field_data.conditions_in(arrays, self._given, self.path)

    def _field_data(self, time: float | str) -> dict[str, np.ndarray]:
        return field_data.short_arrays(self._at(time), self.ranks)

    def _row_shapes(self, time: float | str | None) -> dict[str, tuple[int, ...]]:
        """The numeric arrays that every piece has."""
        with self.ranks.together():
            own = [
                {
                    name: values.shape[1:]
                    for name, values in piece.cell_data.items()
                    if values.dtype.kind in "fiu"
                    and not np.any(piece.field_data.get(MISSING + name))
                }
                for piece in self._at(time)
            ]
            first, *others = (shapes for part in self.ranks.gather_all(own) for shapes in part)
            return {
                name: shape
                for name, shape in first.items()
                if all(other.get(name) == shape for other in others)
                and not (name in _ID_ARRAYS or name.startswith("vtk"))
            }

    def _list_files(self) -> dict[Time, list[Path]]:
        if times := formats.stored_times(self.path):
            if self._region is not None:
                raise InputError(self.path, f"has no region {self._region}")
            return {Time(repr(time).removesuffix(".0")): [self.path] for time in times}
        steps = time_steps(self.path).items()
        return {time: regions_only(files, self._region, self.path) for time, files in steps}

    def _at(self, time: float | str | None) -> list[Any]:
        found = self.find_time(time)
        if found == self.mesh_time:
            return self._pieces
        if found != self._latest_read[0]:
            self._latest_read = found, self._read(found)
        return self._latest_read[1]

    def _read(self, time: Time) -> list[Any]:
        """Collective: this rank's share of the pieces. A shared one is read by each and cut."""
        files, pieces = self._files[time], []
        # The files of an index each hold one time.
        step = self.times.index(time) if files == [self.path] else 0
        for share in ranges_of_rank(self.ranks.rank, self.ranks.size, len(files)):
            path = files[share.partition]
            is_file = isinstance(self.source, str | os.PathLike)
            grid = data_cells(formats.read_mesh(path, step) if is_file else self.source, path)
            if cells := share.of(grid.n_cells):
                pieces.append(grid if share.is_whole else some_cells(grid, np.array(cells)))
        # Beside a volume mesh, surfaces are its patches and not further cells.
        highest = max(self.ranks.gather_all(max(map(measures.dimension, pieces), default=0)))
        return [piece for piece in pieces if measures.dimension(piece) == highest]

    def _normals(self, signs: np.ndarray) -> np.ndarray:
        polygons, cells = self._surface
        return measures.cell_normals(
            polygons.geometry[1] * signs[:, None], cells, len(self.volumes)
        )

    @cached_property
    def _surface(self) -> tuple[Faces, np.ndarray]:
        parts = [outside.surface_of(piece) for piece in self._pieces]
        starts = np.cumsum([0, *(piece.n_cells for piece in self._pieces)])
        cells = (own + start for (_, own), start in zip(parts, starts, strict=False))
        return Faces.join([faces for faces, _ in parts]), np.concatenate([np.empty(0, int), *cells])


def _join(arrays: list[Any], row_shape: tuple[int, ...]) -> np.ndarray:
    return np.concatenate([np.empty((0, *row_shape)), *map(np.asarray, arrays)], dtype=np.float64)
