"""The one score on which all models compete: held-out error, with a price on complexity.

A search among thousands of models would learn to please an estimate of held-out error alone, so
each parameter must also earn a share of it.
"""

import numpy as np

from leanfit.core.arrays import Floats
from leanfit.narx.data.record import FOLDS
from leanfit.narx.solver.problem import RunProblem
from leanfit.rbf.units import solve

_LEAST_GAIN = 1.01  # however long the record, the factor that a unit, a lag or a state must earn
_SLACK = 1e-11  # of a Gauss–Newton matrix's diagonal: it settles directions that have no effect


def freedom(problem: RunProblem, gram: Floats) -> float:
    """Return the effective number of parameters, with those of the noise model."""
    determined = np.trace(solve(gram, problem.penalties + _SLACK * gram.diagonal(), gram))
    return float(determined + (len(problem.taps) - 1) * problem.record.outputs**2)


def charge(freedom: float, errors: float) -> float:
    """Return half of BIC's charge on independent errors: holding out makes about the other half."""
    return float(np.exp(min(max(np.log(errors), 1.0) * freedom / errors / 2, 100)))


def surcharge(freedom: float, errors: int, correlation_time: float) -> float:
    """Return the factor by which that charge rises when correlated errors count as fewer."""
    return charge(freedom, errors / correlation_time) / charge(freedom, errors)


def price(parts: int, freedom: float, errors: int) -> float:
    """Return the factor on a model's error that stands for its complexity."""
    return charge(freedom, errors) * _LEAST_GAIN**parts


def optimism(problem: RunProblem) -> float:
    """Return the factor by which the loss grows on a fold that the linearised fit has not seen.

    It is a geometric mean over the folds. One of them may hold the only visit to some region, which
    no model could foresee, and that must not drown the differences everywhere else.
    """
    by_fold, rises = problem.moments_by_fold(), np.empty(FOLDS)
    gram = by_fold.sum(axis=0)[:-1, :-1]
    for fold, moments in enumerate(by_fold[:FOLDS]):
        own, gradient = moments[:-1, :-1], moments[-1, :-1]
        move = solve(gram - own, problem.penalties + _SLACK * gram.diagonal(), gradient)
        rises[fold] = abs(2 * move @ gradient + move @ own @ move)
    typical = problem.loss * problem.record.rows * problem.record.outputs / FOLDS
    return float(np.exp(np.log1p(rises / typical).mean()))
