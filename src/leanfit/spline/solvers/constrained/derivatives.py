"""The derivatives of each piece by the knots.

De Boor's recurrence gives a piece's value by a triangle of interpolations between pairs of knots.
Cox's runs through that triangle backwards, and gives the weight of each interpolation in the value.
So the two passes give the derivatives by all knots at once. They run at the span's Chebyshev nodes.
"""

import numpy as np

from leanfit.compiled.jit import allocating, helper
from leanfit.core.arrays import Floats
from leanfit.spline.solvers.constrained.band import dot
from leanfit.spline.solvers.constrained.pieces import Layout, Pieces, reaches, room


@allocating
def differentiate(padded: Floats, coefficients: Floats, layout: Layout, pieces: Pieces) -> None:
    """Fill in the pieces' derivatives by the steps of the knots that move."""
    spans, order = pieces.series.shape
    terms, slopes = np.empty((order, order)), np.empty((order, order, order))
    pulls, line = np.empty((2 * order, order)), np.empty(order)
    for p in range(order):
        for node in range(order):
            terms[p, node] = np.cos(np.pi * p * (node + 0.5) / order)
    for span in range(spans):
        skipped = layout.lasts[span] + 1 - order
        for node in range(order):
            line[node] = 0.5 * (1 + terms[1, node]) * (layout.edges[span + 1] - layout.edges[span])
        _de_boor(padded[skipped:], coefficients[skipped:], line, slopes)
        _cox(padded[skipped:], line, slopes, pulls)
        for edge in range(max(span - order + 2, 1), min(span + order, spans)):
            if layout.movers[edge] >= 0 and reaches(layout.lasts, edge, span, order - 1):
                _gather(layout, span, edge, pulls, line)
                _transform(layout, span, edge, terms, slopes[1, 0], line, pieces)


@helper
def _de_boor(knots: Floats, coefficients: Floats, offsets: Floats, slopes: Floats) -> None:
    """Find the slope of each interpolation, at these offsets from the span's start.

    ``slopes[0]`` is the workspace.
    """
    order, values = len(offsets), slopes[0]
    for i in range(order):
        for node in range(order):
            values[i, node] = coefficients[i] - coefficients[0]
    for degree in range(order - 1, 0, -1):
        for i in range(degree):
            low = knots[order + i - degree]
            lead, inverse = knots[order - 1] - low, 1 / (knots[order + i] - low)
            for node in range(order):
                slopes[degree, i, node] = slope = (values[i + 1, node] - values[i, node]) * inverse
                values[i, node] += (lead + offsets[node]) * slope


@helper
def _cox(knots: Floats, offsets: Floats, slopes: Floats, pulls: Floats) -> None:
    """Find the derivative of the value at each node by each of the span's 2 × order knots."""
    order, weights = len(offsets), slopes[0]
    for i in range(order):
        for node in range(order):
            weights[i, node], pulls[i, node], pulls[order + i, node] = i == 0, 0.0, 0.0
    for degree in range(1, order):
        for i in range(degree - 1, -1, -1):
            low = knots[order + i - degree]
            lead, inverse = knots[order - 1] - low, 1 / (knots[order + i] - low)
            for node in range(order):
                rising = weights[i, node] * (lead + offsets[node]) * inverse
                falling, slope = weights[i, node] - rising, slopes[degree, i, node]
                weights[i, node] = falling
                weights[i + 1, node] += rising
                pulls[order + i - degree, node] -= falling * slope
                pulls[order + i, node] -= rising * slope


@helper
def _gather(layout: Layout, span: int, edge: int, pulls: Floats, line: Floats) -> None:
    """Sum the derivatives by the knots that lie at one edge."""
    first = layout.lasts[span] - len(line)
    copies = range(
        max(layout.lasts[edge - 1] - first, 0), min(layout.lasts[edge] - first, len(pulls))
    )
    for node in range(len(line)):
        line[node] = 0.0
    for i in copies:
        for node in range(len(line)):
            line[node] += pulls[i, node]


@helper
def _transform(
    layout: Layout, span: int, edge: int, terms: Floats, slope: Floats, line: Floats, pieces: Pieces
) -> None:
    """Turn derivatives at the nodes into series. A span's own edges also carry its nodes along."""
    order, column = len(line), layout.movers[edge] - layout.first[span]
    unit = room(layout.edges, edge) / order
    for p in range(order):
        term = (2 * unit if p else unit) * dot(terms[p], 0, line, 0, order)
        pieces.still[span, p, column] = pieces.carried[span, p, column] = term
    for node in range(order if span <= edge <= span + 1 else 0):
        share = 1 + terms[1, node] if edge > span else 1 - terms[1, node]
        drift = unit * share * (order - 1) * slope[node]
        for p in range(order):
            pieces.carried[span, p, column] += drift * (terms[p, node] if p else 0.5)
