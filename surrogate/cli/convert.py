"""The `convert` command."""

from pathlib import Path
from typing import Annotated

from typer import Option

from surrogate.cli import options
from surrogate.cli.job import job
from surrogate.models.wording import counted


def convert(
    case: options.Case,
    output: Annotated[
        Path, Option("--output", "-o", metavar="FILE", help="The .pvd or .vtkhdf file to write.")
    ],
    region: options.Region = None,
    decomposed: options.Decomposed = None,
    as_json: options.Json = False,
) -> None:
    """Write all the times of a case as VTK files for ParaView.

    \b
    Example: mpirun -n 4 foam-surrogate convert run/step -o step.pvd
    """
    with job(as_json, networks=False) as (ranks, out):
        import adapters

        opened = adapters.open_case(case, ranks, region=region, decomposed=decomposed)
        out.opened(opened)
        times = adapters.convert(opened, output, out.progress)
        line = f"Wrote {counted(len(times), 'time')} to {output}. Open it in ParaView."
        out.result({"output": str(output), "times": times}, line)
