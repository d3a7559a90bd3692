"""How good a model is on solved cases, and what it saves the solver."""

from collections.abc import Callable, Iterable
from statistics import fmean, median
from typing import Any

from adapters import Case, InputError
from surrogate.loading import Model
from surrogate.solver.comparison import compare_starts
from surrogate.transient.model import TransientModel
from surrogate.transient.scoring import score_rollout


def evaluate(
    model: Model,
    cases: Iterable[Case],
    *,
    solver: bool = False,
    time: float | str | None = None,
    steps: int = 10,
    force: bool = False,
    progress: Callable[[str], None] = lambda _: None,
) -> dict[str, Any]:
    """Collective: each field's relative L2 error against the results at `time`, or the latest.

    With `solver`, each case is also solved cold and warm, on copies, and the errors are those
    against the cold run, so the case need not be solved. A transient model is judged over the
    `steps` frames after `time`, by default the last ones, beside simpler forecasts.
    """
    rows = []
    for case in cases:
        with case.ranks.together():
            progress(f"evaluating {case.path}")
            if isinstance(model, TransientModel):
                if solver:
                    raise InputError(
                        model.name, "is transient, and --solver counts steady iterations"
                    )
                row = score_rollout(model, case, steps, time, force)
            elif solver:
                row = compare_starts(model, case, force, progress)
            else:
                solved = case.solved_time() if time is None else case.find_time(time)
                prediction = model.predict(case.at(solved), solved, force)
                row = {"errors": prediction.errors(solved), "warnings": prediction.warnings}
            rows.append({"case": str(case.path), **row})
    report: dict[str, Any] = {"cases": rows}
    for key in (key for key in ("errors", "last_frame", "dmd", "transfer") if key in rows[0]):
        report[key] = {name: fmean(row[key][name] for row in rows) for name in model.fields}
    if solver:
        report["median_saving"] = median(row["saving"] for row in rows)
    return report
