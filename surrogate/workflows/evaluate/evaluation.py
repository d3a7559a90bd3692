"""How good a model is on solved cases, and what it saves the solver."""

import os
from collections.abc import Iterable, Sequence
from operator import length_hint
from pathlib import Path
from statistics import fmean, median
from typing import Any

from adapters import Case, InputError, SolverCase
from openfoam_io import CodedWarning, Progress, ProgressCallback
from surrogate.models.model import Model, Score
from surrogate.steady.model import SteadyModel
from surrogate.steady.surfaces import refuse_surface_model
from surrogate.workflows.evaluate.baselines import Baselines
from surrogate.workflows.evaluate.comparison import CLASSICAL, STARTS, Comparison
from surrogate.workflows.evaluate.report.tables import BASELINES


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
    progress: ProgressCallback = lambda _: None,
) -> dict[str, Any]:
    """Collective: each field's relative L2 error against the results at `time`, or the latest.

    With `solver`, each case is also solved on copies, cold, warm and from the other `starts`, and
    the errors are those against the cold run, so the case need not be solved, and `time` is ignored
    with a warning. `patches` carry the force that is watched. A case that fails is listed under
    `failed`, unless all do. A steady model is judged beside what its training cases give without
    it. `training` is their folder, if they have moved, and mapFields starts from them too.
    A transient model is judged over the `steps` frames after `time`, by default the last ones,
    beside simpler forecasts. `report` is an HTML page to write.

    Returns what `evaluate --json` prints.
    """
    if unknown := [start for start in starts if start not in STARTS]:
        raise InputError("starts", f"has {unknown[0]}; choose from {', '.join(STARTS)}")
    steady = SteadyModel.of(model, "--solver cannot count its iterations") if solver else None
    if solver:
        refuse_surface_model(model, "--solver cannot start a run from it")
    classical = [start for start in CLASSICAL if start in starts]
    folder = None if training is None else Path(training)
    baselines = Baselines(model, folder) if isinstance(model, SteadyModel) else None
    page = None
    if report is not None:
        # Matplotlib is slow to import.
        from surrogate.workflows.evaluate.report.page import Page

        page = Page(Path(report), model)
    rows, count = [], length_hint(cases)
    failures: dict[str, InputError] = {}
    for number, case in enumerate(cases):
        text = f"evaluating {case.path}"
        progress(Progress(text, "evaluate", number / count) if number < count else text)
        try:
            with case.ranks.together():
                if steady:
                    case = SolverCase.of(case, "there is no solver to run")
                    runs = Comparison(steady, case, force, classical, patches, folder, progress)
                    if time is not None:
                        text = "--time is ignored, since --solver compares with its own cold run"
                        runs.warnings.append(CodedWarning("time-ignored", text))
                    score = runs.run()
                    row = runs.as_dict() | _as_dict(score)
                else:
                    score = model.score(case, time=time, steps=steps, force=force)
                    row = _as_dict(score)
                if baselines:
                    row |= baselines.errors(score)
                rows.append({"case": str(case.path), **row})
                if page:
                    page.draw(score, rows[-1])
        except InputError as error:
            # Hours of solver time on the other cases are not to be lost.
            if not solver:
                raise
            failures[str(case.path)] = error
    if not rows:
        raise next(iter(failures.values()), InputError("cases", "give at least one"))
    result = _overall(rows, model.fields)
    if baselines:
        result["notes"] = baselines.notes
    if solver:
        result["failed"] = [{"case": path, "error": str(error)} for path, error in failures.items()]
    if page:
        case.ranks.on_root(lambda: page.write(result))
    return result


def _as_dict(score: Score) -> dict[str, Any]:
    if score.steps is None:
        averaged = {"averaged": score.averaged} if score.averaged else {}
        return {"warnings": score.warnings, "errors": score.errors} | averaged
    row = {"time": score.time, "steps": score.steps, "errors": score.errors}
    return row | score.forecasts | {"warnings": score.warnings}


def _overall(rows: list[dict[str, Any]], fields: list[str]) -> dict[str, Any]:
    result: dict[str, Any] = {"cases": rows}
    for key in (key for key in ("errors", *BASELINES) if all(key in row for row in rows)):
        result[key] = {name: fmean(row[key][name] for row in rows) for name in fields}
    averaged = [row for row in rows if "averaged" in row]
    others = [row for row in rows if "averaged" not in row]
    for label, group in (("averaged_errors", averaged), ("other_errors", others)):
        if averaged and group:
            result[label] = {name: fmean(row["errors"][name] for row in group) for name in fields}
    for start in (start for start in STARTS[1:] if all(start in row for row in rows)):
        runs = [row[start] for row in rows]
        medians = _median_savings(runs)
        if all(run["settled"] for run in runs):
            medians["settled"] = _median_savings([run["settled"] for run in runs])
        result.setdefault("starts", {})[start] = medians
    if "starts" in result:
        result["median_time_saving"] = result["starts"]["warm"]["time_saving"]
        result["median_saving"] = result["starts"]["warm"]["saving"]
    return result


def _median_savings(runs: list[dict[str, Any]]) -> dict[str, Any]:
    return {key: median(run[key] for run in runs) for key in ("saving", "time_saving")}
