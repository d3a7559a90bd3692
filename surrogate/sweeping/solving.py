"""One case of a sweep, from the template to a row of results. Rank-local."""

import shutil
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

import numpy as np

from adapters import FoamCase, InputError, open_case, summarise, undo_warm_start
from adapters.flow.reference import Reference
from adapters.foam.controls import is_transient, stops_early
from openfoam_io import Layout
from openfoam_io.memo import unchanging_files
from surrogate.solver.children import Children
from surrogate.solver.runs import run_solver
from surrogate.steady.model import SteadyModel
from surrogate.sweeping.blending import blended, topology
from surrogate.sweeping.entries import Parameter, Value
from surrogate.sweeping.template import Template

Row = dict[str, Any]


@dataclass
class Start:
    """`solved` gives, by `topology`, each solved case's design less the new one's."""

    model: SteadyModel
    solved: dict[str, dict[Path, np.ndarray]]

    def write(self, case: FoamCase, row: Row) -> None:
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


def _opened(layout: Layout) -> FoamCase:
    return cast(FoamCase, open_case(layout.root))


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
        try:
            if start:
                start.write(_opened(layout), row)
            run = run_solver(layout, self.children)
        finally:
            row["seconds"] = round(row["seconds"] + time.monotonic() - started, 2)
        row["iterations"] += run.iterations
        if run.failure:
            raise InputError(layout.root / "log.solver", f"the solver failed with {run.failure}")
        has_criteria = stops_early(layout) and not is_transient(layout)
        if has_criteria and not run.converged:
            error = InputError(layout.root, f"did not converge in {run.iterations} iterations")
            if start:
                raise error
            row |= {"status": "unconverged", "error": str(error)}
            with suppress(InputError):
                row |= self._results(layout)
            return row
        if start:
            undo_warm_start(layout.root)
        return row | {"status": "converged" if has_criteria else "finished"} | self._results(layout)

    def _results(self, layout: Layout) -> Row:
        case = _opened(layout)
        last = case.solved_time()
        has_flow = "U" in case.field_names(last)
        return {"time": float(last), "mesh": topology(case)} | (
            summarise(case, last, **self.reference) if has_flow else {}
        )
