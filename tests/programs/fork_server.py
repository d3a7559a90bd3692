"""Usage: SOCKET. Runs what forked.py asks for, in copies of a Python with the libraries loaded.

Importing torch takes longer than most commands. This project's own modules are not loaded here,
so each command still imports them in its own order. The server ends when its input closes.
"""

import fcntl
import gc
import importlib
import json
import os
import runpy
import select
import signal
import socket
import sys
import threading
from contextlib import suppress

LIBRARIES = [
    "h5py",
    "numba",
    "numba.core.runtime",
    "numba.np.arrayobj",
    "pyvista",
    "safetensors.torch",
    "scipy.linalg",
    "scipy.sparse.linalg",
    "scipy.spatial",
    "scipy.special",
    "scipy.stats",
    "torch",
    "typer",
]


def serve(address):
    """Returns, in a new process, the request that it is to run."""
    server = socket.socket(socket.AF_UNIX)
    server.bind(address)
    server.listen()
    print("listening", flush=True)
    for name in LIBRARIES:
        importlib.import_module(name)
    gc.freeze()
    signal.signal(signal.SIGCHLD, reap)
    while sys.stdin not in select.select([server, sys.stdin], [], [])[0]:
        with server.accept()[0] as client:
            if os.fork() == 0:
                server.close()
                return start(client, address)
    os._exit(0)


def reap(*_):
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass


def start(client, address):
    """Returns in the command's process. Its parent stays behind to report how it ended."""
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    descriptors = socket.recv_fds(client, 1, 16)[1]
    with client.makefile() as stream:
        request = json.loads(stream.readline())
    # Held while the command lives, for `forks.wait_for_commands`.
    running = os.open(os.path.dirname(address), os.O_RDONLY)
    fcntl.flock(running, fcntl.LOCK_SH)
    if command := os.fork():
        threading.Thread(target=kill_with_client, args=(client, command), daemon=True).start()
        status = os.waitstatus_to_exitcode(os.waitpid(command, 0)[1])
        try:
            client.sendall(str(status).encode())
        finally:
            os._exit(0)
    client.close()
    os.close(running)
    # Out of the way first, since one may have the number that another is to get.
    moved = [fcntl.fcntl(descriptor, fcntl.F_DUPFD, 200) for descriptor in descriptors]
    for descriptor in descriptors:
        os.close(descriptor)
    for descriptor, number in zip(moved, request["descriptors"], strict=True):
        os.dup2(descriptor, number)
        os.close(descriptor)
    return request


def kill_with_client(client, command):
    client.recv(1)
    with suppress(ProcessLookupError):
        os.kill(command, signal.SIGKILL)


def run(request):
    """As `python` would, given a script, or -m and a module, or -c and code."""
    os.chdir(request["folder"])
    os.environ.clear()
    os.environ.update(request["environment"])
    first, *rest = request["arguments"]
    sys.path[0] = os.getcwd() if first in ("-c", "-m") else os.path.dirname(first)
    if first == "-c":
        sys.argv = [first, *rest[1:]]
        exec(rest[0], {"__name__": "__main__"})
    elif first == "-m":
        sys.argv = rest
        runpy.run_module(rest[0], run_name="__main__", alter_sys=True)
    else:
        sys.argv = [first, *rest]
        runpy.run_path(first, run_name="__main__")


run(serve(sys.argv[1]))
