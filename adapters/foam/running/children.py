"""The programs that a command starts, and the folder that they work in. Rank-local."""

import os
import subprocess
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from adapters.parallel.launcher import child_environment, launched_ranks
from openfoam_io.runtime.locks import locked


class Stopped(BaseException):
    """The command is ending, so this run says nothing about its case."""


class Children:
    """Several threads may `run`. Each program inherits the descriptors `locks`."""

    def __init__(self, locks: tuple[int, ...] = ()) -> None:
        self.locks, self.stopping = locks, threading.Event()
        self._running: set[subprocess.Popen] = set()

    def run(self, command: list[str], folder: Path, log: Path) -> int:
        with log.open("wb") as stream:
            child = subprocess.Popen(
                command,
                cwd=folder,
                env=child_environment() | {"PWD": str(folder.absolute())},
                stdin=subprocess.DEVNULL,
                stdout=stream,
                stderr=subprocess.STDOUT,
                pass_fds=self.locks,
            )
        self._running.add(child)
        try:
            _unbind(child.pid)
            self.check()
            child.wait()
        finally:
            # Asked and not killed, a launcher takes its ranks along.
            child.terminate()
            child.wait()
            self._running.discard(child)
        self.check()
        return child.returncode

    def check(self) -> None:
        if self.stopping.is_set():
            raise Stopped

    def stop(self) -> None:
        self.stopping.set()
        for child in list(self._running):
            child.terminate()


def _unbind(process: int) -> None:
    """A launcher may have bound us to one core, which all of a solver's ranks would inherit."""
    if (launched_ranks() or 1) > 1 and hasattr(os, "sched_setaffinity"):
        # The kernel keeps it within the job's cores. A short program may have ended already.
        with suppress(OSError):
            os.sched_setaffinity(process, range(os.cpu_count() or 1))


@contextmanager
def working_in(folder: Path, progress: Callable[[str], None]) -> Iterator[Children]:
    """Lock a folder. Solvers that outlive a killed command keep the lock until they end."""
    folder.mkdir(parents=True, exist_ok=True)
    waiting = f"waiting for another command, or its solver, to finish in {folder}"
    with locked(folder, lambda: progress(waiting)) as descriptor:
        children = Children((descriptor,))
        try:
            yield children
        finally:
            children.stop()
