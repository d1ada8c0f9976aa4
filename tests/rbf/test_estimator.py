import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

from leanfit import RBFRegressor, grid
from leanfit.core.estimator import SearchWarning

EXPECTED_FAILURES = {
    "check_sample_weight_equivalence_on_dense_data": (
        "A weight is a precision, of which only ratios matter, not a count of repeated rows."
    )
}
ON_GRID = {"centers": grid([(0, 1)] * 3, 4), "width": 0.4}


@parametrize_with_checks(
    [RBFRegressor(max_size=3)], expected_failed_checks=lambda _: EXPECTED_FAILURES
)
def test_scikit_learn_contract(estimator, check):
    check(estimator)


@pytest.mark.parametrize("options", [{}, ON_GRID])
def test_the_front_reports_true_errors(table, options):
    (X, y), weights = table, np.linspace(1, 40, 150)
    front = RBFRegressor(**options).fit(X, y, weights).front_
    np.testing.assert_allclose(front.rss, [weights @ (y - net(X)) ** 2 for net in front])
    np.testing.assert_allclose(front.max_error, [np.abs(y - net(X)).max() for net in front])
    assert (np.diff(front.rss) < 0).all()


@pytest.mark.parametrize("options", [{}, ON_GRID])
def test_size_tolerance_and_max_size(table, options):
    X, y = table
    assert RBFRegressor(size=3, **options).fit(X, y).model_.size == 3
    assert RBFRegressor(max_size=0, **options).fit(X, y).model_.size == 0
    assert np.abs(RBFRegressor(tolerance=0.3, **options).fit(X, y).predict(X) - y).max() <= 0.3
    with pytest.raises(ValueError, match="beyond the search"):
        RBFRegressor(max_size=2, **options).fit(X, y).select(size=3)


@pytest.mark.parametrize("options", [{}, ON_GRID])
def test_a_size_gives_the_network_that_the_front_shows(table, options):
    X, y = table
    front = RBFRegressor(**options).fit(X, y).front_
    for size in (0, 1, front.chosen + 1, front.reach):
        asked = RBFRegressor(size=size, **options).fit(X, y)
        np.testing.assert_array_equal(asked.predict(X), front[size](X))
    beyond = RBFRegressor(size=front.reach + 5, **options).fit(X, y)
    assert beyond.model_.size > front.reach


@pytest.mark.parametrize("criterion", ["gcv", "aicc", "bic", "cv"])
def test_every_criterion_chooses_a_network_near_the_noise(table, criterion):
    front = RBFRegressor().fit(*table).select(criterion=criterion).front_
    assert 0.035 < front.member(front.chosen).rmse < 0.06


def test_a_cap_that_stops_the_search_is_reported(table, monkeypatch):
    monkeypatch.setattr("leanfit.rbf.data.limits.DEFAULT_CAP", 2)
    with pytest.warns(SearchWarning, match="cap of 2 units"):
        RBFRegressor().fit(*table)


def test_zero_weights_remove_rows_and_only_ratios_matter(table):
    X, y = table
    padded = RBFRegressor().fit(np.r_[X, X], np.r_[y, y - 999], np.repeat([1e-8, 0], 150))
    np.testing.assert_array_equal(padded.predict(X), RBFRegressor().fit(X, y).predict(X))


@pytest.mark.parametrize("options", [{}, ON_GRID])
def test_threads_change_no_bit(options):
    rng = np.random.default_rng(1)
    X = rng.uniform(0, 1, (2500, 3))
    y = np.sin(5 * X[:, 0] * X[:, 1]) + rng.normal(0, 0.1, 2500)
    one, many = (RBFRegressor(max_size=4, n_jobs=n, **options).fit(X, y) for n in (1, 3))
    np.testing.assert_array_equal(one.front_.rss, many.front_.rss)
    np.testing.assert_array_equal(one.predict_interval(X), many.predict_interval(X))


@pytest.mark.parametrize("library", [pd, pl])
def test_frames_keep_their_names(table, library):
    X, y = table
    frame = library.DataFrame(dict(zip("abc", X.T, strict=True)) | {"z": y})
    fit = RBFRegressor(max_size=2).fit(frame[["a", "b", "c"]], frame["z"])
    assert (fit.model_.x_names, fit.model_.y_name) == (("a", "b", "c"), "z")
    np.testing.assert_array_equal(fit.predict(frame[["a", "b", "c"]]), fit.predict(X))
    with pytest.raises(ValueError, match=r"columns \['a', 'b', 'z'\]"):
        fit.predict(frame[["a", "b", "z"]])


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ([1, np.nan, 3], "Column 'b' of X is NaN or infinite in 1 row: 1"),
        (pd.array([1, None, 3], dtype="Int64"), "Column 'b' of X"),
        (["low", "high", "low"], "Column 'b' of X must hold only numbers"),
        (pd.date_range("2024-01-01", periods=3), "Column 'b' of X holds dates"),
        ([1, 2, 1e300], "Column 'b' of X reaches 1e\\+300"),
    ],
)
def test_a_bad_column_is_named(cells, message):
    with pytest.raises(ValueError, match=message):
        RBFRegressor().fit(pd.DataFrame({"a": [1, 2, 3], "b": cells}), [1, 2, 3])
