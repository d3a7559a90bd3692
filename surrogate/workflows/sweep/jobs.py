"""The jobs of a sweep. Rank-local.

Each is a function of values that pickle, and returns one, so it could run in another process.
Its last argument is the `Processes` of wherever it runs.
"""

import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from adapters import InputError, SolverCase, summarise, undo_warm_start
from adapters.foam import Reference
from adapters.foam.running import Baseline, ColdRun, Design, Processes, Solver, Template
from openfoam_io import unchanging_files
from surrogate.api.training import train
from surrogate.steady.model import SteadyModel
from surrogate.workflows.sweep.blending import blended
from surrogate.workflows.sweep.state import CaseResult


@dataclass(frozen=True)
class Settings:
    """What a sweep was asked to do. `reference` has the keywords of `adapters.summarise`.

    Each design's case is the subfolder of its name.
    """

    template: Template
    folder: Path
    designs: dict[str, Design]
    reference: dict[str, Any]
    mesh_only: bool


@dataclass(frozen=True)
class WarmStartPlan:
    """What a case needs to start warm, and to judge when it has settled.

    `offsets` has, for each mesh `connectivity` with enough solved cases for a blend, the folder of
    each of those and its design less the new one's.
    """

    model: SteadyModel
    offsets: dict[str | None, dict[Path, np.ndarray]]
    baseline: Baseline


class Check(NamedTuple):
    """Of a warm case against a cold run. It is conclusive unless that run did not converge."""

    is_conclusive: bool
    disagreement: str | None = None


def solve_case(
    settings: Settings, name: str, plan: WarmStartPlan | None, processes: Processes
) -> CaseResult:
    """Make a design and solve it: warm if there is a `plan`, and cold if that fails."""
    solver, result = Solver(settings.folder / name, processes=processes), CaseResult()

    def make() -> None:
        started = time.monotonic()
        result.ranks = solver.make(settings.template, settings.designs[name])
        result.mesh_seconds = round(result.mesh_seconds + time.monotonic() - started, 2)

    try:
        make()
        if settings.mesh_only:
            result.status = "meshed"
            return result
        if patches := settings.reference.get("patches"):
            # A mistyped name must not cost a whole run.
            Reference(patches).patch_names(solver.open())
        if plan:
            try:
                _solve(solver, settings.reference, plan, result)
                result.start = "warm"
                return result
            except InputError as error:
                result.start, result.warm_failure = "cold after warm", str(error)
                make()
        _solve(solver, settings.reference, None, result)
    except (InputError, OSError) as error:
        result.error = str(error)
    return result


def _solve(solver: Solver, reference: dict, plan: WarmStartPlan | None, result: CaseResult) -> None:
    """One attempt. It raises `InputError` unless it succeeds, but always adds its costs."""
    started = time.monotonic()
    try:
        if plan:
            _warm_start(solver.open(), plan, result)
        run = solver.run()
        if plan and run.converged:
            run = solver.watch(Reference(**reference)).settle(run, plan.baseline)
    finally:
        result.seconds = round(result.seconds + time.monotonic() - started, 2)
    result.iterations += run.iterations
    solver.raise_for_failure(run)
    if error := solver.convergence_error(run):
        if not plan:
            result.status = "unconverged"
            with suppress(InputError):
                read_results(solver.open(), reference, result)
            if "U" in result.summary.get("averaged", []) and not run.aborted:
                result.status = "averaged"
                return
        raise error
    if plan:
        undo_warm_start(solver.folder)
    read_results(solver.open(), reference, result)
    result.status = "converged" if solver.has_criteria() else "finished"


def _warm_start(case: SolverCase, plan: WarmStartPlan, result: CaseResult) -> None:
    offsets = plan.offsets.get(case.connectivity)
    result.source = "blend" if offsets else "network"
    with unchanging_files():
        if offsets:
            prediction = blended(plan.model, case, offsets)
        else:
            # The solver judges the start, so no case is too far out of range to try.
            prediction = plan.model.predict(case, force=True)
    prediction.warm_start()


def read_results(case: SolverCase, reference: dict[str, Any], result: CaseResult) -> None:
    """Put the forces, flow rates and averages of the case's latest results into `result`."""
    last = case.solved_time()
    if "U" in case.field_names(last):
        result.summary = summarise(case, last, **reference)
    result.time, result.mesh = float(last), case.connectivity


def cold_baseline(
    settings: Settings, folders: list[Path], iterations: int, processes: Processes
) -> Baseline:
    """How converged the worst of these cold cases is. A copy of each is taken a little further."""
    limits: dict[str, float] = {}
    try:
        for folder in folders:
            case = Solver(folder).open()
            with Solver.temporary(folder, "baseline", case, processes) as solver:
                solver.copy_results(case, case.times[-1])
                cold = ColdRun(solver.watch(Reference(**settings.reference)), iterations)
                limits |= {n: max(x, limits.get(n, 0)) for n, x in cold.baseline.limits.items()}
    except InputError as error:
        raise InputError("warm runs could not be checked", str(error)) from None
    return Baseline(iterations, limits)


def check_warm_case(settings: Settings, name: str, processes: Processes) -> Check:
    """Solve a warm case's design again from a cold start, and compare where the two runs end."""
    folder, reference = settings.folder / name, Reference(**settings.reference)
    try:
        with Solver.temporary(folder, "cold", processes=processes) as solver:
            solver.make(settings.template, settings.designs[name])
            if not (run := solver.run()).converged:
                return Check(is_conclusive=False)
            cold = ColdRun(solver.watch(reference), run.iterations)
            agreement = cold.compare(Solver(folder).watch(reference).outputs)
    except InputError as error:
        return Check(True, f"could not be compared with a cold run: {error}")
    if worst := agreement.worst:
        gap = agreement.output_differences[worst]
        return Check(True, f"ended {gap:.1%} from a cold run in {worst}")
    return Check(is_conclusive=True)


def train_model(
    folders: list[Path], seconds: float, base: SteadyModel | None, processes: Processes
) -> SteadyModel:
    """Learn from all these cases, going on from the model `base` if there is one."""
    model = train(
        folders,
        minutes=seconds / 60,
        base=base,
        hold_back=False,
        progress=lambda _: processes.raise_if_stopped(),
    )
    return SteadyModel.of(model, "it cannot start the cases of a sweep")
