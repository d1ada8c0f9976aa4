"""The checked training rows of a network, and the limits on them."""

import warnings
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from sklearn.exceptions import DataConversionWarning

from leanfit import validation
from leanfit.arrays import Bools, Floats, Ints
from leanfit.front import Member
from leanfit.rbf import inputs
from leanfit.rbf.model import Network

MAX_ROWS = 10_000_000
MAX_INPUTS = 10_000
MAX_CELLS = 200_000_000

_LARGEST = 1e80


@dataclass(frozen=True)
class Data:
    """Finite rows with positive weights, in the user's units."""

    X: Floats
    y: Floats
    weights: Floats
    x_names: tuple[str, ...] | None = None
    y_name: str | None = None

    @classmethod
    def checked(cls, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Return a copy of the user's rows, without those of weight zero."""
        _check_shape(getattr(X, "shape", ()))
        table = inputs.finite_table(X)
        _check_shape(table.shape)
        if y is None:
            raise ValueError("A network requires y to be passed, but the target y is None.")
        values = validation.finite_column("y", y, len(table))
        if isinstance(y, np.ndarray | list) and np.ndim(y) == 2:
            message = "A column-vector y was passed when a 1d array was expected. Pass y.ravel()."
            warnings.warn(message, DataConversionWarning, stacklevel=3)
        weights = validation.weights(sample_weight, len(table))
        data = cls(table, values, weights, inputs.names_of(X), validation.name_of(y))
        data = data.take(weights > 0)._without_copies()
        _check_magnitudes(data, X)
        return data

    def __len__(self) -> int:
        return len(self.y)

    def take(self, rows: Ints | Bools) -> Self:
        """Return some of the rows."""
        return replace(self, X=self.X[rows], y=self.y[rows], weights=self.weights[rows])

    def sample(self, count: int) -> Self:
        """Return at most this many rows: always the same ones, from all over the table."""
        if len(self) <= count:
            return self
        return self.take(np.random.default_rng(0).choice(len(self), count, replace=False))

    @cached_property
    def domain(self) -> Floats:
        """The least and greatest value of each input."""
        return np.array([self.X.min(axis=0), self.X.max(axis=0)])

    @cached_property
    def shares(self) -> Floats:
        """The weights, scaled to sum to one."""
        relative = self.weights / self.weights.max()
        return relative / relative.sum()

    @cached_property
    def y_moments(self) -> tuple[float, float]:
        """The weighted mean and standard deviation of y; 1 for the latter if y is constant."""
        mean, deviation = moments(self.y, self.shares)
        return mean, deviation or 1.0

    def network(self, centers: Floats, widths: Floats, weights: Floats, bias: float) -> Network:
        """Return the network with these parameters, knowing these rows' range and names."""
        return Network(centers, widths, weights, bias, self.domain, self.x_names, self.y_name)

    def member(self, network: Network, residuals: Floats) -> Member[Network]:
        """Return a network with its errors on these rows."""
        largest = float(np.abs(residuals).max())
        rmse = largest * float(np.sqrt(self.shares @ (residuals / (largest or 1.0)) ** 2))
        rss = rmse * rmse * float(self.weights.sum())
        return Member(network, rss, rmse, largest, loss=(rmse / self.y_moments[1]) ** 2)

    def _without_copies(self) -> Self:
        """Merge rows that are exact copies, which would otherwise pass noise off as signal.

        Where a table has few distinct rows, or its repeated inputs often differ in y, equal rows
        are separate readings that happen to agree, and they stay.
        """
        if len(np.unique(self.y)) == len(self):
            return self
        settings = _labels(self.X)
        _, first, groups = np.unique(
            _labels(np.column_stack([settings, self.y])), return_index=True, return_inverse=True
        )
        if not 20 <= len(first) < min(len(self), 1.1 * (settings.max() + 1)):
            return self
        order = np.argsort(first)
        weights = np.bincount(groups, self.weights).astype(float)
        return replace(self.take(first[order]), weights=weights[order])


def moments(values: Floats, shares: Floats) -> tuple[float, float]:
    """Return the weighted mean and standard deviation; 0 if the values differ by round-off."""
    low, high = float(values.min()), float(values.max())
    if high - low <= 4 * np.finfo(float).eps * abs(high):
        return low, 0.0
    unit = (values - low) / (high - low)
    mean = float(shares @ unit)
    return low + mean * (high - low), float(np.sqrt(shares @ (unit - mean) ** 2)) * (high - low)


def _labels(table: Floats) -> Ints:
    """Return a number for each row, counting from 0, that is equal only for equal rows."""
    whole_rows = np.ascontiguousarray(table).view(f"V{8 * table.shape[1]}").ravel()
    return np.unique(whole_rows, return_inverse=True)[1]


def _check_magnitudes(data: Data, X: Any) -> None:
    """Refuse numbers whose squares, or whose ratios to an ignored width, floats cannot hold."""
    sizes = np.append(np.abs(data.domain).max(axis=0), np.abs(data.y).max())
    for k in np.flatnonzero((sizes > _LARGEST) | ((sizes > 0) & (sizes < 1 / _LARGEST))):
        raise ValueError(
            f"{inputs.label(X, k) if k < len(sizes) - 1 else 'y'} reaches {sizes[k]:.3g}, outside "
            f"the magnitudes from {1 / _LARGEST:g} to {_LARGEST:g} that are allowed. Rescale it."
        )


def _check_shape(shape: tuple[int, ...]) -> None:
    if len(shape) != 2:
        return
    rows, columns = shape
    if not rows or not columns:
        lacking = "feature(s)" if rows else "sample(s)"
        raise ValueError(f"X has 0 {lacking} (shape={shape}) while a minimum of 1 is required.")
    if rows > MAX_ROWS or columns > MAX_INPUTS or rows * columns > MAX_CELLS:
        raise ValueError(
            f"X has {rows:,} rows and {columns:,} columns. A network takes at most {MAX_ROWS:,} "
            f"rows, {MAX_INPUTS:,} columns and {MAX_CELLS:,} cells. Fit a sample of them."
        )
