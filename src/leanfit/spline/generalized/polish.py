"""Move a fit's knots to the least true deviance, which a search's working problem only nears."""

import numpy as np

from leanfit.core.arrays import Floats
from leanfit.spline.generalized.family import JointFit, ResponseFamily
from leanfit.spline.search.general.polish import Polisher
from leanfit.spline.search.tuned.population import KnotPopulation
from leanfit.spline.solvers import refit
from leanfit.spline.solvers.constrained.solver import UnmetError

_ROUNDS = 8


def polished(
    family: ResponseFamily, fit: JointFit, enough: float, rng: np.random.Generator
) -> JointFit:
    """Move the knots and refit by turns, until that gains no more than `enough` deviance."""
    for _ in range(_ROUNDS):
        knots = _moved(family, fit, rng)
        if len(knots) != len(fit.knots) or np.array_equal(knots, fit.knots):
            break
        try:
            trial = family.refitted(knots, family.predictor(fit))
        except UnmetError:
            break
        gain = fit.deviance - trial.deviance
        fit = trial if gain > 0 else fit
        if not gain > enough:
            break
    return fit


def calmed(family: ResponseFamily, fit: JointFit) -> JointFit:
    """Return the fit held within the corridor between the rows."""
    curve = refit.best_curve(family.posed(fit).problem, fit.knots)
    fit = fit._replace(curve=curve)
    return fit._replace(deviance=family.deviance(family.predictor(fit)))


def _moved(family: ResponseFamily, fit: JointFit, rng: np.random.Generator) -> Floats:
    if family.problem.plain and not family.problem.degree:
        return _moved_steps(family, fit)
    problem = family.posed(fit).problem
    if problem.plain:
        return KnotPopulation(problem).polished(fit.knots, rng)
    polisher = Polisher(problem, problem.floor)
    return polisher.polish(polisher.fit(fit.knots.copy()), np.inf, rng).knots


def _moved_steps(family: ResponseFamily, fit: JointFit) -> Floats:
    """Put each step where the deviance is least, given the levels on its two sides."""
    x, levels, offset = family.problem.rows.x, fit.curve.c, family.offset(fit)
    knots = fit.knots.copy()
    pieces = np.searchsorted(knots, x, side="right")
    now, before, after = (
        np.append(0, family.deviances(levels.take(pieces + side, mode="clip") + offset).cumsum())
        for side in (0, -1, 1)
    )
    firsts = np.concatenate([[0], np.searchsorted(x, knots), [len(x)]])
    taken = 0
    for j in np.flatnonzero(~np.isin(knots, family.problem.fixed)):
        first, cuts = firsts[j + 1], np.arange(max(firsts[j], taken) + 1, firsts[j + 2])
        cuts = cuts[x[cuts] > x[cuts - 1]]
        rightwards, leftwards = before[cuts] - before[first], after[first] - after[cuts]
        costs = np.where(cuts > first, rightwards, leftwards) - np.abs(now[cuts] - now[first])
        if len(cuts) and costs.min() < 0:
            taken = cuts[costs.argmin()]
            knots[j] = max((x[taken - 1] + x[taken]) / 2, np.nextafter(x[taken - 1], np.inf))
    return knots
