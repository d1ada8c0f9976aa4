import numpy as np

from leanfit.rbf.units.network import activations
from tests.rbf.units.problems import as_fit, bumps, values


def test_activations_match_exp_from_the_centre_to_the_far_tail():
    x, units = np.linspace([-30, 0], [30, 0], 2001).T, np.array([[1.0, 1, 0, 0, 0]])
    np.testing.assert_allclose(activations(x, units), bumps(x, units), rtol=0, atol=1e-13)


def test_predictions_match_the_formula(problem):
    rows, parameters = problem
    predicted = as_fit(parameters).predict(rows.x, rows.linear)
    np.testing.assert_allclose(predicted, values(rows, parameters), atol=1e-12)
