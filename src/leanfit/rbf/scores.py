"""How networks of different sizes are compared. Lower is better."""

from typing import NamedTuple

import numpy as np

from leanfit.core import criteria
from leanfit.core.arrays import Floats

# A unit is worth having if it removes this share of the squared error, or this many rows' worth.
_UNIT_SHARE, _UNIT_ROWS = 0.003, 25

FEW_ROWS = 15
"""On fewer rows the allowance for the search grows no more, or no unit could ever pay it."""


class NetworkSummary(NamedTuple):
    """What the criteria need to know of a network."""

    size: int
    rows: int
    mse: float
    """The weighted mean squared error on the training rows."""
    freedom: float
    """The effective number of parameters."""
    search_freedom: float = 0.0
    """An allowance, in parameters, for having been picked from many."""

    @property
    def score(self) -> float:
        """The automatic score."""
        return float(scores("auto", [self])[0])


def scores(criterion: str, summaries: list[NetworkSummary]) -> Floats:
    """Return each network's score under any criterion that needs no refitting."""
    sizes, _, mse, freedom, search_freedom = np.transpose(summaries)
    rows = summaries[0].rows
    if criterion != "auto":
        return getattr(criteria, criterion)(mse * rows, rows, freedom + search_freedom)
    optimism = 2 * search_freedom / max(rows, FEW_ROWS)
    prices = np.exp(optimism + min(_UNIT_SHARE, _UNIT_ROWS / rows) * sizes)
    return criteria.gcv(mse * rows, rows, freedom) * prices
