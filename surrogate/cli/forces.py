"""The `forces` command."""

from typing import Annotated, Any

import typer

from surrogate.cli.batch import Row, for_each_case, summary_lines
from surrogate.cli.job import job
from surrogate.cli.options import (
    Area,
    Cases,
    Csv,
    Decomposed,
    Density,
    Json,
    Patches,
    Region,
    Selection,
    listed,
)


def forces(
    cases: Cases,
    patches: Patches = None,
    density: Density = None,
    area: Area = None,
    function: Annotated[
        str | None, typer.Option(help="The forces or forceCoeffs object to follow.")
    ] = None,
    csv: Csv = None,
    time: Annotated[str | None, typer.Option(help="Default: the latest results.")] = None,
    region: Region = None,
    decomposed: Decomposed = None,
    as_json: Json = False,
) -> None:
    """Report the forces, flow rates and patch averages of solved cases.

    Example: foam-surrogate forces runs/wing* --patches wing --csv forces.csv
    """
    with job(as_json, networks=False) as (ranks, out):
        from adapters import summarise

        def work(_: int, case: Any) -> Row:
            chosen = {"patches": listed(patches), "function": function}
            return summarise(case, time, density=density, area=area, **chosen)

        rows = for_each_case(Selection(cases, region, decomposed), time, ranks, out, work, csv)
        lines = ["\n  ".join([row["case"], *summary_lines(row)]) for row in rows]
        out.result({"cases": rows}, *([f"Wrote {csv}"] if csv else lines))
