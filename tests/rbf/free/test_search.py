"""Tables of the kinds that trouble other tools."""

import numpy as np
import pytest

from leanfit import RBFRegressor
from tests.rbf.tables import rms


def residual(X, y):
    return rms(RBFRegressor().fit(X, y).predict(X) - y)


def test_repeated_inputs_leave_their_scatter():
    X = np.tile(np.random.default_rng(31).uniform(-1, 1, (60, 2)), (2, 1))
    y = np.exp(-3 * (X**2).sum(axis=1)) + np.repeat([0.05, -0.05], 60)
    assert 0.05 - 1e-12 < residual(X, y) < 0.06


def test_a_replicated_design_is_evidence():
    X = np.tile([[0, 0], [0, 1], [1, 0], [1, 1]], (20, 1))
    assert residual(X, X[:, 0] ^ X[:, 1]) < 1e-3


def test_a_constant_column_is_ignored():
    t = np.linspace(0, 1, 60)
    fit = RBFRegressor().fit(np.c_[t, np.full(60, 9.0)], np.sin(5 * t))
    assert rms(fit.predict(np.c_[t, np.full(60, -1e6)]) - np.sin(5 * t)) < 0.01


def test_collinear_columns(table):
    X, y = table
    assert 0.04 < residual(np.c_[X, X[:, 0], X.sum(axis=1)], y) < 0.06


@pytest.mark.filterwarnings("ignore::leanfit.core.estimator.SearchWarning")
def test_mixed_units():
    u = np.random.default_rng(33).uniform(0, 1, (200, 2))
    y = np.sin(3 * u[:, 0]) + np.cos(4 * u[:, 1])
    assert residual(u * [1e5, 1e-3] + [1.7e9, 0], y) < 0.005


def test_dense_noisy_points_are_smoothed():
    x, fine = np.linspace(0, 1, 300), np.linspace(0, 1, 3001)
    y = np.sin(6 * x) + np.random.default_rng(34).normal(0, 0.2, 300)
    assert rms(RBFRegressor().fit(x[:, None], y).model_(fine) - np.sin(6 * fine)) < 0.08


def test_fine_detail_is_found():
    x = np.linspace(0, 1, 1000)
    y = np.sin(60 * x) + np.random.default_rng(0).normal(0, 0.2, 1000)
    assert rms(RBFRegressor().fit(x[:, None], y).model_(x) - np.sin(60 * x)) < 0.07


@pytest.mark.parametrize("options", [{}, {"average": True, "criterion": "cv"}])
def test_constant_y_or_inputs_give_a_constant(table, options):
    X, y = table
    assert (RBFRegressor(**options).fit(X, np.full(150, 7.5)).predict(X) == 7.5).all()
    np.testing.assert_allclose(RBFRegressor(**options).fit(0 * X, y).predict(X), y.mean())


@pytest.mark.parametrize("rows", [1, 2, 3])
def test_a_few_rows(table, rows):
    X, y = table
    predicted = RBFRegressor().fit(X[:rows], y[:rows]).predict(X[:rows])
    assert rms(predicted - y[:rows]) <= y[:rows].std() + 1e-12


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("rows", [5, 6, 8])
def test_a_few_exact_rows_are_followed(rows, seed):
    X = np.linspace(0, 4, rows)[:, None]
    y = np.sin(0.9 * X[:, 0]) + 0.4 * X[:, 0]
    assert np.abs(RBFRegressor(random_state=seed).fit(X, y).predict(X) - y).max() < 0.4


@pytest.mark.parametrize("shape", [(2, 1), (3, 2), (5, 1), (8, 3), (20, 2)])
def test_a_tolerance_can_be_met_on_a_few_rows_of_any_y(shape):
    rng = np.random.default_rng(0)
    X, y = rng.permuted(np.indices(shape)[0], axis=0), rng.normal(size=shape[0])
    assert np.abs(RBFRegressor(tolerance=0.01).fit(X, y).predict(X) - y).max() <= 0.01


def test_more_columns_than_rows():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1050, 200))
    y = 2 * X[:, 7] - X[:, 90] + rng.normal(0, 0.2, 1050)
    assert RBFRegressor().fit(X[:50], y[:50]).score(X[50:], y[50:]) > 0.95


def test_a_search_on_a_sample_finishes_on_all_rows(monkeypatch):
    monkeypatch.setattr("leanfit.rbf.free.search.SAMPLE", 300)
    rng = np.random.default_rng(0)
    X = np.sort(rng.uniform(-2, 2, (30_000, 1)), axis=0)
    truth = np.exp(-(X[:, 0] ** 2))
    y = truth + rng.normal(0, 0.3, len(X))
    fit = RBFRegressor(size=1).fit(X, y)
    assert np.std(fit.predict(X) - truth) < 0.006  # 300 rows alone leave about 0.03
    assert fit.front_.member(1).rss == pytest.approx(np.sum((y - fit.predict(X)) ** 2))


def test_a_known_network_is_recovered():
    rng = np.random.default_rng(0)
    X, centers = rng.uniform(0, 10, (400, 2)), np.array([[3, 3], [7, 6]])
    widths = np.array([[1, 2], [1.5, 0.8]])
    y = 1 + np.exp(-0.5 * (((X[:, None] - centers) / widths) ** 2).sum(axis=2)) @ [-2, 3]
    network = RBFRegressor().fit(X, y + rng.normal(0, 0.02, 400)).model_
    order = np.argsort(network.weights)
    np.testing.assert_allclose(network.weights[order], [-2, 3], atol=0.05)
    np.testing.assert_allclose(network.centers[order], centers, atol=0.05)
    np.testing.assert_allclose(network.widths[order], widths, atol=0.05)


def test_an_idle_input_fades_out(table):
    shares = RBFRegressor().fit(*table).feature_importances_
    assert shares[0] > shares[1] > 0.1 > 0.02 > shares[2]
