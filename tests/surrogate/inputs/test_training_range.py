import pytest
from support import DATA, MODEL, append, edit

import adapters
import surrogate
from adapters import InputError


@pytest.mark.parametrize(
    ("file", "old", "new", "cause"),
    [
        ("0/p", "[0 2 -2", "[1 -1 -2", r"p has dimensions \[1 -1 -2"),
        (
            "constant/turbulenceProperties",
            "kEpsilon",
            "realizableKE",
            "is realizableKE, but was kEpsilon",
        ),
        ("constant/transportProperties", "1.5e-05", "1e-3", "nu is 0.001, but was always 1.5e-05"),
        ("0/U", "($inletSpeed 0 0)", "(90 0 0)", "is 90, but was 1"),
        ("0/U", "($inletSpeed 0 0)", '(#calc "f()" 0 0)', "U: boundaryField/inlet/value cannot be"),
    ],
)
def test_a_case_that_the_model_does_not_fit(step, file, old, new, cause):
    edit(step / file, old, new)
    with pytest.raises(InputError, match=cause):
        surrogate.load(MODEL).predict(adapters.open_case(step))


def test_near_the_range_warns_and_force_overrides(step):
    model = surrogate.load(MODEL)
    assert model.predict(adapters.open_case(step)).warnings == []
    append(step / "system/design", "inletSpeed 26;")
    assert "inlet.U.x is 26" in model.predict(adapters.open_case(step)).warnings[0]
    append(step / "system/design", "inletSpeed 90;")
    assert "inlet.U.x is 90" in model.predict(adapters.open_case(step), force=True).warnings[0]


def test_the_speed_is_not_said_again_after_the_velocity_that_sets_it(step):
    append(step / "system/design", "inletSpeed 26;")
    prediction = surrogate.load(MODEL).predict(adapters.open_case(step))
    others = [cause for cause in prediction.outside_range if not cause.startswith("speed is 26")]
    assert len(others) == len(prediction.outside_range) - 1
    assert prediction.warnings == [f"outside the training range: {'; '.join(others)}"]


def test_a_condition_that_was_learned_as_a_logarithm_must_be_positive(step):
    edit(step / "0/U", "($inletSpeed 0 0)", "(-1 0 0)")
    with pytest.raises(InputError, match=r"inlet\.U\.x is -1, but .* only values above 0"):
        surrogate.load(DATA / "step.format3.model").predict(adapters.open_case(step), force=True)
