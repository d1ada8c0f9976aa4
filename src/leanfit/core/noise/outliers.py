"""Rows too far from their neighbours, or from a curve, for any ordinary noise."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import ndimage, special

from leanfit.core.arrays import Bools, Floats, Ints, blocks, ties
from leanfit.core.noise.scale import MAD, SIGNIFICANCE, pseudo_residuals

_MAD_EFFICIENCY = 0.37  # of the median absolute deviation, for Gaussian noise
_BLOCK, _MOST_BLOCKS = 32, 512  # rows that share a local scale
_WINDOWS = 1024  # so many stay in the processor's cache
_NEARBY = 7  # rows whose median two spikes cannot move, and a few replicates can
_SLOPES = 8  # gaps over which the local slope is taken


def threshold(rows: int, freedom: float) -> float:
    """Return the distance, in robust scales, that none of so many Gaussian rows should pass."""
    return -float(special.stdtrit(max(_MAD_EFFICIENCY * freedom, 1.0), SIGNIFICANCE / (2 * rows)))


def longest_run(expected: bool) -> int:
    """Return the most rows in a row that count as outliers, where those are `expected` or not."""
    return 4 if expected else 2


def spikes(x: Floats, y: Floats, w: Floats, least: float, expected: bool) -> Bools:
    """Mark the spikes before any curve is fitted, since knots spent on one would hide it.

    This is Hampel's filter about the local slope. It marks runs of one or two rows, so a jump
    or a peak with flanks stays. Where outliers are `expected`, runs may be longer, and a row at
    an end of the range may be one. No leap up to `least` is a spike.
    """
    marked, reach = np.zeros(len(x), dtype=bool), longest_run(expected)
    if len(x) <= max(_SLOPES, 2 * reach):
        return marked
    length, cut = max(_BLOCK, len(x) // _MOST_BLOCKS), threshold(len(x), len(x))
    limits = cut * _block_scales(partial(_leaps, x, y, w, 1), len(x), length, expected)
    rows, limits = _suspects(x, y, w, reach, limits, length)
    for start in range(0, len(rows), _WINDOWS):
        some, limit = rows[start : start + _WINDOWS], limits[start : start + _WINDOWS]
        leaps, spreads, returns = _about_the_median(x, y, some, reach, expected)
        limit = np.maximum(limit, cut * spreads - limit)  # the spread that noise cannot explain
        marked[some] = (leaps > np.maximum(limit, least)) & (returns | expected)
    return marked


def beyond(errors: Floats, cut: float, expected: bool) -> Bools:
    """Mark the standardised errors beyond `cut`.

    Unless outliers are `expected`, they must stand as far out among their neighbours too, less
    those rows' own noise: a run of large errors is a feature that the curve has missed, and so may
    an end row's be.
    """
    marked = (errors > cut) | (errors < -cut)
    if len(rows := np.flatnonzero(marked)) and not expected:
        window = (rows - 2).clip(0, len(errors) - 5)[:, None] + np.arange(5)
        marked[rows] = np.abs(errors[rows]) > cut * (np.sort(np.abs(errors[window]))[:, 2] - 1)
        marked[[0, -1]] = False
    elif len(rows):  # even then, a run twice as long as outliers make is a feature
        counts = ties(rows - np.arange(len(rows)))[1]
        marked[rows] = np.repeat(counts <= 2 * longest_run(expected), counts)
    return marked


def local_scales(sizes: Floats) -> Floats:
    """Return the noise's scale around each of these absolute errors."""
    return ndimage.median_filter(sizes, _NEARBY) / MAD


def unanimous(x: Floats, marked: Bools) -> Bools:
    """Mark three or more replicates that are all `marked`. There the curve is wrong, not they."""
    starts, counts = ties(x)
    return np.repeat(np.logical_and.reduceat(marked, starts) & (counts > 2), counts)


def _leaps(x: Floats, y: Floats, w: Floats, lag: int, rows: Ints) -> Floats:
    """Return the size of these rows' pseudo-residuals. An end row takes its neighbour's."""
    chords = np.add.outer([-lag, 0, lag], rows.clip(lag, len(x) - 1 - lag))
    return np.abs(pseudo_residuals(x[chords], y[chords], w[chords])[0])


def _suspects(
    x: Floats, y: Floats, w: Floats, reach: int, limits: Floats, length: int
) -> tuple[Ints, Floats]:
    """Return the rows that may be spikes, and their limits, given one for each `length` rows.

    A lone spike leaps 0.8 of its height from a chord, and one of two 0.4, or 0.8 from a wider one.
    """
    ends = np.r_[:reach, len(x) - reach : len(x)]
    found = [ends[_leaps(x, y, w, 1, ends) > limits[ends // length] / 3]]
    for part in blocks(len(x), 2):
        sizes = np.abs(pseudo_residuals(x[part], y[part], w[part]))
        inner = np.flatnonzero(sizes > limits.min() / 3)
        rows, near = part.start + 1 + inner, sizes[inner]
        own, far = limits[rows // length], _leaps(x, y, w, reach, rows)
        found.append(rows[(near > own / 3) & (np.maximum(near, far) > own / 2)])
    rows = np.concatenate(found)
    return rows, limits[rows // length] / np.sqrt(w[rows])


def _block_scales(
    leaps: Callable[[Ints], Floats], rows: int, length: int, expected: bool
) -> Floats:
    """Return the noise's scale in each block of rows: the common one, or the local if larger.

    Where a quarter of the rows are wild, most leaps involve one, so a lower quantile is used.
    """
    share = 0.25 if expected else 0.5
    starts = np.minimum(np.arange(0, rows, length), max(rows - length, 0))
    within = np.arange(0, min(length, rows), length // _BLOCK)
    sizes = np.sort(leaps(starts[:, None] + within), axis=1)
    scales = sizes[:, int(share * len(within))] / special.ndtri((1 + share) / 2)
    return np.maximum(scales, np.sort(scales)[len(scales) // 2])


def _about_the_median(
    x: Floats, y: Floats, rows: Ints, reach: int, crowded: bool
) -> tuple[Floats, Floats, Bools]:
    """Return each row's distance from the tilted median of its window, and the window's spread.

    Also mark the rows from which y falls at least halfway back on both sides.
    """

    def around(width: int) -> Ints:
        return (rows - width // 2).clip(0, len(x) - width)[:, None] + np.arange(width)

    wide, narrow = around(_SLOPES + 1), around(2 * reach + 1)
    runs, rises = np.diff(x[wide]), np.diff(y[wide])
    slopes = np.divide(rises, runs, out=np.zeros(runs.shape), where=runs > 0)
    slope, slope_spread = _centre_and_spread(slopes)
    if crowded:  # outliers may spoil most slopes, and then a level window is tighter
        flat = slope_spread * np.median(runs, axis=1) > _centre_and_spread(y[narrow])[1] * 3
        slope[flat] = slope_spread[flat] = 0.0
    offsets = x[narrow] - x[rows, None]
    levelled = y[narrow] - slope[:, None] * offsets
    level, spread = _centre_and_spread(levelled)
    leaps = y[rows] - level
    back = (levelled - level[:, None]) * leaps[:, None] < leaps[:, None] ** 2 / 2
    returns = (back & (narrow < rows[:, None])).any(axis=1) & (back & (narrow > rows[:, None])).any(
        axis=1
    )
    nearest = np.sort(np.abs(offsets), axis=1)[:, 1]
    return np.abs(leaps), np.maximum(spread, slope_spread * nearest / 2), np.asarray(returns)


def _centre_and_spread(windows: Floats) -> tuple[Floats, Floats]:
    low, high = (windows.shape[1] - 1) // 2, windows.shape[1] // 2
    ordered = np.sort(windows, axis=1)
    centre = (ordered[:, low] + ordered[:, high]) / 2
    return centre, np.sort(np.abs(windows - centre[:, None]), axis=1)[:, low] / MAD
