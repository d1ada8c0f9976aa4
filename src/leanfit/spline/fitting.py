"""From a problem to its front: one search, or under Huber's loss a few."""

from dataclasses import replace

import numpy as np

from leanfit.core.front import Front
from leanfit.search.runner import Runner
from leanfit.spline.data.problem import Problem
from leanfit.spline.model import Spline
from leanfit.spline.request import DEFAULT_CAP, Request
from leanfit.spline.robust import Weighting
from leanfit.spline.search.run import Search
from leanfit.spline.selection.tolerance import least_error, noise_bound

_REWEIGHTINGS = 3


def fit_front(
    problem: Problem, request: Request, rng: np.random.Generator, runner: Runner
) -> tuple[Problem, Front[Spline]]:
    """Return the problem, reweighted if the loss is Huber's, and its front."""
    if request.tolerance is not None:
        _refuse_hopeless(problem, request, request.tolerance, rng, runner)
    if problem.loss != "huber":
        return problem, _front(problem, request, rng, runner)
    search = _reweighted(problem, replace(request, tolerance=None), rng, runner)
    if request.tolerance is None:
        return search.problem, search.front(runner)
    return search.problem, _front(search.problem, request, rng, runner)


def _front(
    problem: Problem, request: Request, rng: np.random.Generator, runner: Runner
) -> Front[Spline]:
    """Search, and search more finely if round-off hid the way to the tolerance."""
    search = Search.run(problem, request, rng, runner)
    front, matched = search.front(runner), search.elites.losses.min() <= search.horizon.floor
    if problem.plain and matched and front.max_error.min() > (request.tolerance or np.inf):
        return _front(replace(problem, fine=True), request, rng, runner)
    return front


def _reweighted(
    problem: Problem, request: Request, rng: np.random.Generator, runner: Runner
) -> Search:
    """Search and judge the rows by turns, until the same rows are set aside."""
    weighting = Weighting.first(problem)
    for turn in range(_REWEIGHTINGS):
        search = Search.run(weighting.problem, request, rng, runner)
        before, weighting = weighting, weighting.refined(search.chosen_knots())
        if turn and np.count_nonzero(weighting.gross != before.gross) <= len(problem.rows) // 1000:
            return replace(search, problem=weighting.problem)
    return search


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
    if (least := noise_bound(problem.envelope, problem.degree, cap)) > tolerance:
        usual = replace(request, tolerance=None, criterion="auto")
        front = fit_front(problem, usual, rng, runner)[1]
        raise ValueError(
            f"tolerance {tolerance:g} is out of reach: y is so noisy that even {cap} knots would "
            f"leave an error above {least:.3g}. An error of {front.max_error.min():.6g} is "
            f"reachable, at size {front.sizes[front.max_error.argmin()]}. Raise the tolerance."
        )
