"""Fits a spline of any degree to given knots, under the problem's constraints and loss."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.interpolate import BSpline

from leanfit.core.arrays import Floats
from leanfit.spline.bsplines import clamped
from leanfit.spline.data import ranges
from leanfit.spline.data.prior import Points
from leanfit.spline.data.problem import Problem
from leanfit.spline.data.ranges import Ranges
from leanfit.spline.solvers.constrained import rules
from leanfit.spline.solvers.constrained.interior import ROUND_OFF
from leanfit.spline.solvers.constrained.solve import Task, conditions_on, solve
from leanfit.spline.solvers.constrained.squares import Sample

_STILL = np.empty(0)
_FINAL_PRECISION = 1e-12


class Fit(NamedTuple):
    """A set of knots with its best coefficients, which are on the solver's scale."""

    knots: Floats
    coefficients: Floats
    loss: float
    """The RSS on the points, or for minimax what it would be if every error were the worst."""
    rss: float


class UnmetError(ValueError):
    """No spline with the given knots meets the constraints."""


@dataclass(frozen=True)
class Solver:
    """A problem as the kernels see it: (y − level) / scale, with weights that sum to 1.

    Attributes
    ----------
    unit : float
        Multiplies the kernels' losses to give the user's.
    """

    task: Task
    level: float
    scale: float
    unit: float

    @classmethod
    def of(cls, problem: Problem, points: Points, extremes: Ranges) -> Self:
        """Prepare least squares on `points`, or the minimax fit if there are `extremes`."""
        x, y, w = points
        level, weight = float(y[len(y) // 2]), float(w.sum())
        scale = float(max(y.max() - level, level - y.min())) or abs(level) or 1.0
        y, w = (y - level) / scale, w / weight
        scaled = Ranges(extremes.x, *((side - level) / scale for side in extremes[1:]))
        task = Task(Sample(x, y, w), scaled, rules.rules(problem, level, scale), problem.degree)
        return cls(task, level, scale, weight * scale**2)

    def fit(self, knots: Floats, precision: float, near: Floats | None = None) -> Fit:
        """Fit these knots. Coefficients that are `near` the answer make it more accurate."""
        coefficients = np.zeros(len(knots) + self.task.degree + 1) if near is None else near.copy()
        loss, rss = solve(self.task, knots, coefficients, _STILL, precision, False)
        return Fit(knots, coefficients, loss * self.unit, rss * self.unit)

    def step(
        self, fit: Fit, stiffness: Floats, precision: float, follow_corners: bool
    ) -> tuple[Floats, float]:
        """Return the knots after a damped Gauss–Newton step, and the loss that it predicts."""
        knots, coefficients = fit.knots.copy(), fit.coefficients.copy()
        loss = solve(
            self.task, knots, coefficients, stiffness / self.unit, precision, follow_corners
        )[0]
        return knots, loss * self.unit

    def curve(self, fit: Fit) -> BSpline:
        """Return a fit in y's units."""
        padded = clamped(fit.knots, self.task.points.x, self.task.degree)
        coefficients = self.level + self.scale * fit.coefficients
        return BSpline.construct_fast(padded, coefficients, self.task.degree)

    def made_exact(self, fit: Fit) -> Fit:
        """Return the nearest coefficients that meet the constraints to round-off."""
        matrix, lower, upper = linear_conditions(self.task, fit.knots, fit.coefficients)
        violation = max(lower.max(initial=0.0), -upper.min(initial=0.0))
        if violation <= ROUND_OFF / 2:
            return fit
        change = _shortest(matrix, lower / violation, upper / violation, ROUND_OFF / violation)
        return fit._replace(coefficients=fit.coefficients + violation * change)


def linear_conditions(
    task: Task, knots: Floats, coefficients: Floats
) -> tuple[Floats, Floats, Floats]:
    """Return a matrix, and the bounds on its product with a change to these coefficients."""
    stated = conditions_on(task, knots, coefficients)
    rows, unknowns = int(stated.used[0]), len(coefficients)
    matrix = np.zeros((rows, unknowns + stated.width))
    columns = stated.first[:rows, None] + np.arange(stated.width)
    np.put_along_axis(matrix, columns, stated.values.reshape(-1, stated.width)[:rows], axis=1)
    lower = np.concatenate([stated.to, stated.bound[:rows] - ROUND_OFF / 2])
    upper = np.concatenate([stated.to, np.full(rows, np.inf)])
    return np.vstack([stated.equal, matrix[:, :unknowns]]), lower, upper


def constrained_fit(
    problem: Problem, knots: Floats, points: Points, extremes: Ranges = ranges.NONE
) -> tuple[BSpline, float]:
    """Return the least-squares spline under the problem's constraints, and its RSS on `points`.

    The points ascend in x and span the curve's whole range, as ``problem.points`` do. Given
    `extremes`, the fit is the minimax one to those instead.

    Raises
    ------
    UnmetError
        If no spline with these knots meets the constraints.
    """
    solver, knots = Solver.of(problem, points, extremes), np.array(knots, dtype=float)
    fit = solver.fit(knots, _FINAL_PRECISION)
    if problem.degree > 3 and fit.loss < np.inf:  # win back the digits that normal equations lose
        fit = solver.fit(knots, _FINAL_PRECISION, fit.coefficients)
    if fit.loss == np.inf:
        raise UnmetError(f"No spline with these {len(knots)} knots meets the constraints.")
    curve = solver.curve(solver.made_exact(fit) if problem.constraints.on_curve else fit)
    for x, y in problem.constraints.pins:
        curve.c[[0, -1]] = np.where(curve.t[[0, -1]] == x, y, curve.c[[0, -1]])
    return curve, fit.rss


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
