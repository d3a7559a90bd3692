"""Reading the boundary conditions of the velocity, the pressure and `nut` into arrays."""

from contextlib import suppress

import numpy as np

from adapters.foam.reading.case import FoamCase
from adapters.foam.reading.faces import PatchPart
from adapters.foam.reading.field_files import PieceFields
from adapters.fv import Kind, WallFunction
from openfoam_io import Dictionary, InputError, read_values

# Each type's kind, and the entry that holds its values.
_KINDS = {
    "zeroGradient": (Kind.ZERO_GRADIENT, None),
    "fixedFluxPressure": (Kind.ZERO_GRADIENT, None),
    **dict.fromkeys(("slip", "symmetry", "symmetryPlane", "wedge"), (Kind.SLIP, None)),
    "inletOutlet": (Kind.INLET_OUTLET, "inletValue"),
    "freestream": (Kind.INLET_OUTLET, "freestreamValue"),
    "pressureInletOutletVelocity": (Kind.PRESSURE_INLET_OUTLET, None),
    "freestreamVelocity": (Kind.FREESTREAM, "freestreamValue"),
    "freestreamPressure": (Kind.FREESTREAM, "freestreamValue"),
    "totalPressure": (Kind.TOTAL_PRESSURE, "p0"),
}
# Velocity conditions that we cannot evaluate, and under which the pressure drives the flow.
_DRIVEN = ("pressure", "fluxCorrected", "outlet", "advective", "waveTransmissive", "permeable")
_WALL_SETTINGS = ("kappa", "E", "Cmu", "blending", "n")


def read_conditions(case: FoamCase, name: str, fields: PieceFields) -> tuple[np.ndarray, ...]:
    """Collective: the `kinds`, `ref_values` and `prescribed` of `BoundaryConditions`.

    `fields` are the files of `name`, which is `U` or a pressure. A condition that cannot be read is
    of unknown kind.
    """
    count = len(case.mesh.fv.boundary_cells)
    patch_values = case.prescribed()
    kinds, prescribed = np.zeros(count, int), np.zeros(count, bool)
    values = np.zeros((count, 3) if name == "U" else count)
    for part in (part for part in case.mesh.face_order.parts if len(part.rows)):
        field, patch, faces = fields[part.piece], part.patch, part.faces
        with suppress(InputError):
            condition = field.condition(patch)
            kind, key = _KINDS.get(condition.word("type"), (Kind.UNKNOWN, None))
            if key:
                values[faces] = read_values(condition, key, field.item, patch.size, part.rows)
            elif (fixed := patch_values.fixed(part.piece, field, patch)) is not None:
                kind, values[faces] = Kind.FIXED_VALUE, fixed
            elif condition.word("type") == "movingWallVelocity":
                kind, stored = Kind.FIXED_VALUE, field.stored_values(patch, part.rows)
                values[faces] = 0 if stored is None else stored
            kinds[faces] = kind
            prescribed[faces] = kind in (Kind.FIXED_VALUE, Kind.FREESTREAM) or (
                kind == Kind.UNKNOWN and not condition.word("type").startswith(_DRIVEN)
            )
        may_turn = kinds[faces.start] in (Kind.FIXED_VALUE, Kind.UNKNOWN)
        if name == "U" and case.rotating_frames and may_turn:
            turning, velocity = patch_values.turning_faces(part.piece, field, patch)
            kinds[faces][turning], values[faces][turning] = Kind.MRF_WALL, velocity[turning]
    return kinds, values, prescribed


def read_wall_function(condition: Dictionary, part: PatchPart) -> WallFunction:
    """Rank-local: a `nut` condition. Entries that cannot be read make it one of unknown type."""
    try:
        entries = {key: condition[key] for key in _WALL_SETTINGS if key in condition}
        for key in (key for key in ("Ks", "Cs", "z0") if key in condition):
            entries[key] = read_values(condition, key, "scalar", part.patch.size, part.rows)
        entries["boundNut"] = condition.switch("boundNut", False)
    except InputError:
        return WallFunction("unknown")
    return WallFunction(condition.word("type"), **entries)
