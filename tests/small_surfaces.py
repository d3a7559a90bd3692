"""Surfaces as solvers and CAD programs save them."""

import numpy as np
import pyvista

import adapters
from adapters.surface import surface_of, surface_setup


def wall(length=1.0, speed=1.0, resolution=24):
    """An ellipsoid with fields as AhmedML ships them: wound out of the fluid, and kinematic.

    The pressure falls by `speed` squared for each metre along x, so its force is that times the
    volume. The stress on the fluid is a hundredth of `speed` squared, against x.
    """
    mesh = pyvista.Sphere(radius=1, direction=(1, 0, 0), theta_resolution=resolution)
    mesh = mesh.scale([length / 2, 0.2, 0.15]).flip_faces()
    mesh.clear_data()
    mesh["pMean"] = -(speed**2) * mesh.cell_centers().points[:, 0]
    mesh["static(p)_coeffMean"] = 2 * mesh["pMean"] / speed**2
    mesh["wallShearStressMean"] = np.tile([-0.01 * speed**2, 0, 0], (mesh.n_cells, 1))
    return mesh


def corners(mesh):
    mesh = mesh.triangulate()
    return np.array(mesh.points[mesh.regular_faces], float)


def soup(triangles, jitter=0.0):
    """Triangles that share no points, in random order and wound either way."""
    random = np.random.default_rng(0)
    triangles = random.permutation(triangles) + jitter * random.normal(size=triangles.shape)
    is_turned = random.random(len(triangles)) < 0.5
    triangles[is_turned] = triangles[is_turned, ::-1]
    numbers = np.arange(3 * len(triangles)).reshape(-1, 3)
    return pyvista.PolyData.from_regular_faces(triangles.reshape(-1, 3), numbers)


def cracked(triangles):
    """Each triangle as two, cut where its neighbour is not."""
    a, b, c = triangles.swapaxes(0, 1)
    cut = b + np.random.default_rng(1).random((len(a), 1)) ** 3 * (c - b)
    return np.r_[np.stack([a, b, cut], 1), np.stack([a, cut, c], 1)]


def setup_of(mesh):
    return surface_setup(adapters.open_case(mesh), None, [], None)


def as_surface(mesh, setup):
    return surface_of(adapters.open_case(mesh), setup)


def enclosed_volume(surface):
    return np.sum(surface.centres * surface.normals, axis=1) @ surface.volumes / 3
