"""The `accelerate` command."""

from typing import Annotated

from typer import Option

import surrogate
from surrogate.cli import options
from surrogate.cli.job import job


def accelerate(
    model: options.Model,
    case: options.Case,
    output: options.Folder,
    until: Annotated[float, Option(metavar="TIME", help="The simulation time to reach.")],
    patches: options.Patches = None,
    density: options.Density = None,
    area: options.Area = None,
    decomposed: options.Decomposed = None,
    condition: options.Condition = None,
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Continue a transient run, with model and solver taking turns.

    It works on a copy of the case. If it is interrupted, the same command resumes it.

    \b
    Example: foam-surrogate accelerate wake.model runs/new -o out --until 300
    """
    with job(as_json) as (ranks, out):
        from surrogate.cli.cases import Selection

        loaded = surrogate.load(model)
        (opened,) = Selection([case], ranks, None, decomposed, condition)
        reference = options.reference(patches, density, area)
        result = surrogate.accelerate(
            loaded, opened, output, until, force=force, progress=out.progress, **reference
        )
        out.warn(result["warnings"], case)
        out.result(
            result,
            f"{result['solved']} frames were solved and {result['predicted']} predicted.",
            f"Wrote the forces to {result['csv']}, and the solved times to {result['case']}.",
            f"Next: open {result['output']} in ParaView.",
        )
