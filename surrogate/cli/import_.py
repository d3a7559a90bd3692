"""The `import` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import surrogate
from surrogate.cli import options
from surrogate.cli.job import job

_SPEC = "A TOML or JSON file that names the network's inputs and outputs, and their scaling."


def import_weights(
    weights: Annotated[Path, Argument(help="A .safetensors file, or a state_dict saved by torch.")],
    spec: Annotated[Path, Option(metavar="FILE", help=_SPEC)],
    output: options.NewModel,
    as_json: options.Json = False,
) -> None:
    """Make a model from weights that were trained elsewhere.

    They must come from the published code of Transolver, Transolver++ or BCAT.

    \b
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
