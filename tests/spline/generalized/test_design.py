import numpy as np
import pytest
from scipy.interpolate import BSpline

from leanfit.spline.bsplines import clamped
from leanfit.spline.generalized.design import Design


@pytest.mark.parametrize("degree", [0, 1, 3])
def test_products_match_those_of_the_dense_matrix(degree):
    rng = np.random.default_rng(degree)
    x, columns, w = np.sort(rng.random(60)), rng.normal(size=(60, 2)), rng.random(60)
    padded = clamped(np.array([0.3, 0.5, 0.8]), x, degree)
    design = Design.of(x, padded, degree, columns)
    dense = np.hstack([BSpline.design_matrix(x, padded, degree).toarray(), columns])
    coefficients = rng.normal(size=design.width)
    np.testing.assert_allclose(design.times(coefficients), dense @ coefficients, atol=1e-13)
    np.testing.assert_allclose(design.transposed_times(w), w @ dense, atol=1e-13)
    np.testing.assert_allclose(design.gram(w), dense.T * w @ dense, atol=1e-10)
