import pytest
from support import DATA, DEMO, MODEL

import surrogate
from adapters import InputError
from surrogate.api.architectures import ARCHITECTURES
from surrogate.models.model_file import read_model, read_tensors, write_model

WEIGHTS = {"transolver++": "transolver_plus", "transolver": "transolver", "bcat": "bcat"}


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_every_row_trains_a_model_that_loads_again(name, tmp_path):
    model = surrogate.train([DEMO / "wake"], architecture=name, steps=1)
    model.save(tmp_path / "m.model")
    loaded = surrogate.load(tmp_path / "m.model")
    assert (type(loaded), loaded.architecture) == (type(model), name)
    assert loaded.encoding == model.encoding


@pytest.mark.parametrize("name", WEIGHTS)
def test_weights_are_known_by_one_marker(name):
    tensors, _ = read_tensors(DATA / f"{WEIGHTS[name]}.weights.safetensors")
    assert [key for key, row in ARCHITECTURES.items() if row.marker in tensors] == [name]


def test_an_unknown_architecture_is_named(tmp_path):
    with pytest.raises(InputError, match=r"choose one of transolver\+\+, transolver, bcat"):
        surrogate.train([DEMO / "step"], architecture="kriging")
    tensors, description = read_model(MODEL)
    write_model(tmp_path / "m.model", tensors, description | {"architecture": "kriging"})
    with pytest.raises(InputError, match="unknown architecture kriging"):
        surrogate.load(tmp_path / "m.model")


def test_the_package_lists_its_public_names():
    assert {"Model", "load", "train"} <= set(dir(surrogate))
    assert [getattr(surrogate, name).__name__ for name in dir(surrogate)] == surrogate.__all__
