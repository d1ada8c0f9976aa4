"""From a table to unbroken recordings, for ``leanfit narx`` and ``leanfit predict``."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from leanfit.arrays import Bools, Floats, Ints
from leanfit.cli.console import notice
from leanfit.cli.data import find
from leanfit.cli.prediction import locate, result
from leanfit.narx import diagnostics
from leanfit.narx.model import DynamicModel
from leanfit.tables import Column, Table

_JUMP = 1.75  # a step in time this many times the usual one has skipped a sample
_CLOCK = re.compile(r"(?i)(?:t|time|timestamp|date|datetime)(?:[\W_].*)?")


@dataclass(frozen=True)
class Series:
    """A table's inputs and output. Rows are samples, in the file's order."""

    table: Table
    inputs: list[Column]
    output: Column

    @classmethod
    def named(cls, table: Table, u: Sequence[str], y: str | None) -> "Series":
        """Find the columns that the flags name, or that their names or number leave no doubt of."""
        inputs, outputs = (
            find(table, u, table.numbers),
            find(table, [y] if y else [], table.numbers),
        )
        taken = {column.places[0] for column in inputs + outputs} | set(_clocks(table))
        free = [table.numbers(place + 1) for place in table.value_columns(without=taken)]
        inputs = inputs or [column for column in free if re.fullmatch(r"(?i)u\d*", column.name)]
        outputs = outputs or [column for column in free if column.name.lower() == "y"]
        rest = [column for column in free if not any(column is c for c in inputs + outputs)]
        if len(rest) == (not inputs) + (not outputs):
            inputs, outputs = inputs or rest[:1], outputs or rest[-1:]
        if not inputs or len(outputs) != 1:
            raise ValueError(
                f"Name the inputs of {table.source} with --u and one output with --y. "
                f"{table.listing()}"
            )
        names = [column.name for column in inputs + outputs]
        if len(set(names)) < len(names):
            raise ValueError(f"A column is used twice among --u and --y: {', '.join(names)}.")
        return cls(table, inputs, outputs[0])

    def like(self, table: Table) -> "Series":
        """Return the columns of the same names in another table."""
        columns = _numbers(
            table, locate(table, [c.name for c in (*self.inputs, self.output)], None)
        )
        return Series(table, columns[:-1], columns[-1])

    @cached_property
    def signals(self) -> Floats:
        """The output and the inputs, as (1 + inputs, rows)."""
        return np.array([column.values for column in (self.output, *self.inputs)], dtype=float)

    @cached_property
    def complete(self) -> Bools:
        """Which rows have every value."""
        return np.all([column.known for column in (self.output, *self.inputs)], axis=0)

    def stretches(self, usable: Bools) -> list[Ints]:
        """Return the runs of usable rows that follow each other with no sample missing."""
        rows = np.flatnonzero(usable)
        return np.split(rows, 1 + np.flatnonzero((np.diff(rows) > 1) | self._breaks()[rows[:-1]]))

    def _breaks(self) -> Bools:
        """Return after which rows time jumps; in a table with no clock, a blank row says so."""
        for place in _clocks(self.table):
            clock = self.table.column(place + 1)
            steps, known = np.diff(clock.values).astype(float), clock.known[1:] & clock.known[:-1]
            usual = np.median(steps[known]) if known.any() else 0.0
            if usual < 0:
                raise ValueError(f"{clock.name} runs backwards. Put the oldest row first.")
            if usual > 0:
                return known & ((steps > _JUMP * usual) | (steps < 0))
        gaps = np.diff(self.table.lines)
        return gaps > gaps.min(initial=2**62)

    def recordings(self) -> list[Floats]:
        """Return the unbroken recordings, and say what was read."""
        names = ", ".join(column.name for column in self.inputs)
        line = f"u = {names}; y = {self.output.name}; {self.complete.sum():,} rows used"
        if not self.complete.all():
            gap = self.table.first_gap([*self.inputs, self.output], ~self.complete)
            line += f", {(~self.complete).sum():,} skipped ({gap})"
        if not self.complete.any():
            raise ValueError(f"No row of {self.table.source} has every value: {line}.")
        stretches = self.stretches(self.complete)
        if len(stretches) > 1:
            line += f"; gaps part them into {len(stretches):,} recordings"
        notice(f"{self.table.source}: {line}")
        return [self.signals[:, rows] for rows in stretches]

    def frames(self, recordings: Sequence[Floats]) -> tuple[list[pd.DataFrame], list[pd.Series]]:
        """Return recordings as u and y for the library, under these columns' names."""
        names = [column.name for column in self.inputs]
        return (
            [pd.DataFrame(each[1:].T, columns=names) for each in recordings],
            [pd.Series(each[0], name=self.output.name) for each in recordings],
        )


def predicted(
    model: DynamicModel, table: Table, u: Sequence[str] | None, y: str | None, steps: int | None
) -> list[Column]:
    """Return a table's inputs and output, and the free run or the prediction `steps` ahead."""
    series = _for_model(model, table, u, y)
    driven = np.all([column.known for column in series.inputs], axis=0)
    values = np.full(len(table), np.nan)
    for rows in series.stretches(driven if steps is None else series.complete):
        rows = rows[_first_start(series.output.known[rows], model.memory) :]
        signals = series.signals[:, rows]
        if len(rows) > model.memory and steps is not None:
            values[rows] = model.predict(signals[1:].T, signals[0], steps)
        elif len(rows) > model.memory:
            values[rows] = diagnostics.simulated(model, [signals])
    known = ~np.isnan(values)
    if not known.any():
        raise ValueError(
            f"Too few start values: the model needs {series.output.name} in {model.memory} rows "
            f"running, and inputs after them. {table.source} has no such rows."
        )
    kind = "simulated" if steps is None else f"predicted {steps} ahead"
    line = f"{known.sum():,} rows {kind}; each run begins with {model.memory} measured values"
    notice(line if known.all() else f"{line}; {(~known).sum():,} rows left empty")
    name = f"predicted {model.y_name or 'y'}"
    return [*series.inputs, series.output, result(name, values[known], known)]


def _for_model(model: DynamicModel, table: Table, u: Sequence[str] | None, y: str | None) -> Series:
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
        columns = locate(table, names, None)
    *inputs, output = _numbers(table, columns)
    return Series(table, inputs, output)


def _numbers(table: Table, columns: Sequence[Column]) -> list[Column]:
    return [table.numbers(column.places[0] + 1) for column in columns]


def _first_start(known: Bools, count: int) -> int:
    """Return where `count` known values first follow each other; the end if they never do."""
    totals = np.concatenate([[0], np.cumsum(known)])
    found = np.flatnonzero(totals[count:] - totals[: max(len(totals) - count, 0)] == count)
    return int(found[0]) if len(found) else len(known)


def _clocks(table: Table) -> list[int]:
    """Return the places of the columns that tell the time, by their dates or by their names."""
    columns = (table.column(place + 1) for place in table.value_columns())
    return [
        column.places[0]
        for column in columns
        if column.values.dtype.kind == "M" or (_CLOCK.fullmatch(column.name) and _ticks(column))
    ]


def _ticks(column: Column) -> bool:
    """Tell a clock, which keeps one direction, from a temperature that is also called T."""
    steps = np.diff(column.values[column.known].astype(float))
    usual = np.median(steps) if len(steps) else 0.0
    return bool(usual and np.mean(np.abs(steps / usual - 1) < 0.3) > 0.8)
