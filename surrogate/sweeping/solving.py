"""One case of a sweep, from the template to a row of results. Rank-local."""

import shutil
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from adapters import FoamCase, InputError, Ranks, open_case, summarise, undo_warm_start
from adapters.flow.reference import Reference
from adapters.foam.controls import is_transient, stops_early
from openfoam_io import Layout
from surrogate.loading import Model
from surrogate.solver.children import Children
from surrogate.solver.runs import run_solver
from surrogate.steady.model import SteadyModel
from surrogate.sweeping.entries import Parameter, Value
from surrogate.sweeping.template import Template

Row = dict[str, Any]


@dataclass
class Solving:
    """`reference` goes to `summarise`."""

    template: Template
    children: Children
    reference: dict[str, Any]
    mesh_only: bool

    def case(self, folder: Path, design: Mapping[Parameter, Value], model: Model | None) -> Row:
        """`status` is converged, finished (it has no criteria), meshed, unconverged or failed."""
        row: Row = {"status": "failed", "start": "cold", "iterations": 0, "seconds": 0.0}
        row |= {"mesh_seconds": 0.0, "ranks": 1}
        try:
            layout = self._make(folder, design, row)
            if self.mesh_only:
                return row | {"status": "meshed"}
            if self.reference.get("patches"):
                Reference(self.reference["patches"]).patch_names(
                    FoamCase(layout, Ranks(), None, {})
                )
            if isinstance(model, SteadyModel):
                try:
                    return self._solve(layout, model, row) | {"start": "warm"}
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

    def _solve(self, layout: Layout, model: SteadyModel | None, row: Row) -> Row:
        """Adds its costs to `row`, whether or not it succeeds."""
        started = time.monotonic()
        try:
            if model:
                # The solver judges the start, so no case is too far out of range to try.
                model.predict(open_case(layout.root), force=True).warm_start()
            run = run_solver(layout, self.children)
        finally:
            row["seconds"] = round(row["seconds"] + time.monotonic() - started, 2)
        row["iterations"] += run.iterations
        if run.failure:
            raise InputError(layout.root / "log.solver", f"the solver failed with {run.failure}")
        has_criteria = stops_early(layout) and not is_transient(layout)
        if has_criteria and not run.converged:
            error = InputError(layout.root, f"did not converge in {run.iterations} iterations")
            if model:
                raise error
            row |= {"status": "unconverged", "error": str(error)}
            with suppress(InputError):
                row |= self._results(layout)
            return row
        if model:
            undo_warm_start(layout.root)
        return row | {"status": "converged" if has_criteria else "finished"} | self._results(layout)

    def _results(self, layout: Layout) -> Row:
        case = open_case(layout.root)
        last = case.solved_time()
        has_flow = "U" in case.field_names(last)
        return {"time": float(last)} | (summarise(case, last, **self.reference) if has_flow else {})
