import numpy as np
import pytest
import pyvista

import adapters
from surrogate.inputs.input_features import field_features


def square(count):
    image = pyvista.ImageData(dimensions=(count + 1, count + 1, 1), spacing=[1 / count] * 3)
    return adapters.open_case(image)


def features(case, values, log=False):
    columns = field_features(case, "K", np.column_stack([values]), slice(None), log)
    return {name.rpartition(":")[2]: column for name, column in columns.items()}


@pytest.mark.parametrize("count", [48, 120])
def test_a_blur_damps_a_wave_as_a_gaussian_does_on_any_mesh(count):
    case, number = square(count), 4 * np.pi
    x = case.centres[:, 0]
    found, inner = features(case, 5 + np.sin(number * x)), np.abs(x - 0.5) < 0.25
    damping = np.exp(-((number / 16) ** 2) / 2)
    blur = found["value"] + found["blur1"]
    assert blur[inner] == pytest.approx(5 + damping * np.sin(number * x[inner]), abs=0.02)
    gradient = damping * number / 16 * np.cos(number * x[inner])
    assert found["gradient1_x"][inner] == pytest.approx(gradient, abs=0.05)
    assert blur + found["blur2"] + found["blur3"] + found["mean"] == pytest.approx(5)


def test_each_suffix_is_a_direction_that_a_mirror_image_reverses():
    case = square(12)
    tensor = np.random.default_rng(0).random((144, 6))
    image = np.arange(144).reshape(12, 12)[::-1].ravel()
    mirrored = features(case, tensor[image] * [1, -1, 1, 1, -1, 1], log=True)
    for name, column in features(case, tensor, log=True).items():
        sign = (-1) ** name.split("_").count("y")
        assert mirrored[name] == pytest.approx(sign * column[image], abs=1e-12), name
