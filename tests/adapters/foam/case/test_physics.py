import shutil

import pytest
from support import DEMO, MODEL, append, write_foam

import adapters
import surrogate
from adapters import InputError


def predict(case):
    return surrogate.load(MODEL).predict(adapters.open_case(case))


@pytest.mark.parametrize(
    ("file", "text", "cause"),
    [
        ("MRFProperties", "rotor { omega 500; }", "MRFProperties.rotor.omega is set, but was not"),
        ("fvOptions", "sink { type explicitPorositySource; }", "fvOptions.sink.type is set"),
        (
            "turbulenceProperties",
            "simulationType RAS; RAS { model kEpsilon; turbulence no; }",
            "turbulence is set",
        ),
        ("transportProperties", "nu $undefined;", "nu cannot be evaluated"),
        ("transportProperties", "", "nu is not set, but was"),
    ],
)
def test_other_physics_are_refused(step, file, text, cause):
    write_foam(step / "constant" / file, "dictionary", text)
    with pytest.raises(InputError, match=cause):
        predict(step)


def test_the_two_lines_spell_the_same_settings(step):
    for name in ("transportProperties", "turbulenceProperties"):
        (step / "constant" / name).unlink()
    write_foam(
        step / "constant/momentumTransport",
        "dictionary",
        "simulationType RAS; RAS { model kEpsilon; }",
    )
    physical = write_foam(
        step / "constant/physicalProperties", "dictionary", "viscosityModel constant; nu 15 [cSt];"
    )
    assert predict(step).warnings == []
    append(physical, "nu 1e-2;")
    with pytest.raises(InputError, match=r"nu is 0\.01"):
        predict(step)


def test_other_regions_count(step):
    for region in ("air", "heater"):
        shutil.copytree(DEMO / "step/constant", step / "constant" / region)
        shutil.copytree(DEMO / "step/0", step / "0" / region)
    append(step / "0/heater/p", "boundaryField { outlet { value uniform 450; } }")
    numbers = adapters.open_case(step, region="air").conditions(["p"]).numbers
    assert (numbers["outlet.p"], numbers["heater.outlet.p"]) == (0, 450)
