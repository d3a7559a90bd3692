"""The `demo` command: the main job on a bundled case and model."""

import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path
from typing import Annotated

import typer

import surrogate
from surrogate.cli.job import job
from surrogate.cli.options import Json
from surrogate.cli.output import percentages

DATA = Path(surrogate.__file__).parent / "demo_data"
_COUNT_RANKS = "from mpi4py import MPI; raise SystemExit(MPI.COMM_WORLD.Get_size() != 2)"


def demo(
    output: Annotated[Path, typer.Option("--output", "-o", help="The folder to write to.")] = Path(
        "demo-output"
    ),
    as_json: Json = False,
) -> None:
    """Predict a bundled turbulent flow on two ranks, and compare it with the solver's result.

    Needs no OpenFOAM. Example: foam-surrogate demo -o demo-output
    """
    from adapters.ranks import launched_ranks

    if launched_ranks() is None and (launcher := _two_rank_launcher()):
        arguments = ["demo", "--output", str(output), *["--json"] * as_json]
        raise typer.Exit(
            subprocess.call([*launcher, sys.executable, "-m", "surrogate", *arguments])
        )
    with job(as_json) as (ranks, out):
        from adapters import open_case
        from surrogate.pictures import draw_comparison

        case = open_case(DATA / "step", ranks)
        out.progress(f"predicting a backward-facing step of {case.cell_count:,} cells")
        prediction = surrogate.load(DATA / "step.model").predict(case)
        series, picture = output / "step.pvd", output / "step.png"
        prediction.write_vtk(series)
        draw_comparison(case, prediction["U"], case.field("U"), picture)
        errors = prediction.errors()
        out.result(
            {"ranks": ranks.size, "errors": errors, "output": str(series), "picture": str(picture)},
            f"Predicted an unseen case on {ranks.size} rank{'s' * (ranks.size > 1)}.",
            f"Errors against simpleFoam: {percentages(errors)}",
            f"Wrote {picture}, and {series} for ParaView.",
        )


def _two_rank_launcher() -> list[str] | None:
    """A launcher that is seen to start two ranks which know of each other."""
    found = (shutil.which("mpiexec", path=sysconfig.get_path("scripts")), shutil.which("mpiexec"))
    for launcher in dict.fromkeys(filter(None, found)):
        command = [launcher, "-n", "2"]
        try:
            probe = [*command, sys.executable, "-c", _COUNT_RANKS]
            subprocess.run(
                probe, stdin=subprocess.DEVNULL, capture_output=True, timeout=30, check=True
            )
        except (OSError, subprocess.SubprocessError):
            continue
        return command
    return None
