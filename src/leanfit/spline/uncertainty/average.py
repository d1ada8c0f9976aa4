"""The average of the plausible curves, its standard error, and the spline that stands for it."""

from typing import NamedTuple

import numpy as np
from scipy.interpolate import BSpline

from leanfit.core.arrays import Bools, Floats
from leanfit.search.runner import Runner
from leanfit.spline.data import prior
from leanfit.spline.data.problem import Problem
from leanfit.spline.request import MAX_SIZE
from leanfit.spline.solvers.constrained.solver import constrained_fit
from leanfit.spline.uncertainty.evidence import FIRST, SECOND
from leanfit.spline.uncertainty.sampler import Chain, Models
from leanfit.spline.uncertainty.smoother import best_smooth

CHAINS = 2
_BATCH = 25  # sweeps between chances for Ctrl-C
_FAITHFUL = 0.25  # how near the spline keeps to the average, in standard errors


class Average(NamedTuple):
    """The curve's mean and standard error at nodes, in y's units.

    The first and last nodes lie a whole range outside the data, on the linear extrapolation.
    """

    x: Floats
    mean: Floats
    error: Floats
    noise: float
    """The long-run variance of rows of weight 1."""


def posterior_mean(
    problem: Problem, models: Models, corners: Floats, rng: np.random.Generator, runner: Runner
) -> Average:
    """Run the chains, and average the curves that they visit, at the `corners` among others."""
    evaluator = models.evaluator
    nodes = _nodes(evaluator.table.x, corners)
    chains = [Chain(models, child) for child in rng.spawn(CHAINS)]
    burn_in, batches = (3, 7) if len(problem.sites) < 500 else (10, 18)
    sums, noise = np.zeros_like(nodes), []
    for batch in range(burn_in + batches):
        runner.report("sampling plausible curves", batch, burn_in + batches)
        if batch < burn_in:
            runner.map(lambda chain: chain.advance(_BATCH), chains)
        else:
            sums += sum(runner.map(lambda chain: chain.advance(_BATCH, nodes), chains))
            noise += [chain.noise for chain in chains]
    mean, square = sums[[FIRST, SECOND]] / (CHAINS * batches * _BATCH)
    error = np.sqrt(np.maximum(square - mean**2, 1e-16))
    trend = problem.trend(nodes[0]) + nodes[1] * problem.trend(nodes[0], 1)
    y_unit, variance = evaluator.y_unit, float(np.mean(noise)) * evaluator.unit
    x, mean = nodes[0] + nodes[1], trend + mean * y_unit
    sites, _, w = problem.corridor[:3]
    through = prior.corridor(sites, np.interp(sites, x, mean), w)
    mean[1:-1] = mean[1:-1].clip(*prior.bounds_at(through, x[1:-1]))
    return Average(x, mean, error * y_unit, variance)


def blended(problem: Problem, average: Average) -> Average:
    """Mix in a smoothing spline, if that plainly lowers the leave-one-out error.

    It wins where the curve has detail at every row, which the chains take for noise. The
    average's leverage on a site is its variance there over the noise's.
    """
    x, y, w = problem.points
    if problem.degree < 2 or len(prior.holes(x)) or len(x) < 10:
        return average
    smooth = best_smooth(x, y, w)
    leverage = w * np.interp(x, average.x, average.error) ** 2 / average.noise
    ours = (y - np.interp(x, average.x, average.mean)) / (1 - np.minimum(leverage, 0.8))
    apart = ours - smooth.left_out
    scale = w @ apart**2 + 1e-300
    share = w @ (ours * apart) / scale
    if not share > 4 * np.linalg.norm(w * apart * (ours - share * apart) / scale):
        return average  # under four standard errors: mixing would only add noise
    inside = np.clip(average.x, x[0], x[-1])
    theirs = smooth.curve(inside) + (average.x - inside) * smooth.curve(inside, 1)
    return average._replace(mean=average.mean + min(share, 1) * (theirs - average.mean))


def _nodes(x: Floats, corners: Floats) -> Floats:
    """Return nodes at and between the sites, as `evidence.record` takes them."""
    parts = int(np.clip(400 // len(x), 3, 40))
    places = np.linspace(x[:-1], x[1:], parts, endpoint=False).ravel()
    even = np.linspace(x[0], x[-1], 200)
    gaps = np.clip(np.searchsorted(x, even), 1, len(x) - 1)
    sparse = even[x[gaps] - x[gaps - 1] > 2 * parts * (even[1] - even[0])]
    places = np.pad(np.unique(np.concatenate([places, sparse, corners, x[-1:]])), 1, mode="edge")
    nodes = np.stack([places, np.zeros(len(places))])
    nodes[1, [0, -1]] = x[0] - x[-1], x[-1] - x[0]
    return nodes


def as_spline(problem: Problem, average: Average, corners: Floats) -> BSpline:
    """Return a spline that keeps close to the average, and meets the problem's constraints.

    The exact average has every knot of every curve. This one halves its spans until it differs
    from that by much less than the standard error.
    """
    x, mean, error = average.x[1:-1], average.mean[1:-1], average.error[1:-1]
    error = error.clip(max=max(np.ptp(mean) / 10, error.min()))  # doubt is no licence to oscillate
    sites, degree = problem.points[0], problem.degree
    ends = np.setdiff1d(_ramp_ends(sites, np.interp(sites, x, mean), average), problem.fixed)
    gaps = np.unique(np.searchsorted(sites, ends)[:, None] - np.arange(2))
    finer = np.union1d(x, np.linspace(sites[gaps], sites[gaps + 1], 2 * degree + 3))
    x, mean, error = finer, np.interp(finer, x, mean), np.interp(finer, x, error)
    # A cusp can be too sharp to follow at every node, and then the sites come first.
    points = x, mean, (error.min() / error).clip(1e-5) ** 2 * np.where(np.isin(x, sites), 25, 1)
    corners = np.setdiff1d(corners, np.append(ends, problem.fixed))
    knots = np.sort(np.concatenate([np.repeat(ends, degree), corners, problem.fixed]))
    # Constraints need room to bend the curve locally.
    least_size = 15 + 4 * len(problem.constraints.pins) if problem.constraints.on_curve else 0
    while True:
        curve = problem.solve(knots, points)[0]
        faulty = (np.abs(curve(x) - mean) > _FAITHFUL * error) | (len(knots) < least_size)
        cuts = _halves(x, knots, faulty, max(degree - 1, 1))
        if not len(cuts) or len(knots) + len(cuts) > 2 * MAX_SIZE:
            break
        knots = np.sort(np.concatenate([knots, cuts]))
    return constrained_fit(problem, knots, points)[0] if problem.constraints.on_curve else curve


def _ramp_ends(sites: Floats, mean: Floats, average: Average) -> Floats:
    """Return the sites on each side of a jump. Not knowing where it is, the average ramps."""
    slopes = np.diff(mean) / np.diff(sites)
    steep = np.abs(slopes[1:-1]) > 2 * np.maximum(np.abs(slopes[:-2]), np.abs(slopes[2:]))
    plain = np.abs(np.diff(mean)[1:-1]) > 4 * np.median(average.error)
    gaps = np.flatnonzero(steep & plain) + 1
    return np.union1d(sites[gaps], sites[gaps + 1])


def _halves(x: Floats, knots: Floats, faulty: Bools, least: int) -> Floats:
    """Return new knots that halve each span with a faulty node, leaving `least` nodes a side."""
    edges = np.unique(np.concatenate([[0], np.searchsorted(x, knots), [len(x)]]))
    split = np.logical_or.reduceat(faulty, edges[:-1]) & (np.diff(edges) >= 2 * least)
    middles = (edges[:-1] + edges[1:])[split] // 2
    cuts = np.maximum((x[middles - 1] + x[middles]) / 2, np.nextafter(x[middles - 1], np.inf))
    return cuts[cuts < x[-1]]
