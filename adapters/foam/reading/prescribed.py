"""A field's values on a patch, also before any solver has evaluated them. Rank-local."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from adapters.foam.reading.pieces import Piece
from adapters.foam.setup.coordinates import direction, vector
from adapters.foam.setup.entries import is_prescribed
from adapters.foam.setup.time_functions import TimeFunctions, acting_time
from openfoam_io import Dictionary, Field, InputError, Layout, Patch
from openfoam_io.fields.field import is_nonuniform, read_values
from openfoam_io.mesh.geometry import unit_vectors
from openfoam_io.syntax.lists import COMPONENTS

if TYPE_CHECKING:
    from adapters.foam.reading.case import FoamCase


def values_on(
    piece: Piece,
    field: Field,
    patch: Patch,
    values: np.ndarray,
    predicted: bool,
    patch_areas: dict[str, float],
) -> np.ndarray:
    """From this rank's cell `values`. Of stored values, a prediction keeps only the prescribed."""
    rows, cells, areas = piece.beside(patch)
    if patch.is_processor or not len(rows):
        return values[cells]
    if predicted and (fixed := fixed_values(piece, field, patch, patch_areas)) is not None:
        return fixed
    condition, normals = field.condition(patch), unit_vectors(areas)
    kind = condition.word("type")
    if kind == "wedge" and field.item == "vector":
        return onto_wedge(values[cells], normals)
    # A wall's stored velocity is its own motion, whatever condition computed it.
    moving = patch.type == "wall" and field.item == "vector" and "lip" not in kind
    counts = not predicted or moving or is_prescribed(condition, "value")
    if counts and (stored := field.stored_values(patch, rows)) is not None:
        return stored
    if kind == "fixedGradient":
        face_centres = piece.mesh.faces.select(piece.mesh.patch_faces(patch)[0]).geometry[0]
        reach = face_centres - piece.mesh.geometry[0][cells - piece.rows.start]
        gradient = read_values(condition, "gradient", field.item, patch.size, rows)
        return values[cells] + (gradient.T * np.sum(reach * normals, axis=1)).T
    if not predicted and (fixed := fixed_values(piece, field, patch, patch_areas)) is not None:
        return fixed
    return field.derived_values(patch, values[cells], normals)


def onto_wedge(vectors: np.ndarray, normals: np.ndarray) -> np.ndarray:
    """Cells' vectors, turned about the axis from the wedge's middle plane to one of its sides."""
    middle = np.where(np.abs(normals) > 0.5, np.sign(normals), 0)
    turn, cosine = np.cross(middle, normals), np.sum(middle * normals, axis=1, keepdims=True)
    across = np.cross(turn, vectors)
    return vectors + across + np.cross(turn, across) / (1 + cosine)


def time_functions(piece: Piece, field: Field) -> TimeFunctions:
    """Evaluates a field's conditions at the time for which its values stand."""
    case, region = piece.partition.case, piece.partition.region
    folder = field.file.path.parents[1 if region else 0].name
    return TimeFunctions(case, lambda: acting_time(Layout(case, region), folder))


def fixed_values(
    piece: Piece, field: Field, patch: Patch, patch_areas: dict[str, float]
) -> np.ndarray | None:
    """None where the values depend on the flow, or come from code."""
    condition = field.condition(patch)
    faces, rows = piece.mesh.patch_faces(patch)
    kind, functions = condition.word("type"), time_functions(piece, field)

    def on_faces(key: str, item: str) -> np.ndarray:
        tokens = condition[key]
        if isinstance(tokens, list) and is_nonuniform(tokens):
            return read_values(condition, key, item, patch.size, rows)
        value = np.broadcast_to(functions.value(condition, key), (len(rows), COMPONENTS[item]))
        return value[:, 0].copy() if item == "scalar" else value.copy()

    if kind == "fixedValue":
        return field.stored_values(patch, rows)
    if kind in ("noSlip", "MRFnoSlip"):
        return np.zeros((len(rows), 3))
    try:
        if kind == "uniformFixedValue":
            return on_faces("uniformValue", field.item) + field.reference_level
        if kind in ("surfaceNormalFixedValue", "uniformNormalFixedValue"):
            speed = on_faces("refValue" if "refValue" in condition else "uniformValue", "scalar")
            speed *= functions.value(condition, "ramp") if "ramp" in condition else 1
            return unit_vectors(piece.mesh.faces.select(faces).geometry[1]) * speed[:, None]
        if field.item != "vector":
            return None
        centres, areas = piece.mesh.faces.select(faces).geometry
        area = patch_areas.get(patch.name, 0.0)
        return _velocity(condition, functions, centres, unit_vectors(areas), area)
    except (InputError, ValueError):
        # The solver can evaluate what we cannot, so the patch counts as one that is not known.
        return None


def _velocity(
    condition: Dictionary,
    functions: TimeFunctions,
    centres: np.ndarray,
    normals: np.ndarray,
    area: float,
) -> np.ndarray | None:
    kind = condition.word("type")
    if kind == "flowRateInletVelocity" and not has_profile(condition):
        if "meanVelocity" in condition:
            return -normals * functions.value(condition, "meanVelocity")
        if "volumetricFlowRate" in condition:
            return -normals * functions.value(condition, "volumetricFlowRate") / area
    if kind == "rotatingWallVelocity":
        spin = functions.value(condition, "omega") * direction(condition, "axis")
        velocity = np.cross(spin, centres - vector(condition, "origin"))
    elif kind == "translatingWallVelocity":
        velocity = functions.value(condition, "U")
    else:
        return None
    return velocity - normals * np.sum(velocity * normals, axis=1, keepdims=True)


def has_profile(condition: Dictionary) -> bool:
    """Whether a patch with a given flow rate spreads it unevenly over its faces."""
    is_outlet = condition.word("type") == "flowRateOutletVelocity"
    return is_outlet or "profile" in condition or condition.switch("extrapolateProfile", False)


def turning_faces(
    case: FoamCase, piece: Piece, field: Field, patch: Patch
) -> tuple[np.ndarray, np.ndarray]:
    """Which of a patch's faces a rotating frame carries along, and the velocity that they have."""
    faces = piece.mesh.patch_faces(patch)[0]
    turning, velocity = np.zeros(len(faces), bool), np.zeros((len(faces), 3))
    # openfoam.org's solvers turn only the walls that say so.
    kinds = (
        {field.condition(p).word("type") for p in piece.mesh.patches}
        if case.rotating_frames
        else ()
    )
    if "MRFnoSlip" in kinds and field.condition(patch).word("type") != "MRFnoSlip":
        return turning, velocity
    for frame in (frame for frame in case.rotating_frames or [] if frame.turns(patch)):
        inside = frame.cells(case.zones, len(case.volumes))[piece.beside(patch)[1]]
        centres = piece.mesh.faces.select(faces[inside]).geometry[0]
        velocity[inside] = frame.at(time_functions(piece, field)).velocity(centres)
        turning |= inside
    return turning, velocity
