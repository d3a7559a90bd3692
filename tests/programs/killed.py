"""A command that dies, with no clean-up, just after its N-th change to a folder's files.

Usage: killed.py FOLDER N RANK COMMAND...
The rank that is to die leaves the file FOLDER.killed.
"""

import os
import random
import signal
import sys

from surrogate.cli.main import app

CHANGES = ("os.rename", "os.remove", "os.mkdir", "os.rmdir", "os.chmod")


def run(folder, moment, rank, *words):
    """With a moment of 0, nothing dies, and each rank counts its changes in FOLDER.RANK.count."""
    changes, this_rank = 0, os.environ.get("PMI_RANK", "0")

    def watch(event, arguments):
        nonlocal changes
        writes = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
        if (writes or event in CHANGES) and str(arguments[0]).startswith(folder + os.sep):
            changes += 1
            if changes == int(moment) and this_rank == rank:
                open(f"{folder}.killed", "w").close()
                # By default this signal ends a process as SIGKILL does.
                signal.setitimer(signal.ITIMER_REAL, 10 ** random.Random(moment).uniform(-6, -3.5))

    sys.addaudithook(watch)
    try:
        app(list(words))
    finally:
        # The command may end before the timer does.
        while signal.getitimer(signal.ITIMER_REAL)[0]:
            pass
        if not int(moment):
            with open(f"{folder}.{this_rank}.count", "w") as stream:
                stream.write(str(changes))


run(*sys.argv[1:])
