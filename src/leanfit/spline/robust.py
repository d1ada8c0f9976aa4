"""Huber's loss as weights on the rows, so that every search and constraint applies to it.

Huber's loss alone still grows with a spike's height, so a few knots spent on the spike would
always pay. Rows that leap beyond `GROSS` scales are therefore set aside altogether.
"""

from dataclasses import replace
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import median_filter

from leanfit.core.arrays import Bools, Floats, Ints
from leanfit.spline.data.problem import Problem
from leanfit.spline.data.rows import Rows
from leanfit.spline.solvers.constrained.solver import UnmetError
from leanfit.spline.solvers.refit import best_curve

HUBER = 1.345
"""Residuals beyond this many scales count linearly: 95% efficiency for Gaussian noise."""
GROSS = 4.5

_MAD = 0.6745  # the median of |z| for a standard normal z
_NEIGHBOURHOOD = 25  # rows over which a local scale is taken
_ABRUPT = 0.25  # the share of its height that a spike gains in one row
_FAINT = 1e-3  # the weight of a stand-in for a row set aside, which keeps the curve from swinging
_ITERATIONS = 4


class Weighting:
    """A problem's rows, weighted by how well they agree with a reference curve.

    Attributes
    ----------
    problem : Problem
        The least-squares problem on the reweighted rows.
    gross : ndarray of bool
        Which of the original rows are set aside.
    """

    def __init__(self, original: Problem, fitted: Floats, distance: Floats, gross: Bools) -> None:
        rows, self._original, self._fitted = original.rows, original, fitted
        self.gross = gross = gross & _witnessed(rows.x, gross, original.sites.after_holes)
        w = rows.w * np.where(gross, _FAINT, HUBER / np.maximum(distance, HUBER))
        stand_ins = fitted.clip(rows.y.min(), rows.y.max())
        weighted = replace(rows, y=np.where(gross, stand_ins, rows.y), w=w)
        kept = ~gross
        kept[[0, -1]] = True  # the range stays whole
        try:
            self.problem = original.on(weighted.where(kept), observed=rows)
        except ValueError:  # too few rows would be left for the degree or the fixed knots
            self.problem = original.on(weighted, observed=rows)

    @classmethod
    def first(cls, problem: Problem) -> Self:
        """Judge the rows by a running median, which keeps jumps and cannot follow a spike."""
        rows = problem.rows
        window = max(2 * int(np.log2(len(rows)) / 2) + 1, 3)
        order = _scrambled_ties(rows)
        x, y, w = rows.x, rows.y[order], rows.w[order]
        level = y - (trend := _trend(x, y, window))
        fitted = trend + median_filter(level, window, mode="mirror")
        steps = np.diff(level) / np.sqrt(1 / w[:-1] + 1 / w[1:])
        distance = (
            np.abs(y - fitted) * np.sqrt(w) / _scale(np.append(steps, steps[-1]), fitted, rows)
        )
        gross = _spikes(level, y - fitted, distance > GROSS)
        fitted[order], gross[order] = fitted.copy(), gross.copy()
        return cls(problem, fitted, np.zeros(len(y)), gross)

    def refined(self, knots: Floats) -> "Weighting":
        """Return the weighting at which the spline with these knots is Huber's estimate."""
        rows, weighting = self._original.rows, self
        root = np.sqrt(rows.w)
        spare = max(1 - (2 * len(knots) + self.problem.degree + 1) / len(rows), 0.25)
        for _ in range(_ITERATIONS):
            try:
                fitted = rows.fitted(best_curve(weighting.problem, knots))
            except UnmetError:
                break
            residuals = rows.y - fitted
            noise = _scale(residuals * root / spare**0.5, fitted, rows) / root
            change = np.mean(((fitted - weighting._fitted) / noise) ** 2)
            distance = np.abs(residuals) / noise
            gross = _spikes(residuals, residuals, distance > GROSS)
            weighting = Weighting(self._original, fitted, distance, gross)
            if change < 0.2 / len(rows):  # far below the curve's standard error
                break
        return weighting


def _witnessed(x: Floats, gross: Bools, after_holes: Floats) -> Bools:
    """Mark the rows with a sound row between the same holes. Nothing speaks against the others."""
    starts = np.unique(np.searchsorted(x, np.append(x[0], after_holes)).clip(max=len(x) - 1))
    return np.repeat(np.logical_or.reduceat(~gross, starts), np.diff(starts, append=len(x)))


def _spikes(level: Floats, residuals: Floats, far: Bools) -> Bools:
    """Mark the runs of `far` rows that begin and end abruptly.

    The top of a real peak is far from a running median too, but the flanks lead up to it.
    """
    rows = np.flatnonzero(far)
    if not len(rows):
        return far
    new = np.diff(rows, prepend=-2) > 1
    new[1:] |= np.diff(residuals[rows] > 0)
    calm, shares = np.pad(level - residuals * far, 2, constant_values=np.nan), []
    for edge, outwards in ((rows[new], -1), (rows[np.roll(new, -1)], 1)):
        expected = 2 * calm[2 + edge + outwards] - calm[2 + edge + 2 * outwards]
        shares.append(np.nan_to_num((level[edge] - expected) / residuals[edge], nan=1.0))
    spikes = np.zeros_like(far)
    spikes[rows] = (np.minimum(*shares) > _ABRUPT)[np.cumsum(new) - 1]
    return spikes


def _scale(errors: Floats, fitted: Floats, rows: Rows) -> Floats:
    """Return the noise's scale at each row: the common one, unless it is clearly larger there."""
    sizes = np.abs(errors) / _MAD
    least = 1e-7 * np.ptp(fitted) + 1e-14 * np.abs(fitted).max()
    width = min(_NEIGHBOURHOOD, len(sizes))
    stride = min(1 + len(sizes) // 2000, width)
    common = max(np.median(sizes[::stride]), least * np.sqrt(rows.w.max()), 1e-150)
    local = _medians(sliding_window_view(sizes, width)[::stride])
    starts = np.arange(1, len(local)) * stride + (width - stride) // 2
    return np.repeat(np.maximum(common, local / 1.3), np.diff(starts, prepend=0, append=len(sizes)))


def _medians(windows: Floats) -> Floats:
    return np.sort(windows, axis=1)[:, windows.shape[1] // 2]


def _scrambled_ties(rows: Rows) -> Ints:
    """Return an order in which tied rows no longer ascend in y."""
    if (rows.x[1:] > rows.x[:-1]).all():
        return np.arange(len(rows))
    return np.lexsort((np.random.default_rng(0).random(len(rows)), rows.x))


def _trend(x: Floats, y: Floats, window: int) -> Floats:
    """Return a broken line with the data's slopes, but none of their spikes or jumps.

    On a steep slope, a running median would not notice a spike that kept the rows in order.
    """
    count = len(x) // window
    centres = np.linspace(window // 2, len(x) - 1 - window // 2, count).astype(np.int64)
    places, firsts = np.unique(x[centres], return_index=True)
    if len(places) < 2:
        return np.zeros(len(x))
    medians = _medians(sliding_window_view(y, window)[centres[firsts] - window // 2])
    slopes = median_filter(np.diff(medians) / np.diff(places), 3, mode="nearest")
    places[[0, -1]] = x[[0, -1]]
    return np.interp(x, places, np.concatenate([[0], np.cumsum(slopes * np.diff(places))]))
