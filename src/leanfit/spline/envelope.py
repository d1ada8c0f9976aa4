"""What the worst error depends on: the least and the greatest y at each x."""

from typing import NamedTuple

import numpy as np

from leanfit.arrays import Floats, Ints
from leanfit.spline.rows import Rows
from leanfit.spline.sites import MOST_SITES


class Envelope(NamedTuple):
    """The range of y at each distinct x. A curve's error there is to the further end."""

    x: Floats
    low: Floats
    high: Floats


NONE = Envelope(np.empty(0), np.empty(0), np.empty(0))


def of(rows: Rows) -> Envelope:
    """Return the rows' envelope. Tied rows ascend in y."""
    starts = np.flatnonzero(np.diff(rows.x, prepend=-np.inf))
    return Envelope(rows.x[starts], rows.y[starts], rows.y[np.append(starts[1:], len(rows)) - 1])


def thinned(envelope: Envelope) -> Envelope:
    """Return a long envelope in brief: each bin's first x, and those furthest from its chord."""
    x, low, high = envelope
    if len(x) <= MOST_SITES:
        return envelope
    by_count = np.linspace(0, len(x) - 1, MOST_SITES // 4).astype(np.int64)
    by_width = np.searchsorted(x, np.linspace(x[0], x[-1], MOST_SITES // 16, endpoint=False))
    starts = np.union1d(by_count, by_width)
    chord = np.interp(x, x[starts], (low[starts] + high[starts]) / 2)
    kept = [starts, _highest(high - chord, starts), _highest(chord - low, starts)]
    return Envelope(*(column[np.unique(np.concatenate(kept))] for column in envelope))


def _highest(values: Floats, starts: Ints) -> Ints:
    """Return the first place of each bin's largest value."""
    peaks = np.repeat(np.maximum.reduceat(values, starts), np.diff(starts, append=len(values)))
    places = np.flatnonzero(values == peaks)
    return places[np.searchsorted(places, starts)]
