"""Errors are measured from a field's level, and alike in every command."""

from dataclasses import replace

import numpy as np
import pytest
from small_cases import coarse_step, solved_steps
from support import relative_error

import adapters
import surrogate
from adapters.case.field_errors import relative_errors
from surrogate.steady import validation


@pytest.fixture(scope="module")
def model(openfoam):
    return surrogate.train(solved_steps(), steps=60)


@pytest.mark.parametrize("name", ["p", "p_rgh", "T", "T.air", "Static_Pressure"])
def test_a_level_does_not_flatter_an_error(name):
    drop = np.linspace(-50, 50, 11)
    for level in (0, 300, 1e5):
        predicted, solved = {name: level + 1.1 * drop}, {name: level + drop}
        assert relative_errors(predicted, solved, adapters.Ranks())[name] == pytest.approx(0.1)


def test_other_fields_uniform_ones_and_floating_pressures():
    drop, ranks = np.linspace(-50, 50, 11), adapters.Ranks()
    solved = {"k": 100 + drop, "T": np.full(11, 300.0), "p": 1e5 + drop}
    predicted = {"k": 1.02 * solved["k"], "T": solved["T"] + 3, "p": 1e5 + 30 + 1.1 * drop}
    errors = relative_errors(predicted, solved, ranks, floating=True)
    assert errors == pytest.approx({"k": 0.02, "T": 0.01, "p": 0.1})
    assert relative_errors(predicted, solved, ranks)["p"] > 0.9


def test_train_and_evaluate_give_the_same_error(model):
    (name,) = model.training["held_back"]
    case = adapters.open_case(solved_steps()[0].with_name(name))
    expected = model.training["validation_errors"]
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
