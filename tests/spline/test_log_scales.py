import numpy as np
import pytest
from scipy.integrate import quad

import leanfit
from leanfit import SplineRegressor
from tests.spline.curves import noise

X = np.repeat(np.geomspace(0.01, 1000, 11), 3)
Y = 5 * X**0.8 / (1 + X / 50) ** 0.5 * (1 + noise(0, 0.03, 33))
SCALES = [{"log_x": True}, {"log_y": True}, {"log_x": True, "log_y": True}]


@pytest.fixture(scope="module")
def fit():
    return SplineRegressor(log_x=True, log_y=True).fit(X, Y, Y**-2)


def test_it_is_the_fit_to_the_logarithms(fit):
    plain = SplineRegressor().fit(np.log(X), np.log(Y))
    assert fit.predict(X) == pytest.approx(np.exp(plain.predict(np.log(X))), rel=1e-5)
    assert fit.model_.knots == pytest.approx(np.exp(plain.model_.knots), rel=1e-3)
    errors = fit.predict(X) - Y
    chosen = fit.front_.member(fit.model_.size)
    assert (chosen.rss, chosen.max_error) == pytest.approx((errors**2 @ Y**-2, abs(errors).max()))


@pytest.mark.parametrize("scales", SCALES)
def test_calculus_is_in_the_users_units(scales):
    x = np.linspace(1, 9, 60)
    model = SplineRegressor(size=2, **scales).fit(x, np.exp(np.sin(x) / 4) * x).model_
    places, h = np.array([0.7, 2.1, 5.3]), 1e-5
    for order in (1, 2, 3):
        slope = (model(places + h, order - 1) - model(places - h, order - 1)) / (2 * h)
        assert model(places, order) == pytest.approx(slope, rel=1e-5, abs=1e-7)
    area = quad(model, 0.5, 10, points=[1, *model.knots, 9])[0]
    assert model.integral(0.5, [10, 0.5]) == pytest.approx([area, 0])


def test_inverses_and_intervals_survive_saving(fit, tmp_path):
    leanfit.save(fit.with_intervals(), tmp_path / "assay.json")
    model, x = leanfit.load(tmp_path / "assay.json"), np.array([0.02, 3, 700])
    assert model.inverse(model(x)) == pytest.approx(x)
    low, high = model.interval(x, kind="observation")
    assert high / low == pytest.approx(np.exp(4.3 * 0.03), rel=0.06)
    assert model.inverse_interval(high)[0] == pytest.approx(x, rel=1e-3)
    wide = model.interval(x, kind="observation", sample_weight=(10 * model(x)) ** -2)
    assert np.log(wide[1] / wide[0]) / np.log(high / low) == pytest.approx(9, rel=0.2)


def test_constraints_are_in_the_users_units():
    options = {"through": [(1, 5)], "fixed_knots": [10], "shape": ("increasing", "nonnegative")}
    model = SplineRegressor(log_x=True, log_y=True, **options).fit(X, Y).model_
    assert model(1) == pytest.approx(5)
    assert np.isclose(model.knots, 10).any()
    x = np.geomspace(1, 100, 50)
    exact = SplineRegressor(degree=1, log_y=True, tolerance=0.5).fit(x, x)
    assert abs(exact.predict(x) - x).max() <= 0.5


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"log_x": True}, r"log_x takes logarithms, but x is zero or negative in 1 row: 0\b"),
        ({"log_y": True}, r"log_y takes logarithms, but y is zero or negative in 1 row: 9\b"),
    ],
)
def test_a_value_with_no_logarithm_is_named(options, cause):
    with pytest.raises(ValueError, match=cause):
        SplineRegressor(**options).fit(np.arange(10), np.arange(10)[::-1])


@pytest.mark.parametrize("option", [{"shape": "convex"}, {"knot_step": 1}, {"periodic": 5}])
def test_what_a_logarithm_does_not_preserve_is_refused(option):
    with pytest.raises(ValueError, match=f"log_x contradicts {next(iter(option))}"):
        SplineRegressor(log_x=True, **option).fit(X, Y)
