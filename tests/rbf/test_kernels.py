import numpy as np
import pytest
from scipy.optimize import approx_fprime, least_squares

from leanfit.rbf import kernels, moves
from leanfit.rbf.algebra import cholesky
from leanfit.rbf.descent import descend
from leanfit.rbf.evidence import reestimate
from leanfit.rbf.fit import Fit, linear_fit
from leanfit.rbf.refine import gauss_newton


@pytest.fixture
def problem():
    """More rows than one block, with weights and a linear part, near a network of three units."""
    rng = np.random.default_rng(0)
    x, parameters = rng.normal(size=(2, 300)), rng.normal(size=3 + 3 * 5)
    rows = kernels.Rows(x, np.vstack([np.ones(300), x]), np.zeros(300), rng.uniform(0.5, 2, 300))
    return rows._replace(y=values(rows, parameters) + rng.normal(0, 0.1, 300)), parameters


def bumps(x, units):
    return np.exp(-0.5 * ((units[:, 1:3, None] * x - units[:, 3:, None]) ** 2).sum(axis=1))


def values(rows, parameters):
    units = parameters[3:].reshape(-1, 5)
    return parameters[:3] @ rows.linear + units[:, 0] @ bumps(rows.x, units)


def as_fit(parameters):
    return Fit(parameters[:3], parameters[3:].reshape(-1, 5), np.ones(2))


def test_activations_match_exp_from_the_centre_to_the_far_tail():
    x, units = np.linspace([-30, 0], [30, 0], 2001).T, np.array([[1.0, 1, 0, 0, 0]])
    np.testing.assert_allclose(moves.activations(x, units), bumps(x, units), rtol=0, atol=1e-13)


def test_predictions_match_the_formula(problem):
    rows, parameters = problem
    predicted = as_fit(parameters).predict(rows.x, rows.linear)
    np.testing.assert_allclose(predicted, values(rows, parameters), atol=1e-12)


def test_gauss_newton_matrix_matches_differences(problem):
    rows, parameters = problem
    jacobian = approx_fprime(parameters, lambda p: np.sqrt(rows.weights) * values(rows, p))
    np.testing.assert_allclose(gauss_newton(rows, parameters), jacobian.T @ jacobian, atol=1e-3)


def test_descent_reaches_a_minimum_that_scipy_cannot_better(problem):
    rows, parameters = problem
    ridge, factor = np.full(len(parameters), 0.05), np.empty((len(parameters),) * 2)

    def residuals(p):
        return np.r_[np.sqrt(rows.weights) * (values(rows, p) - rows.y), np.sqrt(ridge) * p]

    for _ in range(10):
        cholesky(gauss_newton(rows, parameters), ridge, factor)
        value, _ = descend(rows, parameters, ridge, factor, 50, 0.0)
    assert value == pytest.approx(least_squares(residuals, parameters, ftol=1e-14).cost, rel=1e-6)
    assert value == pytest.approx(np.sum(residuals(parameters) ** 2) / 2, rel=1e-11)


def test_freedom_is_the_trace_of_the_hat_matrix(problem):
    rows, parameters = problem
    fit, matrix = as_fit(parameters).measured(rows), gauss_newton(rows, parameters)
    trace = np.trace(np.linalg.solve(matrix + np.diag(fit.penalties), matrix))
    assert reestimate(fit, matrix, 300).freedom == pytest.approx(trace, rel=1e-3)


@pytest.mark.parametrize("size", [1, 3, 6])
def test_offspring_has_its_size_and_beats_the_linear_part(problem, size):
    rows, parameters = problem
    rng = np.random.default_rng(size)
    parent = moves.crossover(rows, as_fit(parameters), moves.cull(as_fit(parameters), rng), rng)
    child = moves.offspring(rows, parent, size, rng)
    assert child.size == size
    assert child.rss == pytest.approx(rows.weights @ (rows.y - values(rows, child.parameters)) ** 2)
    assert child.rss < linear_fit(rows).rss
