"""The `evaluate` command."""

from pathlib import Path
from typing import Annotated

import typer

import surrogate
from surrogate.cli.job import job
from surrogate.cli.options import (
    Cases,
    Condition,
    Decomposed,
    Force,
    Json,
    Model,
    Patches,
    Region,
    Selection,
    Steps,
    Table,
    listed,
    steps_for,
)
from surrogate.cli.output import table as as_table


def evaluate(
    model: Model,
    cases: Cases,
    solver: Annotated[
        bool, typer.Option("--solver", help="Also run the solver from four starts, on copies.")
    ] = False,
    report: Annotated[
        Path | None,
        typer.Option("--report", "--output", "-o", metavar="HTML", help="A page with pictures."),
    ] = None,
    starts: Annotated[
        str, typer.Option(help="The starts for --solver. Cold and warm always run.")
    ] = "cold,potentialFoam,mapFields,warm",
    training: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Where the training cases are, if they have moved."),
    ] = None,
    patches: Patches = None,
    time: Annotated[
        str | None, typer.Option(help="The time to compare with; for BCAT, the last input frame.")
    ] = None,
    steps: Steps = None,
    region: Region = None,
    decomposed: Decomposed = None,
    condition: Condition = None,
    table: Table = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Measure a model's errors on solved cases, and the solver time that it saves.

    Example: foam-surrogate evaluate step.model runs/unseen* --solver -o report.html
    """
    with job(as_json) as (ranks, out):
        from adapters import InputError
        from surrogate.workflows.evaluate.report.tables import evaluation_tables

        loaded = surrogate.load(model)
        found = surrogate.evaluate(
            loaded,
            Selection(cases, region, decomposed, condition, table).open(ranks),
            solver=solver,
            time=time,
            steps=steps_for(loaded, steps),
            force=force,
            starts=listed(starts) or [],
            patches=listed(patches),
            training=training,
            report=report,
            progress=out.progress,
        )
        for row in found["cases"]:
            out.warn(row["warnings"], row["case"])
        tables = [f"{name}\n{as_table(rows)}\n" for name, rows in evaluation_tables(found).items()]
        ending = f"Wrote {report}." if report else "Next: -o report.html adds maps and curves."
        out.result(found, *tables, ending)
        if failed := found.get("failed"):
            for row in failed[1:]:
                out.warn([row["error"]])
            raise InputError(
                f"{len(failed)} of {len(cases)} cases failed; the first", failed[0]["error"]
            )
