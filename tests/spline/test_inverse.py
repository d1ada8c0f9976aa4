from dataclasses import replace

import numpy as np
import pytest

from leanfit import Spline
from leanfit.core.axis import Axis

RAMP = Spline(1, [0, 1, 2, 3, 4, 4, 5], [0, 2, 2, 2, 3, 5, 6])


@pytest.mark.parametrize("degree", [1, 2, 3, 9, 18])
@pytest.mark.parametrize("sign", [1, -1])
def test_the_inverse_undoes_the_curve(degree, sign):
    rng = np.random.default_rng(degree)
    model = Spline(degree, np.sort(rng.random(8)), sign * np.cumsum(0.1 + rng.random(7 + degree)))
    x = np.r_[np.linspace(-1, 2, 301), model.breaks]
    assert model.inverse(model(x)) == pytest.approx(x, abs=1e-10)


def test_flat_stretches_jumps_and_missing_values():
    assert RAMP.inverse([2, 4, np.nan]) == pytest.approx([2, 4, np.nan], nan_ok=True)
    assert Spline(0, [0, 2, 6], [1, 3]).inverse([1, 2, 3]).tolist() == [1, 2, 4]
    assert np.ndim(RAMP.inverse(1)) == 0


@pytest.mark.parametrize(
    ("extrapolate", "expected"),
    [("linear", [np.nan, 2.5]), ("polynomial", [np.nan, 2]), ("constant", [0, 1])],
)
def test_values_out_of_range_follow_extrapolate(extrapolate, expected):
    square = Spline(2, [0, 1], [0, 0, 1], extrapolate)
    assert square.inverse([-1, 4]) == pytest.approx(expected, nan_ok=True)


def test_out_of_range_may_be_nan_or_an_error():
    assert np.isnan(replace(RAMP, extrapolate="nan").inverse(7))
    with pytest.raises(ValueError, match="outside the curve's range, 0 to 6"):
        replace(RAMP, extrapolate="error").inverse(7)


def test_dates_come_back_as_dates():
    model = Spline(1, [0, 86400], [0, 24], axis=Axis("datetime", 0))
    assert model.inverse(6) == np.datetime64("1970-01-01T06")


def test_a_dip_inside_one_piece_is_refused():
    with pytest.raises(ValueError, match="both rises and falls"):
        Spline(3, [0, 1], [0, 2, -1, 1]).inverse(0.5)
