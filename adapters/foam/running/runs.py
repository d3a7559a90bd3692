"""Launching an OpenFOAM program, and reading how it ended. Rank-local."""

import os
import shutil
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from adapters.foam.running.processes import Processes
from openfoam_io import InputError, Layout
from openfoam_io.case.controls import solver_name
from openfoam_io.case.criteria import RunTimeControl, run_time_controls
from openfoam_io.case.logs import Log

LOG = "log.solver"


@dataclass(frozen=True)
class Run:
    """How one run of a program went. `seconds` is its wall time."""

    iterations: int = 0
    seconds: float = 0.0
    # Whether the case's criteria ended it.
    converged: bool = False
    # What went wrong, in words that follow "failed with", if it stopped with an error.
    failure: str | None = None
    # For each iteration: the first initial residual of each field, and the time by its end.
    residuals: dict[str, list[float]] = field(default_factory=dict, repr=False)
    elapsed: list[float] = field(default_factory=list, repr=False)
    # Whether an emergency stop or a time limit of the case ended it.
    aborted: bool = False
    # The outputs that were still moving when a run that had met its criteria was given up.
    unsettled: list[str] = field(default_factory=list)

    def followed_by(self, other: "Run") -> "Run":
        """This run and its continuation as one, which ends as `other` does."""
        return replace(
            other,
            iterations=self.iterations + other.iterations,
            seconds=round(self.seconds + other.seconds, 3),
            residuals={n: r + other.residuals.get(n, []) for n, r in self.residuals.items()},
            elapsed=self.elapsed + [self.seconds + seconds for seconds in other.elapsed],
        )


def solver_command(layout: Layout) -> list[str]:
    """The command line of the case's solver. Raises `InputError` if that is not installed."""
    return program_command(layout, [solver_name(layout)], layout.decomposed)


def run_solver(layout: Layout, processes: Processes | None = None, log_name: str = LOG) -> Run:
    """Run the application that controlDict names, under mpirun if the case is decomposed."""
    command, controls = solver_command(layout), run_time_controls(layout)
    return run_logged(command, layout.root / log_name, processes or Processes(), controls)


def run_logged(
    command: list[str], path: Path, processes: Processes, controls: Sequence[RunTimeControl] = ()
) -> Run:
    """Run any command in the folder of its log, `path`.

    `controls` tell which of the log's stops show convergence.
    """
    started = time.monotonic()
    status = processes.run(command, path.parent, path)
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


def program_command(layout: Layout, words: list[str], parallel: bool) -> list[str]:
    """The command line for a program's name and arguments. Raises `InputError` if it is missing."""
    program = shutil.which(words[0]) if "/" not in words[0] else None
    if program is None:
        cause = f"{words[0]} is not on the PATH; activate OpenFOAM's environment"
        raise InputError(layout.root / "system" / "controlDict", cause)
    if not parallel:
        return [program, *words[1:]]
    if (launcher := mpirun_for(program)) is None:
        cause = "is decomposed, but there is no mpirun on the PATH; activate OpenFOAM's environment"
        raise InputError(layout.root, cause)
    return [launcher, "-np", str(len(layout.partitions)), program, *words[1:], "-parallel"]


def mpirun_for(program: str) -> str | None:
    """The mpirun of the MPI library that this OpenFOAM program was built with.

    conda and Linux distributions install it beside the program. For other builds, OpenFOAM's
    etc/config.sh/mpi exports its prefix as MPI_ARCH_PATH, or else leaves it to the PATH, as
    `runParallel` does. There our own virtual environment comes last: its mpirun is for mpi4py.
    """
    folders = [Path(program).parent]
    if prefix := os.environ.get("MPI_ARCH_PATH"):
        folders.append(Path(prefix, "bin"))
    ours = Path(sys.prefix, "bin").resolve() if sys.prefix != sys.base_prefix else None
    folders += [Path(folder) for folder in os.get_exec_path() if Path(folder).resolve() != ours]
    return shutil.which("mpirun", path=os.pathsep.join(map(str, folders))) or shutil.which("mpirun")
