"""The `train` command."""

from pathlib import Path
from typing import Annotated

from typer import Option

import surrogate
from surrogate.cli import options
from surrogate.cli.job import STARTED, job
from surrogate.models.wording import counted, percentages

_ARCHITECTURE = (
    "transolver++ (the default for steady cases), transolver, interpolation (for steady cases on"
    " one mesh), or bcat (for transient)."
)
_SIZE = "auto, to suit the data, time and device; small, for a CPU; or published, as in its paper."
_MINUTES = "The limit on wall time, reading included. Default: 10, or no limit with --steps."
_STEPS = "Stop after this many training steps. Without --minutes, the run can be repeated exactly."
_BASE = "Fine-tune a copy of this model, instead of starting from random weights."
_FIELDS = "The fields to learn. Default: all that the solver solves for."
_SURFACE = "Learn the pressure, shear stress and heat flux on the walls, to predict them on an STL."
_PATCHES = "The walls for --surface: names, groups or patterns. Default: those of the body."
_INPUTS = "Fields to take as inputs, such as a permeability. OpenFOAM cases need none named."
_TIME = "The time to learn from, or the last such time of a transient case. Default: the latest."
_SEED = "The seed of the random numbers. Another one gives a slightly different model."


def train(
    cases: options.Cases,
    output: options.NewModel,
    architecture: Annotated[str | None, Option(metavar="NAME", help=_ARCHITECTURE)] = None,
    size: Annotated[str, Option(metavar="NAME", help=_SIZE)] = "auto",
    minutes: Annotated[float | None, Option(metavar="N", help=_MINUTES)] = None,
    steps: Annotated[int | None, Option(min=1, metavar="N", help=_STEPS)] = None,
    base: Annotated[Path | None, Option("--from", metavar="MODEL", help=_BASE)] = None,
    fields: Annotated[str | None, Option(metavar="U,p", help=_FIELDS)] = None,
    surface: Annotated[bool, Option("--surface", help=_SURFACE)] = False,
    patches: Annotated[str | None, Option(metavar="A,B", help=_PATCHES)] = None,
    inputs: Annotated[str | None, Option(metavar="K,sdf", help=_INPUTS)] = None,
    time: Annotated[str | None, Option(metavar="T", help=_TIME)] = None,
    region: options.Region = None,
    decomposed: options.Decomposed = None,
    condition: options.Condition = None,
    table: options.Table = None,
    seed: Annotated[int, Option(metavar="N", help=_SEED)] = 0,
    as_json: options.Json = False,
) -> None:
    """Train a model on solved cases.

    Nothing needs configuring. If it is interrupted, the same command resumes it.

    \b
    Example: mpirun -n 2 foam-surrogate train runs/step* -o step.model --minutes 10
    """
    with job(as_json) as (ranks, out):
        from surrogate.cli.cases import Selection
        from surrogate.inputs.location import SURFACE
        from surrogate.inputs.training_range import first_few
        from surrogate.models.model_file import check_destination

        ranks.on_root(lambda: check_destination(output))
        checkpoint = output.with_name(f"{output.name}.checkpoint")
        model = surrogate.train(
            cases,
            ranks,
            minutes=minutes,
            steps=steps,
            architecture=architecture,
            size=size,
            fields=options.listed(fields),
            surface=surface,
            patches=options.listed(patches),
            inputs=options.listed(inputs),
            time=time,
            region=region,
            decomposed=decomposed,
            conditions=Selection(cases, ranks, assignments=condition, table=table).conditions,
            base=surrogate.load(base) if base else None,
            checkpoint=checkpoint,
            seed=seed,
            started=STARTED,
            progress=out.progress,
        )
        ranks.on_root(lambda: model.save(output))
        ranks.on_root(lambda: checkpoint.unlink(missing_ok=True))
        record = model.training
        work = counted(len(record["cases"]), "case")
        if record["steps"]:
            work = f"{counted(record['steps'], 'step')} on {work}"
        lines = [f"Wrote {output}: {work}."]
        if averaged := record["averaged"]:
            lines.append(f"The run's mean was the result of {first_few(averaged, 8, ', ')}.")
        if errors := record["validation_errors"]:
            held_back = counted(len(record["held_back"]), "case")
            lines.append(f"Errors on {held_back} held back from training: {percentages(errors)}")
        is_surface = model.location.kind == SURFACE
        use = "SHAPE.stl -o DIR" if is_surface else "CASE -o DIR, or warm-start"
        lines.append(f"Next: foam-surrogate predict {output} {use}")
        about = {"model": str(output), "architecture": model.architecture, "fields": model.fields}
        out.result(about | record, *lines)
