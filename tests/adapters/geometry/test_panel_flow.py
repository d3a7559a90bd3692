import numpy as np
import pyvista

from adapters import Ranks
from adapters.geometry import Panels, slip_velocities

STREAM = np.array([1.0, 0, 0])


def assert_speeds(panels, peak):
    velocity = slip_velocities(panels, STREAM, np.ones((len(panels.areas), 1)), Ranks())[..., 0]
    exact = peak * (STREAM - panels.normals * panels.normals[:, :1])
    assert np.abs(velocity - exact).max() < 0.06 * peak


def test_half_a_sphere_on_a_floor():
    sphere = pyvista.Sphere(radius=1, theta_resolution=60, phi_resolution=31)
    centres, areas = sphere.cell_centers().points, sphere.compute_cell_sizes()["Area"]
    above = centres[:, 2] > 0
    normals = centres[above] / np.linalg.norm(centres[above], axis=1, keepdims=True)
    assert_speeds(Panels(normals, normals, areas[above], [(2, 0)], 0.06, 4, [0, 1, 2]), 1.5)


def test_a_circle():
    angles = np.linspace(0, 2 * np.pi, 300, endpoint=False)
    normals = np.c_[np.cos(angles), np.sin(angles), 0 * angles]
    assert_speeds(Panels(normals, normals, np.full(300, angles[1]), [], 0.03, 4, [0, 1]), 2)
