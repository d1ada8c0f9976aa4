"""The best coefficients for a set of knots, or the best damped step of both together."""

from typing import NamedTuple

import numpy as np

from leanfit.compiled.jit import allocating, helper, large_kernel
from leanfit.compiled.vectors import copy
from leanfit.core.arrays import Floats
from leanfit.spline.data.ranges import Ranges
from leanfit.spline.solvers.constrained import squares
from leanfit.spline.solvers.constrained.band import (
    add,
    bordered,
    dot,
    factorise,
    substitute,
)
from leanfit.spline.solvers.constrained.conditions import (
    Conditions,
    CurveRules,
    begin,
    state,
    write_out,
)
from leanfit.spline.solvers.constrained.derivatives import differentiate
from leanfit.spline.solvers.constrained.extremes import cells, find_errors, state_worst
from leanfit.spline.solvers.constrained.interior import ROUND_OFF, Programme, excess, minimise
from leanfit.spline.solvers.constrained.pieces import Layout, Pieces, expand, lay_out, room

_TIE_BREAK = 1e-3  # the RSS's weight beside the worst error: it settles what that leaves open
_EXCHANGES = 20


class Task(NamedTuple):
    """A problem with y scaled to about 1, and weights that sum to 1."""

    points: squares.Sample
    rules: CurveRules
    degree: int


class Aim(NamedTuple):
    """How good an answer is wanted."""

    precision: float
    bar: float
    """A loss that is sure to be above this need not be found."""
    follow_corners: bool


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
    ranges: Ranges | None,
    padded: Floats,
    coefficients: Floats,
    stiffness: Floats,
    aim: Aim,
    stated: Floats,
) -> float:
    """Improve the coefficients in place, and move the `padded` knots if `stiffness` is not empty.

    Returns the RSS, or the square of the worst error on `ranges`, or infinity if the constraints
    cannot be met or the bar is passed. A step costs stiffness × (step / room)², and the loss after
    it is a linear prediction.

    If `stated` has rows, the conditions are only written there. A kernel for that alone would
    compile half of this one again.
    """
    layout = lay_out(padded, task.degree, stiffness)
    pieces, spare, damping = expand(padded, coefficients, layout), 0, 1.0
    if layout.unknowns > len(coefficients):
        differentiate(padded, coefficients, layout, pieces)
    if ranges is not None:
        spare, damping = 6 * len(layout.first) * cells(task.degree + 1), 1 / _TIE_BREAK
    conditions = state(task.rules, layout, pieces, spare)
    if len(stated):
        write_out(conditions, stated)
        return 0.0
    scratch = np.empty((squares.SCRATCH_ROWS, squares.BLOCK))
    programme = _least_squares(task, layout, pieces, conditions, scratch)
    _damp(layout, stiffness, damping, programme)
    system = _System(layout, pieces, conditions, programme, np.zeros(len(programme.vector)))
    if ranges is None:
        loss = _least_rss(task.points, system, aim, scratch)
    else:
        loss = _exchange(ranges, system, aim, len(stiffness) > 0, scratch) ** 2
    _apply(layout, system.v, padded, coefficients)
    return loss if loss < np.inf and _balanced(conditions, system.v) else np.inf


@allocating
def _least_squares(
    task: Task, layout: Layout, pieces: Pieces, conditions: Conditions, scratch: Floats
) -> Programme:
    """Return the normal equations, with the equalities."""
    unknowns, (spans, order) = layout.unknowns, pieces.series.shape
    band = bordered(unknowns, conditions.width, 1 + len(conditions.to))
    matrix, vector, offsets = np.zeros(band.entries), np.zeros(len(band.first)), band.offsets
    programme, sums = Programme(band, matrix, vector, unknowns), np.zeros((spans, 2, 2 * order - 1))
    squares.measure(task.points, layout.edges, pieces.series, scratch, sums)
    squares.assemble(layout, pieces, sums, programme, scratch[0])
    matrix[offsets[unknowns] + unknowns] = 1.0
    for row in range(len(conditions.to)):
        add(matrix, offsets[unknowns + 1 + row], conditions.equal[row], 0, unknowns, 1.0)
        vector[unknowns + 1 + row] = conditions.to[row]
    return programme


@helper
def _damp(layout: Layout, stiffness: Floats, times: float, programme: Programme) -> None:
    for edge in range(1, len(layout.first)):
        mover, knot = layout.movers[edge], layout.lasts[edge] - layout.lasts[0] - 1
        if mover >= 0:
            programme.matrix[programme.band.offsets[mover] + mover] += times * stiffness[knot]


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
def _least_rss(points: squares.Sample, system: _System, aim: Aim, scratch: Floats) -> float:
    """Minimise the RSS: freely, and if that breaks a condition, under them all."""
    _solve_freely(system.programme, system.v)
    rss = _rss(points, system, scratch)
    if rss > aim.bar:
        return np.inf
    if not _violated(system.conditions, system.v, system.layout.unknowns):
        return rss
    scale = max(rss, ROUND_OFF * ROUND_OFF)
    feasible = minimise(system.programme, system.conditions, system.v, scale, aim.precision)
    return _rss(points, system, scratch) if feasible else np.inf


@allocating
def _exchange(ranges: Ranges, system: _System, aim: Aim, moving: bool, scratch: Floats) -> float:
    """Minimise the worst error, each turn stating the rows that the last one left outside.

    Returns that error. A step of the knots is only a prediction, so it takes one turn.
    """
    layout, pieces, conditions, programme, v = system
    fitted, terms, level = np.empty(len(ranges.x)), scratch[0, : pieces.series.shape[1]], 0.0
    if not moving:
        _solve_freely(programme, v)
    for turn in range(_EXCHANGES + 1):
        worst = find_errors(ranges, layout.edges, _advanced(layout, pieces, v), scratch, fitted)
        if turn == _EXCHANGES or (turn and worst <= level * (1 + 10 * aim.precision) + ROUND_OFF):
            break
        state_worst(ranges, fitted, level, aim.follow_corners, layout, pieces, conditions, terms)
        scale = _aim_at_worst(programme, conditions, v, max(worst, ROUND_OFF))
        feasible = minimise(programme, conditions, v, scale, aim.precision)
        level = v[layout.unknowns]
        if not feasible or level * level > aim.bar:
            return np.inf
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
    """Return whether `v` is finite and meets the equalities. Too few knots may not let it."""
    worst = 0.0
    for row in range(len(conditions.to)):
        left = dot(conditions.equal[row], 0, v, 0, conditions.equal.shape[1])
        worst = max(worst, abs(left - conditions.to[row]))
    return worst < 1e-7 and dot(v, 0, v, 0, len(v)) < np.inf


@allocating
def _rss(points: squares.Sample, system: _System, scratch: Floats) -> float:
    edges, series = system.layout.edges, _advanced(system.layout, system.pieces, system.v)
    return squares.measure(points, edges, series, scratch, np.zeros((len(series), 2, 0)))


@allocating
def _advanced(layout: Layout, pieces: Pieces, v: Floats) -> Floats:
    """Return the pieces' series after the change `v`."""
    series = np.empty((len(pieces.series), pieces.series.shape[1]))
    for span in range(len(series)):
        for p in range(series.shape[1]):
            change = dot(pieces.still[span, p], 0, v, layout.first[span], layout.extent[span])
            series[span, p] = pieces.series[span, p] + change
    return series


@helper
def _apply(layout: Layout, v: Floats, padded: Floats, coefficients: Floats) -> None:
    for j in range(len(coefficients)):
        coefficients[j] += v[layout.columns[j]]
    for edge in range(1, len(layout.edges) - 1):
        if layout.movers[edge] >= 0:
            for i in range(layout.lasts[edge - 1], layout.lasts[edge]):
                padded[i + 1] += v[layout.movers[edge]] * room(layout.edges, edge)
