"""Runs of the real solver from several starts, on copies of a case."""

import shutil
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from adapters import Case, FoamCase, InputError
from adapters.flow.reference import Reference
from adapters.flow.state import Flow
from adapters.flow.summary import oncoming_flow
from adapters.foam.histories import force_history, unsettled
from openfoam_io import Layout
from surrogate.prediction import Prediction, relative_errors
from surrogate.solver import starts
from surrogate.solver.nearest import nearest_solved
from surrogate.solver.runs import FORCES, Run, run_solver, solver_command
from surrogate.steady.model import SteadyModel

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
        if not isinstance(case, FoamCase):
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


class _Runs:
    def __init__(self, options: Comparison, case: FoamCase, folders: dict[str, Path]) -> None:
        self.options, self.case, self.folders, self.ranks = options, case, folders, case.ranks
        self.setup = case.setup_time(options.model.fields)
        reference = self.ranks.on_root(lambda: Reference(options.patches).completed(case.layout))
        self.patches = reference.patch_names(case)

        self._copy("warm")
        started = time.monotonic()
        self.prediction = options.model.predict(self._open("warm"), force=options.force)
        self.notes = self.prediction.warm_start().warnings
        self.predicting = self.ranks.on_root(lambda: round(time.monotonic() - started, 3))
        assert isinstance(self.prediction.case, FoamCase)
        self.flow = Flow(self.prediction.case, self.prediction, self.prediction.time)
        self.direction = oncoming_flow(self.flow)[0] if "U" in self.prediction else np.zeros(3)
        # On the walls of a duct, an absolute pressure would swamp what the flow adds.
        total = float(self.ranks.sum(np.sum(self.prediction.get("p", 0))))
        self.level = None if self.flow.fluid.kinematic else total / case.cell_count

    def compare(self) -> tuple[dict[str, Any], Prediction, dict[str, np.ndarray]]:
        options = self.options
        self._copy("cold")
        cold, solved = self._solve("cold", _NOTHING)
        if cold["failure"]:
            raise InputError(
                self.case.path, f"the solver fails from a cold start: {cold['failure']}"
            )
        warnings = [*self.prediction.warnings, *(n for n in self.notes if "endTime" in n)]
        row: dict[str, Any] = {"cold": cold}
        for start in (*options.classical, "warm"):
            nearest = None
            if start == "mapFields":
                nearest = nearest_solved(options.model, self.case, options.training_folder)
                if nearest is None:
                    warnings.append("no training case was found for mapFields; see --training")
                    continue
            run, fields = self._solve(start, self._prepare(start, nearest))
            row[start] = _against(run, cold) | ({"source": str(nearest)} if nearest else {})
            if fields:
                row[start]["differences"] = relative_errors(fields, solved, self.ranks)
        row["warm"]["prediction_seconds"] = self.predicting
        return (
            row | {"saving": row["warm"]["saving"], "warnings": warnings},
            self.prediction,
            solved,
        )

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
            return replace(_NOTHING, seconds=self.predicting)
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

    def _solve(self, start: str, preparing: Run) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        """The run's record, and the fields that it ended with."""
        self.options.progress(f"solving a copy from the start {start}")

        def solve() -> dict[str, Any]:
            layout = self._layout(start)
            if self.patches and self.direction.any():
                starts.record_forces(layout, self.patches, self.level)
            run = (
                replace(_NOTHING, failure=preparing.failure)
                if preparing.failure
                else run_solver(layout)
            )
            history = force_history(layout.root / "postProcessing" / layout.region / FORCES)
            return _record(run, preparing.seconds, history, self.direction)

        record = self.ranks.on_root(solve, idle=True)
        if record["failure"]:
            return record, {}
        ended = self.case.relocated(self.ranks.on_root(lambda: self._layout(start)))
        ended.list_again()
        last = ended.solved_time()
        return record, {name: ended.field(name, last) for name in self.prediction}


def _record(
    run: Run, preparing: float, history: np.ndarray, direction: np.ndarray
) -> dict[str, Any]:
    record = vars(run) | {"total_seconds": round(preparing + run.seconds, 3), "settled": None}
    del record["elapsed"]
    if len(history) and not run.failure:
        count = int(np.flatnonzero(np.r_[True, unsettled(history, direction)])[-1]) + 1
        seconds = preparing + [*run.elapsed, run.seconds][min(count - 1, len(run.elapsed))]
        record["settled"] = {"iterations": count, "total_seconds": round(seconds, 3)}
        record["drag"] = (history[:, 1:] @ direction / np.linalg.norm(direction)).tolist()
        record["force"] = history[-1, 1:].tolist()
    return record


def _against(run: dict[str, Any], cold: dict[str, Any]) -> dict[str, Any]:
    """Adds the savings. After a run that fails, the cold one is still to be paid for."""

    def savings(own: dict[str, Any], of_cold: dict[str, Any]) -> dict[str, float]:
        costs = {
            key: own[key] + of_cold[key] * bool(run["failure"])
            for key in ("iterations", "total_seconds")
        }
        return {
            "saving": of_cold["iterations"] / max(costs["iterations"], 1),
            "time_saving": of_cold["total_seconds"] / costs["total_seconds"],
        }

    run = run | savings(run, cold)
    if cold["settled"]:
        settled = run["settled"] or {key: run[key] for key in cold["settled"]}
        run["settled"] = settled | savings(settled, cold["settled"])
        if "force" in run:
            gap = np.linalg.norm(np.subtract(run["force"], cold["force"]))
            run["force_difference"] = float(gap / (np.linalg.norm(cold["force"]) or 1))
            run["drag_difference"] = abs(run["drag"][-1] / (cold["drag"][-1] or 1) - 1)
    return run
