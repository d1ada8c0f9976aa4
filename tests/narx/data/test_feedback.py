import numpy as np
import pytest
from scipy.signal import lfilter

from benchmarks.plants import controlled, experiment
from leanfit.narx.data.feedback import has_feedback
from tests.narx.systems import record_of


def found(u, y):
    return has_feedback(record_of(y / y.std(), u / u.std(), 0))


@pytest.mark.parametrize("gains", [(0.2, 0.02), (2, 0), (5, 1), None])
@pytest.mark.parametrize("set_point", [0.05, 5])
def test_a_controller_is_found(gains, set_point):
    assert found(*controlled(gains, set_point, 0)[0][:2]) == (gains is not None)


def test_a_controller_that_acts_a_sample_late_is_found():
    rng, (u, y) = np.random.default_rng(0), np.zeros((2, 500))
    for t in range(1, 500):
        u[t], y[t] = rng.normal() - y[t - 1], 0.5 * y[t - 1] + 0.3 * u[t - 1] + rng.normal()
    assert found(u, y)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("shape", [np.positive, np.tanh, lambda u: u + u * u, lambda u: u**3])
@pytest.mark.parametrize("noise", [0, 0.02])
def test_direct_feedthrough_is_not_feedback(seed, shape, noise):
    u = 2 * experiment("bilinear", seed, samples=600).u
    y = lfilter([1], [1, -0.6 * (seed // 3)], shape(u))
    assert not found(u, y + np.random.default_rng(seed).normal(0, noise, 600))
