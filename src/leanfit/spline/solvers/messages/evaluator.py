"""Builds the tables with which the kernels price a set of knots."""

from dataclasses import dataclass
from math import factorial
from typing import Self

import numpy as np

from leanfit.core.arrays import Floats
from leanfit.spline.data.problem import Problem
from leanfit.spline.solvers.messages import algebra
from leanfit.spline.solvers.messages.batch import Batch, score
from leanfit.spline.solvers.messages.moments import Table, tabulate
from leanfit.spline.solvers.messages.window import KnotRules

_BUCKETS = 4  # per site, so that few hold more than one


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
    rules: KnotRules
    unit: float
    y_unit: float

    @classmethod
    def of(cls, problem: Problem) -> Self:
        x, y, w = problem.points
        y = y - problem.trend(x)
        unit = max(float(w @ y**2), problem.floor) or 1.0
        y_unit = float(np.sqrt(unit / w.sum()))
        y, w = y / y_unit, w / problem.weight
        powers = range(problem.degree + 1)
        trend = tuple(float(problem.trend(x[0], p)) / factorial(p) / y_unit for p in powers)
        corridor, floor = problem.corridor.scaled(y_unit, problem.weight), problem.floor / unit
        rules = KnotRules(corridor, trend, problem.fixed, *problem.knot_range, floor)
        return cls(_table(x, y, w, problem.degree), rules, unit, y_unit)

    def bounded(self, knots: Floats) -> Floats:
        """Return interior knots, or rows of them, between bounds that enclose every site."""
        bounded = np.empty((*knots.shape[:-1], knots.shape[-1] + 2))
        bounded[..., 0], bounded[..., -1] = self.table.x[0], np.nextafter(self.table.x[-1], np.inf)
        bounded[..., 1:-1] = knots
        return bounded

    def losses(
        self, candidates: Floats, ceiling: float = np.inf, batch: Batch | None = None
    ) -> Floats:
        """Return the loss of each row of ascending knots. From `ceiling` up, it is only the RSS."""
        bounded, losses = self.bounded(candidates), np.empty(len(candidates))
        batch = batch or Batch.sized(self.table, bounded.shape[1])
        score(self.table, self.rules, bounded, ceiling / self.unit, batch, losses)
        return np.maximum(losses, self.rules.floor) * self.unit


def _table(x: Floats, y: Floats, w: Floats, degree: int) -> Table:
    moments = np.zeros(((len(x) - 1).bit_length() + 1, len(x) + 1, 3 * degree + 2))
    tabulate(x, y, w, moments)
    buckets_per_x = _BUCKETS * len(x) / (x[-1] - x[0])
    slices = ((x - x[0]) * buckets_per_x).astype(np.int64)
    buckets = np.cumsum(np.bincount(slices + 1, minlength=_BUCKETS * len(x) + 2))
    return Table(x, buckets, buckets_per_x, moments, float(w @ y**2), degree, algebra.empty(degree))
