from types import SimpleNamespace

import numpy as np
import pytest

from adapters import Conditions
from surrogate.inputs.training_range import TrainingRange
from surrogate.training.cases import TrainingSet
from surrogate.training.conditions import condition_inputs

KINEMATIC = {"U": (0, 1, -1, 0, 0, 0, 0), "p": (0, 2, -2, 0, 0, 0, 0), "k": (0, 2, -2, 0, 0, 0, 0)}
A, B, C = np.random.default_rng(0).uniform(1, 2, (3, 24))


def inputs_for(columns, dimensions=KINEMATIC):
    columns = {name: values + 0 * A for name, values in columns.items()}
    rows = [Conditions({name: x[n] for name, x in columns.items()}) for n in range(len(A))]
    summaries = [SimpleNamespace(conditions=row, dimensions=dimensions) for row in rows]
    covered = TrainingRange({name: [x.min(), x.max()] for name, x in columns.items()})
    inputs = condition_inputs(TrainingSet(None, summaries, [], covered, []))
    return {item.name: item.speed_power for item in inputs}


def stream(speed, angle, nu):
    along = {"x": np.cos(angle), "y": np.sin(angle), "z": 0}
    velocity = {f"inlet.U.{axis}": speed * part for axis, part in along.items()}
    return velocity | {"speed": speed, "inlet.k": np.round(0.3 * speed**2, 2), "properties.nu": nu}


def test_two_velocities_and_a_viscosity_become_an_angle_and_a_reynolds_number():
    assert inputs_for(stream(10 * A, 0.2 * (B - 1), 1e-5 * C)) == {
        "properties.nu": 1,
        "inlet.U.y": 1,
    }


@pytest.mark.parametrize(
    ("more", "dimensions"),
    [({"g.z": -9.81}, KINEMATIC), ({}, KINEMATIC | {"p": (1, -1, -2, 0, 0, 0, 0)})],
)
def test_the_speed_stays_under_gravity_and_in_a_gas(more, dimensions):
    assert "speed" in inputs_for(stream(10 * A, 0, 1e-5 * C) | more, dimensions)


def test_a_flow_from_any_side_keeps_both_components():
    assert set(inputs_for(stream(10, 6 * B, 1e-5))) == {"inlet.U.x", "inlet.U.y"}


def test_shape_numbers_are_as_many_as_the_shape_has_parameters():
    follow = {f"shape.part{n}.size": (A + n * B) ** 1.05 for n in range(9)}
    assert len(inputs_for(follow)) == 2
    free = {f"shape.part{n}.size": np.random.default_rng(n).uniform(1, 2, 24) for n in range(9)}
    assert len(inputs_for(free)) == 24 // 4


def test_a_slight_change_of_temperature_counts_at_any_speed():
    columns = stream(10 * A, 0, 1e-5) | {"wall.T": 300 + B / 4}
    assert "wall.T" in inputs_for(columns, KINEMATIC | {"T": (0, 0, 0, 1, 0, 0, 0)})
