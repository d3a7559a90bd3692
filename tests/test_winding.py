"""Nothing that a network sees depends on which way round a file lists a face's points."""

import json

import numpy as np
import pytest
import pyvista
from support import python

import adapters
import surrogate
from surrogate.inputs.features import cell_features

SPHERE = pyvista.Sphere(theta_resolution=10, phi_resolution=9)


def wound(surface, turned):
    faces = surface.regular_faces.copy()
    faces[turned] = faces[turned, ::-1]
    return pyvista.PolyData.from_regular_faces(surface.points, faces)


def at_random(surface):
    return wound(surface, np.random.default_rng(0).random(surface.n_cells) < 0.5)


def normals(surface):
    return adapters.open_case(surface).normals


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


@pytest.mark.parametrize("name", SHAPES)
def test_normals_point_outwards_or_upwards(name):
    surface = SHAPES[name]
    expected = adapters.open_case(surface).as_wound().normals
    for other in (surface, wound(surface, slice(None)), at_random(surface)):
        assert np.allclose(normals(other), expected, atol=1e-6)


def test_a_one_sided_surface_has_its_seam_in_one_place():
    around, across = np.meshgrid(np.arange(12) * np.pi / 6, [-0.2, 0.2], indexing="ij")
    radius = 1 + across * np.cos(around / 2)
    points = np.c_[
        (radius * np.cos(around)).ravel(),
        (radius * np.sin(around)).ravel(),
        (across * np.sin(around / 2)).ravel(),
    ]
    quads = [[n, n + 1, n + 3, n + 2] for n in range(0, 22, 2)] + [[22, 23, 0, 1]]
    strip = pyvista.PolyData.from_regular_faces(points, quads)
    expected = normals(strip)
    assert np.allclose(normals(at_random(strip)), expected)
    assert (np.sum(expected * np.roll(expected, 1, axis=0), axis=1) < 0).sum() == 1


def test_the_two_sides_of_a_baffle_stay_apart():
    baffle = sheet(0).translate((2, 0, 0))
    parts = [SPHERE, baffle, wound(baffle, slice(None))]
    surface = pyvista.merge(parts, merge_points=False)
    expected = adapters.open_case(surface).as_wound().normals
    assert np.allclose(normals(wound(surface, slice(None))), expected, atol=1e-6)


def test_strips_are_triangles():
    case = adapters.open_case(SPHERE.strip())
    assert case.cell_count == SPHERE.n_cells
    assert (np.sum(case.normals * case.centres, axis=1) > 0.4).all()


def test_older_models_can_have_the_files_winding():
    case = adapters.open_case(wound(SPHERE, slice(None)))
    assert np.allclose(case.as_wound().normals, -case.normals)


def test_left_handed_cells_have_the_same_sharp_edges():
    cube = pyvista.ImageData(dimensions=(5, 5, 4), origin=(-2, -2, 0))
    x, y, _ = cube.cell_centers().points.T
    grid = cube.cast_to_structured_grid().extract_cells((x < 0) | (y < 0))
    corners = grid.cell_connectivity.reshape(-1, 8)
    mirrored = pyvista.UnstructuredGrid({12: np.roll(corners, 4, axis=1)}, grid.points)
    case = adapters.open_case(mirrored)
    distances = cell_features(case, wanted=["edge_distance"])["edge_distance"]
    assert np.allclose(distances, np.linalg.norm(case.centres[:, :2], axis=1))


def test_normals_on_three_ranks(mpi, tmp_path):
    at_random(SHAPES["two bodies"]).save(path := tmp_path / "bodies.vtp")
    script = (
        "import sys, adapters; ranks = adapters.world()\n"
        "parts = ranks.gather_all(adapters.open_case(sys.argv[1], ranks).normals.tolist())\n"
        "ranks.on_root(lambda: print(sum(parts, [])))"
    )
    printed = python("-c", script, path, ranks=3, timeout=120).stdout
    assert np.allclose(json.loads(printed), SHAPES["two bodies"].cell_normals, atol=1e-5)


def test_a_model_from_before_normals_were_turned_sees_the_winding(tmp_path):
    inward = wound(SPHERE, slice(None))
    inward.cell_data["p"] = SPHERE.cell_normals[:, 0]
    model = surrogate.train([inward], steps=20)
    expected = model.predict(adapters.open_case(inward))["p"]
    assert np.array_equal(model.predict(adapters.open_case(SPHERE))["p"], expected)
    del model.training_range.choices["normals"]
    assert np.allclose(model.predict(adapters.open_case(SPHERE))["p"], expected)
    assert not np.allclose(model.predict(adapters.open_case(inward))["p"], expected)
