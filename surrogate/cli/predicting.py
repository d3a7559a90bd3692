"""The commands that apply a model: `predict` and `evaluate`."""

from contextlib import nullcontext
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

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
    Region,
    Selection,
    Steps,
    Table,
    steps_for,
)
from surrogate.cli.output import table as as_table

_BASELINES = {
    "last_frame": "repeating the last frame",
    "dmd": "linear model (DMD)",
    "transfer": "exact frames via the grid",
}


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
    as_json: Json = False,
) -> None:
    """Predict the fields of cases, for ParaView. The cases are never changed.

    Example: mpirun -n 4 foam-surrogate predict step.model run/new -o out
    """
    with job(as_json) as (ranks, out):
        from adapters import InputError, open_series
        from adapters.opening import distinct_names

        if output is None and openfoam is None:
            raise InputError("predict", "say where to write, with -o DIR or --openfoam DIR")
        names = distinct_names(cases)
        loaded, written = surrogate.load(model), []
        count = steps_for(loaded, steps)
        opened = Selection(cases, region, decomposed, condition, table).open(ranks, time)
        for name, case in zip(names, opened, strict=True):
            out.progress(f"{case.path}: {case.cell_count:,} cells in {case.description}")
            if isinstance(loaded, surrogate.TransientModel):
                frames = loaded.rollout(case, count, time, force)
            else:
                frames = iter([loaded.predict(case, time, force)])
            row: dict[str, Any] = {"case": str(case.path), "times": []}
            if output is not None:
                row["output"] = str(output / f"{name}.{file_format}")
            with open_series(row["output"], ranks) if output else nullcontext() as series:
                for frame in frames:
                    row["times"].append(frame.time)
                    if series:
                        series.add(frame.as_step())
                    if len(row["times"]) % 20 == 0:
                        out.progress(f"time {frame.time}: {len(row['times'])} of {count}")
                if openfoam is not None:
                    row["openfoam"] = str(openfoam / name if len(cases) > 1 else openfoam)
                    row["warnings"] = frame.write_openfoam(row["openfoam"])
            row["warnings"] = frame.warnings + row.get("warnings", [])
            out.warn(row["warnings"], case.path)
            written.append(row)
        paths = (row[key] for row in written for key in ("output", "openfoam") if key in row)
        out.result(
            {"cases": written}, *(f"Wrote {path}" for path in paths), "Next: open in ParaView."
        )


def evaluate(
    model: Model,
    cases: Cases,
    solver: Annotated[
        bool, typer.Option("--solver", help="Also run the solver cold and warm, on copies.")
    ] = False,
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
    """Measure a model's errors on solved cases, and the iterations that it saves.

    Example: foam-surrogate evaluate step.model runs/unseen* --solver
    """
    with job(as_json) as (ranks, out):
        loaded = surrogate.load(model)
        opened = Selection(cases, region, decomposed, condition, table).open(ranks)
        report = surrogate.evaluate(
            loaded,
            opened,
            solver=solver,
            time=time,
            steps=steps_for(loaded, steps),
            force=force,
            progress=out.progress,
        )
        rows = [["case", *loaded.fields, *["cold", "warm", "saving"] * solver]]
        for row in report["cases"]:
            out.warn(row["warnings"], row["case"])
            runs = [_iterations(row["cold"]), _iterations(row["warm"])] if solver else []
            saving = [f"{row['saving']:.1f}x"] if solver else []
            rows.append(
                [row["case"], *(f"{e:.2%}" for e in row["errors"].values()), *runs, *saving]
            )
        saving = ["", "median", f"{report['median_saving']:.1f}x"] if solver else []
        rows.append(["mean", *(f"{error:.2%}" for error in report["errors"].values()), *saving])
        for key, label in _BASELINES.items():
            if key in report:
                rows.append([label, *(f"{error:.2%}" for error in report[key].values())])
        out.result(report, as_table(rows))


def _iterations(run: dict[str, Any]) -> str:
    outcome = " (failed)" if run["failure"] else "" if run["converged"] else " (not converged)"
    return f"{run['iterations']}{outcome}"
