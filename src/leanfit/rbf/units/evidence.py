"""Learning the prior and the noise from a Gauss–Newton matrix, by MacKay's evidence rule.

The variance of an input that explains nothing collapses, and the input fades out. The same matrix
counts the parameters that the data, not the prior, determine.
"""

from dataclasses import replace

import numpy as np

from leanfit.compiled.jit import allocating, large_kernel
from leanfit.core.arrays import Floats
from leanfit.rbf.units import algebra
from leanfit.rbf.units.network import LEAST_NOISE, StandardNetwork, fill_penalties

_WEIGHT_VARIANCE = 6.0  # at most: it keeps units from cancelling each other's huge weights
_POOLING = 0.1  # in parameters: how far each input's variance shrinks towards the others'


def reestimate(
    fit: StandardNetwork, matrix: Floats, rss: float, rows: int, weight: float, redundancy: float
) -> StandardNetwork:
    """Return `fit` with its freedom counted, and the noise and prior that this implies.

    `weight` is that of a typical unit. `redundancy` is how many rows hold the evidence of one
    independent row.
    """
    prior, noise = fit.prior, redundancy * rss / rows
    freedom = learn_prior(matrix, fit.parameters, len(fit.linear), noise, weight, prior)
    noise = redundancy * noise_of(rss, rows, freedom, fit.max_noise)
    learnt = {"weight_variance": prior[0], "scale_variances": prior[1:]}
    return replace(fit, **learnt, noise=noise, rss=rss, freedom=freedom)


def noise_of(rss: float, rows: int, freedom: float, most: float) -> float:
    """Return the variance of the noise, which is known to be at `most` this."""
    return max(min(rss / max(rows - freedom, 0.1 * rows), most), LEAST_NOISE)


@large_kernel
def learn_prior(
    matrix: Floats, parameters: Floats, terms: int, noise: float, weight: float, prior: Floats
) -> float:
    """Update `prior` in place, and return the effective number of parameters."""
    determined, stride = _determination(matrix, terms, noise, prior), 2 * len(prior) - 1
    counts, squares, freedom = np.zeros(stride), np.zeros(stride), 0.0
    for p in range(len(parameters)):
        freedom += determined[p]
        if p >= terms:
            counts[(p - terms) % stride] += determined[p]
            squares[(p - terms) % stride] += parameters[p] * parameters[p]
    square, count = 0.1, 1.0
    for k in range(1, len(prior)):
        square, count = square + squares[k], count + counts[k]
    for k in range(1, len(prior)):
        prior[k] = (squares[k] + _POOLING * square / count) / (counts[k] + _POOLING)
    prior[0] = min((squares[0] + weight * weight) / (counts[0] + 1), _WEIGHT_VARIANCE)
    return freedom


@allocating
def _determination(matrix: Floats, terms: int, noise: float, prior: Floats) -> Floats:
    """Return how far the data determine each parameter, from 0 to 1."""
    factor, penalties, out = np.empty(matrix.shape), np.empty(len(matrix)), np.empty(len(matrix))
    fill_penalties(prior, terms, noise, penalties)
    algebra.cholesky(matrix, penalties, 0.0, factor)
    algebra.invert(factor)
    for i in range(len(out)):
        out[i] = 1.0
        for j in range(i + 1):
            out[j] = max(out[j] - penalties[j] * factor[i, j] * factor[i, j], 0.0)
    return out
