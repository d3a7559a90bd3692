"""One run of an OpenFOAM program, and what its log says. Rank-local."""

import re
import shutil
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from adapters.foam.controls import emergency_stops, solver_name
from adapters.launcher import child_environment
from openfoam_io import InputError, Layout
from surrogate.solver.children import Children

# The name of the function object that we add to a copy.
FORCES = "surrogateForces"
_RESIDUAL = re.compile(r"Solving for (\S+), Initial residual = ([-+.\de]+),")


@dataclass(frozen=True)
class Run:
    iterations: int
    seconds: float
    converged: bool
    # The program's last words, if it stopped with an error.
    failure: str | None
    # For each iteration: the first initial residual of each field, and the time by its end.
    residuals: dict[str, list[float]] = field(default_factory=dict, repr=False)
    elapsed: list[float] = field(default_factory=list, repr=False)


def solver_command(layout: Layout) -> list[str]:
    return _command(layout, [solver_name(layout)], layout.decomposed)


def run_solver(layout: Layout, children: Children | None = None) -> Run:
    return run_logged(
        solver_command(layout), layout.root, "log.solver", children, emergency_stops(layout)
    )


def run_program(layout: Layout, words: list[str], parallel: bool) -> Run:
    return run_logged(_command(layout, words, parallel), layout.root, f"log.{words[0]}")


def run_logged(
    command: list[str],
    folder: Path,
    log_name: str,
    children: Children | None = None,
    aborts: Sequence[str] = (),
) -> Run:
    log, started = folder / log_name, time.monotonic()
    status = (children or Children()).run(command, folder, log)
    seconds, text = time.monotonic() - started, log.read_text(errors="replace")
    fatal = text[text.find("FOAM FATAL") :] if "FOAM FATAL" in text else text[-300:]
    steps = re.split(r"^Time = ", text, flags=re.MULTILINE)[1:]
    residuals: dict[str, list[float]] = {}
    for step in steps:
        for name, value in dict(reversed(_RESIDUAL.findall(step))).items():
            residuals.setdefault(name, []).append(float(value))
    clocks = [float(value) for value in re.findall(r"^ExecutionTime = (\S+)", text, re.MULTILINE)]
    aborted = any(f": {name} condition satisfied" in text for name in aborts)
    stopped = "converged in" in text or ("Stopping calculation" in text and not aborted)
    return Run(
        iterations=len(steps),
        seconds=round(seconds, 3),
        converged=status == 0 and stopped,
        failure=f"status {status}: {' '.join(fatal.split())[:300]}" if status else None,
        residuals=residuals,
        elapsed=[round(max(seconds - clocks[-1] + clock, 0), 3) for clock in clocks],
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
