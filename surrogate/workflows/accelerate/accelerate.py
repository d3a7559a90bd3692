"""`accelerate`: turns of the solver and of BCAT on a copy of a case, and one series of both."""

import hashlib
import math
import os
import time as clock
from pathlib import Path
from typing import Any

from adapters import Case, InputError, SolverCase
from adapters.files import Journal
from adapters.foam import Reference
from adapters.foam.running import RunPlan, Solver
from openfoam_io import CodedWarning, ProgressCallback
from surrogate.models.model import Model
from surrogate.transient.model import TransientModel
from surrogate.workflows.accelerate.alternation import Alternation
from surrogate.workflows.accelerate.series import write_series


def accelerate(
    model: Model,
    case: Case,
    folder: str | os.PathLike[str],
    until: float,
    *,
    force: bool = False,
    progress: ProgressCallback = lambda _: None,
    **reference: Any,
) -> dict[str, Any]:
    """Collective: continue a copy of a transient case, in `folder`, up to the time `until`.

    The model predicts as many frames as can be trusted, and the solver computes the others,
    including the last. A second call resumes the first, or takes it further. `force` accepts a case
    far outside the training range. `reference` has the keywords of `adapters.summarise`.

    Returns what `accelerate --json` prints. Raises `InputError` for a model or a case that does
    not suit, and if the solver fails from its own results.
    """
    started, folder, ranks = clock.monotonic(), Path(folder), case.ranks
    with ranks.together():
        model = TransientModel.of(model, "not a BCAT model, which accelerate needs")
        if model.interval is None or "U" not in model.fields:
            raise InputError(model.name, "must predict U, at a known interval, for accelerate")
        case = SolverCase.of(case, "there is no solver to run")
        if not case.is_transient() or case.layout.region:
            raise InputError(case.path, "is not a transient OpenFOAM case of one region")
        plan = ranks.on_root(lambda: Solver.plan(case))
        if not plan.start + model.interval / 2 < until < math.inf:
            raise InputError("--until", f"must lie beyond {plan.start}, where the solver starts")
        if folder.resolve().is_relative_to(case.path.resolve()):
            raise InputError(folder, "lies in the case, which is never changed")
        # A mistyped patch must not come to light only after the run.
        Reference(**reference).completed(case.layout).patch_names(case)

        solver = Solver(folder / case.name, case)
        with solver.locked(progress):
            journal = ranks.on_root(lambda: _journal(model, case, plan, solver.folder))
            run = Alternation(model, plan.start, model.interval, solver, journal, force, progress)
            run.prepare(case)
            copy = run.run_until(until)
            progress("writing the series")
            solved, predicted = write_series(run, copy, reference)
    if plan.has_function_objects:
        text = "the case's function objects saw only the solved times"
        run.warnings.append(CodedWarning("function-objects-skipped", text))
    return {
        "case": str(solver.folder),
        "output": f"{solver.folder}.pvd",
        "csv": f"{solver.folder}.csv",
        "solved": solved,
        "predicted": predicted,
        "seconds": round(clock.monotonic() - started, 1),
        "warnings": list(dict.fromkeys(run.warnings)),
    }


def _journal(model: TransientModel, case: Case, plan: RunPlan, copy: Path) -> Journal:
    weights = (w.detach().cpu().numpy().tobytes() for w in model.network.module.parameters())
    task = {"case": str(case.path.resolve()), "start": plan.start.name, "set-up": plan.digest}
    task["model"] = hashlib.sha256(b"".join(weights)).hexdigest()
    outputs = [Path(f"{copy}{ending}") for ending in ("", ".pvd", ".csv")]
    return Journal(copy.with_name(f".{copy.name}.accelerate.json"), task, outputs)
