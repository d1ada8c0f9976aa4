"""Poisson and binomial counts, by Fisher scoring, with more variance where the rows show it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy import special

from leanfit.core.arrays import Floats
from leanfit.core.front import Member
from leanfit.core.losses import Loss
from leanfit.core.noise.model import Noise
from leanfit.core.noise.scale import PLAINLY, SIGNIFICANCE, sample
from leanfit.search.runner import Runner
from leanfit.spline.generalized.design import Design
from leanfit.spline.generalized.family import JointFit, ResponseFamily
from leanfit.spline.model import Spline

_ITERATIONS, _HALVINGS = 50, 30
_CONVERGED = 1e-6  # a step that gains this much deviance a row leaves about its square to gain
_STALLED, _DRIFT = 1e-2, 0.5  # on separated rows, steps gain ever less and stay about 1 long


@dataclass(frozen=True)
class Counts(ResponseFamily):
    """The rows' y are counts, out of these exposures. No count is ever set aside."""

    loss: Loss
    exposure: Floats

    def fit(self, design: Design, near: Floats) -> JointFit:
        """Maximise the likelihood. Where that has no finite answer, add half a case."""
        found = self._scoring(design, near, self.problem.rows.y, self.exposure, strict=True)
        if found is None:
            found = self._scoring(design, near, *self._augmented, strict=False)
        assert found is not None
        return self.fitted(design, found)

    def first_fit(self, design: Design) -> JointFit:
        """Give each coefficient half a case, so that a stretch of zeros keeps its weight."""
        y, exposure = self._with_cases(design.width / 2)
        found = self._scoring(design, np.full(len(y), self._level), y, exposure, strict=False)
        assert found is not None
        return self.fitted(design, found)

    def deviances(self, predictor: Floats) -> Floats:
        misfits = self.loss.misfits(self.problem.rows.y, self.exposure, predictor)
        return self.weights * (misfits - self._saturated)

    def working(self, predictor: Floats) -> tuple[Floats, Floats]:
        """Return Fisher's, but with no square above twice its row's deviance.

        A case where few are expected has a huge working response, which a search would chase.
        Drawing it in and raising its weight alike leaves the gradient as it was.
        """
        y = self.problem.rows.y
        responses, weights = self.loss.working(y, self.exposure, predictor)
        errors = responses - predictor
        deviances = self.loss.misfits(y, self.exposure, predictor) - self._saturated
        excess = np.maximum(weights * errors**2 / np.maximum(2 * deviances, 1.0), 1.0)
        return predictor + errors / excess, self.problem.rows.w * weights * excess

    def judged(self, fit: JointFit, rng: np.random.Generator, runner: Runner) -> Self:
        """Let the excess variance grow with the count, where that is plainly likelier.

        The variance is then v + αv², as a negative binomial's is, in place of a multiple of v.
        """
        if self._binary or not self.problem.models_noise:
            return self
        squares, variances = self._pearson(fit)
        some = sample(len(squares))
        rates = np.geomspace(0.01 / variances.max(), 100 / variances.mean(), 24)
        factors = 1 + np.append(0.0, rates)[:, None] * variances[some]
        means = (squares[some] / factors).mean(axis=1)
        scales = np.maximum(means, 1.0)
        scores = np.log(factors).sum(axis=1) + factors.shape[1] * (np.log(scales) + means / scales)
        if scores.min() > scores[0] - PLAINLY:
            found = replace(self.weighting, variances=None, varies_with=None)
            return self if self.weighting.variances is None else replace(self, weighting=found)
        factor = 1 + rates[scores.argmin() - 1] * variances
        return replace(
            self, weighting=replace(self.weighting, variances=factor, varies_with="level")
        )

    def noise(self, found: Noise, fit: JointFit) -> Noise:
        squares = self._pearson(fit)[0]
        spare = max(len(squares) - len(fit.curve.c) - len(fit.knots) - self.width, 1)
        plain = not self._binary and special.chdtrc(spare, squares.sum()) < 5 * SIGNIFICANCE
        dispersion = float(squares.sum() / spare) if plain else 1.0
        return replace(found, scale=self.member(fit).rmse, dispersion=dispersion)

    def member(self, fit: JointFit) -> Member[Spline]:
        deviance = fit.deviance
        if self.weighting.variances is not None:
            rows = self.problem.rows
            deviance = float(
                rows.w @ self.loss.deviances(rows.y, self.exposure, self.predictor(fit))
            )
        return replace(super().member(fit), extras={"deviance": deviance})

    @cached_property
    def observed(self) -> tuple[Floats, Floats]:
        return self.problem.rows.y / self.exposure, self.problem.rows.w * self.exposure

    @property
    def dispersion(self) -> float:
        return 1.0

    @property
    def white(self) -> float:
        variances = self.weighting.variances
        return 1.0 if variances is None else float(np.mean(1 / variances))

    @property
    def chance(self) -> float:
        """Twice the deviance of a case where all the rows together expect one."""
        return float(4 * np.log(len(self.exposure)))

    def distorts(self, before: JointFit, after: JointFit) -> bool:
        """Rows whose rate has fallen far lose their weight, and with it their say in the knots."""
        apart = np.abs(self.predictor(after) - self.predictor(before)).max()
        return super().distorts(before, after) or bool(apart > 1)

    @property
    def curve_only(self) -> str:
        return self.loss.name

    @cached_property
    def _binary(self) -> bool:
        """Whether each row is one trial, whose variance its mean settles."""
        return self.loss.link == "logit" and bool((self.exposure == 1).all())

    @cached_property
    def _saturated(self) -> Floats:
        return self.loss.saturated(self.problem.rows.y, self.exposure)

    @cached_property
    def _level(self) -> float:
        totals = self.problem.rows.y.sum(keepdims=True), self.exposure.sum(keepdims=True)
        return float(self.loss.start(*totals)[0])

    @cached_property
    def _augmented(self) -> tuple[Floats, Floats]:
        return self._with_cases(0.5)

    def _with_cases(self, cases: float) -> tuple[Floats, Floats]:
        """Return the counts with these cases, and as many other trials, spread over all rows."""
        shares = cases * self.exposure / self.exposure.sum()
        return self.problem.rows.y + shares, self.exposure + 2 * shares * (
            self.loss.link == "logit"
        )

    def _pearson(self, fit: JointFit) -> tuple[Floats, Floats]:
        """Return the squares of Pearson's residuals, and the variances that chance gives."""
        rows, predictor = self.problem.rows, self.predictor(fit)
        responses, variances = self.loss.working(rows.y, self.exposure, predictor)
        return rows.w * variances * (responses - predictor) ** 2, variances

    def _scoring(
        self, design: Design, near: Floats, y: Floats, exposure: Floats, strict: bool
    ) -> Floats | None:
        """Return the likeliest coefficients. If `strict`, give up once they head for infinity."""
        loss, w = self.loss, self.weights

        def misfit(predictor: Floats) -> float:
            return float(w @ loss.misfits(y, exposure, predictor))

        responses, weights = loss.working(y, exposure, near)
        found = design.least_squares(responses, w * weights)
        predictor = design.times(found)
        least, totals = misfit(predictor), (np.array([w @ y]), np.array([w @ exposure]))
        flat = float(loss.misfits(*totals, np.array([self._level]))[0])
        if not (least <= flat or len(self.problem.constraints.pins)):
            found = np.where(np.arange(design.width) < design.splines, self._level, 0.0)
            predictor, least = np.full(len(y), self._level), flat
        for _ in range(_ITERATIONS):
            responses, weights = loss.working(y, exposure, predictor)
            gradient = design.transposed_times(w * weights * (responses - predictor))
            step = design.step(design.gram(w * weights), gradient, found)
            change, gain = design.times(step), gradient @ step
            drifting = np.abs(change).max() > _DRIFT
            if strict and drifting and gain < _STALLED:
                return None
            if gain < _CONVERGED * (1 if drifting else len(y)):
                return found + step
            for _ in range(_HALVINGS):
                if (trial := misfit(predictor + change)) <= least + 1e-13 * abs(least):
                    break
                step, change = step / 2, change / 2
            else:
                break
            found, predictor, least = found + step, predictor + change, trial
        return found
