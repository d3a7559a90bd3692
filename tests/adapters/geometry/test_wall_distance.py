import numpy as np
import pytest
import pyvista

from adapters.geometry.wall_distance import DistanceField


def test_direction_is_blended_where_two_walls_tie():
    walls = np.array([[[-9, y, -9], [9, y, -9], [0, y, 9]] for y in (0.0, 2.0)])
    points = np.c_[np.zeros(2001), np.linspace(0.5, 1.5, 2001), np.zeros(2001)]
    gradient = DistanceField(walls).query(points, [0, 1, 2])[:, 2]
    assert gradient[[0, 1000, -1]] == pytest.approx([1, 0, -1])
    assert np.abs(np.diff(gradient)).max() < 0.01


def test_distance_to_a_sphere_near_and_far_in_any_order():
    sphere = pyvista.Sphere(radius=1, theta_resolution=200, phi_resolution=200)
    triangles = np.array(sphere.points, float)[sphere.regular_faces]
    draws = np.random.default_rng(0)
    radii = 1 + np.geomspace(1e-2, 30, 500)
    points = draws.normal(size=(500, 3))
    points *= (radii / np.linalg.norm(points, axis=1))[:, None]
    result = DistanceField(triangles).query(points, [0, 1, 2])
    assert np.allclose(result[:, 0], radii - 1, rtol=1e-2, atol=3e-4)
    assert np.allclose(result[:, 1:], points / radii[:, None], atol=0.05)
    assert np.allclose(DistanceField(draws.permutation(triangles)).query(points, [0, 1, 2]), result)


def test_distance_to_a_tilted_plane():
    normal, u, v = np.array([[1, 2, 2], [2, 1, -2], [2, -2, 1]]) / 3
    plane = 100 * np.array([[-u - v, u - v, u + v], [-u - v, u + v, v - u]])
    points = np.random.default_rng(0).normal(size=(200, 3))
    result = DistanceField(plane).query(points, [0, 1, 2])
    assert result[:, 0] == pytest.approx(np.abs(points @ normal))
    assert result[:, 1:] == pytest.approx(np.sign(points @ normal)[:, None] * normal)


def test_distance_to_the_faces_edges_and_corners_of_a_box_from_both_sides():
    half = np.array([1, 2, 0.5])
    box = pyvista.Box(np.c_[-half, half].ravel(), quads=False)
    points = np.random.default_rng(0).uniform(-2 * half, 2 * half, (500, 3))
    beyond = np.abs(points) - half
    outside, inside = np.linalg.norm(beyond.clip(0), axis=1), (-beyond.max(axis=1)).clip(0)
    distances = DistanceField(np.array(box.points, float)[box.regular_faces]).query(points, [])
    assert distances[:, 0] == pytest.approx(outside + inside)


def test_distance_to_a_segment_ignores_the_axis_across_a_flat_mesh():
    segment = np.array([[[0.0, 0, 0], [1, 0, 0], [2, 0, 0]]])
    points = np.array([[1.0, 2, 7], [5, 4, -9], [-1, 0, 3]])
    assert DistanceField(segment, (0, 1)).query(points, [])[:, 0] == pytest.approx([2, 5, 1])
