"""A dictionary's entries as numbers or, where they are not numbers, as fingerprints."""

import hashlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from openfoam_io import Dictionary
from openfoam_io.fields.field import split_unit
from openfoam_io.syntax.includes import included_path

# The prefix of a hash that stands in for code, an expression or a long table.
FINGERPRINT = "fingerprint "
SWITCHES = {"true": "on", "yes": "on", "false": "off", "no": "off"}
_MOST_NUMBERS = 32
FILE_KEYS = ("file", "fileName")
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


def is_prescribed(condition: Dictionary, key: str) -> bool:
    """Whether the user sets this entry, so that it is the same before and after the run."""
    return key not in _STATE or condition.word("type") in _STATE[key]


def is_code(key: str) -> bool:
    """Whether an entry of this name holds C++ code or an expression."""
    return key.startswith("code") or key.endswith(("Expr", "expression", "variables"))


def numbers_of(entries: Dictionary, key: str) -> np.ndarray | None:
    """The numbers of `5`, `(1 0 0)`, `constant 5`, `nu [0 2 -1 0 0] 5` or a short table.

    They are flat and in SI units. None where the entry holds anything else.
    """
    value = entries[key]
    if isinstance(value, Dictionary):
        inner = next((name for name in ("value", "values") if name in value.entries), None)
        return numbers_of(value, inner) if inner else None
    factor, tokens = split_unit(entries, key, entries.tokens(key))
    numbers = list(flatten(tokens[-1:]))
    if 0 < len(numbers) <= _MOST_NUMBERS and all(isinstance(x, int | float) for x in numbers):
        return factor * np.array(numbers, float)
    return None


def names_of(entries: Dictionary, key: str) -> list[str]:
    """The names in an entry such as `(inlet "wall.*")`, or in one that is a single name."""
    return [str(name) for name in flatten(entries.tokens(key)[-1:])]


def opaque_parts(entries: Dictionary, case: Path) -> Iterator[bytes]:
    """What decides a value but is no plain number: code, expressions, long tables and files."""
    for key, entry in entries.entries.items():
        if isinstance(entry.value, Dictionary):
            yield from opaque_parts(entry.value, case)
            continue
        is_per_face = bool(entry.value) and str(entry.value[0]) == "nonuniform"
        tokens = [] if is_per_face else list(flatten(entry.value))
        if key in FILE_KEYS and tokens:
            path = path_in_case(str(tokens[0]), case)
            yield path.read_bytes() if path.is_file() else b""
        elif is_code(key):
            yield "".join("".join(map(str, tokens)).split()).encode(errors="replace")
        elif len(tokens) > _MOST_NUMBERS:
            yield " ".join(f"{x:.5g}" for x in tokens if isinstance(x, int | float)).encode()


def path_in_case(name: str, case: Path) -> Path:
    """The file that an entry names, such as "<constant>/rows", or "rows" in the case's folder."""
    # A relative name is resolved as if a file in the case's folder had included it.
    return included_path(name, case / "file", case)


def fingerprint(parts: list[bytes]) -> str:
    """A short word that changes whenever one of the parts does, whatever their order."""
    return FINGERPRINT + hashlib.sha256(b"\0".join(sorted(parts))).hexdigest()[:8]


def flatten(tokens: list[Any]) -> Iterator[Any]:
    """The items of nested lists, in order. An array gives only its first 100,000 numbers."""
    for token in tokens:
        if isinstance(token, np.ndarray):
            yield from token.ravel()[:100_000].tolist()
        else:
            yield from flatten(token) if isinstance(token, list) else [token]


def vector(entries: Dictionary, key: str) -> np.ndarray:
    """An entry's three numbers in SI units. Raises `InputError` if it holds anything else."""
    numbers = numbers_of(entries, key)
    if numbers is None or len(numbers) != 3:
        raise entries.error(key, "is not a vector such as (1 0 0)")
    return numbers


def direction(entries: Dictionary, key: str) -> np.ndarray:
    """An entry as a unit vector. Raises `InputError` unless it is a vector with some length."""
    numbers = vector(entries, key)
    if not numbers.any():
        raise entries.error(key, "is (0 0 0), which gives no direction")
    return numbers / np.linalg.norm(numbers)


def scalar(entries: Dictionary, key: str, default: float | None = None) -> float:
    """An entry's number in SI units, with or without dimensions, or `default` if it is absent.

    Raises `InputError` if it holds anything else, or is absent and has no default.
    """
    if default is not None and key not in entries:
        return default
    numbers = numbers_of(entries, key)
    if numbers is None or len(numbers) != 1:
        raise entries.error(key, "is not a number")
    return float(numbers[0])
