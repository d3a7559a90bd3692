import numpy as np
import pytest

import adapters
from adapters.geometry.frontal_area import frontal_area
from openfoam_io import Faces


def test_frontal_area_is_the_silhouette():
    def plates(*corners):
        points = np.array(corners, float).reshape(-1, 3)
        return Faces(points, np.arange(0, len(points) + 1, 4), np.arange(len(points)))

    square = [(0, -1, -1), (0, 1, -1), (0, 1, 1), (0, -1, 1)]
    # Behind the square and facing the other way, with four tips that stick out.
    diamond = [(5, 1.5, 0), (5, 0, -1.5), (5, -1.5, 0), (5, 0, 1.5)]
    along_x, serial = np.array([1.0, 0, 0]), adapters.Ranks()
    assert frontal_area(plates(square, diamond), along_x, serial) == pytest.approx(5, rel=1e-6)
    assert frontal_area(plates(square), np.array([0.6, 0, 0.8]), serial) == pytest.approx(2.4)
    assert frontal_area(plates(square), np.array([0, 1.0, 0]), serial) == 0
