"""The estimator's contract: the front, choosing, repeatability and scikit-learn."""

import pickle
import signal
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from leanfit import GAS, SplineRegressor, degrees_of_freedom
from leanfit.core.estimator import SearchWarning
from tests.spline.curves import noise, zigzag

X = np.linspace(0, 1, 120)
Y = zigzag(X) + noise(7, 0.02, 120)


@pytest.fixture
def fit():
    return SplineRegressor(degree=1).fit(X, Y)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.integers(6, 150), st.sampled_from([0, 1, 3]))
def test_reported_errors_are_true_and_fall_with_size(seed, rows, degree):
    rng = np.random.default_rng(seed)
    x = np.r_[0.1:0.9:5j, rng.beta(0.5, 2, rows).round(rng.integers(1, 4))]
    y, w = np.sin(12 * x) + rng.normal(0, 0.1, len(x)), rng.lognormal(size=len(x))
    front = SplineRegressor(degree=degree).fit(x, y, w).front_
    errors = np.array([model(x) - y for model in front])
    assert_allclose(front.rss, errors**2 @ w, rtol=1e-8, atol=1e-20)
    assert_allclose(front.max_error, np.abs(errors).max(axis=1), rtol=1e-8, atol=1e-12)
    plain = SplineRegressor(degree=degree, noise="independent").fit(x, y, w).front_
    assert (np.diff(plain.rss) < 0).all()


def test_select_chooses_again_from_the_same_front(fit):
    members = fit.front_.members
    assert fit.select(size=2).model_ is fit.front_[2]
    assert_array_equal(fit.predict(X), fit.front_[2](X))
    assert fit.select(tolerance=0.1).model_.size == 4
    assert [fit.select(criterion=name).model_.size for name in ("auto", "bic", "cv")] == [4, 4, 4]
    assert fit.front_.members is members
    assert "<- chosen" in str(fit.front_).splitlines()[5]
    with pytest.raises(ValueError, match="beyond the search"):
        fit.select(size=99)
    with pytest.raises(ValueError, match="least error reached"):
        fit.select(tolerance=1e-6)


def test_criteria_follow_their_formulas():
    fit = SplineRegressor(degree=1, noise="independent").fit(X, Y)
    rss, knots = fit.front_.rss[:5], np.arange(5)
    gcv = rss / 120 / (1 - (2 + 3 * knots) / 120) ** 2
    assert_allclose(fit.select(criterion="gcv").front_.scores[:5], gcv)
    deviance, freedom = 120 * np.log(rss[4] / 120), 2 + 2 * 4
    assert fit.select(criterion="bic").front_.scores[4] == pytest.approx(
        deviance + freedom * np.log(120)
    )
    assert fit.select(criterion="aicc").front_.scores[4] == pytest.approx(
        deviance + 22 + 22 * 12 / 108
    )


def test_a_dropped_size_gives_the_smaller_model():
    front = SplineRegressor(degree=1, max_size=7).fit(X, zigzag(X)).front_
    assert front[7] is front[4]


@pytest.mark.parametrize("search", [None, GAS(generations=10)])
@pytest.mark.parametrize("degree", [1, 3])
def test_fixed_knots_are_kept_and_counted(degree, search):
    front = SplineRegressor(degree=degree, fixed_knots=[0.3, 0.7], search=search).fit(X, Y).front_
    assert front.sizes[0] == 2
    assert all({0.3, 0.7} <= set(model.knots) for model in front)


def test_a_cap_is_reported():
    with pytest.warns(SearchWarning, match="cap of 2 knots"):
        SplineRegressor(degree=1, max_size=2).fit(X, Y)


def test_same_result_whatever_the_threads_and_global_state_untouched():
    x = np.linspace(0, 1, 600)
    y, before = np.sin(40 * x**2) + noise(21, 0.2, 600), pickle.dumps(np.random.get_bit_generator())
    one, many = (SplineRegressor(n_jobs=jobs).fit(x, y).front_ for jobs in (1, 3))
    assert_array_equal(one.rss, many.rss)
    assert pickle.dumps(np.random.get_bit_generator()) == before


def test_in_scikit_learn(fit):
    pipeline = make_pipeline(StandardScaler(), SplineRegressor())
    folds = KFold(3, shuffle=True, random_state=0)
    search = GridSearchCV(pipeline, {"splineregressor__degree": [0, 1]}, cv=folds).fit(
        X[:, None], Y
    )
    assert search.best_params_ == {"splineregressor__degree": 1}
    assert_array_equal(pickle.loads(pickle.dumps(fit)).predict(X), fit.predict(X))
    with pytest.raises(NotFittedError):
        clone(fit).predict(X)


class FirstColumn(SplineRegressor):
    """scikit-learn's checks bring several columns, so this takes the first."""

    def fit(self, X, y, sample_weight=None):
        super().fit(np.asarray(X)[:, 0], y, sample_weight)
        self.n_features_in_ = np.shape(X)[1]
        return self

    def predict(self, X):
        return super().predict(np.asarray(X)[:, 0])


@parametrize_with_checks([FirstColumn(degree=1)], legacy=False)
def test_estimator_api(estimator, check):
    if "n_features_in_after_fitting" not in check.func.__name__:  # the adapter ignores columns
        check(estimator)


def test_names_come_from_series():
    model = SplineRegressor(degree=1).fit(pl.DataFrame({"load": X}), pl.Series("strain", Y)).model_
    assert (model.x_name, model.y_name) == ("load", "strain")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"degree": 19}, "degree must be a whole number from 0 to 18"),
        ({"size": 3, "max_size": 2}, "above max_size"),
        ({"size": 119}, "needs at least 123 distinct x values"),
        ({"max_size": 10**6}, "from 0 to 2000"),
        ({"criterion": "aic"}, "criterion must be one of"),
        ({"fixed_knots": [2]}, "strictly inside the range"),
        ({"fixed_knots": np.linspace(0.501, 0.503, 6)}, "too few rows near"),
        ({"fixed_knots": [0.3, 0.6], "size": 1}, "count in the size"),
        ({"n_jobs": 0}, "n_jobs must be"),
    ],
)
def test_bad_settings_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        SplineRegressor(**options).fit(X, Y)


def test_progress_goes_to_standard_error(capsys):
    SplineRegressor(degree=1, progress=True).fit(X, Y)
    printed = capsys.readouterr()
    assert not printed.out
    assert "refitting" in printed.err


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_ctrl_c_ends_an_endless_search():
    code = (
        "import numpy as np, leanfit; x = np.linspace(0, 1, 999); y = np.sin(50 * x);"
        "leanfit.SplineRegressor(degree=1, size=2).fit(x, y); print(flush=True);"
        "leanfit.SplineRegressor(degree=1, search=leanfit.Memetic(1e9)).fit(x, y)"
    )
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", code], text=True, **pipes) as process:
        process.stdout.readline()
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(0.3)
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=60)[1].rstrip().endswith("KeyboardInterrupt")


def test_given_knots_cost_one_degree_of_freedom_and_searched_ones_more():
    estimator = SplineRegressor(degree=1, fixed_knots=[0.5], max_size=3)
    freedom = degrees_of_freedom(estimator, X, noise(0, 1, 120), draws=150)
    assert freedom[1] == pytest.approx(3, abs=0.7)
    assert freedom[3] > freedom[1] + 2 * 2


@pytest.mark.parametrize("extrapolate", ["linear", "polynomial"])
def test_nonnegative_holds_outside_the_range(extrapolate):
    x = np.linspace(0, 1, 30)
    options = {"degree": 1, "shape": "nonnegative", "extrapolate": extrapolate}
    model = SplineRegressor(**options).fit(x, 2 - x).model_
    assert model([1.5, 3]) == pytest.approx([0.5, 0])
    assert model([1.5, 3], derivative=1) == pytest.approx([-1, 0])
    assert model.integral(0, 5) == pytest.approx(2, rel=1e-5)


def test_columns_go_by_their_names():
    table = pd.DataFrame({"dose": X, "response": Y})
    fit = SplineRegressor().fit(X=table[["dose"]], y=table["response"])
    assert fit.predict(X=table[["dose"]]) == pytest.approx(fit.model_(X))
    with pytest.raises(ValueError, match="the fit was to 'dose'"):
        fit.predict(table[["response"]])


def test_too_many_fixed_knots_are_refused_at_once():
    with pytest.raises(ValueError, match="the most is 2,000"):
        SplineRegressor(fixed_knots=np.arange(1, 2002)).fit(np.arange(5000), np.zeros(5000))
