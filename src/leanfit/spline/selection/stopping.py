"""How far a front of splines should grow, and what to say if a cap stops it."""

import functools
from collections.abc import Callable
from dataclasses import replace
from typing import Protocol

import numpy as np

from leanfit.core.arrays import Bools, Floats
from leanfit.search.gas import GAS
from leanfit.search.memetic import Horizon, Memetic
from leanfit.spline.data.problem import Problem
from leanfit.spline.request import DEFAULT_CAP, Request
from leanfit.spline.search.general.polish import Polisher
from leanfit.spline.selection import scores
from leanfit.spline.selection.tolerance import least_error
from leanfit.spline.solvers.constrained.solver import UnmetError
from leanfit.spline.solvers.refit import refit

Wanted = Callable[[Floats], int]


class KnotsBySize(Protocol):
    """The best knots found so far, by size."""

    @property
    def losses(self) -> Floats: ...

    def knots(self, size: int) -> Floats: ...


def horizon_of(
    problem: Problem, request: Request, elites: KnotsBySize, lookahead: int = 0
) -> Horizon:
    """Return the horizon, with `lookahead` sizes past any that was asked for."""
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
    wanted = (_by_score if request.tolerance is None else _by_tolerance)(problem, request, elites)
    if problem.constraints.on_curve or isinstance(request.search, GAS):
        wanted = _once_met(problem, wanted)
    floor, margin = search_floor(problem, request) * (1 + 1e-9), max(problem.degree + 2, 4)
    return Horizon(least, most, wanted, floor, margin, thorough)


def search_floor(problem: Problem, request: Request) -> float:
    """Return the search's loss at which no larger model can do better."""
    if problem.plain:
        return problem.floor
    weight, floor = problem.weight, problem.floor
    if request.tolerance is not None:
        floor = min(floor, weight * (request.tolerance / 10) ** 2)
    if problem.loss == "max":
        floor = max(floor, weight * (least_error(problem)[0] * (1 + 1e-4)) ** 2)
    return float(floor)


def sizes_where(marked: Bools) -> list[int]:
    """Return the marked sizes."""
    return np.flatnonzero(marked).tolist()


def contenders(losses: Floats) -> list[int]:
    """Return the sizes that have an elite, less those that a smaller one plainly beats."""
    return sizes_where((losses < np.inf) & (losses <= 1.01 * np.minimum.accumulate(losses)))


def notice(problem: Problem, request: Request, horizon: Horizon, losses: Floats) -> str | None:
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


def _by_score(problem: Problem, request: Request, elites: KnotsBySize) -> Wanted:
    criterion = "auto" if request.criterion == "cv" else request.criterion
    hopeful = criterion == "auto" and isinstance(request.search, Memetic) and not request.max_size
    distant, hopes = scores.prospects(problem, DEFAULT_CAP if hopeful else 0)
    polisher = functools.cache(lambda: Polisher(problem, problem.floor))
    handicap = functools.cache(lambda size: _handicap(polisher(), size))
    # A few rows decide the worst error, so a minimax fit is scored by its RSS too.
    minimax_rss = functools.cache(lambda size, _: polisher().fit(elites.knots(size).copy()).rss)

    def wanted(losses: Floats) -> int:
        sizes = contenders(losses)
        rss = losses[sizes]
        if problem.loss == "max":
            rss = np.array(list(map(minimax_rss, sizes, rss)))
        knots = list(map(elites.knots, sizes))
        scores = request.scores(criterion, problem, knots, rss + problem.sites.scatter)
        for i in np.flatnonzero((distant >= len(losses)) & (hopes < scores.min())):
            if problem.plain or hopes[i] + handicap(int(distant[i])) < scores.min():
                return int(distant[i])
        return sizes[scores.argmin()]

    return wanted


def _handicap(polisher: Polisher, size: int) -> float:
    """Return what the constraints add to the score of even knots."""
    problem = polisher.problem
    knots = scores.even_knots(problem, size)
    free, fit = problem.solve(knots, problem.points())[1], polisher.fit(knots)
    if polisher.loss(fit) == np.inf:
        return np.inf
    least = problem.sites.scatter + problem.floor + 1e-300
    return len(problem.rows) * np.log((fit.rss + least) / (free + least))


def _by_tolerance(problem: Problem, request: Request, elites: KnotsBySize) -> Wanted:
    tolerance = request.tolerance or 0.0

    @functools.cache
    def within(size: int, _loss: float) -> bool:  # the loss tells a size's elites apart
        try:
            return refit(problem, elites.knots(size)).max_error <= tolerance
        except UnmetError:
            return False

    def wanted(losses: Floats) -> int:
        for size in sizes_where(losses <= 1.001 * tolerance**2 * problem.weight):
            if within(size, losses[size]):
                return size
        if problem.plain:
            return int(losses.argmin())
        return min(2 * int(np.argmax(losses <= 1.002 * losses.min())) + 10, len(losses) - 1)

    return wanted


def _once_met(problem: Problem, wanted: Wanted) -> Wanted:
    """Want enough knots for every pin, for as long as no size has an admissible elite."""
    enough = len(problem.fixed) + (problem.degree + 1) * len(problem.constraints.pins)
    return lambda losses: wanted(losses) if losses.min() < np.inf else min(len(losses), enough)
