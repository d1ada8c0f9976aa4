import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.interpolate import BSpline

from leanfit import SplineRegressor
from leanfit.spline.selection import opinion, scores
from tests.spline.curves import noise


def test_the_penalised_spline_is_the_dense_reml_fit():
    rng = np.random.default_rng(0)
    u, w = np.sort(rng.random(100)), rng.uniform(1, 3, 100)
    y, w = np.sin(7 * u) + rng.normal(0, 0.1, 100), w / w.sum()
    basis = BSpline.design_matrix(u, np.arange(-3, 44) / 40, 3).toarray()
    differences = np.diff(np.eye(43), 3, axis=0)
    gram, rough = basis.T * w @ basis, differences.T @ differences
    penalties = np.geomspace(1e-3, 1e9, 49) * np.trace(gram) / np.trace(rough)

    def hat(penalty):
        return basis @ np.linalg.solve(gram + penalty * rough, basis.T * w)

    def reml(penalty):
        occam = np.linalg.slogdet(gram + penalty * rough)[1] - 40 * np.log(penalty)
        return 97 * np.log(w * y @ (y - hat(penalty) @ y)) + occam

    best = hat(min(penalties, key=reml))
    values, freedom = opinion.penalised(u, y, w)
    assert_allclose(values, best @ y, atol=1e-6)
    assert freedom == pytest.approx(np.trace(best), rel=1e-5)


def chosen_with_and_without(x, y):
    fit = SplineRegressor().fit(x, y)
    priced = scores.scores("auto", fit._problem, *scores.knots_and_rss(fit._problem, fit.front_))
    return fit.model_, list(fit.front_)[priced.argmin()]


def test_it_lowers_the_error_on_a_smooth_curve():
    x = np.linspace(0, 1, 250)
    truth = np.cos(14 * x)
    pairs = [chosen_with_and_without(x, truth + noise(seed, 0.2, 250)) for seed in range(30)]
    ours, plain = np.mean([[(model(x) - truth) ** 2 for model in pair] for pair in pairs], (0, 2))
    assert ours < 0.95 * plain


def test_it_is_silent_at_a_jump():
    x = np.linspace(0, 1, 250)
    for seed in range(5):
        ours, plain = chosen_with_and_without(x, np.exp(x) + (x > 0.6) + noise(seed, 0.1, 250))
        assert ours is plain


def test_it_seldom_adds_knots_to_a_true_polynomial():
    x = np.linspace(0, 1, 300)
    fits = (
        SplineRegressor().fit(x, 20 * (x - 0.4) ** 3 + noise(seed, 0.3, 300)) for seed in range(60)
    )
    assert sum(fit.model_.size > 0 for fit in fits) <= 3
