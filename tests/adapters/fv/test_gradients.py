import numpy as np
import pytest
from box_mesh import box

from adapters.fv.forces import force_and_moment, viscous_forces
from adapters.fv.gradients import correct_boundary_gradient, gradient

SLOPES = np.array([[2.0, 1, 0], [3, -5, 1], [6, 4, 7]])


@pytest.mark.parametrize(
    ("options", "shear"), [({}, 0), ({}, 0.5), ({"limit": 1}, 0), ({"least_squares": True}, 0)]
)
def test_a_linear_field_has_its_exact_gradient(options, shear):
    mesh = box(4, 5, 3, grading=1.7, shear=shear)
    assert np.allclose(gradient(mesh, mesh.positions @ SLOPES + 1e5, **options), SLOPES, atol=1e-8)


def test_the_error_is_of_second_order():
    errors = []
    for cells in (16, 32):
        mesh = box(cells, 2, periodic=True)
        phase = 2 * np.pi * mesh.positions[: mesh.n_cells, 0]
        along = gradient(mesh, mesh.with_ghosts(np.sin(phase)))[: mesh.n_cells, 0]
        errors.append(np.abs(along - 2 * np.pi * np.cos(phase)).max())
    assert errors[0] / errors[1] == pytest.approx(4, rel=0.03)


def test_the_limiter_makes_no_new_extremes_at_a_jump():
    mesh = box(6, 2)
    jump = (mesh.positions[:, 0] > 0.5).astype(float)
    assert gradient(mesh, jump)[:, 0].max() == pytest.approx(3)
    assert not gradient(mesh, jump, limit=1).any()


def test_a_couette_flow_drags_its_fixed_wall_along():
    mesh, mu, speed = box(3, 5, grading=1.5), 0.02, 7.0
    velocity = np.outer(mesh.positions[:, 1], [speed, 0, 0])
    # The wall's value alone must give the normal gradient, whatever the cells' gradient is.
    grad = correct_boundary_gradient(mesh, velocity, np.zeros((mesh.n_rows, 3, 3)))
    wall = mesh.on_patches(["y0"])
    areas, centres = (a[mesh.boundary_faces][wall] for a in (mesh.face_areas, mesh.face_centres))
    forces = viscous_forces(areas, grad[mesh.boundary_rows][wall], np.full(3, mu))
    force, moment = force_and_moment(forces, centres - [0, 2, 0.5], mesh.ranks)
    assert force == pytest.approx([mu * speed, 0, 0])
    assert moment == pytest.approx([0, 0, 2 * mu * speed])
