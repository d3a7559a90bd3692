"""One run of an OpenFOAM program. Rank-local."""

import shutil
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from adapters.foam.running.children import Children
from adapters.foam.running.overrides import continuing
from adapters.parallel.launcher import child_environment
from openfoam_io import InputError, Layout
from openfoam_io.case.controls import solver_name
from openfoam_io.case.criteria import RunTimeControl, run_time_controls
from openfoam_io.case.logs import Log

# The name of the function object that we add to a copy.
FORCES = "surrogateForces"
_LOG = "log.solver"


@dataclass(frozen=True)
class Run:
    iterations: int
    seconds: float
    converged: bool
    # What went wrong, if the program stopped with an error.
    failure: str | None
    # For each iteration: the first initial residual of each field, and the time by its end.
    residuals: dict[str, list[float]] = field(default_factory=dict, repr=False)
    elapsed: list[float] = field(default_factory=list, repr=False)
    # Whether an emergency stop or a time limit of the case ended it.
    aborted: bool = False
    # The outputs that were still moving when a run that had met its criteria was given up.
    unsettled: list[str] = field(default_factory=list)

    def followed_by(self, other: "Run") -> "Run":
        return replace(
            other,
            iterations=self.iterations + other.iterations,
            seconds=round(self.seconds + other.seconds, 3),
            residuals={n: r + other.residuals.get(n, []) for n, r in self.residuals.items()},
            elapsed=self.elapsed + [self.seconds + seconds for seconds in other.elapsed],
        )


def solver_command(layout: Layout) -> list[str]:
    return _command(layout, [solver_name(layout)], layout.decomposed)


def run_solver(layout: Layout, children: Children | None = None, log_name: str = _LOG) -> Run:
    controls = run_time_controls(layout)
    return run_logged(solver_command(layout), layout.root, log_name, children, controls)


def continue_solver(
    layout: Layout, iterations: int, write_every: int, children: Children | None = None
) -> Run:
    """More iterations from the latest time, whatever the criteria say. They join the same log."""
    part = layout.root / f"{_LOG}.continued"
    with continuing(layout, iterations, write_every):
        run = run_solver(layout, children, part.name)
    with (layout.root / _LOG).open("ab") as log:
        log.write(part.read_bytes())
    part.unlink()
    return run


def run_program(layout: Layout, words: list[str], parallel: bool) -> Run:
    return run_logged(_command(layout, words, parallel), layout.root, f"log.{words[0]}")


def run_logged(
    command: list[str],
    folder: Path,
    log_name: str,
    children: Children | None = None,
    controls: Sequence[RunTimeControl] = (),
) -> Run:
    path, started = folder / log_name, time.monotonic()
    status = (children or Children()).run(command, folder, path)
    seconds, log = time.monotonic() - started, Log(path.read_text(errors="replace"))
    failure, clocks = log.failure(status), log.execution_times()
    converged = not failure and log.is_converged(controls)
    return Run(
        iterations=len(log.steps),
        seconds=round(seconds, 3),
        converged=converged,
        failure=failure,
        residuals=log.residuals,
        elapsed=[round(max(seconds - clocks[-1] + clock, 0), 3) for clock in clocks],
        aborted=log.is_stopped() and not converged,
    )


def _command(layout: Layout, words: list[str], parallel: bool) -> list[str]:
    program = shutil.which(words[0]) if "/" not in words[0] else None
    if program is None:
        cause = f"{words[0]} is not on the PATH; activate OpenFOAM's environment"
        raise InputError(layout.root / "system" / "controlDict", cause)
    if not parallel:
        return [program, *words[1:]]
    # OpenFOAM needs the launcher of its own MPI, which one installed by pip may be hiding.
    launcher = shutil.which("mpirun", path=str(Path(program).parent)) or _system_launcher()
    if launcher is None:
        raise InputError(layout.root, "is decomposed, but there is no mpirun on the PATH")
    return [launcher, "-np", str(len(layout.partitions)), program, *words[1:], "-parallel"]


def _system_launcher() -> str | None:
    folders = child_environment().get("PATH", "").split(":")
    outside = [folder for folder in folders if not (Path(folder).parent / "pyvenv.cfg").exists()]
    return shutil.which("mpirun", path=":".join(outside)) or shutil.which("mpirun")
