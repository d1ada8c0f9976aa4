import numpy as np
import pytest
from scipy.signal import lfilter

from leanfit.narx.solver.noise import correlation_time, is_white, whiten, whitening_filter

WHITE, CLOCK = np.random.default_rng(3).normal(size=(50_000, 2)), np.arange(50_000)


@pytest.mark.parametrize("polynomial", [[1], [1, -0.8], [1, -1.5, 0.7]])
def test_the_filter_undoes_an_autoregression(polynomial):
    taps = whitening_filter(lfilter([3], polynomial, WHITE[:, :1], axis=0), CLOCK, 8)
    assert taps[-1].ravel() == pytest.approx(polynomial, abs=0.01)


def test_coupled_errors_become_white_and_keep_their_volume():
    errors = lfilter([1], [1, -0.9], WHITE @ [[1, 3], [0, 4]], axis=0).copy()
    whiten(whitening_filter(errors, CLOCK, 8), CLOCK, errors, out := np.empty(errors.shape))
    assert np.cov(out.T) == pytest.approx(4 * np.eye(2), abs=0.1)
    assert correlation_time(out) < 1.05


def test_white_errors_pass_and_a_faint_slow_error_does_not():
    assert np.mean([is_white(errors, 500) for errors in np.split(WHITE[:, :1], 100)]) > 0.95
    slow = lfilter([0.1], [1, -0.9], WHITE[::-1, 0])  # 5% of the variance
    assert is_white(WHITE, 50_000)
    assert not is_white(WHITE + np.outer(slow, [0, 1]), 50_000)


def test_correlation_time_of_a_first_order_process():
    errors = lfilter([1], [1, -0.8], WHITE, axis=0).copy()
    assert correlation_time(errors) == pytest.approx((1 + 0.8) / (1 - 0.8), rel=0.1)
