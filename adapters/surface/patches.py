"""The wall patches of an OpenFOAM case as a surface."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from adapters.case import PRESSURES, Conditions, Convergence, Fields, OtherFields
from adapters.foam import Reference, SolverCase
from adapters.foam.flow.flow import Flow
from adapters.foam.flow.oncoming import ambient_pressure, initial_flow, oncoming_flow
from adapters.foam.flow.wall_fields import wall_heat_flux, wall_shear_stress
from adapters.parallel import point_keys
from adapters.surface.body import body_patches
from adapters.surface.case import SurfaceCase, SurfacePhysics
from adapters.surface.names import HEAT_FLUX, PRESSURE, SHEAR_STRESS, WALL_FIELDS, quantity_of
from adapters.surface.setup import SurfaceSetup
from openfoam_io import Dimensions, Faces, InputError, Time

_HEAT_FLUX_DIMENSIONS = {True: (0, 1, -1, 1, 0, 0, 0), False: (1, 0, -3, 0, 0, 0, 0)}


class PatchSurface(SurfaceCase):
    """Each rank has the wall faces of its own cells. `SurfaceCase` and `Case` document the methods.

    Its fields are the pressure, the shear stress and the heat flux on the wall, and the wall values
    of the case's other fields. A mean's name, such as pMean, stands for its field.
    """

    source: SolverCase

    def __init__(self, source: SolverCase, setup: SurfaceSetup) -> None:
        """Collective. Raises `InputError` if the patches are missing, or have no faces."""
        self.patch_names = names = body_patches(source, setup.patches)
        chosen = [patch for patch in source.patches if patch.name in names]
        faces = Faces.join([patch.faces for patch in chosen])
        self._patch_of_row = np.repeat([p.name for p in chosen], [len(p.faces) for p in chosen])
        # Numbered by cell, which depends neither on the partition nor on where the points lie.
        # The faces of one cell go by the axis that they face, and only then by position.
        (centres, areas), cells = faces.geometry, np.concatenate([p.cells for p in chosen])
        facing = np.c_[areas, -areas].argmax(axis=1)
        keys = np.c_[
            point_keys(centres.astype(np.float32)).view(np.int64), facing, source.cell_ids[cells]
        ]
        order = np.lexsort(np.concatenate(source.ranks.gather_all(keys)).T)
        ids = np.argsort(order)[source.ranks.offset(len(keys)) :][: len(keys)]
        super().__init__(source, setup, faces, ids)
        self.flat_axis = source.flat_axis
        self._latest: tuple[Time, dict[str, np.ndarray]] | None = None

    @property
    def physics(self) -> PatchPhysics:
        return PatchPhysics(self)

    def at(self, time: float | str) -> PatchSurface:
        source = self.source.at(time)
        if source is self.source:
            return self
        return PatchSurface(source, self.setup).assuming(self.assumed)

    def field_names(self, time: float | str | None = None) -> list[str]:
        names = self.source.field_names(time)
        derived = {PRESSURE: PRESSURES, SHEAR_STRESS: ["U"], HEAT_FLUX: ["T"]}
        return sorted({*names, *(name for name in derived if set(derived[name]) & set(names))})

    def field(self, name: str, time: float | str | None = None) -> np.ndarray:
        with self.ranks.together():
            time, source = self.find_time(time), self.source
            if (quantity := quantity_of(name)) not in WALL_FIELDS:
                values = source.patch_values(name, source.field(name, time), time, False)
                return np.concatenate([values[patch] for patch in self.patch_names])
            if quantity not in (fields := self._wall_fields(time)):
                remedy = f"write it with the solver's options -postProcess -func {quantity}"
                cause = f"{quantity} cannot be computed for its fluid at time {time}; {remedy}"
                raise InputError(self.path, cause)
            return fields[quantity]

    def dimensions(self, name: str, time: float | str | None = None) -> Dimensions:
        if (quantity := quantity_of(name)) == HEAT_FLUX:
            return _HEAT_FLUX_DIMENSIONS[self.is_kinematic]
        if quantity in WALL_FIELDS:
            name = next((n for n in PRESSURES if n in self.source.field_names(time)), PRESSURE)
        return self.source.dimensions(name, time)

    def solved_fields(self, time: float | str) -> list[str]:
        return list(self._wall_fields(self.find_time(time)))

    def averaged_fields(self, time: float | str) -> list[str]:
        averaged = self.source.averaged_fields(time)
        return list(dict.fromkeys([*averaged, *WALL_FIELDS])) if "U" in averaged else averaged

    def setup_time(self, fields: list[str]) -> Time:
        return self.source.setup_time(["U", *fields])

    def conditions(self, fields: list[str], time: float | str | None = None) -> Conditions:
        time = self.setup_time(fields) if time is None else time
        return super().conditions(self.volume_fields(fields, time), time)

    def volume_fields(self, fields: list[str], time: float | str) -> list[str]:
        """Those of `fields` that have boundary conditions of their own, and the velocity."""
        stored = set(self.source.field_names(time)) - {SHEAR_STRESS, HEAT_FLUX}
        return [name for name in dict.fromkeys(["U", *fields]) if name in stored]

    @cached_property
    def surroundings(self) -> tuple[np.ndarray, float, float]:
        """The oncoming velocity and density, and the ambient pressure, as the case is set up."""
        flow = initial_flow(self.source, self.setup_time([]))
        return *oncoming_flow(flow), ambient_pressure(flow)

    @property
    def inflow(self) -> np.ndarray:
        return self.surroundings[0]

    @cached_property
    def is_kinematic(self) -> bool:  # type: ignore[override]
        return self.source.physics.is_kinematic(self.setup_time([]))

    def reference(self, given: Mapping[str, Any]) -> Reference:
        source, wanted = self.source, Reference(**given)
        if not wanted.function and wanted.patches is None:
            wanted = replace(wanted, patches=self.setup.patches)
        reference = self.ranks.on_root(lambda: wanted.completed(source.layout))
        names = self.patch_names if reference.patches is None else reference.patch_names(source)
        if others := [name for name in names if name not in self.patch_names]:
            cause = f"the model predicts on {', '.join(self.patch_names)}, and not on {others[0]}"
            raise InputError(self.path, cause)
        _, density, ambient = self.surroundings
        density, level = reference.density or density, reference.level
        if level is None:
            level = ambient * (density if self.is_kinematic else 1)
        return replace(reference, patches=names, density=density, level=level)

    def on_patches(self, names: list[str]) -> dict[str, np.ndarray]:
        return {name: self._patch_of_row == name for name in names}

    def _wall_fields(self, time: Time) -> dict[str, np.ndarray]:
        """Those that the fluid allows. Raises `DivergedError` for a run that blew up."""
        if self._latest and self._latest[0] == time:
            return self._latest[1]
        source = self.source
        if "U" not in (fields := source.flow_fields(time)):
            raise InputError(self.path, f"time {time} has no velocity U, so its walls bear no load")
        flow = Flow(source, fields, time, solved=True)
        pressure = None if flow.pressure is None else flow.pressure[flow.mesh.boundary_rows]
        on_boundary = zip(
            WALL_FIELDS, (pressure, wall_shear_stress(flow), wall_heat_flux(flow)), strict=True
        )
        parts = source.mesh.face_order.parts
        rows = [np.r_[p.faces] for name in self.patch_names for p in parts if p.patch.name == name]
        self._latest = time, {n: x[np.concatenate(rows)] for n, x in on_boundary if x is not None}
        return self._latest[1]


class PatchPhysics(SurfacePhysics):
    """What concerns the set-up or the run as a whole is asked of the volume case."""

    case: PatchSurface

    def other_fields(self, predicted: list[str], time: Time) -> OtherFields:
        return self.case.source.physics.other_fields(["U"], time)

    def complete_conditions(
        self, conditions: Conditions, predicted: list[str], others: OtherFields, time: Time
    ) -> None:
        self.case.source.physics.complete_conditions(conditions, ["U"], others, time)

    def convergence(self, fields: Fields, time: Time) -> Convergence:
        source = self.case.source
        return source.physics.convergence(source.flow_fields(time), time)
