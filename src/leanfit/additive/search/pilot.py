"""A first look at a table, for many inputs that matter together though none is significant alone.

The charge for an input keeps noise out where few inputs matter. Where many matter a little, it
would lose to a linear model, so there it is waived.
"""

from dataclasses import astuple, replace

import numpy as np
from scipy import linalg
from scipy.special import chdtrc

from leanfit.additive.data.problem import Problem
from leanfit.additive.search.breeding import Breeder
from leanfit.additive.search.charges import Charges
from leanfit.additive.search.population import AdditivePopulation, budgets
from leanfit.additive.solution import Solution

SIGNIFICANCE = 0.02
"""The chance that inputs of pure noise pass the test."""

MATERIAL = 0.03
"""The share of the remaining loss that the weak inputs must explain."""

_REACH = 45  # of the first look
_ROWS = 4000  # on more, an input with a material effect pays its charge


def with_fitting_charges(breeder: Breeder, most: int, rng: np.random.Generator) -> Breeder:
    """Return the breeder, with straight lines free of charge if the inputs left out matter."""
    problem = breeder.problem
    if len(problem) > _ROWS or len(problem.axes) < 2:
        return breeder
    population = AdditivePopulation(breeder, budgets(3, 1.5, min(_REACH, most)))
    population.extend(len(population.budgets) - 1, rng)
    best = np.argmin(population.misfits() + np.log(len(problem)) * population.sizes)
    if not _lines_matter(problem, population.elites[best]):
        return breeder
    inputs, curves, pair = astuple(breeder.charges)
    return replace(breeder, charges=Charges(0 * inputs, inputs + curves, pair))


def _lines_matter(problem: Problem, solution: Solution) -> bool:
    """Test the unused inputs' lines at once (Goeman, van de Geer and van Houwelingen, 2006)."""
    unused = ~np.isin(problem.axes.columns[:-1], solution.basis.columns)
    unused &= [axis.kind != "level" or len(axis.sites) == 2 for axis in problem.axes.axes]
    responses, weights = problem.working(solution.predictor, solution.prior.scale)
    design = np.hstack([values for _, values in solution.basis.blocks(problem.table)])
    span = linalg.orth((design * np.sqrt(weights)).T)
    lines = problem.table[unused] - problem.table[unused].mean(axis=1, keepdims=True)
    lines = np.r_[lines / np.ptp(lines, axis=1, keepdims=True), [responses]] * np.sqrt(weights)
    lengths = np.linalg.norm(lines, axis=1, keepdims=True)
    lines -= lines @ span @ span.T
    # A line that the model nearly holds already counts for little.
    lines, residuals = lines[:-1] / lengths[:-1], lines[-1]
    spare, overlaps = len(problem) - span.shape[1], lines @ lines.T
    if np.trace(overlaps) < 1e-6 or spare < 2 or not residuals.any():
        return False
    # Under noise the sum of squared scores is near a multiple of χ² (Satterthwaite, 1946).
    multiple = (overlaps**2).sum() / np.trace(overlaps)
    freedom = np.trace(overlaps) / multiple
    statistic = ((lines @ residuals) ** 2).sum() / (residuals @ residuals / spare) / multiple
    return chdtrc(freedom, statistic) < SIGNIFICANCE and statistic - freedom > MATERIAL * spare
