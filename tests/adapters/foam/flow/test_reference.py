import numpy as np
import pytest
from small_cases import unsolved_flow
from support import set_condition, write_foam

import adapters
from adapters.foam.flow.reference import Reference
from adapters.foam.flow.summary import flow_summary
from openfoam_io import InputError


def test_the_pressure_s_level_is_no_force(step):
    pressure = adapters.open_case(step).centres[:, 0]
    gauge = flow_summary(unsolved_flow(step, p=pressure), Reference(density=1.2))["forces"]
    set_condition(step, "p", "outlet", "type fixedValue; value uniform 1e5;")
    flow = unsolved_flow(step, p=pressure + 1e5)
    absolute = flow_summary(flow, Reference(density=1.2))["forces"]
    assert absolute["level"] == 1.2e5
    assert absolute["total"] == pytest.approx(gauge["total"], rel=1e-6, abs=1e-12)


def test_rotating_zones(step):
    frame = "turning { origin (0 0 0); axis (0 0 2); omega 60 [rpm]; cellZone ZONE; }"
    write_foam(step / "constant/MRFProperties", "dictionary", frame.replace("ZONE", "all"))
    case = adapters.open_case(step)
    assert np.allclose(case.frame_velocity, np.cross([0, 0, 2 * np.pi], case.centres))
    write_foam(step / "constant/MRFProperties", "dictionary", frame.replace("ZONE", "rotor"))
    with pytest.raises(InputError, match="has no cell zone rotor"):
        flow_summary(unsolved_flow(step), Reference())


def test_references_may_be_arrays_and_are_checked_at_once(solved_step):
    case, centre = adapters.open_case(solved_step), np.array([1.0, 2, 3])
    usual = adapters.summarise(case)["forces"]
    moved = adapters.summarise(case, centre=centre, lift=np.array([0, -2, 0]))["forces"]
    assert moved["moment"] == pytest.approx(usual["moment"] - np.cross(centre, usual["total"]))
    assert moved["lift_coefficient"] == pytest.approx(-usual["lift_coefficient"])
    for wrong in ({"density": 0}, {"drag": (0, 0, 0)}, {"centre": (1, 2)}, {"level": np.nan}):
        with pytest.raises(InputError, match=next(iter(wrong))):
            Reference(**wrong)
