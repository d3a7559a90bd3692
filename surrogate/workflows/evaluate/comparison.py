"""Runs of the real solver from several starts, on copies of a case."""

import math
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from adapters import Case, InputError, SolverCase
from adapters.case.field_errors import relative_errors
from adapters.foam.flow.flow import Flow
from adapters.foam.flow.oncoming import oncoming_flow
from adapters.foam.flow.reference import Reference
from adapters.foam.running import starts
from adapters.foam.running.agreement import ALIKE, ColdRun
from adapters.foam.running.runs import FORCES, Run, run_solver, solver_command
from adapters.foam.running.settling import Continuation
from adapters.parallel.launcher import child_environment
from openfoam_io import Layout
from openfoam_io.case.force_histories import force_history
from surrogate.models.prediction import Prediction
from surrogate.steady.model import SteadyModel
from surrogate.workflows.evaluate.nearest import nearest_solved
from surrogate.workflows.evaluate.savings import run_record, with_savings

CLASSICAL = ("potentialFoam", "mapFields")
STARTS = ("cold", *CLASSICAL, "warm")
_NOTHING = Run(0, 0.0, False, None)


@dataclass
class Comparison:
    """Collective. `classical` are the starts to try beside the cold one and ours."""

    model: SteadyModel
    force: bool
    classical: Sequence[str]
    patches: Sequence[str] | None
    training_folder: Path | None
    progress: Callable[[str], None]

    def run(self, case: Case) -> tuple[dict[str, Any], Prediction, dict[str, np.ndarray]]:
        """Each start's costs; the prediction; and the fields that the cold run ended with."""
        if not isinstance(case, SolverCase):
            raise InputError(case.path, "is not an OpenFOAM case, so there is no solver to run")
        case.ranks.on_root(lambda: solver_command(case.layout))
        folders = case.ranks.on_root(
            lambda: {s: starts.hidden_sibling(case.path, s) for s in STARTS}
        )
        try:
            with case.ranks.together():
                return _Runs(self, case, folders).compare()
        finally:
            for folder in folders.values() if case.ranks.is_root else []:
                shutil.rmtree(folder, ignore_errors=True)


@cache
def start_up_seconds() -> float:
    """What `warm-start` takes before it opens a case, which is mostly for importing torch."""
    command, started = [sys.executable, "-c", "import surrogate.api.loading"], time.monotonic()
    subprocess.run(command, cwd=Path(__file__).parents[3], env=child_environment(), check=True)
    return round(time.monotonic() - started, 3)


class _Runs:
    def __init__(self, options: Comparison, case: SolverCase, folders: dict[str, Path]) -> None:
        self.options, self.case, self.folders, self.ranks = options, case, folders, case.ranks
        self.setup = case.setup_time(options.model.fields)
        reference = self.ranks.on_root(lambda: Reference(options.patches).completed(case.layout))
        self.patches = reference.patch_names(case)
        self.reference = Reference(options.patches)

        self._copy("warm")
        started = time.monotonic()
        self.prediction = options.model.predict(self._open("warm"), force=options.force)
        self.notes = self.prediction.warm_start().warnings
        self.predicting = self.ranks.on_root(lambda: round(time.monotonic() - started, 3))
        self._check_conditions()
        assert isinstance(self.prediction.case, SolverCase)
        self.flow = Flow(self.prediction.case, self.prediction, self.prediction.time)
        self.direction = oncoming_flow(self.flow)[0] if "U" in self.prediction else np.zeros(3)
        # On the walls of a duct, an absolute pressure would swamp what the flow adds.
        total = float(self.ranks.sum(np.sum(self.prediction.get("p", 0))))
        self.level = None if self.flow.fluid.kinematic else total / case.cell_count

    def compare(self) -> tuple[dict[str, Any], Prediction, dict[str, np.ndarray]]:
        options = self.options
        self._copy("cold")
        cold_run = self._solve("cold")
        if failure := cold_run.failure:
            raise InputError(self.case.path, f"from a cold start the solver failed with {failure}")
        cold_copy = self._continuation("cold")
        self.cold, solved = ColdRun(cold_copy, cold_run.iterations), self._fields(cold_copy)
        warnings = [*self.prediction.warnings, *(n for n in self.notes if "endTime" in n)]
        row: dict[str, Any] = {"cold": self._record("cold", cold_run, 0)}
        for start in (*options.classical, "warm"):
            nearest = None
            if start == "mapFields":
                nearest = nearest_solved(options.model, self.case, options.training_folder)
                if nearest is None:
                    warnings.append("no training case was found for mapFields; see --training")
                    continue
            record = self._run_from(start, self._prepare(start, nearest), solved)
            row[start] = with_savings(record, row["cold"])
            if nearest:
                row[start]["source"] = str(nearest)
        if left_open := self.cold.left_open:
            row["cold"]["left_open"] = left_open
            name = max(left_open, key=left_open.__getitem__)
            if left_open[name] > ALIKE:
                warnings.append(
                    f"the cold run stops too early: {name} changes by {left_open[name]:.1%}"
                    " in as many iterations again; tighten the case's criteria"
                )
        row["warm"]["prediction_seconds"] = self.predicting
        row["warm"]["start_up_seconds"] = self.ranks.on_root(start_up_seconds)
        row |= {"saving": row["warm"]["saving"], "time_saving": row["warm"]["time_saving"]}
        return row | {"warnings": warnings + _findings(row["warm"])}, self.prediction, solved

    def _check_conditions(self) -> None:
        """The copy has the fields from before any warm start, so it may lack a later edit."""
        fields = list(self.prediction)
        now, before = (c.conditions(fields).numbers for c in (self.case, self.prediction.case))
        for name in now.keys() & before.keys():
            if not math.isclose(now[name], before[name], rel_tol=1e-4, abs_tol=1e-9):
                cause = f"{name} has changed since the warm start, so no run would be cold"
                raise InputError(self.case.path, f"{cause}; put the initial fields back")

    def _run_from(
        self, start: str, preparing: Run, solved: dict[str, np.ndarray]
    ) -> dict[str, Any]:
        """The record of a run, which goes on until it is as converged as the cold one."""
        run = replace(_NOTHING, failure=preparing.failure)
        if not run.failure:
            run = self._solve(start)
        if run.failure:
            return self._record(start, run, preparing.seconds)
        first = run
        try:
            with self.ranks.together():
                ending = self._continuation(start)
                early = self.cold.end.differences(ending.outputs)
                if first.converged:
                    run = ending.settle(first, self.cold.baseline)
        except InputError as error:
            run = replace(run, converged=False, failure=f"unusable results: {error.cause}")
        record = self._record(start, run, preparing.seconds)
        if not run.failure:
            record |= {
                "criteria_iterations": first.iterations,
                "differences_at_criteria": early,
                "differences": relative_errors(
                    self._fields(ending), solved, self.ranks, self.cold.end.is_floating
                ),
                "output_differences": self.cold.end.differences(ending.outputs),
                "ends_elsewhere": list(self.cold.elsewhere(ending.outputs)),
            }
        return record

    def _copy(self, start: str) -> None:
        self.ranks.on_root(
            lambda: starts.cold_copy(self.case.layout, self.setup, self.folders[start])
        )

    def _layout(self, start: str) -> Layout:
        return Layout(self.folders[start], self.case.layout.region, self.case.layout.decomposed)

    def _open(self, start: str) -> Case:
        return self.case.copy_at(self.ranks.on_root(lambda: self._layout(start)))

    def _prepare(self, start: str, nearest: Path | None) -> Run:
        if start == "warm":
            start_up = self.ranks.on_root(start_up_seconds, idle=True)
            return replace(_NOTHING, seconds=start_up + self.predicting)
        self._copy(start)

        def initialise() -> Run:
            try:
                if nearest:
                    return starts.start_from_solved(self._layout(start), nearest)
                return starts.start_from_potential(
                    self._layout(start), self.flow.pressure_name or "p"
                )
            except InputError as error:
                return replace(_NOTHING, failure=str(error))

        return self.ranks.on_root(initialise, idle=True)

    def _solve(self, start: str) -> Run:
        self.options.progress(f"solving a copy from the start {start}")

        def solve() -> Run:
            layout = self._layout(start)
            if self.patches and self.direction.any():
                starts.record_forces(layout, self.patches, self.level)
            return run_solver(layout)

        return self.ranks.on_root(solve, idle=True)

    def _continuation(self, start: str) -> Continuation:
        copy = self.case.reopened(self.ranks.on_root(lambda: self._layout(start)))
        return Continuation(copy, self.reference)

    def _fields(self, ending: Continuation) -> dict[str, np.ndarray]:
        return {name: ending.case.field(name, ending.time) for name in self.prediction}

    def _record(self, start: str, run: Run, preparing: float) -> dict[str, Any]:
        folder = self.folders[start] / "postProcessing" / self.case.layout.region / FORCES
        return self.ranks.on_root(
            lambda: run_record(run, preparing, force_history(folder), self.direction)
        )


def _findings(warm: dict[str, Any]) -> list[str]:
    """What a user who runs the solver by hand after `warm-start` needs to know."""
    if warm["failure"]:
        return [f"from the warm start the solver failed with {warm['failure']}"]
    if warm["ends_elsewhere"]:
        name = max(warm["ends_elsewhere"], key=warm["output_differences"].get)
        apart = warm["output_differences"][name]
        return [f"the warm run ends {apart:.1%} from the cold one in {name}, so it saves nothing"]
    early, final = warm["differences_at_criteria"], warm["output_differences"]
    name = max(early, key=lambda name: early[name] - final[name], default=None)
    if name and early[name] - final[name] > ALIKE:
        return [
            f"the case's criteria stop the warm run after {warm['criteria_iterations']} iterations,"
            f" {early[name]:.1%} from the cold one in {name}, and it took {warm['iterations']} to"
            " settle; tighten them before you run the solver by hand"
        ]
    return []
