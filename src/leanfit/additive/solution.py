"""The coefficients of given products: penalised least squares, reweighted where the loss needs it.

Each coefficient has a Gaussian prior whose precision is its product's roughness times its term's
stiffness. The stiffnesses come from the data by MacKay's updates (Bayesian interpolation, 1992).
"""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from scipy import linalg, optimize

from leanfit.additive.data.basis import INTERCEPT, Basis
from leanfit.additive.data.problem import TableProblem
from leanfit.core.arrays import Floats

STIFFNESS = 3.0
"""A new term's prior precision, where y has variance 1. With a link it is half of this."""

SELECTION = 3.0
"""The degrees of freedom that a coefficient uses, since its product was picked from many."""

_PRIOR_FREEDOM = 2.0  # the weight that an update gives to the stiffness before it
_PRIOR_SHARE = 0.01  # the most that the prior may weigh, as a share of the rows
_SETTLED = 0.05  # a change in deviance, over the dispersion, that ends the reweighting
_MOST_STEPS, _HALVINGS = 30, 8


@dataclass(frozen=True)
class TermPrior:
    """What is held fixed while coefficients are fitted and sets of products compared.

    Attributes
    ----------
    dispersion, scale : float
        The noise; see `TableProblem.dispersion` and `TableProblem.scale`.
    stiffness : mapping
        For each term that has been fitted, its stiffness over that of a new term.
    """

    dispersion: float = 1.0
    scale: float = 1.0
    stiffness: Mapping[tuple[int, int], float] = field(default_factory=dict)

    def usual(self, problem: TableProblem) -> float:
        """Return the penalty on a new term's product of roughness 1."""
        stiffness = min(STIFFNESS, _PRIOR_SHARE * len(problem))
        return stiffness * self.dispersion / (1 if problem.loss.link == "identity" else 2)

    def penalties(self, problem: TableProblem, basis: Basis) -> Floats:
        """Return the multiple of each squared coefficient that is added to the deviance."""
        stiffness = [self.stiffness.get(term, 1.0) for term in basis.terms]
        penalties = self.usual(problem) * basis.roughness * stiffness
        penalties[0] = 0
        return penalties


@dataclass(frozen=True, eq=False)
class TermFit:
    """A fitted set of products, of which the first is the intercept.

    Attributes
    ----------
    gram : ndarray
        `Basis.gram` of the last weighted least squares.
    objective : float
        The deviance plus the prior's penalty.
    """

    basis: Basis
    prior: TermPrior
    coefficients: Floats
    predictor: Floats
    gram: Floats
    deviance: float
    objective: float

    def covariance(self, problem: TableProblem) -> Floats:
        """Return the coefficients' posterior covariance."""
        factor = _factor(self.gram, self.prior.penalties(problem, self.basis))
        return self.prior.dispersion * linalg.cho_solve((factor, False), np.eye(len(factor)))


def constant(problem: TableProblem) -> TermFit:
    """Return the model with no inputs."""
    predictor = np.full(len(problem), problem.constant())
    prior = TermPrior(scale=problem.scale(predictor))
    return settle(problem, refit(problem, Basis.of([INTERCEPT], problem.axes), prior, predictor))


def refit(problem: TableProblem, basis: Basis, prior: TermPrior, predictor: Floats) -> TermFit:
    """Fit the products in double precision, starting from a linear predictor."""
    gram = basis.gram(problem.table, *problem.working(predictor, prior.scale))
    return solve(problem, basis, prior, gram, exact=True)


def solve(
    problem: TableProblem, basis: Basis, prior: TermPrior, gram: Floats, exact: bool = False
) -> TermFit:
    """Fit the products, starting from their Gram matrix at some nearby linear predictor."""
    penalties = prior.penalties(problem, basis)

    def at(coefficients: Floats) -> TermFit:
        predictor = basis.combine(problem.table, coefficients)
        deviance = problem.deviance(predictor, prior.scale)
        objective = deviance + float(penalties @ coefficients**2)
        return TermFit(basis, prior, coefficients, predictor, gram, deviance, objective)

    best = at(_least_squares(gram, penalties, basis))
    if problem.is_quadratic:
        return best
    level = np.full(len(problem), problem.constant())
    if problem.deviance(level, prior.scale) < best.objective:  # the first step overshot
        best = at(level[0] * np.eye(1, len(basis))[0])
    for _ in range(_MOST_STEPS):
        working = problem.working(best.predictor, prior.scale)
        gram = basis.gram(problem.table, *working, 0 if exact else prior.usual(problem))
        step = _least_squares(gram, penalties, basis) - best.coefficients
        promise = step @ gram[:-1, :-1] @ step + penalties @ step**2
        trials = (at(best.coefficients + step / 2**halvings) for halvings in range(_HALVINGS))
        if (better := next((t for t in trials if t.objective <= best.objective), None)) is None:
            break
        best = better
        # Newton's steps converge quadratically, and a robust loss's reweighting only linearly.
        if promise < _SETTLED * prior.dispersion * (1 if problem.loss.robust else len(basis)):
            break
    return best


def settle(problem: TableProblem, solution: TermFit) -> TermFit:
    """Estimate the noise and the stiffnesses from a fit, and fit again until they agree with it."""
    for _ in range(_MOST_STEPS):
        before, prior = solution.prior, _updated(problem, solution)
        solution = solve(problem, solution.basis, prior, solution.gram)
        if prior.dispersion > before.dispersion / 2:
            break
    return solution


def _updated(problem: TableProblem, solution: TermFit) -> TermPrior:
    basis, prior = solution.basis, solution.prior
    precisions = prior.penalties(problem, basis) / prior.dispersion
    freedom = 1 - precisions * np.diag(solution.covariance(problem))
    old = {term: prior.stiffness.get(term, 1.0) for term in basis.terms}
    energies = precisions * solution.coefficients**2 / [old[term] for term in basis.terms]
    # Each update starts from the last, so that a small term can become very stiff.
    totals = {term: _PRIOR_FREEDOM / np.array([1, max(value, 1)]) for term, value in old.items()}
    for term, share in zip(basis.terms, np.c_[SELECTION * freedom, energies], strict=True):
        totals[term] += share
    scale = problem.scale(solution.predictor)
    spare = problem.spare_rows(basis.size)
    dispersion = problem.dispersion(problem.deviance(solution.predictor, scale), spare)
    return TermPrior(
        dispersion, scale, {term: top / bottom for term, (top, bottom) in totals.items()}
    )


def _factor(gram: Floats, penalties: Floats) -> Floats:
    return linalg.cholesky(gram[:-1, :-1] + np.diag(penalties), check_finite=False)


def _least_squares(gram: Floats, penalties: Floats, basis: Basis) -> Floats:
    factor = _factor(gram, penalties)
    target = linalg.solve_triangular(factor, gram[:-1, -1], trans="T", check_finite=False)
    free = linalg.solve_triangular(factor, target, check_finite=False)
    low, high = np.where(basis.signs, [-np.inf, np.inf], 0.0).T
    if ((low <= free) & (free <= high)).all():
        return free
    return optimize.lsq_linear(factor, target, (low, high), method="bvls").x.clip(low, high)
