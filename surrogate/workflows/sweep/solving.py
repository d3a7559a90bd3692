"""One case of a sweep, from the template to a row of results. Rank-local."""

import shutil
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

import numpy as np

from adapters import InputError, SolverCase, open_case, summarise, undo_warm_start
from adapters.files.output import draft_beside
from adapters.foam.flow.reference import Reference
from adapters.foam.running.agreement import ColdRun
from adapters.foam.running.children import Children
from adapters.foam.running.overrides import FULL_PRECISION, append, overridden
from adapters.foam.running.parameters import Parameter, Value
from adapters.foam.running.runs import Run, run_solver
from adapters.foam.running.settling import Baseline, Continuation, measure_baseline
from adapters.foam.running.template import Template
from adapters.foam.writing.copying import copy_setup
from openfoam_io import Layout
from openfoam_io.case.controls import control_dictionary, is_transient, stops_early
from openfoam_io.runtime.parse_cache import unchanging_files
from surrogate.steady.model import SteadyModel
from surrogate.workflows.sweep.blending import blended, topology

Row = dict[str, Any]


@dataclass
class Start:
    """`solved` gives, by `topology`, each solved case's design less the new one's."""

    model: SteadyModel
    solved: dict[str, dict[Path, np.ndarray]]
    baseline: Baseline

    def write(self, case: SolverCase, row: Row) -> None:
        offsets = self.solved.get(topology(case))
        row["source"] = "blend" if offsets else "network"
        with unchanging_files():
            # The solver judges the start, so no case is too far out of range to try.
            prediction = (
                blended(self.model, case, offsets)
                if offsets
                else self.model.predict(case, force=True)
            )
        prediction.warm_start()


def _opened(layout: Layout) -> SolverCase:
    return cast(SolverCase, open_case(layout.root))


def _not_converged(run: Run) -> str:
    cause = f"did not converge in {run.iterations} iterations"
    return f"{cause}: {', '.join(run.unsettled)} had not settled" if run.unsettled else cause


@dataclass
class Solving:
    """`reference` goes to `summarise`."""

    template: Template
    children: Children
    reference: dict[str, Any]
    mesh_only: bool

    def case(self, folder: Path, design: Mapping[Parameter, Value], start: Start | None) -> Row:
        """`status` is converged, finished (it has no criteria), meshed, unconverged or failed."""
        row: Row = {"status": "failed", "start": "cold", "iterations": 0, "seconds": 0.0}
        row |= {"mesh_seconds": 0.0, "ranks": 1}
        try:
            layout = self._make(folder, design, row)
            if self.mesh_only:
                return row | {"status": "meshed"}
            if self.reference.get("patches"):
                Reference(self.reference["patches"]).patch_names(_opened(layout))
            if start:
                try:
                    return self._solve(layout, start, row) | {"start": "warm"}
                except InputError as error:
                    row |= {"start": "cold after warm", "warm_failure": str(error)}
                    layout = self._make(folder, design, row)
            return self._solve(layout, None, row)
        except (InputError, OSError) as error:
            return row | {"error": str(error)}

    def _make(self, folder: Path, design: Mapping[Parameter, Value], row: Row) -> Layout:
        started = time.monotonic()
        shutil.rmtree(folder, ignore_errors=True)
        layout = self.template.make(folder, design, self.children)
        row["mesh_seconds"] = round(row["mesh_seconds"] + time.monotonic() - started, 2)
        row["ranks"] = len(layout.partitions)
        return layout

    def _solve(self, layout: Layout, start: Start | None, row: Row) -> Row:
        """Adds its costs to `row`, whether or not it succeeds."""
        started = time.monotonic()
        has_criteria = stops_early(layout) and not is_transient(layout)
        try:
            if start:
                start.write(_opened(layout), row)
            # Such results are learned from, and the solver may have to go on from them.
            with overridden(control_dictionary(layout), FULL_PRECISION if has_criteria else ""):
                run = run_solver(layout, self.children)
            if start and run.converged:
                run = self._continuation(layout).settle(run, start.baseline)
        finally:
            row["seconds"] = round(row["seconds"] + time.monotonic() - started, 2)
        row["iterations"] += run.iterations
        if run.failure:
            raise InputError(layout.root / "log.solver", f"the solver failed with {run.failure}")
        if (has_criteria and not run.converged) or (run.aborted and not is_transient(layout)):
            error = InputError(layout.root, _not_converged(run))
            if start:
                raise error
            row |= {"status": "unconverged", "error": str(error)}
            with suppress(InputError):
                row |= self._results(layout)
            return row
        if start:
            undo_warm_start(layout.root)
        return row | {"status": "converged" if has_criteria else "finished"} | self._results(layout)

    def baseline(self, cold_cases: Sequence[Path], iterations: int) -> Baseline:
        """Of these converged cases, whose copies are taken a little further."""
        with ExitStack() as copies:
            continuations = []
            for layout in map(Layout, cold_cases):
                copy, last = draft_beside(layout.root), layout.times[-1]
                copies.callback(shutil.rmtree, copy, ignore_errors=True)
                copy_setup(layout, last, copy, since=last)
                continuations.append(self._continuation(Layout(copy)))
            return measure_baseline(continuations, iterations)

    def disagreement(self, warm: Path, design: Mapping[Parameter, Value]) -> str | None:
        """How a warm case differs from the same design solved cold, if it has ended elsewhere."""
        copy = draft_beside(warm)
        try:
            layout = self.template.make(copy, design, self.children)
            append(control_dictionary(layout), FULL_PRECISION)
            if not (run := run_solver(layout, self.children)).converged:
                # Then there is no cold result that the warm one could contradict.
                return None
            cold = ColdRun(self._continuation(layout), run.iterations)
            apart = cold.elsewhere(self._continuation(Layout(warm)).outputs)
        except InputError as error:
            return f"could not be compared with a cold run: {error}"
        finally:
            shutil.rmtree(copy, ignore_errors=True)
        name = max(apart, key=apart.__getitem__, default=None)
        return name and f"ended {apart[name]:.1%} from a cold run in {name}"

    def read_again(self, folder: Path) -> Row:
        """A solved case's results, with the reference values that a new case would get."""
        self.template.fit_coefficients(layout := Layout(folder), self.children)
        return self._results(layout)

    def _continuation(self, layout: Layout) -> Continuation:
        return Continuation(_opened(layout), Reference(**self.reference), self.children)

    def _results(self, layout: Layout) -> Row:
        case = _opened(layout)
        last = case.solved_time()
        has_flow = "U" in case.field_names(last)
        return {"time": float(last), "mesh": topology(case)} | (
            summarise(case, last, **self.reference) if has_flow else {}
        )
