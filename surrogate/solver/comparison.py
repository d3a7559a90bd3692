"""Cold and warm runs of the real solver, on copies of a case."""

import shutil
import tempfile
import time
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

from adapters import Case, FoamCase, InputError, open_case, undo_warm_start
from adapters.foam.backup import Backup
from adapters.foam.controls import writable_start_time
from adapters.foam.export import copy_setup
from adapters.foam.results import is_predicted
from openfoam_io import Layout, Time
from surrogate.solver.runs import Run, run_solver, solver_command
from surrogate.steady.model import SteadyModel


def compare_starts(model: SteadyModel, case: Case, force: bool) -> dict[str, Any]:
    """Collective. Returns both runs, the saving, and the errors against the cold run's result."""
    if not isinstance(case, FoamCase):
        raise InputError(case.path, "is not an OpenFOAM case, so there is no solver to run")
    ranks, layout = case.ranks, case.layout
    ranks.on_root(lambda: solver_command(layout))
    setup = case.setup_time(model.fields)
    scratch = Path(ranks.on_root(lambda: _scratch_folder(case)))

    def opened(name: str) -> Case:
        return open_case(scratch / name, ranks, region=layout.region, decomposed=layout.decomposed)

    def run(name: str) -> Run:
        return ranks.on_root(
            lambda: run_solver(Layout(scratch / name, layout.region, layout.decomposed)), idle=True
        )

    try:
        with ranks.together():
            for name in ("cold", "warm"):
                ranks.on_root(partial(_cold_copy, layout, setup, scratch / name))
            started = time.monotonic()
            prediction = model.predict(opened("warm"), force=force)
            prediction.warm_start()
            predicting = ranks.on_root(lambda: round(time.monotonic() - started, 3))
            cold = run("cold")
            if cold.failure:
                raise InputError(case.path, f"the solver fails from a cold start: {cold.failure}")
            warm = run("warm")
            return {
                "cold": asdict(cold),
                "warm": asdict(warm) | {"prediction_seconds": predicting},
                # A warm run that fails saves nothing, and its iterations are lost besides.
                "saving": cold.iterations
                / (max(warm.iterations, 1) + cold.iterations * bool(warm.failure)),
                "errors": prediction.errors(solved=opened("cold")),
                "warnings": prediction.warnings,
            }
    finally:
        if ranks.is_root:
            shutil.rmtree(scratch, ignore_errors=True)


def _scratch_folder(case: Case) -> str:
    """Beside the case where there are several ranks, since /tmp differs between nodes."""
    beside = case.path.absolute().parent if case.ranks.size > 1 else None
    return tempfile.mkdtemp(prefix=".foam-surrogate-", dir=beside)


def _cold_copy(layout: Layout, setup: Time, folder: Path) -> None:
    copy_setup(layout, setup, folder)
    if not Backup(folder).is_stale:
        undo_warm_start(folder)
    copy = Layout(folder, layout.region, layout.decomposed)
    if is_predicted(copy, writable_start_time(copy)):
        raise InputError(layout.root, f"time {setup} holds a prediction, so no run would be cold")
