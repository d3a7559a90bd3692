import numpy as np
import pytest
from box_mesh import box

from adapters.fv import multigrid
from adapters.fv.transport import Transport


def on_ends(mesh):
    conductance = mesh.magsf_delta.copy()
    conductance[mesh.boundary_faces] *= mesh.on_patches(["x0", "x1"])
    return conductance


def test_convection_and_diffusion_give_the_exponential_profile():
    mesh = box(400, 8, grading=2)
    flux = mesh.flux(np.tile([5.0, 0, 0], (mesh.n_rows, 1)))
    transport = Transport(mesh, on_ends(mesh), flux, np.zeros(mesh.n_cells))
    values = transport.solve(0.0, mesh.on_patches(["x1"]).astype(float))[: mesh.n_cells]
    assert transport.matrix.coarse is not None
    assert values == pytest.approx(
        np.expm1(5 * mesh.positions[: mesh.n_cells, 0]) / np.expm1(5), abs=5e-3
    )


def test_a_periodic_direction_is_joined_through_the_halo():
    mesh = box(96, 48, periodic=True)
    x, y, _ = mesh.positions[: mesh.n_cells].T
    exact = np.sin(2 * np.pi * x + 1) * np.sin(np.pi * y)
    transport = Transport(mesh, mesh.magsf_delta, 0.0, np.zeros(mesh.n_cells))
    values = transport.solve(5 * np.pi**2 * exact * mesh.volumes, 0.0)
    assert values[: mesh.n_cells] == pytest.approx(exact, abs=1e-3)


def test_the_cycles_hardly_grow_with_the_mesh(monkeypatch):
    cycle, sizes = multigrid.Multigrid._cycle, []
    monkeypatch.setattr(
        multigrid.Multigrid, "_cycle", lambda m, b: sizes.append(m.size) or cycle(m, b)
    )
    meshes = [box(n, n, n, grading=2) for n in (16, 40)]
    for mesh in meshes:
        Transport(mesh, on_ends(mesh), 0.0, np.zeros(mesh.n_cells)).solve(mesh.volumes, 0.0)
    small, large = (sizes.count(mesh.n_cells) for mesh in meshes)
    assert 1 < small <= large < min(2 * small, 30)


def test_cells_that_are_numbered_along_a_fast_flow_are_still_coarsened():
    mesh = box(20, 20, 20)
    flux = mesh.flux(np.tile([1.0, 0, 0], (mesh.n_rows, 1)))
    transport = Transport(mesh, 1e-5 * mesh.magsf_delta, flux, np.zeros(mesh.n_cells))
    level = transport.matrix
    while level.coarse:
        level = level.coarse
    assert level.size <= multigrid._DIRECT_ROWS
    assert transport.solve(0.0, 2.0) == pytest.approx(2)
