"""The checked training rows of a network."""

import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from sklearn.exceptions import DataConversionWarning

from leanfit.core import inputs, validation
from leanfit.core.arrays import Bools, Floats, Ints
from leanfit.core.front import Member
from leanfit.rbf.data import limits
from leanfit.rbf.data.discordancy import discordant_rows
from leanfit.rbf.model import Network
from leanfit.rbf.units.scaling import moments

_CHUNK = 2**18  # activations held at once


@dataclass(frozen=True)
class TrainingTable:
    """Finite rows with positive weights, in the user's units."""

    X: Floats
    y: Floats
    weights: Floats
    x_names: tuple[str, ...] | None = None
    y_name: str | None = None

    @classmethod
    def checked(cls, X: Any, y: Any, sample_weight: Any = None) -> tuple[Self, Ints]:
        """Return a sorted copy of the user's rows, and where each went: −1 if its weight is zero.

        Sorting is what keeps the order of the user's rows from changing any result.
        """
        limits.check_shape(getattr(X, "shape", ()))
        table = inputs.finite_table(X)
        limits.check_shape(table.shape)
        if y is None:
            raise ValueError("A network requires y to be passed, but the target y is None.")
        values = validation.finite_column("y", y, len(table))
        if isinstance(y, np.ndarray | list) and np.ndim(y) == 2:
            message = "A column-vector y was passed when a 1d array was expected. Pass y.ravel()."
            warnings.warn(message, DataConversionWarning, stacklevel=3)
        weights = validation.weights(sample_weight, len(table))
        data = cls(table, values, weights, inputs.names_of(X), validation.name_of(y))
        data, places = data.take(weights > 0), np.full(len(table), -1)
        limits.check_magnitudes(data.domain, data.y, X)
        data, places[weights > 0] = data._sorted()
        return data, places

    def __len__(self) -> int:
        return len(self.y)

    def take(self, rows: Ints | Bools) -> Self:
        """Return some of the rows."""
        if rows.dtype == bool and rows.all():
            return self
        return replace(self, X=self.X[rows], y=self.y[rows], weights=self.weights[rows])

    def sample(self, count: int) -> Self:
        """Return at most this many rows: always the same ones, from all over the table."""
        if len(self) <= count:
            return self
        return self.take(np.random.default_rng(0).choice(len(self), count, replace=False))

    @cached_property
    def domain(self) -> Floats:
        """The least and greatest value of each input."""
        return np.array([[end(column) for column in self.X.T] for end in (np.min, np.max)])

    @cached_property
    def remote(self) -> Bools:
        """Which rows have an input far from all the others: the leverage points."""
        return discordant_rows(self.X)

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

    def designs(self, network: Network) -> Iterator[Floats]:
        """Yield the weighted columns [1, activations, standardised y], some rows at a time."""
        mean, deviation = self.y_moments
        step = max(_CHUNK // (network.size + 2), 1024)
        for start in range(0, len(self), step):
            rows = slice(start, start + step)
            y = (self.y[rows] - mean) / deviation
            block = np.vstack([np.ones(len(y)), network.activations(self.X[rows]).T, y])
            yield (block * np.sqrt(self.shares[rows])).T

    def _sorted(self) -> tuple[Self, Ints]:
        """Return the rows in order, and where each went.

        Exact copies are merged, since they would pass noise off as signal. Where a table has few
        distinct rows, or its repeated inputs often differ in y, equal rows are separate readings
        that happen to agree, and they stay.
        """
        settings = _ranks(np.zeros(len(self), dtype=int), self.X.T)
        readings = _ranks(settings, [self.y])
        order = np.argsort(_ranks(readings, [self.weights]))
        distinct = np.diff(readings[order], prepend=-1) > 0
        if not 20 <= distinct.sum() < 1.1 * np.count_nonzero(np.bincount(settings)):
            distinct[:] = True
        places = np.empty(len(self), dtype=int)
        places[order] = np.cumsum(distinct) - 1
        weights = np.add.reduceat(self.weights[order], np.flatnonzero(distinct))
        return replace(self.take(order[distinct]), weights=weights), places


def _ranks(ranks: Ints, columns: Iterable[Floats]) -> Ints:
    """Break ties in `ranks` by each column in turn. A row's rank counts the rows before it."""
    ranks = ranks.copy()
    tied = np.flatnonzero(np.bincount(ranks)[ranks] > 1)
    for column in columns:
        if not len(tied):
            break
        tied = tied[np.lexsort((column[tied], ranks[tied]))]
        old, values = ranks[tied], column[tied]
        starts = np.r_[True, (old[1:] != old[:-1]) | (values[1:] != values[:-1])]
        firsts = np.maximum.accumulate(np.arange(len(tied)) * starts)
        ranks[tied] += firsts - np.searchsorted(old, old)
        tied = tied[~(starts & np.r_[starts[1:], True])]
    return ranks
