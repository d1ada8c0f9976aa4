import numpy as np
import pytest
from scipy.linalg import null_space
from sklearn.linear_model import BayesianRidge, RidgeCV

from leanfit import RBFRegressor
from leanfit.rbf.free.ridge import Ridge
from leanfit.rbf.units.kernels import StandardRows
from tests.rbf.tables import rms


def linear(rows, inputs, noise, wave=0):
    """Return training inputs and outputs, then new inputs and the truth there."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows + 1000, inputs))
    truth = X @ rng.normal(size=inputs) + wave * np.sin(2 * X[:, 0])
    return X[:rows], truth[:rows] + rng.normal(0, noise, rows), X[rows:], truth[rows:]


@pytest.mark.parametrize("shape", [(500, 200, 1.4), (150, 60, 0.01), (60, 100, 1), (30, 8, 1)])
def test_many_linear_inputs_do_as_well_as_ridge_regression(shape):
    X, y, new, truth = linear(*shape)
    ours, ridge = (
        rms(fit.fit(X, y).predict(new) - truth) for fit in (RBFRegressor(), BayesianRidge())
    )
    assert ours < 1.1 * ridge


def test_an_exact_plane_takes_two_units():
    X, y, new, truth = linear(100, 30, 0)
    fit = RBFRegressor(tolerance=1e-3).fit(X, y)
    assert fit.model_.size == 2
    assert rms(fit.predict(new) - truth) < 1e-3


@pytest.mark.parametrize("sample", [400, 250])
def test_a_curve_is_found_among_many_slopes(sample, monkeypatch):
    monkeypatch.setattr("leanfit.rbf.free.search.SAMPLE", sample)
    X, y, new, truth = linear(400, 40, 0.2, wave=2)
    fit = RBFRegressor().fit(X, y)
    assert rms(fit.predict(new) - truth) < 0.25  # a plane leaves 1.4
    np.testing.assert_allclose(fit.front_.rss, [np.sum((y - net(X)) ** 2) for net in fit.front_])


@pytest.mark.parametrize("seed", range(6))
def test_a_trend_does_not_hide_a_better_network_on_a_few_inputs(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(1040, 60))
    truth = X[:, :3] @ [2, -1, 1]
    fit = RBFRegressor().fit(X[:40], truth[:40] + rng.normal(0, 0.3, 40))
    assert rms(fit.predict(X[40:]) - truth[40:]) < 1  # ridge regression leaves 1.6


def test_refits_have_the_trend_too():
    X, y, _, _ = linear(150, 40, 0.2)
    front = RBFRegressor(criterion="cv", max_size=2).fit(X, y).front_
    assert min(front.scores) < 0.3**2


@pytest.mark.parametrize("inputs", [10, 60])
def test_the_ridge_is_that_of_greatest_evidence(inputs):
    X, y, _, _ = linear(50, inputs, 6)
    weights = np.linspace(0.5, 1.5, 50)
    found = Ridge(StandardRows(X.T + 5, np.ones((1, 50)), y, weights)).fit(y)
    # The likelihood of the contrasts, which the constant does not reach.
    roots = np.sqrt(weights)
    contrasts = null_space(roots[None]).T * roots
    A, b = contrasts @ X, contrasts @ y

    def deviance(penalty):
        covariance = np.eye(49) + A @ A.T / penalty
        return 49 * np.log(b @ np.linalg.solve(covariance, b)) + np.linalg.slogdet(covariance)[1]

    penalty = min(np.logspace(-2, 4, 200), key=deviance)
    slopes = np.linalg.solve(A.T @ A + penalty * np.eye(inputs), A.T @ b)
    np.testing.assert_allclose(found.slopes, slopes, atol=0.1)
    assert found.mse == pytest.approx(np.sum((b - A @ found.slopes) ** 2) / 50)


def test_small_linear_tables_do_as_well_as_ridge_regression():
    ratios = []
    for rng in np.random.default_rng(0).spawn(8):
        X = rng.normal(size=(1030, 8))
        y = X @ rng.normal(size=8) + rng.normal(size=1030)
        ours, ridge = (fit.fit(X[:30], y[:30]) for fit in (RBFRegressor(), RidgeCV()))
        ratios.append(rms(ours.predict(X[30:]) - y[30:]) / rms(ridge.predict(X[30:]) - y[30:]))
    assert np.mean(ratios) < 1.1
