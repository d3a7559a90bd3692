"""The `predict` command."""

from contextlib import nullcontext
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

from typer import Option

import surrogate
from surrogate.cli import options
from surrogate.cli.job import job
from surrogate.cli.output import summary_lines

_OUTPUT = "Write files for ParaView into this folder, named after the cases."
_OPENFOAM = "Write the prediction as a new OpenFOAM case. Several cases go into DIR/<case name>."
_SLICES = "Also write the weights with which Transolver groups the cells into slices."
_TIME = (
    "The time whose boundary conditions a steady model uses (default: the initial ones),"
    " or a transient model's last input frame (default: the latest)."
)
_LONG_ROLLOUT = 20  # frames


class Format(StrEnum):
    """The file formats for ParaView."""

    pvd = "pvd"
    vtkhdf = "vtkhdf"


def predict(
    model: options.Model,
    cases: options.Cases,
    output: Annotated[Path | None, Option("--output", "-o", metavar="DIR", help=_OUTPUT)] = None,
    ending: Annotated[Format, Option("--format", help="The format that -o writes.")] = Format.pvd,
    openfoam: Annotated[Path | None, Option(metavar="DIR", help=_OPENFOAM)] = None,
    csv: options.Csv = None,
    patches: options.Patches = None,
    density: options.Density = None,
    area: options.Area = None,
    speed: options.Speed = None,
    drag: options.Drag = None,
    slices: Annotated[bool, Option("--slices", help=_SLICES)] = False,
    time: Annotated[str | None, Option(metavar="T", help=_TIME)] = None,
    steps: options.Steps = None,
    region: options.Region = None,
    decomposed: options.Decomposed = None,
    condition: options.Condition = None,
    table: options.Table = None,
    force: options.Force = False,
    memory: options.Memory = None,
    as_json: options.Json = False,
) -> None:
    """Predict the fields and forces of cases, without a solver.

    The cases are never changed. Say where the results go, with -o, --openfoam or --csv.

    \b
    Example: mpirun -n 4 foam-surrogate predict step.model run/new -o out
    """
    with job(as_json) as (ranks, out):
        from adapters import Case, InputError, open_series
        from adapters.files import distinct_names
        from openfoam_io import Progress, ProgressCallback, unchanging_files
        from surrogate.cli.cases import Selection, for_each_case

        if output is None and openfoam is None and csv is None:
            cause = "say where to write, with -o DIR, --openfoam DIR or --csv FILE"
            raise InputError("predict", cause)
        names = distinct_names(cases) if output or openfoam else []
        loaded, is_batch = surrogate.load(model), len(cases) > 1
        count = loaded.check_options(steps, slices)
        reference = options.reference(
            patches, density, area, speed=speed, drag=options.listed(drag)
        )

        def work(number: int, case: Case, progress: ProgressCallback) -> dict[str, Any]:
            if not is_batch:
                out.opened(case)
            frames = loaded.predictions(case, steps, slices, time=time, force=force, memory=memory)
            row: dict[str, Any] = {"times": []}
            if output:
                row["output"] = str(output / f"{names[number]}.{ending}")
            writing = open_series(row["output"], case.ranks) if output else nullcontext()
            with writing as series, unchanging_files():
                for done, frame in enumerate(frames, 1):
                    row["times"].append(frame.time)
                    if series:
                        series.add(frame.as_step())
                    if count > _LONG_ROLLOUT:
                        text = f"frame {done:,} of {count:,}, at time {frame.time}"
                        progress(Progress(text, "predicting", done / count))
                if frame.has_patches or any(value is not None for value in reference.values()):
                    row |= frame.summary(**reference)
            row |= {"outside_range": frame.outside_range, "warnings": frame.warnings}
            if openfoam:
                row["openfoam"] = str(openfoam / names[number] if is_batch else openfoam)
                row["warnings"] = frame.warnings + frame.write_openfoam(row["openfoam"])
            return row

        if csv is None and output and is_batch:
            csv = output / "predictions.csv"
        selection = Selection(cases, ranks, region, decomposed, condition, table)
        rows = for_each_case(selection, time, out, work, csv)
        if is_batch:
            lines = [f"Wrote {len(rows):,} cases to {path}" for path in (output, openfoam) if path]
        else:
            lines = summary_lines(rows[0]) if "forces" in rows[0] else []
            lines += [f"Wrote {rows[0][key]}" for key in ("output", "openfoam") if key in rows[0]]
        if csv:
            lines.append(f"Wrote {csv}")
        if output or openfoam:
            lines.append("Next: open the prediction in ParaView.")
        out.result({"cases": rows, "csv": str(csv)} if csv else {"cases": rows}, *lines)
