"""Rough flows from a few linear solves, which carry the whole shape of a domain to each cell."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from adapters.fv.boundary_conditions import Kind, VelocityConditions
from adapters.fv.mesh import FvMesh
from adapters.fv.transport import Transport, weak_sink
from openfoam_io import kernel

# A turbulent tracer spreads with this diffusivity over the speed and the distance from the wall:
# von Karman's constant times a usual ratio of the friction velocity to the speed.
_MIXING = 0.016
# For a fluid whose viscosity is unknown, on the size of the domain.
_USUAL_REYNOLDS_NUMBER = 1000
# Even a dead corner lets this much through, so that its potential is defined.
_LEAST_PERMEABILITY = 1e-4


class Drive(NamedTuple):
    """What moves the fluid, and resists it, besides the conditions of the velocity.

    `pressure` is what each boundary face prescribes, in any unit, and `viscosity` is kinematic, in
    m2/s, or None if unknown. Only a turbulent flow has a `wall_distance`, for each cell.
    """

    pressure: np.ndarray
    viscosity: float | None
    wall_distance: np.ndarray | None


class LinearFlows:
    """All is collective, and computed when first asked for. Arrays have a row for each cell.

    Velocities are over the fastest one on the boundary. `size` is that of the domain, in m.
    """

    def __init__(self, conditions: VelocityConditions, drive: Drive, size: float) -> None:
        self.mesh = mesh = conditions.mesh
        self.drive, self.size = drive, size
        self.sink = weak_sink(mesh, size)
        is_fixed = conditions.are(Kind.FIXED_VALUE, Kind.FREESTREAM, Kind.MRF_WALL)
        values = conditions.ref_values * is_fixed[:, None]
        speeds = np.linalg.norm(values, axis=1)
        self.speed = float(max(mesh.ranks.gather_all(speeds.max(initial=0))))
        outward = np.sum(values * mesh.boundary_normals, axis=1) / (self.speed or 1)
        # An inlet whose velocity comes from code is taken to be uniform.
        is_coded = conditions.are(Kind.UNKNOWN) & conditions.prescribed & mesh.is_opening
        is_crossed = is_coded | is_fixed & mesh.is_opening & (abs(outward) > 1e-6)
        self.given_flux = np.where(is_coded, -1, outward) * is_crossed * mesh.boundary_magsf
        is_other = ~(is_fixed | is_coded | conditions.are(Kind.SLIP))
        # The two sides of an AMI are not joined here, so each is left open.
        self.is_free = is_other & (mesh.is_opening | mesh.on_types(["cyclicAMI", "cyclicACMI"]))
        self.is_solid = is_fixed & ~is_crossed & ~conditions.are(Kind.FREESTREAM)
        self.is_solid |= is_other & mesh.is_wall
        self.entering = np.where(is_fixed, speeds / (self.speed or 1), ~self.is_solid)

    @property
    def potential_velocity(self) -> np.ndarray:
        """The flow of a fluid with no viscosity."""
        return _reconstruct(self.mesh, self._potential_flux)

    @property
    def wake_tracer(self) -> np.ndarray:
        """The boundary's speed, carried by the potential flow: low along walls and in wakes."""
        return self._wake_tracer[: self.mesh.n_cells]

    @property
    def approach_tracer(self) -> np.ndarray:
        """The same, carried upstream: low where the flow is heading for a wall."""
        return self._carried(-self._potential_flux)[: self.mesh.n_cells]

    @property
    def wake_velocity(self) -> np.ndarray:
        """The flow with `wake_tracer` for a permeability, which thus goes around the wakes."""
        return _reconstruct(self.mesh, self._wake_flow[0])

    @property
    def wake_potential(self) -> np.ndarray:
        """What drives `wake_velocity`, over the size of the domain."""
        return self._wake_flow[1][: self.mesh.n_cells] / self.size

    @cached_property
    def _potential_flux(self) -> np.ndarray:
        return self._seepage(1.0)[0]

    @cached_property
    def _wake_tracer(self) -> np.ndarray:
        return self._carried(self._potential_flux)

    @cached_property
    def _wake_flow(self) -> tuple[np.ndarray, np.ndarray]:
        in_cells = self.mesh.with_ghosts(self.wake_tracer.clip(0))
        return self._seepage(self.mesh.interpolate(in_cells) + _LEAST_PERMEABILITY)

    def _seepage(self, permeability: np.ndarray | float) -> tuple[np.ndarray, np.ndarray]:
        """Darcy flow: the flux through each face, and its potential with ghost cells."""
        mesh, faces = self.mesh, self.mesh.boundary_faces
        conductance, flux = mesh.magsf_delta * permeability, np.zeros(len(mesh.owner))
        conductance[faces] *= self.is_free
        flux[faces] = self.given_flux
        sums = [abs(flux).sum(), flux.sum(), self.is_free.sum(), mesh.volumes.sum()]
        given, net, free, volume = mesh.ranks.sum(sums)
        # Without an outlet, what is left over must vanish somewhere.
        source = -mesh.net_outflow(flux) + (0 if free else net / volume * mesh.volumes)
        transport = Transport(mesh, conductance, 0.0, self.sink)
        potential = transport.solve(source, 0.0 if given else self._heads())
        flux += conductance * (potential[mesh.owner] - potential[mesh.neighbour])
        return flux, potential

    def _heads(self) -> np.ndarray:
        """For a flow that pressures drive: the potential on the boundary, from 0 to the size."""
        pressure = self.drive.pressure
        here = pressure[self.is_free]
        ends = self.mesh.ranks.gather_all([here.min(initial=np.inf), here.max(initial=-np.inf)])
        low, high = np.min(ends, axis=0)[0], np.max(ends, axis=0)[1]
        return (pressure - low) / (high - low) * self.size if high > low else 0 * pressure

    def _carried(self, flux: np.ndarray) -> np.ndarray:
        mesh, (_, viscosity, wall_distance) = self.mesh, self.drive
        # In m, since the velocities have no unit.
        diffusivity = self.size / _USUAL_REYNOLDS_NUMBER
        if viscosity and self.speed:
            diffusivity = viscosity / self.speed
        conductance = mesh.magsf_delta * diffusivity
        if wall_distance is not None:
            mixing = mesh.interpolate(mesh.with_ghosts(_MIXING * wall_distance))
            conductance += mesh.magsf_delta * mixing
        conductance[mesh.boundary_faces] *= self.is_solid
        return Transport(mesh, conductance, flux, self.sink * diffusivity).solve(0.0, self.entering)


def _reconstruct(mesh: FvMesh, flux: np.ndarray) -> np.ndarray:
    """The mean velocity in each cell, from a flux that has no divergence."""
    moments = _moments(mesh.addressing, mesh.face_centres, mesh.positions, flux)
    return moments[: mesh.n_cells] / mesh.volumes[:, None]


@kernel
def _moments(
    addressing: np.ndarray, centres: np.ndarray, positions: np.ndarray, flux: np.ndarray
) -> np.ndarray:
    owner, neighbour = addressing
    total = np.zeros_like(positions)
    for face in range(len(owner)):
        P, N = owner[face], neighbour[face]
        for axis in range(3):
            total[P, axis] += flux[face] * (centres[face, axis] - positions[P, axis])
            total[N, axis] -= flux[face] * (centres[face, axis] - positions[N, axis])
    return total
