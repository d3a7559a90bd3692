"""A rollout never passes over a change in the set-up, nor gains or loses what is conserved."""

import shutil
from dataclasses import replace

import pytest
from small_cases import dam_break
from support import DEMO, WAKE_MODEL, edit_field

import adapters
import surrogate
from adapters import InputError


@pytest.fixture
def wake(tmp_path):
    return shutil.copytree(DEMO / "wake", tmp_path / "wake")


def test_accelerate_leaves_a_changing_value_to_the_solver(openfoam, wake, tmp_path):
    rows = " ".join(f"({200 + 3 * row} {0.1 * max(row - 4, 0):g})" for row in range(20))
    outlet = f"type uniformFixedValue; uniformValue table ({rows}); value uniform 0;"
    edit_field(wake / "210/p", f"boundaryField {{ outlet {{ {outlet} }} }}")
    model = surrogate.load(WAKE_MODEL)
    model.encoding = replace(
        model.encoding, outputs=[replace(output, level=None) for output in model.encoding.outputs]
    )
    with pytest.raises(InputError, match=r"outlet\.p\.uniformValue changes with time from 212"):
        model.rollout(adapters.open_case(wake), 10)
    report = surrogate.accelerate(model, adapters.open_case(wake), tmp_path / "a", 215, force=True)
    assert (report["predicted"], report["solved"]) == (0, 7)
    assert "outlet.p.uniformValue changes with time" in report["warnings"][0]


def test_a_rollout_keeps_its_water(openfoam, tmp_path):
    case = adapters.open_case(dam_break(tmp_path))
    model, water = surrogate.train([case], steps=1), case.volumes @ case.field("alpha.water")
    # A network that drifts towards a tank with more water in it.
    model.mean_frame[:, -2] += 0.2
    model.network.module.embedder.head.weight.data *= 0
    for frame in model.rollout(case, 5):
        assert case.volumes @ frame["alpha.water"] == pytest.approx(water, rel=0.01)
        assert 0 <= frame["alpha.water"].min() <= frame["alpha.water"].max() <= 1
    model.conserves = False
    with pytest.raises(InputError, match=r"the volume of alpha\.water is off by \+"):
        list(model.rollout(case, 5))
