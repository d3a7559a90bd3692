import numpy as np
import pyvista

import adapters
import surrogate


def plate(gain):
    """Each field is 0 on the left half, and grows on the right one."""
    mesh = pyvista.ImageData(dimensions=(21, 5, 1), spacing=(0.1, 0.1, 1))
    values = gain * np.maximum(mesh.points[:, 0] - 1, 0)
    mesh.point_data.update({"tracer": values, "nut": values, "wide": values + 0.01})
    mesh.field_data["gain"] = [gain]
    return mesh


def test_a_tracer_that_falls_to_zero_is_no_logarithm_and_stays_positive(tmp_path):
    surrogate.train([plate(1), plate(2)], steps=400).save(tmp_path / "m.model")
    model = surrogate.load(tmp_path / "m.model")
    assert {output.name for output in model.encoding.outputs if output.floor} == {"nut", "wide"}
    prediction = model.predict(adapters.open_case(plate(2)))
    assert prediction["tracer"].min() == 0
    assert prediction.errors()["tracer"] < 0.05
