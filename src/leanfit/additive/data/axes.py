"""The inputs as the search sees them: columns with no gaps, and the sites where knots may go.

A column of numbers gives one axis, and a second that marks its gaps if it has any. A column of
categories gives one axis of group numbers. A column with nothing to tell rows apart gives none.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from leanfit.additive.data.wild import tame_range
from leanfit.core.arrays import Floats, Ints
from leanfit.core.variables import Variable

RARE = 5
"""The levels that have fewer rows than this are merged into one group."""

MOST_GROUPS = 256
"""All but this many of the commonest levels count as rare."""

SITES_PER_CELL = 8
"""Screening looks at every so many sites, and mutation reaches those between."""

_EVEN = 0.3  # the share of the sites that are spread by distance; the rest are spread by rows


@dataclass(frozen=True, eq=False)
class InputAxis:
    """One axis.

    Attributes
    ----------
    column : int
        The place in the table of the column that it comes from.
    sites : ndarray
        For numbers, the places for knots, with the ends of the range. Else the groups' numbers.
    typical : float
        The median of numbers, which stands in for their gaps.
    groups : ndarray
        For categories, the group of each level and, last, that of gaps; -1 if no row has it.
    shares : ndarray
        For categories, each group's share of the rows.
    shape : tuple of str
        How the model must depend on it.
    """

    column: int
    kind: Literal["number", "level", "missing"]
    sites: Floats
    typical: float = 0.0
    groups: Ints | None = None
    shares: Floats | None = None
    shape: tuple[str, ...] = ()

    def values(self, cells: Floats) -> Floats:
        """Return where encoded cells lie on this axis."""
        gaps = np.isnan(cells)
        if self.kind == "missing":
            return gaps.astype(float)
        if self.groups is not None:
            return self.groups[np.where(gaps, -1, cells).astype(int)].astype(float)
        return np.clip(np.where(gaps, self.typical, cells), *self.sites[[0, -1]])


@dataclass(frozen=True, eq=False)
class InputAxes(Sequence[InputAxis]):
    """Every axis of a table, with their properties also as arrays.

    Attributes
    ----------
    cells : int
        The number of intervals into which screening divides an axis of numbers.
    """

    axes: tuple[InputAxis, ...]
    cells: int

    @classmethod
    def of(
        cls, variables: Sequence[Variable], X: Floats, shapes: Mapping[int, tuple[str, ...]]
    ) -> "InputAxes":
        """Return the axes of an encoded table, given the shapes by column."""
        cells = 2 ** int(np.clip(np.log2(len(X)) // 2, 3, 5))
        axes: list[InputAxis] = []
        for column, variable in enumerate(variables):
            if variable.levels is None:
                found = _numbers(column, X[:, column], cells, shapes.get(column, ()))
            else:
                found = _categories(column, X[:, column], len(variable.levels))
            axes += (axis for axis in found if len(axis.sites) > 1)
        return cls(tuple(axes), cells)

    def __len__(self) -> int:
        return len(self.axes)

    def __getitem__(self, place: int) -> InputAxis:  # type: ignore[override]
        return self.axes[place]

    def table(self, X: Floats, rows: Ints) -> Floats:
        """Return these rows of an encoded table, with shape (axes, rows)."""
        table = np.empty((len(self), len(rows)))
        for place, axis in enumerate(self.axes):
            table[place] = axis.values(X[rows, axis.column])
        return table

    # Each array has one more entry, for the axis -1 of the constant factor.

    @cached_property
    def columns(self) -> Ints:
        """Each axis's column."""
        return np.array([*(axis.column for axis in self.axes), -1])

    @cached_property
    def last(self) -> Ints:
        """The place of each axis's last site."""
        return np.array([*(len(axis.sites) - 1 for axis in self.axes), 0])

    @cached_property
    def sites(self) -> Floats:
        """The sites, in rows of equal length."""
        sites = np.zeros((len(self) + 1, self.last.max() + 1))
        for row, axis in zip(sites, self.axes, strict=False):
            row[: len(axis.sites)] = axis.sites
        return sites

    @cached_property
    def grid(self) -> Floats:
        """Points on each axis that are evenly spread among its sites."""
        ranks = np.linspace(0, 1, 2 * self.cells + 1)
        grid = np.zeros((len(self) + 1, len(ranks)))
        for row, axis in zip(grid, self.axes, strict=False):
            row[:] = np.interp(ranks, np.linspace(0, 1, len(axis.sites)), axis.sites)
        return grid


def _numbers(column: int, cells: Floats, count: int, shape: tuple[str, ...]) -> Iterator[InputAxis]:
    known = cells[~np.isnan(cells)]
    if len(known):
        known = np.clip(known, *tame_range(known))
        median = float(np.quantile(known, 0.5, method="lower"))
        yield InputAxis(column, "number", _sites(known, count), median, shape=shape)
    if 0 < len(known) < len(cells):
        yield InputAxis(column, "missing", np.arange(2.0))


def _sites(values: Floats, cells: int) -> Floats:
    """Return values that divide the rows, and less so the range, into about equal parts."""
    distinct, counts = np.unique(values, return_counts=True)
    if len(distinct) <= SITES_PER_CELL * cells:
        return distinct
    weights = np.minimum(counts, len(values) / cells)  # a common value gets one site, not many
    ranks = np.cumsum(weights) - weights / 2
    places = (1 - _EVEN) * _unit(ranks) + _EVEN * _unit(distinct)
    wanted = np.linspace(0, places[-1], SITES_PER_CELL * cells + 1)
    return np.unique(distinct[np.searchsorted(places, wanted)])


def _unit(ascending: Floats) -> Floats:
    return (ascending - ascending[0]) / (ascending[-1] - ascending[0])


def _categories(column: int, cells: Floats, levels: int) -> Iterator[InputAxis]:
    counts = np.bincount(np.where(np.isnan(cells), levels, cells).astype(int), minlength=levels + 1)
    common = np.argsort(-counts, kind="stable")[: min((counts >= RARE).sum(), MOST_GROUPS)]
    groups = np.full(levels + 1, len(common))
    groups[common] = np.arange(len(common))
    shares = np.trim_zeros(np.bincount(groups, counts), "b") / len(cells)
    groups[counts == 0] = -1
    yield InputAxis(column, "level", np.arange(float(len(shares))), groups=groups, shares=shares)
