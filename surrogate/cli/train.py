"""The `train` command."""

from pathlib import Path
from typing import Annotated

import typer

import surrogate
from surrogate.cli.job import STARTED, job
from surrogate.cli.options import (
    Cases,
    Condition,
    Decomposed,
    Json,
    NewModel,
    Region,
    Selection,
    Table,
    listed,
)
from surrogate.cli.output import percentages

_A_YEAR_IN_MINUTES = 365 * 24 * 60


def train(
    cases: Cases,
    output: NewModel,
    architecture: Annotated[
        str | None,
        typer.Option(help="transolver++, transolver or bcat. Default: bcat if transient."),
    ] = None,
    size: Annotated[str, typer.Option(help="small, for a CPU, or published.")] = "small",
    minutes: Annotated[
        float | None,
        typer.Option(help="The limit on wall time. Default: 10, or none with --steps."),
    ] = None,
    steps: Annotated[
        int | None,
        typer.Option(min=1, help="Stop after this many steps, so that the run can be repeated."),
    ] = None,
    base: Annotated[
        Path | None, typer.Option("--from", metavar="MODEL", help="Fine-tune an existing model.")
    ] = None,
    fields: Annotated[
        str | None, typer.Option(metavar="U,p", help="What to learn. Default: all solved fields.")
    ] = None,
    time: Annotated[
        str | None, typer.Option(help="The (last) time to learn from. Default: the latest results.")
    ] = None,
    region: Region = None,
    decomposed: Decomposed = None,
    condition: Condition = None,
    table: Table = None,
    seed: int = 0,
    as_json: Json = False,
) -> None:
    """Learn from solved cases. Nothing needs configuring, and an interrupted run resumes.

    Example: mpirun -n 2 foam-surrogate train runs/step* -o step.model --minutes 10
    """
    with job(as_json) as (ranks, out):
        from surrogate.models.model_file import check_destination

        if minutes is None:
            minutes = _A_YEAR_IN_MINUTES if steps else 10
        ranks.on_root(lambda: check_destination(output))
        checkpoint = output.with_name(f"{output.name}.checkpoint")
        model = surrogate.train(
            cases,
            ranks,
            minutes=minutes,
            steps=steps,
            architecture=architecture,
            size=size,
            fields=listed(fields),
            time=time,
            region=region,
            decomposed=decomposed,
            conditions=Selection(cases, assignments=condition, table=table).conditions(),
            base=surrogate.load(base) if base else None,
            checkpoint=checkpoint,
            seed=seed,
            started=STARTED,
            progress=out.progress,
        )
        ranks.on_root(lambda: model.save(output))
        ranks.on_root(lambda: checkpoint.unlink(missing_ok=True))
        record = model.training
        out.warn(record["warnings"])
        lines = [f"Wrote {output}: {record['steps']:,} steps on {len(record['cases'])} cases."]
        if errors := record["validation_errors"]:
            lines.append(
                f"Errors on the {len(record['held_back'])} held back: {percentages(errors)}"
            )
        lines.append(f"Next: foam-surrogate predict {output} CASE -o DIR, or warm-start")
        out.result(
            {
                "model": str(output),
                "architecture": model.architecture,
                "fields": model.fields,
                **record,
            },
            *lines,
        )
