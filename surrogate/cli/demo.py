"""The `demo` command: the main job on bundled cases and models."""

import subprocess
import sys
from pathlib import Path
from typing import Any

import typer

import surrogate
from surrogate.cli import options
from surrogate.cli.job import job
from surrogate.models.wording import counted, percentages

_DATA = Path(surrogate.__file__).parent / "demo_data"
_TITLES = {
    "step": "Turbulent flow over a step, by Transolver++",
    "wake": "Vortex shedding ten frames ahead, by BCAT",
}


def demo(output: options.Folder = Path("demo-output"), as_json: options.Json = False) -> None:
    """Predict two bundled flows, and compare with the solver.

    It needs no OpenFOAM. Where the mpich wheel is installed, it starts itself on two ranks.
    Otherwise it runs on one, unless you start it with your own mpirun.

    \b
    Example: foam-surrogate demo -o demo-output
    """
    from adapters.parallel import launch, wheel_mpiexec

    if launch() is None and (mpiexec := wheel_mpiexec()):
        command = [mpiexec, "-n", "2", sys.executable, "-m", "surrogate", "demo", "-o", str(output)]
        raise typer.Exit(subprocess.call([*command, "--json"] if as_json else command))
    with job(as_json) as (ranks, out):
        from adapters import open_case, open_series
        from surrogate.workflows.evaluate.report.pictures import draw_comparison

        report: dict[str, Any] = {"ranks": ranks.size}
        lines = [f"Ran on {counted(ranks.size, 'rank')}."]
        for name, title in _TITLES.items():
            case, model = open_case(_DATA / name, ranks), surrogate.load(_DATA / f"{name}.model")
            out.progress(f"predicting the {name}, {case.cell_count:,} cells, unseen in training")
            series, picture = output / f"{name}.pvd", output / f"{name}.png"
            # The rollout needs force: an installer's new file dates look like an edited set-up.
            time, force = (case.result_times()[9], True) if name == "wake" else (None, False)
            with open_series(series, ranks) as steps:
                for prediction in model.predictions(case, time=time, force=force):
                    steps.add(prediction.as_step())
            errors = prediction.errors()
            draw_comparison(case, prediction["U"], case.field("U"), picture)
            report[name] = {"errors": errors, "output": str(series), "picture": str(picture)}
            lines.append(f"{title}. Errors against the solver: {percentages(errors)}")
            lines.append(f"  Wrote {picture}, and {series} for ParaView.")
        lines.append("Next, with your own solved cases: foam-surrogate train CASE... -o MODEL")
        out.result(report, *lines)
