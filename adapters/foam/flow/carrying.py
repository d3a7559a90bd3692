"""A scalar's boundary values, carried into the cells by one linear solve."""

import numpy as np

from adapters.case import uniform_value
from adapters.foam.flow.flow import Flow
from adapters.foam.reading.case import FoamCase
from adapters.fv.transport import Transport, weak_sink

# Powers of kg, m, s and K: a diffusivity, the same times a density, a thermal conductivity, a
# permeability, and that over a viscosity.
CONDUCTIVITIES = {(0, 2, -1, 0), (1, -1, -1, 0), (1, 1, -3, -1), (0, 2, 0, 0), (-1, 3, 1, 0)}
# Of a flow, on the size of the domain. The scalar's own diffusivity is not known.
_PECLET_NUMBER = 1000


def carried_values(
    case: FoamCase, name: str, medium: np.ndarray, patch: str | None
) -> np.ndarray | None:
    """Collective: see `Physics.carried`. A case gives the same before and after it is solved."""
    mesh, time = case.mesh.fv, case.setup_time([name])
    if case.files.open(name, time)[case.mesh.pieces[0]].item != "scalar":
        return None
    # A fixed value ignores its cell. A fixed gradient adds a step to the cell's value.
    given, raised = (
        Flow(case, {name: np.full(mesh.n_cells, x)}, time).with_ghosts(name)[mesh.boundary_rows]
        for x in (0.0, 1.0)
    )
    is_fixed = raised - given < 0.5
    counted = mesh.on_patches([patch]) if patch else is_fixed
    areas = mesh.boundary_magsf * counted
    total, area = case.ranks.sum([areas @ given, areas.sum()])
    steps = (given - counted * total / (area or 1)) * (counted if patch else 1)
    fixed, free = (steps * mask for mask in (is_fixed, ~is_fixed))
    has_gradient = any(case.ranks.gather_all(bool(free.any())))
    if not has_gradient and not _varies(case, given[is_fixed & counted]):
        return None

    size = float(np.linalg.norm(np.ptp(case.bounds, axis=0)[case.axes]))
    flux, diffusivity = np.zeros(len(mesh.owner)), np.ones(mesh.n_cells)
    if medium.ndim == 1:
        diffusivity = medium / case.volume_mean(medium)
    elif speed := case.volume_mean(np.linalg.norm(medium, axis=1)):
        flux = mesh.flux(mesh.with_ghosts(medium)) * _PECLET_NUMBER / (speed * size)
        flux[mesh.boundary_faces] *= is_fixed & ~mesh.is_wall
    conductance = mesh.magsf_delta * mesh.interpolate(mesh.with_ghosts(diffusivity))
    source = np.bincount(mesh.boundary_cells, conductance[mesh.boundary_faces] * free, mesh.n_cells)
    conductance[mesh.boundary_faces] *= is_fixed
    sink = diffusivity * weak_sink(mesh, size)
    return Transport(mesh, conductance, flux, sink).solve(source, fixed)[: mesh.n_cells]


def _varies(case: FoamCase, values: np.ndarray) -> bool:
    return bool(case.ranks.sum(len(values))) and uniform_value(values[:, None], case.ranks) is None
