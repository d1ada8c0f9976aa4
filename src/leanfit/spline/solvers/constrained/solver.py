"""Fits a spline of any degree to given knots, under the problem's constraints and loss."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy.interpolate import BSpline

from leanfit.core.arrays import Floats
from leanfit.spline.data.prior import Points
from leanfit.spline.data.problem import Problem
from leanfit.spline.data.ranges import Ranges
from leanfit.spline.solvers.constrained import rules
from leanfit.spline.solvers.constrained.interior import ROUND_OFF
from leanfit.spline.solvers.constrained.solve import Aim, Task, solve
from leanfit.spline.solvers.constrained.squares import Sample

_STILL, _UNSTATED = np.empty(0), np.empty((0, 0))
_FINAL_PRECISION = 1e-12


class Fit(NamedTuple):
    """A set of knots with its best coefficients, which are on the solver's scale."""

    knots: Floats
    coefficients: Floats
    loss: float
    """The RSS on the points, or for minimax what it would be if every error were the worst."""


class UnmetError(ValueError):
    """No spline with the given knots meets the constraints."""


@dataclass(frozen=True)
class Solver:
    """A problem as the kernels see it: (y − level) / scale, with weights that sum to 1.

    Attributes
    ----------
    ranges : Ranges or None
        What a minimax fit must stay near.
    unit : float
        Multiplies the kernels' losses to give the user's.
    """

    task: Task
    ranges: Ranges | None
    level: float
    scale: float
    unit: float

    @classmethod
    def of(cls, problem: Problem, points: Points, extremes: Ranges | None = None) -> Self:
        """Prepare least squares on `points`, or the minimax fit if there are `extremes`."""
        x, y, w = points
        level, weight = float(y[len(y) // 2]), float(w.sum())
        scale = float(max(y.max() - level, level - y.min())) or abs(level) or 1.0
        y, w = (y - level) / scale, w / weight
        ranges = extremes and Ranges(extremes.x, *((side - level) / scale for side in extremes[1:]))
        task = Task(Sample(x, y, w), rules.rules(problem, level, scale), problem.degree)
        return cls(task, ranges, level, scale, weight * scale**2)

    def fit(
        self, knots: Floats, precision: float, bar: float = np.inf, near: Floats | None = None
    ) -> Fit:
        """Fit these knots. A loss above `bar` may come back as infinity.

        Coefficients that are `near` the answer make it more accurate.
        """
        coefficients = np.zeros(len(knots) + self.task.degree + 1) if near is None else near.copy()
        aim, padded = Aim(precision, bar / self.unit, False), self.padded(knots)
        loss = solve(self.task, self.ranges, padded, coefficients, _STILL, aim, _UNSTATED)
        return Fit(knots, coefficients, loss * self.unit)

    def step(
        self, fit: Fit, stiffness: Floats, precision: float, follow_corners: bool
    ) -> tuple[Floats, float]:
        """Return the knots after a damped Gauss–Newton step, and the loss that it predicts."""
        padded, coefficients = self.padded(fit.knots), fit.coefficients.copy()
        aim, stiffness = Aim(precision, np.inf, follow_corners), stiffness / self.unit
        loss = solve(self.task, self.ranges, padded, coefficients, stiffness, aim, _UNSTATED)
        return padded[self.task.degree + 1 : len(coefficients)], loss * self.unit

    def padded(self, knots: Floats) -> Floats:
        """Return interior knots between degree + 1 copies of each end."""
        return np.concatenate((self._ends[0], knots, self._ends[1]))

    def curve(self, fit: Fit) -> BSpline:
        """Return a fit in y's units."""
        coefficients = self.level + self.scale * fit.coefficients
        return BSpline.construct_fast(self.padded(fit.knots), coefficients, self.task.degree)

    def conditions(self, knots: Floats, coefficients: Floats) -> tuple[Floats, Floats, Floats]:
        """Return a matrix, and the bounds on its product with a change to these coefficients."""
        equalities = len(self.task.rules.pins) + self.task.rules.seam
        rows = equalities + (len(knots) + 1) * (len(self.task.rules.within) + 2)
        table, aim = np.zeros((rows, len(coefficients) + 1)), Aim(0.0, 0.0, False)
        solve(self.task, self.ranges, self.padded(knots), coefficients, _STILL, aim, table)
        kept = table.any(axis=1)
        table, equal = table[kept], np.flatnonzero(kept) < equalities
        bounds = table[:, -1]
        lower, upper = bounds - ~equal * (ROUND_OFF / 2), np.where(equal, bounds, np.inf)
        return np.ascontiguousarray(table[:, :-1]), lower, upper

    def made_exact(self, fit: Fit) -> Fit:
        """Return the nearest coefficients that meet the constraints to round-off."""
        matrix, lower, upper = self.conditions(fit.knots, fit.coefficients)
        violation = max(lower.max(initial=0.0), -upper.min(initial=0.0))
        if violation <= ROUND_OFF / 2:
            return fit
        change = _shortest(matrix, lower / violation, upper / violation, ROUND_OFF / violation)
        return fit._replace(coefficients=fit.coefficients + violation * change)

    @cached_property
    def _ends(self) -> tuple[Floats, Floats]:
        x, order = self.task.points.x, self.task.degree + 1
        return np.full(order, x[0]), np.full(order, x[-1])


def constrained_fit(
    problem: Problem, knots: Floats, points: Points, extremes: Ranges | None = None
) -> tuple[BSpline, float]:
    """Return the least-squares spline under the problem's constraints, and its RSS on `points`.

    The points ascend in x and span the curve's whole range, as ``problem.points`` do. Given
    `extremes`, the fit is the minimax one to those instead, with its `Fit.loss`.

    Raises
    ------
    UnmetError
        If no spline with these knots meets the constraints.
    """
    solver, knots = Solver.of(problem, points, extremes), np.array(knots, dtype=float)
    fit = solver.fit(knots, _FINAL_PRECISION)
    if problem.degree > 3 and fit.loss < np.inf:  # win back the digits that normal equations lose
        fit = solver.fit(knots, _FINAL_PRECISION, near=fit.coefficients)
    if fit.loss == np.inf:
        raise UnmetError(f"No spline with these {len(knots)} knots meets the constraints.")
    curve = solver.curve(solver.made_exact(fit) if problem.constraints.on_curve else fit)
    for x, y in problem.constraints.pins:
        curve.c[[0, -1]] = np.where(curve.t[[0, -1]] == x, y, curve.c[[0, -1]])
    return curve, fit.loss


def _shortest(matrix: Floats, lower: Floats, upper: Floats, tolerance: float) -> Floats:
    """Return the shortest v with lower ≤ matrix @ v ≤ upper."""
    import daqp

    size = matrix.shape[1]
    identity, origin = np.eye(size), np.zeros(size)
    for slack in (0.1 * tolerance, 10 * tolerance):
        bounds = np.minimum(upper + slack, 1e30), lower - slack
        v, _, status, _ = daqp.solve(identity, origin, matrix, *bounds, primal_tol=slack)
        if status > 0:
            return np.asarray(v)
    raise UnmetError("No spline with these knots meets the constraints exactly.")
