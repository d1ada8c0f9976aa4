"""The banded solver against dense linear algebra and general-purpose optimisers."""

import numpy as np
import pytest
from scipy.optimize import linprog, lsq_linear

from leanfit.core.losses import named
from leanfit.spline.data.constraints import Constraints
from leanfit.spline.data.problem import Problem
from leanfit.spline.data.rows import Rows
from leanfit.spline.search.general.polish import Polisher
from leanfit.spline.solvers.constrained.solver import UnmetError, constrained_fit
from leanfit.spline.solvers.messages.evaluator import Evaluator
from leanfit.spline.solvers.refit import refit
from tests.spline.curves import design, noise, slow_rss

X = np.linspace(0, 1.5, 120)  # a range on which the rows' scale is x itself
Y = np.sin(4.5 * X) + X + noise(0, 0.1, 120)
W = np.random.default_rng(1).uniform(0.5, 2, 120)
KNOTS = np.array([0.4, 0.66, 1.0, 1.22])


def problem(degree, loss="squared", y=Y, **constraints):
    rows = Rows.of(X, y, W)
    return Problem.of(
        rows, degree, constraints=Constraints.of(rows, **constraints), loss=named(loss)
    )


@pytest.mark.parametrize("degree", [0, 1, 3, 7, 12, 18])
def test_least_squares_matches_dense(degree):
    loss = Polisher(problem(degree), 0.0).solver.fit(KNOTS, 1e-9).loss
    x, y, w = problem(degree).points
    assert loss == pytest.approx(slow_rss(x, y, w, KNOTS, degree), rel=1e-6)


def test_both_searches_charge_alike_for_oscillation():
    candidates = np.sort(np.random.default_rng(2).uniform(0.55, 0.95, (100, 8)))
    step = problem(3, y=1.0 * (X > 0.75))
    tuned, plain = Evaluator.of(step).losses(candidates), [step.solve(k)[1] for k in candidates]
    assert (tuned > 1.0001 * np.array(plain)).sum() > 10
    assert Polisher(step, 0.0).losses(candidates) == pytest.approx(tuned, rel=1e-3)


@pytest.mark.parametrize("degree", [0, 1, 2])
def test_monotone_fit_matches_bounded_least_squares(degree):
    rises = design(X, KNOTS, degree) @ np.tri(len(KNOTS) + degree + 1) * np.sqrt(W)[:, None]
    lower = np.r_[-np.inf, np.zeros(len(KNOTS) + degree)]
    best = 2 * lsq_linear(rises, Y * np.sqrt(W), (lower, np.inf), method="bvls").cost
    assert refit(problem(degree, shape="increasing"), KNOTS).rss == pytest.approx(best, rel=1e-9)


def test_monotone_cubic_is_near_the_exact_optimum():
    import daqp

    matrix = design(X, KNOTS, 3)
    rises = 1e3 * np.diff(design(X, KNOTS, 3, np.linspace(0, 1.5, 1500)), axis=0)
    bounds = np.full(len(rises), 1e30), np.zeros(len(rises))
    best = daqp.solve(matrix.T * W @ matrix, -matrix.T * W @ Y, rises, *bounds)[0]
    ratio = refit(problem(3, shape="increasing"), KNOTS).rss / (W @ (matrix @ best - Y) ** 2)
    assert ratio == pytest.approx(1, abs=0.005)


@pytest.mark.parametrize("degree", [0, 1, 3, 6])
@pytest.mark.parametrize("y", [Y, np.exp(2 * X)], ids=["noisy", "smooth"])
def test_minimax_matches_the_linear_programme(degree, y):
    matrix, ones = design(X, KNOTS, degree), np.ones((len(X), 1))
    cost = np.r_[np.zeros(matrix.shape[1]), 1]
    rows = np.block([[matrix, -ones], [-matrix, -ones]])
    best = linprog(cost, rows, np.r_[y, -y], bounds=(None, None)).fun
    found = refit(problem(degree, "max", y), KNOTS).max_error
    assert found == pytest.approx(best, rel=1e-4, abs=2e-7)


def test_pins_match_the_lagrange_system():
    matrix, pins = design(X, KNOTS, 3), design(X, KNOTS, 3, [0.1, 0.7])
    system = np.block([[matrix.T * W @ matrix, pins.T], [pins, np.zeros((2, 2))]])
    best = np.linalg.solve(system, np.r_[matrix.T * W @ Y, 0.5, 2])[:-2]
    pinned = problem(3, through=[(0.1, 0.5), (0.7, 2)])
    assert constrained_fit(pinned, KNOTS, pinned.points)[0].c == pytest.approx(best)


def test_too_few_knots_for_the_pins_is_an_error():
    pinned = problem(1, through=[(0.1, 0), (0.3, 1), (0.5, 0)])
    with pytest.raises(UnmetError):
        constrained_fit(pinned, np.empty(0), pinned.points)


@pytest.mark.parametrize("options", [{}, {"shape": "increasing"}, {"periodic": 1.1}], ids=str)
@pytest.mark.parametrize("degree", [2, 3, 7])
def test_a_short_step_gains_what_it_predicts(degree, options):
    solver = Polisher(problem(degree, **options), 0.0).solver
    fit = solver.fit(np.array([0.2, 0.45, 0.45, 0.8]) * solver.task.points.x[-1], 1e-13)
    knots, predicted = solver.step(fit, np.full(4, 1e4 * fit.loss), 1e-13, False)
    assert predicted < fit.loss
    assert fit.loss - solver.fit(knots, 1e-13).loss == pytest.approx(fit.loss - predicted, rel=0.05)
