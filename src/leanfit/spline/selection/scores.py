"""What searched knots cost under each criterion."""

from collections.abc import Sequence

import numpy as np

from leanfit.core import criteria
from leanfit.core.arrays import Floats, Ints
from leanfit.core.front import Front
from leanfit.spline.data.problem import Problem
from leanfit.spline.model import Spline
from leanfit.spline.selection import opinion

# The fall in n·log(RSS) that the jth searched knot must bring, among m sites, is
# flat + slope·log(m / j), and more for the first. Fitted by simulation: steps and broken lines
# to find the true count, smoother degrees for least error against the truth.
_PRICES = {0: (4.0, 2.0, 0.0), 1: (9.2, 1.0, 0.0)}
_SMOOTH_PRICES = 3.4, 1.2, 3.0


def scores(
    criterion: str, problem: Problem, knots: Sequence[Floats], rss: Floats, d: float = 3.0
) -> Floats:
    """Score splines by any criterion but "cv". `d` is what GCV charges for a searched knot."""
    rows, base = len(problem.rows), problem.degree + 1 + len(problem.fixed)
    base -= problem.constraints.equalities(problem.degree)
    sizes = np.array([len(model) for model in knots])
    searched = sizes - len(problem.fixed)
    rss = np.maximum(rss, problem.sites.scatter + problem.floor)
    if criterion == "gcv":
        return criteria.gcv(rss, rows, base + d * searched)
    owner = np.repeat(np.arange(len(knots)), sizes)
    site = np.searchsorted(problem.sites.x, np.concatenate(knots))
    if criterion == "auto":
        # Where the noise is above its mean, a knot gains that much more by chance.
        excess = np.clip(problem.sites.noise[site] * rows / (rss[owner] + 1e-300) - 1, 0, 0.7)
        markup = 1 + np.bincount(owner, excess, len(knots)) / np.maximum(sizes, 1)
        return criteria.deviance(rss, rows) + markup * _penalties(problem, searched.max())[searched]
    apart = (np.diff(site, prepend=-1) != 0) | (np.diff(owner, prepend=-1) != 0)
    places = np.minimum(np.bincount(owner, apart, len(knots)), searched)
    return getattr(criteria, criterion)(rss, rows, base + searched + places)


def automatic(problem: Problem, front: Front[Spline]) -> Floats:
    """Return a front's "auto" scores, with the adjustments that need the fitted curves."""
    knots, rss = knots_and_rss(problem, front)
    priced = scores("auto", problem, knots, rss)
    if problem.loss == "max":
        return priced
    if problem.constraints.shapes:
        return _under_shape(problem, knots, rss, priced)
    if problem.degree < 2:  # the aim there is to count the breaks
        return priced
    return priced + opinion.surcharges(problem, list(front), front.members[priced.argmin()].model)


def knots_and_rss(problem: Problem, front: Front[Spline]) -> tuple[list[Floats], Floats]:
    """Return what a front's members are scored by. Under Huber's loss the RSS is reweighted."""
    rss = np.array([member.loss for member in front.members]) if problem.observed else front.rss
    return list(map(problem.knots_of, front)), rss


def _under_shape(problem: Problem, knots: list[Floats], rss: Floats, scores: Floats) -> Floats:
    """Adjust the "auto" scores where models press against their shape.

    If the truth has the shape, a fit that would rather break it has too few knots, and the
    shape keeps further knots from chasing much noise. So such a fit pays a surcharge, and the
    next knot costs less. The numbers gave the least error on monotone truths in simulation.
    """
    least, rows = problem.sites.scatter + problem.floor, len(problem.rows)
    free = np.array([problem.solve(some, problem.points(0))[1] for some in knots]) + least
    deviance = criteria.deviance(np.maximum(rss, least), rows)
    strain = deviance - criteria.deviance(free, rows)
    prices = np.diff(np.where(scores < np.inf, scores - deviance, 0.0))
    rebates = np.cumsum(np.append(0.0, 0.35 * prices * (strain[:-1] > 1e-6)))
    return scores + np.clip(4 * strain, 0, 16) - rebates


def prospects(problem: Problem, most: int) -> tuple[Ints, Floats]:
    """Return a few large sizes, and the "auto" scores that a search might reach at them.

    The criterion can turn and, much later, fall again: a seasonal cycle gains nothing until
    there are knots for every season. Even knots show that cheaply, and searched ones do better.
    """
    sizes = (8 * 2 ** (np.arange(17) / 2)).astype(np.int64) + len(problem.fixed)
    sizes = sizes[sizes <= min(most, len(problem.sites) // 2)]
    points, rows = problem.points(), len(problem.rows)
    losses = np.array([problem.solve(even_knots(problem, size), points)[1] for size in sizes])
    rss = np.maximum(losses, problem.floor) + problem.sites.scatter
    penalties = _penalties(problem, most)[sizes - len(problem.fixed)]
    return sizes, criteria.deviance(rss, rows) + 0.6 * penalties


def even_knots(problem: Problem, size: int) -> Floats:
    """Return the fixed knots, and others with equal numbers of sites between them."""
    x, free = problem.sites.x, size - len(problem.fixed)
    positions = np.arange(1, free + 1) * ((len(x) - 1) / (free + 1))
    return np.sort(np.concatenate([np.interp(positions, np.arange(len(x)), x), problem.fixed]))


def _penalties(problem: Problem, most: int) -> Floats:
    """Return what "auto" charges for each number of searched knots up to `most`."""
    rows, knot = len(problem.rows), np.arange(1, most + 1)
    flat, slope, first = _PRICES.get(problem.degree, _SMOOTH_PRICES)
    prices = flat + slope * np.log(len(problem.sites) / knot) + first * (knot == 1)
    # With few rows to spare, RSS understates the noise and every gain looks larger.
    spare = rows - problem.degree - 1 - len(problem.fixed) - 2 * knot
    prices = np.where(spare > 0, prices * rows / np.maximum(spare, 0.15 * rows), np.inf)
    return np.concatenate([[0.0], np.cumsum(prices)])
