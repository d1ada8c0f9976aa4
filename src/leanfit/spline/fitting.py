"""From a problem to its front: search, refit, and say how the search ended."""

from dataclasses import replace

import numpy as np

from leanfit import criteria
from leanfit.arrays import Floats
from leanfit.front import Front, Member
from leanfit.search.gas import GAS
from leanfit.search.memetic import Horizon, Memetic
from leanfit.search.runner import Runner
from leanfit.spline.constraints import FREE
from leanfit.spline.general.population import GeneralPopulation
from leanfit.spline.general.seeds import step_population
from leanfit.spline.general.solver import UnmetError
from leanfit.spline.horizon import Elites, horizon_of, notice, search_floor, sizes_where
from leanfit.spline.model import Spline
from leanfit.spline.population import KnotPopulation
from leanfit.spline.problem import MAX_TUNED_DEGREE, Problem
from leanfit.spline.published import PublishedPopulation
from leanfit.spline.refit import refit
from leanfit.spline.request import DEFAULT_CAP, Request
from leanfit.spline.robust import Weighting
from leanfit.spline.steps import StepPopulation
from leanfit.spline.tolerance import least_error, noise_bound

_LOOKAHEAD = 2  # sizes searched past max_size, since the largest gain from larger neighbours
_FOLDS = 5
_REWEIGHTINGS = 3


def fit_front(
    problem: Problem, request: Request, rng: np.random.Generator, runner: Runner
) -> tuple[Problem, Front[Spline]]:
    """Return the problem, reweighted if the loss is Huber's, and its front."""
    if request.tolerance is not None:
        _refuse_hopeless(problem, request, request.tolerance, rng, runner)
    if problem.loss != "huber":
        return problem, find_front(problem, request, rng, runner)
    weighting, judging = Weighting.first(problem), replace(request, tolerance=None)
    for turn in range(_REWEIGHTINGS):
        elites, horizon = _search(weighting.problem, judging, rng, runner)
        refined = weighting.refined(elites.knots(_reference(request, horizon, elites.losses)))
        changed = np.count_nonzero(refined.gross != weighting.gross)
        if changed <= len(problem.rows) // 1000 or turn + 1 < _REWEIGHTINGS:
            weighting = refined
        if turn and changed <= len(problem.rows) // 1000:
            break
    if request.tolerance is not None:
        elites, horizon = _search(weighting.problem, request, rng, runner)
    return weighting.problem, _front(weighting.problem, request, elites, horizon, runner)


def find_front(
    problem: Problem, request: Request, rng: np.random.Generator, runner: Runner
) -> Front[Spline]:
    """Search, and return the front with no model chosen yet."""
    return _front(problem, request, *_search(problem, request, rng, runner), runner)


def score_front(problem: Problem, request: Request, front: Front[Spline], criterion: str) -> Floats:
    """Score a front's members by any criterion but "cv"."""
    knots = [model.breaks[1:-1] / problem.rows.unit for model in front]
    rss = np.array([member.loss for member in front.members]) if problem.observed else front.rss
    scores = request.scores(criterion, problem, knots, rss)
    calibrated = criterion == "auto" and isinstance(request.search, Memetic)
    if calibrated and problem.constraints.shapes and problem.loss != "max":
        return _under_shape(problem, knots, rss, scores)
    return scores


def cross_validate(
    problem: Problem,
    request: Request,
    front: Front[Spline],
    rng: np.random.Generator,
    runner: Runner,
) -> Floats:
    """Return each size's mean squared error on held-out rows, over five folds.

    Each fold places its own knots: the front's have seen every row, and would flatter.
    """
    rows, sizes = problem.rows, front.sizes
    fold = np.concatenate([[0], np.cumsum(np.diff(rows.x) > 0)]) % _FOLDS
    fold[(rows.x == rows.x[0]) | (rows.x == rows.x[-1])] = -1  # the range stays whole
    request = Request(request.search, size=int(sizes[-1]), max_size=int(sizes[-1]))
    errors = np.zeros(len(sizes))
    for held in np.unique(fold[fold >= 0]):
        try:
            part = problem.on(rows.where(fold != held))
        except ValueError as error:
            raise ValueError(f'criterion="cv" leaves too few rows in a fold: {error}') from None
        found, test = find_front(part, request, rng, runner), rows.where(fold == held)
        errors += [
            test.w @ (found[max(size, found.sizes[0])].at(test.x * rows.unit) - test.y) ** 2
            for size in sizes
        ]
    return errors / (rows.w[fold >= 0].sum() or 1.0)


def _search(
    problem: Problem, request: Request, rng: np.random.Generator, runner: Runner
) -> tuple[Elites, Horizon]:
    elites: PublishedPopulation | StepPopulation | KnotPopulation | GeneralPopulation
    if isinstance(request.search, GAS):
        elites = PublishedPopulation(
            problem, request.search, runner, search_floor(problem, request)
        )
        horizon = horizon_of(problem, request, elites)
        horizon.grow(elites, rng, runner)
    elif not problem.plain:
        seeds = _seeds(problem, replace(request, tolerance=None), rng, runner)
        elites = GeneralPopulation(problem, seeds, search_floor(problem, request))
        horizon = elites.horizon = horizon_of(problem, request, elites, _LOOKAHEAD)
        request.search.run(elites, horizon, rng, runner)
    elif problem.degree == 0:
        elites = StepPopulation(problem)
        horizon = horizon_of(problem, request, elites)
        horizon.grow(elites, rng, runner)
    else:
        elites = KnotPopulation(problem)
        horizon = horizon_of(problem, request, elites, _LOOKAHEAD)
        request.search.run(elites, horizon, rng, runner)
        elites.finish(rng, runner)
    if elites.losses.min() == np.inf:
        raise _unmet(problem, len(elites.losses) - 1)
    return elites, horizon


def _seeds(
    problem: Problem, request: Request, rng: np.random.Generator, runner: Runner
) -> KnotPopulation | StepPopulation | None:
    """Return least-squares elites that ignore the constraints, if there is a tuned search."""
    if problem.degree > MAX_TUNED_DEGREE:
        return None
    if problem.degree == 0:
        return step_population(problem)
    free = replace(problem, constraints=FREE, loss="squared")
    seeds = KnotPopulation(free)
    if problem.loss != "max" and isinstance(request.search, Memetic):
        request.search.run(seeds, horizon_of(free, request, seeds, _LOOKAHEAD), rng, runner)
        seeds.finish(rng, runner)
    return seeds


def _front(
    problem: Problem, request: Request, elites: Elites, horizon: Horizon, runner: Runner
) -> Front[Spline]:
    reach = len(elites.losses) - 1 if request.max_size is None else request.max_size

    def refitted(size: int) -> Member[Spline] | None:
        try:
            return refit(problem, elites.knots(size))
        except UnmetError:  # met to the search's precision, but not to round-off
            return None

    runner.report("refitting", 1, 1)
    threads = runner.map if len(problem.rows) > 2000 else map
    members = list(
        filter(None, threads(refitted, sizes_where(elites.losses[: reach + 1] < np.inf)))
    )
    if not members:
        raise _unmet(problem, reach)
    floor = problem.sites.scatter + horizon.floor
    if problem.loss == "max":
        floor = (horizon.floor / problem.points()[2].sum()) ** 0.5
    reach = max(reach, request.size or 0)
    return Front.of(members, reach, floor, notice(problem, request, horizon, elites.losses))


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


def _reference(request: Request, horizon: Horizon, losses: Floats) -> int:
    """Return the size that would be chosen."""
    size = request.size if request.size is not None else horizon.wanted(losses)
    return min(sizes_where(losses < np.inf), key=lambda found: (found > size, abs(found - size)))


def _unmet(problem: Problem, reach: int) -> ValueError:
    if problem.plain:  # only GAS, which may skip the small sizes, can come back empty-handed
        return ValueError(
            f"Every spline of {reach} knots that was tried swings between the rows. Lower min_size."
        )
    return ValueError(
        f"No spline of degree {problem.degree} with up to {reach} knots was found that meets "
        "through and the other constraints together. Allow more knots, lower the degree, or "
        "drop a constraint."
    )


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
