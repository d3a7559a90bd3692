"""How far a rollout can see. The network knows the input frames, and no change to the set-up."""

import math
from dataclasses import dataclass, field

from adapters import Case, FoamCase
from adapters.foam.changes import changed_at_restart, next_change
from openfoam_io import Time
from surrogate.coverage import Coverage
from surrogate.transient.frames import interval_of


@dataclass(frozen=True)
class Foresight:
    """The set-up rests for `steps` frames, until `change`. `restarts` lie in the input frames."""

    steps: float = math.inf
    change: str = ""
    restarts: list[str] = field(default_factory=list)

    @staticmethod
    def of(case: Case, fields: list[str], times: list[Time], coverage: Coverage) -> "Foresight":
        """Collective. Only an OpenFOAM case says what lies ahead."""
        if not isinstance(case, FoamCase):
            return Foresight()
        first, last = (case.field_names(time) for time in (times[0], times[-1]))
        solved = dict.fromkeys([*fields, *case.solved_fields(times[-1])])
        names = [name for name in solved if name in first and name in last]
        end, entry = next_change(case, names, times[-1])
        return Foresight(
            (end - times[-1]) / interval_of(times) + 1e-3,
            f"{entry} changes with time from {end:g} on, which a rollout cannot foresee",
            changed_at_restart(case, names, times, coverage.varying()),
        )

    def causes(self, steps: int) -> list[str]:
        """Why a rollout of this length would be blind."""
        ahead = [self.change] if steps > self.steps else []
        return ahead + [
            f"{sign}, so the input frames are of another flow" for sign in self.restarts
        ]
