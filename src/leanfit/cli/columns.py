"""Which of a table's columns the flags, or a saved model's names, mean."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from leanfit.cli.command import Inputs
from leanfit.cli.rows import NUMBERED, ROW, numbered
from leanfit.core.arrays import Ints
from leanfit.core.axis import IN_DAYS
from leanfit.io.readers import Column, DataTable

T = TypeVar("T")

_UNNAMED = re.compile(r"column \d+")
_DEFAULT = re.compile(r"column \d+|x\d*|y")


def find(table: DataTable, keys: Sequence[str], get: Callable[[str], T]) -> list[T]:
    """Look up each key, splitting it at commas unless it is one column's name."""
    return [get(part) for key in keys for part in ([key] if key in table else key.split(","))]


def infer(
    table: DataTable,
    inputs: list[Column],
    outputs: list[Column],
    others: list[Column],
    form: Inputs,
) -> tuple[list[int], list[int]]:
    """Return keys for x and y from the columns not yet taken, if only one reading is possible."""
    one_input, taken = form == "one", inputs + outputs + others
    text = filter(table.is_text, table.other_keys(besides=taken)) if form == "raw" else ()
    free = sorted([*table.value_keys(besides=taken), *text])
    called = {name: table.place(name) + 1 for name in "xy" if one_input and name in table}
    x = [called["x"]] if not inputs and called.get("x") in free else []
    y = [called["y"]] if not outputs and called.get("y") in free else []
    rest = [key for key in free if key not in x + y]
    open_roles = (not (inputs or x)) + (not (outputs or y))
    if len(rest) < open_roles or (one_input and len(rest) > open_roles > 0):
        hint = f", or take the row number as x with --x {ROW}" if len(free) == 1 else ""
        raise ValueError(
            f"Cannot tell which columns of {table.source} to fit. Name them with --x and --y"
            f"{hint}. {table.listing()}"
        )
    if not (outputs or y):
        if not one_input and table.is_empty(len(table.names)):
            raise ValueError(
                f"The last column of {table.source}, {table.names[-1]}, would be y but is empty. "
                f"Name another with --y. {table.listing()}"
            )
        dates_last = one_input and table.column(rest[-1]).has_dates
        y = [rest.pop(0 if dates_last else -1)]
    return x or rest, y


def locate(
    table: DataTable, names: Sequence[str], keys: Sequence[str] | None = None, text: bool = False
) -> list[Column]:
    """Find a model's columns: as the user says, by their saved names, or as the only choice.

    They hold numbers or dates, unless the model also takes `text`, and so gaps.
    """

    def get(key: str) -> Column:
        if text and key in table and table.is_empty(key):
            return table.numbers(key, may_be_empty=True)
        return table.variable(key) if text else table.column(key)

    if keys:
        columns = find(table, keys, get)
        if len(columns) != len(names):
            raise ValueError(f"The model takes {', '.join(names)}, but {len(columns)} were named.")
        return columns
    nameless = all(map(_DEFAULT.fullmatch, names)) or all(map(_UNNAMED.fullmatch, table.names))
    saved = all(name in table for name in names)
    if (
        nameless
        and not any(map(NUMBERED.fullmatch, names))
        and not (saved or "x" in table or "y" in table)
        and len(free := table.value_keys()) == len(names)
    ):
        return list(map(table.column, free))
    try:
        return [_saved(table, name, get) for name in names]
    except ValueError as error:
        if saved:
            raise
        hint = f"The model takes {', '.join(names)}; name other columns with --x."
        raise ValueError(f"{hint} {error}") from None


def check_distinct(columns: Sequence[Column], flags: str) -> None:
    """Refuse a column that `flags` give two roles."""
    names = [column.name for column in columns]
    if len(set(names)) < len(names):
        raise ValueError(f"A column is used twice among {flags}: {', '.join(names)}.")


def require_positive(who: str, name: str, values: Any, lines: Ints) -> None:
    """Refuse a value that has no logarithm, by its line in the file."""
    if len(bad := np.flatnonzero(values <= 0)):
        more = f", and zero or negative on {len(bad) - 1:,} more" if len(bad) > 1 else ""
        raise ValueError(
            f"{who} takes the logarithm of {name}, which is {values[bad[0]]:g} on line "
            f"{lines[bad[0]]}{more}. Correct such rows, or leave them out with --missing."
        )


def in_days(column: Column) -> Column:
    """Return a column of dates as numbers, under a name that says so."""
    if not column.has_dates:
        return column
    days = (column.values - np.datetime64(0, "D")) / np.timedelta64(1, "D")
    return replace(column, name=column.name + IN_DAYS, values=days)


def listed(names: Sequence[str]) -> str:
    """Return columns' names for a message; of very many, the first and the last."""
    return ", ".join(names) if len(names) <= 16 else f"{names[0]}, ..., {names[-1]} ({len(names)})"


def _saved(table: DataTable, name: str, get: Callable[[str], Column]) -> Column:
    """Return the column behind a model's name for it. A date alone may stand for Date+Time."""
    if name in table:
        return get(name)
    if counted := NUMBERED.fullmatch(name):
        return numbered(table, counted[1], counted[2])
    date, _, time = name.partition("+")
    return table.column(date if date in table and time not in table else name)
