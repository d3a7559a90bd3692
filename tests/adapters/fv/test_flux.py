import numpy as np
import pytest
from box_mesh import box, conditions

from adapters.fv.boundary_conditions import Kind, PressureConditions, VelocityConditions
from adapters.fv.flow_setup import MrfZone
from adapters.fv.flux import continuity_errors, correct_continuity, frame_flux, relative_flux


def test_continuity_errors_of_a_flow_that_speeds_up():
    mesh = box(4, 3, walls=("y0", "y1"))
    flux = mesh.flux(np.outer(1 + mesh.positions[:, 0], [1, 0, 0]))
    # 1 enters and 2 leave. Each of four columns adds 1/4, and carries 3/2 on average.
    assert continuity_errors(mesh, flux) == pytest.approx({"boundary": 1, "cells": 1 / 6})


def test_the_correction_removes_a_local_error_and_keeps_fixed_fluxes():
    mesh = box(8, 8, grading=1.3, shear=0.3)
    exact = mesh.flux(np.tile([1.0, 0, 0], (mesh.n_rows, 1)))
    flux, conductance = exact.copy(), mesh.magsf_delta.copy()
    flux[27] += 0.05
    conductance[mesh.boundary_faces] = 0
    before = continuity_errors(mesh, flux)["cells"]
    correct_continuity(mesh, flux, conductance, 50)
    assert continuity_errors(mesh, flux)["cells"] < before / 20
    assert np.array_equal(flux[mesh.boundary_faces], exact[mesh.boundary_faces])


def test_a_fluid_that_turns_with_its_frame_has_no_relative_flux():
    mesh = box(4, 5, grading=1.5)
    zone = MrfZone(np.ones(mesh.n_cells, bool), np.array([0.3, 0.4, 0]), np.array([0, 0, 9.0]))
    velocity = np.cross(zone.omega, mesh.positions - zone.origin)
    fixed = conditions(VelocityConditions, mesh, velocity)
    assert np.abs(mesh.flux(velocity)).max() > 1
    assert np.allclose(relative_flux(velocity, fixed, frame_flux(mesh, [zone])), 0, atol=1e-12)


def test_boundary_conditions_follow_the_direction_of_the_flow():
    mesh = box(1, 1)
    velocity, pressure = mesh.with_ghosts(np.array([[2.0, 1, 0]])), mesh.with_ghosts(np.ones(1))
    kinds = {"x0": Kind.INLET_OUTLET, "x1": Kind.INLET_OUTLET, "y1": Kind.SLIP}
    inflow = np.tile([4.0, 0, 0], (mesh.n_rows, 1))
    fractions = conditions(
        VelocityConditions, mesh, inflow, y0=Kind.PRESSURE_INLET_OUTLET, **kinds
    ).apply(velocity)
    assert velocity[mesh.boundary_rows].tolist() == [[4, 0, 0], [2, 1, 0], [0, 1, 0], [2, 0, 0]]
    assert fractions.tolist() == [1, 0, 0, 0]

    kinds = {"x0": Kind.TOTAL_PRESSURE, "x1": Kind.TOTAL_PRESSURE, "y0": Kind.ZERO_GRADIENT}
    conditions(PressureConditions, mesh, np.full(mesh.n_rows, 10.0), **kinds).apply(
        pressure, velocity
    )
    assert pressure[mesh.boundary_rows].tolist() == [10 - 4**2 / 2, 10, 1, 10]
