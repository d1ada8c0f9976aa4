import numpy as np
import pytest

from leanfit import SplineRegressor
from leanfit.spline.data.ranges import Ranges
from leanfit.spline.selection.tolerance import noise_bound
from tests.spline.curves import noise

X = np.arange(40.0)


@pytest.mark.parametrize(
    ("x", "options", "message"),
    [
        (X // 2, {}, "least reachable error is 0.5, because the rows at x = 0"),
        (X, {"shape": "decreasing"}, "is 19.5, because y goes against shape"),
        (X, {"through": [(3, 5)]}, "is 2, because a row is that far from a point in through"),
    ],
)
def test_an_unreachable_tolerance_says_what_is_reachable(x, options, message):
    with pytest.raises(ValueError, match=message):
        SplineRegressor(tolerance=0.1, **options).fit(x, X)


def test_noise_is_refused_without_searching_to_the_cap():
    with pytest.raises(ValueError, match=r"so noisy .* An error of 3\.\d+ is reachable"):
        SplineRegressor(tolerance=0.01).fit(np.arange(2000), noise(0, 1, 2000))


@pytest.mark.parametrize("degree", [0, 1, 3])
def test_the_noise_bound_is_a_bound(degree):
    y = noise(degree, 1, 40)
    front = SplineRegressor(degree=degree, loss="max", size=12).fit(X, y).front_
    bounds = np.array([noise_bound(Ranges(X, y, y), degree, size) for size in front.sizes])
    assert (bounds > 0).all()
    assert (bounds <= front.max_error).all()


def test_a_tolerance_finer_than_the_tuned_search_resolves_is_met():
    x = np.linspace(0, 1, 500)
    model = SplineRegressor(tolerance=1e-10).fit(x, np.exp(x / 2)).model_
    assert np.abs(model(x) - np.exp(x / 2)).max() <= 1e-10
    assert model.size <= 34  # what even knots need, since a cubic errs by h⁴·f⁗ / 720
