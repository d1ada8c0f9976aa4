"""The average and the intervals, against quadrature and against known truths."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from scipy.interpolate import make_smoothing_spline

import leanfit
from leanfit import SplineRegressor
from leanfit.spline.data.problem import Problem
from leanfit.spline.data.rows import Rows
from leanfit.spline.uncertainty.events import FREE_EVENT
from leanfit.spline.uncertainty.sampler import Chain, Models
from leanfit.spline.uncertainty.smoother import best_smooth
from tests.spline.curves import bent, noise

X = np.linspace(0, 10, 60)


def test_chain_matches_quadrature_over_one_knot():
    x = np.linspace(0, 1, 25)
    problem = Problem.of(Rows.of(x, abs(x - 0.4) + noise(0, 0.15, 25)), 1)
    x, y = problem.rows.x, problem.rows.y
    models = Models.splines(problem, x[10:11], 1.0, any_size=False)
    places = np.linspace(x[0], x[-1], 401)[1:-1]
    stiffnesses = np.exp(np.linspace(*models.prior.stiffnesses[FREE_EVENT, 1], 60)) * np.ptp(x) ** 2
    density = np.zeros(len(places))
    for i, place in enumerate(places):
        basis = np.c_[np.ones(25), x, np.maximum(x - place, 0)] / 5
        grams = basis.T @ basis + stiffnesses[:, None, None] * np.diag([0, 0, 1])
        losses = y @ y / 25 - np.linalg.solve(grams, basis.T @ y / 5) @ (basis.T @ y / 5)
        density[i] = np.sum(np.sqrt(stiffnesses / np.linalg.det(grams)) * (50 * losses) ** -11.5)
    chain, draws = Chain(models, np.random.default_rng(0)), []
    for _ in range(4000):
        chain.advance(5)
        draws.append(chain.knots[0])
    found = stats.ecdf(draws).cdf.evaluate(places)
    assert np.abs(found - np.cumsum(density) / density.sum()).max() < 0.04


def test_births_and_deaths_keep_the_prior_where_data_say_nothing():
    problem = Problem.of(Rows.of(X, noise(0, 1, 60)), 1)
    models = Models.splines(problem, np.empty(0), 1.0, any_size=True)
    models.prior.stiffnesses[FREE_EVENT] = 40  # jumps too small to see
    chain, places = Chain(models, np.random.default_rng(0)), []
    for _ in range(6000):
        chain.advance(10)
        places.append(len(set(chain.knots)))
    assert_allclose(np.bincount(places)[:3] / 6000, stats.nbinom.pmf([0, 1, 2], 2, 0.75), atol=0.04)


def test_smoother_is_scipys_with_true_left_out_errors():
    rng = np.random.default_rng(0)
    x, w = np.sort(rng.random(20)), rng.uniform(1, 3, 20)
    y = np.sin(6 * x) + rng.normal(0, 0.1, 20)
    smooth = best_smooth(x, y, w)
    third = np.diff(smooth.curve((x[1:] + x[:-1]) / 2, 3))
    penalty = np.median((w * (y - smooth.curve(x)))[1:-1] / third)
    assert_allclose(smooth.curve(x), make_smoothing_spline(x, y, w, penalty)(x), atol=1e-8)
    for i in (1, 9, 18):
        without = make_smoothing_spline(*(np.delete(a, i) for a in (x, y, w)), penalty)
        assert smooth.left_out[i] == pytest.approx(y[i] - without(x[i]))


def test_breakpoint_and_slope_intervals_cover():
    covered = []
    for seed in range(20):
        fit = SplineRegressor(degree=1, size=1).fit(X, bent(X) + noise(seed, 1, 60))
        low, high = np.r_[fit.knot_intervals(0.8), fit.slope_intervals(0.8)].T
        covered.append((low < [4, 2, -1]) & (high > [4, 2, -1]))
    assert 0.68 < np.mean(covered) < 0.92


def test_size_probabilities_tell_a_break_from_none():
    line, broken = (SplineRegressor(degree=1).fit(X, f + noise(3, 0.5, 60)) for f in (X, bent(X)))
    assert line.size_probabilities()[0] > 0.7
    assert line.knot_intervals().shape == (0, 2)
    assert broken.size_probabilities()[0] == 0
    assert broken.size_probabilities()[1] > 0.6
    assert sum(broken.size_probabilities().values()) == pytest.approx(1)


def test_bands_cover_and_follow_the_noise():
    x = np.linspace(0, 1, 400)
    truth, sigma, curve, readings = np.sin(7 * x), 0.05 + 0.4 * x, [], []
    for seed in range(24):
        fit = SplineRegressor().fit(x, truth + sigma * noise(seed, 1, 400))
        low, high = fit.predict_interval(x)
        curve.append((low < truth) & (truth < high))
        low, high = fit.predict_interval(x, kind="observation")
        new = truth + sigma * noise(100 + seed, 1, 400)
        readings.append((low < new) & (new < high))
    assert 0.89 < np.mean(curve) < 0.99
    assert 0.93 < np.mean(readings) < 0.975
    assert (high - low)[-20] > 3 * (high - low)[20]


def test_bands_widen_in_gaps_outside_and_for_light_rows():
    x = np.r_[np.linspace(0, 3, 50), np.linspace(7, 10, 50)]
    fit = SplineRegressor().fit(x, np.sin(x) + noise(17, 0.1, 100))
    inside, gap, near, far = np.subtract(*fit.predict_interval([2, 5, 11, 40])[::-1])
    assert gap > 2 * inside
    assert far > near > 2 * inside
    low, high = fit.predict_interval([2, 2], kind="observation", sample_weight=[1, 0.01])
    assert 8 < (high - low)[1] / (high - low)[0] < 10


def test_average_beats_one_model_on_a_jump():
    x = np.linspace(0, 1, 256)
    truth, errors = np.exp(x) + (x > 0.6), []
    for seed in range(5):
        fit = SplineRegressor(average=True).fit(x, truth + noise(seed, 0.1, 256))
        errors.append([np.mean((m(x) - truth) ** 2) for m in (fit.model_, fit.front_[4])])
    average, single = np.mean(errors, axis=0)
    assert average < 0.8 * single


@pytest.mark.parametrize("degree", [0, 1, 3])
def test_average_is_calm_between_rows(degree):
    x = np.sort(np.random.default_rng(degree).lognormal(size=40))
    y = np.sin(2 * np.log(x)) + (x > 1) + noise(0, 0.05, 40)
    model = SplineRegressor(degree=degree, average=True).fit(x, y).model_
    assert np.abs(model(np.linspace(x[0], x[-1], 5000)) - 0.5).max() < 2.3


def test_average_of_exact_data_is_exact():
    fit = SplineRegressor(degree=1, average=True).fit(X, bent(X))
    assert_allclose(fit.predict_interval(X), [bent(X)] * 2, atol=1e-4)


def test_average_of_nearly_exact_data_keeps_its_corner():
    fit = SplineRegressor(degree=1, average=True).fit(X, bent(X) + noise(0, 1e-5, 60))
    assert_allclose(fit.predict(X), bent(X), atol=3e-5)


def test_average_keeps_shape_and_pins():
    y = np.clip(X - 3, 0, 3) + noise(25, 0.15, 60)
    model = SplineRegressor(average=True, shape="increasing", through=[(0, 0)]).fit(X, y).model_
    assert np.diff(model(np.linspace(0, 10, 5001))).min() > -1e-12
    assert model(0) == pytest.approx(0, abs=1e-12)
    assert np.abs(model(X) - np.clip(X - 3, 0, 3)).max() < 0.25


@pytest.mark.parametrize("sign", [1, -1])
def test_inverse_interval_is_where_the_band_holds_the_reading(sign):
    fit = SplineRegressor(degree=1).fit(X, sign * (2 * X + noise(0, 0.5, 60)))
    ends = np.concatenate(fit.inverse_interval([sign * 9.0]))
    low, high = fit.predict_interval(ends, kind="observation")
    assert_allclose([high[0], low[1]] if sign > 0 else [low[0], high[1]], sign * 9.0, atol=0.01)


def test_results_repeat_in_any_order_and_survive_saving(tmp_path):
    y = bent(X) + noise(3, 0.5, 60)
    one, two = (SplineRegressor(degree=1, n_jobs=jobs).fit(X, y) for jobs in (1, 2))
    knots, band = one.knot_intervals(), one.predict_interval(X)
    assert_array_equal(pickle.loads(pickle.dumps(two)).predict_interval(X), band)
    assert_array_equal(two.knot_intervals(), knots)
    leanfit.save(one.with_intervals(), tmp_path / "model.json")
    assert_array_equal(leanfit.load(tmp_path / "model.json").interval(X), band)


def test_dates_get_dated_intervals():
    days = np.datetime64("2024-01-01") + np.arange(60)
    fit = SplineRegressor(degree=1).fit(days, bent(X) + noise(0, 0.3, 60))
    ((low, high),) = fit.knot_intervals()
    assert low < np.datetime64("2024-01-24T14") < high


def test_misuse_is_named():
    fit = SplineRegressor().fit(X, bent(X) + noise(0, 0.3, 60))
    for call, message in [
        (lambda: fit.predict_interval(X, level=95), "level must lie strictly between 0 and 1"),
        (lambda: fit.predict_interval(X, kind="mean"), "kind must be one of"),
        (fit.slope_intervals, "Fit with degree=1"),
        (lambda: fit.model_.interval(X), "with_intervals"),
        (lambda: SplineRegressor(average=True, tolerance=1).fit(X, X), "contradicts tolerance"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()
