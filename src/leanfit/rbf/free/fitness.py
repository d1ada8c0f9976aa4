"""How networks with free centres are compared while they are sought."""

import math
from typing import NamedTuple

import numpy as np

from leanfit.core.arrays import Floats
from leanfit.rbf.scores import NetworkSummary, scores
from leanfit.rbf.units.kernels import StandardRows
from leanfit.rbf.units.network import StandardNetwork

# Linearising a network understates its freedom, and so does picking the best of many children.
# These allowances were set by simulation, on held-out rows.
_PER_PARAMETER, _PER_UNIT, _PER_INPUT = 0.3, 1.0, 0.75
_SCARCE = 140  # on few rows, a search finds more in the noise per parameter


class Contender(NamedTuple):
    """A network for the front, with what the criteria need to know of it."""

    fit: StandardNetwork
    summary: NetworkSummary


def summarise(fit: StandardNetwork, rows: int) -> NetworkSummary:
    """Return what the criteria need to know of a fit to this many rows."""
    if not fit.size:
        return NetworkSummary(fit.size, rows, fit.rss / rows, fit.freedom)
    screening = _PER_INPUT * fit.used * math.log(len(fit.scale_variances) / fit.used)
    scarcity = 1 + _SCARCE / (rows + 60)
    search_freedom = scarcity * (_PER_PARAMETER * fit.freedom + _PER_UNIT * fit.size) + screening
    mse = np.inf if fit.refused else fit.rss / rows
    return NetworkSummary(fit.size, rows, mse, fit.freedom, search_freedom)


def fitness(rows: StandardRows, fits: list[StandardNetwork]) -> Floats:
    """Return the automatic scores, or the errors themselves where a tolerance bounds the noise."""
    return _losses([summarise(fit, len(rows.y)) for fit in fits], fits[0].max_noise < np.inf)


def better(
    rows: StandardRows, holder: StandardNetwork, challenger: StandardNetwork
) -> StandardNetwork:
    """Return the fitter of two networks; the holder in a tie."""
    old, new = fitness(rows, [holder, challenger])
    return challenger if new < old else holder


def fittest(contenders: list[Contender], by_error: bool = False) -> Contender:
    """Return the contender with the least automatic score, or the least error."""
    return contenders[np.argmin(_losses([each.summary for each in contenders], by_error))]


def _losses(summaries: list[NetworkSummary], by_error: bool) -> Floats:
    return np.array([each.mse for each in summaries]) if by_error else scores("auto", summaries)
