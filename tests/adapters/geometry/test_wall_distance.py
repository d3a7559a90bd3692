import numpy as np
import pytest

from adapters.geometry.wall_distance import DistanceField


def test_direction_is_blended_where_two_walls_tie():
    walls = np.array([[[-9, y, -9], [9, y, -9], [0, y, 9]] for y in (0.0, 2.0)])
    points = np.c_[np.zeros(2001), np.linspace(0.5, 1.5, 2001), np.zeros(2001)]
    slope = DistanceField(walls).query(points, [0, 1, 2])[:, 2]
    assert slope[[0, 1000, -1]] == pytest.approx([1, 0, -1])
    assert np.abs(np.diff(slope)).max() < 0.01


def test_distance_to_a_sphere_near_and_far_in_any_order():
    import pyvista

    sphere = pyvista.Sphere(radius=1, theta_resolution=200, phi_resolution=200)
    triangles = np.array(sphere.points, float)[sphere.regular_faces]
    draws = np.random.default_rng(0)
    radii = 1 + np.geomspace(1e-2, 30, 500)
    points = draws.normal(size=(500, 3))
    points *= (radii / np.linalg.norm(points, axis=1))[:, None]
    found = DistanceField(triangles).query(points, [0, 1, 2])
    assert np.allclose(found[:, 0], radii - 1, rtol=1e-2, atol=3e-4)
    assert np.allclose(found[:, 1:], points / radii[:, None], atol=0.05)
    assert np.allclose(DistanceField(draws.permutation(triangles)).query(points, [0, 1, 2]), found)
