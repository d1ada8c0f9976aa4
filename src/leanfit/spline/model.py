"""A fitted spline: plain immutable data, evaluated with SciPy."""

from dataclasses import dataclass, field
from functools import cached_property
from math import factorial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.interpolate import BSpline

from leanfit.core import validation
from leanfit.core.arrays import Floats, keep
from leanfit.core.axis import MOST_SECONDS, Axis
from leanfit.spline.bands import Bands
from leanfit.spline.inverse import Rising

EXTRAPOLATIONS = ("linear", "constant", "polynomial", "nan", "error")
MAX_DEGREE = 18


class Piece(NamedTuple):
    """One polynomial piece, with coefficients in ascending powers of (x − start)."""

    start: Any
    end: Any
    coefficients: Floats


@dataclass(frozen=True, eq=False, repr=False)
class Spline:
    """A piecewise polynomial curve. Call it to evaluate it.

    At a jump it takes the right-hand value. With datetime x, knots are datetimes, and
    derivatives, integrals and pieces are per second.

    Attributes
    ----------
    degree : int
        The degree of the pieces.
    breaks : ndarray of shape (size + 2,)
        The start of the range, the interior knots and the end, as offsets on `axis`.
    coefficients : ndarray of shape (size + degree + 1,)
        The B-spline coefficients.
    extrapolate : {"linear", "constant", "polynomial", "nan", "error"}
        What the curve does outside the range.
    axis : Axis
        How x becomes an offset. For ordinary numbers the offset is x itself.
    x_name, y_name : str or None
        The names of the columns that it was fitted to.
    period : float or None
        If set, the range is one period long and the curve repeats, whatever `extrapolate` says.
    uncertainty : Bands or None
        What `interval` needs. `SplineRegressor.with_intervals` supplies it.

    Examples
    --------
    >>> tent = Spline(degree=1, breaks=[0, 1, 3], coefficients=[0, 2, 0])
    >>> tent([0.5, 2, 4])
    array([ 1.,  1., -1.])
    >>> float(tent.integral(0, 3))
    3.0
    """

    degree: int
    breaks: Floats
    coefficients: Floats
    extrapolate: str = "linear"
    axis: Axis = field(default_factory=Axis)
    x_name: str | None = None
    y_name: str | None = None
    period: float | None = None
    uncertainty: Bands | None = None

    def __post_init__(self) -> None:
        validation.whole_number("degree", self.degree, 0, MAX_DEGREE)
        validation.one_of("extrapolate", self.extrapolate, EXTRAPOLATIONS)
        for name in ("breaks", "coefficients"):
            array = np.asarray(getattr(self, name), dtype=float)
            if array.ndim != 1 or not np.isfinite(array).all():
                raise ValueError(f"{name} must be a list of finite numbers.")
            keep(self, name, array)
        self._check_range()
        steps = np.diff(self.breaks)
        if steps.min() < 0 or min(steps[0], steps[-1]) == 0:
            raise ValueError("breaks must ascend, with every knot strictly inside the range.")
        if len(self.coefficients) != self.size + self.degree + 1:
            raise ValueError("There must be size + degree + 1 coefficients.")

    def _check_range(self) -> None:
        reach = float(np.abs(self.breaks).max(initial=0.0))
        if len(self.breaks) < 2 or not np.isfinite(2 * reach):
            raise ValueError("breaks must hold the two ends of a finite range.")
        if self.axis.kind == "datetime" and abs(self.axis.origin) + reach > MOST_SECONDS:
            raise ValueError("breaks lie beyond the dates that can be represented.")
        if self.period is not None:
            period = validation.positive("period", self.period)
            if abs(np.ptp(self.breaks) - period) > 8 * np.spacing(max(reach, period)):
                raise ValueError("period must be the length of the range of breaks.")

    @property
    def size(self) -> int:
        """The number of interior knots; a repeated knot counts each time."""
        return len(self.breaks) - 2

    @property
    def knots(self) -> NDArray[Any]:
        """The interior knots, ascending, in x's units."""
        return self.axis.values(self.breaks[1:-1])

    @property
    def domain(self) -> NDArray[Any]:
        """The two ends of the fitted range."""
        return self.axis.values(self.breaks[[0, -1]])

    def __call__(self, x: Any, derivative: int = 0) -> Floats:
        """Return the curve's value, or a derivative, at `x`. A column (n, 1) gives (n,)."""
        return self.at(self._offsets(x), validation.whole_number("derivative", derivative))[()]

    def at(self, offsets: Floats, derivative: int = 0) -> Floats:
        """Evaluate at offsets on `axis`."""
        derivative = min(derivative, self.degree + 1)  # SciPy before 1.17 crashes past that
        if self.period:
            return self._bspline(self.folded(offsets), nu=derivative)
        ends = self._clip(offsets)
        values = self._bspline(ends, nu=derivative)
        outside = (offsets < ends) | (offsets > ends)
        if outside.any():
            values[outside] = self._beyond(ends[outside], offsets[outside], derivative)
        return values

    def folded(self, offsets: Floats) -> Floats:
        """Return offsets moved by whole periods into the range, if the curve repeats."""
        return self._fold(offsets)[1] if self.period else offsets

    def integral(self, a: Any, b: Any) -> Floats:
        """Return the integral from `a` to `b`, following `extrapolate` outside the range."""
        return (self._area(self.axis.offsets(b, "b")) - self._area(self.axis.offsets(a, "a")))[()]

    def inverse(self, y: Any) -> NDArray[Any]:
        """Return the x at which a monotone curve takes the value `y`.

        A flat stretch gives its middle, and a value that a jump skips gives the jump's place.
        Values beyond the curve's range follow `extrapolate`: "constant" gives the nearer end,
        and a value that the extrapolation never reaches gives NaN.

        Examples
        --------
        >>> ramp = Spline(degree=1, breaks=[0, 1, 3, 4], coefficients=[0, 2, 2, 3])
        >>> ramp.inverse([1, 2, 5])
        array([0.5, 2. , 6. ])
        """
        if self.period:
            raise ValueError("A periodic curve takes each value again, so it has no inverse.")
        values = validation.numbers("y", y)
        if values.ndim == 2 and values.shape[1] == 1:
            values = values[:, 0]
        return self.axis.values(self._rising.inverse(values, self.extrapolate))[()]

    def interval(
        self, x: Any, level: float = 0.95, kind: str = "curve", sample_weight: Any = None
    ) -> tuple[Floats, Floats]:
        """Return the low and high ends of an interval at each `x`.

        Parameters
        ----------
        level : float, default 0.95
            The share of cases that the interval should cover.
        kind : {"curve", "observation"}
            Whether it is for the true curve, or for a new noisy reading.
        sample_weight : float or array-like of shape (n,), optional
            The new readings' weights; by default the mean of the training weights.
        """
        offsets = self._offsets(x)
        weights = validation.interval(self.uncertainty, level, kind, sample_weight, offsets.size)
        assert self.uncertainty is not None
        weights = None if weights is None else weights.reshape(offsets.shape)
        half = self.uncertainty.half_width(self.folded(offsets), level, kind, weights)
        values = self.at(offsets)
        return (values - half)[()], (values + half)[()]

    def pieces(self) -> list[Piece]:
        """Return the polynomial pieces from left to right. A repeated knot adds no piece."""
        edges, table = self.polynomials()
        places = self.axis.values(edges)
        return [Piece(*piece) for piece in zip(places[:-1], places[1:], table, strict=True)]

    def polynomials(self) -> tuple[Floats, Floats]:
        """Return the distinct breaks as offsets, and a row of power coefficients per piece."""
        edges = np.unique(self.breaks)
        powers = range(self.degree + 1)
        return edges, np.column_stack([self._bspline(edges[:-1], p) / factorial(p) for p in powers])

    def to_scipy(self) -> BSpline:
        """Return the curve as a `scipy.interpolate.BSpline`, equal to it inside the range.

        It takes x itself, or seconds since 1970 where x is a datetime. SciPy continues the end
        pieces outside the range, or gives NaN if `extrapolate` is "nan" or "error". A periodic
        curve repeats.
        """
        knots, coefficients, degree = self._bspline.tck
        continues = "periodic" if self.period else self.extrapolate not in ("nan", "error")
        return BSpline(knots + self.axis.origin, coefficients.copy(), degree, continues)

    def __repr__(self) -> str:
        start, end = self.domain
        return f"<Spline of degree {self.degree} with {self.size} knots, from {start} to {end}>"

    @cached_property
    def _bspline(self) -> BSpline:
        knots = np.pad(self.breaks, self.degree, mode="edge")
        return BSpline.construct_fast(knots, self.coefficients.copy(), self.degree)

    @cached_property
    def _rising(self) -> Rising:
        return Rising.of(self._bspline, *self.polynomials())

    def _offsets(self, x: Any) -> Floats:
        offsets = self.axis.offsets(x)
        return offsets[:, 0] if offsets.ndim == 2 and offsets.shape[1] == 1 else offsets

    def _fold(self, offsets: Floats) -> tuple[Floats, Floats]:
        """Return the whole periods from the range to each offset, and its place in the range."""
        assert self.period
        with np.errstate(invalid="ignore"):  # infinity has no place
            turns = np.floor((offsets - self.breaks[0]) / self.period)
            return turns, np.clip(offsets - turns * self.period, self.breaks[0], self.breaks[-1])

    def _clip(self, offsets: Floats) -> Floats:
        """Return the nearest points at which the pieces themselves apply."""
        if self.extrapolate == "polynomial":
            return offsets
        return np.asarray(np.clip(offsets, self.breaks[0], self.breaks[-1]))

    def _beyond(self, ends: Floats, offsets: Floats, derivative: int) -> Floats:
        """Evaluate the extrapolation from `ends` out to `offsets`."""
        if self.extrapolate == "error":
            start, end = self.domain
            raise ValueError(
                f"{len(offsets)} of the x values lie outside the fitted range, {start} to {end}. "
                "Leave them out, or fit with another setting of extrapolate."
            )
        if self.extrapolate == "nan":
            return np.full(len(offsets), np.nan)
        slope = self._bspline(ends, nu=1) * (self.extrapolate == "linear")
        if derivative == 0:
            rise = np.multiply(slope, offsets - ends, out=np.zeros(len(ends)), where=slope != 0)
            return self._bspline(ends) + rise
        return slope * (derivative == 1)

    def _area(self, offsets: Floats) -> Floats:
        """Return the integral from the start of the range."""
        if self.period:
            (turns, places), area = self._fold(offsets), self._bspline.antiderivative()
            return np.asarray(turns * area(self.breaks[-1]) + area(places))
        ends = self._clip(offsets)
        trapezoid = (offsets - ends) * (self.at(offsets) + self.at(ends)) / 2
        return np.asarray(self._bspline.antiderivative()(ends) + trapezoid)
