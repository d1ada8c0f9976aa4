"""Joint draws of a spline's coefficients and the columns', given draws of its knots."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_solve, cholesky, solve_triangular

from leanfit.core.arrays import Floats
from leanfit.spline import bsplines
from leanfit.spline.data.prior import Points
from leanfit.spline.generalized.design import Design

_DRAWS = 4000
_WORK = 2e7  # rows times sets of knots: about a second


class Draws(NamedTuple):
    """Equally plausible models of one size, a row each, on the rows' scale.

    `breaks` are the knots between the ends of the range, and `coefficients` are the spline's.
    """

    breaks: Floats
    coefficients: Floats
    effects: Floats


class Regression(NamedTuple):
    """Least squares on B-splines and `columns`, where rows of weight 1 have this `variance`.

    `freedom` is how well that is known. `deviance` is the true one at a linear predictor, on the
    scale of the RSS, where least squares only approximates it.
    """

    points: Points
    columns: Floats
    ends: Floats
    degree: int
    variance: float
    freedom: float
    deviance: Callable[[Floats], float] | None = None

    def design(self, knots: Floats) -> Design:
        """Return the design for these knots."""
        padded = bsplines.clamped(knots, self.ends, self.degree)
        return Design.of(self.points[0], padded, self.degree, self.columns)


def joint_draws(
    regression: Regression, knots: Sequence[Floats], held: Floats, rng: np.random.Generator
) -> Draws:
    """Resample knots by their true likelihood, and draw the coefficients given each.

    The knots were sampled by least squares, with the columns' coefficients `held`.
    """
    count = int(np.clip(_WORK / len(regression.columns), 50, 600))
    knots = knots[:: max(len(knots) // count, 1)]
    means, roots, misfits = zip(*(_given(regression, each, held) for each in knots), strict=True)
    logs = np.nan_to_num(-np.array(misfits) / (2 * regression.variance), nan=-np.inf)
    weights = np.exp(logs - logs.max())
    weights = np.minimum(weights, weights.mean() * len(weights) ** 0.5)  # Ionides's truncation
    counts = np.diff(np.rint(np.cumsum(weights) * (_DRAWS / weights.sum())), prepend=0).astype(int)
    deviations = np.vstack(
        [
            solve_triangular(root, rng.standard_normal((len(root), each)), check_finite=False).T
            for root, each in zip(roots, counts, strict=True)
            if each
        ]
    )
    variances = regression.variance * regression.freedom / rng.chisquare(regression.freedom, _DRAWS)
    drawn = np.repeat(means, counts, axis=0) + deviations * np.sqrt(variances)[:, None]
    breaks = np.repeat([bsplines.clamped(each, regression.ends, 0) for each in knots], counts, 0)
    return Draws(breaks, *np.hsplit(drawn, [drawn.shape[1] - len(held)]))


def _given(regression: Regression, knots: Floats, held: Floats) -> tuple[Floats, Floats, float]:
    """Return the coefficients, their Cholesky factor, and the deviance that the sampler missed."""
    (_, y, w), design = regression.points, regression.design(knots)
    splines, level = design.splines, y[len(y) // 2]
    centred = y - level
    root, moments = (
        cholesky(design.gram(w), check_finite=False),
        design.transposed_times(w * centred),
    )
    change = cho_solve((root, False), moments, check_finite=False)
    gains = solve_triangular(root, moments, trans="T", check_finite=False) ** 2
    missed = -gains[splines:].sum()
    change[:splines] += level
    mean = change + np.concatenate([np.zeros(splines), held])
    if regression.deviance:
        missed = regression.deviance(design.times(mean)) + gains[:splines].sum()
    return mean, root, float(missed)
