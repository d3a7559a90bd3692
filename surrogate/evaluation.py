"""How good a model is on solved cases, and what it saves the solver."""

from collections.abc import Callable, Iterable
from statistics import fmean, median
from typing import Any

from adapters import Case
from surrogate.solver.comparison import compare_starts
from surrogate.steady.model import SteadyModel


def evaluate(
    model: SteadyModel,
    cases: Iterable[Case],
    *,
    solver: bool = False,
    time: float | str | None = None,
    force: bool = False,
    progress: Callable[[str], None] = lambda _: None,
) -> dict[str, Any]:
    """Collective: each field's relative L2 error against the results at `time`, or the latest.

    With `solver`, each case is also solved cold and warm, on copies, and the errors are those
    against the cold run, so the case need not be solved.
    """
    rows = []
    for case in cases:
        with case.ranks.together():
            progress(f"evaluating {case.path}")
            if solver:
                row = compare_starts(model, case, force)
            else:
                solved = case.solved_time() if time is None else case.find_time(time)
                prediction = model.predict(case.at(solved), solved, force)
                row = {"errors": prediction.errors(solved), "warnings": prediction.warnings}
            rows.append({"case": str(case.path), **row})
    report: dict[str, Any] = {
        "cases": rows,
        "errors": {name: fmean(row["errors"][name] for row in rows) for name in model.fields},
    }
    if solver:
        report["median_saving"] = median(row["saving"] for row in rows)
    return report
