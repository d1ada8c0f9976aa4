"""Evaluating a model on a table's rows, for ``leanfit predict``."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from leanfit import models
from leanfit.arrays import Bools, Floats
from leanfit.cli.console import notice
from leanfit.cli.data import IN_DAYS, find, in_days
from leanfit.exporters.tabular import places, to_csv
from leanfit.tables import Column, Table

_UNNAMED = re.compile(r"column \d+")
_DEFAULT = re.compile(r"column \d+|x\d*|y")
_CHUNK = 2**16  # rows turned into text at once


def forward(model: Any, table: Table, keys: Sequence[str] | None, level: float) -> list[Column]:
    """Return the input columns, the model's values, and its bands if it has any."""
    names = models.input_names(model)
    inputs = locate(table, [name.removesuffix(IN_DAYS) for name in names], keys)
    known = np.all([column.known for column in inputs], axis=0)
    if models.kind(model) == "spline":
        x = inputs[0].values[known]
        offsets, (low, high) = model.axis.offsets(x, inputs[0].name), model.breaks[[0, -1]]
    else:
        x = np.column_stack(list(map(_network_input, inputs, names)))[known]
        offsets, (low, high) = x, model.domain
    values = model(x)
    outside = ((offsets < low) | (offsets > high)).reshape(len(x), len(inputs)).any(axis=1)
    announce(table, inputs, known, outside & (not getattr(model, "period", None)))
    columns = [*inputs, result(f"predicted {model.y_name or 'y'}", values, known)]
    for kind in ("curve", "observation") if getattr(model, "uncertainty", None) else ():
        low, high = model.interval(x, level=level, kind=kind)
        columns += [result(f"{kind} low", low, known), result(f"{kind} high", high, known)]
    return columns


def backward(model: Any, table: Table, keys: Sequence[str] | None) -> list[Column]:
    """Return the column of readings, and the x at which a monotone spline gives each."""
    if models.kind(model) != "spline":
        raise ValueError("--inverse needs a spline. A network has no inverse.")
    readings = table.numbers(locate(table, [model.y_name or "y"], keys)[0].places[0] + 1)
    y = readings.values[readings.known]
    x, ends = model.inverse(y), model.at(model.breaks[[0, -1]])
    announce(table, [readings], readings.known, (y < ends.min()) | (y > ends.max()))
    return [readings, result(f"predicted {model.x_name or 'x'}", x, readings.known)]


def _network_input(column: Column, name: str) -> Floats:
    if column.values.dtype.kind == "M" and not name.endswith(IN_DAYS):
        raise ValueError(f"Column {column.name} holds dates, but the model's {name} is a number.")
    return in_days(column).values


def locate(table: Table, names: Sequence[str], keys: Sequence[str] | None) -> list[Column]:
    """Find a model's columns: as the user says, by their saved names, or as the only choice."""
    if keys:
        columns = find(table, keys, table.column)
        if len(columns) != len(names):
            raise ValueError(f"The model takes {', '.join(names)}, but {len(columns)} were named.")
        return columns
    nameless = all(map(_DEFAULT.fullmatch, names)) or all(map(_UNNAMED.fullmatch, table.names))
    saved = all(name in table for name in names)
    if (
        nameless
        and not (saved or "x" in table or "y" in table)
        and len(free := table.value_columns()) == len(names)
    ):
        return [table.column(place + 1) for place in free]
    try:
        return [table.column(name if name in table else _date_part(name, table)) for name in names]
    except ValueError as error:
        if saved:
            raise
        hint = f"The model takes {', '.join(names)}; name other columns with --x."
        raise ValueError(f"{hint} {error}") from None


def _date_part(name: str, table: Table) -> str:
    """Let a model fitted on Date+Time take a file that has the date alone."""
    date, _, time = name.partition("+")
    return date if date in table and time not in table else name


def result(name: str, values: Floats, known: Bools) -> Column:
    """Return a column with `values` in the `known` rows."""
    spread = np.zeros(len(known), values.dtype)
    spread[known] = values
    return Column(name, (), spread, known & ~np.isnan(spread))


def announce(table: Table, inputs: Sequence[Column], known: Bools, outside: Bools) -> None:
    """Say in one line which columns were read, and which rows deserve a second look."""
    line = f"from {', '.join(column.name for column in inputs)}: {known.sum():,} rows predicted"
    line += f", {outside.sum():,} of them outside the training range"
    if not known.all():
        line += f"; {(~known).sum():,} left empty ({table.first_gap(inputs, ~known)})"
    notice(line)


def csv_text(columns: Sequence[Column]) -> str:
    """Return columns as CSV, with every digit, and empty cells where there is no value."""
    chunks = [to_csv([[column.name for column in columns]])]
    for start in range(0, len(columns[0].known), _CHUNK):
        cells = [_cells(column, slice(start, start + _CHUNK)) for column in columns]
        chunks.append("\n".join(map(",".join, zip(*cells, strict=True))) + "\n")
    return "".join(chunks)


def _cells(column: Column, rows: slice) -> list[str]:
    cells = list(map(str, places(column.values[rows])))
    for row in np.flatnonzero(~column.known[rows]):
        cells[row] = ""
    return cells
