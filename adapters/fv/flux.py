"""Face fluxes: relative to rotating frames, their continuity error, and its correction."""

from collections.abc import Sequence

import numpy as np

from adapters.fv.boundary_conditions import Kind, VelocityConditions
from adapters.fv.flow_setup import MrfZone
from adapters.fv.mesh import FvMesh
from openfoam_io import kernel


def frame_flux(mesh: FvMesh, zones: Sequence[MrfZone]) -> np.ndarray | float:
    """Collective: the volume a second that each face of a rotating zone moves through."""
    if not zones:
        return 0.0
    flux = np.zeros(len(mesh.owner))
    for zone in zones:
        inside = mesh.with_ghosts(zone.cells) > 0
        faces = np.flatnonzero(inside[mesh.owner] | inside[mesh.neighbour])
        velocity = np.cross(zone.omega, mesh.face_centres[faces] - zone.origin)
        flux[faces] = np.sum(velocity * mesh.face_areas[faces], axis=1)
    return flux


def relative_flux(
    velocity: np.ndarray, conditions: VelocityConditions, of_frames: np.ndarray | float
) -> np.ndarray:
    """A velocity's volume flux, less the `frame_flux`. None crosses a wall that turns."""
    flux = conditions.mesh.flux(velocity) - of_frames
    flux[conditions.mesh.boundary_faces][conditions.are(Kind.MRF_WALL)] = 0
    return flux


def continuity_errors(mesh: FvMesh, flux: np.ndarray) -> dict[str, float]:
    """Collective: how far a face flux is from conserving what it carries.

    `boundary` is the net outflow through the openings over their inflow, and 0 for a closed case.
    `cells` is the sum of the sizes of all cells' net outflows, over the sum of their throughflows.
    """
    outflow = np.where(mesh.is_opening, flux[mesh.boundary_faces], 0)
    sums = [outflow.sum(), -outflow[outflow < 0].sum()]
    sums += [np.abs(mesh.net_outflow(flux)).sum(), mesh.surface_sum(np.abs(flux)).sum() / 2]
    net, inflow, error, through = mesh.ranks.sum(sums).tolist()
    is_open = inflow > 1e-12 * through
    return {"boundary": net / inflow if is_open else 0.0, "cells": error / (through or 1)}


def correct_continuity(
    mesh: FvMesh,
    flux: np.ndarray,
    conductance: np.ndarray,
    iterations: int,
    free: np.ndarray | float = 1.0,
) -> np.ndarray:
    """Collective: reduce the local continuity error of `flux`, in place.

    Each face's flux changes by its `conductance` times the drop in a potential, which is returned.
    The potential is 0 on the boundary, and in cells where `free` is. An iteration carries a
    correction one cell further, so a fixed number of them serves any mesh and any partition. They
    are Chebyshev's of the fourth kind, which need no sums across ranks.
    """
    inverse_diagonal = free / np.maximum(mesh.surface_sum(conductance), 1e-300)
    residual, potential, step = np.zeros((3, mesh.n_rows))
    residual[: mesh.n_cells] = -mesh.net_outflow(flux)
    for n in range(iterations):
        _chebyshev_step(n, inverse_diagonal, residual, step, potential)
        if n + 1 < iterations:
            _update_residual(mesh.addressing, conductance, mesh.exchange_halo(step), residual)
    _correct_flux(mesh.addressing, conductance, mesh.exchange_halo(potential), flux)
    return potential


@kernel
def _chebyshev_step(
    n: int, inverse: np.ndarray, residual: np.ndarray, step: np.ndarray, potential: np.ndarray
) -> None:
    kept, taken = (2 * n - 1) / (2 * n + 3), (4 * n + 2) / (2 * n + 3)
    for cell in range(len(inverse)):
        step[cell] = kept * step[cell] + taken * inverse[cell] * residual[cell]
        potential[cell] += step[cell]


@kernel
def _update_residual(
    addressing: np.ndarray, conductance: np.ndarray, step: np.ndarray, residual: np.ndarray
) -> None:
    owner, neighbour = addressing
    for face in range(len(owner)):
        moved = conductance[face] * (step[owner[face]] - step[neighbour[face]])
        residual[owner[face]] -= moved
        residual[neighbour[face]] += moved


@kernel
def _correct_flux(
    addressing: np.ndarray, conductance: np.ndarray, potential: np.ndarray, flux: np.ndarray
) -> None:
    owner, neighbour = addressing
    for face in range(len(owner)):
        flux[face] += conductance[face] * (potential[owner[face]] - potential[neighbour[face]])
