"""The `sweep` command."""

from collections import Counter
from pathlib import Path
from typing import Annotated, Any

import typer

import surrogate
from surrogate.cli.job import job
from surrogate.cli.options import (
    Area,
    Density,
    Folder,
    Json,
    Patches,
    listed,
)


def sweep(
    template: Annotated[Path, typer.Argument(help="A case to copy. It is never changed.")],
    output: Folder,
    vary: Annotated[
        list[str] | None,
        typer.Option(metavar="FILE:ENTRY=LOW:HIGH", help="A range, or one value. May be repeated."),
    ] = None,
    count: Annotated[int | None, typer.Option("-n", help="How many cases, with --vary.")] = None,
    table: Annotated[
        Path | None, typer.Option(metavar="CSV", help="A row a case, and columns named FILE:ENTRY.")
    ] = None,
    jobs: Annotated[
        int | None, typer.Option(min=1, help="Cases side by side. Default: fill the cores.")
    ] = None,
    mesh: Annotated[
        str | None,
        typer.Option(metavar="SCRIPT", help="Default: Allmesh, Allrun.pre or else blockMesh."),
    ] = None,
    parallel: Annotated[
        bool, typer.Option("--parallel", help="Run decomposePar, and solve with -parallel.")
    ] = False,
    cold: Annotated[bool, typer.Option("--cold", help="Train nothing: start all cold.")] = False,
    mesh_only: Annotated[bool, typer.Option("--mesh-only", help="Do not solve.")] = False,
    seed: Annotated[int, typer.Option(min=0, help="Another seed gives other designs.")] = 0,
    patches: Patches = None,
    density: Density = None,
    area: Area = None,
    as_json: Json = False,
) -> None:
    """Solve many designs of a case, warm-starting each from those before it. It resumes if killed.

    Example: foam-surrogate sweep step -o runs --vary system/design:inletSpeed=10:25 -n 40
    """
    with job(as_json) as (ranks, out):
        from adapters import InputError
        from surrogate.workflows.sweep.designs import sobol_designs, table_designs

        if bool(vary) == bool(table) or bool(vary) == (count is None):
            raise InputError("sweep", "give either --vary with -n, or --table")

        def run() -> dict[str, Any]:
            designs = table_designs(table) if table else sobol_designs(vary or [], count or 0, seed)
            return surrogate.sweep(
                template,
                output,
                designs,
                jobs=jobs,
                cold=cold,
                mesh=mesh,
                mesh_only=mesh_only,
                parallel=parallel,
                progress=out.progress,
                patches=listed(patches),
                density=density,
                area=area,
            )

        found = ranks.on_root(run, idle=True)
        out.warn(found["warnings"])
        rows = found["cases"]
        counts = ", ".join(f"{n} {s}" for s, n in Counter(row["status"] for row in rows).items())
        warm = sum(row["start"] == "warm" for row in rows)
        training = f"{found['training_seconds']:.0f} s of training"
        out.result(
            found,
            f"{counts}; {warm} from a warm start, after {training}.",
            f"Wrote the cases and {found['csv']}.",
            *[f"Next: foam-surrogate predict {found['model']} CASE -o DIR"] * bool(found["model"]),
        )
        if failed := [row for row in rows if "error" in row]:
            raise InputError(
                f"{len(failed)} of {len(rows)} cases failed; the first", failed[0]["error"]
            )
