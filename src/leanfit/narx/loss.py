"""The error to expect of a model on another recording.

A free run's errors are correlated in time, so they hold less evidence than their number suggests.
The noise that weighs them against the prior is therefore inflated by their correlation time.
"""

import math

import numpy as np

from leanfit.compiled.jit import kernel
from leanfit.compiled.vectors import copy, dot
from leanfit.core.arrays import Floats
from leanfit.narx.freerun import FreeRun
from leanfit.narx.kernels import Linearised
from leanfit.rbf.units import StandardNetwork, algebra

EXACT = 1e-9
"""A mean squared error this small, in standard units, matches the data."""

_LONGEST_CORRELATION = 200
_SEARCHED = 3.0  # the charge per degree of freedom, in a model that a search has picked
_PLAUSIBLE = 15.0  # per degree of freedom, the excess over the training error that counts in full
_GAP = 5.0  # the freedom in choosing a lag that stands apart from the others


def expected_error(
    run: FreeRun, linear: Linearised, matrix: Floats, fit: StandardNetwork, gaps: int
) -> float:
    """Estimate the mean squared error on another recording, from the linearised problem.

    Holding out each stretch is harsh on whatever a single event has taught, and a search among
    many models soon learns to please it. So it is averaged with an estimate like Mallows's: the
    training error, a charge for freedom, and the variance of the run on a different input.
    """
    probe = FreeRun(run.record.probe, run.plant, run.parameters).linearise()
    excess, variance = extrapolate(matrix, fit.penalties, *linear, probe.sketch)
    held = tempered(fit.rss + excess, fit)
    mallows = charged(tempered(fit.rss + fit.noise * variance, fit), fit, gaps)
    return max(math.sqrt(held) * math.sqrt(mallows) / run.record.rows, EXACT / 100)


def least_error(rss: float, fit: StandardNetwork, gaps: int) -> float:
    """Return a lower bound of that estimate, as an RSS, for this training error."""
    return math.sqrt(rss * charged(rss, fit, gaps))


def charged(rss: float, fit: StandardNetwork, gaps: int) -> float:
    """Add to an error the charge for the fit's freedom, and for its `gaps` between lags."""
    return rss + fit.noise * _SEARCHED * (fit.freedom + _GAP * gaps)


def tempered(rss: float, fit: StandardNetwork) -> float:
    """Let an error count only logarithmically once it far exceeds what the fit's freedom explains.

    Such an error comes from one excursion to where there are no other data. No model predicts
    that, and it would drown the differences between models everywhere else.
    """
    excess, plausible = rss - fit.rss, _PLAUSIBLE * fit.freedom * fit.noise
    if not 0 < plausible < excess:
        return rss
    return fit.rss + plausible * (1 + math.log(excess / plausible))


@kernel
def extrapolate(
    matrix: Floats, penalties: Floats, sketch: Floats, pulls: Floats, elsewhere: Floats
) -> tuple[float, float]:
    """Return two measures of how the linearised problem does on samples that it has not seen.

    They are the rise in RSS from fitting each stretch without it, and the total variance, per unit
    of noise, of a run whose sketch is `elsewhere`. That is overwritten.
    """
    factor, move = np.empty(matrix.shape), np.empty(len(matrix))
    excess = variance = 0.0
    for stretch in range(len(sketch)):
        algebra.add_ridge(matrix, penalties, algebra.ROUND_OFF, factor)
        algebra.downdate(factor, sketch[stretch])
        if not algebra.factorise(factor):
            return np.inf, np.inf
        copy(move, pulls[stretch])
        algebra.forward_solve(factor, move)
        excess += 2 * dot(move, move)
        algebra.back_solve(factor, move)
        for slot in range(sketch.shape[1]):
            change = dot(sketch[stretch, slot], move)
            excess += change * change
    algebra.add_ridge(matrix, penalties, algebra.ROUND_OFF, factor)
    algebra.factorise(factor)
    for stretch in range(len(elsewhere)):
        algebra.forward_solve_rows(factor, elsewhere[stretch])
        for slot in range(elsewhere.shape[1]):
            variance += dot(elsewhere[stretch, slot], elsewhere[stretch, slot])
    return excess, variance


@kernel
def correlation_time(errors: Floats) -> float:
    """Return how many errors are worth one independent one: 1 + 2 Σ their first correlations."""
    total, variance = 1.0, dot(errors, errors)
    for lag in range(1, min(max(len(errors) // 8, 2), _LONGEST_CORRELATION)):
        covariance = dot(errors[lag:], errors)
        if covariance <= 0:
            break
        total += 2 * covariance / variance
    return total
