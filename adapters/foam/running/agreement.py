"""Whether a run from another start has ended where the cold run of the same case does."""

from functools import cached_property

from adapters.foam.flow.outputs import Outputs
from adapters.foam.running.settling import Baseline, Continuation, measure_baseline

# Two runs end alike if no output differs by more than this share.
ALIKE = 0.005


class ColdRun:
    """Collective: a copy that was solved cold in so many iterations, and may be taken further."""

    def __init__(self, copy: Continuation, iterations: int) -> None:
        self._copy, self._iterations, self.end = copy, iterations, copy.outputs
        # How far it stopped from where it was heading, once another run has made us ask.
        self.left_open: dict[str, float] = {}

    @cached_property
    def baseline(self) -> Baseline:
        return measure_baseline([self._copy], self._iterations)

    def elsewhere(self, other: Outputs) -> dict[str, float]:
        """The differences in the outputs in which `other` is also the worse of the two."""
        apart = {name: x for name, x in self.end.differences(other).items() if not x <= ALIKE}
        if not apart or (limit := self._limit) is None:
            return apart
        error, self.left_open = limit.differences(other), limit.differences(self.end)
        return {n: x for n, x in apart.items() if not error[n] <= self.left_open[n] + ALIKE}

    @cached_property
    def _limit(self) -> Outputs | None:
        """Where the run is heading: its outputs after as many iterations again."""
        if self._copy.case.is_transient():
            return None
        # The baseline is of the time at which the run stopped, so it must come first.
        iterations = self.baseline.iterations
        return None if self._copy.advance(1, iterations)[0].failure else self._copy.outputs
