"""The user's table, checked and put in an order of its own."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from leanfit.additive.data.axes import InputAxes
from leanfit.additive.data.problem import TableProblem
from leanfit.additive.data.wild import tame_range
from leanfit.core import validation
from leanfit.core.arrays import Bools, Floats, Ints
from leanfit.core.losses import Loss
from leanfit.core.variables import Variable, describe, encode

MOST_COLUMNS = 5000
SHAPES = ("increasing", "decreasing", "convex", "concave")

_LARGEST = 1e150  # its square is still a float


@dataclass(frozen=True, eq=False)
class RawRows:
    """An encoded table, of which `used` lists the rows that count.

    Attributes
    ----------
    used : ndarray
        In order of y and then of their contents, so that the user's order changes no result.
    weights : ndarray
        For every row. Of a row that was copied, one copy has the weight of all.
    """

    variables: tuple[Variable, ...]
    X: Floats
    y: Floats
    weights: Floats
    exposure: Floats
    loss: Loss
    used: Ints
    y_name: str | None = None
    classes: tuple[str, str] | None = None

    @classmethod
    def checked(cls, X: Any, y: Any, sample_weight: Any, exposure: Any, loss: Loss) -> Self:
        variables = describe(X)
        if len(variables) > MOST_COLUMNS:
            raise ValueError(
                f"X has {len(variables):,} columns, and an additive model takes at most "
                f"{MOST_COLUMNS:,}. Pass text as one column, not as a column for each level."
            )
        table = encode(variables, X)
        if not len(table):
            raise ValueError("X has no rows.")
        values = validation.finite_column("y", y, len(table))
        for variable, cells in zip((*variables, Variable("y")), (*table.T, values), strict=True):
            validation.refuse_rows(abs(cells) > _LARGEST, f"{variable.name} is beyond {_LARGEST:g}")
        weights, times = validation.weights(sample_weight, len(table)), np.ones(len(table))
        if exposure is not None:
            if loss.link != "log":
                raise ValueError("exposure belongs to loss='poisson'. Give both, or neither.")
            times = validation.finite_column("exposure", exposure, len(table))
        loss.check(values, times)
        return cls(
            variables, table, values, weights, times, loss, np.flatnonzero(weights)
        )._sorted()

    def without(self, rows: Ints) -> Self:
        return replace(self, used=self.used[~np.isin(self.used, rows)])

    def sample(self, count: int) -> Ints:
        """Return at most this many rows, spread evenly over the values of y."""
        count = min(count, len(self.used))
        return self.used[(np.arange(count) * 2 + 1) * len(self.used) // (2 * count)]

    def wild(self) -> Ints:
        """Return the rows whose y stands far apart from the rest."""
        low, high = tame_range(self.y[self.used])
        return np.flatnonzero(((self.y < low) | (self.y > high)) & (self.weights > 0))

    @cached_property
    def y_scaling(self) -> tuple[float, float]:
        """What is taken from y, and what it is then divided by."""
        if self.loss.link != "identity":
            return 0.0, 1.0
        y, weights = self.y[self.used], self.weights[self.used] / self.weights.max()
        if self.loss.robust:
            y = y.clip(*tame_range(y))
        if not (spread := np.ptp(y)):
            return y[0], 1.0
        centre = np.average(y, weights=weights)
        return centre, spread * np.sqrt(np.average(((y - centre) / spread) ** 2, weights=weights))

    def problem(self, axes: InputAxes, rows: Ints) -> TableProblem:
        """Return these rows as the search takes them."""
        centre, scale = self.y_scaling
        y, weights = (self.y[rows] - centre) / scale, self.weights[rows] / self.weights.max()
        table = axes.table(self.X, rows)
        return TableProblem(
            axes, table, y, weights / weights.mean(), self.exposure[rows], self.loss
        )

    def shapes(self, shape: Any) -> dict[int, tuple[str, ...]]:
        """Return the user's `shape` by the places of its columns."""
        if not isinstance(shape, Mapping | None):
            raise ValueError(
                f"shape must map inputs to shapes, as in {{'age': 'increasing'}}, not be {shape!r}."
            )
        shapes = {}
        for key, given in (shape or {}).items():
            column = self._column(key)
            shapes[column] = words = tuple(given) if isinstance(given, tuple | list) else (given,)
            for word in words:
                validation.one_of(f"The shape of {key!r}", word, SHAPES)
            if {*SHAPES[:2]} <= {*words} or {*SHAPES[2:]} <= {*words}:
                raise ValueError(f"The shapes of {key!r} contradict each other: {words}.")
            if self.variables[column].levels is not None:
                raise ValueError(f"{key!r} holds categories, which have no order to give a shape.")
        return shapes

    def _column(self, key: Any) -> int:
        names = [variable.name for variable in self.variables]
        if isinstance(key, str):
            alike = [name for name in names if name.casefold() == key.casefold()]
            if key in names or len(alike) == 1:
                return names.index(key if key in names else alike[0])
            raise ValueError(f"shape names {key!r}, but the inputs are {', '.join(names[:40])}.")
        return validation.whole_number("A column's place in shape", key, 0, len(names) - 1)

    def _sorted(self) -> Self:
        frame = pd.DataFrame(self.X, copy=False)
        keys = pd.util.hash_pandas_object(frame, index=False).to_numpy()
        order = np.lexsort(
            [each[self.used] for each in (self.weights, self.exposure, keys, self.y)]
        )
        rows = replace(self, used=self.used[order])
        keys, y, exposure = (each[rows.used] for each in (keys, self.y, self.exposure))
        first = np.r_[True, (keys[1:] != keys[:-1]) | (np.diff(y) != 0) | (np.diff(exposure) != 0)]
        if first.all() or len(np.unique(keys)) < first.sum() or rows._could_coincide(first):
            return rows
        # Copies would pass for evidence, and let a fold predict rows that it has seen.
        weights = self.weights.copy()
        weights[rows.used[first]] = np.add.reduceat(weights[rows.used], np.flatnonzero(first))
        return replace(self, weights=weights, used=rows.used[first])

    def _could_coincide(self, distinct: Bools) -> bool:
        """Say whether two rows might be equal by chance, were the columns independent."""
        rows, expected = self.used[distinct], len(self.used) ** 2 / 2
        for cells in self.X.T:
            counts = np.unique(cells[rows], return_counts=True)[1]
            expected *= float(counts @ counts) / len(rows) ** 2
        return expected > 0.01
