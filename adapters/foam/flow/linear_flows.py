"""The `LinearFlows` of a case's set-up."""

from collections.abc import Callable

import numpy as np

from adapters.foam.flow.flow import Flow
from adapters.foam.reading.case import FoamCase
from adapters.fv import Drive, LinearFlows


def linear_flows(case: FoamCase, wall_distance: Callable[[], np.ndarray]) -> LinearFlows | None:
    """Collective: None if the case has no velocity.

    They follow from the initial time alone, so that a case gives the same once it is solved.
    """
    time = case.setup_time(["U", *case.field_names()])
    if "U" not in case.field_names(time):
        return None
    flow = Flow(case, {"U": np.zeros_like(case.centres)}, time)
    pressure = np.zeros(len(flow.mesh.boundary_cells))
    if flow.pressure_name:
        name = "p_rgh" if "p_rgh" in case.field_names(time) else "p"
        pressure = flow.pressure_conditions(name).ref_values
    size, viscosity = float(np.linalg.norm(np.ptp(case.bounds, axis=0)[case.axes])), None
    if flow.fluid.kinematic and not flow.fluid.has_phases:
        # Of a fluid that is not Newtonian, at a strain rate of 1/s.
        viscosity = flow.fluid.viscosity(flow.with_ghosts, 1.0, lambda: np.ones(1))
    viscosity = None if viscosity is None else float(np.mean(viscosity))
    drive = Drive(pressure, viscosity, wall_distance() if flow.is_turbulent else None)
    return LinearFlows(flow.velocity_conditions, drive, size)
