"""A fitted spline: plain immutable data, evaluated with SciPy."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from math import factorial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.interpolate import BSpline

from leanfit.core import validation
from leanfit.core.arrays import Floats, keep
from leanfit.core.axis import MOST_SECONDS, Axis
from leanfit.core.scales import LINKS, LinkName, composed, log_series
from leanfit.spline.bands import Bands
from leanfit.spline.extension import Extension
from leanfit.spline.integration import quadrature
from leanfit.spline.inverse import Rising
from leanfit.spline.terms import Covariates, Season, columns_at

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
    derivatives, integrals and pieces are per second. On log scales, `breaks`, `coefficients`, the
    pieces and the extrapolation are on those scales; all else is in the user's units.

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
        How x becomes an offset. For ordinary numbers the offset is x itself; under `log_x` it is
        the natural logarithm of x.
    x_name, y_name : str or None
        The names of the columns that it was fitted to.
    period : float or None
        If set, the range is one period long and the curve repeats, whatever `extrapolate` says.
    uncertainty : Bands or None
        What `interval` needs. `SplineRegressor.with_intervals` supplies it.
    link : {"identity", "log", "logit"}
        The function of y that the pieces give. It is "log" under `log_y`.
    nonnegative : bool
        Whether the extrapolation stops at zero.
    season : Season or None
        A cycle that is added on the link's scale. The knots and pieces are the `trend`'s.
    covariates : Covariates or None
        Effects that are added likewise. Where none are given, the curve is that at their means.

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
    link: LinkName = "identity"
    nonnegative: bool = False
    season: Season | None = None
    covariates: Covariates | None = None

    def __post_init__(self) -> None:
        validation.whole_number("degree", self.degree, 0, MAX_DEGREE)
        validation.one_of("extrapolate", self.extrapolate, EXTRAPOLATIONS)
        validation.one_of("link", self.link, LINKS)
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

    @property
    def transformed(self) -> bool:
        """Whether the pieces are on another scale than the user's x or y."""
        return self.axis.kind == "log" or self.link != "identity"

    @property
    def predictor(self) -> "Spline":
        """The spline on its own scales: from the logarithm of x, say, to that of y."""
        axis = Axis() if self.axis.kind == "log" else self.axis
        return replace(self, axis=axis, link="identity", uncertainty=None)

    @property
    def trend(self) -> "Spline":
        """The curve without its season, and at the covariates' means."""
        return replace(self, season=None, covariates=None, uncertainty=None)

    def __call__(self, x: Any, derivative: int = 0, covariates: Any = None) -> Floats:
        """Return the curve's value, or a derivative, at `x`. A column (n, 1) gives (n,)."""
        offsets, order = self._offsets(x), validation.whole_number("derivative", derivative)
        shift = self.shift(offsets, covariates)
        if not (order and self.transformed):
            values = self.at(offsets, order)
            return LINKS[self.link].inverse(
                values if order or covariates is None else values + shift
            )[()]
        series = [self.at(offsets, power) / factorial(power) for power in range(order + 1)]
        series[0] = series[0] + shift
        if self.axis.kind == "log":
            series = composed(series, log_series(np.exp(offsets), order))
        return composed(LINKS[self.link].series(series[0], order), series)[-1] * factorial(order)

    def at(self, offsets: Floats, derivative: int = 0) -> Floats:
        """Evaluate the curve at offsets on `axis`, and leave the result on the link's scale."""
        values = self._extension.at(offsets, derivative)
        return values + self.season(offsets, derivative) if self.season else values

    def folded(self, offsets: Floats) -> Floats:
        """Return offsets moved by whole periods into the range, if the curve repeats."""
        return self._extension.fold(offsets)[1]

    def integral(self, a: Any, b: Any) -> Floats:
        """Return the integral from `a` to `b`, following `extrapolate` outside the range."""
        starts, ends = self.axis.offsets(a, "a"), self.axis.offsets(b, "b")
        outside = self._extension.outside(np.append(starts, ends)).any()
        closed = not (self.transformed or self.season or (self.nonnegative and outside))
        area = self._extension.area if closed else self._quadrature
        return (area(ends) - area(starts))[()]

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
        values = self._readings(y)
        if self.nonnegative:
            values = np.where(values < 0, np.nan, values)
        targets = LINKS[self.link].forward(values)
        return self.axis.values(self._rising.inverse(targets, self.extrapolate))[()]

    def interval(
        self,
        x: Any,
        level: float = 0.95,
        kind: str = "curve",
        sample_weight: Any = None,
        covariates: Any = None,
    ) -> tuple[Floats, Floats]:
        """Return the low and high ends of an interval at each `x`.

        Parameters
        ----------
        level : float, default 0.95
            The share of cases that the interval should cover.
        kind : {"curve", "observation"}
            Whether it is for the true curve, or for a new noisy reading.
        sample_weight : float or array-like of shape (n,), optional
            The new readings' weights; by default those of the training rows nearby.
        covariates : array-like or data frame, optional
            A row for each x, or one for all; by default their means.
        """
        offsets = self._offsets(x)
        weights = validation.interval(self.uncertainty, level, kind, sample_weight, offsets.size)
        low, high = self.band(offsets, level, kind, weights, covariates)
        return LINKS[self.link].inverse(low)[()], LINKS[self.link].inverse(high)[()]

    def band(
        self,
        offsets: Floats,
        level: float,
        kind: str,
        weights: Floats | None = None,
        covariates: Any = None,
    ) -> tuple[Floats, Floats]:
        """Return an interval at offsets on `axis`, and leave it on the link's scale."""
        assert self.uncertainty is not None
        values, link = self.at(offsets) + self.shift(offsets, covariates), LINKS[self.link]
        if weights is not None:
            weights = weights.reshape(offsets.shape)
            if self.uncertainty.sigmas is not None:  # the weights are of y itself
                weights = weights * link.slope(link.inverse(values)) ** 2
        columns = columns_at(offsets, self.covariates, covariates, self.season)
        half = self.uncertainty.half_width(self.folded(offsets), level, kind, weights, columns)
        least = 0.0 if self.nonnegative and kind == "curve" else -np.inf
        low, high = self.uncertainty.ends(values, half)
        return np.maximum(low, least), high

    def inverse_interval(
        self, y: Any, level: float = 0.95, sample_weight: Any = None
    ) -> tuple[NDArray[Any], NDArray[Any]]:
        """Return the least and greatest x of a monotone curve that could give each reading `y`.

        These are the x whose observation interval holds the reading. An end that no x within a
        whole range of the data rules out is infinite, or NaT for dates, or 0 on a log axis.
        """
        if sample_weight is not None and np.ndim(sample_weight):
            each = zip(np.ravel(y), validation.weights(sample_weight, np.size(y)), strict=True)
            low, high = np.transpose([self.inverse_interval(v, level, w) for v, w in each])
            return low, high
        validation.interval(self.uncertainty, level, "observation", None, 0)
        assert self.uncertainty is not None
        line, places = (
            replace(self, extrapolate="linear", nonnegative=False),
            self.uncertainty.places,
        )
        grid = np.union1d(np.linspace(places[:-1], places[1:], 30), self.breaks)
        weights = validation.interval(
            self.uncertainty, level, "observation", sample_weight, len(grid)
        )
        readings = LINKS[self.link].forward(self._readings(y))
        ends = line._rising.within(readings, grid, *line.band(grid, level, "observation", weights))
        return self.axis.values(ends[0]), self.axis.values(ends[1])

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
        if self.transformed:
            raise ValueError(
                "On log scales the curve is no spline in x and y. Use model.predictor.to_scipy()."
            )
        if self.season:
            raise ValueError("With a season the curve is no spline. Use model.trend.to_scipy().")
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
    def _extension(self) -> Extension:
        return Extension(self._bspline, self.axis, self.extrapolate, self.period, self.nonnegative)

    @cached_property
    def _rising(self) -> Rising:
        if self.period:
            raise ValueError("A periodic curve takes each value again, so it has no inverse.")
        if self.season:
            raise ValueError("A curve with a season has no inverse. Use model.trend.inverse.")
        return Rising.of(self._bspline, *self.polynomials())

    def _offsets(self, x: Any) -> Floats:
        offsets = self.axis.offsets(x)
        return offsets[:, 0] if offsets.ndim == 2 and offsets.shape[1] == 1 else offsets

    def shift(self, offsets: Floats, table: Any) -> Floats | float:
        """Return what the user's covariates add on the link's scale."""
        if table is None:
            return 0.0
        if self.covariates is None:
            raise ValueError("covariates were given, but the model was fitted without any.")
        return columns_at(offsets, self.covariates, table, None) @ self.covariates.effects

    @staticmethod
    def _readings(y: Any) -> Floats:
        values = validation.numbers("y", y)
        return values[:, 0] if values.ndim == 2 and values.shape[1] == 1 else values

    def _quadrature(self, offsets: Floats) -> Floats:
        """Return the integral from the start of the range, where it has no closed form."""

        def integrand(u: Floats) -> Floats:
            values = LINKS[self.link].inverse(self.at(u))
            return values * np.exp(u) if self.axis.kind == "log" else values

        turns, places = self._extension.fold(offsets)
        self.at(places)  # refuses what extrapolate refuses
        wavelength = self.season.period / self.season.harmonics if self.season else None
        areas, whole = quadrature(integrand, self.breaks, places, wavelength)
        return np.asarray(turns * whole + areas)
