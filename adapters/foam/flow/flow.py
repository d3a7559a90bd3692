"""Cell fields as a flow: on the boundary too, with its density, viscosity and face flux."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from adapters.case.case import PRESSURES
from adapters.foam.flow.boundaries import Kind, VelocityRules
from adapters.foam.flow.inlets import fix_inlets
from adapters.foam.flow.wall_functions import WallCells, wall_viscosity
from adapters.foam.reading.case import FoamCase
from adapters.foam.setup.fluid import Fluid
from adapters.foam.setup.schemes import velocity_gradient_scheme
from adapters.foam.setup.settings import settings
from adapters.fv.gradients import gradient, with_normal_slopes
from adapters.fv.gravity import geopotential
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
        self.fluid = case.ranks.on_root(lambda: Fluid(case.layout, bool(kinematic)))
        kind = self.settings.words.get("turbulenceProperties.simulationType")
        self.is_turbulent = "nut" in present and kind != "laminar"
        self._stored = present if solved else []
        self._optional: dict[str, np.ndarray] = {}

    def extended(self, name: str) -> np.ndarray:
        stencil = self.case.stencil
        cells = self.fields[name] if name in self.fields else self.case.field(name, self.time)
        values = stencil.extend(cells)
        parts = self.case.values_by_part(name, cells, self.time, not self.solved)
        for side in stencil.sides:
            if (own := parts.get((side.piece.cell_range, side.patch.name))) is not None:
                values[stencil.boundary_rows][side.place] = own
        return values

    def optional(self, name: str) -> np.ndarray | None:
        """`extended`, not to be changed, of one of `fields` or of any other that a solver wrote."""
        if name not in self._optional and (name in self.fields or name in self._stored):
            self._optional[name] = self.extended(name)
        return self._optional.get(name)

    def patch_sums(self, on_faces: np.ndarray, names: list[str]) -> dict[str, np.ndarray]:
        """Of a value on each boundary face."""
        sums = {name: np.zeros(on_faces.shape[1:]) for name in names}
        for side in (side for side in self.case.stencil.sides if side.patch.name in sums):
            sums[side.patch.name] += on_faces[side.place].sum(axis=0)
        return dict(zip(names, self.case.ranks.sum(list(sums.values())), strict=True))

    def patch_means(self, extended: np.ndarray, names: list[str]) -> dict[str, np.ndarray]:
        """By area."""
        stencil = self.case.stencil
        sizes = np.linalg.norm(stencil.areas[stencil.boundary_faces], axis=1)
        sums = self.patch_sums((extended[stencil.boundary_rows].T * sizes).T, names)
        return {name: sums[name] / area for name, area in self.patch_sums(sizes, names).items()}

    @cached_property
    def velocity_rules(self) -> VelocityRules:
        rules = VelocityRules(self.case, self.time)
        if "U" in self.fields:
            density = None if self.fluid.kinematic else self.local_density
            fix_inlets(rules, self.case, self.fields["U"], density)
        return rules

    @cached_property
    def velocity(self) -> np.ndarray:
        if self.solved:
            return self.extended("U")
        velocity = self.case.stencil.extend(self.fields["U"])
        self.velocity_rules.apply(velocity)
        return velocity

    @cached_property
    def velocity_gradient(self) -> np.ndarray:
        return self.gradient_of(self.velocity)

    def gradient_of(self, velocity: np.ndarray) -> np.ndarray:
        """By the case's scheme for grad(U)."""
        case = self.case
        limit, least_squares = case.ranks.on_root(lambda: velocity_gradient_scheme(case.layout))
        slopes = gradient(case.stencil, velocity, limit, least_squares)
        return with_normal_slopes(case.stencil, velocity, slopes)

    @cached_property
    def pressure(self) -> np.ndarray | None:
        """`p`. Where the solver's own is `p_rgh`, it adds the weight of the fluid to that."""
        pressure, stencil, numbers = self.optional("p"), self.case.stencil, self.settings.numbers
        if (pressure is not None and self.solved) or "p_rgh" not in self.fields:
            return pressure
        if (density := self.local_density) is None:
            return pressure
        potential, reduced = geopotential(stencil.positions, numbers), self._required("p_rgh")
        if pressure is None:
            pressure = reduced + density * potential + numbers.get("pRef", 0)
        rows, cells = stencil.boundary_rows, stencil.adjacent
        rise = (
            reduced[rows] - reduced[cells] + density[cells] * (potential[rows] - potential[cells])
        )
        return np.r_[pressure[: rows.start], pressure[cells] + rise]

    @cached_property
    def density(self) -> np.ndarray | None:
        """The one that the solver's flux carries: 1 where the pressure is kinematic.

        None where the fluid is not a usual one, and for phases, whose flux is of volume.
        """
        if self.fluid.has_phases:
            return None
        return self.local_density if self._model_density is None else self._model_density

    @cached_property
    def local_density(self) -> np.ndarray | None:
        """The one that stresses act with: of phases too, and the solver's own if it wrote one."""
        stored = None if self.fluid.kinematic or not self.solved else self.optional("rho")
        return self._model_density if stored is None else stored

    @cached_property
    def fluid_viscosity(self) -> np.ndarray | None:
        """The fluid's own, kinematic one, or None where it is unknown."""
        # A solver writes the viscosity that a non-Newtonian model gave it.
        if self.fluid.kinematic and "nu" in self._stored:
            return self.optional("nu")
        density = self.local_density if self.fluid.is_thermal else self._model_density
        return self._on_rows(self.fluid.viscosity(self._required, density, self._strain_rate))

    @cached_property
    def wall_viscosities(self) -> dict[int, np.ndarray | None]:
        """`nut` on each side with a wall function, by its number; None for an unusual one."""
        stencil, laminar = self.case.stencil, self.fluid_viscosity
        fields = {
            piece.cell_range: field for piece, field in self.case.open_field("nut", self.time)
        }
        velocity, faces, rows = self.velocity, stencil.boundary_faces, stencil.boundary_rows
        to_face = np.linalg.norm(stencil.areas[faces], axis=1) / stencil.openness[faces]
        speed = np.linalg.norm(velocity[stencil.adjacent] - velocity[rows], axis=1)
        nearest, walls = to_face.copy(), self.velocity_rules.walls
        if (to_walls := self.case.to_walls) is not None:
            nearest[walls] = to_walls.query(stencil.positions[stencil.adjacent[walls]], [])[:, 0]
        found: dict[int, np.ndarray | None] = {}
        for number, side in enumerate(stencil.sides):
            condition = fields[side.piece.cell_range].condition(side.patch)
            if not condition.word("type").endswith("WallFunction"):
                continue
            cells, place = stencil.adjacent[side.place], side.place
            k = self.fields["k"][cells] if "k" in self.fields else None
            found[number] = None
            if laminar is not None:
                wall = WallCells(
                    laminar[rows][place], nearest[place], to_face[place], speed[place], k
                )
                found[number] = wall_viscosity(condition, side, wall)
        return found

    @cached_property
    def viscosity(self) -> np.ndarray | None:
        """The effective, kinematic one, or None where some of it is unknown."""
        stencil, laminar = self.case.stencil, self.fluid_viscosity
        if laminar is None:
            return None
        if not self.is_turbulent:
            laminar = self.fluid.laminar_viscosity(laminar, self._strain_rate)
            return None if laminar is None else np.zeros(stencil.size) + laminar
        if "nut" not in (*self.fields, *self._stored):
            return None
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
    def _model_density(self) -> np.ndarray | None:
        return self._on_rows(self.fluid.density(self._required))

    def _strain_rate(self) -> np.ndarray:
        twice = self.velocity_gradient + self.velocity_gradient.swapaxes(1, 2)
        return np.sqrt(np.einsum("rij,rij->r", twice, twice) / 2)

    def _required(self, name: str) -> np.ndarray:
        if (values := self.optional(name)) is None:
            raise KeyError(name)
        return values

    def _on_rows(self, values: np.ndarray | float | None) -> np.ndarray | None:
        return None if values is None else np.broadcast_to(values, self.case.stencil.size)
