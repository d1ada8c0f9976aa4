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
from leanfit.spline.model import Spline
from leanfit.spline.solvers.constrained.solver import UnmetError

_ITERATIONS = 60
_GAP = 1e-6  # the share of the loss that may be left to gain
_INSIDE = 0.9995  # how much of the way to the boundary a step goes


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
        """Return the recentred influence function, weighted by one over its variance."""
        rows = self.problem.rows
        if self.density is None:
            return rows.y, rows.w
        errors = (rows.y - predictor) / self._sizes
        signs = np.where(np.abs(errors) * self.density < 1e-4, 0.0, self.level - (errors < 0))
        responses = predictor + signs * self._sizes / self.density
        return responses, rows.w * self.density**2 / (self.level * (1 - self.level))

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


def least_pinball(design: Design, y: Floats, w: Floats, level: float, start: Floats) -> Floats:
    """Return the coefficients of least pinball loss, from some that meet the conditions.

    This is Mehrotra's interior-point method, as in Portnoy and Koenker (1997). Each residual is
    split into its `parts` above and below the curve, and `slacks` are the dual variable's distances
    from its two bounds. Every step is a weighted least-squares fit.
    """
    found, errors = start, y - design.times(start)
    if not (unit := float(w @ pinball(errors, level) / w.sum())) > 1e-14 * np.abs(y).max():
        return found
    parts = np.maximum([errors, -errors], 0) + unit
    slacks = np.outer([level, 1 - level], w)
    floor = 1e-7 * unit * w.sum()
    for _ in range(_ITERATIONS):
        gap = float(np.vdot(parts, slacks))
        share = gap / max(w @ (level * parts[0] + (1 - level) * parts[1]), floor)
        if not share > _GAP:
            break
        try:
            step, parts, slacks = _newton(design, found, parts, slacks, level * w - slacks[0], gap)
        except UnmetError:
            if share > _GAP**0.5:
                raise
            break  # round-off has ended the path close to its goal, at a point that is allowed
        found = found + step
    return found


def _newton(
    design: Design, at: Floats, parts: Floats, slacks: Floats, dual: Floats, gap: float
) -> tuple[Floats, Floats, Floats]:
    """Predict and correct. Return the step in the coefficients, and the new parts and slacks."""
    ratios, signs = parts / slacks, np.array([[-1.0], [1.0]])
    weights = 1 / (ratios[0] + ratios[1])
    gram = design.gram(weights)

    def direction(wanted: Floats) -> tuple[Floats, Floats, Floats, float, float]:
        responses = wanted[1] - wanted[0]
        step = design.step(gram, design.transposed_times(weights * responses + dual), at)
        by_slacks = signs * (weights * (responses - design.times(step)))
        by_parts = wanted - ratios * by_slacks
        lengths = _length(parts, by_parts), _length(slacks, by_slacks)
        primal, dual_length = (min(lengths),) * 2 if design.conditions else lengths
        return step, by_parts, by_slacks, primal, dual_length

    _, by_parts, by_slacks, primal, other = direction(-parts)
    reached = float(np.vdot(parts + primal * by_parts, slacks + other * by_slacks))
    centre = (reached / gap) ** 3 * gap / parts.size
    step, by_parts, by_slacks, primal, other = direction(
        (centre - by_parts * by_slacks) / slacks - parts
    )
    return primal * step, parts + primal * by_parts, slacks + other * by_slacks


def _length(values: Floats, changes: Floats) -> float:
    """Return the longest step, up to 1, that keeps the values positive."""
    return _INSIDE / max(-float((changes / values).min()), _INSIDE)
