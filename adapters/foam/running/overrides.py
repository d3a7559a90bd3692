"""Entries that we add to the dictionaries of a working copy. Rank-local."""

import math
from collections.abc import Iterator
from contextlib import contextmanager

from adapters.files import replace_file
from openfoam_io import Dictionary, Layout, control_dictionary
from openfoam_io.case.criteria import ALGORITHMS, run_time_controls

# With the usual six digits, 1 bar is stored to 1 Pa, which is more than drives a buoyant flow.
FULL_PRECISION = "writePrecision 12;"
# The name of the function object that `record_forces` adds.
FORCES = "surrogateForces"
# What follows this line is replaced by each call of `end_at`.
_MARK = b"\n// Set by foam-surrogate accelerate.\n"


def append(content: Dictionary, text: str) -> None:
    """Add entries to a file. They override earlier ones, and a repeated dictionary is merged."""
    replace_file(content.path, content.path.read_bytes() + f"\n{text}\n".encode())


@contextmanager
def overridden(content: Dictionary, text: str) -> Iterator[None]:
    """Like `append`, for the length of the block."""
    original = content.path.read_bytes()
    append(content, text)
    try:
        yield
    finally:
        replace_file(content.path, original)


@contextmanager
def continuing(layout: Layout, iterations: int, write_every: int) -> Iterator[None]:
    """Within the block, the solver goes on for so many iterations, whatever its criteria say."""
    controls = control_dictionary(layout)
    solution, step = layout.required("system", "fvSolution"), controls.number("deltaT")
    times = (
        f"startFrom latestTime; stopAt endTime; endTime {layout.times[-1] + iterations * step!r};"
        f" writeControl runTime; writeInterval {write_every * step!r}; purgeWrite 2;"
        f" {FULL_PRECISION}"
    )
    for control in run_time_controls(layout):
        times += f"\nfunctions {{ {control.name} {{ enabled no; }} }}"
    # A dictionary would be merged with the old one, so a plain value first takes its place.
    no_criteria = "\n".join(
        f"{name} {{ residualControl 0; }} {name} {{ residualControl {{}} }}"
        for name in ALGORITHMS
        if name in solution
    )
    with overridden(controls, times), overridden(solution, no_criteria):
        yield


def end_at(layout: Layout, time: float, interval: float) -> None:
    """Have the solver go from the latest time to `time`, and keep a result at every `interval`."""
    controls = control_dictionary(layout)
    adjusts = controls.get("adjustTimeStep") in ("yes", "on", "true", 1)
    text = (
        f"startFrom latestTime;\nstopAt endTime;\nendTime {time:.12g};\n"
        f"writeControl {'adjustableRunTime' if adjusts else 'runTime'};\n"
        f"writeInterval {interval:.9g};\npurgeWrite 0;\n"
    )
    if not adjusts:
        # Results fall on the interval only if the time step divides it.
        steps = math.ceil(interval / controls.number("deltaT") - 1e-3)
        text += f"deltaT {interval / steps:.15g};\n"
    original = controls.path.read_bytes().partition(_MARK)[0]
    replace_file(controls.path, original + _MARK + text.encode())


def record_forces(layout: Layout, patches: list[str], level: float | None) -> None:
    """Add the function object behind `Solver.record_forces`."""
    density = "rho rhoInf; rhoInf 1;" if level is None else f"pRef {level!r};"
    region = f"region {layout.region};" if layout.region else ""
    entries = f'type forces; libs ("libforces.so"); {region} patches ({" ".join(patches)});'
    entries += f" {density} CofR (0 0 0); log no; writeControl timeStep; writeInterval 1;"
    append(control_dictionary(layout), f"functions {{ {FORCES} {{ {entries} }} }}")
