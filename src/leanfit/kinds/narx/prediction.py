"""``leanfit predict`` for a dynamic model."""

from collections.abc import Sequence

import numpy as np

from leanfit.cli.columns import find, locate
from leanfit.cli.console import notice
from leanfit.cli.prediction import result
from leanfit.core.arrays import Bools
from leanfit.io.readers import Column, DataTable
from leanfit.kinds.narx.columns import SignalColumns, all_known
from leanfit.narx.models import Model
from leanfit.narx.selection import diagnostics


def predict(
    model: Model,
    table: DataTable,
    *,
    x: Sequence[str] | None = None,
    y: str | None = None,
    steps: int | None = None,
) -> list[Column]:
    """Return a table's inputs and outputs, and the free run or the prediction `steps` ahead."""
    found = _for_model(model, table, x, y)
    values, measured = np.full((len(table), model.outputs), np.nan), all_known(found.outputs)
    for rows in found.stretches(all_known(found.inputs) if steps is None else found.complete):
        rows = rows[_first_start(measured[rows], model.memory) :]
        if len(rows) > model.memory and steps is not None:
            values[rows] = model.predict(*found.recording(rows), steps).reshape(len(rows), -1)
        elif len(rows) > model.memory:
            values[rows] = diagnostics.simulated(model, [found.recording(rows)])
    known, outputs = ~np.isnan(values[:, 0]), ", ".join(column.name for column in found.outputs)
    if not known.any():
        raise ValueError(
            f"Too few start values: the model needs {outputs} in {model.memory} rows "
            f"running, and inputs after them. {table.source} has no such rows."
        )
    kind = "simulated" if steps is None else f"predicted {steps} ahead"
    line = f"{known.sum():,} rows {kind}; each run begins with {model.memory} measured values"
    notice(line if known.all() else f"{line}; {(~known).sum():,} rows left empty")
    named = zip(model.output_names, values[known].T, strict=True)
    predicted = [result(f"predicted {name}", column, known) for name, column in named]
    return [*found.inputs, *found.outputs, *predicted]


def _for_model(
    model: Model, table: DataTable, u: Sequence[str] | None, y: str | None
) -> SignalColumns:
    inputs, outputs = model.input_names, model.output_names
    if not (u or y or inputs[0] in table):
        return SignalColumns.of(table, locate(table, inputs + outputs), model.inputs)
    keys = find(table, [y], str) if y else outputs
    if len(keys) != len(outputs):
        raise ValueError(f"--y must name a column for each output: {', '.join(outputs)}.")
    for name, key in zip(outputs, keys, strict=True):
        if key not in table:
            raise ValueError(
                f"A run starts from {model.memory} measured values of {name}, but "
                f"{table.source} has no column {key!r}. Add it, or name it with --y. "
                f"{table.listing()}"
            )
    columns = [*locate(table, inputs, u), *map(table.column, keys)]
    return SignalColumns.of(table, columns, model.inputs)


def _first_start(known: Bools, count: int) -> int:
    """Return where `count` known values first follow each other; the end if they never do."""
    totals = np.concatenate([[0], np.cumsum(known)])
    found = np.flatnonzero(totals[count:] - totals[: max(len(totals) - count, 0)] == count)
    return int(found[0]) if len(found) else len(known)
