"""Right-handed axes from two directions."""

import numpy as np


def axes_from(exact: np.ndarray, following: np.ndarray, number: int) -> np.ndarray:
    """Right-handed axes. Axis `number` is along `exact`, and the next is nearest to `following`."""
    first = exact / np.linalg.norm(exact)
    third = np.cross(first, following)
    if not third.any():
        third = np.cross(first, np.eye(3)[np.abs(first).argmin()])
    third /= np.linalg.norm(third)
    return np.roll([first, np.cross(third, first), third], number, axis=0)
