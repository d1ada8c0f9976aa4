import numpy as np
import pytest
from scipy.signal import lfilter
from scipy.special import expit, xlogy
from sklearn.linear_model import LogisticRegression, PoissonRegressor

from leanfit import SplineRegressor

X = np.linspace(0, 1, 80)


def hinges(x, knots):
    return np.column_stack([x, *(np.maximum(x - knot, 0) for knot in knots)])


def poisson_glm(columns, y, exposure):
    glm = PoissonRegressor(alpha=0, solver="newton-cholesky", tol=1e-12)
    return glm.fit(columns, y / exposure, sample_weight=exposure).predict(columns)


def test_poisson_rates_are_the_likeliest_with_a_covariate_and_rows_in_any_order():
    rng = np.random.default_rng(0)
    x, exposure, dose = rng.permutation(X), rng.uniform(50, 500, 80), rng.normal(size=80)
    y = rng.poisson(exposure * np.exp(-2 + 3 * abs(x - 0.4) + 0.2 * dose))
    fit = SplineRegressor(degree=1, loss="poisson").fit(x, y, exposure=exposure, covariates=dose)
    assert fit.model_.size == 1

    def rates(knot):
        return poisson_glm(np.column_stack([hinges(x, [knot]), dose]), y, exposure)

    def deviance(rate):
        return 2 * (xlogy(y, y / exposure / rate) - y + exposure * rate).sum()

    (knot,) = fit.model_.knots
    np.testing.assert_allclose(fit.predict(x, dose), rates(knot), rtol=1e-6)
    reported = fit.front_.member(1).extras["deviance"]
    assert reported == pytest.approx(deviance(rates(knot)))
    assert reported <= min(deviance(rates(each)) for each in np.linspace(0.37, 0.43, 25)) + 1e-3


def test_probabilities_are_those_of_logistic_regression():
    x = np.linspace(0, 1, 800)
    y = np.random.default_rng(1).random(800) < expit(-2 + 12 * abs(x - 0.5))
    fit = SplineRegressor(degree=1, loss="binomial").fit(x, y)
    assert fit.model_.knots == pytest.approx([0.5], abs=0.05)
    columns = hinges(x, fit.model_.knots)
    glm = LogisticRegression(C=1e12, solver="newton-cholesky", tol=1e-12).fit(columns, y)
    np.testing.assert_allclose(fit.predict(x), glm.predict_proba(columns)[:, 1], rtol=1e-6)


@pytest.mark.parametrize("seed", range(5))
def test_a_step_is_where_enumeration_puts_it(seed):
    y = np.random.default_rng(seed).poisson(np.where(X < 0.4, 4.0, 0.7))
    gains = [sum(xlogy(p.sum(), p.mean()) for p in (y[:cut], y[cut:])) for cut in range(1, 80)]
    (knot,) = SplineRegressor(degree=0, loss="poisson", size=1).fit(X, y).model_.knots
    assert np.searchsorted(X, knot) == 1 + np.argmax(gains)


def test_overdispersion_is_reported_and_makes_no_breaks():
    rng = np.random.default_rng(2)
    for _ in range(10):
        y = rng.negative_binomial(20, 20 / (20 + 200 * np.exp(2 * X)))
        fit = SplineRegressor(degree=1, loss="poisson").fit(X, y)
        assert fit.model_.size == 0
        assert 15 < fit.noise_.dispersion < 60
    assert "times what chance would give" in str(fit.noise_)


def test_rates_that_wander_are_correlated_noise():
    rng, wander = np.random.default_rng(3), [0.0]
    for _ in range(299):
        wander.append(0.7 * wander[-1] + rng.normal(0, 0.1))
    y = rng.poisson(500 * np.exp(wander))
    fit = SplineRegressor(degree=1, loss="poisson").fit(np.arange(300), y)
    assert (fit.model_.size, fit.noise_.correlation) == (0, pytest.approx(0.63, abs=0.12))


@pytest.mark.parametrize("degree", [0, 1, 3])
@pytest.mark.parametrize("truth", [X > 0.5, abs(X - 0.5) < 0.2, X > 2])
def test_separated_rows_get_finite_probabilities_on_the_right_side(degree, truth):
    fitted = SplineRegressor(degree=degree, loss="binomial").fit(X, truth).predict(X)
    assert ((fitted > 0) & (fitted < 1)).all()
    np.testing.assert_array_equal(fitted > 0.5, truth)


def test_a_run_of_zeros_has_a_small_rate_and_a_small_upper_limit():
    y = np.random.default_rng(4).poisson(5.0 * (X > 0.5))
    fit = SplineRegressor(degree=0, loss="poisson").fit(X, y)
    assert fit.model_.knots == pytest.approx([0.5])
    assert 0 < fit.predict([0.2])[0] < fit.predict_interval(0.2)[1] < 1


def test_constraints_hold_for_rates():
    y = np.random.default_rng(5).poisson(30 * np.exp(np.sin(2.2 * X)))
    fit = SplineRegressor(loss="poisson", shape="increasing", through=[(0, 28)]).fit(X, y)
    rates = fit.predict(np.linspace(0, 1, 999))
    assert np.diff(rates).min() > -1e-8
    assert (rates[0], rates[-1]) == (pytest.approx(28), pytest.approx(78, rel=0.08))


@pytest.mark.parametrize(
    ("settings", "given", "words"),
    [
        ({}, {"y": -np.ones(80)}, "y is negative"),
        ({}, {"y": X}, "not a whole number"),
        ({}, {"exposure": X}, "exposure is zero"),
        ({}, {"exposure": [1, 2]}, "exposure has 2 rows"),
        ({"loss": "binomial"}, {"exposure": 2}, "more cases than there are trials"),
        ({"loss": "squared"}, {"exposure": 2}, "exposure belongs to"),
        ({"log_y": True}, {}, "cannot be combined with log_y"),
        ({"tolerance": 1}, {}, "cannot be combined with tolerance"),
        ({"shape": "convex"}, {}, "cannot be combined with shape='convex'"),
    ],
)
def test_what_cannot_be_counts_is_refused(settings, given, words):
    with pytest.raises(ValueError, match=words):
        SplineRegressor(**{"loss": "poisson"} | settings).fit(X, **{"y": np.full(80, 3)} | given)


@pytest.mark.parametrize(
    ("loss", "rate"), [("binomial", 0.004), ("binomial", 0.01), ("poisson", 0.08)]
)
def test_rare_cases_among_many_rows_are_neither_steps_nor_correlation(loss, rate):
    rng = np.random.default_rng(2)
    x = rng.random(60_000)
    y = rng.random(len(x)) < rate * np.exp(3 * np.abs(x - 0.5))
    fit = SplineRegressor(loss=loss, degree=1).fit(x, y)
    assert fit.model_.knots == pytest.approx([0.5], abs=0.06)
    assert fit.front_.reach < 10
    assert fit.noise_.correlation == 0


def test_counting_noise_does_not_hide_how_slowly_the_rest_fades():
    """The rate's noise has correlation 0.7, and 2.5 times the variance of counting."""
    rng, rows = np.random.default_rng(0), 4000
    drift = lfilter([1], [1, -0.7], rng.normal(0, (0.025 * (1 - 0.7**2)) ** 0.5, rows))
    y = rng.poisson(100 * np.exp(drift))
    fit = SplineRegressor(degree=1, loss="poisson").fit(np.arange(rows), y)
    inflation = (1 + 2.5 * 1.7 / 0.3) / 3.5  # AR(1) noise of the same correlation would have 3
    assert rows / fit.noise_.independent_rows == pytest.approx(inflation, rel=0.15)
