import itertools

import numpy as np
import pytest
from scipy.interpolate import BSpline

from leanfit.minimax import banded
from tests.minimax.twins import least_worst_error


def problem(degree, pieces, curve):
    """Return the rows of a uniform B-spline's design, as a band and as a matrix."""
    x = np.linspace(0, pieces, 20 * pieces, endpoint=False)
    design = BSpline.design_matrix(x, np.arange(-degree, pieces + degree + 1.0), degree).toarray()
    first = x.astype(np.int64)
    basis = np.take_along_axis(design, first[:, None] + np.arange(degree + 1), axis=1)
    return banded.BandedRows(first, basis, curve(x)), design


@pytest.mark.parametrize("degree", [1, 2, 3])
@pytest.mark.parametrize("curve", [np.sin, np.sqrt])
def test_lawson_comes_close_to_the_linear_programme(degree, curve):
    band, design = problem(degree, 7, curve)
    coefficients, error = banded.lawson(band, np.zeros(design.shape[1]))
    assert error == pytest.approx(np.abs(design @ coefficients - band.y).max())
    assert error == pytest.approx(least_worst_error(design, band.y), rel=0.04)


@pytest.mark.parametrize("degree", [1, 2, 3])
def test_rounding_together_matches_enumeration(degree):
    band, design = problem(degree, 4, lambda x: 9 + 9 * np.sin(0.7 * x))
    real = banded.lawson(band, np.zeros(design.shape[1]))[0]

    def cost(whole):
        return (np.abs(design @ whole - band.y).reshape(4, -1).max(axis=1) ** 16).sum()

    moves = np.array(list(itertools.product([-1, 0, 1], repeat=len(real))))
    least = min(map(cost, (np.rint(real) + moves).clip(0, 18)))
    assert cost(banded.whole_numbers(band, real, 0, 18)) == pytest.approx(least, rel=1e-9, abs=0)
