"""A design matrix of B-splines and dense columns, and Newton steps under linear conditions."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.interpolate import BSpline
from scipy.linalg import lapack

from leanfit.compiled.jit import helper, kernel
from leanfit.compiled.vectors import add, dot
from leanfit.core.arrays import Floats, Ints
from leanfit.spline import bsplines
from leanfit.spline.data.problem import Problem
from leanfit.spline.solvers.constrained.rules import rules
from leanfit.spline.solvers.constrained.solver import Solver, UnmetError

# A ridge and a tolerance. A B-spline with no rows, or conditions that nearly repeat each other,
# can defeat the first.
_ATTEMPTS = (0.0, 1e-12), (1e-10, 1e-10), (1e-6, 1e-9)
_RUN = 256
_DAMPING = 1e-13  # just above round-off; it shortens a step, and so does not move the optimum


@dataclass(frozen=True)
class Design:
    """The matrix X, whose unknowns are the spline's coefficients and then those of `columns`.

    Attributes
    ----------
    padded : ndarray
        The knots, as SciPy takes them.
    values, first : ndarray
        For each row, the B-splines that are not zero, and the number of the first. Like `columns`,
        `values` is in Fortran's order.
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
        values, first = np.zeros((degree + 1, len(x))), np.empty(len(x), dtype=np.int64)
        locate(x, padded, values, first)
        return cls(padded, values.T, first, np.asfortranarray(columns))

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
        solver, knots = (
            Solver.of(problem, problem.points),
            self.padded[self.degree + 1 : self.splines],
        )
        solver = replace(solver, task=solver.task._replace(rules=rules(problem, 0.0, 1.0)))
        return replace(self, conditions=solver.conditions(knots, np.zeros(self.splines)))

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
        out = np.zeros(len(self.first))
        multiply(self.values.T, self.first, self.columns.T, coefficients, out)
        return out

    def transposed_times(self, vector: Floats) -> Floats:
        """Return Xᵀ @ vector."""
        out = np.zeros(self.width)
        gather(self.values.T, self.first, self.columns.T, vector, out)
        return out

    def gram(self, weights: Floats) -> Floats:
        """Return XᵀWX, damped so that it is positive definite."""
        out = np.zeros((self.width, self.width))
        accumulate(self.values.T, self.first, self.columns.T, weights, out)
        return out

    def step(self, gram: Floats, gradient: Floats, start: Floats) -> Floats:
        """Return the d that minimises dᵀ·gram·d / 2 − gradientᵀd, where start + d is allowed."""
        _, free, failed = lapack.dposv(gram, gradient)
        if self.conditions is None:
            return free
        matrix, lower, upper = self.conditions
        reached = matrix @ (start + free)[: self.splines]
        if not failed and ((lower <= reached) & (reached <= upper)).all():
            return free
        matrix = np.hstack([matrix, np.zeros((len(matrix), self.columns.shape[1]))])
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


# These kernels take `values` and `columns` transposed, and work on one run of rows at a time. So
# their inner loops are over neighbours in memory, and vectorise.


@kernel
def locate(x: Floats, padded: Floats, values: Floats, first: Ints) -> None:
    """Fill in a `Design`'s `first`, and its `values` by Cox and de Boor's recurrence."""
    order = len(values)
    span = order - 1
    for row in range(len(x)):
        while span < len(padded) - order - 1 and x[row] >= padded[span + 1]:
            span += 1
        first[row], values[0, row] = span + 1 - order, 1.0
    stop = 0
    while (start := stop) < len(x):
        stop, span = _run_end(first, start), first[start] + order - 1
        at = x[start:stop]
        for degree in range(1, order):
            for i in range(degree - 1, -1, -1):
                left, right = padded[span + 1 + i - degree], padded[span + 1 + i]
                own, after = values[i, start:stop], values[i + 1, start:stop]
                for row in range(len(at)):
                    share = own[row] / (right - left)
                    after[row] += (at[row] - left) * share
                    own[row] = (right - at[row]) * share


@kernel
def multiply(values: Floats, first: Ints, columns: Floats, vector: Floats, out: Floats) -> None:
    """Add X @ vector to `out`."""
    stop, splines = 0, len(vector) - len(columns)
    while (start := stop) < len(first):
        stop = _run_end(first, start)
        for i in range(len(values)):
            add(out[start:stop], vector[first[start] + i], values[i, start:stop])
        for i in range(len(columns)):
            add(out[start:stop], vector[splines + i], columns[i, start:stop])


@kernel
def gather(values: Floats, first: Ints, columns: Floats, vector: Floats, out: Floats) -> None:
    """Add Xᵀ @ vector to `out`."""
    stop = 0
    while (start := stop) < len(first):
        stop = _run_end(first, start)
        _add_products(vector[start:stop], values, start, out[first[start] :])
        _add_products(vector[start:stop], columns, start, out[len(out) - len(columns) :])


@kernel
def accumulate(values: Floats, first: Ints, columns: Floats, w: Floats, gram: Floats) -> None:
    """Turn `gram` from zeros into the damped XᵀWX."""
    stop, splines, room = 0, len(gram) - len(columns), np.empty(_RUN)
    while (start := stop) < len(first):
        stop = _run_end(first, start)
        weighted = room[: stop - start]
        for i in range(len(values)):
            own = first[start] + i
            _weigh(values[i, start:stop], w[start:stop], weighted)
            _add_products(weighted, values[i:], start, gram[own, own:])
            _add_products(weighted, columns, start, gram[own, splines:])
        for i in range(len(columns)):
            _weigh(columns[i, start:stop], w[start:stop], weighted)
            _add_products(weighted, columns[i:], start, gram[splines + i, splines + i :])
    largest = 1e-300
    for i in range(len(gram)):
        largest = max(largest, gram[i, i])
    for i in range(len(gram)):
        gram[i, i] += _DAMPING * (10 * gram[i, i] + _DAMPING * largest)
        for j in range(i):
            gram[i, j] = gram[j, i]


@helper
def _run_end(first: Ints, start: int) -> int:
    """Return where a run of rows ends that share their B-splines, and together fit the cache."""
    stop, most = start + 1, min(start + _RUN, len(first))
    while stop < most and first[stop] == first[start]:
        stop += 1
    return stop


@helper
def _weigh(line: Floats, w: Floats, out: Floats) -> None:
    for row in range(len(out)):
        out[row] = w[row] * line[row]


@helper
def _add_products(run: Floats, lines: Floats, start: int, out: Floats) -> None:
    """Add to `out` the dot product of `run` with each line, from `start` on."""
    for i in range(len(lines)):
        out[i] += dot(run, lines[i, start:])
