"""A face flux that fits a flow and conserves mass.

The solver would interpolate one itself, but that has a continuity error where the flow turns
sharply. Flushing out the disturbance takes dozens of iterations even from an exact solution.
"""

import numpy as np

from adapters.foam.flow.flow import Flow
from adapters.fv import correct_continuity

_CHANGING_FACES = ("nonConformal", "cyclicACMI", "overset")
# Local continuity errors go first, and only they matter.
_ITERATIONS = 50


def conservative_flux(flow: Flow) -> np.ndarray | None:
    """Collective: the solver's `phi` on the faces of the `FvMesh`, in m3/s or kg/s.

    None where the solver's flux is of a kind that we cannot make, as on a moving mesh.
    """
    case = flow.case
    others = ("SRF", "dynamicMesh", "phaseProperties")
    moving = any(name.startswith(others) for name in case.layout.whole.file_names("constant"))
    changing = any(p.type.startswith(_CHANGING_FACES) for p in case.mesh.poly_patches)
    if moving or changing or case.rotating_frames is None or flow.density is None:
        return None
    # A gas that is being compressed has a flux that does not sum to zero.
    if not flow.fluid.kinematic and case.is_transient():
        return None
    mesh, momentum = case.mesh.fv, flow.momentum()
    flux = momentum.flux if momentum else flow.flux.copy()
    conductance = mesh.magsf_delta.copy()
    conductance[mesh.boundary_faces][flow.velocity_conditions.sets_flux] = 0
    correct_continuity(mesh, flux, conductance, _ITERATIONS)
    return flux
