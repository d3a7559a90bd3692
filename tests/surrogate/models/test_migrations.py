import shutil

import numpy as np
import pytest
from small_cases import with_mapped_inlet
from small_meshes import SPHERE, wound
from support import DATA, DEMO, ROOT, relative_error

import adapters
import surrogate
from surrogate.inputs import conditions
from surrogate.inputs.shape import shape_numbers
from surrogate.models.model_file import read_model, write_model


@pytest.mark.parametrize("name", ["step", "wake"])
def test_models_of_format_1_open_whole(name):
    path = ROOT / "tests" / "data" / f"{name}.format1.model"
    assert read_model(path)[1]["format"] == 1
    model, case = surrogate.load(path), adapters.open_case(DEMO / name)
    if name == "step":
        assert model.predict(case).errors()["U"] < 0.002
    else:
        assert next(model.rollout(case, 1, case.times[-2])).errors()["U"] < 0.005


@pytest.mark.parametrize(
    ("name", "version"),
    [("step", 1), ("step", 2), ("step", 3), ("step", 4), ("wake", 1), ("wake", 2)],
)
def test_older_models_predict_as_their_release_did(name, version, step, tmp_path):
    path, released = DATA / f"{name}.format{version}.model", DATA / "released_predictions.npz"
    assert read_model(path)[1]["format"] == version
    assert surrogate.load(path).training == read_model(path)[1]["training"]
    surrogate.load(path).save(tmp_path / "again.model")
    for model in map(surrogate.load, (path, tmp_path / "again.model")):
        if name == "wake":
            *_, prediction = model.rollout(adapters.open_case(DEMO / "wake"), 3)
        else:
            case = with_mapped_inlet(shutil.copytree(step, tmp_path / "a", dirs_exist_ok=True))
            prediction = model.predict(adapters.open_case(case), force=True)
        for field, values in prediction.items():
            expected = np.load(released)[f"{name}.format{version} {field}"]
            assert relative_error(values[::40], expected) < 1e-4


def test_a_model_from_before_normals_were_turned_sees_the_winding(tmp_path):
    inward, path = wound(SPHERE, slice(None)), tmp_path / "m.model"
    inward.cell_data["p"] = SPHERE.cell_normals[:, 0]
    model = surrogate.train([inward], steps=3)
    model.reach = None
    expected = model.predict(adapters.open_case(inward))["p"]
    assert np.array_equal(model.predict(adapters.open_case(SPHERE))["p"], expected)

    model.save(path)
    tensors, description = read_model(path)
    del description["follows_winding"], description["coverage"]["choices"]["normals"]
    write_model(path, tensors, description | {"format": 3})
    for _ in ("as it was written", "saved again"):
        older = surrogate.load(path)
        assert np.allclose(older.predict(adapters.open_case(SPHERE))["p"], expected)
        assert not np.allclose(older.predict(adapters.open_case(inward))["p"], expected)
        older.save(path)


def test_a_logarithm_near_zero_is_raised_to_its_lowest_training_value(tmp_path, monkeypatch):
    name, path = "shape.roof.spread.y", tmp_path / "m.model"
    tensors, description = read_model(DATA / "step.format1.model")
    lowest = description["coverage"]["ranges"][name][0]
    # As format 3 was written before it had the key `floors`.
    description["coverage"] |= {"others": None, "patterns": {}}
    description |= {"format": 3, "residual": None, "smooths": False, "openings": ["patch"]}
    write_model(path, tensors, description)
    model = surrogate.load(path)
    assert model.encoding.floors == {name: lowest}
    assert surrogate.load(DATA / "step.format1.model").encoding == model.encoding

    def velocity(value):
        monkeypatch.setattr(
            conditions, "shape_numbers", lambda *a: shape_numbers(*a) | {name: value}
        )
        return surrogate.load(path).predict(adapters.open_case(DEMO / "step"))["U"]

    model.save(path)
    assert np.array_equal(velocity(0), velocity(lowest))
    assert not np.array_equal(velocity(2 * lowest), velocity(lowest))
