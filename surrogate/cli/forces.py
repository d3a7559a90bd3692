"""The `forces` command."""

from typing import Annotated, Any

from typer import Option

from surrogate.cli import options
from surrogate.cli.job import job
from surrogate.cli.output import summary_lines

_FUNCTION = "The forces or forceCoeffs object whose settings apply. Default: the case's first."
_TIME = "The time to report. Default: that of the latest results."


def forces(
    cases: options.Cases,
    patches: options.Patches = None,
    density: options.Density = None,
    area: options.Area = None,
    speed: options.Speed = None,
    drag: options.Drag = None,
    function: Annotated[str | None, Option(metavar="NAME", help=_FUNCTION)] = None,
    csv: options.Csv = None,
    time: Annotated[str | None, Option(metavar="T", help=_TIME)] = None,
    region: options.Region = None,
    decomposed: options.Decomposed = None,
    as_json: options.Json = False,
) -> None:
    """Report forces and flow rates of solved cases or surfaces.

    \b
    Example: foam-surrogate forces runs/wing* --patches wing --csv forces.csv
    """
    with job(as_json, networks=False) as (ranks, out):
        from adapters import Case, summarise
        from surrogate.cli.cases import Selection, for_each_case

        def work(number: int, case: Case, progress: object) -> dict[str, Any]:
            reference = options.reference(
                patches, density, area, speed=speed, drag=options.listed(drag)
            )
            return summarise(case, time, function=function, **reference)

        rows = for_each_case(Selection(cases, ranks, region, decomposed), time, out, work, csv)
        lines = ["\n  ".join([row["case"], *summary_lines(row)]) for row in rows]
        out.result({"cases": rows}, f"Wrote {csv}" if csv else "\n".join(lines))
