"""Starting Python without waiting for torch to be imported again, by programs/fork_server.py."""

import atexit
import fcntl
import functools
import os
import subprocess
import sys
import tempfile
from pathlib import Path

PROGRAMS = Path(__file__).parent / "programs"
_SOCKETS = tempfile.TemporaryDirectory()
# As it was before any test changed it.
_ENVIRONMENT = dict(os.environ)


def forked_python(ranks=1):
    """The words of a command that stands in for `python` on this many ranks."""
    for rank in range(ranks):
        _start_server(rank)
    return [sys.executable, "-I", "-S", str(PROGRAMS / "forked.py"), _SOCKETS.name]


def wait_for_commands():
    """A launcher that kills its ranks may return a moment before the last of them is gone."""
    descriptor = os.open(_SOCKETS.name, os.O_RDONLY)
    fcntl.flock(descriptor, fcntl.LOCK_EX)
    os.close(descriptor)


@functools.cache
def _start_server(rank):
    """One for each rank, so that ranks differ in their hash seeds as they do in a real job."""
    command = [sys.executable, PROGRAMS / "fork_server.py", Path(_SOCKETS.name, str(rank))]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    server = subprocess.Popen(command, env=_ENVIRONMENT, **pipes)
    atexit.register(server.communicate)
    assert server.stdout.readline(), "the fork server did not start"
