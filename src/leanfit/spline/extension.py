"""A B-spline curve extended to the whole line: repeated, extrapolated, or held above zero."""

from dataclasses import dataclass

import numpy as np
from scipy.interpolate import BSpline

from leanfit.core.arrays import Bools, Floats
from leanfit.core.axis import Axis


@dataclass(frozen=True)
class Extension:
    """The curve at offsets on `axis`. The settings mean what they mean in a `Spline`."""

    curve: BSpline
    axis: Axis
    extrapolate: str
    period: float | None
    nonnegative: bool

    def at(self, offsets: Floats, derivative: int = 0) -> Floats:
        """Return the value, or a derivative."""
        derivative = min(derivative, self.curve.k + 1)  # SciPy before 1.17 crashes past that
        offsets = self.fold(offsets)[1]
        ends = self._clip(offsets)
        values = self.curve(ends, nu=derivative)
        outside = (offsets < ends) | (offsets > ends)
        if outside.any():
            values[outside] = self._beyond(ends[outside], offsets[outside], derivative)
        if self.nonnegative and derivative:
            values[self.outside(offsets) & (self.at(offsets) == 0)] = 0.0
        elif self.nonnegative:
            values[values < 0] = 0.0
        return values

    def area(self, offsets: Floats) -> Floats:
        """Return the integral from the start of the range, unless `nonnegative` cuts it off."""
        area = self.curve.antiderivative()
        if self.period:
            turns, places = self.fold(offsets)
            return np.asarray(turns * area(self.curve.t[-1]) + area(places))
        ends = self._clip(offsets)
        return np.asarray(area(ends) + (offsets - ends) * (self.at(offsets) + self.at(ends)) / 2)

    def fold(self, offsets: Floats) -> tuple[Floats | int, Floats]:
        """Return the whole periods from the range to each offset, and the offset less those."""
        if not self.period:
            return 0, offsets
        start, end = self.curve.t[[0, -1]]
        with np.errstate(invalid="ignore"):  # infinity has no place
            turns = np.floor((offsets - start) / self.period)
            return turns, np.clip(offsets - turns * self.period, start, end)

    def outside(self, offsets: Floats) -> Bools:
        """Mark the offsets that lie beyond the range."""
        return (offsets < self.curve.t[0]) | (offsets > self.curve.t[-1])

    def _clip(self, offsets: Floats) -> Floats:
        """Return the nearest points at which the pieces themselves apply."""
        if self.extrapolate == "polynomial":
            return offsets
        return np.asarray(np.clip(offsets, self.curve.t[0], self.curve.t[-1]))

    def _beyond(self, ends: Floats, offsets: Floats, derivative: int) -> Floats:
        """Evaluate the extrapolation from `ends` out to `offsets`."""
        if self.extrapolate == "error":
            start, end = self.axis.values(self.curve.t[[0, -1]])
            raise ValueError(
                f"{len(offsets)} of the x values lie outside the fitted range, {start} to {end}. "
                "Leave them out, or fit with another setting of extrapolate."
            )
        if self.extrapolate == "nan":
            return np.full(len(offsets), np.nan)
        slope = self.curve(ends, nu=1) * (self.extrapolate == "linear")
        if derivative == 0:
            rise = np.multiply(slope, offsets - ends, out=np.zeros(len(ends)), where=slope != 0)
            return self.curve(ends) + rise
        return slope * (derivative == 1)
