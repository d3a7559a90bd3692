"""Right-handed axes from two directions."""

import numpy as np


def axes_from(exact: np.ndarray, following: np.ndarray, number: int) -> np.ndarray:
    """Right-handed unit axes, as the rows of (3, 3).

    Axis `number` is along `exact`, and the next is as near to `following` as it can be. If those
    two are parallel, or `following` is zero, the next axis is arbitrary.
    """
    first = exact / np.linalg.norm(exact)
    third = np.cross(first, following)
    if not third.any():
        third = np.cross(first, np.eye(3)[np.abs(first).argmin()])
    third /= np.linalg.norm(third)
    return np.roll([first, np.cross(third, first), third], number, axis=0)
