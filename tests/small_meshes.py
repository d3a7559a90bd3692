"""Surfaces and grids in memory, for tests of mesh files."""

import numpy as np
import pyvista

SPHERE = pyvista.Sphere(theta_resolution=10, phi_resolution=9)


def box(gain=1.0):
    image = pyvista.ImageData(dimensions=(7, 6, 5), spacing=(0.5, 0.2, 0.25))
    image.cell_data["T"] = gain * image.cell_centers().points[:, 0]
    image.point_data["V3"] = gain * image.points
    return image


def wound(surface, turned):
    faces = surface.regular_faces.copy()
    faces[turned] = faces[turned, ::-1]
    return pyvista.PolyData.from_regular_faces(surface.points, faces)


def at_random(surface):
    return wound(surface, np.random.default_rng(0).random(surface.n_cells) < 0.5)


def sheet(height):
    plane = pyvista.Plane(i_resolution=6, j_resolution=6).triangulate()
    plane.points[:, 2] = height * plane.points[:, 0] ** 2 + 0.1 * plane.points[:, 1]
    return plane


SHAPES = {
    "closed": SPHERE,
    "open": SPHERE.clip("y").triangulate(),
    "two bodies": pyvista.merge([SPHERE, SPHERE.translate((3, 0, 0))]),
    "tube": pyvista.Cylinder(capping=False, resolution=9).triangulate(),
    "torus": pyvista.ParametricTorus(u_res=9, v_res=9, clean=True).compute_normals(
        auto_orient_normals=True
    ),
    "loose panels": pyvista.Cube().triangulate().shrink(0.9),
    "dished sheet": sheet(0.2),
    "domed sheet": sheet(-0.2),
}


def plate(rate, bulge=0.0, cells=(8, 6)):
    """A unit square with the field sin(rate x). `bulge` moves its inner points along x."""
    grid = pyvista.StructuredGrid(
        *np.meshgrid(*(np.linspace(0, 1, n + 1) for n in cells), [0.0], indexing="ij")
    )
    grid = grid.cast_to_unstructured_grid()
    grid.points[:, 0] += bulge * np.sin(np.pi * grid.points[:, 0])
    grid.cell_data["c"] = np.sin(rate * grid.cell_centers().points[:, 0])
    grid.field_data["rate"] = [rate]
    return grid
