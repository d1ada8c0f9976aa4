"""Builds the tables with which the kernels price a set of knots."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from leanfit.core.arrays import Floats
from leanfit.spline.data import noise
from leanfit.spline.data.problem import Problem
from leanfit.spline.solvers.messages import algebra
from leanfit.spline.solvers.messages.moments import Table, tabulate
from leanfit.spline.solvers.messages.window import Rules, score

SWING = 4.0
"""The most variance that a curve may have between two rows, as a multiple of theirs."""
END_SWING = 8.0
"""The same for its linear extrapolation, one row's spacing beyond each end."""


@dataclass(frozen=True)
class Evaluator:
    """A problem as the kernels see it: y less its trend, scaled so that Σw·y² is about 1.

    Attributes
    ----------
    unit : float
        Multiplies the kernels' losses to give the user's.
    y_unit : float
        Multiplies the kernels' y to give the user's.
    """

    table: Table
    rules: Rules
    unit: float
    y_unit: float

    @classmethod
    def of(cls, problem: Problem) -> Self:
        x, y, w = problem.points()
        y = y - problem.trend(x)
        unit = max(float(w @ y**2), problem.floor) or 1.0
        y_unit = float(np.sqrt(unit / w.sum()))
        y, w = y / y_unit, w / w.sum()
        rules = Rules(*swing_limits(x, y, w), problem.fixed, problem.floor / unit)
        return cls(_table(x, y, w, problem.degree), rules, unit, y_unit)

    def bounded(self, knots: Floats) -> Floats:
        """Return interior knots, or rows of them, between bounds that enclose every site."""
        bounded = np.empty((*knots.shape[:-1], knots.shape[-1] + 2))
        bounded[..., 0], bounded[..., -1] = self.table.x[0], np.nextafter(self.table.x[-1], np.inf)
        bounded[..., 1:-1] = knots
        return bounded

    def losses(self, candidates: Floats) -> Floats:
        """Return the loss of each row of ascending knots; infinity for those that swing."""
        bounded, losses = self.bounded(candidates), np.empty(len(candidates))
        scratch = np.empty((2, bounded.shape[1], len(self.table.empty)))
        score(self.table, self.rules, bounded, scratch, losses)
        return np.maximum(losses, self.rules.floor) * self.unit


def swing_limits(x: Floats, y: Floats, w: Floats) -> tuple[Floats, tuple[float, float]]:
    """Return the `limits` and `levers` of `Rules` for these points.

    Where y is steep at an end, doubt that is small beside its last step is no swing. Refusing
    it would leave a steep start unfitted, so the limit rises there.
    """
    variance = noise.typical_variance(noise.squared_differences(x, y, w, 4))
    steps = w[[0, -1]] * (0.1 * (y[[0, -1]] - y[[1, -2]])) ** 2
    ends = np.clip(steps / max(variance, steps.max() * 1e-12, 1e-300), END_SWING, 50 * END_SWING)
    limits = np.concatenate([ends[:1] / w[0], SWING / np.minimum(w[:-1], w[1:]), ends[1:] / w[-1]])
    spacing = (x[-1] - x[0]) / (len(x) - 1)
    return limits, (-float(min(x[1] - x[0], spacing)), float(min(x[-1] - x[-2], spacing)))


def _table(x: Floats, y: Floats, w: Floats, degree: int) -> Table:
    moments = np.zeros(((len(x) - 1).bit_length() + 1, len(x) + 1, 3 * degree + 2))
    tabulate(x, y, w, moments)
    buckets_per_x = len(x) / (x[-1] - x[0])
    slices = ((x - x[0]) * buckets_per_x).astype(np.int64)
    buckets = np.searchsorted(slices, np.arange(len(x) + 2))
    return Table(x, buckets, buckets_per_x, moments, float(w @ y**2), degree, algebra.empty(degree))
