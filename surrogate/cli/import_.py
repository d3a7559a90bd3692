"""The `import` command."""

from pathlib import Path
from typing import Annotated

import typer

import surrogate
from surrogate.cli.job import job
from surrogate.cli.options import (
    Json,
    NewModel,
)


def import_weights(
    weights: Annotated[Path, typer.Argument(help="A .safetensors file, or a saved state_dict.")],
    spec: Annotated[Path, typer.Option(help="TOML or JSON: inputs, outputs and their scaling.")],
    output: NewModel,
    as_json: Json = False,
) -> None:
    """Make a model from weights that were trained with the authors' code.

    Example: foam-surrogate import weights.pt --spec spec.toml -o car.model
    """
    with job(as_json) as (ranks, out):
        model = surrogate.import_model(weights, spec)
        ranks.on_root(lambda: model.save(output))
        out.result(
            {"model": str(output), "architecture": model.architecture, "fields": model.fields},
            f"Wrote {output}: {model.architecture} for {', '.join(model.fields)}.",
            f"Next: foam-surrogate predict {output} CASE -o DIR",
        )
