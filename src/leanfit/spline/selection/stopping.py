"""How far a front of splines should grow, and what to say if a cap stops it."""

import functools
from dataclasses import replace
from typing import Protocol

import numpy as np

from leanfit.core.arrays import Bools, Floats
from leanfit.core.noise.scale import MAD, PLAINLY, median, pseudo_residuals
from leanfit.core.settings import cap_notice
from leanfit.search.gas import GAS
from leanfit.search.memetic import Memetic, StoppingRule
from leanfit.spline import bsplines
from leanfit.spline.data.problem import Problem
from leanfit.spline.request import DEFAULT_CAP, Request
from leanfit.spline.selection import scores
from leanfit.spline.selection.likelihood import Summary
from leanfit.spline.selection.tolerance import least_error
from leanfit.spline.solvers.constrained.solver import UnmetError
from leanfit.spline.solvers.refit import refit

_LOOKAHEAD = 2  # sizes searched past max_size, since the largest gain from larger neighbours


class KnotsBySize(Protocol):
    """The best knots found so far, by size."""

    @property
    def losses(self) -> Floats: ...

    def knots(self, size: int) -> Floats: ...


class SizeChooser:
    """Says which size would be chosen from a search's elites as they stand."""

    def __init__(self, problem: Problem, request: Request, elites: KnotsBySize) -> None:
        self._problem, self._request, self._elites = problem, request, elites
        self._known: dict[int, tuple[float, Floats]] = {}
        self._hopeful = isinstance(request.search, Memetic) and request.max_size is None
        self._last = np.empty(0), 0
        self._within = functools.cache(self._is_within)

    def wanted(self, losses: Floats) -> int:
        """Return the size that would be chosen, or a larger one that promises to be."""
        problem = self._problem
        if losses.min() == np.inf:  # want enough knots for every pin
            pins = len(problem.constraints.pins)
            return min(len(losses), len(problem.fixed) + (problem.degree + 1) * pins)
        if self._request.tolerance is not None:
            return self._by_tolerance(losses, self._request.tolerance)
        before, answer = self._last
        ratio = 1 + PLAINLY / len(problem.rows)  # the choice stands until a size plainly gains
        if len(before) != len(losses) or (before > ratio * losses).any():
            answer = self._by_score(losses)
            self._last = losses.copy(), answer
        return answer

    def _by_score(self, losses: Floats) -> int:
        problem, summary = self._problem, self.summary(losses)
        terms = scores.Terms.of(problem, summary)
        found, lacking = terms.scores()
        shaped = problem.constraints.sign(1) or problem.constraints.sign(2)  # it hides no cycle
        lacking = lacking and not shaped and len(losses) < problem.even_fits[0][-1]
        if terms.correlation[found.argmin()]:  # it may stand in for peaks that need more knots
            lacking |= self._white_deviance + found[-1] - terms.deviance[-1] < found.min()
        if lacking and self._hopeful:
            return len(losses)
        if self._request.criterion != "auto" or isinstance(self._request.search, GAS):
            found = self._request.scores(problem, summary)
        return int(summary.sizes[found.argmin()])

    def summary(self, losses: Floats) -> Summary:
        """Summarise the elites. One is looked at again only once it has gained a knot's worth."""
        problem, sizes = self._problem, contenders(losses)
        ratio = 1 + 5 / len(problem.sites)
        stale = [k for k in sizes if self._known.get(k, (np.inf,))[0] > ratio * losses[k]]
        if stale:
            found = problem.statistics(list(map(self._elites.knots, stale)))
            self._known |= {k: (losses[k], row) for k, row in zip(stale, found, strict=True)}
        statistics = np.array([self._known[size][1] for size in sizes])
        # A few rows decide the worst error, so a minimax fit is scored by its knots' RSS.
        rss = statistics[:, bsplines.RSS] if problem.loss.minimax else losses[sizes]
        return Summary(np.array(sizes), rss + problem.sites.scatter, statistics)

    @functools.cached_property
    def _white_deviance(self) -> float:
        """The deviance that enough knots would reach, if the noise were independent.

        Sites four apart show the variance of such noise, and no less than the innovations of
        AR(1) noise.
        """
        sites, rows = self._problem.sites, len(self._problem.rows)
        variance = median(pseudo_residuals(sites.x, sites.y, sites.w, 4) ** 2) / MAD**2
        least = self._problem.dispersion
        variance = (max(variance, least) * len(sites) + sites.scatter) / rows + 1e-300
        return rows * (np.log(max(variance, least)) + variance / max(variance, least) - 1)

    def _by_tolerance(self, losses: Floats, tolerance: float) -> int:
        ceiling = 1.001 * tolerance**2 * self._problem.weight
        for size in sizes_where(
            losses < (ceiling if self._problem.rows.link == "identity" else np.inf)
        ):
            if self._within(size, losses[size], tolerance):
                return size
        if self._problem.plain:
            return int(losses.argmin())
        return min(2 * int(np.argmax(losses <= 1.002 * losses.min())) + 10, len(losses) - 1)

    def _is_within(self, size: int, _loss: float, tolerance: float) -> bool:
        """The loss tells a size's elites apart, for the cache."""
        problem, knots = self._problem, self._elites.knots(size)
        if problem.plain and problem.rows.user_errors(problem.solve(knots)[0])[2] > tolerance:
            return False  # which is quickly seen, and holding the curve down would hardly mend
        try:
            return refit(problem, knots).max_error <= tolerance
        except UnmetError:
            return False


def stopping_rule(problem: Problem, request: Request, chooser: SizeChooser) -> StoppingRule:
    """Return the sizes that a search must cover."""
    least, most = len(problem.fixed), max(DEFAULT_CAP, len(problem.fixed))
    if isinstance(request.search, GAS):
        least = max(least, request.search.min_size)
    thorough, most = least, max(least, most)
    if request.max_size is not None:
        thorough = request.max_size
        least = most = thorough + _LOOKAHEAD * (isinstance(request.search, Memetic))
    least, most = min(least, problem.most_knots), min(most, problem.most_knots)
    floor, margin = search_floor(problem, request) * (1 + 1e-9), max(problem.degree + 2, 4)
    return StoppingRule(least, most, chooser.wanted, floor, margin, thorough)


def search_floor(problem: Problem, request: Request) -> float:
    """Return the search's loss at which no larger model can do better."""
    if problem.plain:
        return problem.floor
    weight, floor = problem.weight, problem.floor
    if request.tolerance is not None and problem.rows.link == "identity":
        floor = min(floor, weight * (request.tolerance / 10) ** 2)
    if problem.loss.minimax:
        floor = max(floor, weight * (least_error(problem)[0] * (1 + 1e-4)) ** 2)
    return float(floor)


def sizes_where(marked: Bools) -> list[int]:
    """Return the marked sizes."""
    return np.flatnonzero(marked).tolist()


def contenders(losses: Floats) -> list[int]:
    """Return the sizes that have an elite, less those that a smaller one plainly beats."""
    return sizes_where((losses < np.inf) & (losses <= 1.01 * np.minimum.accumulate(losses)))


def notice(
    problem: Problem, request: Request, stopping: StoppingRule, losses: Floats
) -> str | None:
    """Say so if a cap, not the data, ended the front."""
    cap = stopping.most if request.max_size is None else request.max_size
    if cap >= problem.most_knots:
        return None
    unbounded = replace(
        stopping, least=0, margin=stopping.margin if request.max_size is None else 1
    )
    if unbounded.needed(losses) <= cap or stopping.wanted(losses) < 0.8 * cap:
        return None
    return cap_notice(cap, "knots")
