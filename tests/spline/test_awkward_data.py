"""Inputs of the kinds that break other tools, each with its right result."""

import datetime as dt

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from leanfit import Spline, SplineRegressor
from tests.spline.curves import CORNERS, bent, noise, zigzag


def fit(x, y, weights=None, **options):
    return SplineRegressor(**options).fit(x, y, weights)


def rms(errors):
    return np.sqrt(np.mean(errors**2))


def test_replicates_leave_only_their_scatter():
    x = np.repeat(np.arange(11.0), 4)
    found = fit(x, bent(x) + np.tile([-0.3, -0.1, 0.1, 0.3], 11), degree=1, size=1)
    assert_allclose(found.model_.knots, [4], atol=1e-6)
    assert found.front_.member(1).rss == pytest.approx(2.2, abs=1e-6)


@pytest.mark.parametrize("order", [np.random.default_rng(3).permutation(41), np.arange(41)[::-1]])
def test_any_row_order(order):
    x = np.linspace(0, 10, 41)[order]
    found = fit(x, bent(x), degree=1, size=1)
    assert_allclose(found.model_.knots, [4], atol=1e-6)
    assert_allclose(found.predict(x), bent(x), atol=1e-6)


def test_order_of_tied_rows_changes_nothing():
    x = np.repeat(np.linspace(0, 1, 40), 3)
    y, order = np.sin(9 * x) + noise(0, 0.2, 120), np.random.default_rng(1).permutation(120)
    assert_array_equal(fit(x, y).predict(x), fit(x[order], y[order]).predict(x))


def test_epoch_seconds():
    hours = np.linspace(0, 10, 101)
    x, y = 1.7e9 + 3600 * hours, 0.01 * hours**3 - 0.1 * np.maximum(hours - 4, 0) ** 3
    model = fit(x, y, size=1).model_
    assert_allclose(model.knots, [1700014400], atol=1, rtol=0)
    for start, end, coefficients in model.pieces():
        inside = (x >= start) & (x <= end)
        assert_allclose(np.polyval(coefficients[::-1], x[inside] - start), y[inside], atol=1e-6)


def test_integer_nanoseconds_closer_than_floats_can_tell():
    ticks = np.arange(101)
    x = 1_700_000_000_000_000_000 + ticks
    found = fit(x, bent(ticks / 10), degree=1)
    assert found.model_.size == 1
    assert_allclose(found.predict(x), bent(ticks / 10), atol=1e-9)


@pytest.mark.parametrize(
    "convert",
    [
        lambda days: days,
        lambda days: pd.Series(days.astype("datetime64[ns]")),
        lambda days: pd.Series(days).dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo"),
        lambda days: [dt.datetime.combine(day, dt.time()) for day in days.tolist()],
    ],
)
def test_datetimes(convert):
    x = convert(np.datetime64("2024-03-01") + np.arange(11))
    found = fit(x, bent(np.arange(11.0)), degree=1)
    assert abs(found.model_.knots[0] - np.datetime64("2024-03-05")) < np.timedelta64(1, "s")
    assert_allclose(found.predict(x), bent(np.arange(11.0)), atol=1e-6)
    assert_allclose(found.model_(x, derivative=1)[0], 2 / 86400)


@pytest.mark.parametrize(
    ("x_unit", "y_unit", "weight"), [(1, 1e-9, 1), (1e-30, 1e30, 1), (1e30, 1, 1e-8)]
)
def test_units_do_not_matter(x_unit, y_unit, weight):
    x = np.linspace(0, 1, 120)
    y = zigzag(x) + noise(12, 0.02, 120)
    plain = fit(x, y, degree=1)
    scaled = fit(x * x_unit, y * y_unit, np.full(120, weight), degree=1)
    assert_allclose(plain.model_.knots, CORNERS, atol=0.01)
    assert_allclose(scaled.model_.knots / x_unit, plain.model_.knots, atol=1e-6)
    assert_allclose(scaled.predict(x * x_unit) / y_unit, plain.predict(x), atol=1e-6)


def test_small_wiggle_on_a_large_trend():
    x = np.linspace(0, 1, 200)
    y = 1e6 + 1e5 * x + 1e-3 * (zigzag(x) + noise(1, 0.02, 200))
    assert_allclose(fit(x, y, degree=1).model_.knots, CORNERS, atol=0.01)


def test_rows_of_zero_weight_are_absent():
    x = np.linspace(0, 10, 51)
    y, w = bent(x) + noise(0, 0.1, 51), np.ones(51)
    y[30:40], w[30:40] = -999.0, 0.0
    found, without = fit(x, y, w, degree=1), fit(x[w > 0], y[w > 0], degree=1)
    assert found.n_samples_ == 41
    assert (
        found.select(criterion="bic").front_.scores == without.select(criterion="bic").front_.scores
    )


def test_constant_y():
    found = fit(np.linspace(0, 1, 30), np.full(30, 7.5))
    assert list(found.front_.sizes) == [0]
    assert_allclose(found.predict([0.3, 2]), 7.5, atol=1e-12)


def test_straight_line_is_polyfit():
    x = np.linspace(0, 10, 100)
    y = 2 + 0.5 * x + noise(15, 0.2, 100)
    assert_allclose(fit(x, y, degree=1).predict(x), np.polyval(np.polyfit(x, y, 1), x), atol=1e-9)


@pytest.mark.parametrize("degree", [0, 1, 3])
@pytest.mark.parametrize("rows", [20, 400])
def test_pure_noise_gets_no_knots(degree, rows):
    rng = np.random.default_rng(rows)
    sizes = [
        fit(rng.random(rows), rng.normal(size=rows), degree=degree).model_.size for _ in range(30)
    ]
    assert sizes.count(0) >= 28


@pytest.mark.parametrize(
    ("degree", "knots"),
    [
        (1, [0.21, 0.5, 0.777]),
        (1, [0.3, 0.605, 0.605]),
        (3, [0.3, 0.55]),
        (3, [0.2, 0.6, 0.6, 0.6]),
    ],
)
def test_exact_data_give_the_exact_model(degree, knots):
    truth = Spline(degree, [0, *knots, 1], noise(len(knots), 1, len(knots) + degree + 1))
    x = np.linspace(0, 1, 101)
    found = fit(x, truth(x), degree=degree)
    assert_allclose(found.model_.knots, knots, atol=1e-5)
    assert_allclose(found.predict(x), truth(x), atol=1e-7)
    assert found.front_.sizes[-1] == len(knots)


def test_knot_on_a_data_point():
    found = fit(np.arange(9.0), bent(np.arange(9.0)), degree=1)
    assert_allclose(found.model_.knots, [4])
    assert found.front_.member(1).rss < 1e-12


def test_pieces_come_in_order():
    x = np.arange(25.0)
    model = fit(x, np.interp(x, [0, 6, 11, 19, 24], [0, 18, 8, 12, -8]), degree=1, size=3).model_
    assert_allclose(model.knots, [6, 11, 19], atol=1e-6)
    assert_allclose(
        [piece.coefficients[1] for piece in model.pieces()], [3, -2, 0.5, -4], atol=1e-6
    )


def test_more_knots_than_needed():
    x, grid = np.linspace(0, 10, 40), np.linspace(0, 10, 2001)
    model = fit(x, bent(x) + noise(18, 0.3, 40), degree=1, size=6).model_
    for start, end in zip(model.breaks[:-1], model.breaks[1:], strict=True):
        assert ((x >= start) & (x <= end)).any()
    assert np.abs(model(grid) - bent(grid)).max() < 1.5


def test_steps():
    model = fit(np.arange(60), np.repeat([1, 4, 2], 20) + noise(22, 0.1, 60), degree=0).model_
    assert_allclose(model.knots, [19.5, 39.5])
    assert_allclose(model([0, 30, 59]), [1, 4, 2], atol=0.1)


@pytest.mark.parametrize("degree", [1, 3])
def test_a_jump_is_a_repeated_knot(degree):
    x = np.linspace(0, 1, 100)
    y = x + 2.0 * (x > 0.5) + noise(23, 0.02, 100)
    model = fit(x, y, degree=degree).model_
    assert_allclose(model.knots, [0.5] * (degree + 1))
    assert rms(model(x) - y) < 0.025
    assert model(model.knots[0]) == pytest.approx(2.5, abs=0.05)


def test_gap():
    x = np.r_[np.linspace(0, 3, 50), np.linspace(7, 10, 50)]
    for model in fit(x, np.sin(x) + noise(17, 0.1, 100), size=8).front_:
        assert np.abs(model(np.linspace(3, 7, 401))).max() < 1.5


def test_exact_data_across_a_gap():
    x = np.r_[np.linspace(0, 2, 30), np.linspace(8, 10, 30)]
    model = fit(x, (x - 5) ** 2).model_
    assert model.size == 0
    assert model(5) == pytest.approx(0, abs=1e-8)


LAYOUTS = {
    "far outlier": np.r_[np.linspace(0, 1, 150), 100],
    "two piles": np.r_[np.linspace(0, 1e-3, 80), np.linspace(5, 5.1, 80)],
    "decades": np.logspace(-6, 6, 200),
    "few decades": np.logspace(0, 9, 40),
    "skewed": np.sort(np.random.default_rng(0).lognormal(0, 2, 200)),
    "jittered levels": np.sort(np.repeat(np.arange(16.0), 6) + noise(0, 1e-3, 96)),
}


@pytest.mark.parametrize("degree", [1, 3])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_uneven_x_is_fitted_without_swings(layout, degree):
    x = LAYOUTS[layout]
    truth = np.sin(np.linspace(0, 9, len(x)))
    if layout == "jittered levels":
        truth = np.sin(x / 2)
    found = fit(x, truth + noise(5, 0.05, len(x)), degree=degree)
    assert rms(found.predict(x) - truth) < 0.06
    between = np.linspace(x[:-1], x[1:], 41).ravel()
    for model in found.front_:
        assert np.abs(model(between)).max() < max(np.abs(model(x)).max(), 1) + 0.65


def test_steep_start_is_followed():
    x = np.linspace(0, 1, 120)
    truth = np.exp(-150 * x) + 0.1 * np.sin(8 * x)
    assert np.abs(fit(x, truth + noise(2, 1e-3, 120)).predict(x) - truth).max() < 0.005


def test_noise_that_grows_attracts_no_knots():
    x = np.linspace(0, 1, 400)
    sizes = [
        fit(x, x + noise(seed, 1, 400) * (0.02 + x**2), degree=1).model_.size for seed in range(10)
    ]
    assert sizes.count(0) >= 8


def test_seasons_are_found_after_the_criterion_first_turns():
    x = np.arange(480) / 12
    truth = 0.02 * x**2 + np.sin(2 * np.pi * x)
    assert rms(fit(x, truth + noise(0, 0.05, 480)).predict(x) - truth) < 0.1


def test_many_weighted_rows():
    x = np.linspace(0, 1, 100_000)
    found = fit(x, zigzag(x) + noise(29, 0.1, len(x)), 1 + x, degree=1)
    assert_allclose(found.model_.knots, CORNERS, atol=0.002)


@pytest.mark.parametrize("degree", [0, 1, 3])
def test_a_jump_among_many_rows_lands_on_its_row(degree):
    x = np.arange(200_000.0)
    y = 2.0 * (x > 123_456) + noise(0, 0.1, len(x))
    assert_array_equal(fit(x, y, degree=degree).model_.knots, [123_456.5] * (degree + 1))


@pytest.mark.parametrize(("degree", "knots"), [(1, [0.21, 0.777]), (3, [0.3, 0.55])])
def test_many_exact_rows(degree, knots):
    truth = Spline(degree, [0, *knots, 1], noise(1, 1, len(knots) + degree + 1))
    x = np.random.default_rng(0).random(50_000)
    assert_allclose(fit(x, truth(x), degree=degree).model_.knots, knots, atol=1e-6)


X = np.linspace(0, 10, 41)


def spoilt(values, rows, value):
    values = np.array(values, dtype=float)
    values[rows] = value
    return values


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((X, spoilt(X, [5, 30], np.nan)), "y is NaN or infinite in 2 rows: 5, 30"),
        ((spoilt(X, 3, np.inf), X), "x is NaN or infinite in 1 row: 3"),
        ((X, X, spoilt(X, 7, np.inf)), "weights.* in 1 row: 7"),
        ((X, X, spoilt(X, 2, -1)), "weights.* negative in 1 row: 2"),
        ((X, X, 0 * X), "no weight is positive"),
        ((X, X[1:]), "y has 40 rows, but x has 41"),
        ((np.c_[X, X], X), "x must be one column"),
        ((X, ["a"] * 41), "y must hold only numbers"),
        (([0, 1, 3], [1, 2, 0]), "degree 3 needs at least 4 distinct x values, but got 3"),
        (([], []), "x has 0 rows"),
        ((X, np.ma.masked_less(X, 0.1)), "y is NaN or infinite in 1 row: 0"),
        ((np.ma.masked_less(X, 0.1), X), "x is NaN or infinite in 1 row: 0"),
        ((np.array(["2024-01-01", "NaT"] * 3, "datetime64[D]"), X[:6]), "x is NaN .* 3 rows"),
    ],
)
def test_bad_data_are_refused_by_name_and_row(arguments, message):
    with pytest.raises(ValueError, match=message):
        fit(*arguments)


def test_a_slight_overshoot_does_not_spoil_the_least_squares():
    x = np.linspace(0, 1, 49)
    y = np.exp(-(((x - 0.62) / 0.06) ** 2))
    front = fit(x, y, degree=1, max_size=3, noise="independent").front_
    design = np.column_stack([x**0, x, np.maximum(x[:, None] - front[3].knots, 0)])
    assert front.member(3).rss < 1.02 * np.linalg.lstsq(design, y)[1][0]
