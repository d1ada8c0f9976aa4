"""Run the search that suits a problem, and turn the knots that it finds into a front."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any, cast

import numpy as np
from scipy.interpolate import BSpline

from leanfit.core.arrays import Floats
from leanfit.core.front import Front
from leanfit.search.gas import GAS
from leanfit.search.memetic import Population
from leanfit.search.runner import Result, Runner
from leanfit.spline.data.problem import MAX_TUNED_DEGREE, Problem
from leanfit.spline.model import Spline
from leanfit.spline.request import Request
from leanfit.spline.search.general.population import SMALL, GeneralPopulation
from leanfit.spline.search.general.seeds import near_relaxed, step_population
from leanfit.spline.search.published import PublishedPopulation
from leanfit.spline.search.steps import StepPopulation
from leanfit.spline.search.tuned.population import KnotPopulation
from leanfit.spline.selection import scores
from leanfit.spline.selection.stopping import (
    SizeChooser,
    contenders,
    notice,
    search_floor,
    stopping_rule,
)
from leanfit.spline.solvers.constrained.solver import UnmetError
from leanfit.spline.solvers.refit import best_curve, member

_THREADED_ROWS = 2000  # with fewer, a refit is mostly Python
_CHEAP = 64  # among more knots than this, one more or less changes little

Elites = PublishedPopulation | StepPopulation | KnotPopulation | GeneralPopulation


class KnotSearch:
    """The best knots of each size: rough at first, and the best known once finished.

    `seeds` is a search of the relaxed problem, if one has been begun.
    """

    def __init__(
        self,
        problem: Problem,
        request: Request,
        rng: np.random.Generator,
        runner: Runner,
        seeds: "KnotSearch | None" = None,
    ) -> None:
        self.problem, self.request, self._rng, self._runner = problem, request, rng, runner
        self.elites = self._population(seeds)
        self._chooser = SizeChooser(problem, request, self.elites)
        self.stopping = stopping_rule(problem, request, self._chooser)
        cheap = SMALL if isinstance(self.elites, GeneralPopulation) else _CHEAP
        self.stopping = replace(self.stopping, cheap=cheap)
        self.stopping.grow(self.elites, rng, runner)

    def finish(self, size: int | None = None) -> "KnotSearch":
        """Breed until the front settles, then go on to `size` if the front ends before it."""
        self._breed()
        if size is not None and size >= len(self.elites.losses):
            most = min(size + 2, self.problem.most_knots)
            self.stopping = replace(self.stopping, least=most, most=most, thorough=size)
            self.stopping.grow(self.elites, self._rng, self._runner)
            self._breed()
        return self

    def leader(self) -> tuple[Floats, bool] | None:
        """Return the best knots, and whether their residuals are correlated.

        There is none where those are not noise: the fit is exact, or a cap stopped the front.
        """
        losses = self.elites.losses
        summary = self._chooser.summary(losses)
        terms = scores.Terms.of(self.problem, summary)
        best = terms.scores()[0].argmin()
        size = int(summary.sizes[best])
        if self.stopping.needed(losses) > self.stopping.most < self.problem.most_knots:
            return None
        return self.elites.knots(size), terms.correlation[best] > 0

    @property
    def reach(self) -> int:
        """The largest size that belongs in the front."""
        most = self.request.max_size
        return len(self.elites.losses) - 1 if most is None else most

    @property
    def notice(self) -> str | None:
        """What to tell the user if a cap, not the data, ended the front."""
        return notice(self.problem, self.request, self.stopping, self.elites.losses)

    def curves(self) -> dict[int, BSpline]:
        """Refit every size accurately."""
        self._runner.report("refitting", 1, 1)
        sizes = contenders(self.elites.losses[: self.reach + 1])
        found = zip(sizes, self._each(self._refit, sizes), strict=True)
        if not (curves := {size: curve for size, curve in found if curve is not None}):
            raise unmet(self.problem, self.reach)
        return curves

    def front(self, size: int | None = None) -> Front[Spline]:
        """Return the front, with no model chosen yet."""
        problem, reach = self.problem, self.reach
        members = self._each(partial(member, problem), self.curves().values())
        floor = problem.sites.scatter + self.stopping.floor
        if problem.loss.minimax:
            floor = (self.stopping.floor / problem.weight) ** 0.5
        warning = self.notice if size is None else None
        return Front.of(members, max(reach, size or 0), floor, warning)

    def _population(self, seeds: "KnotSearch | None") -> Elites:
        problem, request = self.problem, self.request
        floor = search_floor(problem, request)
        if isinstance(request.search, GAS):
            return PublishedPopulation(problem, request.search, self._runner, floor)
        if not problem.plain:
            return GeneralPopulation(problem, self._seeds(seeds), floor, request.thorough)
        return KnotPopulation(problem) if problem.degree else StepPopulation(problem)

    def _seeds(self, begun: "KnotSearch | None") -> KnotPopulation | StepPopulation | None:
        """Return least-squares elites that ignore the constraints, if there is a tuned search."""
        problem = self.problem
        if problem.degree > MAX_TUNED_DEGREE:
            return None
        if problem.degree == 0:
            return step_population(problem)
        if not near_relaxed(problem):  # so rough seeds do as well
            rough = begun and begun.elites
            return rough if isinstance(rough, KnotPopulation) else KnotPopulation(problem.relaxed)
        request = replace(self.request, tolerance=None)
        elites = (
            (begun or KnotSearch(problem.relaxed, request, self._rng, self._runner)).finish().elites
        )
        assert isinstance(elites, KnotPopulation)
        return elites

    def _breed(self) -> None:
        elites, search = self.elites, self.request.search
        if not isinstance(search, GAS) and isinstance(elites, KnotPopulation | GeneralPopulation):
            search.run(cast(Population[Any], elites), self.stopping, self._rng, self._runner)
        if isinstance(elites, KnotPopulation):
            elites.finish(self._rng, self._runner)

    def _each(self, task: Callable[[Any], Result], items: Iterable[Any]) -> list[Result]:
        many = len(self.problem.rows) > _THREADED_ROWS
        return self._runner.map(task, items) if many else list(map(task, items))

    def _refit(self, size: int) -> BSpline | None:
        try:
            return best_curve(self.problem, self.elites.knots(size))
        except UnmetError:  # met to the search's precision, but not to round-off
            return None


def unmet(problem: Problem, reach: int) -> ValueError:
    """Return the error for a search that found no spline."""
    if problem.plain:  # only GAS, which may skip the small sizes, can come back empty-handed
        return ValueError(
            f"Every spline of {reach} knots that was tried oscillates between the rows. "
            "Lower min_size."
        )
    return ValueError(
        f"No spline of degree {problem.degree} with up to {reach} knots was found that meets "
        "through and the other constraints together. Allow more knots, lower the degree, or "
        "drop a constraint."
    )
