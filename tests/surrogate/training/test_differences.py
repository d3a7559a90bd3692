import pytest
from support import append, copy_step, write_foam

import adapters
import surrogate
from adapters import InputError

CODED = "boundaryField { inlet { type codedFixedValue; name a; code #{ operator==(%s); #}; } }"


def test_training_refuses_differences_that_it_cannot_see(tmp_path):
    cases = [copy_step(tmp_path / name, solved=True) for name in "ab"]
    options = write_foam(cases[1] / "constant/fvOptions", "dictionary", "sink { strength 5; }")
    with pytest.raises(InputError, match=r"a: does not set fvOptions\.sink\.strength"):
        surrogate.train(cases, steps=1)
    options.unlink()
    for value, case in enumerate(cases):
        append(case / "0/k", CODED % value)
    with pytest.raises(InputError, match=r"inlet\.k\.definition is code or a table that differs"):
        surrogate.train(cases, steps=1)
    model = surrogate.train(cases, steps=1, conditions=[{"level": 0}, {"level": 1}])
    assert model.training["varying"] == ["level"]

    model = surrogate.train(cases[:1], steps=1)
    with pytest.raises(InputError, match=r"inlet\.k\.definition is fingerprint"):
        model.predict(adapters.open_case(cases[1]))


def test_a_choice_or_setting_that_only_a_supplied_condition_explains_is_named(tmp_path):
    cases = [copy_step(tmp_path / name, solved=True) for name in "ab"]
    append(cases[1] / "constant/turbulenceProperties", "RAS { RASModel realizableKE; }")
    write_foam(cases[1] / "constant/fvOptions", "dictionary", "sink { strength 5; }")
    model = surrogate.train(cases, steps=1, conditions=[{"Re": 1}, {"Re": 2}])
    (warning,) = (text for text in model.training["warnings"] if text.code == "unseen-difference")
    assert "RAS.model" in warning
    assert "fvOptions.sink.strength" in warning
