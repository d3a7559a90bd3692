"""Taking a warm run on until it is as converged as the cold ones.

A case's criteria were chosen for cold runs, in which the slow errors die out while the fast ones
are waited for. A warm start has few fast errors, so it can meet the criteria with a slow one left.
"""

import math
import time as clock
from dataclasses import dataclass, replace
from statistics import median

from adapters.foam.case.solver_case import SolverCase
from adapters.foam.flow.outputs import Outputs
from adapters.foam.flow.reference import Reference
from adapters.foam.running.overrides import continuing
from adapters.foam.running.processes import Processes
from adapters.foam.running.runs import LOG, Run, run_solver
from openfoam_io import CodedWarning
from openfoam_io.case.layout import remove_times

MASS, ENERGY = "mass balance", "energy balance"
_ENERGY_FIELDS = ("h", "e", "T")
# Outputs are watched over this fraction of a cold run's iterations.
_WINDOW_FRACTION, _SHORTEST_WINDOW = 0.05, 5
# A cold run lasts about five times the time scale of its slowest error. So an output that moves
# by this much in a window has about 0.1% still to go, which is settled whatever the cold runs do.
_STILL = 2e-4
_MOVING = 0.005
# At the same pace, a slow error has further to go than the faster ones of a cold run.
_SLOWER = 0.5
_BALANCED = {MASS: 1e-4, ENERGY: 1e-6}
# The linear solvers' tolerances make balances jump about by this factor.
_BALANCE_NOISE = 2
# A run that has not settled after this many times a cold run's iterations is given up.
_PATIENCE = 2


@dataclass(frozen=True)
class Baseline:
    """How converged cold runs are when they stop, after about so many `iterations`.

    `limits` has each output's change over the window that follows, and the imbalances.
    """

    iterations: int
    limits: dict[str, float]

    @property
    def window(self) -> int:
        """The number of iterations over which an output's change is measured."""
        return max(math.ceil(_WINDOW_FRACTION * self.iterations), _SHORTEST_WINDOW)

    def warnings(self) -> list[CodedWarning]:
        """A warning if the case's criteria stop even cold runs far from their answer."""
        changes = {name: x for name, x in self.limits.items() if name not in _BALANCED}
        name = max(changes, key=changes.__getitem__, default=None)
        if name is None or changes[name] < _MOVING:
            return []
        text = f"the case's criteria stop cold runs too early: {name} changes by"
        text += f" {changes[name]:.1%} in the next {self.window} iterations; tighten them"
        return [CodedWarning("loose-criteria", text)]

    def exceeded(self, measured: dict[str, float], iterations: int) -> list[str]:
        """The names of what a warm run of so many iterations has yet to settle or balance."""
        changes = [x for name, x in self.limits.items() if name not in _BALANCED]
        # By now its slow errors have had as long as a cold run's, and what is left is noise.
        least = max(changes, default=0) if iterations > self.iterations else 0

        def limit(name: str) -> float:
            cold = self.limits.get(name, 0)
            if name in _BALANCED:
                return max(_BALANCE_NOISE * cold, _BALANCED[name])
            if name in ("drag", "moment"):
                # They are parts of one load, and may rest by chance in a run whose force moves.
                cold = max(cold, self.limits.get("force", 0))
            return max(_SLOWER * max(cold, least), _STILL)

        return [name for name, value in measured.items() if not value <= limit(name)]


class Continuation:
    """Collective: more iterations of a solved working copy, with its criteria switched off.

    `Solver.watch` makes one. `case`, `time` and `outputs` follow the copy's latest results.
    Only with `means` are those its `averaged_fields`, since a mean hides whether a run still moves.
    """

    def __init__(
        self,
        case: SolverCase,
        reference: Reference,
        processes: Processes | None = None,
        means: bool = False,
    ) -> None:
        self.reference, self.processes, self.means = reference, processes or Processes(), means
        self.case, self.time = self._as_watched(case), case.solved_time()
        self.outputs = Outputs(self.case, self.time, reference)

    def advance(self, windows: int, window: int) -> tuple[Run, dict[str, float]]:
        """Run for `windows` times `window` iterations, and keep only the latest results.

        Returns the run, and by name the imbalances and the outputs' changes over the last window.
        """
        case, start = self.case, self.time
        run = case.ranks.on_root(lambda: self._run(windows * window, window), idle=True)
        if run.failure:
            return run, {}
        case = self._as_watched(case.reopened())
        # Function objects may write times of their own in between.
        names = set(self.outputs.fields)
        whole = (t for t in reversed(case.result_times()) if names <= set(case.field_names(t)))
        self.time, before = next(whole), next(whole)
        earlier = self.outputs if before == start else Outputs(case, before, self.reference)
        self.outputs = Outputs(case, self.time, self.reference)
        case.ranks.on_root(lambda: remove_times(case.path, lambda t: start <= t < self.time))
        self.case = self._as_watched(case.reopened())
        measured = self.outputs.differences(earlier) | {MASS: self.outputs.mass_imbalance}
        for name in (name for name in _ENERGY_FIELDS if name in run.residuals):
            # An equation's residual is the imbalance of its cells, with all sources counted.
            measured[ENERGY] = median(run.residuals[name][-window:])
        return run, measured

    def settle(self, run: Run, baseline: Baseline) -> Run:
        """Take `run`, which has met the case's criteria, on until it is as converged as `baseline`.

        Returns the whole run. One that is given up is not `converged`, and has `unsettled` outputs.
        """
        windows, started, before = 0, clock.monotonic(), run.seconds
        while windows * baseline.window < _PATIENCE * baseline.iterations:
            # Longer and longer, since each start of the solver costs as much as a few iterations.
            more = 1 + windows // 3
            further, measured = self.advance(more, baseline.window)
            run, windows = run.followed_by(further), windows + more
            # Judging the results is part of the cost.
            elapsed = self.case.ranks.on_root(lambda: clock.monotonic() - started)
            run = replace(run, seconds=round(before + elapsed, 3))
            if run.failure or not (unsettled := baseline.exceeded(measured, run.iterations)):
                return replace(run, converged=not run.failure)
        return replace(run, converged=False, unsettled=unsettled)

    def _as_watched(self, case: SolverCase) -> SolverCase:
        return case if self.means else case.without_means()

    def _run(self, iterations: int, write_every: int) -> Run:
        """Rank-local. Its output joins the log of the first run."""
        part = self.case.path / f"{LOG}.continued"
        with continuing(self.case.layout, iterations, write_every):
            run = run_solver(self.case.layout, self.processes, part.name)
        with (self.case.path / LOG).open("ab") as log:
            log.write(part.read_bytes())
        part.unlink()
        return run
