"""Ordinary data on which a default fit once went wrong. Each case stands for a kind."""

import numpy as np
import pytest
from scipy.optimize import brentq

from benchmarks.signals import OTHERS, SIGNALS
from leanfit import SplineRegressor
from tests.spline.curves import noise


def rms(values):
    return np.sqrt(np.mean(np.square(values)))


def between(x):
    return np.linspace(x[:-1], x[1:], 30).ravel()


@pytest.fixture(scope="module")
def titration():
    """A weak acid against a strong base, with equivalence at 18.3 mL."""

    def charge(ph, ml):
        anions = 1.83 / (40 + ml) / (1 + 10 ** (4.2 - ph)) + 10 ** (ph - 14)
        return 0.1 * ml / (40 + ml) + 10**-ph - anions

    ml = np.r_[0:17:2.0, 17, 17.5, 18, 18.5, 19, 20, 22]
    return ml, np.round([brentq(charge, 0, 14, args=(v,)) for v in ml] + noise(1, 0.02, 16), 2)


def test_weights_may_span_decades():
    x = np.repeat(np.linspace(0, 5, 11), 4)
    fit = SplineRegressor().fit(x, 10**x * (1 + noise(1, 0.03, 44)), 10 ** (-2 * x))
    assert fit.predict(x) == pytest.approx(10**x, rel=0.06)


def test_one_very_precise_row_does_not_stop_the_search():
    x, sigma = np.linspace(0, 1, 120), np.r_[np.full(119, 0.05), 1e-6]
    truth = np.cos(5 * x) + np.exp(-(((x - 0.4) / 0.05) ** 2))
    fit = SplineRegressor().fit(x, truth + sigma * noise(1, 1, 120), sigma**-2)
    assert fit.predict(x) == pytest.approx(truth, abs=0.2)


def test_a_cusp_is_found_among_binned_rows():
    x = np.linspace(0, 100, 12_000)
    y = 8 * np.exp(np.minimum(x - 40, 0) / 0.4 - np.maximum(x - 40, 0) / 2) + noise(1, 1e-4, len(x))
    assert rms(SplineRegressor().fit(x, y).predict(x) - y) < 1.2e-4


def test_a_rising_titration_has_its_jump(titration):
    ml, ph = titration
    model = SplineRegressor(shape="increasing").fit(ml, ph).model_
    assert rms(model(ml) - ph) < 0.1
    assert between(ml)[model(between(ml), derivative=1).argmax()] == pytest.approx(18.25, abs=0.3)


def test_a_titration_does_not_dip_in_its_last_gap(titration):
    ml, ph = titration
    assert SplineRegressor().fit(ml, ph).predict([21]) == pytest.approx(ph[-2:].mean(), abs=0.3)


@pytest.mark.parametrize("degree", [1, 3])
@pytest.mark.parametrize("y", [np.arange(150) == 40, np.arange(150) + noise(1, 9, 150) > 70])
def test_no_model_of_zeros_and_ones_oscillates(y, degree):
    x = np.arange(150.0)
    for model in SplineRegressor(degree=degree).fit(x, 1.0 * y).front_:
        assert abs(model(between(x)) - 0.5).max() < max(0.75, abs(model(x) - 0.5).max() + 0.05)


@pytest.mark.parametrize("degree", [1, 3])
def test_a_peak_on_nine_rows_is_no_noise(degree):
    x = np.linspace(-3.3, 3.3, 9)
    fit = SplineRegressor(degree=degree).fit(x, np.exp(-(x**2)) + noise(1, 0.01, 9))
    assert fit.predict(x) == pytest.approx(np.exp(-(x**2)), abs=0.15)


@pytest.mark.parametrize(("rows", "period", "sigma"), [(180, 12, 0.6), (60, 5.4, 1e-3)])
def test_a_cycle_is_followed(rows, period, sigma):
    x = np.arange(rows)
    truth = np.sin(2 * np.pi * x / period)
    fit = SplineRegressor().fit(x, truth + noise(1, sigma, rows))
    assert rms(fit.predict(x) - truth) < max(0.75 * sigma, 0.05)


@pytest.mark.parametrize("signal", [SIGNALS["Doppler"], OTHERS["narrow peaks"], OTHERS["sawtooth"]])
def test_peaks_and_jumps_do_not_pass_for_noise(signal):
    for seed in (3, 13):
        x, y = signal.draw(seed)
        assert signal.mse(x, SplineRegressor().fit(x, y).predict(x)) < 0.12 * signal.sigma**2


def test_a_corner_in_rounded_values_is_one_knot():
    x = np.arange(16.0)
    y = np.round(2 * x + 5.3137 * np.maximum(x - 6, 0), 2)
    assert SplineRegressor(degree=1).fit(x, y).model_.knots == pytest.approx([6], abs=0.05)


def test_a_shape_that_holds_anyway_adds_no_knots():
    x = np.repeat(np.geomspace(0.01, 1000, 11), 5)
    truth = 5 + 1000 * x / (1 + x / 5000)
    sigma = np.hypot(1, 0.03 * truth)
    for seed in range(4):
        y = truth + sigma * noise(seed, 1, 55)
        free, rising = (SplineRegressor(shape=s).fit(x, y, sigma**-2) for s in (None, "increasing"))
        assert rising.model_.size <= free.model_.size


@pytest.mark.parametrize("options", [{}, {"degree": 1}, {"shape": "increasing"}])
def test_a_size_is_the_default_fronts_model(options):
    x = np.linspace(0, 1, 150)
    y = np.tanh(9 * x - 4) * (1 + noise(2, 0.03, 150))
    front = SplineRegressor(**options).fit(x, y).front_
    for size in front.sizes[[1, -2, -1]]:
        assert (SplineRegressor(size=size, **options).fit(x, y).predict(x) == front[size](x)).all()


def test_doubt_is_raised_only_where_the_rows_show_no_curve():
    x = np.linspace(0, 1, 50)
    assert "better than a level" in SplineRegressor().fit(x, noise(1, 1, 50)).noise_.doubt
    assert "too few" in SplineRegressor().fit(x[:5], noise(0, 1, 5)).noise_.doubt
    assert SplineRegressor().fit(x, x + noise(0, 0.1, 50)).noise_.doubt is None


def test_a_shape_hides_no_faint_terraces():
    x = (np.arange(200) + 0.5) / 200
    truth = x + np.sin(4 * np.pi * x) / (4 * np.pi)
    fit = SplineRegressor(shape="increasing").fit(x, truth + noise(1, 0.1, 200))
    assert rms(fit.predict(x) - truth) < 0.025


def test_huber_sets_no_run_beside_a_jump_aside():
    fit = SplineRegressor(loss="huber").fit(*SIGNALS["Blocks"].draw(1))
    assert len(fit.noise_.set_aside) < 3
