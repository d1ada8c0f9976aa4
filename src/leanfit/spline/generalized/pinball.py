"""The coefficients of least pinball loss, which solve a linear programme."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from leanfit.compiled.jit import kernel
from leanfit.core.arrays import Floats, Ints
from leanfit.core.losses import pinball
from leanfit.spline.generalized.design import Design
from leanfit.spline.solvers.constrained.solver import UnmetError

_ITERATIONS = 100
_GAP = 1e-6  # the share of the loss that may be left to gain
_INSIDE = 0.9995  # how much of the way to the boundary a step goes
_OCTAVES = 12  # sizes of residual that merging tells apart, on each side of the curve
_CELLS = 3  # stretches of x for each unknown, at first
_ALONE = 16  # rows for each of those that are not merged, if there are columns
_HALVINGS = 8


def least_pinball(design: Design, y: Floats, w: Floats, level: float, start: Floats) -> Floats:
    """Return the coefficients of least pinball loss, from some that meet the conditions.

    Rows on one side of the curve lose together what their weighted mean does. So many rows are
    merged by their x and their residual, and the few that result are fitted. Their loss is a lower
    bound, and they are merged afresh and more finely until it is met.
    """
    found, errors, cells = start, y - design.times(start), _CELLS * design.width
    loss, per_cell = w @ pinball(errors, level), 2 * _OCTAVES + _ALONE * bool(design.columns.size)
    while 2 * per_cell * (cells + design.splines) < len(y) and loss:
        few, means, weights = _merged(design, y, w, _groups(design, errors, cells))
        goal = _interior_point(few, means, weights, level, found)
        bound, change = (
            weights @ pinball(means - few.times(goal), level),
            design.times(goal - found),
        )
        for length in 0.5 ** np.arange(_HALVINGS):
            if (trial := w @ pinball(errors - length * change, level)) < loss:
                found, errors, loss = (
                    found + length * (goal - found),
                    errors - length * change,
                    trial,
                )
                break
        if loss <= (1 + _GAP) * bound:
            return found
        cells = cells * 3 // 2
    return _interior_point(design, y, w, level, found)


def _groups(design: Design, errors: Floats, cells: int) -> Ints:
    """Number the rows that share a span, a cell, and the sign and octave of their residual.

    Such rows may differ in their columns, so then those that are nearest the curve stay apart.
    """
    sizes = np.abs(errors)
    octaves = np.frexp(sizes * (2.0 ** (_OCTAVES - 2) / sizes.mean()))[1].clip(0, _OCTAVES - 1)
    places = design.first + np.arange(len(errors)) * cells // len(errors)
    groups = _OCTAVES * (2 * places + (errors < 0)) + octaves
    if design.columns.size:
        nearest = np.sort(np.argpartition(sizes, _ALONE * cells)[: _ALONE * cells])
        groups[nearest] = groups.max() + 1 + np.arange(len(nearest))
    return groups


def _merged(design: Design, y: Floats, w: Floats, groups: Ints) -> tuple[Design, Floats, Floats]:
    """Return the groups' mean rows of the design, their mean y, and their weights."""
    order, count = design.degree + 1, groups.max() + 1
    sums, first = np.zeros((count, order + design.columns.shape[1] + 2)), np.zeros(count, np.int64)
    _add_up(design.values.T, design.columns.T, y, w, groups, sums)
    first[groups], used = design.first, sums[:, -1] > 0
    weights = sums[used, -1]
    means = np.asfortranarray(sums[used, :-1] / weights[:, None])
    values, columns = means[:, :order], means[:, order:-1]
    few = replace(design, values=values, first=first[used], columns=columns)
    return few, means[:, -1], weights


@kernel
def _add_up(
    values: Floats, columns: Floats, y: Floats, w: Floats, groups: Ints, sums: Floats
) -> None:
    """Add each row's weighted B-splines, columns and y, and its weight, to its group's `sums`."""
    order = len(values)
    for row in range(len(y)):
        line = sums[groups[row]]
        for i in range(order):
            line[i] += w[row] * values[i, row]
        for i in range(len(columns)):
            line[order + i] += w[row] * columns[i, row]
        line[-2] += w[row] * y[row]
        line[-1] += w[row]


class _Path(NamedTuple):
    """A point on the central path and a direction from it, with a column for each row.

    Each residual is split into its `parts` above and below the curve. `slacks` are the dual
    variable's distances from its two bounds, so they change by -`by_dual` and by +`by_dual`.
    """

    parts: Floats
    slacks: Floats
    by_parts: Floats
    by_dual: Floats
    weights: Floats
    pulls: Floats


def _interior_point(design: Design, y: Floats, w: Floats, level: float, start: Floats) -> Floats:
    """Follow Mehrotra's method, as Portnoy and Koenker (1997) do. Each step is least squares."""
    found, errors = start, y - design.times(start)
    if not (loss := float(w @ pinball(errors, level))) > 1e-14 * np.abs(y).max() * w.sum():
        return found
    costs = np.outer([level, 1 - level], w)
    parts = np.maximum([errors, -errors], 0) + loss / (len(w) * w)
    path = _Path(parts, costs.copy(), np.zeros(parts.shape), *np.zeros((3, len(y))))
    for _ in range(_ITERATIONS):
        gap = float(np.vdot(parts, path.slacks))
        share = gap / max(float(np.vdot(costs, parts)), 1e-7 * loss)
        if not share > _GAP:
            break
        try:
            found = found + _newton(design, found, path, costs[0], gap)
        except UnmetError:
            if share > _GAP**0.5:
                raise
            break  # round-off has ended the path close to its goal, at a point that is allowed
    return found


def _newton(design: Design, at: Floats, path: _Path, above: Floats, gap: float) -> Floats:
    """Predict, correct and advance along the path. Return the step in the coefficients."""

    def direction() -> tuple[Floats, float, float]:
        step = design.step(gram, design.transposed_times(path.pulls), at)
        primal, dual = _complete(path, design.times(step))
        return (step, *(min(primal, dual),) * 2) if design.conditions else (step, primal, dual)

    _aim(path, above, 0.0)
    gram = design.gram(path.weights)
    reached = _gap_after(path, *direction()[1:])
    _aim(path, above, (reached / gap) ** 3 * gap / path.parts.size)
    step, primal, dual = direction()
    _advance(path, primal, dual)
    return primal * step


@kernel
def _aim(path: _Path, above: Floats, centre: float) -> None:
    """Pose the least squares that bring each part times its slack to `centre`.

    It corrects for the last direction, and leaves the new one as it is if the curve does not move.
    """
    parts, slacks, by_parts, by_dual, weights, pulls = path
    for row in range(len(above)):
        over, under = 1 / slacks[0, row], 1 / slacks[1, row]
        by_parts[0, row] = (centre + by_parts[0, row] * by_dual[row]) * over - parts[0, row]
        by_parts[1, row] = (centre - by_parts[1, row] * by_dual[row]) * under - parts[1, row]
        weights[row] = 1 / (parts[0, row] * over + parts[1, row] * under)
        by_dual[row] = weights[row] * (by_parts[1, row] - by_parts[0, row])
        pulls[row] = by_dual[row] + above[row] - slacks[0, row]


@kernel
def _complete(path: _Path, moved: Floats) -> tuple[float, float]:
    """Allow for the curve's move. Return the longest primal and dual steps that stay inside."""
    parts, slacks, by_parts, by_dual, weights, _ = path
    primal = dual = _INSIDE
    for row in range(len(moved)):
        by_dual[row] -= weights[row] * moved[row]
        over, under = by_dual[row] / slacks[0, row], -by_dual[row] / slacks[1, row]
        by_parts[0, row] += parts[0, row] * over
        by_parts[1, row] += parts[1, row] * under
        primal = max(primal, -by_parts[0, row] / parts[0, row], -by_parts[1, row] / parts[1, row])
        dual = max(dual, over, under)
    return _INSIDE / primal, _INSIDE / dual


@kernel
def _gap_after(path: _Path, primal: float, dual: float) -> float:
    """Return the duality gap that steps of these lengths would leave."""
    gap = 0.0
    for row in range(len(path.by_dual)):
        for side in range(2):
            slack = path.slacks[side, row] + (2 * side - 1) * dual * path.by_dual[row]
            gap += (path.parts[side, row] + primal * path.by_parts[side, row]) * slack
    return gap


@kernel
def _advance(path: _Path, primal: float, dual: float) -> None:
    """Take steps of these lengths, and leave no direction."""
    for row in range(len(path.by_dual)):
        for side in range(2):
            path.parts[side, row] += primal * path.by_parts[side, row]
            path.slacks[side, row] += (2 * side - 1) * dual * path.by_dual[row]
        path.by_dual[row] = 0.0
