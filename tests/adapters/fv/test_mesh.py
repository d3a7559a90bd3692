import dataclasses

import numpy as np
import pytest
from box_mesh import box

from adapters.fv.halo import Halo, UnpairedFacesError
from adapters.parallel.ranks import Ranks


@pytest.mark.parametrize("shear", [0, 0.5])
def test_a_linear_field_has_its_exact_divergence(shear):
    mesh = box(4, 5, 3, grading=1.7, shear=shear)
    velocity = mesh.positions @ [[2, 1, 0], [3, -5, 1], [0, 4, 7]] + [9, 8, 7]
    assert mesh.net_outflow(mesh.flux(velocity)) == pytest.approx((2 - 5 + 7) * mesh.volumes)


def test_interpolation_and_the_normal_gradient_are_exact_on_graded_cells():
    mesh = box(3, 6, grading=2)
    field = mesh.positions @ [2, 3, 0]
    assert mesh.interpolate(field) == pytest.approx(mesh.face_centres @ [2, 3, 0])
    across = mesh.magsf_delta * (field[mesh.neighbour] - field[mesh.owner])
    assert across == pytest.approx(mesh.face_areas @ [2, 3, 0])


def test_patch_means_are_weighted_by_area():
    mesh = box(3, 6, grading=2)
    means = mesh.patch_means(mesh.positions, ["x1", "y0"])
    assert means["x1"] == pytest.approx([1, 0.5, 0.5])
    assert means["y0"] == pytest.approx([0.5, 0, 0.5])


def test_ghost_cells_of_a_periodic_box_are_those_of_its_other_end():
    mesh = box(4, 2, periodic=True)
    assert mesh.with_ghosts(np.arange(8.0))[mesh.halo_rows].tolist() == [6, 7, 0, 1]
    assert mesh.positions[mesh.halo_rows, 0] == pytest.approx([-0.125, -0.125, 1.125, 1.125])


def test_vectors_and_tensors_turn_across_a_rotational_cyclic():
    quarter_turn = np.array([[0.0, -1, 0], [1, 0, 0], [0, 0, 1]])
    halo = Halo.pair(np.arange(2), np.array([5, 5], np.uint64), Ranks())
    halo = dataclasses.replace(halo, rotations=((np.array([0]), quarter_turn[None]),))
    vectors = np.array([[0.0, 0, 3], [2, 0, 0]])
    assert halo.exchange(vectors).tolist() == [[0, 2, 0], [0, 0, 3]]
    tensors = vectors[:, :, None] * vectors[:, None]
    assert halo.exchange(tensors)[0].tolist() == np.diag([0, 4, 0]).tolist()


def test_a_face_without_a_partner_is_refused():
    with pytest.raises(UnpairedFacesError):
        Halo.pair(np.arange(2), np.array([5, 6], np.uint64), Ranks())
