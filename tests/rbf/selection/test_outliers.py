"""A wild cell spoils nothing, and what only looks wild stays in the fit."""

import numpy as np
import pandas as pd
import pytest

from leanfit import MOGA, RBFRegressor, SearchWarning, grid
from leanfit.rbf.data.table import TrainingTable
from leanfit.rbf.selection.outliers import deletion_residuals
from tests.rbf.tables import rms

pytestmark = pytest.mark.filterwarnings("ignore::leanfit.SearchWarning")


def surface(X):
    return np.sin(3 * X[:, 0]) + X[:, 1] ** 2 + X[:, 2]


def draw(seed, rows):
    """Return a table with y as its last column. The fourth input is idle."""
    rng = np.random.default_rng(seed)
    X = rng.uniform(-1, 1, (rows, 4))
    return np.c_[X, surface(X) + rng.normal(0, 0.1, rows)]


def fitted(cells, **options):
    return RBFRegressor(**options).fit(cells[:, :-1], cells[:, -1])


@pytest.mark.parametrize("column", [0, 1, 4, slice(None)])
@pytest.mark.parametrize(("rows", "value"), [(80, -999), (200, -12), (200, 3e38), (500, 9999)])
def test_a_wild_cell_gives_the_fit_without_its_row(rows, value, column):
    cells, new = draw(rows, rows), draw(1, 500)[:, :-1]
    cells[7, column] = value
    fit, clean = fitted(cells), fitted(np.delete(cells, 7, axis=0))
    assert fit.outliers_.tolist() == [7]
    np.testing.assert_array_equal(fit.predict(new), clean.predict(new))
    np.testing.assert_array_equal(fit.feature_importances_, clean.feature_importances_)
    assert rms(fit.predict(new) - surface(new)) < 1.5 / np.sqrt(rows)


def test_a_wild_cell_in_an_idle_input_gives_it_no_importance():
    cells = draw(0, 200)
    cells[7, 3] = 9999
    assert fitted(cells).feature_importances_[3] < 0.02


def test_several_wild_cells_and_a_code_for_missing_values():
    cells = draw(0, 400)
    cells[:8, 0], cells[8, 4], cells[9, 4] = -999, 1e9, 20
    assert fitted(cells).outliers_.tolist() == list(range(10))


def test_a_wrong_y_within_the_range_of_the_others():
    x = np.linspace(0, 1, 100)
    y = np.sin(6 * x) + np.random.default_rng(0).normal(0, 0.02, 100)
    y[30] *= -1
    for options in ({}, {"centers": grid((0, 1), 10), "width": 0.15}):
        assert fitted(np.c_[x, y], **options).outliers_.tolist() == [30]


def test_outliers_are_named_and_count_in_the_reported_errors():
    table, weights = pd.DataFrame(draw(0, 100), columns=list("abcdz")), np.arange(100.0) % 5
    table.loc[7, "b"], table.loc[9, "z"] = 9999, -50
    X, y = table.iloc[:, :-1], table["z"]
    with pytest.warns(SearchWarning, match="2 rows .* b = 9999 in row 7, z = -50 in row 9"):
        fit = RBFRegressor().fit(X, y, weights)
    inliers = np.where(np.isin(table.index, [7, 9]), 0, weights)
    for member in fit.front_.members:
        errors = y - member.model(X)
        assert member.rss == pytest.approx(weights @ errors**2)
        assert member.rmse**2 == pytest.approx(np.average(errors**2, weights=weights))
        assert member.max_error == pytest.approx(abs(errors[weights > 0]).max())
        inlier_mse = np.average(errors**2, weights=inliers)
        assert member.extras["inlier_rmse"] ** 2 == pytest.approx(inlier_mse)
    assert np.median(np.diff(fit.predict_interval(X, kind="observation"), axis=0)) < 1


@pytest.mark.parametrize(
    "options",
    [
        {"noise": "independent"},
        {"tolerance": 60},
        {"search": MOGA(generations=2), "centers": grid([(-1, 1)] * 4, 2), "width": 1},
    ],
)
def test_plain_least_squares_keeps_every_row(options):
    cells = draw(0, 60)
    cells[7, 4] = 50
    assert not len(fitted(cells, **options).outliers_)


SIGNALS = {
    "skewed": (lambda rng: rng.lognormal(0, 2, (200, 2)), lambda X: np.log1p(X[:, 0])),
    "long tail": (lambda rng: rng.lognormal(0, 1, (200, 1)), lambda X: X[:, 0] ** 2),
    "step": (lambda rng: rng.random((200, 2)), lambda X: 3.0 * (X[:, 0] > 0.5)),
    "peak": (
        lambda rng: np.c_[np.linspace(-1, 1, 200), rng.random(200)],
        lambda X: X[:, 1] + 20 * np.exp(-((X[:, 0] / 0.015) ** 2)),
    ),
    "rare category": (
        lambda rng: np.c_[rng.random(200), np.arange(200) < 2],
        lambda X: X[:, 0] + 20 * X[:, 1],
    ),
    "far regime": (
        lambda rng: np.c_[rng.random(200), rng.random(200) + 500 * (np.arange(200) < 8)],
        lambda X: np.where(X[:, 1] > 1, -20, X.sum(axis=1)),
    ),
}


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("name", SIGNALS)
def test_real_extremes_stay_signal(name, seed):
    (inputs, truth), rng = SIGNALS[name], np.random.default_rng(seed)
    X = inputs(rng)
    assert not len(fitted(np.c_[X, truth(X) + rng.normal(0, 0.05, 200)]).outliers_)


def test_deletion_residuals_equal_refits_without_each_row():
    rng = np.random.default_rng(0)
    X, weights = rng.random((40, 1)), rng.uniform(1, 9, 40)
    y = np.sin(6 * X[:, 0]) + rng.normal(0, 0.01, 40)
    network = RBFRegressor(centers=[0.25, 0.8], width=0.15, size=2).fit(X, y, weights).model_
    design = np.c_[np.ones(40), network.activations(X)]

    def left_out(row):
        roots = np.sqrt(weights) * (np.arange(40) != row)
        return y[row] - design[row] @ np.linalg.lstsq(design * roots[:, None], y * roots)[0]

    found = deletion_residuals(TrainingTable(X, y, weights), network)
    np.testing.assert_allclose(found, list(map(left_out, range(40))), atol=1e-3)
