"""What sets one run apart from another."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from adapters.case.patterns import Pattern
from openfoam_io import InputError

_SUFFIXES = {1: [""], 3: [".x", ".y", ".z"]}


@dataclass
class Conditions:
    """What sets a run apart, by name: boundary values, physical settings and model choices.

    `numbers` are in SI units, under names such as `inlet.U.x` and `transportProperties.nu`. `words`
    are the choices, such as a turbulence model or a boundary condition's type.
    """

    numbers: dict[str, float] = field(default_factory=dict)
    words: dict[str, str] = field(default_factory=dict)
    # Entries that exist but cannot be evaluated, with the error to raise if one is needed.
    unknown: dict[str, InputError] = field(default_factory=dict)
    # The names of physical settings: where one of these is absent, the physics are different.
    settings: set[str] = field(default_factory=set)
    patches: set[str] = field(default_factory=set)
    # Those of `numbers` that the user supplied.
    supplied: dict[str, float] = field(default_factory=dict)
    # Fields that the solver reads cell by cell, and how they and boundary values vary in space.
    given_fields: list[str] = field(default_factory=list)
    patterns: dict[str, Pattern] = field(default_factory=dict)

    def update(self, other: Conditions) -> None:
        """Take over the entries and settings of `other`, which replace any of the same name."""
        self.numbers.update(other.numbers)
        self.words.update(other.words)
        self.unknown.update(other.unknown)
        self.settings.update(other.settings)

    def fill(self, other: Conditions) -> None:
        """Take from `other` what is missing here."""
        self.numbers |= {n: x for n, x in other.numbers.items() if n not in self.numbers}
        self.words = other.words | self.words
        self.unknown = other.unknown | self.unknown
        self.patterns = other.patterns | self.patterns

    def add(self, name: str, values: Any) -> None:
        """Add a number, or the components of a vector or of a short list."""
        flat = np.ravel(values)
        suffixes = _SUFFIXES.get(len(flat)) or [f".{index}" for index in range(len(flat))]
        self.numbers.update({name + end: float(x) for end, x in zip(suffixes, flat, strict=True)})

    def why_unknown(self, name: str) -> InputError | None:
        """The error that kept a number, or the vector that it belongs to, from being evaluated."""
        return self.unknown.get(name) or self.unknown.get(name.rpartition(".")[0])

    def has_other_form(self, name: str) -> bool:
        """Whether this number's entry is here with other components, as a table's would be."""
        entry = entry_of(name)
        return name not in self.numbers and any(entry_of(n) == entry for n in self.numbers)


class TableValue(float):
    """A condition from a table, whose other columns need not mean anything to a model."""


def entry_of(name: str) -> str:
    """A condition's name without its component."""
    return re.sub(r"\.([xyz]|\d+)$", "", name)
