"""``leanfit predict`` for a dynamic model."""

from collections.abc import Sequence

import numpy as np

from leanfit.cli.columns import locate
from leanfit.cli.console import notice
from leanfit.cli.prediction import result
from leanfit.core.arrays import Bools
from leanfit.io.readers import Column, DataTable
from leanfit.kinds.narx.columns import SignalColumns
from leanfit.narx import diagnostics
from leanfit.narx.model import DynamicModel


def predict(
    model: DynamicModel,
    table: DataTable,
    *,
    x: Sequence[str] | None = None,
    y: str | None = None,
    steps: int | None = None,
) -> list[Column]:
    """Return a table's inputs and output, and the free run or the prediction `steps` ahead."""
    found = _for_model(model, table, x, y)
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
    return [*found.inputs, found.output, result(name, values[known], known)]


def _for_model(
    model: DynamicModel, table: DataTable, u: Sequence[str] | None, y: str | None
) -> SignalColumns:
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
    return SignalColumns(table, inputs, output)


def _first_start(known: Bools, count: int) -> int:
    """Return where `count` known values first follow each other; the end if they never do."""
    totals = np.concatenate([[0], np.cumsum(known)])
    found = np.flatnonzero(totals[count:] - totals[: max(len(totals) - count, 0)] == count)
    return int(found[0]) if len(found) else len(known)
