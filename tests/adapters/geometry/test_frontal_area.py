import numpy as np
import pytest
import pyvista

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


def closed(mesh):
    offsets = np.arange(0, mesh.regular_faces.size + 1, mesh.regular_faces.shape[1])
    return Faces(np.array(mesh.points, float), offsets, mesh.regular_faces.ravel())


@pytest.mark.parametrize("direction", [(1, 0, 0), (0, 0, -1), (1 / 3, -2 / 3, 2 / 3)])
def test_a_box_shows_each_of_three_sides_by_its_cosine(direction):
    box, direction = closed(pyvista.Box((0, 1, 0, 2, 0, 3))), np.array(direction, float)
    expected = np.abs(direction) @ [6, 3, 2]
    assert frontal_area(box, direction, adapters.Ranks()) == pytest.approx(expected)


def test_a_torus_shows_its_hole():
    torus = pyvista.ParametricTorus(ringradius=2, crosssectionradius=0.5, u_res=81, v_res=41)
    area = frontal_area(closed(torus), np.array([0, 0, 1.0]), adapters.Ranks())
    assert area == pytest.approx(np.pi * (2.5**2 - 1.5**2), rel=3e-3)
