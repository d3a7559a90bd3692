"""Which patches count for forces, and what their coefficients refer to."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np

from adapters.foam.reading.case import FoamCase
from adapters.foam.setup import force_objects
from adapters.foam.setup.force_objects import Summation
from openfoam_io import Dictionary, InputError, Layout
from openfoam_io.syntax.dictionary import matches

_SCALES = ("density", "speed", "area", "length")
_DIRECTIONS = ("drag", "lift", "pitch")


@dataclass(frozen=True)
class Reference:
    """What is None comes from the case's forceCoeffs or forces object, or else from the flow.

    All is in SI units. `level` is the pressure that counts as zero. `drag`, `lift` and `pitch` are
    directions, and moments are taken about `centre`. `function` names the function object to
    follow, where the case has several. Raises `InputError` for a value that makes no sense.
    """

    patches: Sequence[str] | None = None
    density: float | None = None
    speed: float | None = None
    area: float | None = None
    level: float | None = None
    drag: Sequence[float] | None = None
    lift: Sequence[float] | None = None
    centre: Sequence[float] | None = None
    length: float | None = None
    pitch: Sequence[float] | None = None
    function: str | None = None
    summation: Summation = field(default_factory=Summation, compare=False)
    # OpenFOAM passes over a name in a function object that no patch has.
    skips_unknown_patches: bool = field(default=False, compare=False)

    def __post_init__(self) -> None:
        for name in (*_SCALES, "level", *_DIRECTIONS, "centre"):
            if (value := getattr(self, name)) is not None:
                object.__setattr__(self, name, _checked(name, value))
        if self.patches is not None:
            names = [self.patches] if isinstance(self.patches, str) else self.patches
            object.__setattr__(self, "patches", [str(name) for name in names])

    def completed(self, layout: Layout) -> Reference:
        """Rank-local: with the case's function object filling in what is None."""
        if (item := self._function_object(layout)) is None:
            return self
        given = {f.name for f in fields(self) if getattr(self, f.name) is not None}
        values = force_objects.reference_values(item, layout, given)
        summation = force_objects.summation(item, layout)
        if self.function or self._has_patches_of(item):
            values.setdefault("level", 0.0)
        else:
            # Its porous zones and its axes belong to another body.
            summation = replace(summation, porosity=False, axes=None)
        return replace(
            self,
            **{name: value for name, value in values.items() if name not in given},
            function=item.name,
            summation=summation,
            skips_unknown_patches=self.skips_unknown_patches or self.patches is None,
        )

    def patch_names(self, case: FoamCase) -> list[str]:
        """Rank-local: the patches that `patches` select by name, group or pattern; else all walls.

        Raises `InputError` for one that matches nothing.
        """
        patches = [p for p in case.mesh.poly_patches if not p.is_processor and p.type != "empty"]
        if self.patches is None:
            return [patch.name for patch in patches if patch.is_wall]
        chosen, unknown = set(), []
        for wanted in self.patches:
            # As in OpenFOAM, groups count only where no patch has the name.
            names = {p.name for p in patches if matches(wanted, p.name, case.path)} or {
                p.name for p in patches if any(matches(wanted, g, case.path) for g in p.groups)
            }
            chosen |= names
            if not names:
                unknown.append(wanted)
        if unknown and not (chosen and self.skips_unknown_patches):
            known = ", ".join(patch.name for patch in patches)
            raise InputError(case.path, f"has no patch {unknown[0]}; it has {known}")
        return [patch.name for patch in patches if patch.name in chosen]

    def _function_object(self, layout: Layout) -> Dictionary | None:
        """The one that is named, else one for the very patches that are given, else the first."""
        items = force_objects.force_objects(layout)
        if self.function is not None:
            names = [item.name for item in items]
            if self.function not in names:
                cause = f"has no forces object {self.function}; it has {', '.join(names) or 'none'}"
                raise InputError(layout.root, cause)
            return items[names.index(self.function)]
        return next(filter(self._has_patches_of, items), items[0] if items else None)

    def _has_patches_of(self, item: Dictionary) -> bool:
        return self.patches is None or set(self.patches) == set(force_objects.patches_of(item))


def _checked(name: str, value: Any) -> float | list[float]:
    is_vector = name in (*_DIRECTIONS, "centre")
    try:
        numbers = np.array(value, float).reshape((3,) if is_vector else ())
    except (TypeError, ValueError):
        kind = "three numbers" if is_vector else "a number"
        raise InputError(name, f"must be {kind}, not {value!r}") from None
    if name in _SCALES and not 0 < numbers < np.inf:
        raise InputError(name, f"must be more than 0, not {value}")
    if not np.isfinite(numbers).all():
        raise InputError(name, f"must be finite, not {value}")
    if name in _DIRECTIONS and not numbers.any():
        raise InputError(name, "has no length, so it gives no direction")
    return numbers.tolist()
