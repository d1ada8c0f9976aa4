"""How networks of different sizes are compared. Lower is better."""

from typing import NamedTuple

import numpy as np

from leanfit import criteria
from leanfit.arrays import Floats

_UNIT_PRICE = 0.003  # the share of the squared error that a unit must remove to be worth having


class Record(NamedTuple):
    """What the criteria need to know of a network."""

    size: int
    mse: float
    """The weighted mean squared error on the training rows."""
    freedom: float
    """The degrees of freedom, with an allowance for the search."""
    screening: float = 0.0
    """The further freedom that went into picking its inputs from many."""


def scores(criterion: str, records: list[Record], rows: int) -> Floats:
    """Return each record's score under any criterion that needs no refitting."""
    sizes, mse, freedom, screening = np.transpose(records)
    if criterion != "auto":
        return getattr(criteria, criterion)(mse * rows, rows, freedom + screening)
    prices = np.exp(2 * screening / rows + _UNIT_PRICE * sizes)
    return criteria.gcv(mse * rows, rows, freedom) * prices
