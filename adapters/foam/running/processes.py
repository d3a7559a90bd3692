"""The programs that a command starts, so that it can stop them all at once. Rank-local."""

import os
import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from adapters.parallel import child_environment, launched_ranks
from openfoam_io import ProgressCallback
from openfoam_io.runtime.locks import locked


class Stopped(BaseException):
    """The command is ending, so this run says nothing about its case."""


class Processes:
    """The child processes of one command. Several threads may call `run` at once."""

    def __init__(self) -> None:
        self._locks: tuple[int, ...] = ()
        self._stopping = threading.Event()
        self._running: set[subprocess.Popen] = set()

    @contextmanager
    def working_in(self, folder: Path, progress: ProgressCallback) -> Iterator[None]:
        """Make and lock a folder, waiting for its lock if need be. Stops all programs at the end.

        The programs inherit the lock, so a solver that outlives a killed command still holds it.
        """
        folder.mkdir(parents=True, exist_ok=True)
        waiting = f"waiting for another command, or its solver, to finish in {folder}"
        with locked(folder, lambda: progress(waiting)) as descriptor:
            self._locks = (descriptor,)
            try:
                yield
            finally:
                self.stop()

    def run(self, command: list[str], folder: Path, log: Path) -> int:
        """Run a program in `folder`, with its output in `log`. Returns its exit status."""
        with log.open("wb") as stream:
            child = subprocess.Popen(
                command,
                cwd=folder,
                env=child_environment() | {"PWD": str(folder.absolute())},
                stdin=subprocess.DEVNULL,
                stdout=stream,
                stderr=subprocess.STDOUT,
                pass_fds=self._locks,
            )
        self._running.add(child)
        try:
            _unbind(child.pid)
            self.raise_if_stopped()
            child.wait()
        finally:
            # On SIGTERM mpirun ends its ranks too, which it could not do on SIGKILL.
            child.terminate()
            child.wait()
            self._running.discard(child)
        self.raise_if_stopped()
        return child.returncode

    def raise_if_stopped(self) -> None:
        """Raise `Stopped` once `stop` has been called. Long work in a thread calls this often."""
        if self._stopping.is_set():
            raise Stopped

    def stop(self) -> None:
        """End every program. Each call of `run`, now or later, raises `Stopped`."""
        self._stopping.set()
        for child in list(self._running):
            child.terminate()


def _unbind(process: int) -> None:
    """A launcher may have bound us to one core, which all of a solver's ranks would inherit."""
    if (launched_ranks() or 1) > 1 and hasattr(os, "sched_setaffinity"):
        # The kernel keeps it within the job's cores. A short program may have ended already.
        with suppress(OSError):
            os.sched_setaffinity(process, range(os.cpu_count() or 1))
