"""A field's values on a patch, also before any solver has evaluated them. Rank-local."""

from contextlib import suppress

import numpy as np

from adapters.foam.reading.field_files import PieceFields
from adapters.foam.reading.mesh import FoamMesh
from adapters.foam.reading.pieces import Piece
from adapters.foam.setup.entries import direction, is_prescribed, vector
from adapters.foam.setup.frames import RotatingFrame
from adapters.foam.setup.time_functions import TimeFunctions, acting_time
from adapters.fv import onto_wedge
from openfoam_io import Dictionary, Field, InputError, Layout, Patch, read_values, unit_vectors
from openfoam_io.fields.field import is_nonuniform
from openfoam_io.syntax.lists import COMPONENTS


class PrescribedValues:
    """Evaluates boundary conditions on a piece's faces of a patch; `case.prescribed()` gives one.

    Making one is collective, and its methods are rank-local. Results are in SI units, with the
    shape (faces,) or (faces, components).
    """

    def __init__(self, layout: Layout, mesh: FoamMesh, frames: list[RotatingFrame]) -> None:
        self.layout, self.mesh, self.frames = layout, mesh, frames
        self.patch_areas = mesh.patch_areas

    def on_all_patches(
        self, name: str, fields: PieceFields, values: np.ndarray, predicted: bool
    ) -> dict[tuple[Piece, str], np.ndarray]:
        """As `values`, by piece and patch name, and with the motion of walls in rotating frames.

        A patch whose entry is missing or unreadable is left out.
        """
        parts = {}
        for piece, field in fields.items():
            for patch in (patch for patch in piece.mesh.patches if patch.type != "empty"):
                with suppress(InputError):
                    on_patch = self.values(piece, field, patch, values, predicted)
                    if name == "U" and self.frames and patch.is_wall:
                        turning, velocity = self.turning_faces(piece, field, patch)
                        on_patch = np.where(turning[:, None], velocity, on_patch)
                    parts[piece, patch.name] = on_patch
        return parts

    def values(
        self, piece: Piece, field: Field, patch: Patch, values: np.ndarray, predicted: bool
    ) -> np.ndarray:
        """A field on a patch, given its `values` in all of this rank's cells.

        If those are `predicted`, values in the file count only where the user prescribes them.
        Raises `InputError` if the patch's entry is missing or unreadable.
        """
        faces, rows = piece.mesh.patch_faces(patch)
        cells = piece.cells_at(faces)
        if patch.is_processor or not len(rows):
            return values[cells]
        if predicted and (fixed := self.fixed(piece, field, patch)) is not None:
            return fixed
        condition, (centres, areas) = field.condition(patch), piece.polygons(patch).geometry
        kind, normals = condition.word("type"), unit_vectors(areas)
        if kind == "wedge" and field.item == "vector":
            return onto_wedge(values[cells], normals)
        # A wall's stored velocity is its own motion, whatever condition computed it.
        moving = patch.type == "wall" and field.item == "vector" and "lip" not in kind
        uses_stored = not predicted or moving or is_prescribed(condition, "value")
        if uses_stored and (stored := field.stored_values(patch, rows)) is not None:
            return stored
        if kind == "fixedGradient":
            distances = np.sum((centres - self.mesh.centres[cells]) * normals, axis=1)
            gradient = read_values(condition, "gradient", field.item, patch.size, rows)
            return values[cells] + (gradient.T * distances).T
        if not predicted and (fixed := self.fixed(piece, field, patch)) is not None:
            return fixed
        return field.derived_values(patch, values[cells], normals)

    def time_functions(self, field: Field) -> TimeFunctions:
        """Evaluates a field's conditions at the time for which its values stand."""
        folder = field.file.path.parents[1 if self.layout.region else 0].name
        return TimeFunctions(self.layout.root, lambda: acting_time(self.layout, folder))

    def fixed(self, piece: Piece, field: Field, patch: Patch) -> np.ndarray | None:
        """The values that a condition fixes; None where they depend on the flow or on code."""
        condition, rows = field.condition(patch), piece.mesh.patch_faces(patch)[1]
        kind, functions = condition.word("type"), self.time_functions(field)

        def on_faces(key: str, item: str) -> np.ndarray:
            tokens = condition[key]
            if isinstance(tokens, list) and is_nonuniform(tokens):
                return read_values(condition, key, item, patch.size, rows)
            value = functions.value(condition, key, COMPONENTS[item])
            return np.tile(value, len(rows) if item == "scalar" else (len(rows), 1))

        if kind == "fixedValue":
            return field.stored_values(patch, rows)
        if kind in ("noSlip", "MRFnoSlip"):
            return np.zeros((len(rows), 3))
        try:
            if kind == "uniformFixedValue":
                return on_faces("uniformValue", field.item) + field.reference_level
            if kind in ("surfaceNormalFixedValue", "uniformNormalFixedValue"):
                key = "refValue" if "refValue" in condition else "uniformValue"
                speed = on_faces(key, "scalar")
                speed *= functions.value(condition, "ramp") if "ramp" in condition else 1
                return unit_vectors(piece.polygons(patch).geometry[1]) * speed[:, None]
            return self._velocity(piece, field, patch) if field.item == "vector" else None
        except InputError:
            # The solver can evaluate what we cannot, so the patch counts as one that is not known.
            return None

    def turning_faces(
        self, piece: Piece, field: Field, patch: Patch
    ) -> tuple[np.ndarray, np.ndarray]:
        """Which of a patch's faces a rotating frame carries along, and their velocities."""
        faces = piece.mesh.patch_faces(patch)[0]
        turning, velocity = np.zeros(len(faces), bool), np.zeros((len(faces), 3))
        # openfoam.org's solvers turn only the walls that say so.
        kinds = {field.condition(p).word("type") for p in piece.mesh.patches}
        if "MRFnoSlip" in kinds and field.condition(patch).word("type") != "MRFnoSlip":
            return turning, velocity
        for frame in (frame for frame in self.frames if frame.turns(patch)):
            inside = frame.cells(self.mesh)[piece.cells_at(faces)]
            centres = piece.mesh.faces.select(faces[inside]).geometry[0]
            at_fields_time = RotatingFrame(frame.entries, self.time_functions(field))
            velocity[inside] = at_fields_time.velocity(centres)
            turning |= inside
        return turning, velocity

    def _velocity(self, piece: Piece, field: Field, patch: Patch) -> np.ndarray | None:
        """That of a flow rate or a moving wall."""
        condition, functions = field.condition(patch), self.time_functions(field)
        kind, (centres, areas) = condition.word("type"), piece.polygons(patch).geometry
        normals = unit_vectors(areas)
        if kind == "flowRateInletVelocity" and not has_profile(condition):
            if "meanVelocity" in condition:
                return -normals * functions.value(condition, "meanVelocity")
            if "volumetricFlowRate" in condition:
                rate = functions.value(condition, "volumetricFlowRate")
                return -normals * rate / self.patch_areas.get(patch.name, 0.0)
        if kind == "rotatingWallVelocity":
            omega = functions.value(condition, "omega") * direction(condition, "axis")
            velocity = np.cross(omega, centres - vector(condition, "origin"))
        elif kind == "translatingWallVelocity":
            velocity = functions.value(condition, "U", 3)
        else:
            return None
        return velocity - normals * np.sum(velocity * normals, axis=1, keepdims=True)


def has_profile(condition: Dictionary) -> bool:
    """Whether a patch with a given flow rate spreads it unevenly over its faces."""
    is_outlet = condition.word("type") == "flowRateOutletVelocity"
    return is_outlet or "profile" in condition or condition.switch("extrapolateProfile", False)
