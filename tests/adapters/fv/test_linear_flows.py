import numpy as np
import pytest
from box_mesh import box, conditions

from adapters.fv import Drive, Kind, LinearFlows, VelocityConditions


def channel(inflow, viscosity=0.02, pressure=0.0, **kinds):
    mesh = box(40, 40, walls=("y0", "y1"))
    velocity = np.zeros((mesh.n_rows, 3))
    velocity[mesh.boundary_rows][mesh.on_patches(["x0"]), 0] = inflow
    drive = Drive(pressure * mesh.on_patches(["x0"]), viscosity, None)
    kinds = {"x1": Kind.INLET_OUTLET} | kinds
    return LinearFlows(conditions(VelocityConditions, mesh, velocity, **kinds), drive, 1.0)


def test_the_wake_flow_is_slow_at_the_walls_and_carries_all_that_enters():
    flows = channel(4.0)
    assert flows.potential_velocity == pytest.approx(np.tile([1, 0, 0], (1600, 1)), abs=1e-5)
    along = flows.wake_velocity[:, 0].reshape(40, 40)
    assert along.mean(axis=1) == pytest.approx(1, abs=1e-5)
    assert along[-1, 0] < 0.2 < 1.1 < along[-1, 20]


def test_the_tracers_spread_as_from_a_suddenly_cooled_wall():
    from scipy.special import erf

    flows = channel(4.0)
    x, y, _ = flows.mesh.positions[:1600].T
    chosen = (y < 0.5) & (abs(x - 0.7) < 0.1)
    for tracer, path in ((flows.wake_tracer, x), (flows.approach_tracer, 1 - x)):
        exact = erf(y / np.sqrt(4 * 0.02 / 4 * path))
        assert tracer[chosen] == pytest.approx(exact[chosen], abs=0.04)


def test_only_the_reynolds_number_counts():
    assert channel(4.0).wake_velocity == pytest.approx(channel(8.0, 0.04).wake_velocity)


def test_a_pressure_drives_the_flow_where_no_velocity_does():
    flows = channel(0.0, pressure=300.0, x0=Kind.PRESSURE_INLET_OUTLET)
    assert flows.potential_velocity == pytest.approx(np.tile([1, 0, 0], (1600, 1)), abs=1e-5)


def test_a_closed_box_has_no_flow():
    flows = channel(0.0, x1=Kind.FIXED_VALUE)
    assert not flows.wake_velocity.any()
    assert not flows.wake_tracer.any()
