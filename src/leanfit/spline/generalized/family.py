"""A response's distribution, which fits given knots exactly and poses problems for the searches."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy.interpolate import BSpline
from scipy.linalg import cholesky, solve_triangular

from leanfit.core.arrays import Floats
from leanfit.core.front import Member
from leanfit.core.noise.model import Noise
from leanfit.core.scales import LINKS
from leanfit.search.runner import Runner
from leanfit.spline.data.problem import Problem
from leanfit.spline.data.sites import MOST_SITES
from leanfit.spline.fitting import reweighted
from leanfit.spline.generalized.columns import Columns
from leanfit.spline.generalized.design import Design, design_of
from leanfit.spline.model import Spline
from leanfit.spline.reweighting import Weighting
from leanfit.spline.solvers import refit
from leanfit.spline.terms import adjusted

_SITES_PER_PILOT_KNOT = 8
_MOST_POLISHED = 8


class JointFit(NamedTuple):
    """A trend on the rows' scale, the coefficients of the leading columns, and their deviance."""

    curve: BSpline
    effects: Floats
    deviance: float

    @property
    def knots(self) -> Floats:
        """The interior knots."""
        return self.curve.t[self.curve.k + 1 : len(self.curve.c)]


@dataclass(frozen=True)
class ResponseFamily:
    """Measurements under least squares or Huber's loss, and the interface of other responses.

    Attributes
    ----------
    problem : Problem
        The user's rows and settings.
    width : int
        How many of the columns are in use. The rest are harmonics that the rows do not show.
    weighting : Weighting
        What has been found of each row's noise.
    """

    problem: Problem
    columns: Columns
    width: int
    weighting: Weighting

    def design(self, knots: Floats) -> Design:
        """Return the unconstrained design for these knots."""
        return design_of(self.problem, knots, self.table, self.problem.degree)

    def fit(self, design: Design, near: Floats) -> JointFit:
        """Return the best fit, given a linear predictor that is `near` it."""
        y, w = self.problem.rows.y, self.weights
        found = design.least_squares(y, w)
        gradient = design.transposed_times(w * (y - design.times(found)))
        return self.fitted(design, found + design.step(design.gram(w), gradient, found))

    def deviance(self, predictor: Floats) -> float:
        """Return what the fit minimises."""
        return max(float(self.deviances(predictor).sum()), 0.0)

    def deviances(self, predictor: Floats) -> Floats:
        """Return each row's share of the deviance."""
        return self.weights * (self.problem.rows.y - predictor) ** 2

    def worth_polishing(self, chosen: int, asked: int) -> Iterable[int]:
        """Return the sizes whose knots should be moved to the least true deviance."""
        others = min(max(chosen + 2, asked + 1), _MOST_POLISHED) if self.cheap else 0
        return {*range(others), chosen, asked}

    def working(self, predictor: Floats) -> tuple[Floats, Floats]:
        """Return responses and weights whose RSS changes near `predictor` as the deviance does."""
        return self.problem.rows.y, self.problem.rows.w

    def judged(self, fit: JointFit, rng: np.random.Generator, runner: Runner) -> Self:
        """Return the family with the rows' noise judged around a fit."""
        return replace(self, weighting=reweighted(self.posed(fit).original, rng, runner)[0])

    def noise(self, found: Noise, fit: JointFit) -> Noise:
        """Describe the noise, given what was `found` of the working responses."""
        rows, gross = self.problem.rows, self.weighting.gross
        count = len(self.columns.scales)
        shift = self.table[:, :count] @ fit.effects[:count]
        shown = adjusted(self.observed[0], rows.link, self.predictor(fit) - shift, shift)[gross]
        numbers = np.flatnonzero(gross) if rows.numbers is None else rows.numbers[gross]
        return replace(found, relative=rows.link == "log", set_aside_y=shown[np.argsort(numbers)])

    def member(self, fit: JointFit) -> Member[Spline]:
        """Return the user's model, with its errors."""
        rows = self.problem.rows
        y, w = self.observed
        errors = np.abs(y - LINKS[rows.link].inverse(self.predictor(fit)))
        rss = float(w @ errors**2)
        return Member(
            self.model(fit), rss, (rss / w.sum()) ** 0.5, float(errors.max()), fit.deviance
        )

    @cached_property
    def observed(self) -> tuple[Floats, Floats]:
        """What predictions are compared with, and its weights, in the user's units."""
        return self.problem.rows.user_columns

    @cached_property
    def weights(self) -> Floats:
        """The factor on each row's deviance."""
        return replace(self.weighting, original=self.problem).weights

    @property
    def table(self) -> Floats:
        """The columns in use."""
        return self.columns.table[:, : self.width]

    @property
    def dispersion(self) -> float:
        """The least variance that working responses of weight 1 can have."""
        return 0.0

    @property
    def white(self) -> float:
        """The part of that variance which is known to be independent from row to row."""
        return 0.0

    @property
    def chance(self) -> float:
        """A square that a working response of weight 1 may reach by chance."""
        return 0.0

    def distorts(self, before: JointFit, after: JointFit) -> bool:
        """Return whether the problem posed `after` may hide knots that showed `before`."""
        return self.columns.covariates is not None

    @property
    def cheap(self) -> bool:
        """Whether an exact fit costs little beside a search, which works on bins of many rows."""
        return len(self.problem.rows) <= MOST_SITES

    @property
    def curve_only(self) -> str | None:
        """The loss's name, if the working responses' noise is not that of a new reading."""
        return None

    @property
    def scale(self) -> float:
        """What a change in the deviance is multiplied by, to match one in the working RSS."""
        return 1.0

    def fitted(self, design: Design, coefficients: Floats) -> JointFit:
        """Return the fit that has these coefficients."""
        deviance = self.deviance(design.times(coefficients))
        return JointFit(design.curve(coefficients), coefficients[design.splines :], deviance)

    def refitted(self, knots: Floats, near: Floats) -> JointFit:
        """Fit these knots under the problem's constraints."""
        return self.fit(self.design(knots).constrained(self.problem), near)

    def pilot(self) -> JointFit:
        """Return a broken line on even knots, supple enough that covariates take no trend."""
        problem, period = self.problem, self.columns.period / self.problem.rows.unit
        count = min(len(problem.sites) // _SITES_PER_PILOT_KNOT, len(problem.sites) ** (1 / 3) + 1)
        count = min(count, np.ptp(problem.sites.x) / period - 1) if period else count
        knots = np.quantile(problem.sites.x, np.linspace(0, 1, int(count) + 2)[1:-1])
        return self.first_fit(design_of(problem, knots, self.table, 1))

    def first_fit(self, design: Design) -> JointFit:
        """Return a fit from which to start, with no earlier one to go by."""
        return self.fit(design, self.problem.rows.y)

    def offset(self, fit: JointFit) -> Floats:
        """Return what the columns add to each row's linear predictor."""
        return self.columns.table[:, : len(fit.effects)] @ fit.effects

    def predictor(self, fit: JointFit) -> Floats:
        """Return each row's linear predictor."""
        rows = self.problem.rows
        trend = rows.fitted(fit.curve) if fit.curve.k <= 5 else fit.curve(rows.x)
        return trend + self.offset(fit)

    def posed(self, fit: JointFit) -> Weighting:
        """Return the least-squares problem for the trend alone, around a fit."""
        responses, weights = self.working(self.predictor(fit))
        rows = replace(
            self.problem.rows, y=responses - self.offset(fit), w=weights, link="identity"
        )
        known = replace(
            self.problem, dispersion=self.dispersion, chance=self.chance, nuisance=self.width
        )
        return replace(self.weighting, original=known.on(rows))

    def seasoned(self, fit: JointFit) -> Self:
        """Return the family with the number of harmonics that has the least BIC at these knots."""
        widths = self.columns.widths
        if len(widths) == 1:
            return self
        posed = self.posed(fit).original.rows
        responses = posed.y + self.offset(fit) - posed.fitted(fit.curve)
        w = posed.w * self.weights / self.problem.rows.w
        design = design_of(self.problem, fit.knots, self.columns.table, fit.curve.k)
        root = cholesky(design.gram(w), lower=True)
        gains = solve_triangular(root, design.transposed_times(w * responses), lower=True) ** 2
        total = float(w @ responses**2)
        rss = total - np.cumsum(gains)[design.splines + widths - 1]
        variance = max(rss[-1] / max(len(w) - design.width, 1), self.dispersion, 1e-14 * total)
        width = int(widths[np.argmin(rss + variance * np.log(len(w)) * widths)])
        return self if width == self.width else replace(self, width=width)

    def model(self, fit: JointFit) -> Spline:
        """Return a fit as the user's model."""
        return self.columns.added_to(refit.model_of(self.problem, fit.curve), fit.effects)
