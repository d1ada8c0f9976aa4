"""Turn the rules that every piece obeys into linear conditions on the unknowns."""

from typing import NamedTuple

import numpy as np

from leanfit.compiled.jit import allocating, helper
from leanfit.compiled.lists import count_below
from leanfit.compiled.vectors import copy
from leanfit.core.arrays import Floats, Ints
from leanfit.spline.solvers.constrained.band import add, dot
from leanfit.spline.solvers.constrained.pieces import Layout, Pieces, chebyshev, room

_CLOSEST = 0.2  # the share of its length that a span keeps in one step


class CurveRules(NamedTuple):
    """The constraints, in terms of a piece's Chebyshev series."""

    within: Floats
    least: Floats
    """On every span, ``within @ series >= least``."""
    jumps: Floats
    """The sign that a jump in value, and one in slope, must have; 0 for either sign."""
    pins: Floats
    """Rows of x and y that the curve passes through."""
    seam: int
    """How many of the value and its derivatives are equal at the two ends."""
    ends: Floats
    """By side and derivative: the weights that give it from a series, at u = −1 and u = 1."""
    spacing: float


class Conditions(NamedTuple):
    """``values · unknowns + lift × worst error >= bound`` by row, and ``equal @ unknowns = to``."""

    values: Floats
    """Rows of `width` entries, end to end. Each has `extent` in use, for unknowns from `first`."""
    width: int
    first: Ints
    extent: Ints
    lift: Floats
    bound: Floats
    used: Ints
    """One number: how many rows there are."""
    equal: Floats
    to: Floats


@allocating
def state(rules: CurveRules, layout: Layout, pieces: Pieces, spare: int) -> Conditions:
    """Return the conditions, with room for `spare` more."""
    spans, order, width = pieces.still.shape
    if rules.jumps[0] or rules.jumps[1]:
        for span in range(1, spans):
            width = max(width, layout.first[span] + layout.extent[span] - layout.first[span - 1])
    most, equalities = spans * (len(rules.within) + 3) + spare, len(rules.pins) + rules.seam
    places, numbers = np.zeros((3, most), np.int64), np.zeros((2, most))
    conditions = Conditions(
        np.zeros(most * width),
        width,
        places[0],
        places[1],
        numbers[0],
        numbers[1],
        places[2, :1],
        np.zeros((equalities, layout.unknowns)),
        np.zeros(equalities),
    )
    for span in range(spans):
        for i in range(len(rules.within)):
            row = begin(conditions, layout.first[span], rules.least[i])
            include(
                conditions, row, layout, span, pieces.series, pieces.carried, rules.within[i], 1.0
            )
        for derivative in range(2 if span else 0):
            repeats = layout.lasts[span] - layout.lasts[span - 1]
            if rules.jumps[derivative] and repeats >= order - derivative:
                _order_jump(rules, layout, pieces, span, derivative, conditions)
        _keep_apart(rules.spacing, layout, span, conditions)
    _equate(rules, layout, pieces, conditions, np.empty(order))
    _orthonormalise(conditions.equal, conditions.to)
    return conditions


@helper
def write_out(conditions: Conditions, table: Floats) -> None:
    """Put the equalities and then the rest in a table of zeros, each row's bound last."""
    equalities, unknowns = conditions.equal.shape
    for row in range(equalities):
        copy(table[row], conditions.equal[row])
        table[row, unknowns] = conditions.to[row]
    for row in range(conditions.used[0]):
        line, start = table[equalities + row], row * conditions.width
        add(line, conditions.first[row], conditions.values, start, conditions.extent[row], 1.0)
        line[unknowns] = conditions.bound[row]


@helper
def begin(conditions: Conditions, first: int, bound: float) -> int:
    """Start a row, and return its number."""
    row = conditions.used[0]
    conditions.first[row], conditions.bound[row], conditions.used[0] = first, bound, row + 1
    return row


@helper
def include(
    conditions: Conditions,
    row: int,
    layout: Layout,
    span: int,
    series: Floats,
    derivatives: Floats,
    weights: Floats,
    times: float,
) -> None:
    """Add ``times × weights @ series[span]`` to the left side of a row."""
    skipped, count = layout.first[span] - conditions.first[row], layout.extent[span]
    for p in range(len(weights)):
        start = row * conditions.width + skipped
        add(conditions.values, start, derivatives[span, p], 0, count, times * weights[p])
        conditions.bound[row] -= times * weights[p] * series[span, p]
    conditions.extent[row] = max(conditions.extent[row], skipped + count)


@helper
def _order_jump(
    rules: CurveRules,
    layout: Layout,
    pieces: Pieces,
    span: int,
    derivative: int,
    conditions: Conditions,
) -> None:
    """Give the jump at the start of a span its sign."""
    edges, row = layout.edges, begin(conditions, layout.first[span - 1], 0.0)
    shorter = min(edges[span] - edges[span - 1], edges[span + 1] - edges[span])
    for side in range(2):
        times = rules.jumps[derivative] * (1 - 2 * side)
        if derivative:
            times *= shorter / (edges[span + 1 - side] - edges[span - side])
        weights = rules.ends[side, derivative]
        include(conditions, row, layout, span - side, pieces.series, pieces.still, weights, times)


@helper
def _keep_apart(spacing: float, layout: Layout, span: int, conditions: Conditions) -> None:
    """Keep the steps of a span's two knots from shortening it too much."""
    if max(layout.movers[span], layout.movers[span + 1]) < 0:
        return
    length = layout.edges[span + 1] - layout.edges[span]
    row = begin(conditions, layout.first[span], min(max(spacing / length, _CLOSEST), 1.0) - 1)
    conditions.extent[row] = layout.extent[span]
    for side in range(2):
        if layout.movers[span + side] >= 0:
            entry = row * conditions.width + layout.movers[span + side] - layout.first[span]
            conditions.values[entry] = (2 * side - 1) * room(layout.edges, span + side) / length


@helper
def _equate(
    rules: CurveRules, layout: Layout, pieces: Pieces, conditions: Conditions, terms: Floats
) -> None:
    edges, last = layout.edges, len(layout.first) - 1
    for row in range(len(rules.pins)):
        place, conditions.to[row] = rules.pins[row, 0], rules.pins[row, 1]
        span = min(count_below(edges, place), last)
        span -= edges[span] > place
        chebyshev(edges, span, place, terms)
        _include_equal(conditions, row, layout, span, pieces, terms, 1.0)
    shorter = min(edges[1] - edges[0], edges[last + 1] - edges[last])
    for side in range(2):
        span, times = side * last, 1.0 - 2 * side
        for derivative in range(rules.seam):
            row, weights = len(rules.pins) + derivative, rules.ends[side, derivative]
            _include_equal(conditions, row, layout, span, pieces, weights, times)
            times *= shorter / (edges[span + 1] - edges[span])


@helper
def _include_equal(
    conditions: Conditions,
    row: int,
    layout: Layout,
    span: int,
    pieces: Pieces,
    weights: Floats,
    times: float,
) -> None:
    first, count = layout.first[span], layout.extent[span]
    for p in range(len(weights)):
        add(conditions.equal[row], first, pieces.still[span, p], 0, count, times * weights[p])
    conditions.to[row] -= times * dot(weights, 0, pieces.series[span], 0, len(weights))


@helper
def _orthonormalise(equal: Floats, to: Floats) -> None:
    """Apply Gram–Schmidt, since a seam's rows are nearly parallel. Dependent rows become zero."""
    size = equal.shape[1]
    for row in range(len(to)):
        before = np.sqrt(dot(equal[row], 0, equal[row], 0, size)) + 1e-300
        for turn in range(2 * row):
            share = dot(equal[row], 0, equal[turn % row], 0, size)
            add(equal[row], 0, equal[turn % row], 0, size, -share)
            to[row] -= share * to[turn % row]
        length = np.sqrt(dot(equal[row], 0, equal[row], 0, size))
        independent = length > 1e-11 * before
        for i in range(size):
            equal[row, i] = equal[row, i] / length if independent else 0.0
        to[row] /= length if independent else 1.0
