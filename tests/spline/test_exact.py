import warnings

import numpy as np
import pytest

from leanfit import SplineRegressor
from tests.minimax.twins import least_line_error

X = np.linspace(0, 1, 2000)


def broken_line(tolerance, **options):
    return SplineRegressor(degree=1, loss="max", tolerance=tolerance, **options)


@pytest.mark.parametrize("seed", range(3))
def test_the_front_is_what_enumeration_finds(seed):
    x, y = np.arange(8.0), np.random.default_rng(seed).normal(size=8)
    least = [least_line_error(x, y, y, links) for links in (1, 2, 3)]
    fit = broken_line(least[-1] * 1.00001).fit(x, y)
    errors = [fit.front_.member(min(size, fit.model_.size)).max_error for size in range(3)]
    assert fit.model_.size <= 2
    assert errors == pytest.approx(least, rel=1e-5)


@pytest.mark.parametrize("shape", [None, ("increasing", "convex")])
@pytest.mark.parametrize(("excess", "knots"), [(1.0001, 19), (0.97, 20)])
def test_a_parabola_gets_the_fewest_knots(shape, excess, knots):
    tolerance = excess / (8 * 20**2)
    fit = broken_line(tolerance, shape=shape).fit(X, X**2)
    assert fit.model_.size == knots
    assert np.abs(fit.predict(X) - X**2).max() <= tolerance
    assert (fit.front_.max_error <= 1.01 / (8 * (fit.front_.sizes + 1) ** 2)).all()


@pytest.mark.parametrize("options", [{"size": 120}, {"max_size": 120}, {}], ids=str)
def test_without_a_tolerance_every_size_is_the_best(options):
    with warnings.catch_warnings(action="ignore"):
        front = broken_line(None, **options).fit(X, X**2).front_
    for size in range(121):
        assert front.member(size).max_error <= 1.01 / (8 * (size + 1) ** 2)


def test_without_a_tolerance_an_exact_line_ends_the_front():
    model = broken_line(None).fit(X, np.abs(X - 0.3)).model_
    assert model.knots == pytest.approx([0.3])


def test_ties_and_max_size():
    x, y = np.r_[X, X], np.r_[X**2 - 0.01, X**2 + 0.01]
    fit = broken_line(0.02, max_size=9).fit(x, y)
    assert (fit.model_.size, fit.front_.sizes[-1]) == (3, 9)


@pytest.mark.parametrize("tolerance", [0.06, None])
def test_a_shape_that_the_exact_line_breaks_still_holds(tolerance):
    x = X[::50]
    y = x + 0.2 * np.sin(8 * x)
    assert np.diff(broken_line(tolerance).fit(x, y).model_.coefficients).min() < 0
    fit = broken_line(tolerance, shape="increasing").fit(x, y)
    assert np.diff(fit.model_.coefficients).min() > -1e-9
