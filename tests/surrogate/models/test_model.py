"""What steady and transient models do alike."""

import numpy as np
import pytest
from support import DATA, DEMO, relative_error

import adapters
import surrogate
from adapters import InputError


@pytest.fixture(scope="module")
def steady():
    return surrogate.load(DATA / "step.format1.model")


@pytest.fixture(scope="module")
def transient():
    return surrogate.load(DATA / "wake.format1.model")


def test_a_workflow_asks_once_for_its_kind_of_model(steady, transient):
    assert surrogate.SteadyModel.of(steady, "unused") is steady
    with pytest.raises(
        InputError, match=r"wake\.format1\.model: is a transient model, so no sweep"
    ):
        surrogate.SteadyModel.of(transient, "no sweep")
    with pytest.raises(InputError, match="is a steady model, so no rollout"):
        surrogate.TransientModel.of(steady, "no rollout")


def test_options_that_do_not_apply(steady, transient):
    assert [steady.check_options(slices=True), transient.check_options()] == [1, 10]
    with pytest.raises(InputError, match="--steps does not apply"):
        steady.predictions(None, steps=1)
    with pytest.raises(InputError, match="has no slices"):
        transient.predictions(None, slices=True)
    with pytest.raises(InputError, match="must be at least 1"):
        transient.predictions(None, steps=0)


def test_predictions_of_either_kind(steady, transient):
    (prediction,) = steady.predictions(adapters.open_case(DEMO / "step"), slices=True)
    assert "strongest_slice" in prediction.extras
    frames = list(transient.predictions(adapters.open_case(DEMO / "wake"), steps=2))
    assert [frame.time for frame in frames] == [210.75, 211.5]
    assert repr(frames[0]).startswith("<Prediction of U, p for ")


def test_a_steady_score(steady):
    score = steady.score(adapters.open_case(DEMO / "step"))
    assert score.errors["U"] == pytest.approx(
        relative_error(score.prediction["U"], score.solved["U"])
    )
    assert (score.forecasts, score.time, score.steps) == ({}, None, None)


def test_a_rollout_is_scored_beside_simple_forecasts(transient):
    case = adapters.open_case(DEMO / "wake")
    score = transient.score(case, steps=1)
    before, after = (case.field("U", time) for time in case.times[-2:])
    assert (score.time, score.prediction.time, score.steps) == (*case.times[-2:], 1)
    assert np.array_equal(score.solved["U"], after)
    assert list(score.forecasts) == ["last_frame", "dmd", "transfer"]
    assert score.forecasts["last_frame"]["U"] == pytest.approx(relative_error(before, after))
    assert score.errors["U"] == pytest.approx(relative_error(score.prediction["U"], after))
    with pytest.raises(InputError, match="--steps may be at most 10"):
        transient.score(case, steps=11)


def test_the_prediction_that_a_solver_starts_from(steady, transient, step, wake):
    assert steady.start_prediction(step).time == 0
    assert (
        transient.start_prediction(wake, steps=2).time == adapters.open_case(wake).times[-1] + 1.5
    )


def test_a_start_time_with_results_is_refused_before_the_mesh_is_read(steady, solved_step):
    (solved_step / "constant/polyMesh/points.gz").write_bytes(b"damaged")
    with pytest.raises(InputError, match="overwritten"):
        steady.start_prediction(solved_step)


def test_a_model_describes_itself_in_a_few_lines(steady):
    lines = repr(steady).splitlines()
    assert lines[0].startswith("SteadyModel (transolver++): ")
    assert lines[1] == "  fields: U, epsilon, k, nut, p"
    assert "inlet.U.x 10.31 to 24.71" in lines[3]
    assert len(lines) == 6
    assert max(map(len, lines[1:])) < 140
