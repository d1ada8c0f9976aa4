"""From a problem to its front: search, refit, and say how the search ended."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from leanfit.arrays import Bools, Floats
from leanfit.front import Front
from leanfit.search.gas import GAS
from leanfit.search.memetic import Horizon, Memetic
from leanfit.search.runner import Runner
from leanfit.spline import scoring
from leanfit.spline.model import Spline
from leanfit.spline.population import KnotPopulation
from leanfit.spline.problem import Problem
from leanfit.spline.published import PublishedPopulation
from leanfit.spline.refit import refit
from leanfit.spline.steps import StepPopulation

MAX_SIZE = 2000
DEFAULT_CAP = 500
_LOOKAHEAD = 2  # sizes searched past max_size, since the largest gain from larger neighbours
_FOLDS = 5


class Elites(Protocol):
    """The best knots found so far, by size."""

    @property
    def losses(self) -> Floats: ...

    def knots(self, size: int) -> Floats: ...


@dataclass(frozen=True)
class Request:
    """How to search, and what the front will be asked for."""

    search: Memetic | GAS
    criterion: str = "auto"
    size: int | None = None
    max_size: int | None = None
    tolerance: float | None = None

    def check(self, problem: Problem) -> None:
        """Refuse sizes that this problem cannot have."""
        for name, size in (("size", self.size), ("max_size", self.max_size)):
            if size is not None and size < len(problem.fixed):
                raise ValueError(
                    f"{name}={size} is below the {len(problem.fixed)} fixed_knots, which count in "
                    f"the size. Raise {name}."
                )
        if self.size is not None and self.size > problem.most_knots:
            raise ValueError(
                f"size={self.size} at degree {problem.degree} needs at least "
                f"{self.size + problem.degree + 1} distinct x values, but got "
                f"{len(problem.sites)}. Lower the size or the degree."
            )

    def scores(self, criterion: str, problem: Problem, knots: list[Floats], rss: Floats) -> Floats:
        """Score splines by any criterion but "cv"."""
        if isinstance(self.search, GAS):
            criterion = "gcv" if criterion == "auto" else criterion
            return scoring.scores(criterion, problem, knots, rss, self.search.d)
        return scoring.scores(criterion, problem, knots, rss)


def find_front(
    problem: Problem, request: Request, rng: np.random.Generator, runner: Runner
) -> Front[Spline]:
    """Search, and return the front with no model chosen yet."""
    elites: Elites
    if isinstance(request.search, GAS):
        elites = published = PublishedPopulation(problem, request.search, runner)
        horizon = _horizon(problem, request, elites)
        horizon.grow(published, rng, runner)
    elif problem.degree == 0:
        elites = steps = StepPopulation(problem)
        horizon = _horizon(problem, request, elites)
        horizon.grow(steps, rng, runner)
    else:
        elites = population = KnotPopulation(problem)
        horizon = _horizon(problem, request, elites, _LOOKAHEAD)
        request.search.run(population, horizon, rng, runner)
        population.finish(rng, runner)
    reach = len(elites.losses) - 1 if request.max_size is None else request.max_size
    knots = [elites.knots(size) for size in _sizes(elites.losses[: reach + 1] < np.inf)]
    runner.report("refitting", 1, 1)
    threads = runner.map if len(problem.rows) > 2000 else map
    members = threads(lambda some: refit(problem, some), knots)
    floor = problem.sites.scatter + problem.floor
    reach = max(reach, request.size or 0)
    return Front.of(members, reach, floor, _notice(problem, request, horizon, elites.losses))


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
        errors += [test.w @ (found[size].at(test.x * rows.unit) - test.y) ** 2 for size in sizes]
    return errors / (rows.w[fold >= 0].sum() or 1.0)


def _horizon(problem: Problem, request: Request, elites: Elites, lookahead: int = 0) -> Horizon:
    least = max(len(problem.fixed), request.size or 0)
    if isinstance(request.search, GAS):
        least = max(least, request.search.min_size)
    thorough, most = least, max(DEFAULT_CAP, least)
    if request.max_size is not None:
        thorough = request.max_size
        least = most = request.max_size + lookahead
    elif request.size is not None:
        least, most = least + lookahead, 2 * least + 10
    least, most = min(least, problem.most_knots), min(most, problem.most_knots)
    wanted = _by_score if request.tolerance is None else _by_tolerance
    floor, margin = problem.floor * (1 + 1e-9), problem.degree + 4
    return Horizon(least, most, wanted(problem, request, elites), floor, margin, thorough)


def _by_score(problem: Problem, request: Request, elites: Elites) -> Callable[[Floats], int]:
    criterion = "auto" if request.criterion == "cv" else request.criterion

    def wanted(losses: Floats) -> int:
        sizes = _sizes(losses < np.inf)
        knots, rss = [elites.knots(size) for size in sizes], losses[sizes] + problem.sites.scatter
        return sizes[request.scores(criterion, problem, knots, rss).argmin()]

    return wanted


def _by_tolerance(problem: Problem, request: Request, elites: Elites) -> Callable[[Floats], int]:
    tolerance, worst = request.tolerance or 0.0, dict[float, float]()

    def wanted(losses: Floats) -> int:
        for size in _sizes(losses <= tolerance**2 * problem.rows.weight):
            if losses[size] not in worst:
                worst[losses[size]] = refit(problem, elites.knots(size)).max_error
            if worst[losses[size]] <= tolerance:
                return size
        return int(losses.argmin())

    return wanted


def _sizes(marked: Bools) -> list[int]:
    return np.flatnonzero(marked).tolist()


def _notice(problem: Problem, request: Request, horizon: Horizon, losses: Floats) -> str | None:
    """Say so if a cap, not the data, ended the front."""
    cap = horizon.most if request.max_size is None else request.max_size
    if request.size is not None or cap >= problem.most_knots:
        return None
    unbounded = replace(horizon, least=0, margin=horizon.margin if request.max_size is None else 1)
    if unbounded.needed(losses) <= cap or horizon.wanted(losses) < 0.8 * cap:
        return None
    return (
        f"The search stopped at the cap of {cap} knots, where more still helped. "
        "Raise max_size to go on, or choose by size or tolerance."
    )
