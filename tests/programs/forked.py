"""Usage: SOCKETS ARGUMENT... Stands in for `python ARGUMENT...`, also under MPICH's mpiexec.

It hands its streams, folder and environment to a fork_server.py, and ends as the command does.
"""

import json
import os
import socket
import sys

sockets, *arguments = sys.argv[1:]
descriptors = [0, 1, 2]
if "PMI_FD" in os.environ:
    descriptors.append(int(os.environ["PMI_FD"]))
request = {
    "arguments": arguments,
    "folder": os.getcwd(),
    "environment": dict(os.environ),
    "descriptors": descriptors,
}
with socket.socket(socket.AF_UNIX) as server:
    server.connect(os.path.join(sockets, os.environ.get("PMI_RANK", "0")))
    socket.send_fds(server, [b"."], descriptors)
    server.sendall(json.dumps(request).encode() + b"\n")
    status = int(server.recv(8))
if status < 0:
    os.kill(os.getpid(), -status)
sys.exit(status)
