"""`evaluate --solver`: runs of the real solver from several starts, on copies of a case."""

import math
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from adapters import InputError, SolverCase
from adapters.case import relative_errors
from adapters.foam import Reference
from adapters.foam.running import ALIKE, ColdRun, Continuation, Run, Solver
from adapters.parallel import child_environment
from openfoam_io import CodedWarning, Progress, ProgressCallback
from surrogate.models.model import Score
from surrogate.steady.model import SteadyModel
from surrogate.workflows.evaluate.nearest import nearest_solved
from surrogate.workflows.evaluate.trials import Ending, Trial

CLASSICAL = ("potentialFoam", "mapFields")
STARTS = ("cold", *CLASSICAL, "warm")


@dataclass
class Comparison:
    """Collective: the runs of one case. `classical` are the starts to try besides cold and warm.

    `run` fills `trials`, by start. The other arguments are those of `evaluate`.
    """

    model: SteadyModel
    case: SolverCase
    force: bool
    classical: Sequence[str]
    patches: Sequence[str] | None
    training: Path | None
    progress: ProgressCallback
    trials: dict[str, Trial] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)

    def run(self) -> Score:
        """Solve from each start. Returns the prediction's score against the cold run's results.

        Raises `InputError` if the model refuses the case, or if the cold run fails.
        """
        case, ranks = self.case, self.case.ranks
        self.setup = case.setup_time(self.model.fields)
        with self._solver("warm") as warm, self._solver("cold") as cold:
            reference = ranks.on_root(lambda: Reference(self.patches).completed(case.layout))
            self.force_patches = reference.patch_names(case)
            self._predict(warm)
            self._run_cold(cold)
            for start in self.classical:
                self._run_classical(start)
            self.start_up_seconds = ranks.on_root(_start_up_seconds, idle=True)
            preparation = Run(seconds=self.start_up_seconds + self.prediction_seconds)
            self.trials["warm"] = self._run_from("warm", warm, preparation)
        # Its copy is gone, and the errors still depend on the set-up, such as a closed gas domain.
        self.prediction.case = case
        errors = relative_errors(self.prediction, self.solved, ranks)
        warnings = self.warnings + _findings(self.cold, self.trials["warm"])
        return Score(errors, warnings, self.prediction, self.solved, averaged=self.averaged)

    def as_dict(self) -> dict[str, Any]:
        """The costs and savings of each start, as `evaluate` reports them."""
        row = {start: trial.as_dict(self.trials["cold"]) for start, trial in self.trials.items()}
        if self.cold.left_open:
            row["cold"]["left_open"] = self.cold.left_open
        row["warm"]["prediction_seconds"] = self.prediction_seconds
        row["warm"]["start_up_seconds"] = self.start_up_seconds
        return row | {key: row["warm"][key] for key in ("saving", "time_saving")}

    def _solver(self, start: str) -> AbstractContextManager[Solver]:
        return Solver.temporary(self.case.path, start, self.case)

    def _predict(self, solver: Solver) -> None:
        """Warm-start a copy, and take from the prediction how all runs are to record forces."""
        case, ranks = self.case, self.case.ranks
        solver.copy_cold(case, self.setup)
        started = time.monotonic()
        self.prediction = prediction = self.model.predict(copy := solver.open(), force=self.force)
        notes = prediction.warm_start().warnings
        self.prediction_seconds = ranks.on_root(lambda: round(time.monotonic() - started, 3))
        self.warnings += prediction.warnings
        self.warnings += [note for note in notes if note.code == "no-criteria"]

        # The copy has the fields from before any warm start, so it may lack a later edit.
        now, before = (each.conditions(list(prediction)).numbers for each in (case, copy))
        for name in now.keys() & before.keys():
            if not math.isclose(now[name], before[name], rel_tol=1e-4, abs_tol=1e-9):
                cause = f"{name} has changed since the warm start, so no run would be cold"
                raise InputError(case.path, f"{cause}; put the initial fields back")

        self.direction = np.zeros(3)
        if "U" in prediction:
            self.direction = copy.physics.oncoming_flow(prediction, prediction.time)[0]
        # On the walls of a duct, an absolute pressure would swamp what the flow adds.
        mean = float(ranks.sum(np.sum(prediction.get("p", 0)))) / case.cell_count
        self.level = None if copy.physics.is_kinematic(prediction.time) else mean

    def _run_cold(self, solver: Solver) -> None:
        solver.copy_cold(self.case, self.setup)
        run = self._solve("cold", solver)
        if run.failure:
            cause = f"from a cold start the solver failed with {run.failure}"
            raise InputError(self.case.path, cause)
        self.trials["cold"] = Trial(run, 0, solver.force_history(), self.direction)
        copy = solver.watch(Reference(self.patches), means=True)
        self.averaged = [n for n in copy.case.averaged_fields(copy.time) if n in self.prediction]
        if not self.averaged:
            copy = solver.watch(Reference(self.patches))
        self.cold, self.solved = ColdRun(copy, run.iterations), self._fields(copy)

    def _run_classical(self, start: str) -> None:
        source = None
        if start == "mapFields":
            source = nearest_solved(self.model, self.case, self.training)
            if source is None:
                text = "no training case was found for mapFields; give their folder as --training"
                self.warnings.append(CodedWarning("no-training-case", text))
                return
        with self._solver(start) as solver:
            solver.copy_cold(self.case, self.setup)
            trial = self._run_from(start, solver, solver.initialise(source))
        self.trials[start] = replace(trial, source=source)

    def _run_from(self, start: str, solver: Solver, preparation: Run) -> Trial:
        """Solve a prepared copy, and go on until it is as converged as the cold one."""
        ranks, ending, failure = self.case.ranks, None, preparation.failure
        run = first = Run(failure=failure) if failure else self._solve(start, solver)
        if not first.failure:
            try:
                with ranks.together():
                    copy = solver.watch(Reference(self.patches), means=bool(self.averaged))
                    early = self.cold.end.differences(copy.outputs)
                    if first.converged:
                        run = copy.settle(first, self.cold.baseline)
            except InputError as error:
                run = replace(run, converged=False, failure=f"unusable results: {error.cause}")
        if not run.failure:
            floating = self.cold.end.is_floating
            errors = relative_errors(self._fields(copy), self.solved, ranks, floating)
            ending = Ending(first.iterations, early, errors, self.cold.compare(copy.outputs))
        return Trial(run, preparation.seconds, solver.force_history(), self.direction, ending)

    def _solve(self, start: str, solver: Solver) -> Run:
        fraction = len(self.trials) / (len(self.classical) + 2)
        self.progress(Progress(f"solving a copy from the start {start}", "solver runs", fraction))
        if self.force_patches and self.direction.any():
            solver.record_forces(self.force_patches, self.level)
        return solver.run()

    def _fields(self, copy: Continuation) -> dict[str, np.ndarray]:
        case, time = copy.case, copy.time
        return {name: case.field(case.result_name(name, time), time) for name in self.prediction}


@cache
def _start_up_seconds() -> float:
    """What `warm-start` takes before it opens a case, which is mostly for importing torch."""
    command, started = [sys.executable, "-c", "import surrogate.api.loading"], time.monotonic()
    subprocess.run(command, cwd=Path(__file__).parents[3], env=child_environment(), check=True)
    return round(time.monotonic() - started, 3)


def _findings(cold: ColdRun, warm: Trial) -> list[CodedWarning]:
    """What a user who runs the solver by hand after `warm-start` needs to know."""
    findings = []
    name = max(cold.left_open, key=cold.left_open.__getitem__, default=None)
    if name and cold.left_open[name] > ALIKE:
        text = f"the cold run stops too early: {name} changes by {cold.left_open[name]:.1%}"
        text += " in as many iterations again; tighten the case's criteria"
        findings.append(CodedWarning("loose-criteria", text))
    if warm.ending is None:
        text = f"from the warm start the solver failed with {warm.run.failure}"
        return [*findings, CodedWarning("warm-run-failed", text)]
    early, final = warm.ending.differences_at_criteria, warm.ending.agreement.output_differences
    if name := warm.ending.agreement.worst:
        text = f"the warm run ends {final[name]:.1%} from the cold one in {name}"
        return [*findings, CodedWarning("warm-run-ends-elsewhere", f"{text}, so it saves nothing")]
    name = max(early, key=lambda name: early[name] - final[name], default=None)
    if name and early[name] - final[name] > ALIKE:
        text = (
            f"the case's criteria stop the warm run after {warm.ending.criteria_iterations}"
            f" iterations, {early[name]:.1%} from the cold one in {name}, and it took"
            f" {warm.run.iterations} to settle; tighten them before you run the solver by hand"
        )
        findings.append(CodedWarning("warm-run-stops-early", text))
    return findings
