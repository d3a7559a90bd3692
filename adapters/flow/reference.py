"""Which patches count for forces, and what their coefficients refer to."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, fields, replace

import numpy as np

from adapters.foam.case import FoamCase
from adapters.foam.entries import numbers_of
from adapters.foam.function_objects import function_objects
from openfoam_io import InputError, Layout
from openfoam_io.syntax.dictionary import Entry

# Our names for the entries of a `forceCoeffs` function object.
_ENTRIES = {
    "density": "rhoInf",
    "speed": "magUInf",
    "area": "Aref",
    "level": "pRef",
    "drag": "dragDir",
    "lift": "liftDir",
    "centre": "CofR",
}


@dataclass(frozen=True)
class Reference:
    """What is None comes from the case's own forceCoeffs or forces, or else from the flow."""

    patches: Sequence[str] | None = None
    density: float | None = None
    speed: float | None = None
    area: float | None = None
    level: float | None = None
    drag: Sequence[float] | None = None
    lift: Sequence[float] | None = None
    centre: Sequence[float] | None = None

    def completed(self, layout: Layout) -> Reference:
        """Rank-local."""
        for name in ("density", "speed", "area"):
            if (value := getattr(self, name)) is not None and not 0 < value < np.inf:
                raise InputError(name, f"must be more than 0, not {value}")
        given = {
            f.name: value for f in fields(self) if (value := getattr(self, f.name)) is not None
        }
        return replace(_of_function_object(layout), **given)

    def patch_names(self, case: FoamCase) -> list[str]:
        """Rank-local. `patches` are names, groups or patterns; the default is all walls."""
        patches = [
            p for p in case.pieces[0].mesh.patches if not p.is_processor and p.type != "empty"
        ]
        if self.patches is None:
            return [patch.name for patch in patches if patch.is_wall]
        chosen = set()
        for wanted in [self.patches] if isinstance(self.patches, str) else self.patches:
            pattern = Entry(wanted, [], case.path, is_pattern=True)
            found = {p.name for p in patches if wanted in (p.name, *p.groups)}
            if not (found := found or {p.name for p in patches if pattern.matches(p.name)}):
                known = ", ".join(patch.name for patch in patches)
                raise InputError(case.path, f"has no patch {wanted}; it has {known}")
            chosen |= found
        return [patch.name for patch in patches if patch.name in chosen]


def _of_function_object(layout: Layout) -> Reference:
    with suppress(InputError):
        for item in function_objects(layout, "forceCoeffs") + function_objects(layout, "forces"):
            found: dict = {"patches": list(map(str, item.tokens("patches")[-1]))}
            for name, key in _ENTRIES.items():
                if key in item and (numbers := numbers_of(item, key)) is not None:
                    found[name] = numbers.squeeze().tolist()
            return Reference(**found)
    return Reference()
