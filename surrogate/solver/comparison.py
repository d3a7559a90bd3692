"""Cold and warm runs of the real solver, on copies of a case."""

import os
import secrets
import shutil
import tempfile
import time
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

from adapters import Case, FoamCase, InputError, open_case, undo_warm_start
from adapters.foam.backup import Backup
from adapters.foam.controls import control_dictionary, writable_start_time
from adapters.foam.export import copy_setup
from adapters.foam.results import is_predicted, was_decomposed_after
from openfoam_io import Layout, Time
from surrogate.solver.runs import Run, run_solver, solver_command
from surrogate.steady.model import SteadyModel


def compare_starts(
    model: SteadyModel, case: Case, force: bool, progress: Callable[[str], None]
) -> dict[str, Any]:
    """Collective. Returns both runs, the saving, and the errors against the cold run's result."""
    if not isinstance(case, FoamCase):
        raise InputError(case.path, "is not an OpenFOAM case, so there is no solver to run")
    ranks, layout = case.ranks, case.layout
    ranks.on_root(lambda: solver_command(layout))
    setup = case.setup_time(model.fields)
    copies = ranks.on_root(lambda: _copy_names(layout.root))

    def opened(start: str) -> Case:
        return open_case(copies[start], ranks, region=layout.region, decomposed=layout.decomposed)

    def run(start: str) -> Run:
        progress(f"solving a copy from a {start} start")
        copy = partial(Layout, copies[start], layout.region, layout.decomposed)
        return ranks.on_root(lambda: run_solver(copy()), idle=True)

    try:
        with ranks.together():
            for folder in copies.values():
                ranks.on_root(partial(_cold_copy, layout, setup, folder))
            started = time.monotonic()
            prediction = model.predict(opened("warm"), force=force)
            prediction.warm_start()
            predicting = ranks.on_root(lambda: round(time.monotonic() - started, 3))
            cold = run("cold")
            if cold.failure:
                raise InputError(case.path, f"the solver fails from a cold start: {cold.failure}")
            warm = run("warm")
            # After a warm run that fails, the cold one is still to be paid for.
            spent = max(warm.iterations, 1) + cold.iterations * bool(warm.failure)
            return {
                "cold": asdict(cold),
                "warm": asdict(warm) | {"prediction_seconds": predicting},
                "saving": cold.iterations / spent,
                "errors": prediction.errors(solved=opened("cold")),
                "warnings": prediction.warnings,
            }
    finally:
        for folder in copies.values() if ranks.is_root else []:
            shutil.rmtree(folder, ignore_errors=True)


def _copy_names(root: Path) -> dict[str, Path]:
    """Beside the case if possible: all nodes see that, and includes that leave it still work."""
    parent = root.resolve().parent
    parent = parent if os.access(parent, os.W_OK) else Path(tempfile.gettempdir())
    token = secrets.token_hex(4)
    return {start: parent / f".{root.resolve().name}.{start}.{token}" for start in ("cold", "warm")}


def _cold_copy(layout: Layout, setup: Time, folder: Path) -> None:
    if was_decomposed_after(layout, setup):
        cause = "was decomposed after a warm start; undo that and run decomposePar -force"
        raise InputError(layout.root, f"{cause}, or no run would be cold")
    copy_setup(layout, setup, folder)
    if not Backup(folder).is_stale:
        undo_warm_start(folder)
    copy = Layout(folder, layout.region, layout.decomposed)
    if is_predicted(copy, start := writable_start_time(copy)):
        raise InputError(layout.root, f"time {setup} holds a prediction, so no run would be cold")
    # One write, at the end, whether or not the run converges before it.
    controls = control_dictionary(copy)
    steps = max(1, round((controls.number("endTime") - start) / controls.number("deltaT")))
    with controls.path.open("a") as stream:
        stream.write(f"\nwriteControl timeStep;\nwriteInterval {steps};\n")
