"""Errors are measured from a field's level, and alike in every command."""

from dataclasses import replace

import pytest
from small_cases import coarse_step, solved_steps
from support import relative_error

import adapters
import surrogate
from surrogate.steady import validation


@pytest.fixture(scope="module")
def model(openfoam):
    return surrogate.train(solved_steps(), steps=60)


def test_train_gives_the_error_of_the_member_that_held_the_case_back(model):
    (name,) = model.training["held_back"]
    case = adapters.open_case(solved_steps()[0].with_name(name))
    expected = model.training["validation_errors"]
    assert model.training["folds"] == [[name], []]
    model = replace(model, members=model.members[:1])
    assert surrogate.evaluate(model, [case])["errors"] == pytest.approx(expected, rel=1e-6)
    assert model.predict(case).errors() == pytest.approx(expected, rel=1e-4)


def test_smoothing_is_kept_only_where_it_helps(model, monkeypatch):
    assert model.smooths
    assert surrogate.train(solved_steps()[:2], steps=1).smooths

    def exact(self, case, time, force):
        fields = case.finite_fields(self.fields, time)
        return replace(self, residual=0).finished(case, time, fields)

    # Nothing is closer to the solver's fields than they are themselves.
    monkeypatch.setattr(validation.SteadyModel, "predict", exact)
    perfect = surrogate.train(solved_steps(), steps=1)
    assert not perfect.smooths
    assert not surrogate.train(solved_steps()[:2], steps=1).smooths
    assert perfect.training["validation_errors"]["U"] == 0


def test_a_warm_start_is_smoothed_once_either_way(model, tmp_path):
    predictions = {}
    for smooths in (False, True):
        case = coarse_step(tmp_path / str(smooths), 15)
        predictions[smooths] = replace(model, smooths=smooths).predict(adapters.open_case(case))
        predictions[smooths].warm_start()
    assert relative_error(predictions[False]["U"], predictions[True]["U"]) > 1e-3
    for case in tmp_path.iterdir():
        assert relative_error(adapters.open_case(case).field("U"), predictions[True]["U"]) < 1e-8
