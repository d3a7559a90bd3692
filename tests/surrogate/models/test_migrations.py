import shutil

import numpy as np
import pytest
from small_cases import with_mapped_inlet
from support import DATA, DEMO, ROOT, relative_error

import adapters
import surrogate
from surrogate.models.model_file import read_model


@pytest.mark.parametrize("name", ["step", "wake"])
def test_models_of_format_1_open_whole(name):
    path = ROOT / "tests" / "data" / f"{name}.format1.model"
    assert read_model(path)[1]["format"] == 1
    model, case = surrogate.load(path), adapters.open_case(DEMO / name)
    if name == "step":
        assert model.predict(case).errors()["U"] < 0.002
    else:
        assert next(model.rollout(case, 1, case.times[-2])).errors()["U"] < 0.005


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("name", ["step", "wake"])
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
