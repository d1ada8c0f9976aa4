"""Run the search that suits a problem, and turn the knots that it finds into a front."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from leanfit.core.arrays import Floats
from leanfit.core.front import Front, Member
from leanfit.search.gas import GAS
from leanfit.search.memetic import Horizon, Memetic
from leanfit.search.runner import Runner
from leanfit.spline.data.constraints import FREE
from leanfit.spline.data.problem import MAX_TUNED_DEGREE, Problem
from leanfit.spline.model import Spline
from leanfit.spline.request import Request
from leanfit.spline.search.general.population import SMALL, GeneralPopulation
from leanfit.spline.search.general.seeds import step_population
from leanfit.spline.search.published import PublishedPopulation
from leanfit.spline.search.steps import StepPopulation
from leanfit.spline.search.tuned.population import KnotPopulation
from leanfit.spline.selection.stopping import (
    KnotsBySize,
    contenders,
    horizon_of,
    notice,
    search_floor,
    sizes_where,
)
from leanfit.spline.solvers.constrained.solver import UnmetError
from leanfit.spline.solvers.refit import refit

_LOOKAHEAD = 2  # sizes searched past max_size, since the largest gain from larger neighbours
_THREADED_ROWS = 2000  # with fewer, a refit is mostly Python


@dataclass(frozen=True)
class Search:
    """A finished search: the best knots of each size."""

    problem: Problem
    request: Request
    elites: KnotsBySize
    horizon: Horizon

    @classmethod
    def run(
        cls, problem: Problem, request: Request, rng: np.random.Generator, runner: Runner
    ) -> Self:
        """Search, and refuse the problem if no size has knots that are allowed."""
        elites: PublishedPopulation | StepPopulation | KnotPopulation | GeneralPopulation
        search, floor = request.search, search_floor(problem, request)
        if isinstance(search, GAS):
            elites = PublishedPopulation(problem, search, runner, floor)
            horizon = horizon_of(problem, request, elites)
            horizon.grow(elites, rng, runner)
        elif not problem.plain:
            seeds = _seeds(problem, replace(request, tolerance=None), search, rng, runner)
            elites = GeneralPopulation(problem, seeds, floor, request.thorough)
            horizon = replace(horizon_of(problem, request, elites, _LOOKAHEAD), cheap=SMALL)
            search.run(elites, horizon, rng, runner)
        elif problem.degree == 0:
            elites = StepPopulation(problem)
            horizon = horizon_of(problem, request, elites)
            horizon.grow(elites, rng, runner)
        else:
            elites, horizon = _tuned(problem, request, search, rng, runner)
        if elites.losses.min() == np.inf:
            raise _unmet(problem, len(elites.losses) - 1)
        return cls(problem, request, elites, horizon)

    def chosen_knots(self) -> Floats:
        """Return the knots of the size that would be chosen, or of the nearest that was found."""
        losses, size = self.elites.losses, self.request.size
        aim = self.horizon.wanted(losses) if size is None else size
        found = sizes_where(losses < np.inf)
        return self.elites.knots(min(found, key=lambda size: (size > aim, abs(size - aim))))

    def front(self, runner: Runner) -> Front[Spline]:
        """Refit every size accurately, and return the front with no model chosen yet."""
        problem, request, losses = self.problem, self.request, self.elites.losses
        reach = len(losses) - 1 if request.max_size is None else request.max_size
        runner.report("refitting", 1, 1)
        each = runner.map if len(problem.rows) > _THREADED_ROWS else map
        members = list(filter(None, each(self._refit, contenders(losses[: reach + 1]))))
        if not members:
            raise _unmet(problem, reach)
        floor = problem.sites.scatter + self.horizon.floor
        if problem.loss == "max":
            floor = (self.horizon.floor / problem.weight) ** 0.5
        warning = notice(problem, request, self.horizon, losses)
        return Front.of(members, max(reach, request.size or 0), floor, warning)

    def _refit(self, size: int) -> Member[Spline] | None:
        try:
            return refit(self.problem, self.elites.knots(size))
        except UnmetError:  # met to the search's precision, but not to round-off
            return None


def _tuned(
    problem: Problem, request: Request, search: Memetic, rng: np.random.Generator, runner: Runner
) -> tuple[KnotPopulation, Horizon]:
    elites = KnotPopulation(problem)
    horizon = horizon_of(problem, request, elites, _LOOKAHEAD)
    search.run(elites, horizon, rng, runner)
    elites.finish(rng, runner)
    return elites, horizon


def _seeds(
    problem: Problem, request: Request, search: Memetic, rng: np.random.Generator, runner: Runner
) -> KnotPopulation | StepPopulation | None:
    """Return least-squares elites that ignore the constraints, if there is a tuned search."""
    if problem.degree > MAX_TUNED_DEGREE:
        return None
    if problem.degree == 0:
        return step_population(problem)
    free = replace(problem, constraints=FREE, loss="squared")
    if problem.loss == "max":  # its best knots lie elsewhere, so rough seeds do as well
        return KnotPopulation(free)
    return _tuned(free, request, search, rng, runner)[0]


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
