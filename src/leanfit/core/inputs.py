"""Users' tables as arrays, with errors that name the column at fault."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from leanfit.core import validation
from leanfit.core.arrays import Floats


def names_of(X: Any) -> tuple[str, ...] | None:
    """Return a data frame's column names, if all of them are text."""
    names = tuple(getattr(X, "columns", ()))
    return names if names and all(isinstance(name, str) for name in names) else None


def column_names(values: Any) -> tuple[str, ...] | None:
    """Return those, or a series' own name."""
    name = None if hasattr(values, "columns") else validation.name_of(values)
    return (name,) if name else names_of(values)


def one_name_each(field: str, names: Iterable[str] | None, count: int) -> tuple[str, ...] | None:
    """Return a model's names for its `count` inputs, if it has any."""
    if names is None:
        return None
    names = tuple(names)
    if [isinstance(name, str) for name in names] != [True] * count:
        raise ValueError(f"{field} must hold one name per input.")
    return names


def table(X: Any, name: str = "X") -> Floats:
    """Return `X` as floats, in whatever shape it has."""
    if hasattr(X, "tocsr"):
        raise TypeError(f"{name} is sparse, but a network needs dense data. Use {name}.toarray().")
    for column, kind in enumerate(getattr(X, "dtypes", ()) if hasattr(X, "columns") else ()):
        if str(kind).lower().startswith(("date", "timedelta", "duration")):
            raise ValueError(
                f"{label(X, column, name)} holds dates or durations. Give it as a number, such as "
                "days since the start."
            )
    try:
        return validation.numbers(name, X)
    except ValueError:
        cells = np.asarray(X, dtype=object)
        for column in range(cells.shape[1] if cells.ndim == 2 else 0):
            validation.numbers(label(X, column, name), cells[:, column].tolist())
        raise


def finite_table(X: Any, name: str = "X") -> Floats:
    """Return `X` as finite floats of shape (rows, inputs)."""
    array = table(X, name)
    if array.ndim != 2:
        raise ValueError(
            f"{name} must be a table of shape (rows, inputs), but has shape {array.shape}. "
            f"Reshape your data: {name}.reshape(-1, 1) for one input, {name}.reshape(1, -1) for "
            "one row."
        )
    for column in np.flatnonzero(~np.isfinite(array).all(axis=0)):
        fault = f"{label(X, column, name)} is NaN or infinite"
        validation.refuse_rows(~np.isfinite(array[:, column]), fault)
    return array


def check_names(X: Any, expected: tuple[str, ...] | None, name: str = "X") -> None:
    """Refuse a data frame whose columns are not the `expected` ones, in their order."""
    names = names_of(X)
    if names is not None and expected is not None and names != expected:
        raise ValueError(
            f"{name} has the columns {list(names)}, but the inputs are {list(expected)}. "
            "Pass those columns, in that order."
        )


def label(X: Any, column: Any, name: str = "X") -> str:
    """Return the words that name one column in a message."""
    names = names_of(X)
    return f"Column {names[column]!r} of {name}" if names else f"{name}[:, {column}]"
