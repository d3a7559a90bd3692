"""The `evaluate` command."""

from pathlib import Path
from typing import Annotated

from typer import Option

import surrogate
from surrogate.cli import options
from surrogate.cli.job import job
from surrogate.cli.output import table as as_table

_SOLVER = "Also solve copies of each case from several initial fields, and compare the times."
_STARTS = "The initial fields that --solver tries. Cold and warm are always among them."
_TIME = "The time to compare with, or a transient model's last input frame. Default: the latest."


def evaluate(
    model: options.Model,
    cases: options.Cases,
    solver: Annotated[bool, Option("--solver", help=_SOLVER)] = False,
    report: Annotated[
        Path | None,
        Option("--report", "--output", "-o", metavar="HTML", help="Write a page with pictures."),
    ] = None,
    starts: Annotated[str, Option(help=_STARTS)] = "cold,potentialFoam,mapFields,warm",
    training: Annotated[
        Path | None,
        Option(metavar="DIR", help="The folder of the training cases, if they have moved."),
    ] = None,
    patches: options.Patches = None,
    time: Annotated[str | None, Option(metavar="T", help=_TIME)] = None,
    steps: options.Steps = None,
    region: options.Region = None,
    decomposed: options.Decomposed = None,
    condition: options.Condition = None,
    table: options.Table = None,
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Measure a model's errors, and the solver time that it saves.

    The cases must be solved, and should not be among those that the model learned from.

    \b
    Example: foam-surrogate evaluate step.model runs/unseen* --solver -o report.html
    """
    with job(as_json) as (ranks, out):
        from surrogate.cli.cases import Selection, raise_if_failed
        from surrogate.workflows.evaluate.report.tables import evaluation_tables

        loaded = surrogate.load(model)
        result = surrogate.evaluate(
            loaded,
            Selection(cases, ranks, region, decomposed, condition, table),
            solver=solver,
            time=time,
            steps=loaded.check_options(steps),
            force=force,
            starts=options.listed(starts) or [],
            patches=options.listed(patches),
            training=training,
            report=report,
            progress=out.progress,
        )
        for row in result["cases"]:
            out.warn(row["warnings"], row["case"])
        tables = [f"{name}\n{as_table(rows)}\n" for name, rows in evaluation_tables(result).items()]
        ending = f"Wrote {report}." if report else "Next: add -o report.html for pictures."
        out.result(result, *tables, *result.get("notes", []), ending)
        failed = result.get("failed", [])
        out.warn([row["error"] for row in failed[1:]])
        raise_if_failed(failed, len(cases))
