"""Each piece of a spline as a linear function of the unknowns.

A piece is a Chebyshev series in u, which runs from −1 to 1 over its span. That basis is well
conditioned at any degree, and sums over a span's rows cost O(degree) per row. The unknowns are
changes to the B-spline coefficients and steps of the knots, interleaved to keep the band narrow.
"""

from typing import NamedTuple

import numpy as np

from leanfit.compiled.jit import allocating, helper
from leanfit.core.arrays import Floats, Ints


class Layout(NamedTuple):
    """Which unknown is which."""

    edges: Floats
    """The ends of the range and the distinct knots."""
    lasts: Ints
    """Each edge's last place in the padded knots."""
    movers: Ints
    """The unknown that is each edge's step, as a share of its room; −1 if it stays."""
    columns: Ints
    """The unknown that is each coefficient's change."""
    first: Ints
    extent: Ints
    """Each span depends on `extent` unknowns, from `first` on."""
    unknowns: int


class Pieces(NamedTuple):
    """The Chebyshev series of every span, and their derivatives by the span's unknowns."""

    series: Floats
    still: Floats
    """By span, term and unknown: the derivative at fixed x, as the rows see it."""
    carried: Floats
    """The derivative at fixed u, as a condition on the whole span sees it."""


@allocating
def lay_out(padded: Floats, degree: int, stiffness: Floats) -> Layout:
    """Number the unknowns. An interior knot moves if its `stiffness` is finite."""
    size = len(padded) - degree - 1
    edges, table = np.empty(size + 1), np.empty((5, size + 1), np.int64)
    lasts, movers, columns, first, count = table[0], table[1], table[2], table[3], table[4]
    spans, unknowns, placed = 0, 0, 0
    edges[0], lasts[0], movers[0] = padded[0], degree, -1
    for i in range(degree + 1, len(padded)):
        if i + 1 < len(padded) and padded[i] == padded[i + 1]:
            continue
        spans += 1
        edges[spans], lasts[spans], movers[spans] = padded[i], i, -1
        while placed < size and (i >= size or placed <= i - (degree + 2) // 2):
            columns[placed] = unknowns
            placed, unknowns = placed + 1, unknowns + 1
        smooth = i < size and i - lasts[spans - 1] <= degree
        if smooth and len(stiffness) and stiffness[i - degree - 1] < np.inf:
            movers[spans] = unknowns
            unknowns += 1
    for span in range(spans):
        low, high = columns[lasts[span] - degree], columns[lasts[span]]
        for edge in range(max(span - degree + 1, 1), min(span + degree + 1, spans)):
            if movers[edge] >= 0 and reaches(lasts, edge, span, degree):
                low, high = min(low, movers[edge]), max(high, movers[edge])
        first[span], count[span] = low, high - low + 1
    return Layout(
        edges[: spans + 1], lasts, movers, columns[:size], first[:spans], count[:spans], unknowns
    )


@helper
def reaches(lasts: Ints, edge: int, span: int, degree: int) -> bool:
    """Return whether the B-splines on a span depend on the knot at an edge."""
    return lasts[edge] > lasts[span] - degree and lasts[edge - 1] < lasts[span] + degree


@helper
def room(edges: Floats, edge: int) -> float:
    """Return the unit of a knot's step."""
    return np.sqrt((edges[edge] - edges[edge - 1]) * (edges[edge + 1] - edges[edge]))


@allocating
def expand(padded: Floats, coefficients: Floats, layout: Layout) -> Pieces:
    """Return a spline's pieces, with their derivatives by its coefficients."""
    order, spans, width = len(padded) - len(coefficients), len(layout.first), 0
    for count in layout.extent:
        width = max(width, count)
    both = np.zeros((2, spans, order, width))
    pieces = Pieces(np.zeros((spans, order)), both[0], both[1])
    basis = np.empty((order, order + 1))
    for span in range(spans):
        last = layout.lasts[span]
        _basis(padded, last, layout.edges[span], layout.edges[span + 1], basis)
        for i in range(order):
            j = last + 1 - order + i
            column = layout.columns[j] - layout.first[span]
            for p in range(order):
                both[0, span, p, column] = both[1, span, p, column] = basis[i, p]
                pieces.series[span, p] += (coefficients[j] - coefficients[last]) * basis[i, p]
        pieces.series[span, 0] += coefficients[last]
    return pieces


@helper
def _basis(padded: Floats, last: int, start: float, end: float, series: Floats) -> None:
    """Run Cox and de Boor's recurrence on series: row i becomes the span's ith B-spline."""
    order, half = len(series), 0.5 * (end - start)
    for i in range(order):
        for p in range(order + 1):
            series[i, p] = 0.0
    series[0, 0] = 1.0
    for degree in range(1, order):
        for i in range(degree - 1, -1, -1):
            low, high = padded[last + 1 + i - degree], padded[last + 1 + i]
            level, slope = (start - low + half) / (high - low), 0.5 * half / (high - low)
            below = 0.0
            for p in range(degree + 1):  # u·T(p) = (T(p − 1) + T(p + 1)) / 2, and u·T(0) = T(1)
                term = series[i, p]
                rising = level * term + slope * (below + series[i, p + 1])
                series[i + 1, p] += rising
                series[i, p], below = term - rising, term if p else 2 * term


@helper
def chebyshev(edges: Floats, span: int, place: float, terms: Floats) -> None:
    """Evaluate a span's Chebyshev polynomials at `place`."""
    u = 2 * (place - edges[span]) / (edges[span + 1] - edges[span]) - 1
    before, term = u, 1.0
    for p in range(len(terms)):
        terms[p] = term
        before, term = term, 2 * u * term - before
