"""The best coefficients for a set of knots, or the best damped step of both together."""

from typing import NamedTuple

import numpy as np

from leanfit.arrays import Floats
from leanfit.jit import helper, kernel
from leanfit.spline.envelope import Envelope
from leanfit.spline.general.kernels import squares
from leanfit.spline.general.kernels.band import (
    add,
    bordered,
    copy,
    dot,
    factorise,
    invert,
    substitute,
)
from leanfit.spline.general.kernels.conditions import Conditions, Rules, begin, state
from leanfit.spline.general.kernels.extremes import cells, find_errors, state_worst
from leanfit.spline.general.kernels.interior import ROUND_OFF, Programme, excess, minimise
from leanfit.spline.general.kernels.pieces import Layout, Pieces, expand, lay_out, room

_TIE_BREAK = 1e-3  # the RSS's weight beside the worst error: it settles what that leaves open
_EXCHANGES = 20


class Task(NamedTuple):
    """A problem with y scaled to about 1, and weights that sum to 1."""

    points: squares.Points
    envelope: Envelope
    """Empty for least squares."""
    rules: Rules
    degree: int


@kernel
def solve(
    task: Task,
    knots: Floats,
    coefficients: Floats,
    stiffness: Floats,
    precision: float,
    glide: bool,
) -> tuple[float, float, float, float]:
    """Improve the coefficients in place, and move the knots if `stiffness` is not empty.

    A step costs stiffness × (step / room)², and the loss after it is a linear prediction.
    Returns the loss, which is infinite if the constraints cannot be met; the RSS; and, for
    knots that stay, what `find_swing` says.
    """
    order, minimax = task.degree + 1, len(task.envelope.x) > 0
    padded = pad(knots, task.points.x, order)
    layout = lay_out(padded, task.degree, stiffness)
    pieces, spans = expand(padded, coefficients, layout), len(layout.first)
    conditions = state(task.rules, layout, pieces, 6 * spans * cells(order) if minimax else 0)
    band = bordered(layout.unknowns, conditions.width, 1 + len(conditions.to))
    programme = Programme(band, np.zeros(band.entries), np.zeros(len(band.first)), layout.unknowns)
    scratch, sums = (
        np.empty((squares.SCRATCH_ROWS, squares.BLOCK)),
        np.zeros((spans, 2, 2 * order - 1)),
    )
    squares.measure(task.points, layout.edges, pieces.series, scratch, sums)
    squares.assemble(layout, pieces, sums, programme, scratch[0])
    _complete(programme, layout, conditions, stiffness, 1 / _TIE_BREAK if minimax else 1.0)

    factor, v = np.empty(band.entries), np.zeros(len(band.first))
    swing, where = 0.0, np.nan
    if not (minimax and len(stiffness)):
        if not _solve_freely(programme, factor, v):
            swing = np.inf
        elif not len(stiffness):
            covariance = np.empty((layout.unknowns, order))
            invert(band, factor, covariance)
            swing, where = squares.find_swing(task.points, layout, pieces, covariance, scratch)

    series, no_sums = np.empty((spans, order)), np.empty((spans, 2, 0))
    _advance(layout, pieces, v, series)
    loss = rss = squares.measure(task.points, layout.edges, series, scratch, no_sums)
    feasible = True
    if minimax or _violated(conditions, v, layout.unknowns):
        fitted, level, rounds = np.empty(len(task.envelope.x)), 0.0, 0
        while feasible:  # the exchange: add the rows that the last answer left outside
            if minimax:
                worst = find_errors(task.envelope, layout.edges, series, scratch, fitted)
                loss = worst * worst
                if rounds and (worst <= level * (1 + 10 * precision) + ROUND_OFF):
                    break
                if rounds == _EXCHANGES:
                    break
                terms = scratch[0, :order]
                state_worst(task.envelope, fitted, level, glide, layout, pieces, conditions, terms)
                if not rounds:
                    _aim_at_worst(programme, conditions, max(worst, ROUND_OFF))
                v[layout.unknowns] = 1.2 * max(worst, ROUND_OFF)
            scale = -programme.vector[layout.unknowns] * v[layout.unknowns] if minimax else rss
            feasible = minimise(programme, conditions, v, max(scale, ROUND_OFF**2), precision)
            _advance(layout, pieces, v, series)
            level, rounds = v[layout.unknowns], rounds + 1
            if not minimax or len(stiffness):
                loss = level * level
                break
        rss = squares.measure(task.points, layout.edges, series, scratch, no_sums)
    _apply(layout, v, knots, coefficients)
    if not (feasible and _balanced(conditions, v) and rss < np.inf):
        return np.inf, np.inf, swing, where
    return loss if minimax else rss, rss, swing, where


@kernel
def pad(knots: Floats, x: Floats, order: int) -> Floats:
    """Return the knots between `order` copies of each end of `x`."""
    padded = np.empty(len(knots) + 2 * order)
    for i in range(order):
        padded[i], padded[len(padded) - 1 - i] = x[0], x[-1]
    copy(padded[order:], knots)
    return padded


@helper
def _complete(
    programme: Programme, layout: Layout, conditions: Conditions, stiffness: Floats, times: float
) -> None:
    """Add the damping and the equalities to the normal equations."""
    offsets, unknowns = programme.band.offsets, layout.unknowns
    for edge in range(1, len(layout.edges) - 1):
        mover = layout.movers[edge]
        if mover >= 0:
            knot = layout.lasts[edge] - layout.lasts[0] - 1
            programme.matrix[offsets[mover] + mover] += times * stiffness[knot]
    programme.matrix[offsets[unknowns] + unknowns] = 1.0
    for row in range(len(conditions.to)):
        add(programme.matrix, offsets[unknowns + 1 + row], conditions.equal[row], 0, unknowns, 1.0)
        programme.vector[unknowns + 1 + row] = conditions.to[row]


@helper
def _solve_freely(programme: Programme, factor: Floats, v: Floats) -> bool:
    """Solve for least squares under the equalities alone. Return whether the rows settle it."""
    copy(factor, programme.matrix)
    copy(v, programme.vector)
    regular = factorise(programme.band, factor, programme.unknowns + 1)
    substitute(programme.band, factor, v)
    for i in range(programme.unknowns, len(v)):
        v[i] = 0.0
    return regular


@helper
def _aim_at_worst(programme: Programme, conditions: Conditions, worst: float) -> None:
    """Make the worst error, which is now about `worst`, the objective."""
    last = programme.band.offsets[programme.unknowns] + programme.unknowns
    programme.matrix[last], programme.vector[programme.unknowns] = 0.0, -worst / _TIE_BREAK
    conditions.lift[begin(conditions, 0, 0.0)] = 1.0


@helper
def _violated(conditions: Conditions, v: Floats, unknowns: int) -> bool:
    least = 0.0
    for row in range(conditions.used[0]):
        least = min(least, excess(conditions, row, v, unknowns))
    return least < -ROUND_OFF


@helper
def _balanced(conditions: Conditions, v: Floats) -> bool:
    """Return whether the equalities hold. Too few knots may leave them no solution."""
    worst = 0.0
    for row in range(len(conditions.to)):
        left = dot(conditions.equal[row], 0, v, 0, conditions.equal.shape[1])
        worst = max(worst, abs(left - conditions.to[row]))
    return worst < 1e-7


@helper
def _advance(layout: Layout, pieces: Pieces, v: Floats, series: Floats) -> None:
    for span in range(len(series)):
        for p in range(series.shape[1]):
            change = dot(pieces.still[span, p], 0, v, layout.first[span], layout.extent[span])
            series[span, p] = pieces.series[span, p] + change


@helper
def _apply(layout: Layout, v: Floats, knots: Floats, coefficients: Floats) -> None:
    for j in range(len(coefficients)):
        coefficients[j] += v[layout.columns[j]]
    for edge in range(1, len(layout.edges) - 1):
        if layout.movers[edge] >= 0:
            for i in range(layout.lasts[edge - 1], layout.lasts[edge]):
                knots[i - layout.lasts[0]] += v[layout.movers[edge]] * room(layout.edges, edge)
