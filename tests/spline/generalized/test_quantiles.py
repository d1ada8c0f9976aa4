import numpy as np
import pytest
from scipy.interpolate import BSpline
from scipy.stats import norm
from sklearn.linear_model import QuantileRegressor
from sklearn.metrics import mean_pinball_loss

from leanfit import SplineRegressor, load, save

RNG = np.random.default_rng(0)
X = np.sort(RNG.random(2000))
Y = np.sin(7 * X) + (0.1 + 0.4 * X) * RNG.normal(size=2000)


@pytest.mark.parametrize("level", [0.1, 0.5, 0.97])
def test_the_loss_is_that_of_the_linear_programme(level):
    x, y, w = X[::10], Y[::10], np.linspace(1, 3, 200)
    fit = SplineRegressor(loss="quantile", quantile=level, noise="independent", size=2).fit(x, y, w)
    basis = BSpline.design_matrix(x, fit.model_.to_scipy().t, 3).toarray()
    exact = QuantileRegressor(quantile=level, alpha=0, fit_intercept=False).fit(basis, y, w)
    least = mean_pinball_loss(y, exact.predict(basis), alpha=level, sample_weight=w)
    assert fit.front_.member(2).extras["pinball_loss"] == pytest.approx(least, rel=1e-5)


def test_several_levels_follow_the_truth_and_hold_their_shares(tmp_path):
    levels = np.array([0.05, 0.5, 0.9])
    fit = SplineRegressor(loss="quantile", quantile=levels).fit(X, Y)
    found, spread = fit.predict(X), 0.1 + 0.4 * X[:, None]
    errors = (found - np.sin(7 * X)[:, None]) / spread - norm.ppf(levels)
    assert np.sqrt(np.mean(errors**2)) < 0.2  # sampling alone gives about 0.11
    shares = (Y[:, None] < found).reshape(5, -1, 3).mean(axis=1)
    assert (np.abs(shares - levels) < 3 * np.sqrt(levels * (1 - levels) / 400)).all()
    save(fit, tmp_path / "centiles.json")
    np.testing.assert_array_equal(load(tmp_path / "centiles.json")(X), found)


def test_close_levels_on_few_rows_never_cross_and_keep_their_shape():
    x, y = X[::40], np.log(X[::40] + 0.05) + RNG.normal(0, 0.5, 50)
    settings = {"quantile": [0.4, 0.45, 0.5, 0.55], "shape": "increasing", "size": 3}
    model = SplineRegressor(loss="quantile", **settings).fit(x, y).model_
    inside = np.array([curve(np.linspace(x[0], x[-1], 500)) for curve in model.curves])
    assert np.diff(inside, axis=0).min() >= 0
    assert np.diff(inside, axis=1).min() > -1e-8
    assert np.diff(model(np.linspace(-9, 9, 50))).min() >= 0


def test_a_corner_in_the_spread_alone_is_found():
    y = (0.2 + 6 * np.maximum(X - 0.6, 0)) * RNG.normal(size=2000)
    fit = SplineRegressor(degree=1, loss="quantile", quantile=[0.1, 0.5, 0.9]).fit(X, y)
    assert fit.model_.knots == pytest.approx([0.6], abs=0.05)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"quantile": 90}, "strictly between 0 and 1"),
        ({"quantile": [0.9, 0.1]}, "must ascend"),
        ({"quantile": 0.9, "loss": "squared"}, "quantile belongs to"),
        ({"quantile": [0.1, 0.9], "average": True}, "cannot be combined with average"),
    ],
)
def test_bad_levels_are_refused(settings, words):
    with pytest.raises(ValueError, match=words):
        SplineRegressor(**{"loss": "quantile"} | settings).fit(X, Y)


@pytest.mark.parametrize("quantile", [0.5, (0.05, 0.5, 0.95)])
def test_a_poor_small_fit_does_not_pass_for_correlated_noise(quantile):
    x = np.linspace(0, 1, 300)
    truth = np.interp(x, [0, 0.2, 0.45, 1], [100, 50, 48, 0])
    y = truth + np.random.default_rng(1).normal(0, 1, 300)
    fit = SplineRegressor(loss="quantile", quantile=quantile).fit(x, y)
    assert np.median(fit.predict(x).reshape(300, -1), axis=1) == pytest.approx(truth, abs=2)


@pytest.mark.parametrize("level", [0.002, 0.97])
def test_the_rare_rows_beyond_an_outer_quantile_of_many_get_no_knots(level):
    rng = np.random.default_rng(1)
    x = rng.random(40_000)
    fit = SplineRegressor(loss="quantile", quantile=level, degree=1)
    fit.fit(x, 4 * np.abs(x - 0.4) + rng.normal(0, 0.3, len(x)))
    assert fit.model_.knots == pytest.approx([0.4], abs=0.03)
    assert fit.front_.reach < 10
