"""How long a car's solver takes until its drag stays within 0.5% of the final value."""

import threading
from pathlib import Path
from typing import NamedTuple

import numpy as np

from adapters import SolverCase
from adapters.foam.running import Solver, overrides
from openfoam_io import Layout, control_dictionary

BAND = 0.005
# A run ends once it has stayed in the band for so many iterations, or for a period if that is
# longer. That is over half a period of the cars' start-up oscillation, so it includes a peak.
_HOLD = 50
# OpenFOAM ends the run when this file appears.
_STOP = "drag.settled"


class Goal(NamedTuple):
    """The `drag` that a run must reach as its mean over `window` iterations."""

    drag: float
    window: int

    def reached_after(self, drags: np.ndarray) -> int | None:
        """From which iteration on the drag has stayed in the band, if it ends there."""
        if len(drags) < self.window:
            return None
        means = np.convolve(drags, np.full(self.window, 1 / self.window), "valid")
        outside = np.flatnonzero(np.abs(means / self.drag - 1) > BAND)
        first = int(outside[-1]) + 1 if len(outside) else 0
        return first + self.window if first < len(means) else None


def drag_history(case: Path) -> np.ndarray:
    """The drag coefficient at each iteration so far, from the car's own function object."""
    path = case / "postProcessing/coefficients/0/coefficient.dat"
    # The solver may be half-way through the last line.
    lines = path.read_text().split("\n")[:-1] if path.exists() else []
    return np.array([float(line.split()[1]) for line in lines if not line.startswith("#")])


def goal_of(solved: SolverCase) -> Goal:
    """Where a solved case ended. If it oscillates beyond the band, the window is one period."""
    drags = drag_history(solved.path)
    if not solved.averaged_fields(solved.solved_time()):
        return Goal(drags[-1], 1)
    # The part of the run that the case itself averages.
    tail = drags[-len(drags) * 3 // 10 :]
    if np.abs(tail / tail.mean() - 1).max() <= BAND:
        return Goal(tail.mean(), 1)
    padded = 64 * len(tail)
    spectrum = np.abs(np.fft.rfft(tail - tail.mean(), padded))
    period = min(round(padded / spectrum.argmax()), len(tail))
    return Goal(tail[len(tail) % period :].mean(), period)


def run_to(goal: Goal, solver: Solver) -> tuple[int, float] | None:
    """The iterations and the seconds until a prepared copy reached `goal`, if it did by endTime."""
    layout, ended = Layout(solver.folder), threading.Event()

    def watch() -> None:
        while not ended.wait(0.5):
            drags = drag_history(solver.folder)
            count = goal.reached_after(drags)
            if count and len(drags) - count >= max(_HOLD, goal.window):
                return (solver.folder / _STOP).touch()

    stop = f'type abort; libs (utilityFunctionObjects); file "<case>/{_STOP}"; action noWriteNow;'
    overrides.append(control_dictionary(layout), f"functions {{ stop {{ {stop} }} }}")
    most = round(control_dictionary(layout).number("endTime"))
    threading.Thread(target=watch).start()
    try:
        # Without the case's criteria, which may stop a warm run before its drag is right.
        with overrides.continuing(layout, most, 2 * most):
            run = solver.run()
    finally:
        ended.set()
    solver.raise_for_failure(run)
    count = goal.reached_after(drag_history(solver.folder))
    return (count, run.elapsed[count - 1]) if count else None
