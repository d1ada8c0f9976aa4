import numpy as np
from matplotlib.figure import Figure

from leanfit import Spline
from leanfit.kinds.spline.plots import plot_curve


def test_a_jump_is_upright_and_names_stay_text():
    step = Spline(0, [0, 1.2345, 3], [0, 5], x_name="$\\oops$")
    ax = plot_curve(step, [0, 3], [0, 5], Figure().add_subplot())
    x, y = ax.lines[1].get_data()
    np.testing.assert_allclose([x[y == 0].max(), x[y == 5].min()], 1.2345, rtol=1e-15)
    assert (ax.get_xlabel(), ax.xaxis.label.get_parse_math()) == ("$\\oops$", False)
