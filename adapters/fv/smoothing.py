"""Smoothing: a few iterations of a steady flow's momentum equation, at a fixed eddy viscosity.

A network cannot know the ripples from cell to cell that a mesh gives the solver's answer. A solver
is slow to restore them, since SIMPLE damps a ripple in the pressure by only a tenth an iteration.
They are local, so a few smoothing iterations do it at a fraction of the cost.
"""

import numpy as np

from adapters.fv.boundary_conditions import Kind
from adapters.fv.face_terms import momentum_terms, neighbour_terms, pressure_sn_grad
from adapters.fv.flow_setup import FlowSetup
from adapters.fv.flux import correct_continuity, frame_flux, relative_flux
from adapters.fv.gradients import correct_boundary_gradient, gradient
from adapters.fv.mesh import FvMesh

# A smoothing iteration is an implicit step in each cell's own time, at this Courant number.
_COURANT = 2.0
_VELOCITY_PASSES, _PRESSURE_PASSES = 2, 12
# One costs a quarter of a solver's iteration. The first few remove the ripples; later ones pay
# only on a mesh so small that they reach across much of it.
_FEWEST_ITERATIONS, _MOST_ITERATIONS, _SMOOTHED_CELLS = 8, 64, 2_000_000


class Momentum:
    """Collective: the discrete momentum equation about the cell values `U` and kinematic `p`.

    `velocity` and `pressure` are those with ghost cells, and `flux` is the solver's `phi` for them.
    `smooth` changes all three.
    """

    def __init__(self, mesh: FvMesh, setup: FlowSetup, U: np.ndarray, p: np.ndarray) -> None:
        self.mesh, self.setup = mesh, setup
        self.velocity, self.pressure = mesh.with_ghosts(U), mesh.with_ghosts(p)
        # Two layers of cells beside an unknown boundary condition stay as they are.
        unknown = np.zeros(len(mesh.owner))
        unknown[mesh.boundary_faces] = setup.velocity.are(Kind.UNKNOWN)
        unknown[mesh.boundary_faces] += setup.pressure.are(Kind.UNKNOWN)
        beside = mesh.interpolate(mesh.with_ghosts(mesh.surface_sum(unknown)))
        self._free = (mesh.surface_sum(beside) == 0).astype(float)
        self._in_plane = np.isin(range(3), setup.axes)
        self._fixes_velocity = setup.velocity.sets_flux | setup.velocity.are(Kind.FREESTREAM)
        self._total_speed = mesh.ranks.sum(np.linalg.norm(U, axis=1).sum())
        self._frame_flux = frame_flux(mesh, setup.mrf_zones)
        self._apply_boundary_conditions()
        self.flux = relative_flux(self.velocity, setup.velocity, self._frame_flux)
        # The flux and the matrix depend on each other, above all in thin cells.
        for _ in range(3):
            self._assemble()
            self.flux = self._rhie_chow_flux()
        self._assemble()

    def residual(self) -> float:
        """The change in velocity that the imbalance of momentum asks for, over the mean speed."""
        sizes = np.sqrt(np.einsum("ij,ij->i", self._imbalance, self._imbalance))
        change = self.mesh.ranks.sum(self._free @ (sizes / self._diagonal))
        return float(change / (self._total_speed + 1e-300))

    def smooth(self) -> None:
        """One iteration: a momentum predictor, and then a pressure correction."""
        mesh, cells = self.mesh, slice(self.mesh.n_cells)
        inverse = (self._free / (self._diagonal * (1 + 1 / _COURANT)))[:, None] * self._in_plane
        change = np.zeros_like(self.velocity)
        change[cells] = inverse * self._imbalance
        for _ in range(_VELOCITY_PASSES):
            mesh.exchange_halo(change)
            H = neighbour_terms(mesh.geometry, self.flux, self.setup.viscosity, change)
            change[cells] = inverse * (self._imbalance + H[cells])
        self.velocity += change
        self._apply_boundary_conditions()
        self.flux = self._rhie_chow_flux()

        rAU = mesh.with_ghosts(_COURANT * mesh.volumes / self._diagonal)
        conductance = mesh.interpolate(rAU) * mesh.magsf_delta
        conductance[mesh.boundary_faces] *= self._pressure_fraction
        p_corr = correct_continuity(mesh, self.flux, conductance, _PRESSURE_PASSES, self._free)
        p_corr[mesh.boundary_rows] = p_corr[mesh.boundary_cells] * (1 - self._pressure_fraction)
        self.pressure += p_corr
        grad_p_corr = gradient(mesh, p_corr)[cells] * self._in_plane
        self.velocity[cells] -= (self._free * rAU[cells])[:, None] * grad_p_corr
        self._apply_boundary_conditions()
        self._assemble()

    def _apply_boundary_conditions(self) -> None:
        U, p = self.mesh.exchange_halo(self.velocity), self.mesh.exchange_halo(self.pressure)
        self._velocity_fraction = self.setup.velocity.apply(U)
        self._pressure_fraction = self.setup.pressure.apply(p, U)

    def _assemble(self) -> None:
        mesh, schemes, viscosity = self.mesh, self.setup.schemes, self.setup.viscosity
        cells, faces = slice(mesh.n_cells), mesh.boundary_faces
        grad_U = upwind_grad_U = gradient(mesh, self.velocity, schemes.velocity_limit)
        if schemes.convection_limit != schemes.velocity_limit:
            upwind_grad_U = gradient(mesh, self.velocity, schemes.convection_limit)
        correct_boundary_gradient(mesh, self.velocity, grad_U)
        inflow, sums = momentum_terms(
            mesh.geometry, schemes, self.flux, self.velocity, viscosity, grad_U, upwind_grad_U
        )
        self._grad_p = gradient(mesh, self.pressure, schemes.pressure_limit)
        self._imbalance = inflow[cells] - mesh.volumes[:, None] * self._grad_p[cells]
        for zone in self.setup.mrf_zones:
            coriolis = np.cross(zone.omega, self.velocity[cells])
            self._imbalance -= (zone.cells * mesh.volumes)[:, None] * coriolis
        diffusion = viscosity[mesh.boundary_rows] * mesh.magsf_delta[faces]
        of_fixed_values = self._velocity_fraction * (diffusion - self.flux[faces])
        diagonal = sums[cells, 0] + np.bincount(mesh.boundary_cells, of_fixed_values, mesh.n_cells)
        self._diagonal = np.maximum(np.maximum(diagonal, sums[cells, 1]), 1e-300)

    def _rhie_chow_flux(self) -> np.ndarray:
        """The pressure's gradient across each face replaces the one interpolated from the cells."""
        mesh, schemes, rows = self.mesh, self.setup.schemes, self.mesh.boundary_rows
        rAU = mesh.with_ghosts(schemes.relaxation * mesh.volumes / self._diagonal)
        HbyA = self.velocity + rAU[:, None] * self._grad_p
        inside = HbyA[mesh.boundary_cells]
        HbyA[rows] = np.where(self._fixes_velocity[:, None], self.velocity[rows], inside)
        limit = schemes.correction_limit
        across = pressure_sn_grad(mesh.geometry, limit, self.pressure, self._grad_p)
        phiHbyA = relative_flux(HbyA, self.setup.velocity, self._frame_flux)
        return phiHbyA - mesh.interpolate(rAU) * across


def smoothing_iterations(cells: int) -> int:
    """The most that a mesh of so many cells gets."""
    return int(np.clip(_SMOOTHED_CELLS // cells, _FEWEST_ITERATIONS, _MOST_ITERATIONS))


def smoothed(momentum: Momentum, target: float) -> dict[str, np.ndarray]:
    """Collective: the cells' U and p after smoothing, or nothing if their residual did not fall.

    `target` is the residual of the solver's own answers. Below it, smoothing leads away from them.
    """
    mesh = momentum.mesh
    with np.errstate(all="ignore"):
        first = residual = momentum.residual()
        for _ in range(smoothing_iterations(int(mesh.ranks.sum(mesh.n_cells)))):
            if not residual > target:
                break
            momentum.smooth()
            residual = momentum.residual()
    fields = {"U": momentum.velocity[: mesh.n_cells], "p": momentum.pressure[: mesh.n_cells]}
    return fields if residual < first else {}
