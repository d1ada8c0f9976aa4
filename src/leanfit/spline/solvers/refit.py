"""From knots to a member of the front: the accurate fit, and its true errors on every row."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.interpolate import BSpline

from leanfit.core.arrays import Floats
from leanfit.core.front import Member
from leanfit.spline.data import prior
from leanfit.spline.data.prior import Points
from leanfit.spline.data.problem import Problem
from leanfit.spline.model import Spline
from leanfit.spline.solvers.constrained.solver import constrained_fit


def refit(problem: Problem, knots: Floats) -> Member[Spline]:
    """Return the best spline with these knots, and its errors."""
    return member(problem, best_curve(problem, knots))


def best_curve(problem: Problem, knots: Floats) -> BSpline:
    """Return the best spline with these knots, held down in gaps if it must be."""
    if problem.loss.minimax:
        return _minimax(problem, knots)
    if problem.constraints.on_curve:
        return _within_corridor(problem, partial(constrained_fit, problem, knots))
    return _within_corridor(problem, partial(problem.solve, knots))


def member(problem: Problem, curve: BSpline) -> Member[Spline]:
    """Turn a curve on the rows' scale into the user's model, with its errors."""
    rows = problem.observed or problem.rows
    rss, rmse, worst = rows.user_errors(curve)
    loss = worst if problem.loss.minimax else rss
    if problem.observed or rows.link != "identity":
        loss = problem.rows.errors(curve)[0]
    return Member(model_of(problem, curve), rss, rmse, worst, loss)


def model_of(problem: Problem, curve: BSpline) -> Spline:
    """Return a curve on the rows' scale as the user's model."""
    rows, degree = problem.rows, curve.k
    breaks = curve.t[degree : len(curve.t) - degree]
    labels = rows.axis, rows.x_name, rows.y_name, problem.constraints.period * rows.unit or None
    floor = bool(problem.constraints.sign(0))
    return Spline(
        degree, breaks * rows.unit, curve.c, problem.extrapolate, *labels, None, rows.link, floor
    )


def _minimax(problem: Problem, knots: Floats) -> BSpline:
    """Fit the rows that are likely to decide the worst error, and all of them if others do."""
    curve, loss = constrained_fit(problem, knots, problem.points, problem.extremes)
    few = len(problem.extremes.x) < len(problem.ranges.x)
    if few and problem.weight * problem.rows.errors(curve)[1] ** 2 > loss * (1 + 1e-9):
        return constrained_fit(problem, knots, problem.points, problem.held_down(problem.ranges))[0]
    return curve


def _within_corridor(problem: Problem, solve: Callable[[Points], tuple[BSpline, float]]) -> BSpline:
    """Fit by least squares, or if that oscillates, hold it down as far as that pays."""
    points = problem.corridor[:3]
    curve, rss = solve(points)
    if not problem.degree:  # steps cannot oscillate
        return curve
    if rss <= problem.floor and 2 * problem.least_parameters == 2 * len(curve.c) <= len(points[0]):
        return curve  # the polynomial is exact, and not by chance
    if len(problem.points[0]) > len(points[0]) and problem.oscillation(curve)[0]:
        points = problem.points
        curve = solve(points)[0]
    (x, y, w), best, least = points, curve, np.inf
    for strength in 4.0 ** np.arange(-3, 18):
        charge, places = problem.oscillation(curve)
        if curve is best and not charge:
            break
        # The search minimised RSS + charge. But one row's charge is too little for a wide gap.
        gaps = np.searchsorted(problem.sites.x, places) - 1
        wide = np.isin(gaps, prior.wide(problem.sites.x, problem.degree)).any()
        if (loss := np.inf if wide else w @ (y - curve(x)) ** 2 + charge) <= least:
            best, least = curve, loss
        if not charge:
            break
        points = prior.held(problem.corridor, points, places, curve(places), strength)
        curve = solve(points)[0]
    return best
