"""The `warm-start` command."""

import shlex
import sys
from collections import deque
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

import surrogate
from surrogate.cli.batch import imbalance_line
from surrogate.cli.job import job
from surrogate.cli.options import (
    Condition,
    Decomposed,
    Force,
    Json,
    Memory,
    Region,
    Selection,
    Steps,
    Table,
    steps_for,
)


def warm_start(
    paths: Annotated[
        list[Path],
        typer.Argument(metavar="MODEL CASE", help="With --undo and --status, CASE is enough."),
    ],
    undo: Annotated[bool, typer.Option("--undo", help="Restore the original files.")] = False,
    status: Annotated[
        bool, typer.Option("--status", help="Say whether the prediction is still in place.")
    ] = False,
    steps: Steps = None,
    region: Region = None,
    decomposed: Decomposed = None,
    condition: Condition = None,
    table: Table = None,
    force: Force = False,
    memory: Memory = None,
    as_json: Json = False,
) -> None:
    """Write the prediction where the solver will start from. Then run the solver as usual.

    Example: foam-surrogate warm-start step.model run/new && simpleFoam -case run/new
    """
    with job(as_json, networks=not (undo or status)) as (ranks, out):
        from adapters import InputError, undo_warm_start, warm_start_status
        from adapters.foam.warm_start.start_time import writable_start_time
        from adapters.foam.writing.transaction import recover
        from openfoam_io.case.layout import Layout, case_folder

        if len(paths) not in ((1, 2) if undo or status else (2,)) or (undo and status):
            raise InputError(
                "warm-start", "give MODEL CASE, or CASE with one of --undo and --status"
            )
        case = paths[-1]
        if status:
            found = ranks.on_root(lambda: warm_start_status(case))
            return out.result(asdict(found), f"{case}: {found.message}")
        if undo:
            undone = ranks.on_root(lambda: undo_warm_start(case))
            out.warn(undone.warnings, case)
            return out.result(asdict(undone), f"Restored {len(undone.restored)} files of {case}.")

        model = surrogate.load(paths[0])
        count = steps_for(model, steps)
        selection = Selection([case], region, decomposed, condition, table)
        if isinstance(model, surrogate.TransientModel):
            (opened,) = selection.open(ranks)
            (prediction,) = deque(model.rollout(opened, count, force=force), maxlen=1)
        else:
            ranks.on_root(lambda: recover(case_folder(case)))
            time = ranks.on_root(lambda: writable_start_time(Layout(case, region, decomposed)))
            (opened,) = selection.open(ranks, time)
            prediction = model.predict(opened, time, force, memory=memory).smoothed()
        out.progress(f"{opened.path}: {opened.cell_count:,} cells in {opened.description}")
        start = prediction.warm_start()
        out.warn(warnings := [*prediction.warnings, *start.warnings], case)
        if any("Allrun" in warning for warning in start.warnings):
            given = sys.argv[sys.argv.index("warm-start") + 1 :]
            places = {case: ".", paths[0]: str(paths[0].absolute())}
            if table:
                places[table] = str(table.absolute())
            line = shlex.join(places.get(Path(word), word) for word in given)
            out.progress(
                f"put this line just before the solver:\n    foam-surrogate warm-start {line}"
            )
        removed = f" and removed {', '.join(start.removed)}" if start.removed else ""
        trust: dict = {"outside_range": prediction.outside_range, "warnings": warnings}
        if prediction.has_patches:
            trust["mass_imbalance"] = prediction.mass_imbalance()
            out.progress(imbalance_line(trust["mass_imbalance"]))
        return out.result(
            asdict(start) | {"backup": str(start.backup)} | trust,
            f"Wrote {', '.join(start.fields)} into time {start.time}{removed}.",
            f"{start.backup} holds the record and any originals; --undo goes back.",
            f"Next, in {opened.path}: {start.solver_command}",
        )
