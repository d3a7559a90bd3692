"""Prescribed velocities that need a whole patch, or the flow itself, to be worked out."""

from contextlib import suppress

import numpy as np

from adapters.foam.flow.boundaries import VelocityRules
from adapters.foam.reading.case import FoamCase
from adapters.foam.reading.prescribed import has_profile, time_functions
from adapters.foam.setup.coordinates import direction, scalar
from adapters.foam.setup.time_functions import TimeFunctions
from openfoam_io import Dictionary, Faces, InputError

_FLOW_RATES = ("flowRateInletVelocity", "flowRateOutletVelocity")


def fix_inlets(
    rules: VelocityRules,
    case: FoamCase,
    velocity: np.ndarray,
    density: np.ndarray | None,
) -> None:
    """Collective: complete `rules`, from the cells' velocity and an extended density."""
    piece, field = rules.opened[0]
    functions = time_functions(piece, field)
    for patch in (patch for patch in piece.mesh.patches if patch.is_opening):
        values = None
        # What comes from code leaves the patch with the velocity of its cells.
        with suppress(InputError), case.ranks.together():
            condition = field.condition(patch)
            depends_on_flow = "massFlowRate" in condition or has_profile(condition)
            if condition.word("type") in _FLOW_RATES and depends_on_flow:
                values = _at_flow_rate(case, patch.name, condition, functions, velocity, density)
            elif condition.word("type") == "atmBoundaryLayerInletVelocity":
                values = _wind_profile(case, patch.name, condition, functions)
        if values is not None:
            rules.fix(case.stencil.on_patches([patch.name]), values)


def _at_flow_rate(
    case: FoamCase,
    patch: str,
    condition: Dictionary,
    functions: TimeFunctions,
    velocity: np.ndarray,
    density: np.ndarray | None,
) -> np.ndarray:
    """Even over the patch, or the adjacent cells' profile, scaled to carry the rate."""
    stencil, is_inlet = case.stencil, condition["type"] == _FLOW_RATES[0]
    keys = ("volumetricFlowRate", "massFlowRate", "meanVelocity")
    key = next((key for key in keys if key in condition), keys[0])
    rate = functions.value(condition, key)[0]
    faces = stencil.on_patches([patch])
    weights = np.linalg.norm(stencil.areas[stencil.boundary_faces][faces], axis=1)
    if key == "meanVelocity":
        rate *= case.patch_areas[patch]
    elif key == "massFlowRate" and condition.get("rho") != "none":
        if density is None:
            weights *= scalar(condition, "rhoInlet" if is_inlet else "rhoOutlet")
        else:
            weights *= density[stencil.boundary_rows][faces]

    forward = -stencil.normals[faces] if is_inlet else stencil.normals[faces]
    inside = velocity[stencil.adjacent[faces]] if has_profile(condition) else np.zeros_like(forward)
    speed = np.sum(inside * forward, axis=1)
    sideways, speed = inside - speed[:, None] * forward, np.maximum(speed, 0)
    carried, capacity = case.ranks.sum([weights @ speed, weights.sum()])
    if carried > rate / 2 > 0:
        speed *= rate / carried
    elif capacity:
        speed += (rate - carried) / capacity
    return sideways + speed[:, None] * forward


def _wind_profile(
    case: FoamCase, patch: str, condition: Dictionary, functions: TimeFunctions
) -> np.ndarray:
    """The logarithmic law above the patch's lowest point, or above openfoam.org's `zGround`."""
    stencil, up = case.stencil, direction(condition, "zDir")
    points = Faces.join([part.faces for part in case.patches if part.name == patch]).points
    lowest = min(case.ranks.gather_all(np.min(points @ up, initial=np.inf)))
    ground = scalar(condition, "zGround", lowest) + scalar(condition, "d", 0)
    roughness, height, speed = (functions.value(condition, k) for k in ("z0", "Zref", "Uref"))
    above = stencil.centres[stencil.boundary_faces][stencil.on_patches([patch])] @ up - ground
    profile = np.log1p(np.maximum(above, 0) / roughness) / np.log1p(height / roughness)
    return np.outer(speed * profile, direction(condition, "flowDir"))
