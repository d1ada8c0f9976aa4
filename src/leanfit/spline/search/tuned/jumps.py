"""Turn knots that crowd into a gap or two into the plain jump that they stand for."""

from collections.abc import Iterator

import numpy as np

from leanfit.core.arrays import Floats
from leanfit.spline.data.problem import Problem
from leanfit.spline.solvers.messages.evaluator import Evaluator

_PLAIN_JUMP = 10.0  # in standard deviations of the noise


def square_jumps(
    problem: Problem, evaluator: Evaluator, knots: Floats, loss: float
) -> tuple[Floats, float]:
    """Make each near-jump one repeated knot, midway between two sites. Return knots and loss.

    Least squares likes to tilt a jump until it passes through the noise of a row beside it.
    That gain is given up where chance explains it and it is under 1% of the RSS.
    """
    x, degree = evaluator.table.x, problem.degree
    noise = (loss + problem.sites.scatter) / len(problem.rows)
    allowed = loss + min(9, 0.01 * len(problem.rows)) * noise
    firsts = np.searchsorted(x, knots[: max(len(knots) - degree, 0)], side="right")
    lasts = np.searchsorted(x, knots[degree:])
    for i in np.flatnonzero(lasts - firsts <= degree):
        group = slice(i, i + degree + 1)
        if np.isin(knots[group], problem.fixed).any():
            continue
        sites = range(min(firsts[i], lasts[i]), max(firsts[i], lasts[i]) + 1)
        for forms in _forms(problem, sites, noise):
            candidates = np.tile(knots, (len(forms), 1))
            candidates[:, group] = forms
            losses = evaluator.losses(candidates)
            if losses.min(initial=np.inf) <= allowed:
                knots, loss = candidates[losses.argmin()], losses.min()
                break
    return knots, loss


def _forms(problem: Problem, sites: range, noise: float) -> Iterator[Floats]:
    """Yield the ways to write a jump just before each of these sites, the preferred first.

    A broken line may instead ramp from row to row, which claims less and never swings.
    """
    x, y, w = problem.points
    before, after = np.array(sites) - 1, np.array(sites)
    jumps = ((x[before] + x[after]) / 2)[:, None]
    if problem.degree > 1:
        yield jumps
        return
    yield jumps[(y[after] - y[before]) ** 2 * w[after] > _PLAIN_JUMP**2 * noise]
    yield np.column_stack([x[before], x[after]])
