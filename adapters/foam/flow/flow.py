"""Cell fields as a flow: on the boundary too, with its density, viscosity and face flux."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from adapters.case.case import PRESSURES
from adapters.foam.flow.boundaries import read_conditions, read_wall_function
from adapters.foam.flow.inlets import inlet_velocities
from adapters.foam.reading.case import FoamCase
from adapters.foam.setup.fluid import Fluid
from adapters.foam.setup.schemes import momentum_schemes, velocity_gradient_scheme
from adapters.foam.setup.settings import settings
from adapters.fv.boundary_conditions import Kind, PressureConditions, VelocityConditions
from adapters.fv.flow_setup import FlowSetup, MrfZone
from adapters.fv.flux import frame_flux, relative_flux
from adapters.fv.gradients import correct_boundary_gradient, gradient
from adapters.fv.gravity import geopotential
from adapters.fv.smoothing import Momentum
from adapters.fv.wall_functions import WallCells, wall_viscosity
from openfoam_io import InputError, Time

_KINEMATIC = (0, 2, -2, 0, 0, 0, 0)
_EDDY_POWERS = ({"k": 2, "epsilon": -1}, {"k": 1, "omega": -1}, {"nuTilda": 1})


class Flow:
    """Collective, as its properties are. Arrays are fields with ghost cells.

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
        self.unsupported_scheme: InputError | None = None
        self._stored = present if solved else []
        self._optional: dict[str, np.ndarray] = {}

    def with_ghosts(self, name: str) -> np.ndarray:
        mesh = self.case.mesh.fv
        cells = self.fields[name] if name in self.fields else self.case.field(name, self.time)
        values = mesh.with_ghosts(cells)
        with self.case.ranks.together():
            prescribed, files = self.case.prescribed(), self.case.files.open_again(name, self.time)
            on_parts = prescribed.on_all_patches(name, files, cells, not self.solved)
        for part in self.case.mesh.face_order.parts:
            if (on_part := on_parts.get((part.piece, part.patch.name))) is not None:
                values[mesh.boundary_rows][part.faces] = on_part
        return values

    def optional(self, name: str) -> np.ndarray | None:
        """`with_ghosts`, read-only, of one of `fields` or of any other that a solver wrote."""
        if name not in self._optional and (name in self.fields or name in self._stored):
            self._optional[name] = self.with_ghosts(name)
        return self._optional.get(name)

    @cached_property
    def velocity_conditions(self) -> VelocityConditions:
        conditions = read_conditions(self.case, "U", self.time)
        if "U" in self.fields:
            density = None if self.fluid.kinematic else self.local_density
            for faces, values in inlet_velocities(self.case, self.time, self.fields["U"], density):
                conditions.kinds[faces], conditions.ref_values[faces] = Kind.FIXED_VALUE, values
        return VelocityConditions(**vars(conditions))

    def pressure_conditions(self, name: str) -> PressureConditions:
        return PressureConditions(**vars(read_conditions(self.case, name, self.time)))

    @cached_property
    def mrf_zones(self) -> list[MrfZone]:
        case, frames = self.case, self.case.rotating_frames or []
        return [MrfZone(f.cells(case.zones, len(case.volumes)), f.origin, f.spin) for f in frames]

    def momentum(self) -> Momentum | None:
        """None where the solver's equation is not one that we follow.

        Where only a scheme stands in the way, `unsupported_scheme` then says which.
        """
        case, fields = self.case, self.fields
        is_wedge = any(patch.type == "wedge" for patch in case.mesh.poly_patches)
        if is_wedge or case.rotating_frames is None or not {"U", "p"} <= set(fields):
            return None
        try:
            schemes = case.ranks.on_root(lambda: momentum_schemes(case.layout, self.settings))
        except InputError as error:
            self.unsupported_scheme = error
            return None
        if schemes is None or self.viscosity is None:
            return None
        conditions = self.velocity_conditions, self.pressure_conditions("p")
        setup = FlowSetup(*conditions, self.viscosity, schemes, case.axes, self.mrf_zones)
        return Momentum(case.mesh.fv, setup, fields["U"], fields["p"])

    @cached_property
    def velocity(self) -> np.ndarray:
        if self.solved:
            return self.with_ghosts("U")
        velocity = self.case.mesh.fv.with_ghosts(self.fields["U"])
        self.velocity_conditions.apply(velocity)
        return velocity

    @cached_property
    def velocity_gradient(self) -> np.ndarray:
        return self.gradient_of(self.velocity)

    def gradient_of(self, velocity: np.ndarray) -> np.ndarray:
        """By the case's scheme for grad(U)."""
        case = self.case
        limit, least_squares = case.ranks.on_root(lambda: velocity_gradient_scheme(case.layout))
        slopes = gradient(case.mesh.fv, velocity, limit, least_squares)
        return correct_boundary_gradient(case.mesh.fv, velocity, slopes)

    @cached_property
    def pressure(self) -> np.ndarray | None:
        """`p`. Where the solver's own is `p_rgh`, it adds the weight of the fluid to that."""
        pressure, mesh, numbers = self.optional("p"), self.case.mesh.fv, self.settings.numbers
        if (pressure is not None and self.solved) or "p_rgh" not in self.fields:
            return pressure
        if (density := self.local_density) is None:
            return pressure
        potential, reduced = geopotential(mesh.positions, numbers), self._required("p_rgh")
        if pressure is None:
            pressure = reduced + density * potential + numbers.get("pRef", 0)
        rows, cells = mesh.boundary_rows, mesh.boundary_cells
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
        """`nut` on each part with a wall function, by its number; None for an unusual one."""
        mesh, laminar = self.case.mesh.fv, self.fluid_viscosity
        fields = self.case.files.open("nut", self.time)
        velocity, faces, rows = self.velocity, mesh.boundary_faces, mesh.boundary_rows
        to_face = mesh.boundary_magsf / mesh.magsf_delta[faces]
        speed = np.linalg.norm(velocity[mesh.boundary_cells] - velocity[rows], axis=1)
        nearest, walls = to_face.copy(), mesh.is_wall
        if (to_walls := self.case.to_walls) is not None:
            nearest[walls] = to_walls.query(mesh.positions[mesh.boundary_cells[walls]], [])[:, 0]
        found: dict[int, np.ndarray | None] = {}
        for number, part in enumerate(self.case.mesh.face_order.parts):
            condition = fields[part.piece].condition(part.patch)
            if not condition.word("type").endswith("WallFunction"):
                continue
            cells, place = mesh.boundary_cells[part.faces], part.faces
            k = self.fields["k"][cells] if "k" in self.fields else None
            found[number] = None
            if laminar is not None:
                wall = WallCells(
                    laminar[rows][place], nearest[place], to_face[place], speed[place], k
                )
                found[number] = wall_viscosity(read_wall_function(condition, part), wall)
        return found

    @cached_property
    def viscosity(self) -> np.ndarray | None:
        """The effective, kinematic one, or None where some of it is unknown."""
        mesh, laminar = self.case.mesh.fv, self.fluid_viscosity
        if laminar is None:
            return None
        if not self.is_turbulent:
            laminar = self.fluid.laminar_viscosity(laminar, self._strain_rate)
            return None if laminar is None else np.zeros(mesh.n_rows) + laminar
        if "nut" not in (*self.fields, *self._stored):
            return None
        eddy, unusual = self.with_ghosts("nut"), False
        if not self.solved:
            eddy[mesh.boundary_rows] *= self._eddy_ratio()
        for number, values in () if self.solved else self.wall_viscosities.items():
            if values is None:
                unusual = True
            else:
                eddy[mesh.boundary_rows][self.case.mesh.face_order.parts[number].faces] = values
        return None if any(self.case.ranks.gather_all(unusual)) else eddy + laminar

    @cached_property
    def flux(self) -> np.ndarray:
        """Interpolated from the cells: of mass where the density is known, else of volume."""
        of_frames = frame_flux(self.case.mesh.fv, self.mrf_zones)
        flux = relative_flux(self.velocity, self.velocity_conditions, of_frames)
        if self.fluid.kinematic or self.density is None:
            return flux
        return flux * self.case.mesh.fv.interpolate(np.ascontiguousarray(self.density))

    def _eddy_ratio(self) -> np.ndarray:
        """On inlets `nut` follows from the turbulence that enters: its ratio to the cell's."""
        mesh = self.case.mesh.fv
        powers = next((own for own in _EDDY_POWERS if own.keys() <= set(self.fields)), {})
        ratio = np.ones(len(mesh.boundary_cells))
        for name, power in powers.items():
            values = np.maximum(self.with_ghosts(name), 1e-30)
            ratio *= (values[mesh.boundary_rows] / values[mesh.boundary_cells]) ** power
        return np.where(mesh.is_wall, 1, ratio)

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
        return None if values is None else np.broadcast_to(values, self.case.mesh.fv.n_rows)
