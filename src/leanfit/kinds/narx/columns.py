"""From a table to unbroken recordings, for ``leanfit narx`` and ``leanfit predict``."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from leanfit.cli.columns import check_distinct, find, locate
from leanfit.cli.console import notice
from leanfit.cli.data import in_ranges, tally
from leanfit.core.arrays import Bools, Ints
from leanfit.io.readers import Column, DataTable
from leanfit.narx.models.recordings import Recording

Frames = list[pd.DataFrame]

_JUMP = 1.75  # a step in time this many times the usual one has skipped a sample
_CLOCK = re.compile(r"(?i)(?:t|time|timestamp|date|datetime)(?:[\W_].*)?")


@dataclass(frozen=True)
class SignalColumns:
    """A table's inputs and outputs. Rows are samples, in the file's order."""

    table: DataTable
    inputs: list[Column]
    outputs: list[Column]
    ranges: Sequence[str] = ()
    """Each ``--range`` that the rows must be within."""

    @classmethod
    def named(cls, table: DataTable, u: Sequence[str], y: Sequence[str]) -> "SignalColumns":
        """Find the columns that the flags name, or that their names or number leave no doubt of."""
        inputs = find(table, u, table.numbers)
        outputs = find(table, y, table.numbers)
        free = list(map(table.numbers, table.value_keys(besides=inputs + outputs + _clocks(table))))
        inputs = inputs or [column for column in free if re.fullmatch(r"(?i)u\d*", column.name)]
        outputs = outputs or [column for column in free if re.fullmatch(r"(?i)y\d*", column.name)]
        rest = [column for column in free if not any(column is c for c in inputs + outputs)]
        if len(rest) == (not inputs) + (not outputs):
            inputs, outputs = inputs or rest[:1], outputs or rest[-1:]
        if not inputs or not outputs:
            raise ValueError(
                f"Name the inputs of {table.source} with --u and the outputs with --y. "
                f"{table.listing()}"
            )
        check_distinct(inputs + outputs, "--u and --y")
        return cls(table, inputs, outputs)

    def like(self, table: DataTable) -> "SignalColumns":
        """Return the columns of the same names in another table."""
        names = [column.name for column in (*self.inputs, *self.outputs)]
        return self.of(table, locate(table, names), len(self.inputs))

    @classmethod
    def of(cls, table: DataTable, columns: Sequence[Column], inputs: int) -> "SignalColumns":
        """Take this many of the columns for inputs, and the rest for outputs."""
        numeric = [column.numeric() for column in columns]
        return cls(table, numeric[:inputs], numeric[inputs:])

    @cached_property
    def kept(self) -> Bools:
        """Which rows are within the ranges."""
        return in_ranges(self.table, self.ranges)

    @cached_property
    def complete(self) -> Bools:
        """Which of those have every value."""
        return self.kept & all_known([*self.inputs, *self.outputs])

    def recording(self, rows: Ints) -> Recording:
        """Return the values in these rows."""
        sides = (self.inputs, self.outputs)
        return Recording(*(np.array([c.values[rows] for c in side], float).T for side in sides))

    def stretches(self, usable: Bools) -> list[Ints]:
        """Return the runs of usable rows that follow each other with no sample missing."""
        rows = np.flatnonzero(usable)
        return np.split(rows, 1 + np.flatnonzero((np.diff(rows) > 1) | self._breaks()[rows[:-1]]))

    def _breaks(self) -> Bools:
        """Return after which rows time jumps; in a table with no clock, a blank row says so."""
        for clock in _clocks(self.table):
            steps, known = np.diff(clock.values).astype(float), clock.known[1:] & clock.known[:-1]
            usual = np.median(steps[known]) if known.any() else 0.0
            if usual < 0:
                raise ValueError(f"{clock.name} runs backwards. Put the oldest row first.")
            if usual > 0:
                return known & ((steps > _JUMP * usual) | (steps < 0))
        gaps = np.diff(self.table.lines)
        return gaps > gaps.min(initial=2**62)

    def recordings(self) -> list[Recording]:
        """Return the unbroken recordings, and say what was read."""
        line = tally(self.table, {"u": self.inputs, "y": self.outputs}, self.complete, self.kept)
        stretches = self.stretches(self.complete)
        if len(stretches) > 1:
            line += f"; gaps part them into {len(stretches):,} recordings"
        notice(f"{self.table.source}: {line}")
        return list(map(self.recording, stretches))

    def frames(self, recordings: Sequence[Recording]) -> tuple[Frames, Frames]:
        """Return recordings as u and y for the library, under these columns' names."""
        u_names, y_names = (
            [column.name for column in side] for side in (self.inputs, self.outputs)
        )
        return (
            [pd.DataFrame(each.u, columns=u_names) for each in recordings],
            [pd.DataFrame(each.y, columns=y_names) for each in recordings],
        )


def all_known(columns: Sequence[Column]) -> Bools:
    """Return which rows have a value in each of the columns."""
    return np.all([column.known for column in columns], axis=0)


def _clocks(table: DataTable) -> list[Column]:
    """Return the columns that tell the time, by their dates or by their names."""
    return [
        column
        for column in map(table.column, table.value_keys())
        if column.has_dates or (_CLOCK.fullmatch(column.name) and _ticks(column))
    ]


def _ticks(column: Column) -> bool:
    """Tell a clock, which keeps one direction, from a temperature that is also called T."""
    steps = np.diff(column.values[column.known].astype(float))
    usual = np.median(steps) if len(steps) else 0.0
    return bool(usual and np.mean(np.abs(steps / usual - 1) < 0.3) > 0.8)
