"""Kovasznay's flow behind a grid solves the steady Navier-Stokes equations exactly."""

import numpy as np
import pytest
from box_mesh import box, conditions

from adapters.fv.boundary_conditions import Kind, PressureConditions, VelocityConditions
from adapters.fv.flow_setup import FlowSetup, Schemes
from adapters.fv.smoothing import Momentum, smoothed

NU = 1 / 40
UPWIND, LINEAR_UPWIND = Schemes(linear_weight=0.0), Schemes(linear_weight=0.0, gradient_weight=1.0)
# Like OpenFOAM, we do not correct boundary faces for non-orthogonality. Unknown conditions take the
# cells beside them out of the residual.
INTERIOR = dict.fromkeys(["x0", "x1", "y0", "y1"], Kind.UNKNOWN)


def kovasznay(cells, schemes, shear=0.0, **kinds):
    mesh = box(cells, cells, shear=shear)
    x, phase = mesh.positions[:, 0], 2 * np.pi * mesh.positions[:, 1]
    rate = 1 / (2 * NU) - np.hypot(1 / (2 * NU), 2 * np.pi)
    decay = np.exp(rate * x)
    U = np.c_[1 - decay * np.cos(phase), rate / (2 * np.pi) * decay * np.sin(phase), 0 * x]
    p = (1 - decay**2) / 2
    velocity = conditions(VelocityConditions, mesh, U, **kinds)
    pressure = conditions(PressureConditions, mesh, p)
    setup = FlowSetup(velocity, pressure, np.full(mesh.n_rows, NU), schemes, axes=(0, 1))
    return mesh, setup, U[: mesh.n_cells], p[: mesh.n_cells]


@pytest.mark.parametrize("options", [{}, {"shear": 0.4, **INTERIOR}])
@pytest.mark.parametrize("schemes", [Schemes(), LINEAR_UPWIND])
def test_the_exact_flow_balances_ever_better_on_finer_meshes(schemes, options):
    coarse, fine = (
        Momentum(*kovasznay(cells, schemes, **options)).residual() for cells in (16, 32)
    )
    assert fine < 3e-4
    assert fine < coarse / 6


def test_wrong_physics_or_a_cruder_scheme_balance_worse():
    mesh, setup, U, p = kovasznay(32, Schemes(), shear=0.4, **INTERIOR)
    exact = Momentum(mesh, setup, U, p).residual()
    assert Momentum(mesh, setup, U, 0.5 * p).residual() > 5 * exact
    for schemes in (UPWIND, Schemes(correction_limit=0.0)):
        assert Momentum(*kovasznay(32, schemes, shear=0.4, **INTERIOR)).residual() > 3 * exact


def test_smoothing_removes_noise():
    mesh, setup, U, p = kovasznay(24, Schemes())
    noise = np.random.default_rng(0).normal(0, 0.03, (len(p), 3))
    fields = smoothed(Momentum(mesh, setup, U + noise * [1, 1, 0], p + noise[:, 2]), target=0)
    assert np.std(fields["U"] - U) < 0.003
    assert np.std(fields["p"] - p) < 0.005
    assert not fields["U"][:, 2].any()


def test_a_flow_that_is_within_the_target_is_left_alone():
    assert smoothed(Momentum(*kovasznay(8, Schemes())), target=1.0) == {}


def test_cells_beside_an_unknown_condition_keep_their_values():
    mesh, setup, U, p = kovasznay(8, Schemes(), x0=Kind.UNKNOWN)
    momentum = Momentum(mesh, setup, U, p)
    momentum.smooth()
    is_kept = (momentum.velocity[: mesh.n_cells] == U).all(axis=1)
    assert is_kept.tolist() == (mesh.positions[: mesh.n_cells, 0] < 2 / 8).tolist()
