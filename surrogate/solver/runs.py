"""One run of the case's own solver, and what its log says. Rank-local."""

import re
import shutil
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from adapters.foam.controls import control_dictionary, solver_name
from adapters.ranks import child_environment
from openfoam_io import InputError, Layout


@dataclass(frozen=True)
class Run:
    iterations: int
    seconds: float
    converged: bool
    # The solver's last words, if it stopped with an error.
    failure: str | None


def solver_command(layout: Layout) -> list[str]:
    name = solver_name(control_dictionary(layout))
    solver = shutil.which(name) if "/" not in name else None
    if solver is None:
        cause = f"its solver {name} is not on the PATH; activate OpenFOAM's environment"
        raise InputError(layout.root / "system" / "controlDict", cause)
    if not layout.decomposed:
        return [solver]
    # The solver needs the launcher of its own MPI, which one installed by pip may be hiding.
    launcher = shutil.which("mpirun", path=str(Path(solver).parent)) or _system_launcher()
    if launcher is None:
        raise InputError(layout.root, "is decomposed, but there is no mpirun on the PATH")
    return [launcher, "-np", str(len(layout.partitions)), solver, "-parallel"]


def _system_launcher() -> str | None:
    folders = child_environment().get("PATH", "").split(":")
    outside = [folder for folder in folders if not (Path(folder).parent / "pyvenv.cfg").exists()]
    return shutil.which("mpirun", path=":".join(outside)) or shutil.which("mpirun")


def run_solver(layout: Layout) -> Run:
    log, started = layout.root / "log.solver", time.monotonic()
    with log.open("wb") as stream:
        status = subprocess.run(
            solver_command(layout),
            cwd=layout.root,
            env=child_environment(),
            stdin=subprocess.DEVNULL,
            stdout=stream,
            stderr=subprocess.STDOUT,
        ).returncode
    seconds, text = time.monotonic() - started, log.read_text(errors="replace")
    fatal = text[text.find("FOAM FATAL") :] if "FOAM FATAL" in text else text[-300:]
    return Run(
        iterations=len(re.findall(r"^Time = ", text, re.MULTILINE)),
        seconds=round(seconds, 3),
        converged=status == 0 and "converged in" in text,
        failure=f"status {status}: {' '.join(fatal.split())[:300]}" if status else None,
    )
