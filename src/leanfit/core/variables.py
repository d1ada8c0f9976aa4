"""Raw tables, whose columns hold numbers, dates or categories, and may have gaps.

`describe` finds what each column is, and `encode` turns any table with those columns into floats.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leanfit.core import inputs, validation
from leanfit.core.arrays import Bools, Floats, Ints
from leanfit.core.axis import Axis

UNSEEN = -1.0
"""The code of a label that is not among a variable's levels."""

_DAY = 86_400
_STRAY_WORDS = 3  # so few words among ten times as many numbers mark gaps, and are not categories


@dataclass(frozen=True)
class Variable:
    """A column of a raw table.

    Attributes
    ----------
    levels : tuple of str, or None
        The labels of a column of categories; None for numbers and dates.
    dates : bool
        Whether it holds dates, which count as days since 1970.

    Examples
    --------
    >>> Variable("alloy", ("brass", "steel")).encode(["steel", "tin", None, "brass"])
    array([ 1., -1., nan,  0.])
    """

    name: str
    levels: tuple[str, ...] | None = None
    dates: bool = False

    def __post_init__(self) -> None:
        if self.levels is not None and (self.dates or len(set(self.levels)) < len(self.levels)):
            raise ValueError(f"The levels of {self.name!r} must be distinct labels, not dates.")

    def encode(self, cells: Any) -> Floats:
        """Return each cell's number, or its level's place. A gap is NaN."""
        cells, what = np.atleast_1d(_array(cells)), f"Column {self.name!r}"
        if self.levels is not None:
            codes, labels = factorize(cells)
            places = {label: place for place, label in enumerate(self.levels)}
            return np.array([*(places.get(label, UNSEEN) for label in labels), np.nan])[codes]
        if cells.dtype.kind in "OUS" or self.dates:
            known, values = ~_gaps(cells), np.full(cells.shape, np.nan)
            values[known] = self._numbers(what, cells[known])
        else:
            values = self._numbers(what, cells)
        validation.refuse_rows(np.isinf(values), f"{what} is infinite")
        return values

    def _numbers(self, what: str, cells: NDArray[Any]) -> Floats:
        if self.dates:
            is_text = cells.dtype == object and all(isinstance(cell, str) for cell in cells)
            return Axis("datetime").offsets(cells.astype(str) if is_text else cells, what) / _DAY
        return validation.numbers(what, cells)


def describe(X: Any, name: str = "X") -> tuple[Variable, ...]:
    """Return a variable for each column. Columns without names are x1, x2 and so on.

    A column holds categories if its type says so, or if it has text that is not a number.

    Examples
    --------
    >>> [(each.name, each.levels) for each in describe([[1.5, "b"], [None, "a"]])]
    [('x1', None), ('x2', ('a', 'b'))]
    """
    cells = columns(X, name)
    names = inputs.column_names(X) or tuple(f"x{place + 1}" for place in range(len(cells)))
    if repeated := [each for each in names if names.count(each) > 1]:
        raise ValueError(f"{name} has two columns called {repeated[0]!r}. Rename one.")
    return tuple(map(_variable, names, cells))


def encode(variables: Sequence[Variable], X: Any, name: str = "X") -> Floats:
    """Return a table with these columns as floats of shape (rows, variables)."""
    cells = columns(X, name)
    if len(cells) != len(variables):
        listed = ", ".join(variable.name for variable in variables[:20])
        raise ValueError(
            f"{name} has {len(cells)} columns, but the model takes {len(variables)}: {listed}."
        )
    names = tuple(variable.name for variable in variables)
    if names != tuple(f"x{place + 1}" for place in range(len(names))):
        inputs.check_names(X, names, name)
    table = np.empty((len(cells[0]), len(cells)), order="F")
    for place, variable in enumerate(variables):
        table[:, place] = variable.encode(cells[place])
    return table


def columns(X: Any, name: str = "X") -> list[Any]:
    """Return the columns of a data frame, an array or a list of rows. A series is one column."""
    if hasattr(X, "tocsr"):
        raise TypeError(f"{name} is sparse, but dense data are needed. Use {name}.toarray().")
    if hasattr(X, "columns"):
        found = [column for _, column in X.items()] if hasattr(X, "iloc") else list(X)
    elif (table := _array(X)).ndim == 1:
        found = [X]
    elif table.ndim == 2:
        found = list(table.T)
    else:
        raise ValueError(f"{name} must have shape (rows, columns), not {table.shape}.")
    if not found:
        raise ValueError(f"{name} has no columns.")
    return found


def factorize(cells: NDArray[Any]) -> tuple[Ints, list[str]]:
    """Return each cell's place among the distinct ones, or -1 for a gap, and those as labels."""
    import pandas as pd

    codes, distinct = pd.factorize(cells.ravel())
    return np.where(_gaps(cells), -1, codes.reshape(cells.shape)), list(map(label, distinct))


def label(cell: Any) -> str:
    """Return a category as text. 2 and 2.0 are one, since a gap turns integers into floats."""
    if isinstance(cell, float | np.floating) and float(cell).is_integer():
        return str(int(cell))
    return cell.decode() if isinstance(cell, bytes) else str(cell)


def _array(cells: Any) -> NDArray[Any]:
    if np.ma.isMaskedArray(cells):
        return np.where(np.ma.getmaskarray(cells), np.array(None), cells.data.astype(object))
    array = np.asarray(cells)
    # Beside text in a list, NumPy would turn NaN into a word.
    return np.asarray(cells, dtype=object) if array.dtype.kind in "US" else array


def _gaps(cells: NDArray[Any]) -> Bools:
    import pandas as pd

    gaps = pd.isna(cells)
    if cells.dtype == object:
        gaps[~gaps] = cells[~gaps] == ""
    return gaps


def _variable(name: str, column: Any) -> Variable:
    declared = str(getattr(column, "dtype", "")).lower().startswith(("categor", "enum"))
    cells = _array(column)
    if not declared and cells.dtype != object:
        return Variable(name, dates=cells.dtype.kind == "M")
    codes, labels = factorize(cells)
    present, first = np.unique(codes, return_index=True)
    distinct = cells[first[present >= 0]]
    levels = tuple(sorted({labels[code] for code in present[present >= 0]}))
    if declared:
        return Variable(name, levels)
    if len(distinct) and all(isinstance(cell, date | np.datetime64) for cell in distinct):
        return Variable(name, dates=True)
    words = [label(cell) for cell in distinct if not _is_number(cell)]
    if 0 < len(words) <= _STRAY_WORDS and len(distinct) > 10 * _STRAY_WORDS:
        raise ValueError(
            f"Column {name!r} holds numbers, but also {words[0]!r}. Replace that with NaN, or "
            "make the column categorical."
        )
    return Variable(name, levels if words else None)


def _is_number(cell: Any) -> bool:
    if isinstance(cell, Real):
        return True
    try:
        validation.numbers("", [cell])
    except ValueError:
        return False
    return True
