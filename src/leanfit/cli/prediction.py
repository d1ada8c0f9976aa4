"""Evaluating a model on a table's rows, for ``leanfit predict``."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from leanfit import models
from leanfit.cli.columns import in_days, listed, locate
from leanfit.cli.console import notice
from leanfit.cli.series import Signals
from leanfit.core.arrays import Bools, Floats
from leanfit.io.readers import Column, DataTable
from leanfit.narx import diagnostics
from leanfit.narx.model import DynamicModel


def forward(model: Any, table: DataTable, keys: Sequence[str] | None, level: float) -> list[Column]:
    """Return the input columns, the model's values, and its bands if it has any."""
    names = models.input_names(model)
    inputs = locate(table, [name.removesuffix(models.IN_DAYS) for name in names], keys)
    known = np.all([column.known for column in inputs], axis=0)
    if models.kind(model) == "spline":
        x = inputs[0].values[known]
        offsets, (low, high) = model.axis.offsets(x, inputs[0].name), model.breaks[[0, -1]]
    else:
        x = np.column_stack(list(map(_network_input, inputs, names)))[known]
        offsets, (low, high) = x, model.domain
    values = model(x)
    outside = ((offsets < low) | (offsets > high)).reshape(len(x), len(inputs)).any(axis=1)
    _announce(table, inputs, known, outside & (not getattr(model, "period", None)))
    columns = [*inputs, _result(f"predicted {model.y_name or 'y'}", values, known)]
    for kind in ("curve", "observation") if getattr(model, "uncertainty", None) else ():
        low, high = model.interval(x, level=level, kind=kind)
        columns += [_result(f"{kind} low", low, known), _result(f"{kind} high", high, known)]
    return columns


def backward(model: Any, table: DataTable, keys: Sequence[str] | None) -> list[Column]:
    """Return the column of readings, and the x at which a monotone spline gives each."""
    if models.kind(model) != "spline":
        raise ValueError("--inverse needs a spline. A network has no inverse.")
    readings = locate(table, [model.y_name or "y"], keys)[0].numeric()
    y = readings.values[readings.known]
    x, ends = model.inverse(y), model.at(model.breaks[[0, -1]])
    _announce(table, [readings], readings.known, (y < ends.min()) | (y > ends.max()))
    return [readings, _result(f"predicted {model.x_name or 'x'}", x, readings.known)]


def run(
    model: DynamicModel, table: DataTable, u: Sequence[str] | None, y: str | None, steps: int | None
) -> list[Column]:
    """Return a table's inputs and output, and the free run or the prediction `steps` ahead."""
    found = _for_model(model, table, u, y)
    driven = np.all([column.known for column in found.inputs], axis=0)
    values = np.full(len(table), np.nan)
    for rows in found.stretches(driven if steps is None else found.complete):
        rows = rows[_first_start(found.output.known[rows], model.memory) :]
        signals = found.signals[:, rows]
        if len(rows) > model.memory and steps is not None:
            values[rows] = model.predict(signals[1:].T, signals[0], steps)
        elif len(rows) > model.memory:
            values[rows] = diagnostics.simulated(model, [signals])
    known = ~np.isnan(values)
    if not known.any():
        raise ValueError(
            f"Too few start values: the model needs {found.output.name} in {model.memory} rows "
            f"running, and inputs after them. {table.source} has no such rows."
        )
    kind = "simulated" if steps is None else f"predicted {steps} ahead"
    line = f"{known.sum():,} rows {kind}; each run begins with {model.memory} measured values"
    notice(line if known.all() else f"{line}; {(~known).sum():,} rows left empty")
    name = f"predicted {model.y_name or 'y'}"
    return [*found.inputs, found.output, _result(name, values[known], known)]


def _for_model(
    model: DynamicModel, table: DataTable, u: Sequence[str] | None, y: str | None
) -> Signals:
    names = [*model.input_names, model.y_name or "y"]
    if u or y or names[0] in table:
        if (y := y or names[-1]) not in table:
            raise ValueError(
                f"A run starts from {model.memory} measured values of {names[-1]}, but "
                f"{table.source} has no column {y!r}. Add it, or name it with --y. "
                f"{table.listing()}"
            )
        columns = [*locate(table, names[:-1], u), table.column(y)]
    else:
        columns = locate(table, names)
    *inputs, output = (column.numeric() for column in columns)
    return Signals(table, inputs, output)


def _first_start(known: Bools, count: int) -> int:
    """Return where `count` known values first follow each other; the end if they never do."""
    totals = np.concatenate([[0], np.cumsum(known)])
    found = np.flatnonzero(totals[count:] - totals[: max(len(totals) - count, 0)] == count)
    return int(found[0]) if len(found) else len(known)


def _network_input(column: Column, name: str) -> Floats:
    if column.has_dates and not name.endswith(models.IN_DAYS):
        raise ValueError(f"Column {column.name} holds dates, but the model's {name} is a number.")
    return in_days(column).values


def _result(name: str, values: Floats, known: Bools) -> Column:
    """Return a column with `values` in the `known` rows."""
    spread = np.zeros(len(known), values.dtype)
    spread[known] = values
    return Column(name, (), spread, known & ~np.isnan(spread))


def _announce(table: DataTable, inputs: Sequence[Column], known: Bools, outside: Bools) -> None:
    """Say in one line which columns were read, and which rows deserve a second look."""
    line = f"from {listed([column.name for column in inputs])}: {known.sum():,} rows predicted"
    line += f", {outside.sum():,} of them outside the training range"
    if not known.all():
        line += f"; {(~known).sum():,} left empty ({table.first_gap(inputs, ~known)})"
    notice(line)
