"""One case of a sweep, from the template to a row of results. Rank-local."""

import shutil
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from adapters import InputError, open_case, summarise, undo_warm_start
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
            if isinstance(model, SteadyModel):
                try:
                    return self._solve(layout, model, row) | {"start": "warm"}
                except InputError as error:
                    row |= {"start": "cold after warm", "warm_failure": str(error)}
                    row["status"], layout = "failed", self._make(folder, design, row)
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
            row["status"] = "unconverged"
            raise InputError(layout.root, f"did not converge in {run.iterations} iterations")
        if model:
            undo_warm_start(layout.root)
        case = open_case(layout.root)
        has_flow = "U" in case.field_names(case.solved_time())
        found = summarise(case, **self.reference) if has_flow else {}
        return row | {"status": "converged" if has_criteria else "finished"} | found
