"""The one statement of the constraints: linear conditions on each piece of the curve.

A derivative keeps its sign on an interval if its Bernstein coefficients there do. That is exact
while the derivative is at most linear. Beyond that it asks a little too much, by an amount that
falls with the square of the interval, so each span is cut into several.
"""

import functools
from math import comb

import numpy as np
from numpy.polynomial import chebyshev

from leanfit.core.arrays import Floats
from leanfit.spline.data.constraints import SHAPES
from leanfit.spline.data.problem import Problem
from leanfit.spline.search.general.lattice import Lattice
from leanfit.spline.solvers.constrained.conditions import CurveRules

_PARTS = 4


def rules(problem: Problem, level: float, scale: float) -> CurveRules:
    """Return the rules for (curve − level) / scale."""
    constraints, degree = problem.constraints, problem.degree
    within, least = [np.empty((0, degree + 1))], [np.empty(0)]
    for derivative, sign in map(SHAPES.__getitem__, constraints.shapes):
        within.append(sign * _bernstein(degree, derivative))
        least.append(np.full(len(within[-1]), 0.0 if derivative else -level / scale))
    return CurveRules(
        np.concatenate(within),
        np.concatenate(least),
        np.array([constraints.sign(1), constraints.sign(2)], dtype=float),
        (constraints.pins - [0, level]) / [1, scale],
        constraints.seam(degree),
        _ends(degree),
        _knot_range(problem)[2],
    )


def lattice(problem: Problem) -> Lattice:
    """Return the places where knots may lie."""
    constraints, fixed = problem.constraints, problem.fixed
    low, high, spacing = _knot_range(problem)
    if constraints.period and not constraints.step:  # round-off in a sliver would spoil the seam
        inset = 0.3 * constraints.period / len(problem.sites)
        low, high = max(low, problem.sites.x[0] + inset), min(high, problem.sites.x[-1] - inset)
    if problem.degree and not (constraints.on_knots or constraints.equalities(problem.degree)):
        low, high = problem.knot_range
    repeats = problem.degree + (not constraints.sign(2))  # a convex curve cannot jump
    step, phase = constraints.step, constraints.phase
    return Lattice(low, high, step, phase, spacing, repeats, fixed, problem.sites.x)


def _knot_range(problem: Problem) -> tuple[float, float, float]:
    low, high, spacing = problem.constraints.knot_range(problem.sites.x[0], problem.sites.x[-1])
    return float(low), float(high), float(spacing)


@functools.cache
def _bernstein(degree: int, derivative: int) -> Floats:
    """Return the matrix from a Chebyshev series to a derivative's Bernstein coefficients."""
    left = degree - derivative
    if left < 0:
        return np.empty((0, degree + 1))
    series = chebyshev.chebder(np.eye(degree + 1), derivative)
    parts, powers = _PARTS if left > 1 else 1, np.arange(left + 1)
    t = (chebyshev.chebpts1(left + 1)[:, None] + 1) / 2
    basis = [comb(left, p) for p in powers] * t**powers * (1 - t) ** (left - powers)
    blocks = [
        np.linalg.solve(basis, chebyshev.chebvander(2 * (part + t[:, 0]) / parts - 1, left))
        for part in range(parts)
    ]
    # Where two parts meet, the coefficient is the mean of its neighbours, and so says nothing new.
    inner = [block[1:-1] for block in blocks]
    ends = chebyshev.chebvander([-1.0, 1.0], left)[: left + 1]
    return np.concatenate([ends, *inner]) @ series


@functools.cache
def _ends(degree: int) -> Floats:
    """Return the weights that give each derivative at u = −1 and at 1, the largest being 1."""
    identity = np.eye(degree + 1)
    series = [chebyshev.chebder(identity, derivative) for derivative in range(degree + 1)]
    ends = np.array([[chebyshev.chebval(u, some) for some in series] for u in (-1.0, 1.0)])
    return ends / np.abs(ends).max(axis=2, keepdims=True)
