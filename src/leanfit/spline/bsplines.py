"""The accurate path: B-splines and orthogonal rotations on the sites, for any degree."""

from collections.abc import Sequence

import numpy as np
from scipy.interpolate import BSpline

from leanfit.compiled.jit import allocating, helper, kernel, large_kernel, reduction
from leanfit.compiled.lists import bisect
from leanfit.compiled.vectors import add, copy, dot
from leanfit.core.arrays import Floats, Ints
from leanfit.spline.data.prior import Corridor, Points, excursions

# The statistics of a fit. Its jumps cut the weighted residuals into RUNS. LAGGED sums the products
# of neighbours within those, and ENDS the squares at their ends. PLACES counts the gaps that hold
# knots, and BENDING sums the coefficients' absolute second differences.
RSS, LAGGED, ENDS, RUNS, PLACES, BENDING, STATISTICS = range(7)

_BLOCK = 512
_NEGLIGIBLE = 1e-290  # a weight whose reciprocal could overflow
_ROUND_OFF = 1e-29  # the share of a column's squares that cancellation can leave


def fit(points: Points, knots: Floats, degree: int) -> tuple[BSpline, float]:
    """Return the least-squares spline with these interior knots, and its RSS."""
    coefficients, statistics = fit_each(points, [knots], degree)
    curve = BSpline.construct_fast(clamped(knots, points[0], degree), coefficients, degree)
    return curve, statistics[0, RSS]


def fit_each(
    points: Points, knots: Sequence[Floats], degree: int, binned: bool = False
) -> tuple[Floats, Floats]:
    """Fit sets of knots. Return their coefficients end to end, and their statistics.

    If the points are `binned`, their weights tell how many rows share an error.
    """
    x, y, w = points
    level, heaviest = y[len(y) // 2], w.max()  # so that constant y comes out exactly
    joined, stops = np.concatenate([x[:0], *knots]), np.cumsum([0, *map(len, knots)])[1:]
    coefficients = np.empty(len(joined) + len(knots) * (degree + 1))
    statistics = np.zeros((len(knots), STATISTICS))
    roots = np.sqrt(w / heaviest)
    counts = roots if binned else np.ones(len(x))
    least_squares(x, y - level, roots, counts, degree, joined, stops, coefficients, statistics)
    statistics[:, :RUNS] *= heaviest
    return coefficients + level, statistics


def clamped(knots: Floats, x: Floats, degree: int) -> Floats:
    """Return interior knots between degree + 1 copies of each end of `x`, as SciPy takes them."""
    ends = np.ones(degree + 1)
    return np.concatenate([ends * x[0], knots, ends * x[-1]])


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


@large_kernel
def least_squares(
    x: Floats,
    y: Floats,
    roots: Floats,
    counts: Floats,
    degree: int,
    knots: Floats,
    stops: Ints,
    coefficients: Floats,
    statistics: Floats,
) -> None:
    """Fit several sets of interior knots, which lie end to end in `knots` and end at `stops`.

    `roots` are those of the weights, and `counts` is for `_lagged`. Fills `coefficients` likewise,
    and a row of `statistics`, which starts as zeros, for each.
    """
    order, start = degree + 1, 0
    # The weighted B-splines that are not zero at each site, and then the weighted y.
    design, work, row = (
        np.empty((order + 1, len(x))),
        np.empty((order + 1, len(x))),
        np.empty(order),
    )
    for site in range(len(x)):
        design[order, site] = roots[site] * y[site]
    for i in range(len(stops)):
        padded = pad(knots[start : stops[i]], x, order)
        own = coefficients[start + i * order : stops[i] + (i + 1) * order]
        band, firsts = np.zeros((len(own), order + 1)), np.empty(len(own) - degree + 1, np.int64)
        firsts[0], firsts[-1], start = 0, len(x), stops[i]
        for span in range(1, len(firsts) - 1):
            firsts[span] = bisect(x, padded[span + degree], firsts[span - 1], len(x))
        for span in range(len(firsts) - 1):
            first, stop = firsts[span], firsts[span + 1]
            if first < stop:
                _bases(padded[span:], x, roots, first, stop, design)
                statistics[i, RSS] += _triangulate(design, work, first, stop, band[span:], row)
        _back_substitute(band, own)
        _describe(design, counts, firsts, own, work[0], statistics[i])


@allocating
def pad(knots: Floats, x: Floats, order: int) -> Floats:
    """Return the knots between `order` copies of each end of `x`."""
    padded = np.empty(len(knots) + 2 * order)
    for i in range(order):
        padded[i], padded[len(padded) - 1 - i] = x[0], x[-1]
    copy(padded[order:], knots)
    return padded


@helper
def _bases(knots: Floats, x: Floats, roots: Floats, first: int, stop: int, design: Floats) -> None:
    """Evaluate `basis`, times `roots`, at all the sites of a span together."""
    places, span = x[first:stop], len(design) - 2
    copy(design[0, first:stop], roots[first:stop])
    for degree in range(1, span + 1):
        carried = design[degree, first:stop]
        for site in range(len(places)):
            carried[site] = 0.0
        for i in range(degree):
            low, high, values = (
                knots[span + 1 + i - degree],
                knots[span + 1 + i],
                design[i, first:stop],
            )
            for site in range(len(places)):
                share = values[site] / (high - low)
                values[site] = carried[site] + (high - places[site]) * share
                carried[site] = (places[site] - low) * share


@helper
def _triangulate(
    design: Floats, work: Floats, first: int, stop: int, band: Floats, row: Floats
) -> float:
    """Add a span's sites to a triangular least-squares system, and return what the RSS gains.

    Modified Gram–Schmidt, whose loops vectorise, first reduces them to a row per coefficient.
    """
    order, rss, left = len(row), 0.0, stop - first
    for i in range(order + 1):
        copy(work[i, :left], design[i, first:stop])
    for i in range(order):
        column, whole = work[i, :left], design[i, first:stop]
        weight, share = dot(column, column), 1.0
        if weight < _NEGLIGIBLE + _ROUND_OFF * dot(whole, whole):
            continue
        for j in range(i + 1, order + 1):
            row[j - 1], share = share, dot(column, work[j]) / weight
            add(work[j, :left], -share, column)
        rss += _rotate_in(band[i:], row[i:], weight, share)
    return rss + dot(work[order, :left], work[order])


@helper
def _rotate_in(band: Floats, row: Floats, weight: float, target: float) -> float:
    """Add one equation by Gentleman's rotations, and return what the RSS gains.

    With BᵀWB = UᵀDU, row j of `band` holds D[j], then U's entries right of its unit diagonal, then
    the right-hand side.
    """
    for i in range(len(row)):
        line, lead = band[i], row[i]
        pivot = line[0] + weight * lead * lead
        if pivot < _NEGLIGIBLE:
            continue
        keep, take = line[0] / pivot, weight * lead / pivot
        line[0], weight = pivot, weight * keep
        for j in range(i + 1, len(row)):
            above = line[j - i]
            row[j], line[j - i] = row[j] - lead * above, keep * above + take * row[j]
        target, line[-1] = target - lead * line[-1], keep * line[-1] + take * target
    return weight * target * target


@helper
def _back_substitute(band: Floats, coefficients: Floats) -> None:
    order = band.shape[1] - 1
    for j in range(len(band) - 1, -1, -1):
        coefficients[j] = band[j, order]
        for k in range(1, min(order, len(band) - j)):
            coefficients[j] -= band[j, k] * coefficients[j + k]


@helper
def _describe(
    design: Floats,
    counts: Floats,
    firsts: Ints,
    coefficients: Floats,
    residuals: Floats,
    out: Floats,
) -> None:
    """Fill in a fit's statistics, other than the RSS."""
    order, previous, start = len(design) - 1, 0, 0
    copy(residuals, design[order])
    for span in range(len(firsts)):
        first, stop = firsts[span], firsts[span + 1] if span + 1 < len(firsts) else -1
        if first == stop:
            continue
        if stop < 0 or (first and span - previous >= order):  # a run ends
            out[RUNS] += 1
            out[ENDS] += residuals[start] ** 2 + residuals[first - 1] ** 2
            out[LAGGED] += _lagged(residuals[start:first], counts[start:first])
            start = first
        for i in range(order if stop > 0 else 0):
            add(residuals[first:stop], -coefficients[span + i], design[i, first:stop])
        out[PLACES], previous = out[PLACES] + (0 < first < stop), span
    for j in range(2, len(coefficients)):
        out[BENDING] += abs(coefficients[j] - 2 * coefficients[j - 1] + coefficients[j - 2])


@reduction
def _lagged(residuals: Floats, counts: Floats) -> float:
    """Sum the products of neighbours, by way of their standardised differences.

    `counts` goes as the root of the rows in each site. Where it is even, the sum is the plain one.
    Where it is not, a site of few rows does not break a drift that all rows share.
    """
    total = 0.0
    for i in range(len(residuals) - 1):
        left, right, a, b = residuals[i], residuals[i + 1], counts[i], counts[i + 1]
        total += 0.5 * (left * left + right * right) - (b * left - a * right) ** 2 / (a * a + b * b)
    return total


@kernel
def measure(
    x: Floats, y: Floats, w: Floats, knots: Floats, coefficients: Floats, out: Floats
) -> tuple[float, float]:
    """Return a spline's RSS and largest error on ascending rows. Its values fill `out`, if any."""
    order = len(knots) - len(coefficients)
    piece, local, values = np.zeros((order + 3) // 4 * 4), np.empty(order), np.empty(order)
    rss, worst, fitted, start = 0.0, np.zeros(_BLOCK), np.empty(_BLOCK), 0
    for span in range(order - 1, len(coefficients)):
        last_span = span + 1 == len(coefficients)
        stop = len(x) if last_span else bisect(x, knots[span + 1], start, len(x))
        if stop == start:
            continue
        centre = 0.5 * (x[start] + x[stop - 1])
        copy(local, coefficients[span + 1 - order : span + 1])
        _taylor(knots, span, centre, local, values, piece[:order])
        for first in range(start, stop, _BLOCK):
            last = min(first + _BLOCK, stop)
            if order > 1 or first == start:  # a level is the same in every block
                _horner(piece, centre, x[first:last], fitted)
            rss += _tally(y[first:last], w[first:last], fitted, worst)
            if len(out):
                copy(out[first:], fitted[: last - first])
        start = stop
    largest = 0.0
    for error in worst:
        largest = max(largest, error)
    return rss, largest


@large_kernel
def oscillation(corridor: Corridor, knots: Floats, coefficients: Floats, found: Floats) -> float:
    """Return what a spline pays for leaving the corridor. See `prior.excursions`."""
    order = len(knots) - len(coefficients)
    edges = knots[order - 1 : len(coefficients) + 1]
    pieces, local, values = np.zeros((len(edges) - 1, order)), np.empty(order), np.empty(order)
    for span in range(len(pieces)):
        if edges[span] < edges[span + 1]:
            copy(local, coefficients[span:])
            centre = 0.5 * (edges[span] + edges[span + 1])
            _taylor(knots, span + order - 1, centre, local, values, pieces[span])
    return excursions(corridor, edges, pieces, found)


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
    """Evaluate a polynomial, whose length is a multiple of four, by that many terms in a pass."""
    for power in range(len(piece) - 4, -1, -4):
        a, b, c, d = piece[power], piece[power + 1], piece[power + 2], piece[power + 3]
        for i in range(len(x)):
            u, higher = x[i] - centre, fitted[i] if power + 4 < len(piece) else 0.0
            fitted[i] = (((higher * u + d) * u + c) * u + b) * u + a


@reduction
def _tally(y: Floats, w: Floats, fitted: Floats, worst: Floats) -> float:
    rss = 0.0
    for i in range(len(y)):
        error = abs(y[i] - fitted[i])
        rss += w[i] * error * error
        worst[i] = max(worst[i], error)
    return rss
