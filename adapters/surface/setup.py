"""What a surface file does not say about its flow, and a model therefore remembers."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from adapters.case import SPEED
from adapters.surface.orientation import ENCLOSING


@dataclass(frozen=True)
class SurfaceSetup:
    """Plain data, taken from a model's training cases. The default serves a solved surface."""

    # The user's choice of patches. None chooses the body's walls in each case.
    patches: list[str] | None = None
    # The lowest and the highest corner of the first training surface, in m.
    bounds: list[list[float]] | None = None
    flat_axis: int | None = None
    # The size of its larger faces, as a fraction of its own size.
    face_size: float = 1.0
    # Which way its normals point; see `orientation.facing`.
    facing: list[float] | None = None
    # Floors and symmetry planes: an axis, a position along it, and +1 or -1 for the fluid's side.
    planes: list[tuple[int, float, int]] = field(default_factory=list)
    # The direction of the oncoming flow, and the condition that holds its velocity if one does.
    stream: list[float] = field(default_factory=lambda: [0.0, 0.0, 0.0])
    velocity_condition: str | None = None
    # In m/s, as a file's pressure coefficient shows it. 0 if there is none.
    speed: float = 0.0
    # Keywords of `Reference` that were the same in all training cases.
    reference: dict[str, Any] = field(default_factory=dict)
    # Whether the pressure and the shear stress are divided by the density. None if unknown.
    is_kinematic: bool | None = None
    # The pressure of the surroundings, in the units of the pressure field.
    ambient: float = 0.0

    @property
    def is_body(self) -> bool:
        """Whether the fluid lies outside the surface, and not inside it as in a duct."""
        return self.facing is not None and self.facing[0] > ENCLOSING

    @property
    def velocity_names(self) -> list[str]:
        """The conditions that hold the components of the oncoming velocity."""
        return [f"{self.velocity_condition}.{axis}" for axis in "xyz" if self.velocity_condition]

    def inflow(self, conditions: Mapping[str, float]) -> np.ndarray:
        """The oncoming velocity in m/s under these conditions, or 0 if they give no speed."""
        if (names := self.velocity_names) and all(name in conditions for name in names):
            return np.array([conditions[name] for name in names])
        return np.array(self.stream) * conditions.get(SPEED, 0)
