"""The `warm-start` command."""

import shlex
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import surrogate
from surrogate.cli import options
from surrogate.cli.job import job
from surrogate.cli.output import imbalance_line
from surrogate.models.wording import counted

_PATHS = "A model file and an OpenFOAM case. With --undo or --status, the case is enough."
_STATUS = "Only say whether the solver would still start from the prediction."


def warm_start(
    paths: Annotated[list[Path], Argument(metavar="MODEL CASE", help=_PATHS)],
    undo: Annotated[bool, Option("--undo", help="Restore the case's original files.")] = False,
    status: Annotated[bool, Option("--status", help=_STATUS)] = False,
    steps: options.Steps = None,
    region: options.Region = None,
    decomposed: options.Decomposed = None,
    condition: options.Condition = None,
    table: options.Table = None,
    force: options.Force = False,
    memory: options.Memory = None,
    as_json: options.Json = False,
) -> None:
    """Write a prediction into a case, for the solver to start from.

    The files that it replaces are backed up. Afterwards, run the solver as usual.

    \b
    Example: foam-surrogate warm-start step.model run/new && simpleFoam -case run/new
    """
    with job(as_json, networks=not (undo or status)) as (ranks, out):
        from adapters import InputError, undo_warm_start, warm_start_status
        from surrogate.cli.cases import Selection

        if len(paths) not in ((1, 2) if undo or status else (2,)) or (undo and status):
            cause = "give MODEL CASE, or CASE with one of --undo and --status"
            raise InputError("warm-start", cause)
        case = paths[-1]
        if status:
            state = ranks.on_root(lambda: warm_start_status(case))
            return out.result(asdict(state), f"{case}: {state.message}")
        if undo:
            undone = ranks.on_root(lambda: undo_warm_start(case))
            out.warn(undone.warnings, case)
            files = counted(len(undone.restored), "file")
            return out.result(asdict(undone), f"Restored {files} of {case}.")

        (conditions,) = Selection([case], ranks, assignments=condition, table=table).conditions
        values: dict[str, Any] = {"region": region, "steps": steps, "memory": memory}
        prediction = surrogate.load(paths[0]).start_prediction(
            case, ranks, decomposed=decomposed, conditions=conditions, force=force, **values
        )
        out.opened(prediction.case)
        # Before the write, which makes the files that hold the boundary conditions slow to read.
        imbalance = prediction.mass_imbalance() if prediction.has_patches else None
        start = prediction.warm_start()
        out.warn(warnings := [*prediction.warnings, *start.warnings], case)
        if any(warning.code == "script-overwrites" for warning in start.warnings):
            values["conditions"] = table.absolute() if table else None
            flags = {"force": force, "decomposed": decomposed, "reconstructed": decomposed is False}
            line = _line_for_script(paths[0], values, flags, condition or [])
            out.progress(f"put this line into the script, just before the solver:\n    {line}")
        document = asdict(start)
        document.update(backup=str(start.backup), warnings=warnings)
        document["outside_range"] = prediction.outside_range
        if imbalance:
            document["mass_imbalance"] = imbalance
            out.progress(imbalance_line(imbalance))
        removed = f" and removed {', '.join(start.removed)}" if start.removed else ""
        return out.result(
            document,
            f"Wrote {', '.join(start.fields)} into time {start.time}{removed}.",
            f"Any files that it replaced are in {start.backup}; --undo restores them.",
            f"Next, in {prediction.case.path}: {start.solver_command}",
        )


def _line_for_script(model: Path, values: dict, flags: dict, assignments: list[str]) -> str:
    """The same command, for a script that runs in the case's folder."""
    words = ["foam-surrogate", "warm-start", str(model.absolute()), "."]
    words += [f"--{name}={value}" for name, value in values.items() if value is not None]
    words += [f"--{name}" for name, is_set in flags.items() if is_set]
    words += [f"--condition={assignment}" for assignment in assignments]
    return shlex.join(words)
