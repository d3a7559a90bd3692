import numpy as np
import pytest
import pyvista
from small_meshes import SHAPES, SPHERE, at_random, sheet, wound

import adapters


def normals(surface):
    return adapters.open_case(surface).normals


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


def test_the_files_winding_does_not_depend_on_what_was_asked_before():
    mirrored = pyvista.ImageData(dimensions=(3, 3, 3)).cast_to_unstructured_grid()
    mirrored.points[:, 0] *= -1

    def enclosed_volume(case):
        centres, areas = case.walls.geometry
        return np.sum(centres * areas) / 3

    case = adapters.open_case(mirrored)
    assert enclosed_volume(case) == pytest.approx(8)
    as_wound = case.with_conditions({"Re": 3}).as_wound()
    assert enclosed_volume(as_wound) == enclosed_volume(as_wound.as_wound()) == pytest.approx(-8)
    assert enclosed_volume(case) == pytest.approx(8)
    assert as_wound.supplied == {"Re": 3}
