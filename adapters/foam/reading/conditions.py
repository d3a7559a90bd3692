"""The values that an OpenFOAM field is held at on its patches."""

from contextlib import suppress
from pathlib import Path

import numpy as np

from adapters.case.case import PRESSURES, SPEED
from adapters.case.conditions import Conditions
from adapters.foam.reading.field_files import PieceFields
from adapters.foam.reading.pieces import Piece
from adapters.foam.setup.entries import fingerprint, is_prescribed, numbers_of, opaque_parts
from adapters.parallel.ranks import Ranks
from openfoam_io import Dictionary, Field, InputError, Layout, Patch
from openfoam_io.case.layout import times_in
from openfoam_io.fields.field import is_nonuniform, read_values
from openfoam_io.syntax.dictionary import UnresolvedError
from openfoam_io.syntax.files import locate, open_file
from openfoam_io.syntax.includes import CONSTRAINT_TYPES
from openfoam_io.syntax.lists import read_list

_VELOCITY = (0, 1, -1, 0, 0, 0, 0)
_LEVELS = ("value", "uniformValue", "freestreamValue", "boundaryData")
_SPEEDS = (*_LEVELS, "inletValue", "refValue", "Uref", "maxValue", "meanValue")
_FLOW_RATES = ("volumetricFlowRate", "massFlowRate", "flowRate")


def boundary_values(name: str, fields: PieceFields, layout: Layout, ranks: Ranks) -> Conditions:
    """Collective: one field's prescribed values, as means over each patch.

    Also gives the fastest prescribed `speed`, and the `<field>.level` that a pressure is held at.
    """
    own = Conditions()
    integrals = []
    for piece, field in fields.items():
        for patch in piece.mesh.patches:
            if patch.type not in CONSTRAINT_TYPES and patch.size:
                integrals += _patch_integrals(name, piece, field, patch, layout, own)

    found = Conditions()
    totals: dict[tuple[str, str], np.ndarray] = {}
    for other, other_integrals in ranks.gather_all((own, integrals)):
        found.update(other)
        for place, integral in other_integrals:
            totals[place] = totals.get(place, 0) + integral

    speeds, levels = [0.0], []
    for (patch_name, key), (area, size, *components) in sorted(totals.items()):
        mean = np.array(components) / area
        found.add(condition_name(patch_name, name, key), mean)
        if (
            next(iter(fields.values())).dimensions == _VELOCITY
            and key in (*_SPEEDS, *_FLOW_RATES)
            and len(mean) <= 3
        ):
            speeds.append(size / area / (area if key in _FLOW_RATES else 1))
        if name in PRESSURES and key in (*_LEVELS, "p0") and len(mean) == 1:
            levels.append(mean[0])
    if max(speeds) > 0:
        found.add(SPEED, max(speeds))
    if levels:
        found.add(f"{name}.level", min(levels))
    return found


def condition_name(patch: str, field: str, key: str) -> str:
    return f"{patch}.{field}" if key == "value" else f"{patch}.{field}.{key}"


def _patch_integrals(
    name: str, piece: Piece, field: Field, patch: Patch, layout: Layout, found: Conditions
) -> list[tuple[tuple[str, str], np.ndarray]]:
    """For each prescribed entry: the area here, and the integrals of its size and components."""
    condition = field.condition(patch)
    found.words[f"{patch.name}.{name}.type"] = condition.word("type")
    keys = [key for key in condition if key != "type" and is_prescribed(condition, key)]
    opaque, mapped = list(opaque_parts(condition, layout.root)), None
    if path := boundary_data(layout, patch, name):
        file = open_file(path)
        with suppress(InputError):
            mapped = np.ravel(file.parse(lambda s: read_list(s, field.item)).mean(axis=0))
        opaque += [bytes(file.data)] * (mapped is None)
    if opaque:
        found.words[f"{patch.name}.{name}.definition"] = fingerprint(opaque)
    keys += ["boundaryData"] * (mapped is not None)
    if not keys:
        return []
    rows, _, area_vectors = piece.beside(patch)
    areas = np.linalg.norm(area_vectors, axis=1)
    integrals = []
    for key in keys if areas.any() else []:
        try:
            if key == "boundaryData" and mapped is not None:
                values: np.ndarray | None = np.tile(mapped, (len(rows), 1))
            else:
                values = face_values(field, condition, key, patch.size, rows)
        except UnresolvedError as error:
            found.unknown[condition_name(patch.name, name, key)] = error
            continue
        if values is not None:
            sizes = np.linalg.norm(values, axis=1)
            integrals.append(((patch.name, key), np.r_[areas.sum(), areas @ sizes, areas @ values]))
    return integrals


def boundary_data_folder(layout: Layout, patch: Patch) -> Path:
    return layout.root / "constant" / layout.region / "boundaryData" / patch.name


def boundary_data(layout: Layout, patch: Patch, name: str) -> Path | None:
    """The latest file from which a mapped condition takes this field."""
    folder = boundary_data_folder(layout, patch)
    times = times_in(folder) if folder.is_dir() else []
    return next(filter(None, (locate(folder / time.name / name) for time in reversed(times))), None)


def face_values(
    field: Field, condition: Dictionary, key: str, size: int, rows: np.ndarray
) -> np.ndarray | None:
    """An entry's numbers on each face, a row a face."""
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
