"""From a family to its front: search working problems, and fit the knots found exactly."""

import contextlib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from leanfit.core.arrays import Floats
from leanfit.core.front import Front, M, Member
from leanfit.search.runner import Runner
from leanfit.spline import bsplines
from leanfit.spline.generalized.family import JointFit, ResponseFamily
from leanfit.spline.generalized.polish import calmed, polished
from leanfit.spline.model import Spline
from leanfit.spline.request import Request
from leanfit.spline.reweighting import Weighting
from leanfit.spline.searching import KnotSearch, unmet
from leanfit.spline.selection import scores
from leanfit.spline.selection.likelihood import Summary
from leanfit.spline.selection.stopping import contenders
from leanfit.spline.solvers import refit
from leanfit.spline.solvers.constrained.solver import UnmetError

_ROUNDS = 3
_NEAR = 20.0  # curves that differ by this many variances, about a knot's price, lead to one search
_ENOUGH = 0.02  # a polish that gains this many variances leaves about a hundredth of it


@dataclass(frozen=True)
class JointFits:
    """The best fit of each size, measured against the working problem around one, the `guide`."""

    family: ResponseFamily
    guide: JointFit
    fits: dict[int, JointFit]

    @cached_property
    def weighting(self) -> Weighting:
        """The working problem."""
        return self.family.posed(self.guide)

    @cached_property
    def rss(self) -> float:
        """The guide's RSS in the working problem."""
        return self.weighting.problem.rows.errors(self.guide.curve)[0]

    @property
    def variance(self) -> float:
        """That of a working response of weight 1."""
        return max(self.rss / len(self.weighting.problem.rows), self.family.dispersion)

    def loss(self, deviance: float) -> float:
        """Return the working RSS that stands for a true deviance."""
        return max(self.rss + self.family.scale * (deviance - self.guide.deviance), 0.0)

    def best(self) -> JointFit:
        """Return the fit that "auto" chooses."""
        summary = self.summary(sorted(self.fits))
        return self.fits[summary.sizes[scores.automatic(self.weighting.problem, summary).argmin()]]

    def summary(self, sizes: Iterable[int]) -> Summary:
        """Summarise these sizes. Each leaves residuals of its own effects, not the guide's."""
        fits, weighting = [self.fits[size] for size in sizes], self.weighting
        losses = np.array([self.loss(fit.deviance) for fit in fits])
        summary = Summary.of(weighting.problem, [fit.knots for fit in fits], losses)
        rows, offset = weighting.original.rows, self.family.offset
        for fit, row in zip(fits, summary.statistics, strict=True) if self.family.width else ():
            own = replace(rows, y=rows.y + offset(self.guide) - offset(fit))
            problem = replace(weighting, original=weighting.original.on(own)).problem
            row[:] = problem.statistics([fit.knots])[0]
        # Far from the guide, working residuals overstate the loss, and their smoothness is not its.
        far = summary.statistics[:, bsplines.RSS] > 1.2 * losses
        summary.statistics[far, bsplines.LAGGED] = 0.0
        return summary

    def near(self, fit: JointFit) -> bool:
        """Return whether a fit would pose much the same problem as the guide."""
        apart = self.family.predictor(fit) - self.family.predictor(self.guide)
        return bool(self.weighting.weights @ apart**2 <= _NEAR * self.variance)

    def offered(self, candidates: Iterable[Floats]) -> Self:
        """Fit each set of knots, and keep it if it is the best of its size."""
        near = self.family.predictor(self.guide)
        for knots in candidates:
            known = self.fits.get(len(knots))
            if known is None or not np.array_equal(known.knots, knots):
                with contextlib.suppress(UnmetError):
                    self.keep(self.family.refitted(knots, near))
        return self

    def keep(self, fit: JointFit) -> None:
        """Keep a fit if it is the best of its size, once it has been held within the corridor."""
        known = self.fits.get(len(fit.knots))
        if known is None or fit.deviance < known.deviance:
            fit = (
                calmed(self.family, fit)
                if self.weighting.problem.oscillation(fit.curve)[0]
                else fit
            )
        if known is None or fit.deviance < known.deviance:
            self.fits[len(fit.knots)] = fit

    def polish(self, asked: int, rng: np.random.Generator) -> None:
        """Move the knots of the sizes that may be chosen, or that were `asked` for."""
        family, enough = self.family, _ENOUGH * self.variance / self.family.scale
        for size in sorted(family.worth_polishing(len(self.best().knots), asked)):
            if size in self.fits and size > len(family.problem.fixed):
                self.keep(polished(family, self.fits[size], enough, rng))

    def working_member(self, fit: JointFit) -> Member[Spline]:
        """Return a fit's trend as a member of the working problem's front."""
        return Member(
            refit.model_of(self.weighting.problem, fit.curve), 0, 0, 0, self.loss(fit.deviance)
        )


class Survey(NamedTuple):
    """A rough search around the pilot, which is the same for every quantile.

    `knots` has a set for each size, and `leader` is the likeliest of them, if there are any.
    """

    family: ResponseFamily
    pilot: JointFit
    knots: list[Floats]
    leader: list[Floats]

    @classmethod
    def of(
        cls, family: ResponseFamily, request: Request, rng: np.random.Generator, runner: Runner
    ) -> Self:
        """Judge the season and the noise around the pilot, and search there."""
        pilot = family.pilot()
        family = family.seasoned(pilot).judged(pilot, rng, runner)
        search = KnotSearch(family.posed(pilot).problem, request, rng, runner)
        if not (found := _knots(search)):
            return cls(family, pilot, [], [])
        leader = min([(search.leader() or found[-1:])[0].copy(), found[-1]], key=len)
        return cls(family, pilot, found, [leader])

    def archive(self) -> tuple[JointFits, JointFit]:
        """Return the exact fits that are worth having so far, and the likeliest."""
        archive = JointFits(self.family, self.pilot, {}).offered(self.leader)
        guide = next(iter(archive.fits.values()), self.pilot)
        worthwhile = self.family.cheap or self.family.distorts(self.pilot, guide)
        return archive.offered(self.knots if worthwhile else []), guide


def climb(
    survey: Survey,
    request: Request,
    size: int | None,
    rng: np.random.Generator,
    runner: Runner,
) -> tuple[JointFits, KnotSearch]:
    """Return exact fits of every size, around the one that "auto" chooses, and the last search."""
    archive, guide = survey.archive()
    for _ in range(_ROUNDS):
        archive = _rejudged(archive, guide, rng, runner)
        search = KnotSearch(archive.weighting.problem, request, rng, runner).finish(size)
        if not archive.offered(_knots(search)).fits:
            raise unmet(search.problem, search.reach)
        archive.polish(size or request.max_size or 0, rng)
        if archive.near(guide := archive.best()):
            break
    if archive.family.cheap and (most := request.max_size or 0) > len(guide.knots):
        _search_around(archive, most, request, rng, runner)
    return replace(archive, guide=guide), search


def _search_around(
    archive: JointFits, size: int, request: Request, rng: np.random.Generator, runner: Runner
) -> None:
    """Improve one size in its own working problem. The guide's ranks its knots only roughly."""
    if size in archive.fits:
        search = KnotSearch(archive.family.posed(archive.fits[size]).problem, request, rng, runner)
        archive.offered(knots for knots in _knots(search.finish()) if len(knots) == size)
        archive.polish(size, rng)


def front_of(
    members: Iterable[Member[M]], archive: JointFits, search: KnotSearch, size: int | None
) -> Front[M]:
    """Return the front of these members, as far as the search was asked to reach."""
    reach = max(search.reach, size or 0, *archive.fits)
    floor = search.problem.floor / archive.family.scale
    return Front.of(members, reach, floor, search.notice if size is None else None)


def _knots(search: KnotSearch) -> list[Floats]:
    sizes = contenders(search.elites.losses[: search.reach + 1])
    return [search.elites.knots(size).copy() for size in sizes]


def _rejudged(
    archive: JointFits, guide: JointFit, rng: np.random.Generator, runner: Runner
) -> JointFits:
    """Judge the season and the noise around a new guide, and refit if that changes anything."""
    before = archive.family
    family = before.seasoned(guide).judged(guide, rng, runner)
    if family.width == before.width and np.array_equal(family.weights, before.weights):
        return JointFits(family, guide, archive.fits)
    guide = guide._replace(deviance=family.deviance(family.predictor(guide)))
    refitted = JointFits(family, guide, {}).offered(fit.knots for fit in archive.fits.values())
    return replace(refitted, guide=refitted.fits.get(len(guide.knots), guide))
