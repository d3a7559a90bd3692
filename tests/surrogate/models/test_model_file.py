import numpy as np
import pytest
from support import DATA, DEMO, MODEL

import adapters
import surrogate
from adapters import InputError


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (MODEL.read_bytes()[:-1] + b"\x01", "does not match its checksum"),
        (MODEL.read_bytes().replace(b'format\\": 4', b'format\\": 9'), "has format 9"),
        ((DATA / "transolver.weights.safetensors").read_bytes(), "bare weights"),
        (b"", "not a model file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_damaged_foreign_and_newer_models(tmp_path, content, cause):
    (tmp_path / "m").write_bytes(content)
    with pytest.raises(InputError, match=f"m: .*{cause}"):
        surrogate.load(tmp_path / "m")


def test_a_model_survives_saving(tmp_path):
    model, case = surrogate.load(MODEL), adapters.open_case(DEMO / "step")
    model.save(tmp_path / "copy.model")
    assert np.array_equal(
        surrogate.load(tmp_path / "copy.model").predict(case)["p"], model.predict(case)["p"]
    )
