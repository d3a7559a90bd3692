"""A field file: its values, its dimensions, and the boundary condition of each patch."""

import re
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from openfoam_io.fields.units import Dimensions, parse_unit
from openfoam_io.mesh.polymesh import Patch
from openfoam_io.runtime.errors import InputError
from openfoam_io.syntax.dictionary import Bracket, Dictionary
from openfoam_io.syntax.files import FoamFile
from openfoam_io.syntax.includes import CONSTRAINT_TYPES
from openfoam_io.syntax.lists import COMPONENTS
from openfoam_io.syntax.macros import Reference
from openfoam_io.syntax.parser import Parser
from openfoam_io.syntax.scanner import Encoding, Scanner

# What writeCellCentres and writeCellVolumes, and what the meshing tools, leave among the fields.
_GEOMETRY_FIELDS = {"C", "Cx", "Cy", "Cz", "V"}
_MESHING_FIELDS = {"cellLevel", "cellDist", "nSurfaceLayers", "thickness", "thicknessFraction"}
MESH_FIELDS = _GEOMETRY_FIELDS | _MESHING_FIELDS
_CLASS = re.compile(r"(vol|surface|point|area|edge)(\w+)Field(::Internal)?")


def field_class(kind: str) -> tuple[str, str] | None:
    """The location and item of a class: ("vol", "symmTensor") for volSymmTensorField."""
    match = _CLASS.fullmatch(kind)
    item = match[2][0].lower() + match[2][1:] if match else ""
    return (match[1], item) if match and item in COMPONENTS else None


def split_unit(entries: Dictionary, key: str, tokens: list[Any]) -> tuple[float, list[Any]]:
    """The factor that takes the entry `key` to SI, and its `tokens` without the unit."""
    factor = 1.0
    for unit in (token for token in tokens if isinstance(token, Bracket)):
        try:
            factor *= parse_unit(unit.text)[0]
        except (ValueError, OverflowError) as error:
            raise entries.error(key, f"cannot be converted to SI: {error}") from None
    return factor, [token for token in tokens if not isinstance(token, Bracket)]


def is_nonuniform(tokens: list[Any]) -> bool:
    """Whether an entry's tokens give a value for each cell or face."""
    return any(isinstance(token, str) and token == "nonuniform" for token in tokens)


def read_values(
    entries: Dictionary, key: str, item: str, size: int, rows: slice | np.ndarray = slice(None)
) -> np.ndarray:
    """Some `rows` of the `uniform` or `nonuniform` entry `key`, as float64 in SI units.

    `item` is the type of a value, such as "vector". The shape is (rows,) for scalars, and else
    (rows, components). Raises `InputError` unless the entry holds `size` values of that type.
    """
    factor, tokens = split_unit(entries, key, entries.tokens(key))
    row_shape = (COMPONENTS[item],) if COMPONENTS[item] > 1 else ()
    try:
        data = tokens[-1] if isinstance(tokens[-1], np.ndarray) else np.array(tokens[-1], float)
        if not is_nonuniform(tokens):
            data = np.broadcast_to(data.reshape(row_shape), (size, *row_shape))
        elif size == 0 and data.ndim == 0:
            data = np.empty((0, *row_shape))
        else:
            data = data.reshape(len(data), *row_shape)
    except (ValueError, TypeError, IndexError):
        raise entries.error(key, f"does not hold {item} values") from None
    if len(data) != size:
        raise entries.error(key, f"has {len(data)} values, but the mesh needs {size}")
    return np.multiply(data[rows], factor, dtype=np.float64)


class Field:
    """A parsed field file of the folder `case`. Raises `InputError` if it is none, or is cut off.

    `location` is "vol", "surface" or the like, and `item` the type of a value, such as "vector".
    Arrays are float64 in SI units, with a row for each cell or face; scalars have no second axis.
    """

    def __init__(self, file: FoamFile, case: Path) -> None:
        if (described := field_class(file.kind)) is None:
            cause = f"its class is {file.kind}" if file.kind else "it is empty or has no header"
            raise InputError(file.path, f"is not a field: {cause}")
        self.file = file
        self.location, self.item = described
        self.has_boundary = not file.kind.endswith("::Internal")
        body_keys = ("internalField", "boundaryField") if self.has_boundary else ("value",)
        self.internal_key = body_keys[0]

        def read(scanner: Scanner) -> tuple[Dictionary, list[Reference], Encoding]:
            parser = Parser(case)
            return parser.document(scanner), parser.references, scanner.encoding

        self.entries, self.references, self.encoding = file.parse(read)
        # A file cut off between two entries still parses.
        for key in ("dimensions", *body_keys):
            if key not in self.entries:
                cause = self.entries.gap or "the file may be cut off"
                raise InputError(file.path, f"{key} is missing: {cause}")

    @cached_property
    def dimensions(self) -> Dimensions:
        """The seven SI exponents."""
        value = self.entries["dimensions"]
        try:
            return parse_unit(value.text if isinstance(value, Bracket) else "?")[1]
        except (ValueError, OverflowError) as error:
            raise self.entries.error("dimensions", f"cannot be read: {error}") from None

    @property
    def is_uniform(self) -> bool:
        """Whether the file gives one value for all cells."""
        value = self.entries.entries[self.internal_key].value
        return not (isinstance(value, list) and is_nonuniform(value))

    @cached_property
    def reference_level(self) -> np.ndarray:
        """What OpenFOAM adds to every value as it reads the file."""
        if "referenceLevel" not in self.entries:
            return np.zeros(())
        return read_values(self.entries, "referenceLevel", self.item, 1)[0]

    def internal(self, size: int, rows: slice | np.ndarray = slice(None)) -> np.ndarray:
        """Some rows of the internal field, which must have `size` of them."""
        values = read_values(self.entries, self.internal_key, self.item, size, rows)
        return values + self.reference_level if self.reference_level.any() else values

    def condition(self, patch: Patch) -> Dictionary:
        """The entry for a patch: by name, else by group, else implied, else by pattern."""
        if not self.has_boundary:
            return self._implied(patch.name, "zeroGradient")
        boundary = self.entries.section("boundaryField")
        if patch.name in boundary.entries and not boundary.entries[patch.name].is_pattern:
            return boundary.section(patch.name)
        for key, entry in reversed(boundary.entries.items()):
            if key in patch.groups and not entry.is_pattern:
                return boundary.section(key)
        if patch.type == "empty" or (patch.name not in boundary and patch.type in CONSTRAINT_TYPES):
            return self._implied(patch.name, patch.type)
        return boundary.section(patch.name)

    def stored_values(self, patch: Patch, rows: np.ndarray) -> np.ndarray | None:
        """Some `rows` of a patch's `value`, or None if it has none that OpenFOAM would read."""
        condition = self.condition(patch)
        ignored = condition.word("type") in ("zeroGradient", "empty", "noSlip", "slip")
        if ignored or "value" not in condition or patch.size == 0:
            return None
        return read_values(condition, "value", self.item, patch.size, rows) + self.reference_level

    def derived_values(self, patch: Patch, adjacent: np.ndarray, normals: np.ndarray) -> np.ndarray:
        """The values on a patch that follow from its type alone, with a row for each face.

        `adjacent` holds the values in the faces' owner cells, and `normals` their unit normals.
        """
        kind = self.condition(patch).word("type")
        if kind == "noSlip":
            return np.zeros_like(adjacent)
        if self.item == "vector" and kind in ("slip", "symmetry", "symmetryPlane"):
            return adjacent - normals * np.sum(adjacent * normals, axis=1, keepdims=True)
        return adjacent

    def _implied(self, name: str, kind: str) -> Dictionary:
        condition = Dictionary(self.file.path, name)
        condition.set_word("type", kind, self.file.path)
        return condition
