"""Where a model's fields lie."""

from dataclasses import dataclass, field
from typing import Any

from adapters import Case
from adapters.surface import SurfaceSetup, surface_of

POINTS, SURFACE = "points", "surface"


@dataclass(frozen=True)
class Location:
    """The rows of a model's inputs and outputs. It is stored in the model file."""

    kind: str = "cells"
    # Only for a surface: the entries of its `SurfaceSetup`.
    surface: dict[str, Any] = field(default_factory=dict)

    def of(self, case: Case) -> Case:
        """Collective: the case with these rows for its cells. One that has them is unchanged."""
        if self.kind == SURFACE:
            return surface_of(case, SurfaceSetup(**self.surface))
        return case.on_points() if self.kind == POINTS else case
