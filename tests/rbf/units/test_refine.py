import numpy as np
import pytest
from scipy.optimize import approx_fprime, least_squares

from leanfit.rbf.units.evidence import reestimate
from leanfit.rbf.units.kernels import DOUBLE, SINGLE
from leanfit.rbf.units.lbfgs import Hessian, descend
from leanfit.rbf.units.refine import gauss_newton
from tests.rbf.units.problems import as_fit, values


def test_gauss_newton_matrix_matches_differences(problem):
    rows, parameters = problem
    jacobian = approx_fprime(parameters, lambda p: np.sqrt(rows.weights) * values(rows, p))
    np.testing.assert_allclose(
        gauss_newton(rows, parameters), np.tril(jacobian.T @ jacobian), atol=1e-3
    )


@pytest.mark.parametrize(("precision", "error"), [(DOUBLE, 1e-11), (SINGLE, 1e-5)])
def test_descent_reaches_a_minimum_that_scipy_cannot_better(problem, precision, error):
    rows, parameters = problem
    ridge = np.full(len(parameters), 0.05)

    def residuals(p):
        return np.r_[np.sqrt(rows.weights) * (values(rows, p) - rows.y), np.sqrt(ridge) * p]

    for _ in range(10):
        hessian = Hessian(gauss_newton(rows, parameters), ridge, 0.0)
        rss, *_ = descend(rows, parameters, hessian, 50, precision)
    value = (rss + ridge @ parameters**2) / 2
    least = least_squares(residuals, parameters, ftol=1e-14).cost
    assert value == pytest.approx(least, rel=max(error, 1e-6))
    assert value == pytest.approx(np.sum(residuals(parameters) ** 2) / 2, rel=error)


def test_freedom_is_the_trace_of_the_hat_matrix(problem):
    rows, parameters = problem
    fit, matrix = as_fit(parameters).measured(rows), gauss_newton(rows, parameters)
    full = matrix + np.tril(matrix, -1).T
    trace = np.trace(np.linalg.solve(full + np.diag(fit.penalties(fit.rss / 300)), full))
    assert reestimate(fit, matrix, fit.rss, 300, 1.0, 1.0).freedom == pytest.approx(trace, rel=1e-3)
