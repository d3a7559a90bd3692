"""Running one piece of work in a fresh process, and reporting its time and memory."""

import json
import os
import resource
import subprocess
import sys
import sysconfig
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

CORES = len(os.sched_getaffinity(0))


@dataclass(frozen=True)
class Timing:
    seconds: float
    # Of the largest process.
    gigabytes: float


def whole_process(
    *words: object, ranks: int = 1, threads: int = CORES, cwd: object = None
) -> Timing:
    """A process that calls `report` gives its own time, which leaves out its start-up."""
    launcher = [Path(sysconfig.get_path("scripts"), "mpiexec"), "-n", ranks] if ranks > 1 else []
    environment = os.environ | {"OMP_NUM_THREADS": str(max(1, threads // ranks))}
    command = list(map(str, (sys.executable, __file__, *launcher, *words)))
    done = subprocess.run(command, capture_output=True, text=True, env=environment, cwd=cwd)
    if done.returncode:
        raise SystemExit(f"{' '.join(command[2:])}\n{done.stderr[-2000:]}")
    *lines, last = done.stdout.splitlines()
    seconds, gigabytes = json.loads(last)
    own = [json.loads(line)["seconds"] for line in lines if line.startswith('{"seconds"')]
    return Timing(max(own, default=seconds), gigabytes)


def script(name: str, *words: object, python: str = sys.executable, **options: int) -> Timing:
    return whole_process(python, Path(__file__).with_name(name), *words, **options)


def command(*words: object, **options: int) -> Timing:
    return whole_process(sys.executable, "-m", "surrogate", *words, **options)


def report(work: Callable[[], object], repeats: int = 1) -> None:
    """In the child: print the median time of some work."""
    seconds = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - started)
    # In one piece, since unbuffered ranks would interleave the text and its newline.
    print(json.dumps({"seconds": sorted(seconds)[len(seconds) // 2]}) + "\n", end="", flush=True)


if __name__ == "__main__":
    # A child starts with its parent's peak memory, so the parent must be as small as this one.
    begun = time.perf_counter()
    status = subprocess.call(sys.argv[1:])
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e6
    print(f"\n{[time.perf_counter() - begun, peak]}")
    sys.exit(status)
