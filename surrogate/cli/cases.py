"""The commands that need no network: `info`, `convert` and `forces`."""

from pathlib import Path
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
    OneCase,
    Patches,
    Region,
    Selection,
    listed,
)
from surrogate.cli.output import table


def info(
    case: OneCase, region: Region = None, decomposed: Decomposed = None, as_json: Json = False
) -> None:
    """Describe a case: its cells, patches, times and fields.

    Example: foam-surrogate info run/step --json
    """
    with job(as_json, networks=False) as (ranks, out):
        (opened,) = Selection([case], region, decomposed).open(ranks)
        found = opened.info()
        low, high = (" ".join(f"{x:.6g}" for x in corner) for corner in found["bounds"])
        rows = [
            ("opened", found["opened"]),
            ("cells", f"{found['cells']:,}"),
            ("volume", f"{found['volume']:.9g}"),
            ("bounds", f"({low}) to ({high})"),
            ("times", " ".join(map(str, found["times"]))),
            ("fields", " ".join(found["fields"])),
        ]
        patches = found["patches"].items()
        rows += [("patch", f"{name}: {p['type']}, {p['faces']:,} faces") for name, p in patches]
        out.result(found, table(rows))


def convert(
    case: OneCase,
    output: Annotated[Path, typer.Option("--output", "-o", help="A .pvd or .vtkhdf file.")],
    region: Region = None,
    decomposed: Decomposed = None,
    as_json: Json = False,
) -> None:
    """Write the solver's own times for ParaView.

    Example: mpirun -n 4 foam-surrogate convert run/step -o step.pvd
    """
    with job(as_json, networks=False) as (ranks, out):
        import adapters

        (opened,) = Selection([case], region, decomposed).open(ranks)
        out.progress(f"opened {opened.description} of {opened.path}")
        times = adapters.convert(opened, output, out.progress)
        document = {"output": str(output), "times": times}
        out.result(document, f"Wrote {len(times)} times to {output}. Open it in ParaView.")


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
