"""The numbers and choices that set an OpenFOAM run apart: boundary values and physical settings."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from adapters.case import PRESSURES, SPEED, Conditions
from adapters.foam.pieces import Piece
from adapters.ranks import Ranks
from openfoam_io import Dictionary, Field, InputError, Layout, Patch
from openfoam_io.fields.field import is_nonuniform, read_values, split_unit
from openfoam_io.syntax.dictionary import UnresolvedError
from openfoam_io.syntax.includes import CONSTRAINT_TYPES

_VELOCITY = (0, 1, -1, 0, 0, 0, 0)
_MOST_NUMBERS = 32
_SETTINGS = ("Properties", "momentumTransport", "Transport", "fvOptions", "fvModels", "Constraints")
_CHOICES = ("simulationType", "RASModel", "LESModel", "model", "transportModel", "viscosityModel")
# Entries in which most conditions store their state, and the types for which they are inputs.
_STATE = {
    "value": ("fixedValue",),
    "gradient": ("fixedGradient",),
    "refValue": ("mixed", "surfaceNormalFixedValue"),
    "refGradient": ("mixed",),
    "valueFraction": ("mixed",),
    "neighbourValue": (),
    "source": (),
}
_LEVELS = ("value", "uniformValue", "freestreamValue")
_SPEEDS = (*_LEVELS, "inletValue", "refValue", "Uref", "maxValue", "meanValue")
_FLOW_RATES = ("volumetricFlowRate", "massFlowRate", "flowRate")


def is_prescribed(condition: Dictionary, key: str) -> bool:
    """Whether the user sets this entry, so that it is the same before and after the run."""
    return key not in _STATE or condition.word("type") in _STATE[key]


def settings(layout: Layout) -> Conditions:
    """Rank-local: what the files in `constant`, and fvOptions, say."""
    found = Conditions()
    for folder in ("constant", "system"):
        for name in layout.whole.file_names(folder):
            wanted = name.partition(".")[0].endswith(_SETTINGS) or name in ("g", "hRef", "pRef")
            if not wanted or "Injection" in name or name.endswith(".template"):
                continue
            if (content := layout.dictionary(folder, name)) is not None:
                _add_entries(found, name, content)
    return found


def _add_entries(found: Conditions, prefix: str, content: Dictionary) -> None:
    for key, entry in content.entries.items():
        name = prefix if key == "value" else f"{prefix}.{key}"
        if isinstance(entry.value, Dictionary):
            _add_entries(found, name, entry.value)
            continue
        try:
            if key in _CHOICES:
                found.words[name.replace("RASModel", "model")] = content.word(key)
            elif (numbers := _numbers(content, key)) is not None:
                found.add(name, numbers)
        except InputError as error:
            found.unknown[name] = error


def _numbers(owner: Dictionary, key: str) -> np.ndarray | None:
    """The numbers of `5`, `(1 0 0)`, `constant 5`, `nu [0 2 -1 0 0] 5` or a short table."""
    value = owner[key]
    if isinstance(value, Dictionary):
        inner = next((name for name in ("value", "values") if name in value.entries), None)
        return _numbers(value, inner) if inner else None
    factor, tokens = split_unit(owner, key, owner.tokens(key))
    numbers = list(_flatten(tokens[-1:]))
    if not 0 < len(numbers) <= _MOST_NUMBERS or not all(
        isinstance(x, int | float) for x in numbers
    ):
        return None
    return factor * np.array(numbers, float)


def _flatten(tokens: list[Any]) -> Iterator[Any]:
    for token in tokens:
        if isinstance(token, np.ndarray):
            yield from token.ravel()[: _MOST_NUMBERS + 1].tolist()
        else:
            yield from _flatten(token) if isinstance(token, list) else [token]


def boundary_values(name: str, fields: list[tuple[Piece, Field]], ranks: Ranks) -> Conditions:
    """Collective: one field's prescribed values, as means over each patch.

    Also gives the fastest prescribed `speed`, and the `<field>.level` that a pressure is held at.
    """
    own = Conditions()
    integrals = []
    for piece, field in fields:
        for patch in piece.mesh.patches:
            if patch.type not in CONSTRAINT_TYPES and patch.size:
                integrals += _patch_integrals(name, piece, field, patch, own)

    found = Conditions()
    totals: dict[tuple[str, str], np.ndarray] = {}
    for other, other_integrals in ranks.gather_all((own, integrals)):
        found.words.update(other.words)
        found.unknown.update(other.unknown)
        for place, integral in other_integrals:
            totals[place] = totals.get(place, 0) + integral

    speeds, levels = [0.0], []
    for (patch_name, key), (area, size, *components) in sorted(totals.items()):
        mean = np.array(components) / area
        found.add(_condition_name(patch_name, name, key), mean)
        if (
            fields[0][1].dimensions == _VELOCITY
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


def _condition_name(patch: str, field: str, key: str) -> str:
    return f"{patch}.{field}" if key == "value" else f"{patch}.{field}.{key}"


def _patch_integrals(
    name: str, piece: Piece, field: Field, patch: Patch, found: Conditions
) -> list[tuple[tuple[str, str], np.ndarray]]:
    """For each prescribed entry: the area here, and the integrals of its size and components."""
    condition = field.condition(patch)
    found.words[f"{patch.name}.{name}.type"] = condition.word("type")
    keys = [key for key in condition if key != "type" and is_prescribed(condition, key)]
    if not keys:
        return []
    rows, _, area_vectors = piece.beside(patch)
    areas = np.linalg.norm(area_vectors, axis=1)
    integrals = []
    for key in keys if areas.any() else []:
        try:
            values = _face_values(field, condition, key, patch.size, rows)
        except UnresolvedError as error:
            found.unknown[_condition_name(patch.name, name, key)] = error
            continue
        if values is not None:
            sizes = np.linalg.norm(values, axis=1)
            integrals.append(((patch.name, key), np.r_[areas.sum(), areas @ sizes, areas @ values]))
    return integrals


def _face_values(
    field: Field, condition: Dictionary, key: str, size: int, rows: np.ndarray
) -> np.ndarray | None:
    """An entry's numbers on each face, a row a face."""
    value = condition[key]
    if isinstance(value, list) and is_nonuniform(value):
        # A vector field's condition may hold scalars, as valueFraction is.
        item = "scalar" if key != "value" and np.ndim(value[-1]) == 1 else field.item
        values = read_values(condition, key, item, size, rows).reshape(len(rows), -1)
    elif (numbers := _numbers(condition, key)) is not None:
        values = np.tile(numbers, (len(rows), 1))
    else:
        return None
    return values + field.reference_level if key == "value" else values
