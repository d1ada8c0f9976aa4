import numpy as np
import pytest
from scipy import sparse
from scipy.interpolate import BSpline
from scipy.optimize import linprog

from leanfit.core.losses import pinball
from leanfit.spline.bsplines import clamped
from leanfit.spline.generalized.design import Design
from leanfit.spline.generalized.pinball import least_pinball


@pytest.mark.parametrize(("level", "count"), [(0.5, 0), (0.004, 0), (0.9, 2)])
def test_merging_many_rows_reaches_the_optimum_of_the_dual_programme(level, count):
    rng = np.random.default_rng(count)
    x, w = np.sort(rng.random(4000)), rng.uniform(0.2, 2, 4000)
    columns, padded = rng.normal(size=(4000, count)), clamped(np.array([0.4]), x, 1)
    y = np.abs(x - 0.5) + columns.sum(axis=1) + rng.gamma(2, 0.1 + x)
    design = Design.of(x, padded, 1, columns)
    found = least_pinball(design, y, w, level, design.least_squares(y, w))
    dense = sparse.hstack([BSpline.design_matrix(x, padded, 1), columns])
    bounds = np.outer(w, [level - 1, level])
    dual = linprog(-y, A_eq=dense.T, b_eq=np.zeros(design.width), bounds=bounds)
    assert w @ pinball(y - dense @ found, level) == pytest.approx(-dual.fun, rel=2e-6)
