"""Where pictures and reports evaluate a term."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from leanfit.additive.factors import Factor, GapFactor
from leanfit.additive.model import Term
from leanfit.core.arrays import Floats

MOST_LEVELS, MOST_SLICES = 24, 6
_QUANTILES = 0.1, 0.35, 0.65, 0.9
_GAPS = ["present", "missing"]
_TAIL = (
    0.005  # the share of rows at each end that may lie off a panel, so that the rest can be seen
)


class Grid(NamedTuple):
    """Encoded cells of one column, and their labels if they are categories."""

    cells: Floats
    labels: list[str]

    @property
    def places(self) -> Floats:
        """Where the cells lie along a panel."""
        return np.arange(float(len(self.cells))) if self.labels else self.cells

    def locate(self, cells: Floats) -> Floats:
        """Return where any cells lie along the panel; NaN for those that are off it."""
        if not self.labels:
            return np.where((cells >= self.cells[0]) & (cells <= self.cells[-1]), cells, np.nan)
        if self.labels is _GAPS:
            return np.isnan(cells).astype(float)
        places = np.full(len(cells), np.nan)
        for place, cell in enumerate(self.cells):
            places[np.isnan(cells) if np.isnan(cell) else cells == cell] = place
        return places


def grid(term: Term, column: int, cells: Floats, points: int) -> Grid:
    """Return a column's commonest levels among these cells, or points across its range."""
    model = term.model
    known, levels = cells[~np.isnan(cells)], model.variables[column].levels
    if levels is not None:
        counts = np.bincount(known[known >= 0].astype(int), minlength=len(levels))
        places = np.sort(np.argsort(-counts, kind="stable")[:MOST_LEVELS])
        gap = len(known) < len(cells)
        labels = [levels[place] for place in places] + ["missing"] * gap
        return Grid(np.array([*places, *[np.nan] * gap], float), labels)
    if all(isinstance(factor, GapFactor) for factor in _factors(term, column)):
        return Grid(np.array([0, np.nan]), _GAPS)
    breaks = model.knot_vectors[column].breaks
    low, high = breaks[[0, -1]]
    if len(known) and np.ptp(bulk := np.quantile(known, [_TAIL, 1 - _TAIL]).clip(low, high)):
        low, high = max(low, bulk[0] - np.ptp(bulk) / 4), min(high, bulk[1] + np.ptp(bulk) / 4)
    return Grid(np.union1d(np.linspace(low, high, points), breaks.clip(low, high)), [])


def slices(term: Term, grids: Sequence[Grid], cells: Floats) -> tuple[int, dict[str, Floats]]:
    """Return which input of a pair to go along, and the term there at some values of the other."""
    first = int(bool(grids[0].labels))
    along, other, variable = grids[first], grids[1 - first], term.variables[1 - first]
    chosen, labels = other.cells[:MOST_SLICES], other.labels
    if not labels:
        known = np.nan_to_num(cells[1 - first], nan=np.median(other.cells))
        chosen = np.unique(np.quantile(known, _QUANTILES, method="nearest"))
        labels = [str(np.datetime64(int(c), "D")) if variable.dates else f"{c:.4g}" for c in chosen]
    return first, {
        f"{variable.name}: {label}": term.at(*(along.cells, np.array(cell))[:: 1 - 2 * first])
        for cell, label in zip(chosen, labels, strict=False)
    }


def has_gaps(term: Term) -> bool:
    """Say whether a gap in a term's column of numbers has an effect of its own."""
    return any(isinstance(factor, GapFactor) for factor in _factors(term, term.columns[0]))


def _factors(term: Term, column: int) -> list[Factor]:
    products = (each for each in term.model.products if {*term.columns} <= {*each.columns})
    return [factor for each in products for factor in each.factors if factor.column == column]
