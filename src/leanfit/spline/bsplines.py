"""The accurate path: B-splines and orthogonal rotations on the sites, for any degree."""

import numpy as np

from leanfit.compiled.jit import helper, kernel, reduction
from leanfit.compiled.lists import count_below
from leanfit.compiled.vectors import copy
from leanfit.core.arrays import Floats

_BLOCK = 512


@helper
def basis(knots: Floats, span: int, place: float, values: Floats) -> None:
    """Evaluate the B-splines that are not zero on ``[knots[span], knots[span + 1])``.

    `knots` repeats each end degree + 1 times, and `values` has degree + 1 entries.
    """
    values[0] = 1.0
    for degree in range(1, len(values)):
        carried = 0.0
        for i in range(degree):
            low, high = knots[span + 1 + i - degree], knots[span + 1 + i]
            share = values[i] / (high - low)
            values[i] = carried + (high - place) * share
            carried = (place - low) * share
        values[degree] = carried


@kernel
def triangulate(x: Floats, y: Floats, w: Floats, knots: Floats, band: Floats) -> float:
    """Reduce weighted least squares to triangular form, and return the RSS.

    Uses Gentleman's rotations, which need no square roots. `band` starts as zeros, of shape
    (coefficients, degree + 2). With BᵀWB = UᵀDU, row j becomes D[j], then U's entries right of
    its unit diagonal, then the right-hand side.
    """
    order = band.shape[1] - 1
    row, span, rss = np.empty(order), order - 1, 0.0
    for site in range(len(x)):
        while span < len(band) - 1 and x[site] >= knots[span + 1]:
            span += 1
        basis(knots, span, x[site], row)
        weight, target = w[site], y[site]
        for i in range(order):
            line, lead = band[span + 1 - order + i], row[i]
            pivot = line[0] + weight * lead * lead
            if pivot < 1e-290:
                continue
            keep, take = line[0] / pivot, weight * lead / pivot
            line[0], weight = pivot, weight * keep
            for j in range(i + 1, order):
                above = line[j - i]
                row[j], line[j - i] = row[j] - lead * above, keep * above + take * row[j]
            target, line[order] = target - lead * line[order], keep * line[order] + take * target
        rss += weight * target * target
    return rss


@kernel
def back_substitute(band: Floats, coefficients: Floats) -> None:
    """Solve the triangular system that `triangulate` left."""
    order = band.shape[1] - 1
    for j in range(len(band) - 1, -1, -1):
        coefficients[j] = band[j, order]
        for k in range(1, min(order, len(band) - j)):
            coefficients[j] -= band[j, k] * coefficients[j + k]


@kernel
def measure(
    x: Floats, y: Floats, w: Floats, knots: Floats, coefficients: Floats, out: Floats
) -> tuple[float, float]:
    """Return a spline's RSS and largest error on ascending rows. Its values fill `out`, if any."""
    order = len(knots) - len(coefficients)
    piece, local, values = np.empty(order), np.empty(order), np.empty(order)
    rss, worst, fitted, start = 0.0, np.zeros(_BLOCK), np.empty(_BLOCK), 0
    for span in range(order - 1, len(coefficients)):
        stop = count_below(x, knots[span + 1]) if span + 1 < len(coefficients) else len(x)
        if stop == start:
            continue
        centre = 0.5 * (x[start] + x[stop - 1])
        copy(local, coefficients[span + 1 - order : span + 1])
        _taylor(knots, span, centre, local, values, piece)
        for first in range(start, stop, _BLOCK):
            last = min(first + _BLOCK, stop)
            _horner(piece, centre, x[first:last], fitted)
            rss += _tally(y[first:last], w[first:last], fitted, worst)
            if len(out):
                copy(out[first:], fitted[: last - first])
        start = stop
    largest = 0.0
    for error in worst:
        largest = max(largest, error)
    return rss, largest


@helper
def _taylor(
    knots: Floats, span: int, centre: float, local: Floats, values: Floats, piece: Floats
) -> None:
    """Find a piece's Taylor coefficients by differencing its B-spline coefficients, `local`."""
    for power in range(len(piece)):
        degree = len(piece) - 1 - power
        basis(knots, span, centre, values[: degree + 1])
        piece[power] = local[0]
        for i in range(degree + 1):
            piece[power] += values[i] * (local[i] - local[0])
        for i in range(degree):
            reach = knots[span + 1 + i] - knots[span + 1 + i - degree]
            local[i] = (local[i + 1] - local[i]) * degree / (reach * (power + 1))


@helper
def _horner(piece: Floats, centre: float, x: Floats, fitted: Floats) -> None:
    for i in range(len(x)):
        fitted[i] = piece[-1]
    for power in range(len(piece) - 2, -1, -1):
        coefficient = piece[power]
        for i in range(len(x)):
            fitted[i] = fitted[i] * (x[i] - centre) + coefficient


@reduction
def _tally(y: Floats, w: Floats, fitted: Floats, worst: Floats) -> float:
    rss = 0.0
    for i in range(len(y)):
        error = abs(y[i] - fitted[i])
        rss += w[i] * error * error
        worst[i] = max(worst[i], error)
    return rss
