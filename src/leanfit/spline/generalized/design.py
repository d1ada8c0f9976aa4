"""A design matrix of B-splines and dense columns, and Newton steps under linear conditions."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.interpolate import BSpline
from scipy.linalg import lapack

from leanfit.compiled.jit import kernel
from leanfit.core.arrays import Floats, Ints
from leanfit.spline import bsplines
from leanfit.spline.bsplines import basis
from leanfit.spline.data import ranges
from leanfit.spline.data.problem import Problem
from leanfit.spline.solvers.constrained.rules import rules
from leanfit.spline.solvers.constrained.solver import Solver, UnmetError, linear_conditions

# A ridge and a tolerance. A B-spline with no rows, or conditions that nearly repeat each other,
# can defeat the first.
_ATTEMPTS = (0.0, 1e-12), (1e-10, 1e-10), (1e-6, 1e-9)
_DAMPING = 1e-13  # just above round-off; it shortens a step, and so does not move the optimum


@dataclass(frozen=True)
class Design:
    """The matrix X, whose unknowns are the spline's coefficients and then those of `columns`.

    Attributes
    ----------
    padded : ndarray
        The knots, as SciPy takes them.
    values, first : ndarray
        For each row, the B-splines that are not zero, and the number of the first.
    conditions : tuple of ndarray, or None
        A matrix, and lower and upper bounds on its product with the spline's coefficients.
    """

    padded: Floats
    values: Floats
    first: Ints
    columns: Floats
    conditions: tuple[Floats, Floats, Floats] | None = None

    @classmethod
    def of(cls, x: Floats, padded: Floats, degree: int, columns: Floats) -> Self:
        """Evaluate the B-splines at ascending `x`."""
        values, first = np.empty((len(x), degree + 1)), np.empty(len(x), dtype=np.int64)
        locate(x, padded, values, first)
        return cls(padded, values, first, columns)

    @property
    def degree(self) -> int:
        """The spline's degree."""
        return self.values.shape[1] - 1

    @property
    def splines(self) -> int:
        """The number of B-splines."""
        return len(self.padded) - self.values.shape[1]

    @property
    def width(self) -> int:
        """The number of unknowns."""
        return self.splines + self.columns.shape[1]

    def constrained(self, problem: Problem) -> Self:
        """Return the design under the problem's constraints on the curve."""
        if not problem.constraints.on_curve:
            return self
        task = Solver.of(problem, problem.points, ranges.NONE).task
        knots = self.padded[self.degree + 1 : self.splines]
        task = task._replace(rules=rules(problem, 0.0, 1.0))
        return replace(self, conditions=linear_conditions(task, knots, np.zeros(self.splines)))

    def between(self, lower: Floats, upper: Floats) -> Self:
        """Return the design with bounds on the spline's coefficients too."""
        added = np.eye(self.splines), lower, upper
        pairs = zip(self.conditions or [each[:0] for each in added], added, strict=True)
        matrix, lower, upper = map(np.concatenate, pairs)
        return replace(self, conditions=(matrix, lower, upper))

    def curve(self, coefficients: Floats) -> BSpline:
        """Return the spline that these coefficients begin with."""
        return BSpline.construct_fast(self.padded, coefficients[: self.splines].copy(), self.degree)

    def times(self, coefficients: Floats) -> Floats:
        """Return X @ coefficients."""
        out = np.empty(len(self.first))
        multiply(self.values, self.first, self.columns, coefficients, out)
        return out

    def transposed_times(self, vector: Floats) -> Floats:
        """Return Xᵀ @ vector."""
        out = np.zeros(self.width)
        gather(self.values, self.first, self.columns, vector, out)
        return out

    def gram(self, weights: Floats) -> Floats:
        """Return XᵀWX, damped so that it is positive definite."""
        out = np.zeros((self.width, self.width))
        accumulate(self.values, self.first, self.columns, weights, out)
        return out

    def step(self, gram: Floats, gradient: Floats, start: Floats) -> Floats:
        """Return the d that minimises dᵀ·gram·d / 2 − gradientᵀd, where start + d is allowed."""
        if self.conditions is None:
            return lapack.dposv(gram, gradient)[1]
        matrix, lower, upper = self.conditions
        matrix = np.pad(matrix, [(0, 0), (0, self.columns.shape[1])])
        bounds, largest = np.array([upper, lower]) - matrix @ start, gram.diagonal().max()
        for ridge, slack in _ATTEMPTS:
            damped = gram + ridge * largest * np.eye(len(gram))
            reach = np.abs(start).max() + np.abs(gradient / damped.diagonal()).max() or 1.0
            found = _programme(damped, gradient / reach, matrix, bounds / reach, slack)
            if found is not None:
                return found * reach
        raise UnmetError("No spline with these knots meets the constraints.")

    def least_squares(self, responses: Floats, weights: Floats) -> Floats:
        """Return the allowed coefficients of least weighted squares."""
        start = np.zeros(self.width)
        start[: self.splines] = level = weights @ responses / weights.sum()
        gradient = self.transposed_times(weights * (responses - level))
        return start + self.step(self.gram(weights), gradient, start)


def design_of(problem: Problem, knots: Floats, columns: Floats, degree: int) -> Design:
    """Return the unconstrained design for these interior knots, on a problem's rows."""
    padded = bsplines.clamped(knots, problem.sites.x, degree)
    return Design.of(problem.rows.x, padded, degree, columns)


def _programme(
    gram: Floats, gradient: Floats, matrix: Floats, bounds: Floats, slack: float
) -> Floats | None:
    """Solve `Design.step`'s quadratic programme, scaled to a unit diagonal, if DAQP can."""
    import daqp

    least = gram.diagonal().min()
    scales = np.sqrt(least / gram.diagonal())
    hessian, linear = gram * np.outer(scales, scales) / least, -gradient * scales / least
    upper, lower = bounds.clip(-1e30, 1e30)
    found, _, status, _ = daqp.solve(
        hessian, linear, matrix * scales, upper, lower, primal_tol=slack
    )
    return np.asarray(found) * scales if status > 0 else None


@kernel
def locate(x: Floats, padded: Floats, values: Floats, first: Ints) -> None:
    """Fill in a `Design`'s `values` and `first`."""
    order = values.shape[1]
    span = order - 1
    for row in range(len(x)):
        while span < len(padded) - order - 1 and x[row] >= padded[span + 1]:
            span += 1
        basis(padded, span, x[row], values[row])
        first[row] = span + 1 - order


@kernel
def multiply(values: Floats, first: Ints, columns: Floats, vector: Floats, out: Floats) -> None:
    """Write X @ vector into `out`."""
    splines = len(vector) - columns.shape[1]
    for row in range(len(first)):
        total = 0.0
        for i in range(values.shape[1]):
            total += values[row, i] * vector[first[row] + i]
        for i in range(columns.shape[1]):
            total += columns[row, i] * vector[splines + i]
        out[row] = total


@kernel
def gather(values: Floats, first: Ints, columns: Floats, vector: Floats, out: Floats) -> None:
    """Add Xᵀ @ vector to `out`."""
    splines = len(out) - columns.shape[1]
    for row in range(len(first)):
        for i in range(values.shape[1]):
            out[first[row] + i] += values[row, i] * vector[row]
        for i in range(columns.shape[1]):
            out[splines + i] += columns[row, i] * vector[row]


@kernel
def accumulate(values: Floats, first: Ints, columns: Floats, w: Floats, gram: Floats) -> None:
    """Turn `gram` from zeros into the damped XᵀWX."""
    order, count = values.shape[1], columns.shape[1]
    splines = len(gram) - count
    for row in range(len(first)):
        for i in range(order):
            line, weighted = first[row] + i, w[row] * values[row, i]
            for j in range(i, order):
                gram[line, first[row] + j] += weighted * values[row, j]
            for j in range(count):
                gram[line, splines + j] += weighted * columns[row, j]
        for i in range(count):
            weighted = w[row] * columns[row, i]
            for j in range(i, count):
                gram[splines + i, splines + j] += weighted * columns[row, j]
    largest = 1e-300
    for i in range(len(gram)):
        largest = max(largest, gram[i, i])
    for i in range(len(gram)):
        gram[i, i] += _DAMPING * (10 * gram[i, i] + _DAMPING * largest)
        for j in range(i):
            gram[i, j] = gram[j, i]
