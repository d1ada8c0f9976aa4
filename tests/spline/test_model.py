"""A spline's values, calculus and other forms."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.integrate import quad

from leanfit import Spline
from tests.spline.curves import noise

INSIDE = np.linspace(0, 10, 101)


def curve(extrapolate="linear", degree=3):
    breaks = [0, 2, *[5] * (degree + 1), 7.5, 10]
    return Spline(degree, breaks, noise(0, 1, len(breaks) + degree - 1), extrapolate)


@pytest.mark.parametrize("degree", [0, 1, 3, 7])
@pytest.mark.parametrize("derivative", [0, 1, 2])
def test_pieces_and_scipy_form_agree_with_the_values(degree, derivative):
    model = curve(degree=degree)
    order = min(derivative, degree + 1)  # SciPy before 1.17 crashes past that
    assert_allclose(model.to_scipy()(INSIDE, order), model(INSIDE, derivative))
    assert [piece.start for piece in model.pieces()] == [0, 2, 5, 7.5]
    for start, end, coefficients in model.pieces():
        x = INSIDE[(start <= INSIDE) & (end > INSIDE)]
        expected = np.polynomial.Polynomial(coefficients).deriv(derivative)(x - start)
        assert_allclose(model(x, derivative), expected, atol=1e-9)


def test_a_jump_takes_the_right_hand_value():
    assert_array_equal(Spline(1, [0, 1, 1, 2], [0, 0, 5, 5])([0.999, 1, 2]), [0, 5, 5])


def test_extrapolation():
    end, slope = curve()(10), curve()(10, derivative=1)
    assert curve()(20) == pytest.approx(end + 10 * slope)
    assert [curve()(20, derivative) for derivative in (1, 2)] == [slope, 0]
    assert [curve("constant")(20, derivative) for derivative in (0, 1)] == [end, 0]
    assert curve("polynomial")(20) == pytest.approx(np.polyval(curve().pieces()[-1][2][::-1], 12.5))
    assert_array_equal(np.isnan(curve("nan")([-1, 0, 10, 11])), [True, False, False, True])
    with pytest.raises(ValueError, match="1 of the x values lie outside the fitted range"):
        curve("error")([5, 11])


@pytest.mark.parametrize("extrapolate", ["linear", "constant", "polynomial"])
@pytest.mark.parametrize(("a", "b"), [(1, 6), (9, -3), (11, 14)])
def test_integral_is_quadrature(extrapolate, a, b):
    model = curve(extrapolate)
    assert model.integral(a, b) == pytest.approx(quad(model, a, b, points=model.breaks)[0])


def test_shapes_follow_the_input():
    assert np.shape(curve()(3)) == ()
    assert curve()(INSIDE[:, None]).shape == (101,)
    assert curve()([]).shape == (0,)


def test_it_cannot_be_changed():
    with pytest.raises(ValueError, match="read-only"):
        curve().coefficients[0] = 1
    with pytest.raises(AttributeError):
        curve().degree = 2


@pytest.mark.parametrize("derivative", [4, 5, 60])
def test_derivatives_above_the_degree_are_zero(derivative):
    assert curve()([-5, 3, 20], derivative).tolist() == [0, 0, 0]
