"""A command that dies, with no clean-up, just after its N-th change to a folder's files.

Usage: killed.py FOLDER N RANK COMMAND...
"""

import os
import random
import signal
import sys

from surrogate.cli.main import app

CHANGES = ("os.rename", "os.remove", "os.mkdir", "os.rmdir", "os.chmod")


def run(folder, moment, rank, *words):
    """With a moment of 0, nothing dies, and the count of changes goes to FOLDER.count."""
    changes, is_chosen = 0, os.environ.get("PMI_RANK", "0") == str(rank)

    def watch(event, arguments):
        nonlocal changes
        writes = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
        if (writes or event in CHANGES) and str(arguments[0]).startswith(str(folder)):
            changes += 1
            if changes == int(moment) and is_chosen:
                # By default this signal ends a process as SIGKILL does.
                signal.setitimer(signal.ITIMER_REAL, 10 ** random.Random(moment).uniform(-6, -3.5))

    sys.addaudithook(watch)
    try:
        app(list(map(str, words)))
    finally:
        if is_chosen and not int(moment):
            with open(f"{folder}.count", "w") as stream:
                stream.write(str(changes))


if __name__ == "__main__":
    run(*sys.argv[1:])
