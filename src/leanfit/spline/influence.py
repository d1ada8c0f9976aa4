"""Where a spline's knots let it follow single rows, and so hide their errors."""

import numpy as np

from leanfit.core.arrays import Floats, Ints
from leanfit.spline.data import prior
from leanfit.spline.data.rows import Rows


def rows_by_span(x: Floats, knots: Floats) -> Ints:
    """Count the rows between each pair of neighbouring knots, and beyond the outermost."""
    return np.diff(np.searchsorted(x, knots), prepend=0, append=len(x))


def leverages(x: Floats, knots: Floats, degree: int) -> tuple[Ints, Floats]:
    """Return by span its rows, and about how much of its noise each lends to the fit.

    A knot takes one row for its coefficient and one for its place, from the spans around it.
    """
    counts = rows_by_span(x, knots)
    spent = np.full(len(counts), 2.0)
    spent[0] += (degree - 1) / 2
    spent[-1] += (degree - 1) / 2
    spent, shared = (np.convolve(each, [1, 2, 1])[1:-1] for each in (spent, counts))
    return counts, np.minimum(spent / np.maximum(shared, 1), 1.0)


def clusters(x: Floats, knots: Floats, order: int, few: int, ends: bool) -> Floats:
    """Return the start and stop of each run of B-splines that cover `few` rows or fewer.

    Runs at the `ends` of the range count only if asked for, and reach to infinity.
    """
    padded = np.concatenate([np.full(order * ends, -np.inf), knots, np.full(order * ends, np.inf)])
    before = np.searchsorted(x, padded)
    if not len(narrow := np.flatnonzero(before[order:] - before[:-order] <= few)):
        return np.empty((0, 2))
    starts = np.flatnonzero(np.diff(narrow, prepend=-np.inf) > order)
    return padded[np.column_stack([narrow[starts], np.maximum.reduceat(narrow, starts) + order])]


def vouched_for(clusters: Floats, sites: Floats) -> Floats:
    """Drop the clusters that reach an end across a hole, since no neighbours can judge its rows."""
    holes = prior.holes(sites)
    spanned = (clusters[:, :1] < sites[holes + 1]) & (clusters[:, 1:] > sites[holes])
    return clusters[~(spanned.any(axis=1) & np.isinf(clusters).any(axis=1))]


def without(knots: Floats, clusters: Floats, rows: Rows, jump: int) -> Floats:
    """Replace each inner cluster by `jump` knots that best part its rows, and drop the rest."""
    for start, stop in clusters:
        knots = knots[(knots < start) | (knots > stop)]
        first, last = np.searchsorted(rows.x, [start, stop])
        if jump and first > 0 and last < len(rows):
            y = rows.y[first - 1 : last + 1]
            site = first + np.cumsum(np.abs(y - y[0]) - np.abs(y - y[-1]))[:-1].argmin()
            knots = np.append(knots, np.full(jump, rows.x[site].clip(start, stop)))
    return np.sort(knots)


def across_jumps(rows: Rows, fitted: Floats, knots: Floats, degree: int, suspects: Ints) -> Floats:
    """Return the share of these rows' errors that is left if they may lie anywhere on a jump."""
    near = np.add.outer([-1, 0, 1], suspects).clip(0, len(rows) - 1)
    y, levels, places = rows.y[suspects], fitted[near], rows.x[near]
    beside = np.searchsorted(knots, places[2], "right") - np.searchsorted(knots, places[0])
    beyond = np.abs(y - y.clip(levels.min(axis=0), levels.max(axis=0)))
    return np.where(beside > degree, beyond / (np.abs(y - levels[1]) + 1e-300), 1.0)
