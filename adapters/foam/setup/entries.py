"""A dictionary's entries as numbers or, where they are not numbers, as fingerprints."""

import hashlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from openfoam_io import Dictionary
from openfoam_io.fields.field import split_unit
from openfoam_io.syntax.includes import included_path

# Starts a word that stands for code, an expression or a long table.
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
    return key.startswith("code") or key.endswith(("Expr", "expression", "variables"))


def numbers_of(owner: Dictionary, key: str) -> np.ndarray | None:
    """The numbers of `5`, `(1 0 0)`, `constant 5`, `nu [0 2 -1 0 0] 5` or a short table."""
    value = owner[key]
    if isinstance(value, Dictionary):
        inner = next((name for name in ("value", "values") if name in value.entries), None)
        return numbers_of(value, inner) if inner else None
    factor, tokens = split_unit(owner, key, owner.tokens(key))
    numbers = list(flatten(tokens[-1:]))
    if 0 < len(numbers) <= _MOST_NUMBERS and all(isinstance(x, int | float) for x in numbers):
        return factor * np.array(numbers, float)
    return None


def opaque_parts(owner: Dictionary, case: Path) -> Iterator[bytes]:
    """What decides a value but is no plain number: code, expressions, long tables and files."""
    for key, entry in owner.entries.items():
        if isinstance(entry.value, Dictionary):
            yield from opaque_parts(entry.value, case)
            continue
        tokens = [] if "nonuniform" in map(str, entry.value[:1]) else list(flatten(entry.value))
        if key in FILE_KEYS and tokens:
            path = included_path(str(tokens[0]), case / "file", case)
            yield path.read_bytes() if path.is_file() else b""
        elif is_code(key):
            yield "".join("".join(map(str, tokens)).split()).encode(errors="replace")
        elif len(tokens) > _MOST_NUMBERS:
            yield " ".join(f"{x:.5g}" for x in tokens if isinstance(x, int | float)).encode()


def fingerprint(parts: list[bytes]) -> str:
    return FINGERPRINT + hashlib.sha256(b"\0".join(sorted(parts))).hexdigest()[:8]


def flatten(tokens: list[Any]) -> Iterator[Any]:
    for token in tokens:
        if isinstance(token, np.ndarray):
            yield from token.ravel()[:100_000].tolist()
        else:
            yield from flatten(token) if isinstance(token, list) else [token]
