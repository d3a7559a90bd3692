"""The values that an OpenFOAM field's boundary conditions prescribe, as conditions of the run."""

import numpy as np

from adapters.case import PRESSURES, SPEED, Conditions
from adapters.foam.reading.boundary_data import latest_boundary_data, listed_values
from adapters.foam.reading.field_files import PieceFields
from adapters.foam.reading.pieces import Piece
from adapters.foam.setup.entries import fingerprint, is_prescribed, numbers_of, opaque_parts
from adapters.parallel import Ranks
from openfoam_io import CONSTRAINT_TYPES, Dictionary, Field, InputError, Layout, Patch, read_values
from openfoam_io.fields.field import is_nonuniform
from openfoam_io.syntax.dictionary import UnresolvedError

_VELOCITY = (0, 1, -1, 0, 0, 0, 0)
# The entries that prescribe the field's value, and those that may give a speed.
_LEVELS = ("value", "uniformValue", "freestreamValue", "boundaryData")
_SPEEDS = (*_LEVELS, "inletValue", "refValue", "Uref", "maxValue", "meanValue")
_FLOW_RATES = ("volumetricFlowRate", "massFlowRate", "flowRate")


def boundary_values(name: str, fields: PieceFields, layout: Layout, ranks: Ranks) -> Conditions:
    """Collective: the prescribed values of the field `name`, as means over each patch's area.

    The words give each patch's type, and a fingerprint of any code or table. The numbers include
    `speed`, the fastest prescribed one in m/s, and a pressure's lowest fixed `<field>.level`.
    """
    local, integrals = Conditions(), []
    for piece, field in fields.items():
        for patch in piece.mesh.patches:
            if patch.type not in CONSTRAINT_TYPES and patch.size:
                integrals += _patch_integrals(name, piece, field, patch, layout, local)

    conditions = Conditions()
    totals: dict[tuple[str, str], np.ndarray] = {}
    for rank_conditions, rank_integrals in ranks.gather_all((local, integrals)):
        conditions.update(rank_conditions)
        for place, integral in rank_integrals:
            totals[place] = totals.get(place, 0) + integral

    speeds, levels, field = [0.0], [], next(iter(fields.values()))
    for (patch_name, key), (area, magnitude, *components) in sorted(totals.items()):
        mean = np.array(components) / area
        conditions.add(condition_name(patch_name, name, key), mean)
        if field.dimensions == _VELOCITY and key in (*_SPEEDS, *_FLOW_RATES) and len(mean) <= 3:
            speeds.append(magnitude / area / (area if key in _FLOW_RATES else 1))
        if name in PRESSURES and key in (*_LEVELS, "p0") and len(mean) == 1:
            levels.append(mean[0])
    if max(speeds) > 0:
        conditions.add(SPEED, max(speeds))
    if levels:
        conditions.add(f"{name}.level", min(levels))
    return conditions


def condition_name(patch: str, field: str, key: str) -> str:
    """An entry's name among the conditions: `inlet.U` for `value`, else such as `inlet.p.p0`."""
    return f"{patch}.{field}" if key == "value" else f"{patch}.{field}.{key}"


def _patch_integrals(
    name: str, piece: Piece, field: Field, patch: Patch, layout: Layout, conditions: Conditions
) -> list[tuple[tuple[str, str], np.ndarray]]:
    """For each prescribed entry: the area here, and the integrals of its magnitude and components.

    What is not a number is added to `conditions`.
    """
    condition, rows = field.condition(patch), piece.mesh.patch_faces(patch)[1]
    conditions.words[f"{patch.name}.{name}.type"] = condition.word("type")
    opaque, on_faces = list(opaque_parts(condition, layout.root)), {}
    if file := latest_boundary_data(layout, patch, name):
        try:
            mean = listed_values(file, field.item).mean(axis=0)
            on_faces["boundaryData"] = np.tile(np.ravel(mean), (len(rows), 1))
        except InputError:
            opaque.append(bytes(file.data))
    if opaque:
        conditions.words[f"{patch.name}.{name}.definition"] = fingerprint(opaque)
    keys = [key for key in condition if key != "type" and is_prescribed(condition, key)]
    if not (keys or on_faces) or not (areas := piece.polygons(patch).areas).any():
        return []
    for key in keys:
        try:
            if (values := face_values(field, condition, key, patch.size, rows)) is not None:
                on_faces[key] = values
        except UnresolvedError as error:
            conditions.unknown[condition_name(patch.name, name, key)] = error
    return [
        ((patch.name, key), np.r_[areas.sum(), areas @ np.linalg.norm(x, axis=1), areas @ x])
        for key, x in on_faces.items()
    ]


def face_values(
    field: Field, condition: Dictionary, key: str, size: int, rows: np.ndarray
) -> np.ndarray | None:
    """Rank-local: an entry of `condition` on the faces `rows` of a patch that has `size` faces.

    The shape is (rows, components), in SI units. None where the entry does not hold numbers.
    """
    value = condition[key]
    if isinstance(value, list) and is_nonuniform(value):
        # A vector field's condition may hold scalars, as valueFraction is.
        item = "scalar" if key != "value" and np.ndim(value[-1]) == 1 else field.item
        values = read_values(condition, key, item, size, rows).reshape(len(rows), -1)
    elif (numbers := numbers_of(condition, key)) is not None:
        values = np.tile(numbers, (len(rows), 1))
    else:
        return None
    return values + field.reference_level if key == "value" else values
