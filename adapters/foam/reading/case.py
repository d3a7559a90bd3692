"""An OpenFOAM case as this rank's cells."""

from __future__ import annotations

import copy
import math
import os
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import islice
from typing import Self

import numpy as np

from adapters.case.case import SPEED, Boundary, Case
from adapters.case.conditions import Conditions
from adapters.foam.reading.conditions import boundary_values
from adapters.foam.reading.fv_mesh import FvMesh
from adapters.foam.reading.halo import Halo
from adapters.foam.reading.pieces import Piece, read_pieces
from adapters.foam.reading.prescribed import turning_faces, values_on
from adapters.foam.reading.results import holds_results, is_predicted, latest_results, solved_fields
from adapters.foam.setup.frames import Frame, read_frames
from adapters.foam.setup.settings import settings
from adapters.geometry.cell_types import grid_of
from adapters.geometry.grid import Grid
from adapters.parallel.partitioning import CellRange, cell_numbers
from adapters.parallel.ranks import Ranks
from openfoam_io import Faces, Field, InputError, Layout, MeshFiles, Patch, Time
from openfoam_io.case.controls import is_transient
from openfoam_io.case.field_files import cell_fields, template_folder
from openfoam_io.case.mesh_files import mesh_instances
from openfoam_io.fields.units import Dimensions
from openfoam_io.runtime.parse_cache import remembered

_SIDES = ("empty", "wedge")


class FoamCase(Case):
    """Made by `open_case`."""

    has_setup = True

    def __init__(
        self, layout: Layout, ranks: Ranks, time: float | str | None, given: dict[str, float]
    ) -> None:
        self.layout, self.ranks, self._given = layout, ranks, given
        self.path, self.times = layout.root, layout.times
        self.name = os.path.basename(os.path.abspath(layout.root))
        self.partitions = len(layout.partitions)
        whole = "the undecomposed mesh"
        self.description = f"{self.partitions} processor meshes" if layout.decomposed else whole
        self.mesh_time = self.find_time(time)
        self.pieces = read_pieces(layout, ranks, self.mesh_time)
        self.centres = _join([piece.mesh.geometry[0] for piece in self.pieces])
        self.volumes = _join([piece.mesh.geometry[1] for piece in self.pieces])
        recorded = [piece.recorded_ids for piece in self.pieces if piece.recorded_ids is not None]
        complete = len(recorded) == len(self.pieces)
        self.cell_ids = cell_numbers(
            _join(recorded) if complete else None, len(self.volumes), ranks
        )
        self.flat_axis = self._find_flat_axis()
        self._last_opened: tuple[tuple[str, Time], list[tuple[Piece, Field]]] | None = None

    @cached_property
    def patches(self) -> list[Boundary]:
        boundaries = []
        for name, (kind, parts) in self._patch_parts.items():
            faces, cells = [], []
            for piece, patch in parts:
                numbers = piece.mesh.patch_faces(patch)[0]
                # The sides of a 2-D mesh have all its points anyway.
                faces.append(piece.mesh.faces.select(numbers, keep_points=kind in _SIDES))
                cells.append(piece.mesh.owner[numbers] + piece.rows.start)
            boundaries.append(Boundary(name, kind, Faces.join(faces), _join(cells)))
        return boundaries

    @cached_property
    def grid(self) -> Grid:
        return Grid.join([grid_of(piece.mesh) for piece in self.pieces])

    @property
    def points(self) -> np.ndarray:
        return _join([piece.mesh.faces.points for piece in self.pieces])

    @cached_property
    def links(self) -> Halo:
        return Halo(self.pieces, self.ranks)

    @cached_property
    def stencil(self) -> FvMesh:
        return FvMesh(self.pieces, self.links, self.centres, self.volumes)

    @cached_property
    def zones(self) -> dict[str, np.ndarray]:  # type: ignore[override]
        found: dict[str, np.ndarray] = {}
        for piece in self.pieces:
            size, files = piece.mesh.partition_size, MeshFiles(piece.partition, self.mesh_time)
            for name, cells in files.cell_zones(size).items():
                own = cells[(cells >= piece.mesh.cells.start) & (cells < piece.mesh.cells.stop)]
                inside = found.setdefault(name, np.zeros(len(self.volumes), bool))
                inside[own - piece.mesh.cells.start + piece.rows.start] = True
        return found

    @cached_property
    def rotating_frames(self) -> list[Frame] | None:
        """Rank-local: the rotating frames, or None where one cannot be evaluated."""
        return read_frames(self.layout)

    @cached_property
    def frame_velocity(self) -> np.ndarray:  # type: ignore[override]
        velocity = np.zeros_like(self.centres)
        for frame in self.rotating_frames or []:
            inside = frame.cells(self.zones, len(velocity))
            velocity[inside] = frame.velocity(self.centres[inside])
        return velocity

    @cached_property
    def patch_areas(self) -> dict[str, float]:
        """Over all ranks, of the inlets, outlets and walls."""
        parts = {n: p for n, (kind, p) in self._patch_parts.items() if kind not in _SIDES}
        areas = [[piece.beside(patch)[2] for piece, patch in own] for own in parts.values()]
        totals = self.ranks.sum([np.linalg.norm(_join(own), axis=1).sum() for own in areas])
        return dict(zip(parts, totals.tolist(), strict=True))

    @cached_property
    def template_folder(self) -> str | None:
        return self.ranks.on_root(lambda: template_folder(self.layout))

    def reopened(self, layout: Layout | None = None) -> Self:
        """The same mesh, without reading it again, with the times that are on disk now.

        With `layout`, the fields are those of another case on this mesh, such as a copy.
        """
        other, old = copy.copy(self), self.layout
        layout = layout or self.ranks.on_root(lambda: Layout(old.root, old.region, old.decomposed))
        other.layout, other.path, other.times = layout, layout.root, layout.times
        other._last_opened = None
        for name in ("stencil", "driving_speed", "template_folder"):
            vars(other).pop(name, None)
        other.pieces = [
            replace(p, partition=layout.partitions[p.cell_range.partition]) for p in self.pieces
        ]
        return other

    def copy_at(self, layout: Layout) -> Self:
        """A copy of the case, opened anew with the conditions that were given for this one."""
        return type(self)(layout, self.ranks, None, self._given)

    def at(self, time: float | str) -> Self:
        with self.ranks.together():
            first, found = self.layout.partitions[0], self.find_time(time)
            if mesh_instances(first, found) == mesh_instances(first, self.mesh_time):
                return self
            return type(self)(self.layout, self.ranks, found, self._given)

    def field_names(self, time: float | str | None = None) -> list[str]:
        found = self.find_time(time)
        places = [(self.layout.partitions[0], found.name)]
        if found == 0 and (folder := self.template_folder):
            places.append((self.layout.whole, folder))

        def listed() -> list[str]:
            return sorted({name for place in places for name in cell_fields(*place)})

        return self.ranks.on_root(lambda: list(remembered((self, found), listed)))

    def open_field(self, name: str, time: float | str | None) -> list[tuple[Piece, Field]]:
        """The parsed file behind each of this rank's pieces."""
        found = self.find_time(time)
        folder = self.template_folder if found == 0 else None
        key = (self, name, found)
        return remembered(key, lambda: self._parse_field(name, found, folder))

    def _parse_field(self, name: str, found: Time, folder: str | None) -> list[tuple[Piece, Field]]:
        if self.layout.partitions[0].find(found.name, name):
            folder = None
        files = [
            self.layout.whole.open(folder, name) if folder else p.partition.open(found.name, name)
            for p in self.pieces
        ]
        fields = [Field(file, self.path) for file in files]
        if fields[0].location != "vol":
            raise InputError(files[0].path, f"is a {files[0].kind}, not a cell field")
        return list(zip(self.pieces, fields, strict=True))

    def field(self, name: str, time: float | str | None = None) -> np.ndarray:
        with self.ranks.together():
            self._last_opened = None
            fields = self._remembered(name, time)
            return _join([f.internal(p.mesh.partition_size, p.partition_rows) for p, f in fields])

    def dimensions(self, name: str, time: float | str | None = None) -> Dimensions:
        with self.ranks.together():
            return self._remembered(name, time)[0][1].dimensions

    def patch_values(
        self, name: str, values: np.ndarray, time: float | str | None, predicted: bool
    ) -> dict[str, np.ndarray]:
        parts = self.values_by_part(name, values, time, predicted)
        found = {}
        for patch, (_, own) in self._patch_parts.items():
            keys = [(piece.cell_range, part.name) for piece, part in own]
            if all(key in parts for key in keys):
                found[patch] = _join([parts[key] for key in keys])
        return found

    def values_by_part(
        self, name: str, values: np.ndarray, time: float | str | None, predicted: bool
    ) -> dict[tuple[CellRange, str], np.ndarray]:
        """`patch_values`, by piece and by the name of the patch there."""
        with self.ranks.together():
            found, areas = {}, self.patch_areas
            for piece, field in self._remembered(name, time):
                for patch in (patch for patch in piece.mesh.patches if patch.type != "empty"):
                    # A patch whose entry is missing or cannot be evaluated goes without this field.
                    with suppress(InputError):
                        own = values_on(piece, field, patch, values, predicted, areas)
                        if name == "U" and self.rotating_frames and patch.is_wall:
                            turning, velocity = turning_faces(self, piece, field, patch)
                            own = np.where(turning[:, None], velocity, own)
                        found[piece.cell_range, patch.name] = own
            return found

    def _latest_results(self) -> Time:
        return self.ranks.on_root(lambda: latest_results(self.layout))

    def result_times(self, until: float = math.inf, most: int | None = None) -> list[Time]:
        earlier = (time for time in reversed(self.layout.times) if time <= until)
        found = (time for time in earlier if holds_results(self.layout, time))
        return self.ranks.on_root(lambda: sorted(islice(found, most)))

    def holds_prediction(self, time: float | str) -> bool:
        found = self.find_time(time)
        return self.ranks.on_root(lambda: is_predicted(self.layout, found))

    def is_transient(self) -> bool:
        return self.ranks.on_root(lambda: is_transient(self.layout))

    def solved_fields(self, time: float | str) -> list[str]:
        found = self.find_time(time)
        self.refuse_prediction(found)
        initial = self.field_names(Time("0")) if found != 0 else []
        return self.ranks.on_root(lambda: solved_fields(self.layout, found, initial))

    def setup_time(self, fields: list[str]) -> Time:
        for time in [Time("0")] * bool(self.template_folder) + self.times:
            if set(fields) & set(self.field_names(time)):
                return time
        raise InputError(self.path, f"no time folder holds the fields {', '.join(fields)}")

    def conditions(self, fields: list[str], time: float | str | None = None) -> Conditions:
        with self.ranks.together():
            time = self.setup_time(fields) if time is None and fields else time
            found = self.ranks.on_root(lambda: settings(self.layout))
            for name in fields:
                more = boundary_values(name, self.open_field(name, time), self.ranks)
                if SPEED in found.numbers:
                    more.numbers[SPEED] = max(found.numbers[SPEED], more.numbers.get(SPEED, 0))
                found.update(more)
            if (
                fields
                and self.rotating_frames
                and SPEED not in found.numbers
                and (speed := self.frame_speed)
            ):
                found.numbers[SPEED] = speed
            if clash := sorted(self._given.keys() & found.numbers.keys()):
                raise InputError(self.path, f"the case itself sets {clash[0]}; change it there")
            found.numbers.update(self._given)
            return found

    def _remembered(self, name: str, time: float | str | None) -> list[tuple[Piece, Field]]:
        """Spares a second parse when a field's dimensions and patch values follow its values."""
        key = (name, self.find_time(time))
        if self._last_opened is None or self._last_opened[0] != key:
            self._last_opened = key, self.open_field(name, time)
        return self._last_opened[1]

    @cached_property
    def _patch_parts(self) -> dict[str, tuple[str, list[tuple[Piece, Patch]]]]:
        """Each patch's type and its parts here. A cyclic gets back what decomposition split off."""
        parts: dict[str, tuple[str, list[tuple[Piece, Patch]]]] = {}
        for piece in self.pieces:
            for patch in piece.mesh.patches:
                if not patch.is_processor:
                    parts.setdefault(patch.name, (patch.type, []))[1].append((piece, patch))
                elif (cyclic := patch.entries.get("referPatch")) in parts:
                    parts[cyclic][1].append((piece, patch))
        return parts

    def _find_flat_axis(self) -> int | None:
        across = np.zeros(3)
        for piece in self.pieces:
            for patch in (patch for patch in piece.mesh.patches if patch.type in _SIDES):
                # They all face the same way, and there are two for every cell.
                few = piece.mesh.faces.select(piece.mesh.patch_faces(patch)[0][:16])
                across += np.abs(few.geometry[1]).sum(axis=0)
        across = self.ranks.sum(across)
        return int(across.argmax()) if across.any() else None


def _join(arrays: list[np.ndarray]) -> np.ndarray:
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)
