"""How far a rollout can see. The network knows the input frames, and no change to the set-up."""

import math
from dataclasses import dataclass, field

from adapters import Case
from openfoam_io import Time
from surrogate.inputs.training_range import TrainingRange
from surrogate.transient.frames import interval_of


@dataclass(frozen=True)
class Foresight:
    """The set-up rests for `steps` frames, until `change`. `restarts` lie in the input frames."""

    steps: float = math.inf
    change: str = ""
    restarts: list[str] = field(default_factory=list)

    @staticmethod
    def of(
        case: Case, fields: list[str], times: list[Time], training_range: TrainingRange
    ) -> "Foresight":
        """Collective. Only an OpenFOAM case says what lies ahead."""
        end, entry, restarts = case.physics.setup_changes(fields, times, training_range.varying())
        return Foresight(
            (end - times[-1]) / interval_of(times) + 1e-3,
            f"{entry} changes with time from {end:g} on, which a rollout cannot foresee",
            restarts,
        )

    def causes(self, steps: int) -> list[str]:
        """Why a rollout of this length would be blind."""
        ahead = [self.change] if steps > self.steps else []
        return ahead + [
            f"{sign}, so the input frames are of another flow" for sign in self.restarts
        ]
