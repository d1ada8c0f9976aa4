"""A first look at a table, for many inputs that matter together though none is significant alone.

The charge for an input keeps noise out where few inputs matter. Where many matter a little, it
would lose to a linear model, so there it is waived for the plainest terms.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import linalg
from scipy.special import chdtrc

from leanfit.additive.data.problem import TableProblem
from leanfit.additive.search.breeding import Breeder
from leanfit.additive.search.charges import Charges
from leanfit.additive.search.population import AdditivePopulation, budgets
from leanfit.additive.solution import TermFit
from leanfit.core.arrays import Floats

SIGNIFICANCE = 0.02
"""The chance that inputs of pure noise pass the test."""

MATERIAL = 0.03
"""The share of the remaining loss that the weak inputs must explain."""

_REACH = 45  # of the first look
_ROWS_PER_AXIS = 500  # with more, the charges together are not a material share of the loss
_SKEWED = 0.8  # an input's correlation with its own ranks; an exponential one has 0.87


def with_fitting_charges(breeder: Breeder, most: int, rng: np.random.Generator) -> Breeder:
    """Return the breeder, with plain terms free of charge if the inputs left out matter."""
    problem, charges = breeder.problem, breeder.charges
    if not 1 < len(problem.axes) > len(problem) / _ROWS_PER_AXIS:
        return breeder
    population = AdditivePopulation(breeder, budgets(3, 1.5, min(_REACH, most)))
    population.extend(len(population.budgets) - 1, rng)
    best = np.argmin(population.misfits() + np.log(len(problem)) * population.sizes)
    ranks = _standardised(pd.DataFrame(problem.table).rank(axis=1).to_numpy())
    if not _weak_inputs_matter(problem, population.elites[best], ranks, charges):
        return breeder
    skewed = (ranks * _standardised(problem.table)).sum(axis=1) < _SKEWED
    return replace(breeder, charges=charges.waived(problem.axes.columns[:-1][skewed]))


def _weak_inputs_matter(
    problem: TableProblem, fit: TermFit, ranks: Floats, charges: Charges
) -> bool:
    """Test the unused inputs' ranks at once (Goeman, van de Geer and van Houwelingen, 2006)."""
    columns = problem.axes.columns[:-1]
    ordered = [axis.kind != "level" or len(axis.sites) == 2 for axis in problem.axes.axes]
    unused = ~np.isin(columns, fit.basis.columns) & ordered
    responses, weights = problem.working(fit.predictor, fit.prior.scale)
    roots = np.sqrt(weights)
    design = np.hstack([values for _, values in fit.basis.blocks(problem.table)]) * roots
    probes = ranks[unused] * roots
    probes /= np.linalg.norm(probes, axis=1, keepdims=True)
    # An input that can pay its charge needs no waiver, so it joins the model.
    responses = responses * roots
    strong = _scores(problem, design, probes, responses)[0] ** 2 > charges.inputs[columns[unused]]
    scores, overlaps = _scores(problem, np.r_[design, probes[strong]], probes[~strong], responses)
    if np.trace(overlaps) < 1e-6:
        return False
    # Under noise the sum of squared scores is near a multiple of χ² (Satterthwaite, 1946).
    multiple = (overlaps**2).sum() / np.trace(overlaps)
    statistic, freedom = scores @ scores / multiple, np.trace(overlaps) / multiple
    material = statistic - freedom > MATERIAL * fit.deviance / fit.prior.dispersion
    return material and chdtrc(freedom, statistic) < SIGNIFICANCE


def _scores(
    problem: TableProblem, design: Floats, probes: Floats, responses: Floats
) -> tuple[Floats, Floats]:
    """Return the probes' inner products with the standardised residuals, and their covariance."""
    span = linalg.orth(design.T)
    probes, residuals = (each - each @ span @ span.T for each in (probes, responses))
    dispersion = problem.dispersion(residuals @ residuals, max(len(problem) - span.shape[1], 1))
    return probes @ residuals / np.sqrt(dispersion), probes @ probes.T


def _standardised(lines: Floats) -> Floats:
    centred = (lines - lines.mean(axis=1, keepdims=True)) / np.ptp(lines, axis=1, keepdims=True)
    return centred / np.linalg.norm(centred, axis=1, keepdims=True)
