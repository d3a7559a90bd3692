"""The velocity on patches whose flow rate is prescribed, where it depends on the flow itself."""

import numpy as np

from adapters.flow.boundaries import VelocityRules
from adapters.foam.case import FoamCase
from adapters.foam.coordinates import scalar
from adapters.foam.prescribed import has_profile, time_functions
from openfoam_io import InputError, Time

# Each type's sign for an outflow.
_SIGNS = {"flowRateInletVelocity": -1, "flowRateOutletVelocity": 1}


def carry_flow_rates(
    rules: VelocityRules,
    case: FoamCase,
    time: Time,
    velocity: np.ndarray,
    density: np.ndarray | None,
) -> None:
    """Collective: fix `rules` on such patches, from the cells' velocity and an extended density."""
    stencil = case.stencil
    piece, field = case.open_field("U", time)[0]
    for patch in (patch for patch in piece.mesh.patches if patch.is_opening):
        try:
            condition = field.condition(patch)
            sign = _SIGNS.get(condition.word("type"))
            is_mass = "massFlowRate" in condition and "volumetricFlowRate" not in condition
            if not sign or not (is_mass or has_profile(condition)):
                continue
            keys = ("volumetricFlowRate", "massFlowRate", "meanVelocity")
            key = next((key for key in keys if key in condition), keys[0])
            (rate,) = time_functions(piece, field).value(condition, key)
            faces = stencil.on_patches([patch.name])
            weights = np.linalg.norm(stencil.areas[stencil.boundary_faces][faces], axis=1)
            if key == "meanVelocity":
                rate *= case.patch_areas[patch.name]
            elif is_mass and condition.get("rho") != "none":
                stated = "rhoInlet" if sign < 0 else "rhoOutlet"
                weights *= (
                    scalar(condition, stated)
                    if density is None
                    else density[stencil.boundary_rows][faces]
                )
        except InputError:
            # A rate that comes from code leaves the patch with the velocity of its cells.
            continue
        forward = sign * stencil.normals[faces]
        values = np.zeros_like(forward)
        if has_profile(condition):
            values = velocity[stencil.adjacent[faces]]
        speed = np.sum(values * forward, axis=1)
        values -= speed[:, None] * forward
        speed = np.maximum(speed, 0)
        carried, capacity = case.ranks.sum([weights @ speed, weights.sum()])
        if carried > rate / 2 > 0:
            speed *= rate / carried
        elif capacity:
            speed += (rate - carried) / capacity
        rules.fix(faces, values + speed[:, None] * forward)
