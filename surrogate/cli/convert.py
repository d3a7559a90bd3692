"""The `convert` command."""

from pathlib import Path
from typing import Annotated

import typer

from surrogate.cli.job import job
from surrogate.cli.options import (
    Decomposed,
    Json,
    OneCase,
    Region,
    Selection,
)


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
