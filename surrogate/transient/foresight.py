"""How far a rollout can see. The network knows the input frames, and no change to the set-up."""

from dataclasses import dataclass

from adapters import Case
from openfoam_io import Time
from surrogate.inputs.training_range import TrainingRange
from surrogate.transient.frames import interval_of


@dataclass(frozen=True)
class Foresight:
    """The set-up stays constant for `steps` more frames, and `change` says what happens then.

    `restarts` are signs that the set-up was edited between the input frames.
    """

    steps: float
    change: str
    restarts: list[str]

    @staticmethod
    def of(
        case: Case, fields: list[str], times: list[Time], training_range: TrainingRange
    ) -> "Foresight":
        """Collective: from the set-up at the input `times`. A mesh file shows no changes."""
        end, entry, restarts = case.physics.setup_changes(fields, times, training_range.varying())
        return Foresight(
            (end - times[-1]) / interval_of(times) + 1e-3,
            f"{entry} changes with time from {end:g} on, which a rollout cannot foresee",
            restarts,
        )

    def causes(self, steps: int) -> list[str]:
        """The changes of set-up that a rollout of this length would miss, as sentences."""
        ahead = [self.change] if steps > self.steps else []
        return ahead + [f"{sign}, so the input frames show another flow" for sign in self.restarts]
