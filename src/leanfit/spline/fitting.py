"""From a problem to its front: settle the rows' weights by rough searches, then search in full."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from leanfit.core.front import Front
from leanfit.search.memetic import Memetic
from leanfit.search.runner import Runner
from leanfit.spline.data.problem import Problem
from leanfit.spline.data.sites import MOST_SITES
from leanfit.spline.exact import exact_front
from leanfit.spline.model import Spline
from leanfit.spline.request import DEFAULT_CAP, Request
from leanfit.spline.reweighting import Weighting
from leanfit.spline.searching import KnotSearch
from leanfit.spline.selection.tolerance import least_error, noise_bound

_ROUNDS = 6


class Fitted(NamedTuple):
    """A front, with the weights under which it was found."""

    weighting: Weighting
    front: Front[Spline]


def fit_front(
    problem: Problem, request: Request, size: int | None, rng: np.random.Generator, runner: Runner
) -> Fitted:
    """Return the front, which reaches `size` if that is given."""
    if exact := exact_front(problem, request, size, rng, runner):
        return Fitted(Weighting.none(problem), exact)
    if request.tolerance is not None and problem.rows.link == "identity":
        _refuse_hopeless(problem, request, request.tolerance, rng, runner)
    weighting, search, correlated = reweighted(problem, rng, runner)
    if not (problem.plain or correlated):  # a constraint's misfit would pass for correlation
        weighting = replace(weighting, original=replace(problem, uncorrelated=True))
    problem = weighting.problem
    if search and search.request != request:
        search = None
    if not (search and search.problem is problem):
        search = KnotSearch(problem, request, rng, runner, seeds=search)
    front = search.finish(size).front(size)
    matched = search.elites.losses.min() <= search.stopping.floor
    if problem.plain and matched and front.max_error.min() > (request.tolerance or np.inf):
        front = KnotSearch(replace(problem, fine=True), request, rng, runner).finish().front()
    return Fitted(weighting, front)


def reweighted(
    problem: Problem, rng: np.random.Generator, runner: Runner
) -> tuple[Weighting, KnotSearch | None, bool]:
    """Search and judge the rows by turns.

    Also return the last search, if it still applies, and whether the noise may be correlated.
    These searches heed no constraint or cap, so that what those leave unfitted is not noise.
    """
    if not (problem.models_noise or problem.loss.robust):
        return Weighting.none(problem), None, False
    weighting = Weighting.first(problem)
    if len(problem.rows) > MOST_SITES and weighting.spiky:
        # The filter misses a share of them, and knots would chase those. Even knots cannot.
        pilot = weighting.problem.relaxed
        weighting = weighting.refitted(
            pilot.even_knots(len(pilot.fixed) + len(pilot.sites) // 16), False
        )
    tried = []
    for _ in range(_ROUNDS):
        search = KnotSearch(weighting.problem.relaxed, Request(Memetic()), rng, runner)
        leader = search.leader()
        before, weighting = weighting, weighting.refitted(*leader) if leader else weighting
        tried.append(before)
        correlated = not leader or leader[1]
        if any(map(weighting.near, tried)):
            same = weighting.damping is None and np.array_equal(weighting.gross, before.gross)
            return (before, search, correlated) if same else (weighting, None, correlated)
    return weighting, None, correlated


def _refuse_hopeless(
    problem: Problem, request: Request, tolerance: float, rng: np.random.Generator, runner: Runner
) -> None:
    """Say what is reachable, if ties, the constraints or noise rule the tolerance out."""
    least, cause = least_error(problem)
    if least > tolerance * (1 + 1e-12):
        raise ValueError(
            f"tolerance {tolerance:g} is out of reach. The least reachable error is {least:.6g}, "
            f"because {cause}. Raise the tolerance."
        )
    cap = DEFAULT_CAP if request.max_size is None else request.max_size
    if (least := noise_bound(problem.ranges, problem.degree, cap)) > tolerance:
        usual = replace(request, tolerance=None, criterion="auto")
        front = fit_front(problem, usual, None, rng, runner).front
        raise ValueError(
            f"tolerance {tolerance:g} is out of reach: y is so noisy that even {cap} knots would "
            f"leave an error above {least:.3g}. An error of {front.max_error.min():.6g} is "
            f"reachable, at size {front.sizes[front.max_error.argmin()]}. Raise the tolerance."
        )
