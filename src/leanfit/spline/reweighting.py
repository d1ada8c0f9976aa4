"""The weights that a loss and the noise give each row, judged against a fitted curve."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.interpolate import BSpline

from leanfit.core.arrays import Bools, Floats
from leanfit.core.losses import Huber
from leanfit.core.noise import outliers
from leanfit.core.noise.model import Noise
from leanfit.core.noise.scale import MAD, median, sample, tail_shape
from leanfit.core.noise.variance import variance_function
from leanfit.core.scales import LINKS
from leanfit.spline import bsplines, influence
from leanfit.spline.data.problem import Problem, depths

_ITERATIONS = 5
_FAINT = 1e-3  # the weight of an end row that is set aside, which only keeps the range whole
_SETTLED = 0.1  # a change in the log weights that costs about 1% in efficiency
_LEAST_SPARE = 5  # rows to spare, below which residuals say nothing of the noise


@dataclass(frozen=True)
class Weighting:
    """Factors on the weights of a problem's rows.

    Attributes
    ----------
    gross : ndarray of bool
        The rows that are set aside.
    variances : ndarray or None
        Each row's variance over what its weight says, if the noise is uneven.
    damping : ndarray or None
        The factors of a robust loss.
    fitted : ndarray or None
        The curve against which the rows were judged.
    """

    original: Problem
    gross: Bools
    variances: Floats | None = None
    varies_with: str | None = None
    damping: Floats | None = None
    fitted: Floats | None = None

    @classmethod
    def none(cls, problem: Problem) -> Self:
        """Leave the rows as they are."""
        return cls(problem, np.zeros(len(problem.rows), dtype=bool))

    @classmethod
    def first(cls, problem: Problem) -> Self:
        """Set the spikes aside, before any curve is fitted."""
        rows = problem.rows
        order = rows.scrambled_ties()
        least = 1.5 * problem.rounding.step + 1e-7 * np.ptp(problem.sites.y)
        gross = np.empty(len(rows), dtype=bool)
        x, y, w = rows.x, rows.y[order], rows.w[order]
        gross[order] = outliers.spikes(x, y, w, least, problem.loss.robust)
        return cls(problem, gross)

    @cached_property
    def problem(self) -> Problem:
        """The least-squares problem on the reweighted rows."""
        rows, gross = self.original.rows, self.gross
        if self._idle:
            return self.original
        y, w, kept = rows.y, rows.w * self._factors if rows.uneven else self._factors, ~gross
        if gross[[0, -1]].any():
            y, w, ends = y.copy(), w.copy(), np.array([0, -1])[gross[[0, -1]]]
            stand_ins = y[kept][ends] if self.fitted is None else self.fitted[ends]
            y[ends], w[ends], kept[ends] = stand_ins, w[ends] * _FAINT, True
        try:
            return self.original.on(replace(rows, y=y, w=w).where(kept), observed=rows)
        except ValueError:  # too few rows would be left for the degree or the fixed knots
            return self.original.on(replace(rows, w=w * np.where(gross, _FAINT, 1)), observed=rows)

    @property
    def weights(self) -> Floats:
        """Every row's weight, which is next to nothing if it is set aside."""
        return self.original.rows.w * self._factors * np.where(self.gross, 1e-30, 1.0)

    @property
    def spiky(self) -> bool:
        """Whether so many rows are set aside that some must lie side by side."""
        return int(np.count_nonzero(self.gross)) ** 2 > 10 * len(self.gross)

    def near(self, other: "Weighting") -> bool:
        """Return whether the two would lead to much the same curve."""
        if self._idle and other._idle:
            return True
        some = sample(len(self.gross))
        apart = np.log(self._factors[some] / other._factors[some])
        moved = np.count_nonzero(self.gross != other.gross)
        return bool(moved <= len(self.gross) // 1000 and apart.std() < _SETTLED)

    def refitted(self, knots: Floats, correlated: bool) -> "Weighting":
        """Fit these knots and judge the rows by turns, until the weights settle."""
        return self._settled(self._not_chasing(knots, correlated), correlated)

    def _settled(self, knots: Floats, correlated: bool) -> "Weighting":
        weighting = self
        for _ in range(_ITERATIONS):
            before, weighting = weighting, weighting._judged(knots, correlated)
            if weighting.near(before):
                break
        return weighting

    def errors(self, fitted: Floats) -> Floats:
        """Return the errors of the rows that are not set aside, each on the scale of weight 1."""
        rows = self.original.rows
        return ((rows.y - fitted) * np.sqrt(rows.w / self._variances))[~self.gross]

    def nearby(self, places: Floats) -> tuple[Floats, Floats]:
        """Return the given weights' σ near these places, and the `variances` there."""
        rows, some = self.original.rows, sample(len(self.gross))
        x, site, counts = np.unique(rows.x[some], return_inverse=True, return_counts=True)

        def local(values: Floats) -> Floats:
            means = np.bincount(site, values[some]) / counts
            window = np.ones(1 + 2 * (len(x) // 100))
            smooth = np.convolve(means, window, "same") / np.convolve(x * 0 + 1, window, "same")
            return np.interp(places, x, np.sqrt(smooth))

        return local(1 / rows.w), local(self._variances) ** 2

    def noise(self, curve: BSpline, correlation: float, inflation: float) -> Noise:
        """Describe the noise around a curve."""
        original, rows, some = self.original, self.original.rows, sample(len(self.gross))
        errors = (rows.y[some] - curve(rows.x[some]))[~self.gross[some]]
        scale = float(np.sqrt(np.mean(errors**2))) if len(errors) else 0.0
        if self.varies_with or rows.weighted:
            scale = median(np.abs(errors)) / MAD
        step, variances = original.rounding.step, self._variances
        numbers = np.flatnonzero(self.gross) if rows.numbers is None else rows.numbers[self.gross]
        return Noise(
            scale,
            np.count_nonzero(~self.gross) / inflation,
            correlation,
            self.varies_with,
            float(np.sqrt(variances.max() / variances.min())),
            self.damping is not None and not original.loss.robust,
            np.sort(numbers),
            step if scale < step < 100 * scale else 0.0,
            relative=rows.link == "log",
            weighted=rows.weighted,
            set_aside_y=LINKS[rows.link].inverse(rows.y[self.gross][np.argsort(numbers)]),
        )

    @property
    def _idle(self) -> bool:
        return self.variances is None and self.damping is None and not self.gross.any()

    @cached_property
    def _factors(self) -> Floats:
        if self.variances is None:
            return np.ones(len(self.gross)) if self.damping is None else self.damping
        return (1.0 if self.damping is None else self.damping) / self.variances

    @property
    def _variances(self) -> Floats:
        return np.broadcast_to(1.0, len(self.gross)) if self.variances is None else self.variances

    def _not_chasing(self, knots: Floats, correlated: bool) -> Floats:
        """Return the knots less each cluster that is there to fit a few outliers."""
        rows, robust = self.problem.rows, self.original.loss.robust
        order = self.problem.relaxed.degree + 1
        longest = outliers.longest_run(robust or self.damping is not None)
        if order == 1 and self.damping is not None:  # under long tails, a few rows are no level
            return knots[np.flatnonzero(influence.rows_by_span(rows.x, knots) > longest)[1:] - 1]
        clusters = influence.clusters(rows.x, knots, order, longest, robust)
        if robust:
            clusters = influence.vouched_for(clusters, self.problem.sites.x)
        for jump in (0, order):  # a cluster may hide outliers and fit a true jump as well
            if len(clusters):
                judge = self._settled if robust else self._judged  # many outliers bend a first fit
                judged = judge(influence.without(knots, clusters, rows, jump), correlated)
                first, stop = np.searchsorted(self.original.rows.x[judged.gross], clusters).T
                knots = influence.without(knots, clusters[stop > first], rows, jump)
                clusters = clusters[stop == first]
        return knots

    def _judged(self, knots: Floats, correlated: bool) -> "Weighting":
        original, rows, degree = self.original, self.original.rows, self.problem.relaxed.degree
        if degree == 1:  # what straight pieces miss of a curve is not noise
            knots, degree = np.repeat(knots, 2 - (depths(knots) > 0)), 2
        curve = bsplines.fit(self.problem.points, knots, degree)[0]
        fitted, roots = rows.fitted(curve), np.sqrt(rows.w) if rows.uneven else 1.0
        errors = rows.y - fitted
        errors *= roots
        errors = self._unexpected(errors) if correlated and not rows.has_ties else errors
        some = np.arange(*sample(len(rows)).indices(len(rows)))
        counts, leverages = influence.leverages(rows.x, knots, degree)
        freedoms = 1 - leverages[np.searchsorted(np.cumsum(counts), some, side="right")]
        free = ~self.gross[some] & (freedoms > 0.25)
        kept, freedoms = some[free], freedoms[free]
        if freedoms.sum() < _LEAST_SPARE:
            return self
        loss, cut = original.loss, outliers.threshold(len(rows), float(counts @ (1 - leverages)))
        # Outliers that have not been found yet are no part of the variance.
        sizes = np.abs(errors[kept]) / np.sqrt(self._variances[kept])
        sound = sizes <= cut * np.maximum(outliers.local_scales(sizes), median(sizes) / MAD)
        kept, freedoms = kept[sound], freedoms[sound]
        least = original.rounding.step / 12**0.5 + 1e-7 * float(np.ptp(original.sites.y))
        floors = (least**2 + original.rounding.variance) * rows.w[kept]
        function = None
        if original.models_noise:
            sampled = rows.x[kept], rows.y[kept], rows.w[kept], fitted[kept]
            function = variance_function(*sampled, errors[kept], freedoms, floors)
        variances = function(rows.x, fitted) if function else None
        if variances is not None:
            errors, roots = errors / np.sqrt(variances), roots / np.sqrt(variances)
        scale = median(np.abs(errors[kept]) / np.sqrt(freedoms)) / MAD
        errors /= np.maximum(scale, least * roots + 1e-300)
        gross = outliers.beyond(errors, cut, loss.robust or self.spiky)
        if gross.any():
            suspects = np.flatnonzero(gross)
            shares = influence.across_jumps(rows, fitted, knots, degree, suspects)
            gross[suspects] = np.abs(errors[suspects]) * shares > cut
        if rows.has_ties and gross.any():
            gross &= ~outliers.unanimous(rows.x, gross)
        if not loss.robust and gross.any() and tail_shape(errors[some][~gross[some]]) < 2:
            loss = Huber()
        errors[gross] = 0.0
        damping = loss.weights(errors) if loss.robust else None
        covariate = function.covariate if function else None
        return Weighting(original, gross, variances, covariate, damping, fitted)

    def _unexpected(self, errors: Floats) -> Floats:
        """Return the errors less what their neighbours predict, under AR(1) noise."""
        sound = errors
        if self.gross.any():
            sound = np.interp(
                np.arange(len(errors)), np.flatnonzero(~self.gross), errors[~self.gross]
            )
        rho = max(float(sound[1:] @ sound[:-1] / (sound @ sound + 1e-300)), 0.0)
        beside = np.concatenate([sound[1:2], sound, sound[-2:-1]])
        return errors - rho / (1 + rho**2) * (beside[:-2] + beside[2:])
