import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.integrate import quad

from leanfit import SplineRegressor, load, save

RNG = np.random.default_rng(0)
X = RNG.permutation(np.arange(120) / 12)
TABLE = pd.DataFrame(
    {"price": np.sin(X / 2) + 0.3 * RNG.normal(size=120), "site": RNG.choice(list("abc"), 120)}
)
SHIFTS = 2 * TABLE.price + 1.5 * (TABLE.site == "c")
CYCLE = np.sin(2 * np.pi * X) + 0.5 * np.cos(4 * np.pi * X)
NOISE = RNG.normal(0, 0.1, 120)


@pytest.fixture(scope="module")
def fit():
    y = abs(X - 6.3) + SHIFTS + CYCLE + NOISE
    return SplineRegressor(degree=1, season=1).fit(X, y, covariates=TABLE)


def test_exact_rows_give_the_knot_the_effects_and_the_season():
    y = abs(X - 6.3) + SHIFTS + CYCLE
    model = SplineRegressor(degree=1, season=1).fit(X, y, covariates=TABLE).model_
    assert model.knots == pytest.approx([6.3], abs=1e-5)
    assert model.covariates.names == ["price", "site=b", "site=c"]
    assert model.covariates.effects == pytest.approx([2, 0, 1.5], abs=1e-5)
    assert model.season(X) == pytest.approx(CYCLE, abs=1e-5)


def test_a_line_has_the_intervals_of_ordinary_regression():
    y, price = X + 2 * TABLE.price + NOISE, TABLE[["price"]]
    fit = SplineRegressor(degree=1, size=0, noise="independent").fit(X, y, covariates=price)
    columns = np.column_stack([np.ones(120), X, price])
    found, (rss,) = np.linalg.lstsq(columns, y)[:2]
    halves = stats.t.ppf(0.975, 117) * np.sqrt(
        rss / 117 * np.diag(np.linalg.inv(columns.T @ columns))
    )
    tables = fit.segments()[["slope", "slope_low", "slope_high"]], fit.effects()
    for table, estimate, half in zip(tables, found[1:], halves[1:], strict=True):
        assert (table.iloc[0] - estimate).tolist() == pytest.approx([0, -half, half], 0.1, 1e-9)


def test_predictions_are_at_the_means_unless_covariates_are_given(fit):
    assert (fit.model_.size, fit.model_.season.harmonics) == (1, 2)
    shifts = fit.predict(X, TABLE) - fit.predict(X)
    assert shifts == pytest.approx((SHIFTS - SHIFTS.mean()).to_numpy(), abs=0.1)
    assert shifts.mean() == pytest.approx(0, abs=1e-12)


def test_a_band_widens_for_a_covariate_far_from_the_rows(fit):
    far = pd.DataFrame({"price": [100.0], "site": ["a"]})
    low, high = fit.predict_interval([3.0], covariates=far)
    effect = fit.effects().loc["price"]
    assert high - low == pytest.approx(100 * (effect.high - effect.low), rel=0.2)


def test_derivatives_and_integrals_hold_the_season(fit):
    model = fit.model_
    assert model(2.1, 1) == pytest.approx((model(2.1 + 1e-6) - model(2.1 - 1e-6)) / 2e-6)
    assert model.integral(0.2, 4.6) == pytest.approx(quad(model, 0.2, 4.6, limit=200)[0])
    for refused in (model.to_scipy, lambda: model.inverse(1)):
        with pytest.raises(ValueError, match=r"model\.trend"):
            refused()


def test_a_saved_model_keeps_every_term_and_its_intervals(fit, tmp_path):
    save(fit.with_intervals(), tmp_path / "model.json")
    loaded = load(tmp_path / "model.json")
    np.testing.assert_array_equal(loaded(X, covariates=TABLE), fit.predict(X, TABLE))
    expected = fit.predict_interval(X, covariates=TABLE)
    np.testing.assert_array_equal(loaded.interval(X, covariates=TABLE), expected)


def test_many_covariates_do_not_make_a_smooth_curve_look_lacking():
    rng, x = np.random.default_rng(1), np.linspace(0, 1, 100)
    for _ in range(5):
        y, idle = np.sin(5 * x) + rng.normal(0, 0.1, 100), rng.normal(size=(100, 12))
        assert SplineRegressor().fit(x, y, covariates=idle).model_.size <= 3


def test_spikes_are_set_aside_beside_covariates():
    y = (X + SHIFTS + NOISE).to_numpy() + 30 * np.isin(np.arange(120), [7, 50])
    fit = SplineRegressor(degree=1).fit(X, y, covariates=TABLE)
    assert fit.noise_.set_aside.tolist() == [7, 50]
    assert fit.effects().estimate.tolist() == pytest.approx([2, 0, 1.5], abs=0.06)


@pytest.mark.parametrize(
    ("settings", "covariates", "words"),
    [
        ({}, 2 * X + 1, "'x1' repeats x"),
        ({"degree": 0}, X, "'x1' repeats x"),
        ({}, np.column_stack([NOISE, 3 * NOISE]), "'x2' repeats the covariates"),
        ({}, np.ones(120), "is constant"),
        ({}, NOISE[1:], "has 119 rows"),
        ({}, np.where(X == 1, np.nan, NOISE), "is missing in 1 row"),
        ({"loss": "max"}, NOISE, "covariates cannot be combined with loss='max'"),
        ({"season": 9}, None, "too few to tell it from the trend"),
        ({"season": 1 / 12}, None, "one phase"),
        ({"season": 1, "periodic": 2}, None, "season cannot be combined with periodic"),
    ],
)
def test_columns_that_cannot_be_fitted_are_refused(settings, covariates, words):
    with pytest.raises(ValueError, match=words):
        SplineRegressor(**settings).fit(X, CYCLE, covariates=covariates)


def test_new_rows_must_have_known_levels(fit):
    with pytest.raises(ValueError, match="'site' has a level that the fit never saw"):
        fit.predict(X, TABLE.assign(site="z"))
