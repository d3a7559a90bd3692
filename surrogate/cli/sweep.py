"""The `sweep` command."""

from collections import Counter
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import surrogate
from surrogate.cli import options
from surrogate.cli.job import job

_VARY = "An entry of a dictionary to vary over a range, or to set to one value. May be repeated."
_TABLE = "Take the designs from a table, with a row for each case and columns named FILE:ENTRY."
_JOBS = "How many cases to solve at once. Default: as many as fill the cores."
_MESH = "The template's script that meshes a case. Default: Allmesh, Allrun.pre or blockMesh."
_PARALLEL = "Run decomposePar on each case, and solve it with -parallel."


def sweep(
    template: Annotated[Path, Argument(help="The OpenFOAM case to copy. It is never changed.")],
    output: options.Folder,
    vary: Annotated[list[str] | None, Option(metavar="FILE:ENTRY=LOW:HIGH", help=_VARY)] = None,
    count: Annotated[int | None, Option("-n", help="How many designs --vary makes.")] = None,
    table: Annotated[Path | None, Option(metavar="CSV", help=_TABLE)] = None,
    jobs: Annotated[int | None, Option(min=1, metavar="N", help=_JOBS)] = None,
    mesh: Annotated[str | None, Option(metavar="SCRIPT", help=_MESH)] = None,
    parallel: Annotated[bool, Option("--parallel", help=_PARALLEL)] = False,
    cold: Annotated[bool, Option("--cold", help="Train no model, and warm-start no case.")] = False,
    mesh_only: Annotated[bool, Option("--mesh-only", help="Mesh the cases, then stop.")] = False,
    seed: Annotated[int, Option(min=0, help="With another seed, --vary makes other designs.")] = 0,
    patches: options.Patches = None,
    density: options.Density = None,
    area: options.Area = None,
    as_json: options.Json = False,
) -> None:
    """Solve many designs of a case, warm-starting the later ones.

    It trains a model on the designs that are solved first. If it is interrupted, the same command
    resumes it.

    \b
    Example: foam-surrogate sweep step -o runs --vary system/design:inletSpeed=10:25 -n 40
    """
    with job(as_json) as (ranks, out):
        from adapters import InputError
        from surrogate.cli.cases import raise_if_failed
        from surrogate.workflows.sweep.designs import sobol_designs, table_designs

        if bool(vary) == bool(table) or bool(vary) == (count is None):
            raise InputError("sweep", "give either --vary with -n, or --table")

        def run() -> dict[str, Any]:
            return surrogate.sweep(
                template,
                output,
                table_designs(table) if table else sobol_designs(vary or [], count or 0, seed),
                jobs=jobs,
                cold=cold,
                mesh=mesh,
                mesh_only=mesh_only,
                parallel=parallel,
                progress=out.progress,
                **options.reference(patches, density, area),
            )

        result = ranks.on_root(run, idle=True)
        out.warn(result["warnings"])
        rows = result["cases"]
        statuses = Counter(row["status"] for row in rows)
        counts = ", ".join(f"{number} {status}" for status, number in statuses.items())
        lines = [f"Cases: {counts}.", f"Wrote the cases and {result['csv']}."]
        if result["model"]:
            warm, seconds = sum(row["start"] == "warm" for row in rows), result["training_seconds"]
            lines.insert(1, f"{warm} had a warm start, after {seconds:.0f} s of training.")
            lines.append(f"Next: foam-surrogate predict {result['model']} CASE -o DIR")
        out.result(result, *lines)
        raise_if_failed(rows, len(rows))
