"""A bare shape becomes the faces that the fluid touches, however its file is made."""

from dataclasses import replace

import numpy as np
import pytest
import pyvista
from small_surfaces import as_surface, corners, cracked, enclosed_volume, setup_of, soup, wall

from adapters import InputError
from adapters.geometry import as_faces, subdivided

BODY = setup_of(wall())


def box(*bounds):
    return corners(pyvista.Box(bounds))


def test_pieces_cover_their_triangle_and_a_sliver_gives_few():
    triangles = np.random.default_rng(0).normal(size=(20, 3, 3))
    triangles[:2] = [[[0, 0, 0], [9, 0, 0], [9, 1e-4, 0]], [[0, 0, 0], [9, 0, 0], [4, 1e-4, 0]]]
    pieces, parents = subdivided(triangles, 0.1)
    sums = np.zeros((20, 3))
    np.add.at(sums, parents, as_faces(pieces).geometry[1])
    np.testing.assert_allclose(sums, as_faces(triangles).geometry[1], atol=1e-12)
    assert np.linalg.norm(pieces - np.roll(pieces, 1, axis=1), axis=2).max() < 0.2
    assert np.bincount(parents)[:2].max() < 200


@pytest.mark.parametrize(("cut", "jitter"), [(np.copy, 0), (np.copy, 1e-7), (cracked, 0)])
def test_a_ring_faces_outwards_even_in_its_hole(cut, jitter):
    ring = pyvista.ParametricTorus(0.3, 0.1, u_res=20, v_res=12, clean=True)
    surface = as_surface(soup(cut(corners(ring)), jitter), BODY)
    assert surface.volumes.sum() == pytest.approx(ring.area, rel=1e-4)
    assert enclosed_volume(surface) == pytest.approx(ring.volume, rel=2e-3)


@pytest.mark.parametrize(
    ("second", "area", "volume"),
    [
        ((2, 3, 0, 1, 0, 1), 12, 2),
        ((1, 2, 0, 1, 0, 1), 10, 2),
        ((1, 2, 0.25, 0.75, 0.25, 0.75), 8, 1.25),
        ((0.5, 2, 0.25, 0.75, 0.25, 0.75), 8, 1.25),
        ((0.2, 0.8, 0.2, 0.8, 0.2, 0.8), 6, 1),
        ((0, 1, 0, 1, 0, 1), 6, 1),
    ],
    ids=["apart", "face to face", "touching", "overlapping", "inside", "twice"],
)
def test_what_one_solid_hides_of_another_is_left_out(second, area, volume):
    surface = as_surface(soup(np.r_[box(0, 1, 0, 1, 0, 1), box(*second)]), BODY)
    assert surface.volumes.sum() == pytest.approx(area, rel=0.01)
    assert enclosed_volume(surface) == pytest.approx(volume, rel=0.02)


def test_a_shape_is_cut_at_the_floor_and_the_symmetry_plane():
    half = replace(BODY, planes=[(1, 0.0, 1), (2, 0.0, 1)])
    surface = as_surface(soup(box(0, 1, -0.2, 0.2, 0, 0.3)), half)
    assert surface.volumes.sum() == pytest.approx(0.2 + 0.3 + 2 * 0.06, rel=1e-3)
    with pytest.raises(InputError, match="no faces where the training cases had fluid"):
        as_surface(soup(box(0, 1, -0.5, -0.2, 0, 0.3)), half)


def test_a_duct_faces_inwards_and_a_body_in_it_outwards():
    pipe = pyvista.Cylinder(radius=0.1, height=1, resolution=16, capping=False)
    pipe.clear_data()
    pipe.cell_data["p"] = np.zeros(pipe.n_cells)
    surface = as_surface(soup(np.r_[corners(pipe), box(*[-0.05, 0.05] * 3)]), setup_of(pipe))
    outwards = np.sum(surface.centres * surface.normals, axis=1) > 0
    assert np.array_equal(outwards, np.linalg.norm(surface.centres, axis=1) < 0.09)


@pytest.mark.parametrize(("factor", "cause"), [(1000, "in millimetres"), (1e-3, "same unit")])
def test_another_unit_of_length_is_named(factor, cause):
    with pytest.raises(InputError, match=cause):
        as_surface(soup(factor * corners(wall())), BODY)
