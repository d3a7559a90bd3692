"""An OpenFOAM case as this rank's cells."""

import copy
import math
import os
from functools import cached_property
from itertools import islice
from operator import attrgetter
from typing import Self

import numpy as np

from adapters.case import SPEED, Case, Conditions, without_statistics
from adapters.foam.reading.conditions import boundary_values
from adapters.foam.reading.field_files import FieldFiles, cell_values
from adapters.foam.reading.means import means_are_result
from adapters.foam.reading.mesh import FoamMesh
from adapters.foam.reading.pieces import join
from adapters.foam.reading.prescribed import PrescribedValues
from adapters.foam.reading.results import holds_results, is_predicted, latest_results, solved_fields
from adapters.foam.setup.frames import RotatingFrame, read_frames
from adapters.foam.setup.settings import settings
from adapters.parallel import Ranks
from openfoam_io import Dimensions, InputError, Layout, Time, is_transient
from openfoam_io.case.mesh_files import mesh_instances


class FoamCase(Case):
    """The fields and conditions of an OpenFOAM case, on its `mesh` and from its `files`.

    It lists the times once; `reopened` gives a case that sees later changes. Methods are
    collective unless they say otherwise, and `Case` documents those that it declares.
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
        """Collective. Unless a `mesh` is passed, it is read as it is at `time`, or the latest.

        `given` holds the conditions that the user adds to those of the files.
        """
        self.layout, self.ranks, self.supplied = layout, ranks, given
        self.path, self.times = layout.root, layout.times
        self.name = os.path.basename(os.path.abspath(layout.root))
        self.partitions = len(layout.partitions)
        whole = "the undecomposed mesh"
        self.description = f"{self.partitions} processor meshes" if layout.decomposed else whole
        self.mesh = mesh = mesh or FoamMesh(layout, ranks, self.find_time(time))
        self.files = FieldFiles(layout, mesh)
        self.centres, self.volumes = mesh.centres, mesh.volumes
        self.cell_ids, self.flat_axis = mesh.cell_ids, mesh.flat_axis
        self._averaged: dict[Time, list[str]] = {}

    # These are costly, so the mesh keeps them for all the cases that share it.
    patches = property(attrgetter("mesh.patches"))
    grid = property(attrgetter("mesh.grid"))
    points = property(attrgetter("mesh.points"))
    zones = property(attrgetter("mesh.zones"))
    walls = property(attrgetter("mesh.walls"))
    to_walls = property(attrgetter("mesh.to_walls"))
    connectivity = property(attrgetter("mesh.connectivity"))

    @cached_property
    def rotating_frames(self) -> list[RotatingFrame] | None:
        """Rank-local: the rotating frames, or None where one cannot be evaluated."""
        try:
            return read_frames(self.layout)
        except InputError:
            return None

    @cached_property
    def frame_velocity(self) -> np.ndarray:  # type: ignore[override]
        velocity = np.zeros_like(self.centres)
        for frame in self.rotating_frames or []:
            inside = frame.cells(self.mesh)
            velocity[inside] = frame.velocity(self.centres[inside])
        return velocity

    def reopened(self, layout: Layout | None = None) -> Self:
        """The same mesh, without reading it again, with the times that are on disk now.

        With `layout`, the fields are those of another case on this mesh, such as a copy.
        """
        old = self.layout
        layout = layout or self.ranks.on_root(lambda: Layout(old.root, old.region, old.decomposed))
        return type(self)(layout, self.ranks, None, self.supplied, self.mesh)

    def at(self, time: float | str) -> Self:
        with self.ranks.together():
            first, time = self.layout.partitions[0], self.find_time(time)
            if mesh_instances(first, time) == mesh_instances(first, self.mesh.time):
                return self
            return type(self)(self.layout, self.ranks, time, self.supplied)

    def field_names(self, time: float | str | None = None) -> list[str]:
        return self.files.names(self.find_time(time))

    def field(self, name: str, time: float | str | None = None) -> np.ndarray:
        with self.ranks.together():
            return cell_values(self.files.open_cached(name, self.find_time(time), afresh=True))

    def dimensions(self, name: str, time: float | str | None = None) -> Dimensions:
        with self.ranks.together():
            fields = self.files.open_cached(name, self.find_time(time))
            return fields[self.mesh.pieces[0]].dimensions

    def prescribed(self) -> PrescribedValues:
        """An evaluator of this case's boundary conditions, whose methods are rank-local."""
        return PrescribedValues(self.layout, self.mesh, self.rotating_frames or [])

    def patch_values(
        self, name: str, values: np.ndarray, time: float | str | None, predicted: bool
    ) -> dict[str, np.ndarray]:
        with self.ranks.together():
            fields = self.files.open_cached(name, self.find_time(time))
            on_parts = self.prescribed().on_all_patches(name, fields, values, predicted)
        return {
            patch_name: join([on_parts[piece, patch.name] for piece, patch in parts])
            for patch_name, parts in self.mesh.parts_by_patch.items()
            if all((piece, patch.name) in on_parts for piece, patch in parts)
        }

    def solved_time(self, time: float | str | None = None) -> Time:
        if time is not None:
            return self.find_time(time)
        return self.ranks.on_root(lambda: latest_results(self.layout))

    def result_times(self, until: float = math.inf, most: int | None = None) -> list[Time]:
        earlier = (time for time in reversed(self.layout.times) if time <= until)
        solved = (time for time in earlier if holds_results(self.layout, time))
        return self.ranks.on_root(lambda: sorted(islice(solved, most)))

    def holds_prediction(self, time: float | str) -> bool:
        return self.ranks.on_root(lambda: is_predicted(self.layout, self.find_time(time)))

    def is_transient(self) -> bool:
        return self.ranks.on_root(lambda: is_transient(self.layout))

    def solved_fields(self, time: float | str) -> list[str]:
        stored = self.find_time(time)
        self.refuse_prediction(stored)
        initial = self.field_names(Time("0")) if stored != 0 else []
        names = self.ranks.on_root(lambda: solved_fields(self.layout, stored, initial))
        plain = without_statistics(names)
        return names if plain == names or self.is_transient() else plain

    def averaged_fields(self, time: float | str) -> list[str]:
        if (stored := self.find_time(time)) not in self._averaged:
            names = super().averaged_fields(stored)
            if names and not self.ranks.on_root(lambda: means_are_result(self.layout, stored)):
                names = []
            self._averaged[stored] = names
        return self._averaged[stored]

    def without_means(self) -> Self:
        """Rank-local: the same case, whose results are its last iterations."""
        other = copy.copy(self)
        other._averaged = {time: [] for time in self.times}
        return other

    def setup_time(self, fields: list[str]) -> Time:
        for time in [Time("0"), *self.times] if self.files.template_folder else self.times:
            if set(fields) & set(self.field_names(time)):
                return time
        raise InputError(self.path, f"no time folder holds any of the fields {', '.join(fields)}")

    def conditions(self, fields: list[str], time: float | str | None = None) -> Conditions:
        with self.ranks.together():
            time = self.setup_time(fields) if time is None and fields else time
            conditions = self.ranks.on_root(lambda: settings(self.layout))
            speeds = [0.0]
            for name in fields:
                files = self.files.open(name, self.find_time(time))
                conditions.update(boundary_values(name, files, self.layout, self.ranks))
                speeds.append(conditions.numbers.get(SPEED, 0))
            # Where no boundary prescribes a speed, a rotating frame may drive the flow.
            if fields and not max(speeds) and self.rotating_frames:
                speeds.append(self.frame_speed)
            if max(speeds):
                conditions.numbers[SPEED] = max(speeds)
            if clash := sorted(self.supplied.keys() & conditions.numbers.keys()):
                cause = f"{clash[0]} is set by the case's own files, so it cannot be given as well"
                raise InputError(self.path, f"{cause}; change it in those files")
            conditions.numbers.update(self.supplied)
            return conditions
