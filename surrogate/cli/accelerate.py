"""The `accelerate` command."""

from typing import Annotated

import typer

import surrogate
from surrogate.cli.job import job
from surrogate.cli.options import (
    Area,
    Condition,
    Decomposed,
    Density,
    Folder,
    Force,
    Json,
    Model,
    OneCase,
    Patches,
    Selection,
    listed,
)


def accelerate(
    model: Model,
    case: OneCase,
    output: Folder,
    until: Annotated[float, typer.Option(metavar="T", help="The time to reach.")],
    patches: Patches = None,
    density: Density = None,
    area: Area = None,
    decomposed: Decomposed = None,
    condition: Condition = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Continue a copy of a transient case, by turns of BCAT and the solver. It resumes if killed.

    Example: foam-surrogate accelerate wake.model runs/new -o out --until 300
    """
    with job(as_json) as (ranks, out):
        loaded = surrogate.load(model)
        (opened,) = Selection([case], None, decomposed, condition).open(ranks)
        reference = {"patches": listed(patches), "density": density, "area": area}
        found = surrogate.accelerate(
            loaded, opened, output, until, force=force, progress=out.progress, **reference
        )
        out.warn(found["warnings"], case)
        out.result(
            found,
            f"{found['solved']} frames were solved and {found['predicted']} predicted.",
            f"Wrote {found['csv']}, with the forces, and the case {found['case']}.",
            f"Next: open {found['output']} in ParaView.",
        )
