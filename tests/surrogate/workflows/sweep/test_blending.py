import numpy as np
import pytest

from surrogate.workflows.sweep.blending import kriging_weights


def test_kriging_finds_the_number_that_matters():
    points = np.random.default_rng(0).uniform(-0.5, 0.5, (10, 3))
    values = np.sin(np.outer(points[:, 1], [1, 2, 3]) + 1)
    assert kriging_weights(points, values) @ values == pytest.approx([np.sin(1)] * 3, abs=1e-3)
