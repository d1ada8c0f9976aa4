"""Which inputs the units see: screening inactive ones in, and pruning faint ones out."""

from dataclasses import replace

import numpy as np

from leanfit.core.arrays import Floats, Ints
from leanfit.rbf.units.kernels import StandardRows
from leanfit.rbf.units.network import StandardNetwork, activations

SURE_INPUTS = 20
"""A network of any size may use this many inputs; a small one may use more."""

_FIRST_VARIANCE = 0.5  # of the scales, summed over the inputs
_ACTIVATED = (8, 64)  # how many of many inputs are activated at once: on no evidence, and at most
_CHANCE = 10.7  # a χ² of four terms that chance passes 3 times in 100
_FADED = 1e-3  # a share of the squared slope
_SCREENED = 4096  # rows enough to tell which inputs are promising
_SKETCH = 512  # rows enough to rank the active inputs


def activate_inputs(
    rows: StandardRows, fit: StandardNetwork, residuals: Floats, room: int
) -> StandardNetwork:
    """Activate as many promising inputs as the rows can test, keeping at most `room` active."""
    if fit.used == len(fit.active) <= SURE_INPUTS:
        return fit
    inactive = np.flatnonzero(~fit.active)
    few, most = _ACTIVATED
    testable = min(max(len(rows.y) // 8, 4), most)
    if len(fit.active) > SURE_INPUTS:
        fit = prune_inputs(rows, fit, _FADED)
    if len(fit.active) > room:
        testable = min(testable, room // 4)
        fit = _deactivated(fit, np.argsort(-_squared_slopes(rows, fit))[room - testable :])
    if len(inactive) > testable or len(fit.active) > SURE_INPUTS:
        statistics = _screening_statistics(rows, residuals)[inactive]
        count = max(int(np.sum(statistics > _CHANCE)), few)
        inactive = inactive[np.argsort(-statistics)[: min(count, testable)]]
    variances = fit.scale_variances.copy()
    variances[inactive] = _FIRST_VARIANCE / (len(inactive) + fit.used)
    return replace(fit, scale_variances=variances)


def prune_inputs(rows: StandardRows, fit: StandardNetwork, share: float) -> StandardNetwork:
    """Deactivate the faintest inputs, up to this share of the squared slope between them."""
    slopes = _squared_slopes(rows, fit)
    order = np.argsort(slopes)
    return _deactivated(fit, order[np.cumsum(slopes[order]) < share * slopes.sum()])


def _screening_statistics(rows: StandardRows, residuals: Floats) -> Floats:
    """Return the evidence that each input bears on the residuals, as a χ² of four terms.

    They are a slope, a bend, an S-bend, and a change of spread, which is how an interaction shows.
    """
    x, errors = rows.x[:, :_SCREENED], (np.sqrt(rows.weights) * residuals)[:_SCREENED]
    x, bends, errors, spreads = map(_standardised, (x, np.abs(x), errors, np.abs(errors)))
    sigmoids = np.sign(x)
    sigmoids = _standardised(sigmoids - np.einsum("ij,ij->i", sigmoids, x)[:, None] * x)
    terms = x @ errors, bends @ errors, sigmoids @ errors, bends @ spreads
    return np.square(terms).sum(axis=0) * len(errors)


def _squared_slopes(rows: StandardRows, fit: StandardNetwork) -> Floats:
    x = rows.x[:, :_SKETCH]
    scales, shifts = fit.units[:, 1:].T.reshape(2, len(x), fit.size)
    heights = fit.units[:, :1] * activations(x, fit.units)
    return ((scales**2 @ heights * x - scales * shifts @ heights) ** 2).mean(axis=1)


def _deactivated(fit: StandardNetwork, inputs: Ints) -> StandardNetwork:
    units, variances = fit.units.copy(), fit.scale_variances.copy()
    units[:, 1 + inputs] = units[:, 1 + len(variances) + inputs] = variances[inputs] = 0.0
    return replace(fit, units=units, scale_variances=variances, rss=np.inf)


def _standardised(values: Floats) -> Floats:
    """Return the values centred and of length one, along their last axis."""
    centred = values - values.mean(axis=-1, keepdims=True)
    return centred / (np.linalg.norm(centred, axis=-1, keepdims=True) + 1e-300)
