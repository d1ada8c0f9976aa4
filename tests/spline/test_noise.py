"""Noise that is correlated, uneven, long-tailed or rounded."""

import numpy as np
import pytest
from scipy.signal import butter, lfilter

from leanfit import SplineRegressor
from tests.spline.curves import bent, noise

X = np.linspace(0, 10, 400)
LEVELS = np.repeat(np.geomspace(1, 1000, 10), 5)


def drifting(seed, rows=400, rho=0.8):
    return lfilter([np.sqrt(1 - rho**2)], [1, -rho], noise(seed, 1, rows + 100))[100:]


NOISES = {
    "correlated": drifting,
    "filtered": lambda seed: np.convolve(noise(seed, 0.5, 404), np.ones(5), "valid"),
    "long tails": lambda seed: np.random.default_rng(seed).standard_t(3, 400),
    "growing": lambda seed: noise(seed, 1, 400) * np.linspace(0.02, 1, 400),
}


@pytest.mark.parametrize("kind", NOISES)
def test_breaks_are_counted_right(kind):
    for truth, breaks in ((X, 0), (3 * bent(X), 1)):
        fits = (SplineRegressor(degree=1).fit(X, truth + NOISES[kind](seed)) for seed in range(8))
        assert sum(fit.model_.size == breaks for fit in fits) >= 7


def test_correlation_is_measured_and_governs_the_intervals():
    fits = [SplineRegressor(degree=1).fit(X, X + drifting(seed)) for seed in range(10)]
    assert np.mean([fit.noise_.correlation for fit in fits]) == pytest.approx(0.8, abs=0.04)
    assert "correlated" in str(fits[0].noise_)
    assert np.median([fit.size_probabilities()[0] for fit in fits[:3]]) > 0.5
    widths = [np.ptp(fit.predict_interval(5.0)) / 2 for fit in fits]
    assert 1 < np.median(widths) / (1.96 * np.sqrt(1.8 / 0.2 / 400)) < 1.6


def test_independent_noise_is_plain_least_squares():
    y = X + drifting(0)
    fit = SplineRegressor(degree=1, noise="independent").fit(X, y)
    assert fit.noise_.correlation == 0
    assert fit.front_[0](X) == pytest.approx(np.polyval(np.polyfit(X, y, 1), X))
    assert fit.model_.size > 3


def test_plain_noise_is_left_alone():
    y = np.sin(X) + noise(0, 0.1, 400)
    auto, plain = (SplineRegressor(noise=name).fit(X, y) for name in ("auto", "independent"))
    assert "independent and even" in str(auto.noise_)
    assert auto.noise_.scale == pytest.approx(0.1, rel=0.1)
    assert auto.predict(X) == pytest.approx(plain.predict(X), abs=1e-3)


def test_noise_in_proportion_attracts_no_knots():
    fit = SplineRegressor().fit(X, np.exp(X / 2) * (1 + noise(2, 0.1, 400)))
    assert fit.model_.size <= 5
    assert 0.5 < fit.noise_.ratio / np.exp(5) < 2


def test_what_a_curve_misses_is_not_uneven_noise():
    x = np.linspace(0, 6, 900)
    y = np.round(np.minimum(3e4 * x, 5500) + 1500 * np.tanh(np.maximum(x - 0.5, 0)))
    assert rms_error(SplineRegressor(max_size=30).fit(x, y), x, y) < 3


def rms_error(fit, x, y):
    return np.sqrt(np.mean((fit.predict(x) - y) ** 2))


def test_spikes_are_set_aside_by_their_row_numbers():
    x, order = np.arange(900), np.random.default_rng(0).permutation(900)
    y = np.repeat([20, 31, 16, 27, 18.0], 180) + noise(1, 3, 900)
    y[23::101] += 40
    fit = SplineRegressor(degree=0).fit(x[order], y[order])
    assert fit.model_.size == 4
    assert sorted(order[fit.noise_.set_aside]) == list(x[23::101])


def test_huber_holds_to_a_quarter_of_outliers():
    for seed in range(5):
        rng = np.random.default_rng(seed)
        wild = (rng.random(400) < 0.25) * rng.uniform(1, 5, 400) * rng.choice([-1, 1], 400)
        fit = SplineRegressor(loss="huber").fit(X, np.sin(X) + noise(seed, 0.05, 400) + wild)
        assert fit.predict(X[4:-4]) == pytest.approx(np.sin(X[4:-4]), abs=0.2)


@pytest.mark.parametrize("slope", [0.7, 410.0])
def test_a_rounded_line_is_straight(slope):
    fit = SplineRegressor(degree=1).fit(X, 0.25 * np.round(slope * X))
    assert fit.model_.size == 0
    assert fit.noise_.rounding == pytest.approx(0.25)


def test_clean_steps_are_not_rounding():
    assert SplineRegressor(degree=0).fit(range(8), [0] * 4 + [3] * 4).model_.knots == [3.5]


@pytest.mark.parametrize("weights", [LEVELS**-2, None])
def test_intervals_follow_the_error_bars(weights):
    covered, widths = [], []
    for seed in range(16):
        fit = SplineRegressor().fit(LEVELS, LEVELS * (1 + noise(seed, 0.03, 50)), weights)
        low, high = fit.predict_interval([1, 1000])
        covered.append((low < [1, 1000]) & (high > [1, 1000]))
        widths.append(np.ptp(fit.predict_interval([2, 1000], kind="observation"), axis=0) / 2)
    assert np.mean(covered, axis=0).min() > 0.8
    assert np.median(widths, axis=0) / [2, 1000] == pytest.approx(2.2 * 0.03, rel=0.3)


def test_a_long_record_of_drift_has_no_breaks():
    fit = SplineRegressor(degree=1).fit(np.arange(200_000), drifting(0, 200_000, 0.9))
    assert fit.model_.size == 0
    assert fit.noise_.correlation == pytest.approx(0.9, abs=0.03)


def test_smoothly_filtered_noise_is_noise():
    y = X + lfilter(*butter(2, 0.2), noise(0, 1, 400))
    assert SplineRegressor(degree=1).fit(X, y).model_.size == 0


def test_long_tails_make_no_brief_steps():
    draws = (np.random.default_rng(seed).standard_t(3, 1500) for seed in range(20))
    assert not any(SplineRegressor(degree=0).fit(np.arange(1500), y).model_.size for y in draws)


@pytest.mark.parametrize("loss", ["squared", "huber"])
def test_a_long_record_of_spikes_attracts_no_knots(loss):
    rng, x = np.random.default_rng(0), np.linspace(0, 10, 100_000)
    y = (
        bent(x)
        + rng.normal(0, 0.1, len(x))
        + (rng.random(len(x)) < 0.03) * rng.uniform(0.5, 3, len(x))
    )
    assert SplineRegressor(degree=1, loss=loss).fit(x, y).model_.size == 1


def test_a_long_random_walk_is_noise():
    fit = SplineRegressor().fit(np.arange(100_000), np.cumsum(noise(0, 1, 100_000)))
    assert fit.model_.size <= 3
    assert fit.noise_.correlation > 0.99
    assert not len(fit.noise_.set_aside)


@pytest.mark.parametrize("sigma", [0, 0.03])
def test_what_steps_miss_of_a_smooth_curve_is_not_noise(sigma):
    x = np.linspace(0, 1, 300)
    truth = np.sin(9 * x) * np.exp(-x)
    fit = SplineRegressor(degree=0).fit(x, truth + noise(1, sigma, 300))
    assert fit.noise_.correlation == 0
    assert np.std(fit.predict(x) - truth) < 0.05


@pytest.mark.parametrize("rows", [[0, 5, 7], [150, 152, 153], [199]])
def test_huber_finds_outliers_at_an_end_in_a_cluster_and_at_a_jump(rows):
    x = np.linspace(0, 1, 400)
    y = np.sin(7 * x) - 3 * (x > 0.5) + noise(2, 0.1, 400)
    y[rows] += np.array([2.5, 2.1, 1.9])[: len(rows)]
    assert SplineRegressor(loss="huber").fit(x, y).noise_.set_aside.tolist() == rows


def test_what_a_shape_leaves_unfitted_is_not_correlation():
    x = np.linspace(0, 1, 300)
    y = 1 - x + 0.3 * np.exp(-(((x - 0.4) / 0.08) ** 2)) - 0.5 * (x > 0.7) + noise(3, 0.01, 300)
    fit = SplineRegressor(shape="decreasing").fit(x, y)
    assert fit.noise_.correlation == 0
    assert fit.front_.member(fit.model_.size).rmse < 1.1 * fit.front_.rmse.min()
