"""Entries that we add to the dictionaries of a working copy. Rank-local."""

from collections.abc import Iterator
from contextlib import contextmanager

from adapters.files.output import replace_file
from openfoam_io import Dictionary, Layout
from openfoam_io.case.criteria import ALGORITHMS, run_time_controls

# With the usual six digits, 1 bar is stored to 1 Pa, which is more than drives a buoyant flow.
FULL_PRECISION = "writePrecision 12;"


def append(content: Dictionary, text: str) -> None:
    """A later entry overrides an earlier one, and a repeated dictionary is merged into it."""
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
    controls = layout.required("system", "controlDict")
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
