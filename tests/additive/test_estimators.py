import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit
from sklearn.linear_model import LinearRegression
from sklearn.utils.estimator_checks import parametrize_with_checks

from leanfit import AdditiveClassifier, AdditiveRegressor, SearchWarning, fit_many
from tests.additive.tables import friedman, noisy

LINE = np.linspace(0, 1, 200)


def rms(values):
    return np.sqrt(np.mean(np.square(values)))


def uniform(rows, inputs, seed=0):
    return np.random.default_rng(seed).random((rows, inputs))


@parametrize_with_checks(
    [kind(max_size=3, n_jobs=1) for kind in (AdditiveRegressor, AdditiveClassifier)]
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.fixture(scope="module")
def fit():
    X, truth = friedman(400, 1)
    return AdditiveRegressor().fit(X, noisy(truth, 1))


def test_friedmans_function_gives_its_five_inputs_and_its_pair(fit):
    assert list(fit.model_.terms) == ["x1", "x2", "x3", "x4", "x5", ("x1", "x2")]
    X, truth = friedman(2000, 2)
    assert rms(fit.predict(X) - truth) < 0.4
    assert fit.ranking().loc["x4", "effect"] == pytest.approx(10 / 12**0.5, rel=0.1)
    assert fit.feature_importances_.sum() == pytest.approx(1)


def test_the_front_holds_each_models_true_errors(fit):
    X, truth = friedman(400, 1)
    residuals = np.array([noisy(truth, 1) - model(X) for model in fit.front_])
    assert_allclose(fit.front_.rss, (residuals**2).sum(axis=1))
    assert_allclose(fit.front_.max_error, np.abs(residuals).max(axis=1))


def test_a_band_holds_the_true_term_and_is_narrow(fit):
    typical = fit.model_.knot_vectors[3].typical
    low, high = fit.term_interval("x4", LINE, level=0.99)
    assert ((low <= 10 * (LINE - typical)) & (10 * (LINE - typical) <= high)).all()
    assert (high - low).max() < 2


def test_predictions_are_constant_beyond_the_range(fit):
    assert fit.predict(np.full((1, 10), 1e9)) == fit.predict(np.ones((1, 10)))


def test_neither_threads_nor_the_order_of_rows_change_the_result():
    X, truth = friedman(120, 3, inputs=5)
    y, settings = noisy(truth, 1), {"max_size": 12}
    one = AdditiveRegressor(n_jobs=1, **settings).fit(X, y)
    other = AdditiveRegressor(n_jobs=3, **settings).fit(X[::-1], y[::-1])
    assert one.predict(X).tolist() == other.predict(X).tolist()


def test_many_weak_slopes_match_a_linear_model():
    X = np.random.default_rng(0).normal(size=(2200, 10))
    y = noisy(0.2 * X.sum(axis=1), 1)
    fits = [
        each.fit(X[:200], y[:200]) for each in (AdditiveRegressor(max_size=14), LinearRegression())
    ]
    ours, theirs = (rms(fit.predict(X[200:]) - y[200:]) for fit in fits)
    assert ours < 1.05 * theirs


def test_a_few_noisy_rows_are_not_interpolated():
    X = uniform(8, 2)
    assert AdditiveRegressor().fit(X, noisy(X[:, 0], 0.05)).model_.size == 2


def test_noise_gives_a_constant():
    assert AdditiveRegressor().fit(uniform(100, 8), noisy(np.zeros(100), 1)).model_.size == 1


@pytest.mark.parametrize(("rows", "scale", "offset"), [(8, 1, 0), (30, 1e-90, 0), (30, 1e3, 1e12)])
def test_a_line_is_found_exactly(rows, scale, offset):
    x = offset + scale * np.arange(rows)
    fit = AdditiveRegressor().fit(x[:, None], 3 * x)
    assert fit.model_.size == 2
    assert_allclose(fit.predict(x[:, None]), 3 * x, rtol=0, atol=1e-4 * scale)


def test_a_pair_is_found_though_neither_input_matters_alone():
    X = uniform(300, 12)
    y = noisy(np.prod(2 * X[:, [3, 7]] - 1, axis=1), 0.1)
    assert AdditiveRegressor(max_size=10).fit(X, y).model_.columns == [3, 7]
    assert AdditiveRegressor(max_size=10, interactions=0).fit(X, y).model_.size == 1


def test_interactions_caps_the_pairs():
    X = uniform(200, 4)
    y = noisy(4 * X[:, 0] * X[:, 1] + 3 * X[:, 2] * X[:, 3], 0.05)
    front = AdditiveRegressor(interactions=1, max_size=12).fit(X, y).front_
    assert max(sum(isinstance(key, tuple) for key in model.terms) for model in front) == 1


def test_a_raw_table():
    rng, rows = np.random.default_rng(0), 500
    x, kind = rng.random(rows), rng.choice(["a", "b", "c"], rows, p=[0.5, 0.3, 0.2]).astype(object)
    kind[:24], gaps = [f"rare {k // 2}" for k in range(24)], rng.random(rows) < 0.1
    effects = pd.Series(kind).map({"a": 0, "b": 1, "c": -2}).fillna(3).to_numpy()
    truth = np.where(gaps, 5, 2 * x) + effects
    X = pd.DataFrame({"id": [f"n{k}" for k in range(rows)], "x": np.where(gaps, np.nan, x)})
    X = X.assign(kind=kind, constant=1.0, empty=np.nan, copy=2 * X["x"])
    X.loc[np.flatnonzero(~gaps)[np.argmax(x[~gaps])], ["x", "copy"]] = 1e9
    fit = AdditiveRegressor(max_size=12).fit(X, noisy(truth, 0.1))
    assert rms(fit.predict(X) - truth) < 0.03
    assert set(fit.model_.columns) <= {1, 2, 5}
    assert fit.model_.variables[0].levels == ()
    average = np.mean(fit.predict(X.assign(x=0.5, copy=1.0)))
    assert_allclose(fit.predict(X[:2].assign(x=0.5, copy=1.0, kind=["new", None])), average)


def test_dates_and_polars():
    days = np.datetime64("2024-01-01") + np.arange(40)
    X = pl.DataFrame({"day": days.astype("datetime64[ms]"), "kind": ["a", "b"] * 20})
    fit = AdditiveRegressor().fit(X, np.arange(40.0))
    assert np.diff(fit.model_.terms["day"](["2024-01-03", "2024-01-10"])) == pytest.approx(7, 1e-4)


def test_a_wild_y_is_left_out_unless_the_inputs_explain_it():
    X, y = uniform(200, 2), noisy(np.zeros(200), 0.05)
    y += X[:, 0]
    wild = np.isin(np.arange(200), [5, 50, 60, 70])
    with pytest.warns(SearchWarning, match="4 rows, which the fit leaves out: 5, 50"):
        fit = AdditiveRegressor(max_size=5).fit(X, y + 99 * wild)
    assert rms(fit.predict(X) - X[:, 0]) < 0.02
    assert fit.front_.rss[-1] == pytest.approx(np.sum((y + 99 * wild - fit.front_[5](X)) ** 2))
    marked = np.c_[X, wild]
    fit = AdditiveRegressor(max_size=5).fit(marked, y + 99 * wild)
    assert rms(fit.predict(marked) - X[:, 0] - 99 * wild) < 0.03


@pytest.mark.parametrize(
    ("shape", "signs"), [("increasing", {1: 1}), (("increasing", "concave"), {1: 1, 2: -1})]
)
def test_a_shape_holds_whatever_the_other_input_is(shape, signs):
    X = uniform(200, 2)
    y = noisy(np.sqrt(X[:, 0]) * (1 + 3 * X[:, 1]) + 0.3 * np.sin(12 * X[:, 0]), 0.05)
    fit = AdditiveRegressor(shape={0: shape}, max_size=14).fit(X, y)
    assert fit.score(X, y) > 0.9
    line = np.linspace(X[:, 0].min(), X[:, 0].max(), 300)
    for model in fit.front_:
        curves = [model(np.c_[line, 0 * line + other]) for other in np.linspace(-1, 2, 13)]
        assert all((sign * np.diff(curves, order)).min() > -1e-12 for order, sign in signs.items())


def test_huber_loss_outlasts_a_tenth_of_bad_rows():
    X = uniform(300, 2)
    y = noisy(np.sin(5 * X[:, 0]), 0.1) + 30 * (np.arange(300) % 10 == 0)
    fit = AdditiveRegressor(loss="huber", max_size=10).fit(X, y)
    assert rms(fit.predict(X) - np.sin(5 * X[:, 0])) < 0.07


def test_poisson_loss_gives_the_rate_for_one_unit_of_exposure():
    X, rng = uniform(400, 2), np.random.default_rng(1)
    exposure, rate = rng.uniform(1, 50, 400), np.exp(2 * X[:, 0] - 1)
    fit = AdditiveRegressor(loss="poisson", max_size=8)
    fit.fit(X, rng.poisson(rate * exposure), exposure=exposure)
    assert_allclose(fit.predict(X), rate, rtol=0.06)


def test_the_classifier_finds_the_probabilities():
    X = uniform(1500, 3)
    truth = expit(4 - 40 * (X[:, 1] - 0.5) ** 2 - 2)
    y = np.where(np.random.default_rng(1).random(1500) < truth, "yes", "no")
    fit = AdditiveClassifier(max_size=8).fit(X, y)
    assert list(fit.model_.terms) == ["x2"]
    assert rms(fit.predict_proba(X)[:, 1] - truth) < 0.04
    assert_allclose(fit.contributions(X).sum(axis=1), fit.decision_function(X))


def test_equal_rows_of_a_discrete_table_all_count():
    X = np.random.default_rng(0).integers(0, 2, (200, 2))
    assert AdditiveClassifier(max_size=6).fit(X, X[:, 0] ^ X[:, 1]).score(X, X[:, 0] ^ X[:, 1]) == 1


def test_rows_beyond_those_searched_are_fitted_too(monkeypatch):
    monkeypatch.setattr("leanfit.additive.fitting.SEARCHED", 100)
    X = uniform(20_000, 2)
    y = noisy(X[:, 0], 0.2)
    fit = AdditiveRegressor(size=2).fit(X, y)
    assert fit.front_.rss[1] == pytest.approx(np.sum((y - fit.predict(X)) ** 2))
    assert rms(fit.predict(X) - X[:, 0]) < 0.005


def test_a_tolerance_is_met():
    y = np.sin(9 * LINE)
    fit = AdditiveRegressor(tolerance=0.02).fit(LINE[:, None], y)
    assert np.abs(fit.predict(LINE[:, None]) - y).max() <= 0.02


def test_many_fits():
    X = uniform(40, 2)
    fits = fit_many(AdditiveRegressor(), {k: (X, X[:, k]) for k in range(2)}, n_jobs=1)
    assert [list(fits[k].model_.terms) for k in range(2)] == [["x1"], ["x2"]]


@pytest.mark.parametrize(
    ("estimator", "cause"),
    [
        (AdditiveClassifier(), "Only binary classification is supported, but y has 3 classes"),
        (AdditiveRegressor(interactions="all"), "interactions, unless 'auto', must be"),
        (AdditiveRegressor(shape="increasing"), "shape must map inputs to shapes"),
        (AdditiveRegressor(shape={"z": "convex"}), "the inputs are x, kind"),
        (AdditiveRegressor(shape={"x": "up"}), "must be one of 'increasing'"),
        (AdditiveRegressor(shape={"x": ("convex", "concave")}), "contradict"),
        (AdditiveRegressor(shape={"kind": "convex"}), "holds categories"),
        (AdditiveRegressor(loss="max"), "loss must be one of"),
        (AdditiveRegressor(loss="poisson"), "y is negative"),
        (AdditiveRegressor(max_size=2001), "from 1 to 2000"),
    ],
)
def test_bad_input_is_refused(estimator, cause):
    with pytest.raises(ValueError, match=cause):
        estimator.fit(pd.DataFrame({"x": [1, 2, 3], "kind": list("abc")}), [-1, 0, 1])


def test_a_line_is_not_held_twice():
    X = uniform(400, 2)
    y = uniform(400, 1, 1)[:, 0] < expit(4 * (X.sum(axis=1) - 1))
    products = AdditiveClassifier(max_size=5).fit(X, y).front_[5].products
    alone = [each.factors[0] for each in products if len(each.factors) == 1]
    ramps = [(each.column, frozenset(each.knots)) for each in alone if each.form == "ramp"]
    assert len(set(ramps)) == len(ramps) > 0
