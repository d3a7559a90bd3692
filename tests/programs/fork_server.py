"""Usage: SOCKET. Runs what forked.py asks for, in copies of a Python with the libraries loaded.

Importing torch takes longer than most commands do. The server ends when its input closes.
"""

import atexit
import ctypes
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
import traceback
from contextlib import suppress

import typer

# Without surrogate.cli, which takes the moment of its import for the start of the command.
LIBRARIES = (
    *("h5py", "numba.cpython.unicode", "numba.np.arraymath", "pyvista", "scipy.stats"),
    *("surrogate.api.loading", "surrogate.api.training", "surrogate.steady.model"),
)


def serve(address):
    """Returns, in a new process, the request that it is to run."""
    server = socket.socket(socket.AF_UNIX)
    server.bind(address)
    server.listen()
    print("listening", flush=True)
    for name in LIBRARIES:
        importlib.import_module(name)
    # Typer imports much more once it has an option to parse.
    (app := typer.Typer()).command()(take_an_option)
    app([], standalone_mode=False)
    gc.freeze()
    signal.signal(signal.SIGCHLD, reap)
    while sys.stdin not in select.select([server, sys.stdin], [], [])[0]:
        with server.accept()[0] as client:
            if os.fork() == 0:
                server.close()
                return start(client, address)
    os._exit(0)


def take_an_option(count: int = 1):
    pass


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


def exit_status(request):
    try:
        run(request)
    except SystemExit as stop:
        if stop.code is None or isinstance(stop.code, int):
            return stop.code or 0
        print(stop.code, file=sys.stderr)
        return 1
    except BaseException:
        traceback.print_exc()
        return 1
    return 0


def leave(status):
    """As Python does, but without taking torch's modules apart, which takes 0.2 s."""
    atexit._run_exitfuncs()
    sys.stdout.flush()
    sys.stderr.flush()
    mpi = sys.modules.get("mpi4py.MPI")
    if mpi is None:
        os._exit(status)
    if mpi.Is_initialized() and not mpi.Is_finalized():
        mpi.Finalize()
    # MPICH signs off from its launcher in an exit handler of C, which os._exit would skip.
    ctypes.PyDLL(None).exit(status)


leave(exit_status(serve(sys.argv[1])))
