import numpy as np
import pytest
from matplotlib.figure import Figure

from leanfit import Spline, SplineRegressor
from leanfit.kinds.spline.plots import draw, plot_curve


def test_a_jump_is_upright_and_names_stay_text():
    step = Spline(0, [0, 1.2345, 3], [0, 5], x_name="$\\oops$")
    ax = plot_curve(step, [0, 3], [0, 5], Figure().add_subplot())
    x, y = ax.lines[1].get_data()
    np.testing.assert_allclose([x[y == 0].max(), x[y == 5].min()], 1.2345, rtol=1e-15)
    assert (ax.get_xlabel(), ax.xaxis.label.get_parse_math()) == ("$\\oops$", False)


def test_log_axes_and_the_row_that_was_set_aside():
    x = np.geomspace(0.01, 100, 60)[::-1]
    y = x**2 * np.exp(np.random.default_rng(0).normal(0, 0.03, 60))
    y[20] *= 9
    fit = SplineRegressor(degree=1, log_x=True, log_y=True).fit(x, y)
    ax = fit.plot(x, y, Figure().add_subplot())
    crosses, _, curve = (line.get_data() for line in ax.lines)
    assert (ax.get_xscale(), ax.get_yscale()) == ("log", "log")
    np.testing.assert_allclose(np.ravel(crosses), [x[20], y[20]])
    np.testing.assert_allclose(curve[1], curve[0] ** 2, rtol=0.03)
    other_rows = fit.plot(x, x**2, Figure().add_subplot())
    assert "set aside" not in other_rows.get_legend_handles_labels()[1]


def drawn(fit, x, y, **options):
    figure = Figure(layout="constrained")
    draw(figure, fit, x, y, "", **options)
    figure.draw_without_rendering()
    return figure.axes


def test_residuals_lie_under_their_rows_in_units_of_sigma():
    x = np.geomspace(1, 1000, 40)
    sigma = 0.01 * (1 + np.log(x))
    y = np.log(x) + np.random.default_rng(0).normal(0, sigma)
    fit = SplineRegressor(degree=1, log_x=True).fit(x, y, sigma**-2)
    curve, residuals = drawn(fit, x, y, weights=sigma**-2, sigma=True, front=False)
    np.testing.assert_allclose(residuals.lines[0].get_ydata(), (y - fit.predict(x)) / sigma)
    pixels = [ax.transData.transform(ax.lines[0].get_xydata())[:, 0] for ax in (curve, residuals)]
    np.testing.assert_allclose(*pixels)


def test_a_wild_row_does_not_flatten_the_picture_and_knots_have_intervals():
    x = np.linspace(0, 1, 80)
    y = abs(x - 0.4) + np.random.default_rng(0).normal(0, 0.01, 80)
    y[10] = 1000
    fit = SplineRegressor(degree=1).fit(x, y)
    fit.model_ = fit.with_intervals()
    curve = drawn(fit, x, y, level=0.8)[0]
    assert curve.get_ylim()[1] < 1
    assert "set aside, off the scale" in curve.get_legend_handles_labels()[1]
    assert curve.collections[-1].get_segments()[0][:, 0] == pytest.approx(
        fit.knot_intervals(0.8)[0]
    )
    assert curve.get_legend().get_window_extent().y0 >= curve.get_window_extent().y1


def test_a_tolerance_is_drawn_against_the_worst_error():
    x = np.linspace(0, 1, 80)
    fit = SplineRegressor(degree=1, tolerance=0.01).fit(x, x**2)
    errors, _, tolerance = drawn(fit, x, x**2)[1].lines
    np.testing.assert_allclose(errors.get_ydata(), fit.front_.max_error)
    assert list(tolerance.get_ydata()) == [0.01, 0.01]
