"""Prescribed velocities that need a whole patch, or the flow itself, to be worked out."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from adapters.foam.reading.case import FoamCase
from adapters.foam.reading.field_files import PieceFields
from adapters.foam.reading.prescribed import has_profile
from adapters.foam.setup.entries import direction, scalar
from openfoam_io import Faces, Field, InputError, Patch

_FLOW_RATES = ("flowRateInletVelocity", "flowRateOutletVelocity")


def inlet_velocities(
    case: FoamCase, files: PieceFields, velocity: np.ndarray, density: np.ndarray | None
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Collective: for each such patch, a mask of the boundary faces and their velocities.

    `files` are those of `U`, and `velocity` is that of the cells. `density` is a field with ghost
    cells, if the flow has one.
    """
    piece, field = next(iter(files.items()))
    for patch in (patch for patch in piece.mesh.patches if patch.is_opening):
        values = None
        # What comes from code leaves the patch with the velocity of its cells.
        with suppress(InputError), case.ranks.together():
            condition = field.condition(patch)
            depends_on_flow = "massFlowRate" in condition or has_profile(condition)
            if condition.word("type") in _FLOW_RATES and depends_on_flow:
                values = _at_flow_rate(case, field, patch, velocity, density)
            elif condition.word("type") == "atmBoundaryLayerInletVelocity":
                values = _wind_profile(case, field, patch)
        if values is not None:
            yield case.mesh.fv.on_patches([patch.name]), values


def _at_flow_rate(
    case: FoamCase, field: Field, patch: Patch, velocity: np.ndarray, density: np.ndarray | None
) -> np.ndarray:
    """Even over the patch, or the adjacent cells' profile, scaled to carry the rate."""
    condition, functions = field.condition(patch), case.prescribed().time_functions(field)
    mesh, is_inlet = case.mesh.fv, condition["type"] == _FLOW_RATES[0]
    keys = ("volumetricFlowRate", "massFlowRate", "meanVelocity")
    key = next((key for key in keys if key in condition), keys[0])
    rate = functions.value(condition, key)[0]
    faces = mesh.on_patches([patch.name])
    weights = mesh.boundary_magsf[faces]
    if key == "meanVelocity":
        rate *= case.mesh.patch_areas[patch.name]
    elif key == "massFlowRate" and condition.get("rho") != "none":
        if density is None:
            weights *= scalar(condition, "rhoInlet" if is_inlet else "rhoOutlet")
        else:
            weights *= density[mesh.boundary_rows][faces]

    forward = -mesh.boundary_normals[faces] if is_inlet else mesh.boundary_normals[faces]
    cells = mesh.boundary_cells[faces]
    inside = velocity[cells] if has_profile(condition) else np.zeros_like(forward)
    speed = np.sum(inside * forward, axis=1)
    sideways, speed = inside - speed[:, None] * forward, np.maximum(speed, 0)
    carried, capacity = case.ranks.sum([weights @ speed, weights.sum()])
    if carried > rate / 2 > 0:
        speed *= rate / carried
    elif capacity:
        speed += (rate - carried) / capacity
    return sideways + speed[:, None] * forward


def _wind_profile(case: FoamCase, field: Field, patch: Patch) -> np.ndarray:
    """The logarithmic law above the patch's lowest point, or above openfoam.org's `zGround`."""
    condition, functions = field.condition(patch), case.prescribed().time_functions(field)
    mesh, up = case.mesh.fv, direction(condition, "zDir")
    points = Faces.join([part.faces for part in case.patches if part.name == patch.name]).points
    lowest = min(case.ranks.gather_all(np.min(points @ up, initial=np.inf)))
    ground = scalar(condition, "zGround", lowest) + scalar(condition, "d", 0)
    roughness, height, speed = (functions.value(condition, k) for k in ("z0", "Zref", "Uref"))
    above = mesh.face_centres[mesh.boundary_faces][mesh.on_patches([patch.name])] @ up - ground
    profile = np.log1p(np.maximum(above, 0) / roughness) / np.log1p(height / roughness)
    return np.outer(speed * profile, direction(condition, "flowDir"))
