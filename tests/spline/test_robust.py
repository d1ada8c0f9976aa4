import numpy as np
import pytest

from leanfit import SplineRegressor
from tests.spline.curves import bent, noise

X = np.linspace(0, 10, 101)


@pytest.mark.parametrize("size", [1, None])
def test_spikes_attract_no_knots(size):
    y = bent(X) + noise(28, 0.05, 101)
    y[[15, 62, 63, 85]] += 12
    fit = SplineRegressor(degree=1, size=size, loss="huber").fit(X, y)
    assert fit.model_.knots == pytest.approx([4], abs=0.1)
    assert fit.predict(X) == pytest.approx(bent(X), abs=0.1)
    assert fit.front_.member(1).rss == pytest.approx(np.sum((fit.predict(X) - y) ** 2))


def test_exact_data_with_spikes_even_at_the_ends():
    y = bent(X)
    y[[0, 30, 100]] = -1e6
    model = SplineRegressor(degree=1, loss="huber", extrapolate="error").fit(X, y).model_
    assert model(X) == pytest.approx(bent(X), abs=1e-6)


def test_the_fit_solves_hubers_equations():
    y = X + np.random.default_rng(0).uniform(0, 1, 101) ** 3
    fit = SplineRegressor(degree=1, size=0, loss="huber", noise="independent").fit(X, y)
    residuals = y - fit.predict(X)
    bound = 1.345 * np.median(np.abs(residuals)) / 0.6745
    assert not len(fit.noise_.set_aside)
    assert abs(np.clip(residuals, -bound, bound).mean()) < 0.25 * abs(residuals.mean())


@pytest.mark.parametrize("x", [np.repeat(np.arange(11.0), 8), np.linspace(0, 10, 20_000)])
def test_outliers_among_replicates_and_in_long_records(x):
    y = bent(x) + noise(1, 0.1, len(x))
    y[7::20] += 5
    fit = SplineRegressor(degree=1, loss="huber").fit(x, y)
    assert fit.model_.size == 1
    assert fit.predict(x) == pytest.approx(bent(x), abs=1 / len(x) ** 0.5)


def test_real_peaks_and_jumps_are_kept():
    truth = np.exp(-12 * (X - 3) ** 2) + (X > 7.05)
    fit = SplineRegressor(loss="huber").fit(X, truth + noise(2, 0.01, 101))
    assert fit.predict(X) == pytest.approx(truth, abs=0.04)
