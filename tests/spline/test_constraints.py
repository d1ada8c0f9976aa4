import numpy as np
import pandas as pd
import pytest
from hypothesis import given, reject, settings
from hypothesis import strategies as st

from leanfit import GAS, SplineRegressor
from leanfit.spline.data.constraints import SHAPES
from tests.spline.curves import bent, noise

X = np.linspace(0, 10, 60)


@st.composite
def options(draw):
    degree = draw(st.sampled_from([0, 1, 3, 6]))
    period = draw(st.sampled_from([None, None, None, 4.0, 12.0]))
    groups = [["nonnegative"], ["increasing", "decreasing"], ["convex", "concave"]]
    shapes = [draw(st.sampled_from([None, *group])) for group in groups[: 2 + bool(degree)]]
    pins = [(0, 1), (2.5, 0.5)] if "decreasing" in shapes else [(2.5, 0.5), (11, 2)]
    return {
        "degree": degree,
        "periodic": period,
        "shape": tuple(filter(None, shapes[: 1 if period else 3])),
        "through": pins[: draw(st.integers(0, 2))],
        "loss": draw(st.sampled_from(["squared", "huber", "max"])),
        "knot_step": draw(st.sampled_from([None, 0.25])),
        "min_spacing": draw(st.sampled_from([None, 0.6])),
        "fixed_knots": draw(st.sampled_from([None, None, [3.0]])),
        "search": draw(st.sampled_from([None, None, None, GAS(population=6, generations=3)])),
    }


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(options(), st.integers(0, 100))
def test_constraints_hold_on_a_dense_grid_for_the_whole_front(options, seed):
    x = np.r_[0, np.random.default_rng(seed).uniform(0, 10, 78), 10]
    y = np.sin(x + seed) + (x > 6) + noise(seed, 0.2, 80)
    try:
        front = SplineRegressor(size=4, **options).fit(x, y).front_
    except ValueError as error:
        if "No spline" in str(error) or "below the smallest" in str(error):
            reject()
        raise
    for model, worst in zip(front, front.max_error, strict=True):
        values = model(np.linspace(*model.domain, 5001))
        for derivative, sign in map(SHAPES.get, options["shape"]):
            assert (sign * np.diff(values, derivative)).min() > -1e-12
        for place, height in options["through"]:
            assert model(place) == pytest.approx(height, abs=1e-12)
        for derivative in range(np.clip(model.degree, 1, 3) if model.period else 0):
            start, end = model([model.domain[0], np.nextafter(model.domain[1], 0)], derivative)
            assert start == pytest.approx(end, rel=1e-7, abs=1e-7)
        assert not options["knot_step"] or (model.knots % 0.25 == 0).all()
        assert np.diff(model.breaks).min() >= (options["min_spacing"] or 0)
        assert set(options["fixed_knots"] or ()) <= set(model.knots)
        assert np.abs(model(x) - y).max() == pytest.approx(worst)


def test_monotone_fit_never_falls_even_beyond_the_range():
    y = np.clip(X - 3, 0, 3) + noise(25, 0.15, 60)
    fit = SplineRegressor(degree=1, size=4, shape="increasing").fit(X, y)
    assert np.diff(fit.predict(np.linspace(-5, 15, 10_001))).min() > -1e-12
    assert np.std(y - fit.predict(X)) < 0.2


def test_a_shape_that_already_holds_changes_nothing():
    y = np.maximum(X, 3 * X - 8) + noise(1, 0.05, 60)
    free, shaped = (SplineRegressor(degree=1, shape=s).fit(X, y) for s in (None, "increasing"))
    assert shaped.predict(X) == pytest.approx(free.predict(X))


def test_exact_shaped_data_give_the_exact_model():
    fit = SplineRegressor(shape=("increasing", "convex")).fit(X, np.maximum(X - 4.2, 0) ** 3)
    assert fit.model_.knots == pytest.approx([4.2], abs=1e-6)


def test_through_the_origin():
    x = np.linspace(0, 10, 41)
    fit = SplineRegressor(degree=1, size=1, through=[(0, 0)])
    model = fit.fit(x, bent(x) - 1 + noise(26, 0.1, 41)).model_
    assert model(0) == 0
    assert model.knots == pytest.approx([4], abs=0.1)


def test_the_front_starts_where_the_pins_can_be_met():
    pins = [(1, 0), (3, 2), (5, 0), (7, 2)]
    assert SplineRegressor(degree=1, through=pins).fit(X, np.sin(X)).front_.sizes[0] == 2


def test_daily_cycle_with_knots_on_the_hour():
    times = pd.date_range("2024-03-01 03:30", periods=240, freq="h")
    truth = np.sin(np.arange(240) * np.pi / 12)
    fit = SplineRegressor(periodic=pd.Timedelta("1D"), knot_step=np.timedelta64(1, "h"))
    model = fit.fit(times, truth + noise(2, 0.1, 240)).model_
    assert model(times + pd.Timedelta("100D")) == pytest.approx(truth, abs=0.06)
    assert (model.knots == model.knots.astype("datetime64[h]")).all()


def test_periodic_integral_and_scipy_form():
    model = SplineRegressor(periodic=2 * np.pi, size=8).fit(X, 1 + np.cos(X)).model_
    assert model.integral(-7, 30) == pytest.approx(37 + np.sin(30) + np.sin(7), abs=0.01)
    assert model.to_scipy()([-20, 40]) == pytest.approx(model([-20, 40]))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"shape": "rising"}, "shape must be one of"),
        ({"loss": "l1"}, "loss must be one of"),
        ({"shape": ("increasing", "decreasing")}, "'increasing' contradicts 'decreasing'"),
        ({"shape": ("convex", "concave")}, "'convex' contradicts 'concave'"),
        ({"shape": "convex", "degree": 0}, "contradicts degree=0"),
        ({"shape": "convex", "fixed_knots": [5] * 4}, "contradicts fixed_knots"),
        ({"shape": "increasing", "periodic": 5}, "periodic contradicts shape"),
        ({"shape": "increasing", "through": [(0, 1), (1, 0)]}, "through contradicts shape"),
        ({"shape": "convex", "through": [(0, 0), (1, 1), (2, 0)]}, "through contradicts shape"),
        ({"shape": "nonnegative", "through": [(0, -1)]}, "through contradicts shape"),
        ({"through": [(1, 0), (6, 1)], "periodic": 5}, "two values of y at x = 1"),
        ({"through": (0, 0)}, "list of .x, y. pairs"),
        ({"through": [(0, np.nan)]}, "through is NaN"),
        ({"periodic": True}, "periodic must be a distance"),
        ({"knot_step": -1}, "knot_step must be a positive"),
        ({"knot_step": 1, "fixed_knots": [2.5]}, "multiples of knot_step"),
        ({"min_spacing": 2, "fixed_knots": [3, 4]}, "closer than min_spacing"),
        ({"min_spacing": 3, "size": 3}, "contradicts min_spacing"),
    ],
)
def test_contradictions_are_refused_by_name(options, message):
    with pytest.raises(ValueError, match=message):
        SplineRegressor(**options).fit(X, np.sin(X))


def test_periodic_steps_that_fall_on_rows_report_true_errors():
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 9, 80).round(1)
    y = np.sin(2 * np.pi * x / 2.1) + rng.normal(0, 0.05, 80)
    front = SplineRegressor(degree=0, periodic=2.1, knot_step=0.1, size=4).fit(x, y).front_
    assert front.rss == pytest.approx([np.sum((model(x) - y) ** 2) for model in front])


def test_a_shape_that_holds_anyway_leaves_a_jump_square():
    x = np.linspace(0, 1, 300)
    for seed in range(4):
        y = 5 + np.exp(x) + 2 * (x > 0.6) + np.random.default_rng(seed).normal(0, 0.1, 300)
        plain, shaped = (SplineRegressor(size=4, shape=s).fit(x, y) for s in (None, "nonnegative"))
        assert shaped.model_.knots == pytest.approx(plain.model_.knots)
