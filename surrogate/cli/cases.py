"""The commands that need no network: `info` and `convert`."""

from pathlib import Path
from typing import Annotated

import typer

from surrogate.cli.job import job
from surrogate.cli.options import Decomposed, Json, OneCase, Region, Selection
from surrogate.cli.output import table


def info(
    case: OneCase, region: Region = None, decomposed: Decomposed = None, as_json: Json = False
) -> None:
    """Describe a case: its cells, patches, times and fields.

    Example: foam-surrogate info run/step --json
    """
    with job(as_json) as (ranks, out):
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
    with job(as_json) as (ranks, out):
        import adapters

        (opened,) = Selection([case], region, decomposed).open(ranks)
        out.progress(f"opened {opened.description} of {opened.path}")
        times = adapters.convert(opened, output, out.progress)
        document = {"output": str(output), "times": times}
        out.result(document, f"Wrote {len(times)} times to {output}. Open it in ParaView.")
