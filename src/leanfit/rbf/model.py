"""A fitted network: plain immutable data, evaluated with NumPy."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from leanfit.core import inputs, validation
from leanfit.core.arrays import Floats, keep

IGNORED = 1e100
"""The width along an input that a unit ignores."""

_CHUNK = 2**15  # activations held at once: few enough to stay in the processor's cache


@dataclass(frozen=True, eq=False, repr=False)
class Network:
    """A bias plus Gaussian units. Call it on a table to evaluate it.

    Its value is ``bias + Σⱼ weights[j] · exp(−½ Σₖ ((x[k] − centers[j, k]) / widths[j, k])²)``,
    with everything in the data's own units.

    Attributes
    ----------
    centers, widths : ndarray of shape (size, inputs)
        Each unit's place, and its σ along each input: 1e100 along one that it ignores.
    weights : ndarray of shape (size,)
        Each unit's height.
    bias : float
        The value far from every unit.
    domain : ndarray of shape (2, inputs)
        The least and greatest training value of each input.
    x_names : tuple of str or None
        The names of the input columns. A data frame with other columns is refused.
    y_name : str or None
        The name of the output column.
    uncertainty : Ensemble or None
        What `interval` needs. `RBFRegressor.with_intervals` supplies it.

    Examples
    --------
    >>> bump = Network([[0, 0]], [[1, 2]], [3], bias=1, domain=[[-1, -1], [1, 1]])
    >>> bump([[0, 0], [1, 2]]).round(3)
    array([4.   , 2.104])
    >>> bump.gradient([[1, 2]]).round(3)
    array([[-1.104, -0.552]])
    """

    centers: Floats
    widths: Floats
    weights: Floats
    bias: float
    domain: Floats
    x_names: tuple[str, ...] | None = None
    y_name: str | None = None
    uncertainty: "Ensemble | None" = None

    def __post_init__(self) -> None:
        for name in ("centers", "widths", "weights", "bias", "domain"):
            array = np.array(validation.numbers(name, getattr(self, name)), order="C")
            if not np.isfinite(array).all():
                raise ValueError(f"{name} must hold only finite numbers.")
            keep(self, name, array)
        if np.ndim(self.bias) or self.weights.ndim != 1:
            raise ValueError("bias must be one number, and weights a list of numbers.")
        object.__setattr__(self, "bias", float(self.bias))
        if self.domain.ndim != 2 or len(self.domain) != 2 or not self.domain.size:
            raise ValueError("domain must be two rows: each input's least and greatest value.")
        shape = (self.size, self.inputs)
        for name in ("centers", "widths"):
            if not self.size and not getattr(self, name).size:
                keep(self, name, np.empty(shape))
            if getattr(self, name).shape != shape:
                raise ValueError(f"{name} must have a row per weight and a column per input.")
        if (self.widths <= 0).any():
            raise ValueError("widths must be positive.")
        names = inputs.one_name_each("x_names", self.x_names, self.inputs)
        object.__setattr__(self, "x_names", names)
        if self.uncertainty and self.uncertainty.noise.inputs != self.inputs:
            raise ValueError("uncertainty must have the network's inputs.")

    @property
    def size(self) -> int:
        """The number of Gaussian units."""
        return len(self.weights)

    @property
    def inputs(self) -> int:
        """The number of inputs."""
        return self.domain.shape[1]

    def __call__(self, X: Any) -> Floats:
        """Return the value at each row of `X`. With one input, `X` may be a plain list."""
        points = self._points(X)
        values = np.empty(len(points))
        for rows, activations in self._chunks(points):
            values[rows] = self.bias + self.weights @ activations
        return values

    def gradient(self, X: Any) -> Floats:
        """Return the derivative by each input at each row of `X`, as (rows, inputs)."""
        points = self._points(X)
        slopes = np.empty(points.shape)
        for rows, activations in self._chunks(points):
            for k in range(self.inputs):
                terms = activations * self._offsets(points[rows], k)
                slopes[rows, k] = -(self.weights / self.widths[:, k]) @ terms
        return slopes

    def interval(
        self, X: Any, level: float = 0.95, kind: str = "curve", sample_weight: Any = None
    ) -> tuple[Floats, Floats]:
        """Return the low and high ends of an interval at each row of `X`.

        Parameters
        ----------
        level : float, default 0.95
            The share of cases that the interval should cover.
        kind : {"curve", "observation"}
            Whether it is for the true mean, or for a new noisy reading.
        sample_weight : array of shape (rows,), optional
            The new readings' weights; by default the mean of the training weights.
        """
        points = self._points(X)
        weights = validation.interval(self.uncertainty, level, kind, sample_weight, len(points))
        assert self.uncertainty is not None
        values = self(points)
        half = self.uncertainty.half_width(points, values, level, kind, weights)
        return values - half, values + half

    def activations(self, X: Any) -> Floats:
        """Return each unit's value from 0 to 1 at each row of `X`, as (rows, size)."""
        return self._activations(self._points(X)).T

    def __repr__(self) -> str:
        return f"<Network of {self.size} units on {self.inputs} inputs>"

    def _points(self, X: Any) -> Floats:
        inputs.check_names(X, self.x_names)
        points = inputs.table(X)
        if points.ndim < 2:
            points = points.reshape((-1, 1) if self.inputs == 1 else (1, -1))
        if points.shape[1:] != (self.inputs,):
            raise ValueError(
                f"X must have shape (rows, {self.inputs}), a column per input of the network, "
                f"but has shape {np.shape(X)}."
            )
        return points

    def _chunks(self, points: Floats) -> Iterator[tuple[slice, Floats]]:
        step = max(_CHUNK // max(self.size, 1), 64)
        for start in range(0, len(points), step):
            rows = slice(start, start + step)
            yield rows, self._activations(points[rows])

    def _activations(self, points: Floats) -> Floats:
        squares = np.zeros((self.size, len(points)))
        with np.errstate(over="ignore"):  # infinitely far from a unit is simply outside it
            for k in range(self.inputs):
                offsets = self._offsets(points, k)
                squares += np.square(offsets, out=offsets)
        squares *= -0.5
        return np.exp(squares, out=squares)

    def _offsets(self, points: Floats, k: int) -> Floats:
        """Return how many widths each point lies from each centre, along input `k`."""
        offsets = np.ascontiguousarray(points[:, k]) - self.centers[:, k, None]
        offsets /= self.widths[:, k, None]
        return offsets


@dataclass(frozen=True, eq=False)
class Ensemble:
    """The plain data behind a network's intervals.

    Attributes
    ----------
    networks : tuple of Network
        Refits to resampled data. Their scatter around the network is its standard error.
    noise : Network
        The standard deviation of a reading of weight `typical_weight`.
    ratios : ndarray
        Ascending quantiles of the held-out errors' size, over the `deviation` expected of them.
    typical_weight : float
        The mean of the training weights.
    least_noise : float
        A floor under `noise`, which is an estimate and may dip to zero.
    """

    networks: tuple[Network, ...]
    noise: Network
    ratios: Floats
    typical_weight: float = 1.0
    least_noise: float = 0.0

    def __post_init__(self) -> None:
        validation.positive("typical_weight", self.typical_weight)
        if not 0 <= self.least_noise < np.inf:
            raise ValueError("least_noise must be a number of zero or more.")
        if {network.inputs for network in self.networks} != {self.noise.inputs}:
            raise ValueError("networks must hold networks with the same inputs as noise.")
        ratios = validation.finite_column("ratios", self.ratios)
        if not len(ratios) or (np.diff(ratios, prepend=0) < 0).any():
            raise ValueError("ratios must ascend from zero or more.")
        keep(self, "ratios", ratios)

    def standard_error(self, points: Floats, values: Floats) -> Floats:
        """Return the standard error of the `values` that a network takes at `points`."""
        squares = sum((network(points) - values) ** 2 for network in self.networks)
        return np.sqrt(squares / len(self.networks))

    def deviation(self, points: Floats, values: Floats, weights: Floats | None) -> Floats:
        """Return the standard deviation of new readings around `values`."""
        noise = np.maximum(self.noise(points), self.least_noise)
        if weights is not None:
            with np.errstate(divide="ignore"):
                noise *= np.sqrt(self.typical_weight / weights)
        return np.hypot(noise, self.standard_error(points, values))

    def half_width(
        self, points: Floats, values: Floats, level: float, kind: str, weights: Floats | None
    ) -> Floats:
        """Return how far an interval reaches on each side of `values`."""
        from scipy.special import ndtri, stdtrit

        if kind == "curve":
            factor = stdtrit(len(self.networks), (1 + level) / 2)
            return factor * self.standard_error(points, values)
        levels = np.arange(len(self.ratios) + 1) / (len(self.ratios) + 1)
        factor = np.interp(level, levels, np.pad(self.ratios, (1, 0)))
        # Past the largest error seen, the tail goes on as a Gaussian's would.
        factor *= max(ndtri((1 + level) / 2) / ndtri((1 + levels[-1]) / 2), 1.0)
        return factor * self.deviation(points, values, weights)
