"""A face flux that fits a flow and conserves mass, and how far the flow's own is from that.

The solver would interpolate one itself, but that leaks where the flow turns sharply, and flushing
out the disturbance takes dozens of iterations even from an exact solution.
"""

import numpy as np

from adapters.foam.flow.flow import Flow
from adapters.foam.flow.momentum import Momentum
from adapters.fv.projection import project

_CHANGING_FACES = ("nonConformal", "cyclicACMI", "overset")
# Local leaks go first, and only they matter.
SWEEPS = 50


def conservative_flux(flow: Flow) -> np.ndarray | None:
    """Collective: the solver's `phi` on the stencil's faces.

    None where that is something else than we can make, as on a moving mesh.
    """
    case = flow.case
    others = ("SRF", "dynamicMesh", "phaseProperties")
    moving = any(name.startswith(others) for name in case.layout.whole.file_names("constant"))
    changing = any(p.type.startswith(_CHANGING_FACES) for p in case.pieces[0].mesh.patches)
    if moving or changing or case.rotating_frames is None or flow.density is None:
        return None
    # A gas that is being compressed has a flux that does not sum to zero.
    if not flow.fluid.kinematic and case.is_transient():
        return None
    stencil, momentum = case.stencil, Momentum.of(flow)
    flux = momentum.flux if momentum else flow.flux.copy()
    conductance = stencil.openness.copy()
    conductance[stencil.boundary_faces][flow.velocity_rules.sets_flux] = 0
    project(stencil, flux, conductance, SWEEPS)
    return flux


def mass_imbalance(flow: Flow) -> dict[str, float]:
    """Collective. `boundary` is the net outflow over the inflow, and 0 for a closed case.

    `cells` is the sum of all cells' leaks over the sum of what flows through them.
    """
    stencil, flux = flow.case.stencil, flow.flux
    outer = flux[stencil.boundary_faces].copy()
    for side in stencil.sides:
        if not side.patch.is_opening:
            outer[side.place] = 0
    own = [outer.sum(), -outer[outer < 0].sum()]
    own += [np.abs(stencil.outflow(flux)).sum(), stencil.outflow(np.abs(flux), 1.0).sum() / 2]
    net, inflow, leaks, through = flow.case.ranks.sum(own).tolist()
    is_open = inflow > 1e-12 * through
    return {"boundary": net / inflow if is_open else 0.0, "cells": leaks / (through or 1)}
