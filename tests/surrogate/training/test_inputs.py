"""Input fields of mesh files."""

import numpy as np
import pytest
import pyvista
from support import relative_error

import adapters
import surrogate
from adapters import InputError


def mesh(points=False, **fields):
    image = pyvista.ImageData(dimensions=(9, 9, 1) if not points else (8, 8, 1))
    (image.point_data if points else image.cell_data).update(fields)
    return image


def noise(seed, *shape):
    return np.random.default_rng(seed).random((64, *shape))


def predict(model, **fields):
    return model.predict(adapters.open_case(mesh(**fields)))


def permeable(seed):
    """A permeability in m2, which spans four decades."""
    return {"K": 10 ** (4 * noise(seed) - 14), "p": noise(seed)}


@pytest.fixture(scope="module")
def model():
    return surrogate.train([mesh(**permeable(n)) for n in range(7)], inputs=["K"], steps=60)


def test_a_wide_positive_input_is_learned_as_a_logarithm_and_stored(model, tmp_path):
    new = permeable(20)
    prediction = predict(model, K=new["K"])
    assert model.fields == ["p"]
    assert model.training_range.inputs["K"].log
    # Without the input, the error would be 0.5.
    assert relative_error(prediction["p"], new["p"]) < 0.25
    model.save(tmp_path / "m.model")
    loaded = surrogate.load(tmp_path / "m.model")
    assert (predict(loaded, K=new["K"])["p"] == prediction["p"]).all()
    assert "cell inputs: K, " in repr(loaded)


def test_the_units_of_an_input_do_not_matter():
    def predicted(unit):
        cases = [mesh(S=unit * (noise(n) - 0.5), p=noise(n)) for n in range(3)]
        model = surrogate.train(cases, inputs=["S"], steps=2)
        return predict(model, S=unit * (noise(1) - 0.5) / 2)["p"]

    assert predicted(1e-12) == pytest.approx(predicted(1e6), rel=1e-4)


@pytest.mark.parametrize("shape", [(2,), (3,), (6,), (9,), ()])
def test_every_component_and_a_mask_reach_the_network(shape):
    def values(seed):
        return noise(seed, *shape) if shape else noise(seed) > 0.5

    cases = [mesh(D=values(n), p=noise(n)) for n in range(3)]
    model = surrogate.train(cases, inputs=["D"], steps=2)
    for column in range(shape[0] if shape else 1):
        changed = values(0).reshape(64, -1)
        changed[:, column] = changed[::-1, column]
        assert (predict(model, D=changed.squeeze())["p"] != predict(model, D=values(0))["p"]).any()


def test_interpolation_reads_inputs_too():
    def made(first, second):
        source = first * noise(0) + second * noise(1)
        return mesh(S=source, T=np.cumsum(source))

    cases = [made(first, second) for first in (1, 2, 3) for second in (1, 2, 3)]
    model = surrogate.train(cases, inputs=["S"], architecture="interpolation")
    assert model.score(adapters.open_case(made(1.4, 2.7))).errors["T"] < 1e-3


def test_point_data_take_an_input_from_the_cells():
    cases = [mesh(points=True, p=noise(n)) for n in range(3)]
    for number, case in enumerate(cases):
        case.cell_data["K"] = noise(number)[:49]
    model = surrogate.train(cases, inputs=["K"], steps=2)
    assert len(model.predict(adapters.open_case(cases[0]))["p"]) == 64


def test_an_input_is_checked_at_prediction(model):
    K = permeable(0)["K"]
    assert predict(model, K=K).warnings == []
    assert "K reaches" in predict(model, K=10 * K).warnings[0]
    for fields, message in [
        ({"k": K}, "has no field K, which is an input of the model; it has k"),
        ({"K": np.r_[np.nan, K[1:]]}, "K is NaN or infinite in 1 of its 64 values"),
        ({"K": np.r_[0, K[1:]]}, "K falls to 0, but the model knows only values above 0"),
        ({"K": np.c_[K, K, K]}, "K has 3 components, but 1 in the model"),
        ({"K": 1e6 * K}, "does not cover this case: K reaches"),
    ]:
        with pytest.raises(InputError, match=message):
            predict(model, **fields)
    assert model.predict(adapters.open_case(mesh(K=1e6 * K)), force=True).outside_range


def test_inputs_are_checked_in_training(model):
    good, p = mesh(**permeable(0)), noise(1)
    for other, options, message in [
        (mesh(p=p), {}, "has no field K"),
        (mesh(p=p, K=np.full(64, np.inf)), {}, "K is NaN or infinite"),
        (mesh(p=p, K=noise(1, 3)), {}, "K has 3 components, but 1"),
        (good, {"fields": ["K", "p"]}, "K is among the fields to learn"),
        (good, {"architecture": "bcat"}, "takes no input fields"),
        (good, {"base": model, "inputs": ["S"]}, "has the inputs K, and fine-tuning keeps that"),
    ]:
        with pytest.raises(InputError, match=message):
            surrogate.train([good, other], steps=1, **{"inputs": ["K"]} | options)


def test_fine_tuning_keeps_the_inputs_and_widens_their_range(model):
    cases = [mesh(K=10 * case["K"], p=case["p"]) for case in map(permeable, range(3))]
    tuned = surrogate.train(cases, base=model, steps=1)
    assert tuned.encoding.inputs == model.encoding.inputs
    assert predict(tuned, K=10 * permeable(0)["K"]).warnings == []


def test_a_source_of_the_other_sign_is_no_repeat():
    cases = [mesh(S=sign * noise(0), T=sign * noise(1)) for sign in (1, -1, 1)]
    assert len(surrogate.train(cases, inputs=["S"], steps=1).training["cases"]) == 2
