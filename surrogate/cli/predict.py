"""The `predict` command."""

from contextlib import nullcontext
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

import surrogate
from surrogate.cli.batch import Row, for_each_case, summary_lines
from surrogate.cli.job import job
from surrogate.cli.options import (
    Area,
    Cases,
    Condition,
    Csv,
    Decomposed,
    Density,
    Force,
    Json,
    Memory,
    Model,
    Patches,
    Region,
    Selection,
    Steps,
    Table,
    listed,
    steps_for,
)


class Format(StrEnum):
    pvd = "pvd"
    vtkhdf = "vtkhdf"


def predict(
    model: Model,
    cases: Cases,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="The folder for <case name>.pvd.")
    ] = None,
    file_format: Annotated[Format, typer.Option("--format", help="What -o writes.")] = Format.pvd,
    openfoam: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Also write a new OpenFOAM case; of several, DIR/<name>."),
    ] = None,
    csv: Csv = None,
    patches: Patches = None,
    density: Density = None,
    area: Area = None,
    slices: Annotated[
        bool, typer.Option("--slices", help="Add each cell's slice weights, for ParaView.")
    ] = False,
    time: Annotated[
        str | None,
        typer.Option(help="Whose boundary conditions apply; for BCAT, the last input frame."),
    ] = None,
    steps: Steps = None,
    region: Region = None,
    decomposed: Decomposed = None,
    condition: Condition = None,
    table: Table = None,
    force: Force = False,
    memory: Memory = None,
    as_json: Json = False,
) -> None:
    """Predict the fields of cases for ParaView, with their forces. The cases are never changed.

    Example: mpirun -n 4 foam-surrogate predict step.model run/new -o out
    """
    with job(as_json) as (ranks, out):
        from adapters import InputError, open_series
        from adapters.files.names import distinct_names
        from openfoam_io.runtime.parse_cache import unchanging_files

        if output is None and openfoam is None and csv is None:
            raise InputError(
                "predict", "say where to write, with -o DIR, --openfoam DIR or --csv FILE"
            )
        names = distinct_names(cases) if output or openfoam else []
        loaded = surrogate.load(model)
        count = steps_for(loaded, steps)
        if slices and isinstance(loaded, surrogate.TransientModel):
            raise InputError(model, "is a BCAT model, which has no slices")
        reference = {"patches": listed(patches), "density": density, "area": area}

        def work(number: int, case: Any) -> Row:
            out.progress(f"{case.path}: {case.cell_count:,} cells in {case.description}")
            if isinstance(loaded, surrogate.TransientModel):
                frames = loaded.rollout(case, count, time, force)
            else:
                frames = iter([loaded.predict(case, time, force, slices, memory)])
            row: Row = {"times": []}
            if output is not None:
                row["output"] = str(output / f"{names[number]}.{file_format}")
            writing = open_series(row["output"], case.ranks) if output else nullcontext()
            with writing as series, unchanging_files():
                for frame in frames:
                    row["times"].append(frame.time)
                    if series:
                        series.add(frame.as_step())
                    if len(row["times"]) % 20 == 0:
                        out.progress(f"time {frame.time}: {len(row['times'])} of {count}")
                if frame.has_patches or any(value is not None for value in reference.values()):
                    row |= frame.summary(**reference)
                row |= {"outside_range": frame.outside_range, "warnings": frame.warnings}
            if openfoam is not None:
                row["openfoam"] = str(openfoam / names[number] if len(cases) > 1 else openfoam)
                row["warnings"] = frame.warnings + frame.write_openfoam(row["openfoam"])
            return row

        if csv is None and output and len(cases) > 1:
            csv = output / "predictions.csv"
        selection = Selection(cases, region, decomposed, condition, table)
        rows = for_each_case(selection, time, ranks, out, work, csv)
        lines = []
        for row in rows:
            lines += summary_lines(row) if len(rows) == 1 and "forces" in row else []
            lines += [f"Wrote {row[key]}" for key in ("output", "openfoam") if key in row]
        lines += [f"Wrote {csv}"] * bool(csv) + ["Next: open in ParaView."] * bool(
            output or openfoam
        )
        out.result({"cases": rows} | ({"csv": str(csv)} if csv else {}), *lines)
