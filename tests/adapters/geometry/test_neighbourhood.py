import numpy as np
import pytest

from adapters import Ranks
from adapters.geometry import gaussian_sums


@pytest.mark.parametrize("axes", [[0, 1, 2], [0, 2]])
def test_sums_and_gradients_are_those_of_gaussian_weights(axes):
    random, radius = np.random.default_rng(0), 0.2
    sources, points = random.random((50, 3)), 3 * random.random((400, 3)) - 1
    values = random.random((50, 2))
    apart = (points[:, None] - sources) * np.isin(range(3), axes) / radius
    weights = np.exp(-np.sum(apart**2, axis=2) / 2)
    exact = np.einsum("ps,psd,sc->pdc", weights, np.dstack([np.ones_like(weights), -apart]), values)
    sums = gaussian_sums(sources, values, points, radius, axes, Ranks())
    assert np.abs(sums - exact).max() < 0.04 * exact.max()


def test_no_sources_give_zeros():
    sums = gaussian_sums(np.empty((0, 3)), np.empty((0, 2)), np.ones((5, 3)), 1, [0, 1], Ranks())
    assert np.array_equal(sums, np.zeros((5, 4, 2)))
