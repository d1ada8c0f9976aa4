"""From knots to a member of the front: the accurate fit, and its true errors on every row."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.interpolate import BSpline

from leanfit.core.arrays import Floats
from leanfit.core.front import Member
from leanfit.spline.data.problem import Points, Problem
from leanfit.spline.model import Spline
from leanfit.spline.solvers.constrained.solver import constrained_fit


def refit(problem: Problem, knots: Floats) -> Member[Spline]:
    """Return the best spline with these knots, and its errors."""
    return member(problem, best_curve(problem, knots))


def best_curve(problem: Problem, knots: Floats) -> BSpline:
    """Return the best spline with these knots, held down in gaps if it must be."""
    if problem.loss == "max":
        extremes = problem.held_down(problem.envelope)
        return constrained_fit(problem, knots, problem.points(), extremes)[0]
    if problem.constraints.on_curve:
        return _calm_fit(problem, partial(constrained_fit, problem, knots))
    return _calm_fit(problem, partial(problem.solve, knots))


def member(problem: Problem, curve: BSpline) -> Member[Spline]:
    """Turn a curve on the rows' scale into the user's model, with its errors."""
    rows, degree = problem.observed or problem.rows, curve.k
    breaks = curve.t[degree : len(curve.t) - degree]
    rss, worst = rows.errors(curve)
    loss = worst if problem.loss == "max" else rss
    if problem.observed:
        loss = problem.rows.errors(curve)[0]
    labels = rows.axis, rows.x_name, rows.y_name
    period = problem.constraints.period * rows.unit or None
    model = Spline(degree, breaks * rows.unit, curve.c, problem.extrapolate, *labels, period)
    return Member(model, rss, (rss / rows.weight) ** 0.5, worst, loss)


def _calm_fit(problem: Problem, solve: Callable[[Points], tuple[BSpline, float]]) -> BSpline:
    plain, rss = solve(problem.points(0))
    anchors, sites = problem.anchors, problem.sites
    if not len(anchors.x):
        return plain
    held = solve(problem.points())[0]
    middle, half = problem.calm_range

    def reach(curve: BSpline) -> float:
        return np.abs(curve(anchors.probes) - middle).max()

    # The anchors pull searched knots a little, which keeps even an exact fit from round-off.
    pulled = len(plain.c) > problem.degree + 1 + len(problem.fixed)
    exact = rss <= (problem.floor if pulled else problem.round_off)
    matched = exact and 2 * len(plain.c) <= len(sites)
    settled = (np.abs(plain(anchors.x) - held(anchors.x)) <= anchors.stray).all()
    if settled and (matched or reach(plain) <= half):
        return plain
    for strength in 3.0 ** np.arange(1, 40):
        if reach(held) <= half:
            break
        held = min(held, solve(problem.points(strength))[0], key=reach)
    return held
