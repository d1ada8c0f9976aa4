import numpy as np
from matplotlib.figure import Figure

from leanfit import Spline, SplineRegressor
from leanfit.kinds.spline.plots import plot_curve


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
