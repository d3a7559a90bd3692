"""Whether a run from another start has ended where the cold run of the same case does."""

from dataclasses import dataclass
from functools import cached_property

from adapters.foam.flow.outputs import Outputs
from adapters.foam.running.settling import Baseline, Continuation
from openfoam_io import InputError

# Two runs end alike if no output differs by more than this fraction.
ALIKE = 0.005


@dataclass(frozen=True)
class Agreement:
    """`output_differences` has each one's distance from the cold run, as a fraction of its size.

    `ends_elsewhere` names those that differ by more than the cold run's own error explains.
    """

    output_differences: dict[str, float]
    ends_elsewhere: list[str]

    @property
    def worst(self) -> str | None:
        """The output that ends furthest away, or None if the runs agree."""
        return max(self.ends_elsewhere, key=self.output_differences.__getitem__, default=None)


class ColdRun:
    """Collective: a copy that was solved cold in so many iterations, and may be taken further.

    `end` has its outputs where it stopped. `left_open` has their distance from where they were
    heading, once a comparison has needed that.
    """

    def __init__(self, copy: Continuation, iterations: int) -> None:
        self._copy, self._iterations, self.end = copy, iterations, copy.outputs
        self.left_open: dict[str, float] = {}

    @cached_property
    def baseline(self) -> Baseline:
        """How converged the run was when it stopped, from one more window of iterations.

        Raises `InputError` if the solver fails in those.
        """
        run, measured = self._copy.advance(1, Baseline(self._iterations, {}).window)
        if run.failure:
            cause = f"continued from its own results, the solver failed with {run.failure}"
            raise InputError(self._copy.case.path, cause)
        return Baseline(self._iterations, measured)

    def compare(self, other: Outputs) -> Agreement:
        """Judge another run's outputs. If they differ, the solver runs on to see which is right."""
        differences = self.end.differences(other)
        apart = [name for name, difference in differences.items() if not difference <= ALIKE]
        if apart and (limit := self._limit) is not None:
            errors, self.left_open = limit.differences(other), limit.differences(self.end)
            apart = [name for name in apart if not errors[name] <= self.left_open[name] + ALIKE]
        return Agreement(differences, apart)

    @cached_property
    def _limit(self) -> Outputs | None:
        """Where the run is heading: its outputs after as many iterations again."""
        if self._copy.case.is_transient():
            return None
        # The baseline is of the time at which the run stopped, so it must come first.
        iterations = self.baseline.iterations
        return None if self._copy.advance(1, iterations)[0].failure else self._copy.outputs
