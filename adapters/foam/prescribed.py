"""A field's values on a patch, also before any solver has evaluated them. Rank-local."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from adapters.foam.entries import is_prescribed, numbers_of
from adapters.foam.pieces import Piece
from openfoam_io import Dictionary, Field, Patch
from openfoam_io.fields.field import read_values
from openfoam_io.mesh.geometry import unit_vectors
from openfoam_io.syntax.lists import COMPONENTS

if TYPE_CHECKING:
    from adapters.foam.case import FoamCase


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
    # A wall's stored velocity is its own motion, whatever condition computed it.
    moving = patch.type == "wall" and field.item == "vector"
    moving &= "lip" not in field.condition(patch).word("type")
    counts = not predicted or moving or is_prescribed(field.condition(patch), "value")
    if counts and (stored := field.stored_values(patch, rows)) is not None:
        return stored
    return field.derived_values(patch, values[cells], unit_vectors(areas))


def fixed_values(
    piece: Piece, field: Field, patch: Patch, patch_areas: dict[str, float]
) -> np.ndarray | None:
    """None where the values depend on the flow, or come from code or a table."""
    condition = field.condition(patch)
    faces, rows = piece.mesh.patch_faces(patch)
    kind = condition.word("type")
    if kind == "fixedValue":
        return field.stored_values(patch, rows)
    if kind == "uniformFixedValue":
        value = _constant(condition, "uniformValue", COMPONENTS[field.item])
        return None if value is None else np.repeat([value.squeeze()], len(rows), axis=0)
    if kind in ("noSlip", "MRFnoSlip"):
        return np.zeros((len(rows), 3))
    if field.item != "vector":
        return None
    centres, areas = piece.mesh.faces.select(faces).geometry
    normals = unit_vectors(areas)
    if kind == "surfaceNormalFixedValue":
        return normals * read_values(condition, "refValue", "scalar", patch.size, rows)[:, None]
    if kind == "flowRateInletVelocity" and not {"extrapolateProfile", "profile"} & set(condition):
        rate = _constant(condition, "volumetricFlowRate", 1)
        return None if rate is None else -normals * rate / patch_areas[patch.name]
    if kind == "rotatingWallVelocity" and (speed := _constant(condition, "omega", 1)) is not None:
        axis, origin = (np.array(condition[key], float) for key in ("axis", "origin"))
        velocity = np.cross(speed * axis / np.linalg.norm(axis), centres - origin)
        return velocity - normals * np.sum(velocity * normals, axis=1, keepdims=True)
    return None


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
        velocity[inside] = frame.velocity(piece.mesh.faces.select(faces[inside]).geometry[0])
        turning |= inside
    return turning, velocity


def _constant(condition: Dictionary, key: str, count: int) -> np.ndarray | None:
    numbers = numbers_of(condition, key) if key in condition else None
    return numbers if numbers is not None and len(numbers) == count else None
