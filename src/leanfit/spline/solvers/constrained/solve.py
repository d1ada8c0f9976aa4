"""The best coefficients for a set of knots, or the best damped step of both together."""

from typing import NamedTuple

import numpy as np

from leanfit.compiled.jit import allocating, helper, large_kernel
from leanfit.compiled.vectors import copy
from leanfit.core.arrays import Floats
from leanfit.spline.bsplines import pad
from leanfit.spline.data.ranges import Ranges
from leanfit.spline.solvers.constrained import squares
from leanfit.spline.solvers.constrained.band import (
    add,
    bordered,
    dot,
    factorise,
    substitute,
)
from leanfit.spline.solvers.constrained.conditions import Conditions, CurveRules, begin, state
from leanfit.spline.solvers.constrained.extremes import cells, find_errors, state_worst
from leanfit.spline.solvers.constrained.interior import ROUND_OFF, Programme, excess, minimise
from leanfit.spline.solvers.constrained.pieces import Layout, Pieces, expand, lay_out, room

_TIE_BREAK = 1e-3  # the RSS's weight beside the worst error: it settles what that leaves open
_EXCHANGES = 20


class Task(NamedTuple):
    """A problem with y scaled to about 1, and weights that sum to 1."""

    points: squares.Sample
    ranges: Ranges
    """Empty for least squares."""
    rules: CurveRules
    degree: int


class _System(NamedTuple):
    """One set of knots, stated in full, and the present values of its unknowns."""

    layout: Layout
    pieces: Pieces
    conditions: Conditions
    programme: Programme
    v: Floats


@large_kernel
def solve(
    task: Task,
    knots: Floats,
    coefficients: Floats,
    stiffness: Floats,
    precision: float,
    follow_corners: bool,
) -> tuple[float, float]:
    """Improve the coefficients in place, and move the knots if `stiffness` is not empty.

    A step costs stiffness × (step / room)², and the loss after it is a linear prediction.
    Returns the loss, which is infinite if the constraints cannot be met; and, for knots that
    stay, the RSS.
    """
    order, minimax, moving = task.degree + 1, len(task.ranges.x) > 0, len(stiffness) > 0
    padded = pad(knots, task.points.x, order)
    layout = lay_out(padded, task.degree, stiffness)
    pieces, spans = expand(padded, coefficients, layout), len(layout.first)
    conditions = state(task.rules, layout, pieces, 6 * spans * cells(order) if minimax else 0)
    scratch = np.empty((squares.SCRATCH_ROWS, squares.BLOCK))
    programme = _least_squares(task, layout, pieces, conditions, stiffness, scratch)
    v = np.zeros(len(programme.vector))
    if not (minimax and moving):
        _solve_freely(programme, v)
    if minimax:
        system = _System(layout, pieces, conditions, programme, v)
        loss = _exchange(task.ranges, system, precision, moving, follow_corners, scratch) ** 2
        rss = np.nan if moving else _rss(task.points, layout, pieces, v, scratch)
    else:
        loss = rss = _rss(task.points, layout, pieces, v, scratch)
        if _violated(conditions, v, layout.unknowns):
            feasible = minimise(programme, conditions, v, max(rss, ROUND_OFF**2), precision)
            loss = rss = _rss(task.points, layout, pieces, v, scratch) if feasible else np.inf
    _apply(layout, v, knots, coefficients)
    if not (_balanced(conditions, v) and loss < np.inf and (moving or rss < np.inf)):
        return np.inf, np.inf
    return loss, rss


@large_kernel
def conditions_on(task: Task, knots: Floats, coefficients: Floats) -> Conditions:
    """Return the conditions that a change to these coefficients must meet."""
    padded = pad(knots, task.points.x, task.degree + 1)
    layout = lay_out(padded, task.degree, knots[:0])
    return state(task.rules, layout, expand(padded, coefficients, layout), 0)


@allocating
def _least_squares(
    task: Task,
    layout: Layout,
    pieces: Pieces,
    conditions: Conditions,
    stiffness: Floats,
    scratch: Floats,
) -> Programme:
    """Return the normal equations, with the damping and the equalities."""
    unknowns, (spans, order) = layout.unknowns, pieces.series.shape
    band = bordered(unknowns, conditions.width, 1 + len(conditions.to))
    matrix, vector, offsets = np.zeros(band.entries), np.zeros(len(band.first)), band.offsets
    programme, sums = Programme(band, matrix, vector, unknowns), np.zeros((spans, 2, 2 * order - 1))
    squares.measure(task.points, layout.edges, pieces.series, scratch, sums)
    squares.assemble(layout, pieces, sums, programme, scratch[0])
    for edge in range(1, spans):
        mover, knot = layout.movers[edge], layout.lasts[edge] - order
        if mover >= 0:
            times = 1 / _TIE_BREAK if len(task.ranges.x) else 1.0
            matrix[offsets[mover] + mover] += times * stiffness[knot]
    matrix[offsets[unknowns] + unknowns] = 1.0
    for row in range(len(conditions.to)):
        add(matrix, offsets[unknowns + 1 + row], conditions.equal[row], 0, unknowns, 1.0)
        vector[unknowns + 1 + row] = conditions.to[row]
    return programme


@allocating
def _solve_freely(programme: Programme, v: Floats) -> None:
    """Solve for least squares under the equalities alone."""
    factor = np.empty(programme.band.entries)
    copy(factor, programme.matrix)
    copy(v, programme.vector)
    factorise(programme.band, factor, programme.unknowns + 1)
    substitute(programme.band, factor, v)
    for i in range(programme.unknowns, len(v)):
        v[i] = 0.0


@allocating
def _exchange(
    ranges: Ranges,
    system: _System,
    precision: float,
    moving: bool,
    follow_corners: bool,
    scratch: Floats,
) -> float:
    """Minimise the worst error, each turn stating the rows that the last one left outside.

    Returns that error, or infinity if the constraints cannot be met. A step of the knots is only
    a prediction, so it takes one turn.
    """
    layout, pieces, conditions, programme, v = system
    fitted, terms, level = np.empty(len(ranges.x)), scratch[0, : pieces.series.shape[1]], 0.0
    for turn in range(_EXCHANGES + 1):
        worst = find_errors(ranges, layout.edges, _advanced(layout, pieces, v), scratch, fitted)
        if turn == _EXCHANGES or (turn and worst <= level * (1 + 10 * precision) + ROUND_OFF):
            break
        state_worst(ranges, fitted, level, follow_corners, layout, pieces, conditions, terms)
        scale = _aim_at_worst(programme, conditions, v, max(worst, ROUND_OFF))
        if not minimise(programme, conditions, v, scale, precision):
            return np.inf
        level = v[layout.unknowns]
        if moving:
            return level
    return worst


@helper
def _aim_at_worst(programme: Programme, conditions: Conditions, v: Floats, worst: float) -> float:
    """Make the worst error the objective, and start it above its present value.

    Returns the objective's size.
    """
    last = programme.unknowns
    if not programme.vector[last]:
        programme.matrix[programme.band.offsets[last] + last] = 0.0
        programme.vector[last] = -worst / _TIE_BREAK
        conditions.lift[begin(conditions, 0, 0.0)] = 1.0  # it cannot be negative
    v[last] = 1.2 * worst
    return -programme.vector[last] * worst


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


@allocating
def _rss(
    points: squares.Sample, layout: Layout, pieces: Pieces, v: Floats, scratch: Floats
) -> float:
    series = _advanced(layout, pieces, v)
    return squares.measure(points, layout.edges, series, scratch, np.empty((len(series), 2, 0)))


@allocating
def _advanced(layout: Layout, pieces: Pieces, v: Floats) -> Floats:
    """Return the pieces' series after the change `v`."""
    series = np.empty_like(pieces.series)
    for span in range(len(series)):
        for p in range(series.shape[1]):
            change = dot(pieces.still[span, p], 0, v, layout.first[span], layout.extent[span])
            series[span, p] = pieces.series[span, p] + change
    return series


@helper
def _apply(layout: Layout, v: Floats, knots: Floats, coefficients: Floats) -> None:
    for j in range(len(coefficients)):
        coefficients[j] += v[layout.columns[j]]
    for edge in range(1, len(layout.edges) - 1):
        if layout.movers[edge] >= 0:
            for i in range(layout.lasts[edge - 1], layout.lasts[edge]):
                knots[i - layout.lasts[0]] += v[layout.movers[edge]] * room(layout.edges, edge)
