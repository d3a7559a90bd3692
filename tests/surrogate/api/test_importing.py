import shutil

import pytest
import torch
from support import DATA, MODEL

import surrogate
from adapters import InputError


def test_import_never_runs_pickled_code(tmp_path):
    class Copies:
        def __reduce__(self):
            return shutil.copy, (str(MODEL), str(tmp_path / "ran"))

    torch.save({"placeholder": Copies()}, tmp_path / "w.pt")
    with pytest.raises(InputError, match="never run"):
        surrogate.import_network(tmp_path / "w.pt")
    assert not (tmp_path / "ran").exists()


def test_weights_of_another_network_are_refused(tmp_path):
    torch.save(torch.nn.Linear(2, 2).state_dict(), tmp_path / "w.pt")
    with pytest.raises(InputError, match="is not a known network; these can be imported"):
        surrogate.import_network(tmp_path / "w.pt")


def test_a_spec_must_fit_the_weights(tmp_path):
    weights, spec = DATA / "bcat.weights.safetensors", tmp_path / "spec.toml"
    spec.write_text('interval = 0.5\noutputs = [{name = "U", components = 2}, "p"]')
    model = surrogate.import_model(weights, spec)
    assert (model.architecture, model.fields, model.interval) == ("bcat", ["U", "p"], 0.5)
    assert "imported weights" in repr(model)
    for text, cause in {
        'outputs = ["U", "p", "k", "T"]': "names 6 output components, but the network has",
        'outputs = ["p"]\ninputs = ["x"]': "'inputs' is not one of outputs, interval",
        "interval = 1": "'outputs' is missing",
    }.items():
        spec.write_text(text)
        with pytest.raises(InputError, match=f"spec.toml: {cause}"):
            surrogate.import_model(weights, spec)
