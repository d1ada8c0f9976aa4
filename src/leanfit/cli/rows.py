"""The row number as a column, and the rows that ``--range`` keeps."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from leanfit.cli.console import notice
from leanfit.cli.values import distance, place
from leanfit.core.arrays import Bools, Ints
from leanfit.io.readers import Column, DataTable
from leanfit.io.readers.dates import seconds

ROW = "row"
NUMBERED = re.compile(rf"{ROW}(?: \(from (.+) by (.+)\))?")
"""The name of a column of row numbers. It holds the start and step, so that predict can count."""


def numbered(
    table: DataTable, start: str | None, step: str | None, curves: Ints | None = None
) -> Column:
    """Return start + step × the row's number from 0, counting within each of the `curves`."""
    count = np.arange(len(table))
    if curves is not None:
        count = pd.Series(count).groupby(curves).cumcount().to_numpy()
    elif len(gaps := np.diff(table.lines)) and gaps.max() > gaps.min():
        line = table.lines[gaps.argmax()] + 1
        notice(f"{table.source}: line {line} holds no row, so the row numbers pass over it")
    known = np.ones(len(table), bool)
    if start is None and step is None:
        return Column(ROW, (), count, known)
    start, step = start or "0", step or "1"
    return Column(f"{ROW} (from {start} by {step})", (), _spaced(count, start, step), known)


def within(text: str, get: Callable[[str], Column]) -> Bools:
    """Return which rows a ``--range COL=LOW..HIGH`` keeps."""
    found = re.fullmatch(r"(.+)=\s*(.*?)\s*\.\.\s*(.*?)\s*", text)
    if not (found and (found[2] or found[3])):
        raise ValueError(
            f"--range takes COL=LOW..HIGH, such as time=0..60 or time=0.., not {text!r}."
        )
    column = get(found[1].strip())
    kept = column.known
    for end, compare in ((found[2], np.greater_equal), (found[3], np.less_equal)):
        if end:
            bound = _date("--range", end) if column.has_dates else _number(end, column.name)
            # At the bound's own precision, so that a last day is kept whole.
            values = column.values.astype(bound.dtype) if column.has_dates else column.values
            kept = kept & compare(values, bound)
    if not kept.any():
        low, high = np.sort(column.values[column.known])[[0, -1]]
        raise ValueError(f"--range {text} keeps no row: {column.name} runs from {low} to {high}.")
    return kept


def _spaced(count: Ints, start: str, step: str) -> Any:
    length = distance("--x-step", step)
    size = length if isinstance(length, float) else length / pd.Timedelta(1, "s")
    if not 0 < abs(size) < np.inf:
        raise ValueError(f"--x-step must be finite and other than zero, not {step}.")
    if isinstance(first := place(start), str):
        return _date("--x-start", first) + np.round(count * size * 1e6).astype("timedelta64[us]")
    return first + size * count


def _date(flag: str, text: str) -> Any:
    try:
        if re.match(r"\d{4}", text):
            return np.datetime64(text)
    except ValueError:
        pass
    raise ValueError(
        f"{flag} cannot read {text!r}. Write a date as 2024-03-31 or 2024-03-31T18:00."
    )


def _number(text: str, name: str) -> Any:
    if re.fullmatch(r"-?\d{1,19}", text):  # exact beside integers that a float would round
        return int(text)
    value = seconds(pd.Series([text]))[0] if ":" in text else place(text)
    if isinstance(value, str) or np.isnan(value):
        raise ValueError(f"--range needs numbers or clock times for {name}, not {text!r}.")
    return value
