"""The `demo` command: the main job on bundled cases and models."""

import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path
from typing import Annotated, Any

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
    """Predict two bundled flows on two ranks, and compare them with the solver's results.

    Needs no OpenFOAM. Example: foam-surrogate demo -o demo-output
    """
    from adapters.parallel.launcher import launched_ranks

    if launched_ranks() is None and (launcher := _two_rank_launcher()):
        arguments = ["demo", "--output", str(output), *["--json"] * as_json]
        raise typer.Exit(
            subprocess.call([*launcher, sys.executable, "-m", "surrogate", *arguments])
        )
    with job(as_json) as (ranks, out):
        from adapters import open_case
        from surrogate.workflows.evaluate.report.pictures import draw_comparison

        report: dict[str, Any] = {"ranks": ranks.size}
        lines = [f"Ran on {ranks.size} rank{'s' * (ranks.size > 1)}."]
        for name, show in (("step", _steady), ("wake", _transient)):
            case, model = open_case(DATA / name, ranks), surrogate.load(DATA / f"{name}.model")
            out.progress(f"predicting the {name}, {case.cell_count:,} cells, unseen in training")
            series, picture = output / f"{name}.pvd", output / f"{name}.png"
            title, prediction, errors = show(model, case, series)
            draw_comparison(case, prediction["U"], case.field("U"), picture)
            report[name] = {"errors": errors, "output": str(series), "picture": str(picture)}
            lines.append(f"{title}. Errors against the solver: {percentages(errors)}")
            lines.append(f"  Wrote {picture}, and {series} for ParaView.")
        lines.append("Next, with your own solved cases: foam-surrogate train CASE... -o MODEL")
        out.result(report, *lines)


def _steady(model: Any, case: Any, series: Path) -> tuple[str, Any, dict[str, float]]:
    prediction = model.predict(case)
    prediction.write_vtk(series)
    return "Turbulent flow over a step, by Transolver++", prediction, prediction.errors()


def _transient(model: Any, case: Any, series: Path) -> tuple[str, Any, dict[str, float]]:
    from adapters import open_series

    with open_series(series, case.ranks) as steps:
        # An installer gives the files new dates, which could pass for an edited set-up.
        for frame in model.rollout(case, steps=10, time=case.result_times()[9], force=True):
            steps.add(frame.as_step())
    return "Vortex shedding ten frames ahead, by BCAT", frame, frame.errors()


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
