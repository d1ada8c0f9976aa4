"""Tables of the kinds that trouble other tools."""

import pickle

import numpy as np
import pytest
from sklearn.linear_model import RidgeCV

import leanfit
from leanfit import RBFRegressor, grid
from tests.rbf.tables import rms


def residual(X, y):
    return rms(RBFRegressor().fit(X, y).predict(X) - y)


def test_saving_and_pickling_change_no_bit(tmp_path):
    X = np.random.default_rng(30).uniform(-1, 1, (120, 2))
    fit = RBFRegressor().fit(X, np.exp(-3 * (X**2).sum(axis=1)))
    assert fit.model_.size == 1
    leanfit.save(fit.model_, tmp_path / "m.json")
    np.testing.assert_array_equal(leanfit.load(tmp_path / "m.json")(X), fit.predict(X))
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(fit)).predict(X), fit.predict(X))


def test_repeated_inputs_leave_their_scatter():
    X = np.tile(np.random.default_rng(31).uniform(-1, 1, (60, 2)), (2, 1))
    y = np.exp(-3 * (X**2).sum(axis=1)) + np.repeat([0.05, -0.05], 60)
    assert 0.05 - 1e-12 < residual(X, y) < 0.06


def test_copies_of_rows_are_no_new_evidence(table):
    X, y = table
    once, often = RBFRegressor().fit(X, y), RBFRegressor().fit(np.tile(X, (4, 1)), np.tile(y, 4))
    np.testing.assert_allclose(often.predict(X), once.predict(X))
    np.testing.assert_allclose(often.front_.rss, 4 * once.front_.rss)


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


@pytest.mark.parametrize("options", [{}, {"centers": grid([(0, 1)] * 3, 3), "width": 0.5}])
@pytest.mark.parametrize("digits", [0, 1, 9])
def test_the_order_of_the_rows_changes_no_bit(table, digits, options):
    X, y = (np.r_[values, values[:30]] for values in (table[0].round(digits), table[1].round(1)))
    rng = np.random.default_rng(0)
    weights, order = rng.random(180), rng.permutation(180)
    fit, shuffled = (
        RBFRegressor(**options).fit(X[rows], y[rows], weights[rows]) for rows in (..., order)
    )
    np.testing.assert_array_equal(shuffled.front_.rss, fit.front_.rss)
    np.testing.assert_array_equal(shuffled.predict_interval(X), fit.predict_interval(X))


def test_more_columns_than_rows():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1050, 200))
    y = 2 * X[:, 7] - X[:, 90] + rng.normal(0, 0.2, 1050)
    assert RBFRegressor().fit(X[:50], y[:50]).score(X[50:], y[50:]) > 0.95


def test_small_linear_tables_do_as_well_as_ridge_regression():
    ratios = []
    for rng in np.random.default_rng(0).spawn(8):
        X = rng.normal(size=(1030, 8))
        y = X @ rng.normal(size=8) + rng.normal(size=1030)
        ours, ridge = (fit.fit(X[:30], y[:30]) for fit in (RBFRegressor(), RidgeCV()))
        ratios.append(rms(ours.predict(X[30:]) - y[30:]) / rms(ridge.predict(X[30:]) - y[30:]))
    assert np.mean(ratios) < 1.1


@pytest.mark.parametrize("seed", range(4))
def test_no_member_spikes_beside_a_step(seed):
    rng = np.random.default_rng(seed)
    x = rng.uniform(0, 1, 80)
    y = (x > 0.5) + rng.normal(0, 0.01, 80)
    for network in RBFRegressor(max_size=15).fit(x[:, None], y).front_:
        assert np.abs(network(np.linspace(x.min(), x.max(), 5000)) - 0.5).max() < 0.85
        assert np.abs(network.weights).max(initial=0) < 100 * y.std()
