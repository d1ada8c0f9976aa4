"""A quantile of the response, by the least pinball loss."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy import special

from leanfit.core.arrays import Floats
from leanfit.core.front import Member
from leanfit.core.losses import pinball
from leanfit.core.noise.model import Noise
from leanfit.core.noise.rounding import UNROUNDED
from leanfit.core.scales import LINKS
from leanfit.search.runner import Runner
from leanfit.spline.generalized.design import Design
from leanfit.spline.generalized.family import JointFit, ResponseFamily
from leanfit.spline.generalized.pinball import least_pinball
from leanfit.spline.model import Spline

_MOST_SQUARE = 33.0  # of a working response: about a first knot's price, and 3% more weight in all


@dataclass(frozen=True)
class Quantile(ResponseFamily):
    """Every row counts, and where the noise is uneven each counts by one over its size.

    Attributes
    ----------
    level : float
        The share of rows that lie below the curve.
    density : float or None
        That of the noise at the quantile, in a row of weight 1. Until it is known, searches go by
        least squares, which sees any feature at once, however far the last curve lay from it.
    """

    level: float
    density: float | None = None

    def fit(self, design: Design, near: Floats) -> JointFit:
        y, w = self.problem.rows.y, self.weights
        start = design.least_squares(near, w)
        return self.fitted(design, least_pinball(design, y, w, self.level, start))

    def first_fit(self, design: Design) -> JointFit:
        """Return least squares, or the median where gross errors could spoil the covariates."""
        fitter = replace(self, level=0.5).fit if self.width else super().fit
        return fitter(design, self.problem.rows.y)

    def deviances(self, predictor: Floats) -> Floats:
        return self.weights * pinball(self.problem.rows.y - predictor, self.level)

    def worth_polishing(self, chosen: int, asked: int) -> Iterable[int]:
        """Only a break's place matters enough: the loss has no gradient to lead a polish far."""
        return {chosen, asked} if self.problem.degree < 2 else ()

    def working(self, predictor: Floats) -> tuple[Floats, Floats]:
        """Return the recentred influence function, weighted by one over its variance.

        A row beyond an extreme quantile has a huge response, which a search would chase. Drawing
        it in and raising its weight alike leaves the gradient as it was.
        """
        rows = self.problem.rows
        if self.density is None:
            return rows.y, rows.w
        errors = (rows.y - predictor) / self._sizes
        signs = np.where(np.abs(errors) * self.density < 1e-4, 0.0, self.level - (errors < 0))
        variance = self.level * (1 - self.level)
        excess = np.maximum(signs**2 / (variance * _MOST_SQUARE), 1.0)
        responses = predictor + signs * self._sizes / (self.density * excess)
        return responses, rows.w * excess * (self.density**2 / variance)

    def judged(self, fit: JointFit, rng: np.random.Generator, runner: Runner) -> Self:
        """Find how the noise's size varies, and later its density by Siddiqui's quotient."""
        if self.weighting.fitted is None:
            found = super().judged(fit, rng, runner).weighting
            return replace(
                self, weighting=replace(found, fitted=self.predictor(fit) - self.offset(fit))
            )
        return self.calibrated(fit)

    def calibrated(self, fit: JointFit) -> Self:
        """Return the family with the density measured around a fit."""
        rows, level = self.problem.rows, self.level
        errors = (rows.y - self.predictor(fit)) / self._sizes
        if len(errors) > 2 * (used := len(fit.curve.c) + self.width):  # these rows are on the curve
            errors = errors[np.argpartition(np.abs(errors), used)[used:]]
        z = special.ndtri(level)  # Bofinger's bandwidth
        half = (4.5 * np.exp(-2 * z**2) / (2 * np.pi * (2 * z**2 + 1)) ** 2 / len(errors)) ** 0.2
        levels = np.clip([level - half, level + half], 0, 1)
        # Where many rows tie at the quantile, the pinball loss still tells the noise's size.
        least = pinball(errors, level).mean() + 1e-12 * np.abs(rows.y / self._sizes).max() or 1e-12
        sparsity = max(np.ptp(np.quantile(errors, levels)) / np.ptp(levels), least)
        whole = replace(self.weighting, gross=np.zeros(len(rows), dtype=bool), damping=None)
        problem = replace(self.problem, rounding=UNROUNDED)
        return replace(self, problem=problem, density=float(1 / sparsity), weighting=whole)

    def noise(self, found: Noise, fit: JointFit) -> Noise:
        errors = self.problem.rows.y - self.predictor(fit)
        return replace(super().noise(found, fit), scale=float(errors.std()))

    def member(self, fit: JointFit) -> Member[Spline]:
        y, w = self.observed
        errors = y - LINKS[self.problem.rows.link].inverse(self.predictor(fit))
        mean = float(np.average(pinball(errors, self.level), weights=w))
        return replace(super().member(fit), extras={"pinball_loss": mean})

    @cached_property
    def weights(self) -> Floats:
        return self.problem.rows.w / self._sizes

    @property
    def dispersion(self) -> float:
        return float(self.density is not None)

    @property
    def chance(self) -> float:
        """That of two neighbours in the thinner tail."""
        return 2 * self.dispersion * min(1 / min(self.level, 1 - self.level), _MOST_SQUARE)

    @property
    def cheap(self) -> bool:
        return False

    @property
    def curve_only(self) -> str:
        return "quantile"

    @property
    def scale(self) -> float:
        """Koenker and Bassett's likelihood-ratio statistic is χ² on this scale."""
        assert self.density is not None
        return 2 * self.density / (self.level * (1 - self.level))

    @cached_property
    def _sizes(self) -> Floats:
        variances = self.weighting.variances
        return np.ones(len(self.problem.rows)) if variances is None else np.sqrt(variances)
