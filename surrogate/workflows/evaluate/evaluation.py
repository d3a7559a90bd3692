"""How good a model is on solved cases, and what it saves the solver."""

import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from statistics import fmean, median
from typing import Any

from adapters import Case, InputError
from adapters.case.field_errors import relative_errors
from surrogate.models.model import Model
from surrogate.transient.model import TransientModel
from surrogate.transient.scoring import score_rollout
from surrogate.workflows.evaluate.comparison import CLASSICAL, STARTS, Comparison


def evaluate(
    model: Model,
    cases: Iterable[Case],
    *,
    solver: bool = False,
    time: float | str | None = None,
    steps: int = 10,
    force: bool = False,
    starts: Sequence[str] = STARTS,
    patches: Sequence[str] | None = None,
    training: str | os.PathLike[str] | None = None,
    report: str | os.PathLike[str] | None = None,
    progress: Callable[[str], None] = lambda _: None,
) -> dict[str, Any]:
    """Collective: each field's relative L2 error against the results at `time`, or the latest.

    With `solver`, each case is also solved on copies, cold, warm and from the other `starts`, and
    the errors are those against the cold run, so the case need not be solved. `patches` carry the
    force that is watched, and `training` is the folder of the cases that mapFields may start from.
    A case that fails there is listed under `failed`, unless all do.
    A transient model is judged over the `steps` frames after `time`, by default the last ones,
    beside simpler forecasts. `report` is an HTML page to write.
    """
    if unknown := [start for start in starts if start not in STARTS]:
        raise InputError("starts", f"has {unknown[0]}; choose from {', '.join(STARTS)}")
    page, rows = None, []
    if report is not None:
        from surrogate.workflows.evaluate.report.page import Page

        page = Page(Path(report), model)
    folder = None if training is None else Path(training)
    classical = [start for start in CLASSICAL if start in starts]
    failures: dict[str, InputError] = {}
    for case in cases:
        progress(f"evaluating {case.path}")
        if solver and isinstance(model, TransientModel):
            raise InputError(model.name, "is transient, and --solver counts steady iterations")
        try:
            with case.ranks.together():
                if isinstance(model, TransientModel):
                    row = score_rollout(model, case, steps, time, force)
                    compared = row.pop("final")
                else:
                    if solver:
                        comparison = Comparison(model, force, classical, patches, folder, progress)
                        row, prediction, solved = comparison.run(case)
                    else:
                        last = case.solved_time(time)
                        case = case.at(last)
                        case.refuse_prediction(last)
                        prediction = model.predict(case, last, force)
                        solved = case.finite_fields(list(prediction), last)
                        row = {"warnings": prediction.warnings}
                    row["errors"] = relative_errors(prediction, solved, case.ranks)
                    compared = (prediction, solved)
                rows.append({"case": str(case.path), **row})
                if page:
                    page.draw(case, rows[-1], *compared)
        except InputError as error:
            # Hours of solver time on the other cases are not to be lost.
            if not solver:
                raise
            failures[str(case.path)] = error
    if not rows:
        raise next(iter(failures.values()), InputError("cases", "give at least one"))
    found = _overall(rows, model.fields)
    if solver:
        found["failed"] = [{"case": path, "error": str(error)} for path, error in failures.items()]
    if page:
        case.ranks.on_root(lambda: page.write(found))
    return found


def _overall(rows: list[dict[str, Any]], fields: list[str]) -> dict[str, Any]:
    found: dict[str, Any] = {"cases": rows}
    for key in (key for key in ("errors", "last_frame", "dmd", "transfer") if key in rows[0]):
        found[key] = {name: fmean(row[key][name] for row in rows) for name in fields}
    for start in (start for start in STARTS[1:] if all(start in row for row in rows)):
        runs = [row[start] for row in rows]
        medians = _median_savings(runs)
        if all(run["settled"] for run in runs):
            medians["settled"] = _median_savings([run["settled"] for run in runs])
        found.setdefault("starts", {})[start] = medians
    if "starts" in found:
        found["median_time_saving"] = found["starts"]["warm"]["time_saving"]
        found["median_saving"] = found["starts"]["warm"]["saving"]
    return found


def _median_savings(runs: list[dict[str, Any]]) -> dict[str, Any]:
    return {key: median(run[key] for run in runs) for key in ("saving", "time_saving")}
