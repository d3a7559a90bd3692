"""The wall shear stress and heat flux of a solved flow, as OpenFOAM's function objects give them.

Functions are collective, and give a row for each boundary face. They give None where the fluid's
model is not supported and the solver's run did not write the field either.
"""

import numpy as np

from adapters.foam.flow.flow import Flow
from adapters.foam.setup.heat import conductivity, heat_capacity
from adapters.fv import viscous_forces
from openfoam_io import unit_vectors

SHEAR_STRESS, HEAT_FLUX = "wallShearStress", "wallHeatFlux"


def wall_shear_stress(flow: Flow) -> np.ndarray | None:
    """The stress of the wall on the fluid, so against the flow, in the units of the pressure."""
    mesh, rows = flow.mesh, flow.mesh.boundary_rows
    if flow.viscosity is None or flow.local_density is None:
        stored = flow.optional(SHEAR_STRESS)
        return None if stored is None else stored[rows]
    normals = unit_vectors(mesh.face_areas[mesh.boundary_faces])
    mu = flow.local_density[rows] * flow.viscosity[rows]
    return -viscous_forces(normals, flow.velocity_gradient[rows], mu)


def wall_heat_flux(flow: Flow) -> np.ndarray | None:
    """Into the fluid, in W/m2. With a kinematic pressure it is divided by rho Cp, so in K m/s."""
    mesh, rows = flow.mesh, flow.mesh.boundary_rows
    if (stored := flow.optional(HEAT_FLUX)) is not None:
        return stored[rows]
    temperature = flow.optional("T")
    if temperature is None or (diffusivity := _diffusivity(flow, temperature)) is None:
        return None
    rise = temperature[rows] - temperature[mesh.boundary_cells]
    slope = rise * mesh.magsf_delta[mesh.boundary_faces] / np.maximum(mesh.boundary_magsf, 1e-300)
    radiated = flow.optional("qr")
    return diffusivity[rows] * slope - (0 if radiated is None else radiated[rows])


def _diffusivity(flow: Flow, temperature: np.ndarray) -> np.ndarray | None:
    """The heat flux for each unit of the temperature's gradient, with that of the eddies."""
    eddy = flow.optional("alphat") if flow.is_turbulent else np.zeros_like(temperature)
    if eddy is None:
        return None
    if flow.fluid.kinematic:
        prandtl = flow.settings.numbers.get("transportProperties.Pr")
        is_known = prandtl and flow.fluid_viscosity is not None
        return flow.fluid_viscosity / prandtl + eddy if is_known else None  # type: ignore[operator]
    if (thermo := flow.fluid.thermo) is None:
        return None
    molecular = conductivity(thermo, lambda _: temperature)
    return None if molecular is None else molecular + heat_capacity(thermo, temperature) * eddy
