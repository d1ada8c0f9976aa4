"""What a fit with a family can say of its uncertainty: the working problem's, and the columns'."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.interpolate import BSpline
from scipy.linalg import cho_factor, cho_solve, pinvh

from leanfit.core.arrays import Floats
from leanfit.core.front import Front
from leanfit.core.noise.model import Noise
from leanfit.spline.bands import Adjustment, Bands
from leanfit.spline.generalized.fitting import JointFits
from leanfit.spline.generalized.posterior import Draws, Regression, joint_draws
from leanfit.spline.model import Spline
from leanfit.spline.uncertainty.inference import Inference


@dataclass
class Posterior:
    """The plausible models of a least-squares fit, with coefficients drawn jointly."""

    inference: Inference
    _draws: dict[int, Draws] = field(default_factory=dict, init=False)

    @property
    def noise(self) -> Noise:
        """What the rows show of their noise."""
        return self.inference.noise

    @property
    def average(self) -> Spline:
        """The average over plausible curves."""
        return self.inference.average

    def bands(self, model: Spline) -> Bands:
        """Return the bands around a model of these data."""
        return self.inference.bands(model)

    def knots(self, size: int) -> Floats:
        """Return draws of this many knots, on the rows' scale."""
        return np.array(self.inference.draws(size)[0])

    def slopes(self, size: int) -> Floats:
        """Return draws of a broken line's slopes, on the rows' scale; NaN within a jump."""
        return np.array(self.inference.draws(size)[1])

    def draws(self, size: int) -> Draws:
        """Return whole models of this size."""
        if size not in self._draws:
            problem = self.inference.problem
            knots = self.inference.draws(size)[0] if size > len(problem.fixed) else [problem.fixed]
            rng = np.random.default_rng([self.inference.seed, size, 1])
            self._draws[size] = joint_draws(self._regression(size), knots, self._held, rng)
        return self._draws[size]

    @property
    def _held(self) -> Floats:
        return np.empty(0)

    @property
    def _inflation(self) -> float:
        return (
            np.count_nonzero(~self.inference.weighting.gross)
            / self.inference.noise.independent_rows
        )

    def _regression(self, size: int) -> Regression:
        problem, loss = self.inference.problem, self.inference.front.member(size).loss
        used = problem.least_parameters + 2 * (size - len(problem.fixed)) / (
            1 + (not problem.degree)
        )
        rows, inflation = len(problem.rows), self._inflation
        variance = max(loss / max(rows - used, 1), problem.dispersion, 1e-300)
        known = variance == problem.dispersion
        freedom = 1e6 if known else max((rows - used) / inflation, 2.0)
        columns = np.empty((len(problem.points[0]), 0))
        ends = problem.sites.x[[0, -1]]
        return Regression(
            problem.points, columns, ends, problem.degree, variance * inflation, freedom
        )


@dataclass
class FamilyPosterior(Posterior):
    """`inference` is that of the archive's working problem, which holds the columns' effects."""

    archive: JointFits

    @classmethod
    def of(
        cls,
        archive: JointFits,
        front: Front[Any],
        seed: int,
        n_jobs: int | None,
        progress: bool | None,
    ) -> Self:
        """Prepare the working problem's front, which has the same sizes as the user's."""
        members = tuple(archive.working_member(archive.fits[size]) for size in front.sizes)
        working, summary = Front(members, front.reach), archive.summary(front.sizes)
        settings = seed, n_jobs, progress, summary, archive.family.white
        return cls(Inference(archive.weighting, working, *settings), archive)

    @cached_property
    def noise(self) -> Noise:
        return self.archive.family.noise(self.inference.noise, self.archive.guide)

    @cached_property
    def average(self) -> Spline:
        curve = self.inference.problem.curve_of(self.inference.average)
        return self.archive.family.model(self.archive.guide._replace(curve=curve))

    def bands(self, model: Spline) -> Bands:
        bands = self.inference.bands(replace(model.trend, link="identity"))
        family = self.archive.family
        adjustment = self._adjustment if family.width else None
        return replace(bands, adjustment=adjustment, curve_only=family.curve_only)

    def knots(self, size: int) -> Floats:
        return self.draws(size).breaks[:, 1:-1]

    def slopes(self, size: int) -> Floats:
        breaks, coefficients, _ = self.draws(size)
        widths = np.diff(breaks)
        return np.diff(coefficients) / np.where(widths > 0, widths, np.nan)

    def effects(self, size: int) -> Floats:
        """Return draws of the covariates' effects, in the user's units."""
        scales, drawn = self.archive.family.columns.scales, self.draws(size).effects
        centre, spread = (
            np.median(drawn, axis=0),
            np.sqrt(np.diag(self._sandwich[1]) / np.diag(self._sandwich[2])),
        )
        return (centre + (drawn - centre) * spread)[:, : len(scales)] / scales

    @property
    def _held(self) -> Floats:
        return self.archive.guide.effects

    def _regression(self, size: int) -> Regression:
        family, weighting = self.archive.family, self.archive.weighting
        rows = weighting.original.rows
        return (
            super()
            ._regression(size)
            ._replace(
                points=(rows.x, rows.y, weighting.weights),
                columns=family.table,
                deviance=lambda predictor: family.scale * family.deviance(predictor),
            )
        )

    @cached_property
    def _sandwich(self) -> tuple[Floats, Floats, Floats]:
        """The columns' spline fits, and the effects' covariance with and without regard to lag.

        Correlated noise hides a slow covariate's effect as it does the trend's, but not that of one
        which changes from row to row.
        """
        regression = self._regression(len(self.archive.guide.knots))
        design, w = regression.design(self.archive.guide.knots), regression.points[2]
        gram, splines = design.gram(w), design.splines
        shares = cho_solve(cho_factor(gram[:splines, :splines]), gram[:splines, splines:])
        inverse = pinvh(gram[splines:, splines:] - gram[splines:, :splines] @ shares)
        flat = regression.variance * inverse
        if not (rho := self.inference.noise.correlation) or self.inference.problem.rows.has_ties:
            return shares, flat, flat
        from scipy.signal import lfilter

        influence = np.vstack([-shares, np.eye(len(inverse))]) @ inverse
        influence = np.array(
            [design.times(np.ascontiguousarray(each)) for each in influence.T]
        ) * np.sqrt(w)
        lagged = lfilter([0, rho], [1, -rho], influence) @ influence.T
        sandwich = (inverse + lagged + lagged.T) * regression.variance / self._inflation
        return shares, sandwich, flat

    @cached_property
    def _adjustment(self) -> Adjustment:
        family, guide = self.archive.family, self.archive.guide
        shares, covariance, _ = self._sandwich
        places = np.union1d(np.linspace(guide.curve.t[0], guide.curve.t[-1], 32), guide.knots)
        smooth = BSpline(guide.curve.t, shares, guide.curve.k)(places)
        loadings = family.columns.loadings(family.width)
        return Adjustment(
            places * family.problem.rows.unit,
            smooth @ np.linalg.pinv(loadings),
            loadings @ covariance @ loadings.T,
        )
