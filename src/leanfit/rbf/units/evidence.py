"""Learning the prior and the noise from a Gauss–Newton matrix, by MacKay's evidence rule.

The variance of an input that explains nothing collapses, and the input fades out. The same matrix
counts the parameters that the data, not the prior, determine.
"""

from dataclasses import replace

import numpy as np

from leanfit.compiled.jit import kernel
from leanfit.core.arrays import Floats
from leanfit.rbf.units import algebra
from leanfit.rbf.units.network import LEAST_NOISE, StandardNetwork

_WEIGHT_VARIANCE = 6.0  # at most: it keeps units from cancelling each other's huge weights
_POOLING = 0.1  # in parameters: how far each input's variance shrinks towards the others'


def reestimate(
    fit: StandardNetwork,
    matrix: Floats,
    rows: int,
    typical_weight: float = 1.0,
    redundancy: float = 1.0,
) -> StandardNetwork:
    """Return `fit` with its freedom counted, and the noise and prior that this implies.

    `redundancy` is how many rows hold the evidence of one independent row.
    """
    determined = np.empty(len(matrix))
    _determination(matrix, fit.penalties, determined)
    freedom = float(determined.sum())
    counts = determined[len(fit.linear) :].reshape(fit.units.shape).sum(axis=0)
    squares = (fit.units**2).sum(axis=0)
    scales = slice(1, 1 + len(fit.scale_variances))
    pooled = (squares[scales].sum() + 0.1) / (counts[scales].sum() + 1)
    noise = fit.rss / max(rows - freedom, 0.1 * rows)
    return replace(
        fit,
        scale_variances=(squares[scales] + _POOLING * pooled) / (counts[scales] + _POOLING),
        weight_variance=min((squares[0] + typical_weight**2) / (counts[0] + 1), _WEIGHT_VARIANCE),
        noise=redundancy * max(min(noise, fit.max_noise), LEAST_NOISE),
        freedom=freedom,
    )


@kernel
def _determination(matrix: Floats, penalties: Floats, out: Floats) -> None:
    """Set `out` to how far the data determine each parameter, from 0 to 1."""
    factor = np.empty(matrix.shape)
    algebra.cholesky(matrix, penalties, factor)
    algebra.invert(factor)
    for i in range(len(out)):
        out[i] = 1.0
        for j in range(i + 1):
            out[j] = max(out[j] - penalties[j] * factor[i, j] * factor[i, j], 0.0)
