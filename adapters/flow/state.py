"""Cell fields as a flow: on the boundary too, with its density, viscosity and face flux."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from adapters.case import PRESSURES
from adapters.flow.boundaries import Kind, VelocityRules
from adapters.flow.fluid import Fluid
from adapters.flow.wall_functions import wall_viscosity
from adapters.foam.case import FoamCase
from adapters.foam.settings import settings
from openfoam_io import Time

_KINEMATIC = (0, 2, -2, 0, 0, 0, 0)
_EDDY_POWERS = ({"k": 2, "epsilon": -1}, {"k": 1, "omega": -1}, {"nuTilda": 1})


class Flow:
    """Collective, as its properties are. Arrays are the stencil's extended ones.

    The boundary conditions are those of `time`. With `solved`, the fields are that time's own, and
    the values that the solver left on the patches count.
    """

    def __init__(
        self, case: FoamCase, fields: Mapping[str, np.ndarray], time: Time, solved: bool = False
    ) -> None:
        self.case, self.fields, self.time, self.solved = case, fields, time, solved
        self.settings = case.ranks.on_root(lambda: settings(case.layout))
        present = case.field_names(time)
        self.pressure_name = next((name for name in PRESSURES if name in present), None)
        kinematic = self.pressure_name and case.dimensions(self.pressure_name, time) == _KINEMATIC
        self.fluid = Fluid(self.settings, bool(kinematic))
        kind = self.settings.words.get("turbulenceProperties.simulationType")
        self.is_turbulent = "nut" in present and kind != "laminar"

    def extended(self, name: str) -> np.ndarray:
        stencil = self.case.stencil
        values = stencil.extend(self.fields[name])
        parts = self.case.values_by_part(name, self.fields[name], self.time, not self.solved)
        for side in stencil.sides:
            if (own := parts.get((side.piece.share, side.patch.name))) is not None:
                values[stencil.boundary_rows][side.place] = own
        return values

    @cached_property
    def velocity_rules(self) -> VelocityRules:
        return VelocityRules(self.case, self.time)

    @cached_property
    def velocity(self) -> np.ndarray:
        if self.solved:
            return self.extended("U")
        velocity = self.case.stencil.extend(self.fields["U"])
        self.velocity_rules.apply(velocity)
        return velocity

    @cached_property
    def density(self) -> np.ndarray | None:
        """1 where the pressure is kinematic, and None where the fluid is not a usual one."""
        found = self.fluid.density(self._thermal)
        return None if found is None else np.broadcast_to(found, self.case.stencil.size)

    @cached_property
    def wall_viscosities(self) -> dict[int, np.ndarray | None]:
        """`nut` on each side with a wall function, by its number; None for an unusual one."""
        stencil, laminar = self.case.stencil, self.fluid.viscosity(self._thermal)
        fields = {piece.share: field for piece, field in self.case.open_field("nut", self.time)}
        velocity, faces, rows = self.velocity, stencil.boundary_faces, stencil.boundary_rows
        to_face = np.linalg.norm(stencil.areas[faces], axis=1) / stencil.openness[faces]
        speed = np.linalg.norm(velocity[stencil.adjacent] - velocity[rows], axis=1)
        nearest, walls = to_face.copy(), self.velocity_rules.walls
        if (to_walls := self.case.to_walls) is not None:
            nearest[walls] = to_walls.query(stencil.positions[stencil.adjacent[walls]], [])[:, 0]
        found: dict[int, np.ndarray | None] = {}
        for number, side in enumerate(stencil.sides):
            condition = fields[side.piece.share].condition(side.patch)
            if not condition.word("type").endswith("WallFunction"):
                continue
            cells, place = stencil.adjacent[side.place], side.place
            k = self.fields["k"][cells] if "k" in self.fields else None
            found[number] = None
            if laminar is not None:
                nu = np.broadcast_to(laminar, stencil.size)[rows][place]
                found[number] = wall_viscosity(
                    condition, nu, nearest[place], to_face[place], speed[place], k
                )
        return found

    @cached_property
    def viscosity(self) -> np.ndarray | None:
        """The effective, kinematic one, or None where some of it is unknown."""
        stencil, laminar = self.case.stencil, self.fluid.viscosity(self._thermal)
        if laminar is None or (self.is_turbulent and "nut" not in self.fields):
            return None
        if not self.is_turbulent:
            return np.zeros(stencil.size) + laminar
        eddy, unusual = self.extended("nut"), False
        if not self.solved:
            eddy[stencil.boundary_rows] *= self._eddy_ratio()
        for number, values in () if self.solved else self.wall_viscosities.items():
            if values is None:
                unusual = True
            else:
                eddy[stencil.boundary_rows][stencil.sides[number].place] = values
        return None if any(self.case.ranks.gather_all(unusual)) else eddy + laminar

    @cached_property
    def frame_flux(self) -> np.ndarray | float:
        """The volume that the faces of rotating zones sweep, which the solver's flux leaves out."""
        case, stencil = self.case, self.case.stencil
        swept = np.zeros(len(stencil.near)) if case.rotating_frames else 0.0
        for frame in case.rotating_frames or []:
            inside = stencil.extend(frame.cells(case.zones, stencil.cells)) > 0
            faces = np.flatnonzero(inside[stencil.near] | inside[stencil.far])
            carried = frame.velocity(stencil.centres[faces])
            swept[faces] = np.sum(carried * stencil.areas[faces], axis=1)  # type: ignore[index]
        return swept

    def relative_flux(self, velocity: np.ndarray) -> np.ndarray:
        """The volume flux of an extended velocity, relative to any rotating frame."""
        flux = self.case.stencil.flux(velocity) - self.frame_flux
        flux[self.case.stencil.boundary_faces][self.velocity_rules.are(Kind.TURNING)] = 0
        return flux

    @cached_property
    def flux(self) -> np.ndarray:
        """Interpolated from the cells: of mass where the density is known, else of volume."""
        flux = self.relative_flux(self.velocity)
        if self.fluid.kinematic or self.density is None:
            return flux
        return flux * self.case.stencil.to_faces(np.ascontiguousarray(self.density))

    def _eddy_ratio(self) -> np.ndarray:
        """On inlets `nut` follows from the turbulence that enters: its ratio to the cell's."""
        stencil = self.case.stencil
        powers = next((own for own in _EDDY_POWERS if own.keys() <= set(self.fields)), {})
        ratio = np.ones(len(stencil.adjacent))
        for name, power in powers.items():
            values = np.maximum(self.extended(name), 1e-30)
            ratio *= (values[stencil.boundary_rows] / values[stencil.adjacent]) ** power
        return np.where(self.velocity_rules.walls, 1, ratio)

    @cached_property
    def _thermal(self) -> dict[str, np.ndarray]:
        names = () if self.fluid.kinematic else ("p", "T")
        return {name: self.extended(name) for name in names if name in self.fields}
