"""An OpenFOAM case as this rank's cells."""

from __future__ import annotations

import math
import os
from functools import cached_property
from itertools import islice
from operator import attrgetter
from typing import Self

import numpy as np

from adapters.case.case import SPEED, Case
from adapters.case.conditions import Conditions
from adapters.foam.reading.conditions import boundary_values
from adapters.foam.reading.field_files import FieldFiles
from adapters.foam.reading.mesh import FoamMesh
from adapters.foam.reading.pieces import join
from adapters.foam.reading.prescribed import PrescribedValues
from adapters.foam.reading.results import holds_results, is_predicted, latest_results, solved_fields
from adapters.foam.setup.frames import Frame, read_frames
from adapters.foam.setup.settings import settings
from adapters.parallel.ranks import Ranks
from openfoam_io import InputError, Layout, Time
from openfoam_io.case.controls import is_transient
from openfoam_io.case.mesh_files import mesh_instances
from openfoam_io.fields.units import Dimensions


class FoamCase(Case):
    """The fields and conditions of an OpenFOAM case, on its `mesh` and from its `files`.

    It lists the times once. `reopened` gives a case that sees later changes.
    """

    has_setup = True

    def __init__(
        self,
        layout: Layout,
        ranks: Ranks,
        time: float | str | None,
        given: dict[str, float],
        mesh: FoamMesh | None = None,
    ) -> None:
        """Collective. The mesh is read as it is at `time`, unless one is given."""
        self.layout, self.ranks, self._given = layout, ranks, given
        self.path, self.times = layout.root, layout.times
        self.name = os.path.basename(os.path.abspath(layout.root))
        self.partitions = len(layout.partitions)
        whole = "the undecomposed mesh"
        self.description = f"{self.partitions} processor meshes" if layout.decomposed else whole
        self.mesh = mesh = mesh or FoamMesh(layout, ranks, self.find_time(time))
        self.files = FieldFiles(layout, mesh)
        self.centres, self.volumes = mesh.centres, mesh.volumes
        self.cell_ids, self.flat_axis = mesh.cell_ids, mesh.flat_axis

    # These are costly, so the mesh keeps them for all the cases that share it.
    patches = property(attrgetter("mesh.patches"))
    grid = property(attrgetter("mesh.grid"))
    points = property(attrgetter("mesh.points"))
    zones = property(attrgetter("mesh.zones"))
    to_walls = property(attrgetter("mesh.to_walls"))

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

    def reopened(self, layout: Layout | None = None) -> Self:
        """The same mesh, without reading it again, with the times that are on disk now.

        With `layout`, the fields are those of another case on this mesh, such as a copy.
        """
        old = self.layout
        layout = layout or self.ranks.on_root(lambda: Layout(old.root, old.region, old.decomposed))
        return type(self)(layout, self.ranks, None, self._given, self.mesh)

    def copy_at(self, layout: Layout) -> Self:
        """A copy of the case, opened anew with the conditions that were given for this one."""
        return type(self)(layout, self.ranks, None, self._given)

    def at(self, time: float | str) -> Self:
        with self.ranks.together():
            first, found = self.layout.partitions[0], self.find_time(time)
            if mesh_instances(first, found) == mesh_instances(first, self.mesh.time):
                return self
            return type(self)(self.layout, self.ranks, found, self._given)

    def field_names(self, time: float | str | None = None) -> list[str]:
        return self.files.names(self.find_time(time))

    def field(self, name: str, time: float | str | None = None) -> np.ndarray:
        with self.ranks.together():
            fields = self.files.open_again(name, self.find_time(time), afresh=True).items()
            return join([f.internal(p.mesh.partition_size, p.partition_rows) for p, f in fields])

    def dimensions(self, name: str, time: float | str | None = None) -> Dimensions:
        with self.ranks.together():
            return self.files.open_again(name, self.find_time(time))[self.mesh.pieces[0]].dimensions

    def prescribed(self) -> PrescribedValues:
        """What evaluates this case's boundary conditions."""
        return PrescribedValues(self.layout, self.mesh, self.rotating_frames or [])

    def patch_values(
        self, name: str, values: np.ndarray, time: float | str | None, predicted: bool
    ) -> dict[str, np.ndarray]:
        with self.ranks.together():
            prescribed, fields = (
                self.prescribed(),
                self.files.open_again(name, self.find_time(time)),
            )
            on_parts = prescribed.on_all_patches(name, fields, values, predicted)
        return {
            patch_name: join([on_parts[piece, patch.name] for piece, patch in parts])
            for patch_name, parts in self.mesh.parts_by_patch.items()
            if all((piece, patch.name) in on_parts for piece, patch in parts)
        }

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
        for time in [Time("0"), *self.times] if self.files.template_folder else self.times:
            if set(fields) & set(self.field_names(time)):
                return time
        raise InputError(self.path, f"no time folder holds the fields {', '.join(fields)}")

    def conditions(self, fields: list[str], time: float | str | None = None) -> Conditions:
        with self.ranks.together():
            time = self.setup_time(fields) if time is None and fields else time
            found = self.ranks.on_root(lambda: settings(self.layout))
            for name in fields:
                more = boundary_values(
                    name, self.files.open(name, self.find_time(time)), self.layout, self.ranks
                )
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
