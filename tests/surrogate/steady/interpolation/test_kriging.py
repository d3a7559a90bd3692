import numpy as np
import pytest
import scipy

from surrogate.steady.interpolation.kriging import KERNELS, Kriging, _negative_log_likelihood

RANDOM = np.random.default_rng(0).uniform(-0.5, 0.5, (300, 3))


def waves(x):
    return np.sin(np.outer(x, [1, 2, 3]) + 1)


@pytest.mark.parametrize("kernel", KERNELS)
def test_it_finds_the_number_that_matters(kernel):
    points, values = RANDOM[:10], waves(RANDOM[:10, 1])
    weights = Kriging.fit(points, values, kernels=[kernel]).weights(np.zeros(3))
    assert weights @ values == pytest.approx([np.sin(1)] * 3, abs=1e-3)


@pytest.mark.parametrize("kernel", KERNELS)
def test_the_gradient_is_that_of_the_likelihood(kernel):
    settings = np.array([-4, 0.3, -1, 0.5, 0.7, 0, -2])
    given = RANDOM[:12], kernel, waves(RANDOM[:12].sum(axis=1))
    expected = scipy.optimize.approx_fprime(
        settings, lambda x: _negative_log_likelihood(x, *given)[0]
    )
    assert _negative_log_likelihood(settings, *given)[1] == pytest.approx(expected, abs=1e-5)


def test_noise_is_averaged_out():
    points = RANDOM[:100, :1]
    noisy = waves(points) + np.random.default_rng(1).normal(0, 0.05, (100, 3))
    kriging = Kriging.fit(points, noisy)
    fitted = np.array([kriging.weights(point) for point in points]) @ noisy
    assert np.std(fitted - waves(points)) < 0.02


def test_dense_exact_results_are_met_nearly_to_rounding():
    points = RANDOM[:, :1]
    kriging = Kriging.fit(points[:250], waves(3 * points[:250]))
    fitted = np.array([kriging.weights(point) for point in points[250:]]) @ waves(3 * points[:250])
    assert np.abs(fitted - waves(3 * points[250:])).mean() < 1e-8


def test_two_cases_give_a_straight_line():
    kriging = Kriging.fit(np.array([[-0.5], [0.5]]), np.array([[0.0], [1.0]]))
    assert kriging.weights(np.array([0.25])) == pytest.approx([0.25, 0.75], abs=0.005)
