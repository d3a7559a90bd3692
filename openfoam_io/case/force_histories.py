"""The histories that OpenFOAM's `forces` writes. Rank-local."""

from pathlib import Path

import numpy as np

from openfoam_io.case.layout import times_in

_BRACKETS = str.maketrans("()", "  ")


def force_history(folder: Path) -> np.ndarray:
    """The total force at each step, as rows of (time, x, y, z), from one function's folder."""
    rows: dict[float, np.ndarray] = {}
    starts = times_in(folder) if folder.is_dir() else []
    for start in starts:
        # openfoam.com writes force.dat with the total first; openfoam.org forces.dat without it.
        for path in sorted((folder / start.name).glob("force*.dat")):
            lines = path.read_text(errors="replace").translate(_BRACKETS).splitlines()
            for line in lines:
                try:
                    numbers = np.array(line.split(), float)
                except ValueError:
                    continue
                if len(numbers) >= 10:
                    parts = 2 if path.name.startswith("forces") else 1
                    rows[numbers[0]] = numbers[1 : 1 + 3 * parts].reshape(parts, 3).sum(axis=0)
    return np.array([[time, *rows[time]] for time in sorted(rows)]).reshape(-1, 4)


def unsettled(history: np.ndarray, direction: np.ndarray, fraction: float = 0.01) -> np.ndarray:
    """For each row of a `force_history`, whether the force is still far from its last value.

    That is, whether it or its component along `direction` differs by more than `fraction` of it.
    """
    forces = history[:, 1:]
    off, along = forces - forces[-1], forces[-1] @ direction
    is_off = np.linalg.norm(off, axis=1) > fraction * np.linalg.norm(forces[-1])
    return is_off | (np.abs(off @ direction) > fraction * abs(along))
