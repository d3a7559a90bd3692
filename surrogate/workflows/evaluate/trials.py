"""What the run from one start cost, and what it saved against the cold one. Rank-local."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from adapters.foam.running import Agreement, Run
from openfoam_io import unsettled


class Cost(NamedTuple):
    """`total_seconds` is the wall time of making the start and of running the solver."""

    iterations: int
    total_seconds: float


@dataclass(frozen=True)
class Ending:
    """Where a run ended against the cold one. Differences are fractions, by name."""

    # When the case's criteria first stopped it, and how far its outputs were off then.
    criteria_iterations: int
    differences_at_criteria: dict[str, float]
    # Of its fields, and of its outputs, once it had settled.
    differences: dict[str, float]
    agreement: Agreement


@dataclass
class Trial:
    """The run from one start, which took `preparing` seconds to make.

    `forces` has a row (time, x, y, z) for each iteration, or none. Drag is along `direction`.
    `ending` is None for the cold run and for one that failed. `source` is what mapFields mapped.
    """

    run: Run
    preparing: float
    forces: np.ndarray
    direction: np.ndarray
    ending: Ending | None = None
    source: Path | None = None

    @property
    def cost(self) -> Cost:
        """Of the whole run."""
        return Cost(self.run.iterations, round(self.preparing + self.run.seconds, 3))

    @property
    def settled_cost(self) -> Cost | None:
        """Until the force stays within 1% of its final value, where that is known."""
        if self.run.failure or not len(self.forces):
            return None
        count = int(np.flatnonzero(np.r_[True, unsettled(self.forces, self.direction)])[-1]) + 1
        elapsed = [*self.run.elapsed, self.run.seconds]
        return Cost(count, round(self.preparing + elapsed[min(count, len(elapsed)) - 1], 3))

    def as_dict(self, cold: "Trial") -> dict[str, Any]:
        """As `evaluate` reports it. Any trial but `cold` itself also has its savings."""
        entries = {key: value for key, value in vars(self.run).items() if key != "elapsed"}
        entries |= {"total_seconds": self.cost.total_seconds, "settled": None}
        if settled := self.settled_cost:
            entries["settled"] = settled._asdict()
            entries |= {"drag": self._drag().tolist(), "force": self.forces[-1, 1:].tolist()}
        if self is cold:
            return entries
        if self.ending:
            entries |= vars(self.ending) | vars(self.ending.agreement)
            del entries["agreement"]
        entries |= self._savings(self.cost, cold.cost, cold)
        if cold_settled := cold.settled_cost:
            cost = settled or self.cost
            entries["settled"] = cost._asdict() | self._savings(cost, cold_settled, cold)
        if settled and cold_settled:
            force, cold_force = self.forces[-1, 1:], cold.forces[-1, 1:]
            gap = np.linalg.norm(force - cold_force)
            entries["force_difference"] = float(gap / (np.linalg.norm(cold_force) or 1))
            entries["drag_difference"] = float(abs(self._drag()[-1] / (cold._drag()[-1] or 1) - 1))
        if self.source:
            entries["source"] = str(self.source)
        return entries

    def _drag(self) -> np.ndarray:
        return self.forces[:, 1:] @ self.direction / np.linalg.norm(self.direction)

    def _savings(self, cost: Cost, cold_cost: Cost, cold: "Trial") -> dict[str, float]:
        """A run that does not give the cold one's answer is charged for a cold run as well."""
        (iterations, seconds), run = cost, self.run
        ends_elsewhere = self.ending and self.ending.agreement.ends_elsewhere
        falls_short = run.unsettled or (cold.run.converged and not run.converged)
        if run.failure or falls_short or ends_elsewhere:
            iterations += cold_cost.iterations
            seconds += cold_cost.total_seconds
        saving = cold_cost.iterations / max(iterations, 1)
        return {"saving": saving, "time_saving": cold_cost.total_seconds / seconds}
