"""Cell fields as a flow: on the boundary too, with its density, viscosity and face flux."""

from functools import cached_property

import numpy as np

from adapters.case import PRESSURES, Fields
from adapters.foam.flow.boundaries import read_conditions, read_wall_function
from adapters.foam.flow.inlets import inlet_velocities
from adapters.foam.reading.case import FoamCase
from adapters.foam.reading.faces import PatchPart
from adapters.foam.setup.fluid import Fluid
from adapters.foam.setup.schemes import momentum_schemes, velocity_gradient_scheme
from adapters.foam.setup.settings import settings
from adapters.foam.setup.thermo import MissingFieldError
from adapters.fv import (
    FlowSetup,
    FvMesh,
    Kind,
    Momentum,
    MrfZone,
    PressureConditions,
    VelocityConditions,
    WallCells,
    correct_boundary_gradient,
    frame_flux,
    geopotential,
    gradient,
    relative_flux,
    wall_viscosity,
)
from openfoam_io import InputError, Time

_KINEMATIC = (0, 2, -2, 0, 0, 0, 0)
_EDDY_POWERS = ({"k": 2, "epsilon": -1}, {"k": 1, "omega": -1}, {"nuTilda": 1})


class Flow:
    """Cell `fields` under a case's set-up. All is collective, and arrays have ghost cells.

    The boundary conditions are those of `time`. With `solved`, the fields are the solver's results
    at that time, as `finite_fields` gives them, and the values that it left on the patches count.
    """

    def __init__(self, case: FoamCase, fields: Fields, time: Time, solved: bool = False) -> None:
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

    @property
    def mesh(self) -> FvMesh:
        return self.case.mesh.fv

    @property
    def has_floating_pressure(self) -> bool:
        """Whether the fluid is a gas in a closed domain, whose mass sets the pressure's level."""
        is_closed = not any(patch.is_opening for patch in self.case.mesh.poly_patches)
        return is_closed and bool(self.fluid.gas_constant) and {"p", "T"} <= set(self.fields)

    def with_ghosts(self, name: str) -> np.ndarray:
        """One of `fields`, or else the stored field, with its values on the boundary."""
        mesh, case = self.mesh, self.case
        stored = case.result_name(name, self.time) if self.solved else name
        cells = self.fields[name] if name in self.fields else case.field(stored, self.time)
        values = mesh.with_ghosts(cells)
        with case.ranks.together():
            prescribed, files = case.prescribed(), case.files.open_cached(stored, self.time)
            on_parts = prescribed.on_all_patches(stored, files, cells, not self.solved)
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
        files = self.case.files.open("U", self.time)
        kinds, ref_values, prescribed = read_conditions(self.case, "U", files)
        if "U" in self.fields:
            density = None if self.fluid.kinematic else self.local_density
            for faces, values in inlet_velocities(self.case, files, self.fields["U"], density):
                kinds[faces], ref_values[faces] = Kind.FIXED_VALUE, values
        return VelocityConditions(self.mesh, kinds, ref_values, prescribed)

    def pressure_conditions(self, name: str) -> PressureConditions:
        """The boundary conditions of `p` or `p_rgh`."""
        files = self.case.files.open(name, self.time)
        return PressureConditions(self.mesh, *read_conditions(self.case, name, files))

    @cached_property
    def mrf_zones(self) -> list[MrfZone]:
        frames = self.case.rotating_frames or []
        return [MrfZone(frame.cells(self.case), frame.origin, frame.omega) for frame in frames]

    def momentum(self) -> Momentum | None:
        """The momentum equation about these fields; None unless it is one that we follow.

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
        return Momentum(self.mesh, setup, fields["U"], fields["p"])

    @cached_property
    def velocity(self) -> np.ndarray:
        """`U` in m/s."""
        if self.solved:
            return self.with_ghosts("U")
        velocity = self.mesh.with_ghosts(self.fields["U"])
        self.velocity_conditions.apply(velocity)
        return velocity

    @cached_property
    def velocity_gradient(self) -> np.ndarray:
        """grad(U) in 1/s, as (rows, direction, component)."""
        return self.gradient_of(self.velocity)

    def gradient_of(self, velocity: np.ndarray) -> np.ndarray:
        """The gradient of any velocity, by the case's scheme for grad(U)."""
        case = self.case
        limit, least_squares = case.ranks.on_root(lambda: velocity_gradient_scheme(case.layout))
        grad = gradient(self.mesh, velocity, limit, least_squares)
        return correct_boundary_gradient(self.mesh, velocity, grad)

    @cached_property
    def pressure(self) -> np.ndarray | None:
        """`p`. Where the solver's own is `p_rgh`, it adds the weight of the fluid to that."""
        pressure, mesh, numbers = self.optional("p"), self.mesh, self.settings.numbers
        if (pressure is not None and self.solved) or "p_rgh" not in self.fields:
            return pressure
        if (density := self.local_density) is None:
            return pressure
        potential, reduced = geopotential(mesh.positions, numbers), self._required("p_rgh")
        if pressure is None:
            pressure = reduced + density * potential + numbers.get("pRef", 0)
        rows, cells = mesh.boundary_rows, mesh.boundary_cells
        weight = density[cells] * (potential[rows] - potential[cells])
        rise = reduced[rows] - reduced[cells] + weight
        return np.r_[pressure[: rows.start], pressure[cells] + rise]

    @cached_property
    def density(self) -> np.ndarray | None:
        """The density that the solver's flux carries, which is 1 where the pressure is kinematic.

        None where the fluid is not a usual one, and for phases, whose flux is of volume.
        """
        if self.fluid.has_phases:
            return None
        return self.local_density if self._model_density is None else self._model_density

    @cached_property
    def local_density(self) -> np.ndarray | None:
        """The density that stresses act with: of phases too, and a stored `rho` first."""
        stored = None if self.fluid.kinematic or not self.solved else self.optional("rho")
        return self._model_density if stored is None else stored

    @cached_property
    def fluid_viscosity(self) -> np.ndarray | None:
        """The molecular, kinematic viscosity in m2/s, or None where it is unknown."""
        # A solver writes the viscosity that a non-Newtonian model gave it.
        if self.fluid.kinematic and "nu" in self._stored:
            return self.optional("nu")
        density = self.local_density if self.fluid.is_thermal else self._model_density
        return self._on_rows(self.fluid.viscosity(self._required, density, self._strain_rate))

    @cached_property
    def wall_viscosities(self) -> dict[PatchPart, np.ndarray | None]:
        """`nut` in m2/s on each patch with a wall function; None where that is unknown."""
        mesh, laminar = self.mesh, self.fluid_viscosity
        fields = self.case.files.open("nut", self.time)
        velocity, faces, rows = self.velocity, mesh.boundary_faces, mesh.boundary_rows
        to_face = mesh.boundary_magsf / mesh.magsf_delta[faces]
        speed = np.linalg.norm(velocity[mesh.boundary_cells] - velocity[rows], axis=1)
        nearest, walls = to_face.copy(), mesh.is_wall
        if (to_walls := self.case.to_walls) is not None:
            nearest[walls] = to_walls.query(mesh.positions[mesh.boundary_cells[walls]], [])[:, 0]
        viscosities: dict[PatchPart, np.ndarray | None] = {}
        for part in self.case.mesh.face_order.parts:
            condition, at = fields[part.piece].condition(part.patch), part.faces
            if not condition.word("type").endswith("WallFunction"):
                continue
            viscosities[part] = None
            if laminar is not None:
                k = self.fields["k"][mesh.boundary_cells[at]] if "k" in self.fields else None
                cells = WallCells(laminar[rows][at], nearest[at], to_face[at], speed[at], k)
                viscosities[part] = wall_viscosity(read_wall_function(condition, part), cells)
        return viscosities

    @cached_property
    def viscosity(self) -> np.ndarray | None:
        """The effective, kinematic viscosity in m2/s, or None where some of it is unknown."""
        mesh, laminar = self.mesh, self.fluid_viscosity
        if laminar is None:
            return None
        if not self.is_turbulent:
            laminar = self.fluid.laminar_viscosity(laminar, self._strain_rate)
            return None if laminar is None else np.zeros(mesh.n_rows) + laminar
        if "nut" not in (*self.fields, *self._stored):
            return None
        nut = self.with_ghosts("nut")
        if self.solved:
            return nut + laminar
        nut[mesh.boundary_rows] *= self._eddy_ratio()
        known = {part: x for part, x in self.wall_viscosities.items() if x is not None}
        for part, values in known.items():
            nut[mesh.boundary_rows][part.faces] = values
        is_known = self.case.ranks.gather_all(len(known) == len(self.wall_viscosities))
        return nut + laminar if all(is_known) else None

    @cached_property
    def flux(self) -> np.ndarray:
        """Through each face, from the cells: in kg/s where the density is known, else in m3/s."""
        of_frames = frame_flux(self.mesh, self.mrf_zones)
        flux = relative_flux(self.velocity, self.velocity_conditions, of_frames)
        if self.fluid.kinematic or self.density is None:
            return flux
        return flux * self.mesh.interpolate(np.ascontiguousarray(self.density))

    def _eddy_ratio(self) -> np.ndarray:
        """On inlets `nut` follows from the turbulence that enters: its ratio to the cell's."""
        mesh = self.mesh
        powers = next((model for model in _EDDY_POWERS if model.keys() <= set(self.fields)), {})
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
            raise MissingFieldError(self.case.path, f"time {self.time} has no field {name}")
        return values

    def _on_rows(self, values: np.ndarray | float | None) -> np.ndarray | None:
        return None if values is None else np.broadcast_to(values, self.mesh.n_rows)
