"""What the worst error depends on: the least and the greatest y at each x."""

from typing import NamedTuple

import numpy as np

from leanfit.core.arrays import Floats, Ints, ties
from leanfit.spline.data.rows import Rows
from leanfit.spline.data.sites import MOST_SITES

_ROUNDS, _SPLITS_PER_ROUND = 8, 100


class Ranges(NamedTuple):
    """The range of y at each distinct x. A curve's error there is to the further end."""

    x: Floats
    low: Floats
    high: Floats


def of(rows: Rows) -> Ranges:
    """Return the rows' ranges. Tied rows ascend in y."""
    starts, counts = ties(rows.x)
    return Ranges(rows.x[starts], rows.y[starts], rows.y[starts + counts - 1])


def thinned(ranges: Ranges) -> Ranges:
    """Return many ranges in brief: each bin's first x, and those furthest from the bins' means.

    Bins that stray far more than most are split, so that knots can crowd where they must.
    """
    x, low, high = ranges
    if len(x) <= MOST_SITES:
        return ranges
    by_count = np.linspace(0, len(x) - 1, MOST_SITES // 4).astype(np.int64)
    by_width = np.searchsorted(x, np.linspace(x[0], x[-1], MOST_SITES // 16, endpoint=False))
    starts = np.union1d(np.append(by_count, 1), by_width)  # each end is a bin
    middle = (low + high) / 2
    for _ in range(_ROUNDS):
        counts = np.diff(starts, append=len(x))
        centres, means = (np.add.reduceat(each, starts) / counts for each in (x, middle))
        chord = np.interp(x, centres, means)
        (above, tops), (below, bottoms) = _peaks(high - chord, starts), _peaks(chord - low, starts)
        kept, strays = [starts, tops, bottoms], np.maximum(above, below)
        worst = np.argsort(strays)[-_SPLITS_PER_ROUND:]
        worst = worst[strays[worst] > 100 * np.median(strays)]
        if not len(worst):
            break
        starts = np.union1d(starts, np.where(above > below, tops, bottoms)[worst])
    rows = np.unique(np.concatenate(kept))
    return Ranges(x[rows], low[rows], high[rows])


def _peaks(values: Floats, starts: Ints) -> tuple[Floats, Ints]:
    """Return each bin's largest value, and its first place."""
    peaks = np.maximum.reduceat(values, starts)
    places = np.flatnonzero(values == np.repeat(peaks, np.diff(starts, append=len(values))))
    return peaks, places[np.searchsorted(places, starts)]
