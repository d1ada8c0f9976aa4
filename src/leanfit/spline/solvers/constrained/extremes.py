"""The rows that decide a minimax fit. Only a few in each span do, so only those are stated."""

import numpy as np

from leanfit.compiled.jit import helper
from leanfit.core.arrays import Floats
from leanfit.spline.data.ranges import Ranges
from leanfit.spline.solvers.constrained.conditions import Conditions, begin, include
from leanfit.spline.solvers.constrained.pieces import Layout, Pieces, chebyshev, room
from leanfit.spline.solvers.constrained.squares import BLOCK, FITTED, evaluate, stretch


@helper
def cells(order: int) -> int:
    """Return the number of parts of a span, each of which offers its worst rows."""
    return 2 * order + 2


@helper
def find_errors(
    ranges: Ranges, edges: Floats, series: Floats, scratch: Floats, fitted: Floats
) -> float:
    """Fill in the curve's values at the ranges' x, and return its largest error."""
    worst = 0.0
    for span in range(len(series)):
        first, stop = stretch(ranges.x, edges, span)
        for start in range(first, stop, BLOCK):
            end = min(start + BLOCK, stop)
            evaluate(ranges.x[start:end], edges, span, series[span], scratch)
            low, high, values = ranges.low[start:end], ranges.high[start:end], fitted[start:end]
            for i in range(end - start):
                values[i] = value = scratch[FITTED, i]
                error = max(high[i] - value, value - low[i])
                if error > worst:
                    worst = error
    return worst


@helper
def state_worst(
    ranges: Ranges,
    fitted: Floats,
    level: float,
    follow_corners: bool,
    layout: Layout,
    pieces: Pieces,
    conditions: Conditions,
    terms: Floats,
) -> None:
    """State each cell's worst row above the curve and below it, if its error passes `level`."""
    parts = cells(len(terms))
    for span in range(len(layout.first)):
        first, stop = stretch(ranges.x, layout.edges, span)
        for cell in range(2 * parts):
            start = first + (stop - first) * (cell // 2) // parts
            end = first + (stop - first) * (cell // 2 + 1) // parts
            sign, ys = (1.0, ranges.high) if cell % 2 else (-1.0, ranges.low)
            worst, found = level, -1
            for i in range(start, end):
                error = sign * (ys[np.uint64(i)] - fitted[np.uint64(i)])
                if error > worst:
                    worst, found = error, i
            if found < 0 or conditions.used[0] == len(conditions.bound):
                continue
            row = begin(conditions, layout.first[span], sign * ys[found])
            conditions.lift[row] = 1.0
            chebyshev(layout.edges, span, ranges.x[found], terms)
            include(conditions, row, layout, span, pieces.series, pieces.still, terms, sign)
            if follow_corners and stop - first > parts and (found == first or found == stop - 1):
                _follow_corner(layout, pieces, span, span + (found != first), sign, conditions, row)


@helper
def _follow_corner(
    layout: Layout,
    pieces: Pieces,
    span: int,
    edge: int,
    sign: float,
    conditions: Conditions,
    row: int,
) -> None:
    """Let the row beside a broken line's corner stand for whichever row the corner moves to.

    The error peaks at a corner, so a row that stayed put would seem to forbid any step.
    """
    if layout.movers[edge] < 0:
        return
    edges, series = layout.edges, pieces.series
    left, right = edges[edge] - edges[edge - 1], edges[edge + 1] - edges[edge]
    bend = 2 * (series[edge, 1] / right - series[edge - 1, 1] / left)
    error_slope = bend * (right if span == edge else -left) / (left + right)
    entry = row * conditions.width + layout.movers[edge] - layout.first[span]
    conditions.values[entry] += sign * error_slope * room(edges, edge)
