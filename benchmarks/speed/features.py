"""What a steady network's inputs cost, beside the solver's run of the same case.

Give it cases that examples/make_family.py has solved on one core:

    python benchmarks/speed/features.py runs/airfoil/train/airfoil00 runs/car/{train,fine}/car01
"""

import re
import sys
import time
from pathlib import Path

import adapters
from surrogate.cli.output import table
from surrogate.inputs import flow_features
from surrogate.inputs.features import cell_features


def seconds(path: Path, wanted: list[str] | None) -> float:
    """The least of two tries, each on a newly opened case."""
    times = []
    for _ in range(2):
        case, started = adapters.open_case(path), time.perf_counter()
        cell_features(case, wanted=wanted)
        times.append(time.perf_counter() - started)
    return min(times)


def main() -> None:
    flows = [name for feature in flow_features.TABLE for name in feature.names]
    rows = [["case", "cells", "rough flows, s", "all inputs, s", "solver, s", "in its iterations"]]
    for path in map(Path, sys.argv[1:]):
        log = (path / "log.solver").read_text()
        solver = [float(text) for text in re.findall(r"ExecutionTime = (\S+) s", log)]
        some, everything = seconds(path, flows), seconds(path, None)
        figures = [f"{x:.2f}" for x in (some, everything, solver[-1])]
        iterations = f"{everything / solver[-1] * len(solver):.1f}"
        rows.append([path.name, f"{adapters.open_case(path).cell_count:,}", *figures, iterations])
    print(table(rows))


if __name__ == "__main__":
    main()
