"""Bounds on the worst error that hold for every spline, so that a hopeless search need not run."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from leanfit.core.arrays import Floats
from leanfit.spline.data.problem import Problem
from leanfit.spline.data.ranges import Ranges

_SAMPLE = 20_000  # a bound on some of the rows holds for all of them


def least_error(problem: Problem) -> tuple[float, str]:
    """Return a worst error that no number of knots can beat, and what causes it."""
    x, low, high = problem.ranges
    constraints, rows = problem.constraints, problem.rows
    widest = np.argmax(high - low)
    place = rows.axis.values(x[widest] * rows.unit)
    bounds = [((high - low)[widest] / 2, f"the rows at x = {place} differ by twice that")]
    for pin, y in constraints.pins:
        site = min(np.searchsorted(x, pin), len(x) - 1)
        if x[site] == pin:
            error = max(high[site] - y, y - low[site])
            bounds.append((error, "a row is that far from a point in through"))
    if constraints.sign(0):
        bounds.append((-low.min(), "a row is that far below zero, and shape is 'nonnegative'"))
    if sign := constraints.sign(1):
        fall = np.maximum.accumulate(high[::sign]) - low[::sign]
        bounds.append((fall.max() / 2, "y goes against shape by twice that"))
    error, cause = max(bounds)
    return float(error), cause


def noise_bound(ranges: Ranges, degree: int, knots: int) -> float:
    """Return a worst error that no spline with this many knots can beat.

    The divided differences of order degree + 1 of a spline change sign fewer times than it has
    knots. Where the data's are too large for the error to explain, the spline's share their sign.
    """
    stride, width = 1 + len(ranges.x) // _SAMPLE, degree + 2
    if len(ranges.x[::stride]) <= knots + width:
        return 0.0
    x, low, high = (sliding_window_view(column[::stride], width) for column in ranges)
    stencil = np.ones(x.shape)
    for j in range(width):
        apart = (x - x[:, j, None]) / (x[:, -1:] - x[:, :1])
        apart[:, j] = 1.0
        stencil /= np.copysign(np.maximum(np.abs(apart), 1e-15), apart)
    stencil /= np.abs(stencil).sum(axis=1, keepdims=True)
    differences = (stencil * ((low + high) / 2 - low[:, :1])).sum(axis=1)
    errors = np.abs(differences) + (np.abs(stencil) * (high - low) / 2).sum(axis=1)
    return _most_with_runs(errors[differences != 0], np.sign(differences[differences != 0]), knots)


def _most_with_runs(errors: Floats, signs: Floats, runs: int) -> float:
    """Return the largest error such that those at least as large form more than `runs` runs."""
    levels, bound = np.sort(errors), 0.0
    while len(levels):
        middle = len(levels) // 2
        if 1 + np.count_nonzero(np.diff(signs[errors >= levels[middle]])) > runs:
            bound, levels = float(levels[middle]), levels[middle + 1 :]
        else:
            levels = levels[:middle]
    return bound
