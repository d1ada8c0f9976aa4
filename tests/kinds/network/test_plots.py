import numpy as np
from matplotlib.figure import Figure

from leanfit import RBFRegressor


def drawn(inputs, **options):
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (80, inputs))
    y = np.exp(-3 * (X**2).sum(axis=1)) + rng.normal(0, 0.01, 80)
    fit = RBFRegressor(max_size=1).fit(X, y)
    return fit, X, y, fit.plot(X, y, ax=Figure().add_subplot(), **options)


def test_one_input_shows_the_curve_its_units_and_a_band():
    fit, _, _, ax = drawn(1, intervals=True)
    _, curve, unit = ax.lines
    np.testing.assert_allclose(curve.get_ydata(), fit.model_(curve.get_xdata()))
    assert abs(unit.get_xdata()[unit.get_ydata().argmax()]) < 0.02
    assert len(ax.collections) == 1


def test_two_inputs_show_the_centres():
    fit, _, _, ax = drawn(2)
    np.testing.assert_allclose(ax.lines[0].get_xydata(), fit.model_.centers)


def test_more_inputs_show_predicted_against_measured():
    fit, X, y, ax = drawn(3)
    np.testing.assert_allclose(ax.lines[0].get_xydata(), np.c_[y, fit.predict(X)])
