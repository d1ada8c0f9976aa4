"""Everything that a fit can say of its uncertainty, each part sampled when first asked for."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from leanfit.core.arrays import Floats, Ints
from leanfit.core.front import Front
from leanfit.search.runner import Runner
from leanfit.spline.bands import Bands
from leanfit.spline.data import noise
from leanfit.spline.data.problem import MAX_TUNED_DEGREE, Problem
from leanfit.spline.model import Spline
from leanfit.spline.selection import scores
from leanfit.spline.solvers import refit
from leanfit.spline.solvers.constrained.solver import UnmetError
from leanfit.spline.solvers.messages.evaluator import Evaluator
from leanfit.spline.uncertainty.average import Average, as_spline, blended, sample
from leanfit.spline.uncertainty.breaks import draw_splines
from leanfit.spline.uncertainty.sampler import Models

Draws = tuple[list[Floats], list[Floats]]

_PROFILE_PLACES = 257


@dataclass
class Inference:
    """The plausible models around a front. The same seed gives the same answers in any order."""

    problem: Problem
    front: Front[Spline]
    seed: int
    n_jobs: int | None
    progress: bool | None
    _draws: dict[int | None, Draws] = field(default_factory=dict)
    _bands: tuple[Spline, Bands] | None = None

    @cached_property
    def average(self) -> Spline:
        """The average over plausible curves, or the chosen one if no spline stands for it well."""
        if self._matched:
            return self._start
        try:
            member = refit.member(self.problem, as_spline(self._weighted, self._curves))
        except UnmetError:  # knots within a pile of x can be too close for the solver
            return self._start
        # With next to no noise, a corner is sharper than the nodes show.
        blurred = member.loss > 10 * self.front.member(self._start.size).loss
        return self._start if blurred or self._swings(member.model) else member.model

    @property
    def average_failed(self) -> bool:
        """Whether the chosen model stands in for the average, though the data leave doubt."""
        return self.average is self._start and not self._matched

    def bands(self, model: Spline) -> Bands:
        """Return the bands around a model of these data."""
        self._check_spare_rows()
        if self._bands is None or self._bands[0] is not model:
            self._bands = model, self._find_bands(model)
        return self._bands[1]

    def draws(self, size: int | None) -> Draws:
        """Return knots and slopes, on the rows' scale, of splines of one size or of any."""
        self._check_spare_rows()
        if self.problem.degree > MAX_TUNED_DEGREE:
            raise ValueError(
                f"Knots are sampled up to degree {MAX_TUNED_DEGREE}, not {self.problem.degree}. "
                "Lower the degree."
            )
        if size not in self._draws:
            problem, start = self._weighted, self._start if size is None else self.front[size]
            models = Models.splines(
                problem, Evaluator.of(problem), self.problem.knots_of(start), size is None
            )
            with Runner(self.n_jobs, self.progress) as runner:
                rng = np.random.default_rng([self.seed, 0 if size is None else size + 1])
                self._draws[size] = draw_splines(problem, models, rng, runner)
        return self._draws[size]

    @cached_property
    def _start(self) -> Spline:
        """The model that "auto" chooses, whatever the user chose."""
        if self.problem.loss == "max":
            raise ValueError('Intervals assume noise, and loss="max" assumes none. Drop that loss.')
        return self.front.members[scores.automatic(self.problem, self.front).argmin()].model

    @property
    def _matched(self) -> bool:
        return self.front.member(self._start.size).loss <= self.problem.floor

    @cached_property
    def _profile(self) -> tuple[Floats, Floats]:
        """Places, and the noise's variance there as a multiple of its mean."""
        rows = self.problem.rows
        residuals = rows.y - rows.fitted(self.problem.curve_of(self._start))
        ratios = noise.profile(rows.w * residuals**2)
        kept = np.linspace(0, len(rows) - 1, _PROFILE_PLACES).astype(np.int64)
        kept = kept[np.unique(rows.x[kept], return_index=True)[1]]
        return rows.x[kept], np.ones(len(kept)) if self._matched else ratios[kept].clip(1e-4)

    @cached_property
    def _weighted(self) -> Problem:
        """The problem that the chains see: a tuned degree, with each row weighted by its noise."""
        problem, rows = self.problem, self.problem.rows
        if problem.degree > MAX_TUNED_DEGREE:
            problem = replace(problem, degree=3, fixed=np.unique(problem.fixed))
        if (self._profile[1] == 1).all():
            return problem
        return problem.on(replace(rows, w=rows.w / np.interp(rows.x, *self._profile)))

    @cached_property
    def _curves(self) -> Average:
        problem, knots = self._weighted, self.problem.knots_of(self._start)
        if problem.degree != self.problem.degree:
            size = min(2 * (len(knots) + self.problem.degree), len(problem.sites) // 3)
            knots = scores.even_knots(problem, max(size, len(problem.fixed)))
        models = Models.curves(problem, Evaluator.of(problem), knots)
        with Runner(self.n_jobs, self.progress) as runner:
            curves = sample(problem, models, np.random.default_rng(self.seed), runner)
        return blended(problem, curves)

    def _swings(self, model: Spline) -> bool:
        """Return whether a model strays a whole range of y further than the chosen one does."""
        places = np.append(self._curves.x[1:-1] * self.problem.rows.unit, model.breaks)
        middle = self.problem.calm_range[0]
        ours, theirs = (np.abs(each.at(places) - middle).max() for each in (model, self._start))
        return not ours <= theirs + np.ptp(self.problem.sites.y)

    def _check_spare_rows(self) -> None:
        coefficients = self.problem.degree + 1 + len(self.problem.fixed)
        if len(self.problem.rows) <= coefficients:
            raise ValueError(
                f"Intervals need more rows than the {coefficients} that the smallest model passes "
                "through, or the noise is unknown. Lower the degree or add rows."
            )

    def _find_bands(self, model: Spline) -> Bands:
        rows, curves = self.problem.rows, self._curves
        places = curves.x * rows.unit
        centre = curves.mean
        if self._matched or self.problem.constraints.on_curve:
            centre = replace(self.average, extrapolate="linear").at(places)
        if not self._matched:  # where the rows plainly defy the constraints, reach towards them
            centre = centre.clip(curves.mean - 3 * curves.error, curves.mean + 3 * curves.error)
        mode = "linear" if model.extrapolate in ("nan", "error") else model.extrapolate
        bias = replace(model, extrapolate=mode).at(places) - centre
        weight = (self.problem.observed or rows).w.mean()
        spread = np.sqrt(curves.noise / weight * np.interp(curves.x, *self._profile))
        freedom = max(len(rows) - 2 * self._start.size - self.problem.degree - 1, 2)
        tables = np.stack([curves.error, bias, spread])
        kept = _corners(
            places, tables, 0.05 * np.hypot(curves.error, np.stack([bias, bias, spread]))
        )
        error, bias, spread = tables[:, kept]
        return Bands(
            places[kept], error, bias, spread, float(weight), float(freedom), self._tails()
        )

    def _tails(self) -> float:
        rows, curves = self._weighted.rows, self._curves
        some = slice(None, None, 1 + len(rows) // 100_000)
        errors = rows.y[some] - np.interp(rows.x[some], curves.x, curves.mean)
        return noise.tails(errors * np.sqrt(rows.w[some]))


def _corners(x: Floats, tables: Floats, slack: Floats) -> Ints:
    """Return the few entries between which linear interpolation keeps tables within `slack`."""
    kept = np.array([0, 1, len(x) - 2, len(x) - 1])
    while True:
        rough = np.stack([np.interp(x, x[kept], table[kept]) for table in tables])
        faulty = np.logical_or.reduceat((np.abs(rough - tables) > slack).any(axis=0), kept[:-1])
        if not len(added := np.setdiff1d((kept[:-1] + kept[1:])[faulty] // 2, kept)):
            return kept
        kept = np.union1d(kept, added)
