"""The forces of a flow on patches, summed as OpenFOAM's `forces` does."""

import numpy as np

from adapters.flow.gradients import gradient, with_normal_slopes
from adapters.flow.schemes import velocity_limit
from adapters.flow.state import Flow


def pressure_forces(flow: Flow, level: float) -> np.ndarray | None:
    """Collective: on each boundary face, in the pressure's own units. None without a `p`."""
    if "p" not in flow.fields:
        return None
    stencil = flow.case.stencil
    pressure = flow.extended("p")[stencil.boundary_rows]
    return (pressure - level)[:, None] * stencil.areas[stencil.boundary_faces]


def viscous_forces(flow: Flow) -> np.ndarray | None:
    """Collective: the same for the stresses. None where the viscosity is unknown."""
    if flow.viscosity is None or flow.density is None:
        return None
    case, stencil, rows = flow.case, flow.case.stencil, flow.case.stencil.boundary_rows
    limit = case.ranks.on_root(lambda: velocity_limit(case.layout))
    slopes = gradient(stencil, flow.velocity, limit)
    slopes = with_normal_slopes(stencil, flow.velocity, slopes)[rows]
    areas = stencil.areas[stencil.boundary_faces]
    strain = np.einsum("fi,fij->fj", areas, slopes + slopes.swapaxes(1, 2))
    strain -= 2 / 3 * np.einsum("fii->f", slopes)[:, None] * areas
    return -(flow.density[rows] * flow.viscosity[rows])[:, None] * strain
