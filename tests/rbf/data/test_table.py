import numpy as np
import pytest

from leanfit import RBFRegressor, grid
from leanfit.rbf.data.table import TrainingTable


@pytest.mark.parametrize("options", [{}, {"centers": grid([(0, 1)] * 3, 3), "width": 0.5}])
@pytest.mark.parametrize("digits", [0, 1, 9])
def test_the_order_of_the_rows_changes_no_bit(table, digits, options):
    X, y = (np.r_[values, values[:30]] for values in (table[0].round(digits), table[1].round(1)))
    rng = np.random.default_rng(0)
    weights, order = rng.random(180), rng.permutation(180)
    fit, shuffled = (
        RBFRegressor(**options).fit(X[rows], y[rows], weights[rows]) for rows in (..., order)
    )
    np.testing.assert_array_equal(shuffled.front_.rss, fit.front_.rss)
    np.testing.assert_array_equal(shuffled.predict_interval(X), fit.predict_interval(X))


def test_copies_of_rows_are_no_new_evidence(table):
    X, y = table
    once, often = RBFRegressor().fit(X, y), RBFRegressor().fit(np.tile(X, (4, 1)), np.tile(y, 4))
    np.testing.assert_allclose(often.predict(X), once.predict(X))
    np.testing.assert_allclose(often.front_.rss, 4 * once.front_.rss)


def test_rows_are_sorted_and_their_places_lead_back_to_them():
    rng = np.random.default_rng(0)
    cells, weights = rng.integers(-2, 2, (200, 4)), rng.integers(3, size=200)
    data, places = TrainingTable.checked(cells[:, :3], cells[:, 3], weights)
    found, given = np.c_[data.X, data.y, data.weights], np.c_[cells, weights][weights > 0]
    assert found.tolist() == sorted(given.tolist())
    np.testing.assert_array_equal(found[places[weights > 0]], given)
    assert (places[weights == 0] == -1).all()
