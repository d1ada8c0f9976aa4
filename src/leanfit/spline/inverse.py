"""The x at which a monotone spline takes given values."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.interpolate import BSpline, PPoly
from scipy.optimize.elementwise import find_root

from leanfit.core.arrays import Floats

FLAT = 1e-9
"""A change below this share of the curve's whole rise is no change."""


@dataclass(frozen=True)
class Rising:
    """A monotone curve, times the `sign` that makes it rise.

    Attributes
    ----------
    edges : ndarray
        The distinct breaks.
    starts, ends : ndarray
        The value at the start of each piece and just before its end.
    slack : float
        A change in value that counts as none.
    """

    curve: BSpline
    sign: float
    edges: Floats
    starts: Floats
    ends: Floats
    slack: float

    @classmethod
    def of(cls, curve: BSpline, edges: Floats, table: Floats) -> Self:
        """Check that a curve is monotone, given also its pieces' power coefficients."""
        lasts = np.append(np.nextafter(edges[1:-1], -np.inf), edges[-1])
        turns = PPoly(table.T[::-1], edges).derivative().roots(False, extrapolate=False)
        values = curve(np.sort(np.concatenate([edges[:-1], lasts, turns[np.isfinite(turns)]])))
        sign = 1.0 if values[-1] >= values[0] else -1.0
        slack = FLAT * np.ptp(values) + 8 * np.spacing(np.abs(values).max())
        if (np.maximum.accumulate(sign * values) - sign * values).max() > slack:
            raise ValueError(
                "The curve both rises and falls, so it has no inverse. Fit it with "
                'shape="increasing" or shape="decreasing".'
            )
        both = np.maximum.accumulate(sign * curve(np.column_stack([edges[:-1], lasts]).ravel()))
        return cls(curve, sign, edges, both[::2], both[1::2], float(slack))

    def inverse(self, y: Floats, extrapolate: str) -> Floats:
        """Return the offsets at which the curve takes the values `y`."""
        targets, x = self.sign * y.ravel(), np.full(y.size, np.nan)
        below, above = targets < self.starts[0] - self.slack, targets > self.ends[-1] + self.slack
        if extrapolate == "error" and (count := np.count_nonzero(below | above)):
            low, high = sorted(self.sign * np.array([self.starts[0], self.ends[-1]]))
            raise ValueError(
                f"{count} of the y values lie outside the curve's range, {low:g} to {high:g}. "
                "Leave them out, or fit with another setting of extrapolate."
            )
        inside = ~(below | above | np.isnan(targets))
        x[inside] = self._inside(targets[inside])
        for outside, side in ((below, 0), (above, -1)):
            if outside.any() and extrapolate != "nan":
                x[outside] = self._beyond(targets[outside], side, extrapolate)
        return x.reshape(y.shape)

    def within(self, y: Floats, x: Floats, low: Floats, high: Floats) -> tuple[Floats, Floats]:
        """Return the first and last offsets at which a band, tabulated at `x`, holds each `y`."""
        low, high = (low, high) if self.sign > 0 else (-high, -low)
        upper, lower = np.maximum.accumulate(high), np.minimum.accumulate(low[::-1])[::-1]
        first = np.interp(self.sign * y, upper, x, left=-np.inf)
        last = np.interp(self.sign * y, lower, x, right=np.inf)
        best = self.inverse(y, "linear")
        return np.fmin(first, best), np.fmax(last, best)

    def _inside(self, targets: Floats) -> Floats:
        edges, starts, ends = self.edges, self.starts, self.ends
        piece = np.minimum(np.searchsorted(ends, targets), len(ends) - 1)
        x = np.where(targets <= starts[piece], edges[piece], edges[piece + 1])
        within = (starts[piece] < targets) & (targets < ends[piece])
        left, right = edges[piece[within]], np.nextafter(edges[piece[within] + 1], -np.inf)
        x[within] = np.nan_to_num(self._newton(left, right, targets[within]), nan=np.inf)
        x = np.minimum(x, edges[piece + 1])
        first = np.searchsorted(starts, targets - self.slack)  # the pieces that are flat at it
        stop = np.searchsorted(ends, targets + self.slack, side="right")
        return np.where(first < stop, (edges[first] + edges[stop]) / 2, x)

    def _newton(self, left: Floats, right: Floats, targets: Floats) -> Floats:
        """Take two steps from a fine table. Bracketing, at four times the cost, finds the rest."""
        x = np.interp(targets, *self._table).clip(left, right)
        with np.errstate(all="ignore"):  # where the curve is level
            for _ in range(2):
                step = (self.sign * targets - self.curve(x)) / self.curve(x, 1)
                x = (x + step).clip(left, right)
        rest = ~(np.abs(step) < 1e-9 * (right - left))
        x[rest] = self._root(left[rest], right[rest], targets[rest])
        return x

    @cached_property
    def _table(self) -> tuple[Floats, Floats]:
        """Ascending values, and the offsets at which the curve takes them."""
        parts = max(8192 // len(self.starts), 16)
        x = np.linspace(self.edges[:-1], self.edges[1:], parts, axis=1).ravel()
        return np.maximum.accumulate(self.sign * self.curve(x)), x

    def _beyond(self, targets: Floats, side: int, extrapolate: str) -> Floats:
        """Invert the extrapolation past one end; NaN where it never gets to the target."""
        end, outwards = self.edges[side], 1 if side else -1
        if extrapolate == "constant":
            return np.full(len(targets), end)
        width = self.edges[-1] - self.edges[0]
        if extrapolate == "linear":
            slope = self.sign * self.curve(end, 1)
            rise = targets - self.sign * self.curve(end)
            return end + rise / (slope if slope * width > self.slack else np.nan)
        turns = PPoly.from_spline(self.curve).derivative().roots(False, extrapolate=True)
        reach = np.append(outwards * (turns - end), 1e9 * width)
        far = end + outwards * reach[reach > FLAT * width].min()
        return self._root(np.array(min(end, far)), np.array(max(end, far)), targets)

    def _root(self, left: Floats, right: Floats, targets: Floats) -> Floats:
        if not len(targets):
            return targets
        found = find_root(
            lambda x, y: self.sign * self.curve(x) - y, (left, right), args=(targets,)
        )
        return np.asarray(found.x)
