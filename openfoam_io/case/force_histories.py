"""The histories that OpenFOAM's `forces` writes. Rank-local."""

from pathlib import Path

import numpy as np

from openfoam_io.case.layout import times_in

_BRACKETS = str.maketrans("()", "  ")


def force_history(folder: Path) -> np.ndarray:
    """The total force at each step, as rows of (time, x, y, z), from one function's folder."""
    rows: dict[float, np.ndarray] = {}
    for start in times_in(folder) if folder.is_dir() else []:
        # openfoam.com writes force.dat with the total first; openfoam.org forces.dat without it.
        for path in sorted((folder / start.name).glob("force*.dat")):
            lines = path.read_text(errors="replace").translate(_BRACKETS).splitlines()
            for words in (line.split() for line in lines):
                try:
                    numbers = np.array(words, float)
                except ValueError:
                    continue
                if len(numbers) >= 10:
                    parts = 2 if path.name.startswith("forces") else 1
                    rows[numbers[0]] = numbers[1 : 1 + 3 * parts].reshape(parts, 3).sum(axis=0)
    return np.array([[time, *rows[time]] for time in sorted(rows)]).reshape(-1, 4)


def unsettled(history: np.ndarray, direction: np.ndarray, share: float = 0.01) -> np.ndarray:
    """For each row, whether the force or its part along `direction` is off its last value."""
    forces = history[:, 1:]
    off, along = forces - forces[-1], forces[-1] @ direction
    is_off = np.linalg.norm(off, axis=1) > share * np.linalg.norm(forces[-1])
    return is_off | (np.abs(off @ direction) > share * abs(along))
