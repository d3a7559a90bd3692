"""The `predict` command."""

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


class Format(StrEnum):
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
        from adapters import Case, InputError
        from adapters.files import distinct_names
        from surrogate.cli.cases import Selection, for_each_case
        from surrogate.cli.predictions import write_predictions

        if output is None and openfoam is None and csv is None:
            cause = "say where to write, with -o DIR, --openfoam DIR or --csv FILE"
            raise InputError("predict", cause)
        names = distinct_names(cases) if output or openfoam else []
        loaded, is_batch = surrogate.load(model), len(cases) > 1
        count = loaded.check_options(steps, slices)
        reference = options.reference(patches, density, area)

        def work(number: int, case: Case, progress: Any) -> dict[str, Any]:
            if not is_batch:
                out.opened(case)
            frames = loaded.predictions(
                case, steps=steps, time=time, force=force, slices=slices, memory=memory
            )
            series = output / f"{names[number]}.{ending}" if output else None
            folder = openfoam / names[number] if openfoam and is_batch else openfoam
            return write_predictions(case, frames, count, series, folder, reference, progress)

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
