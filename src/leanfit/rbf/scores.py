"""How networks of different sizes are compared. Lower is better."""

from typing import NamedTuple

import numpy as np

from leanfit.core import criteria
from leanfit.core.arrays import Floats

# A unit is worth having if it removes this share of the squared error, or this many rows' worth.
_UNIT_SHARE, _UNIT_ROWS = 0.003, 25

FEW_ROWS = 15
"""On fewer rows the allowance for the search grows no more, or no unit could ever pay it."""


class Record(NamedTuple):
    """What the criteria need to know of a network."""

    size: int
    mse: float
    """The weighted mean squared error on the training rows."""
    freedom: float
    """The effective number of parameters."""
    searching: float = 0.0
    """An allowance, in parameters, for having been picked from many."""


def scores(criterion: str, records: list[Record], rows: int) -> Floats:
    """Return each record's score under any criterion that needs no refitting."""
    sizes, mse, freedom, searching = np.transpose(records)
    if criterion != "auto":
        return getattr(criteria, criterion)(mse * rows, rows, freedom + searching)
    optimism = 2 * searching / max(rows, FEW_ROWS)
    prices = np.exp(optimism + min(_UNIT_SHARE, _UNIT_ROWS / rows) * sizes)
    return criteria.gcv(mse * rows, rows, freedom) * prices
