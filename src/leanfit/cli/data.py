"""From a file and column flags to the rows that a fit uses."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TypeVar

import numpy as np
import pandas as pd

from leanfit.arrays import Bools, Floats, Ints
from leanfit.cli.console import notice
from leanfit.cli.flags import Columns, Reading
from leanfit.tables import Column, Table, read_table

T = TypeVar("T")

IN_DAYS = " (days since 1970)"


@dataclass(frozen=True)
class Dataset:
    """The rows of one fit. `x` and `y` carry their columns' names.

    Attributes
    ----------
    x : Series or DataFrame
        A series for a family that takes one input, else a frame.
    sigma : bool
        Whether the weights are 1/σ², so that the RSS is χ².
    """

    source: str
    x: pd.Series | pd.DataFrame
    y: pd.Series
    weights: Floats | None = None
    sigma: bool = False
    skipped: int = 0


@dataclass(frozen=True)
class Selection:
    """The columns that the flags pick from a table, with all their rows."""

    table: Table
    inputs: list[Column]
    outputs: list[Column]
    weighting: Column | None
    sigma: bool
    one_input: bool
    groups: list[Column]

    @cached_property
    def _ready(self) -> Bools:
        """Which rows have all that a fit needs, y aside."""
        ready = np.all([column.known for column in self.inputs + self.groups], axis=0)
        return ready & self.weighting.known if self.weighting else ready

    @cached_property
    def used(self) -> Bools:
        """Which rows take part in any fit."""
        return self._ready & np.any([output.known for output in self.outputs], axis=0)

    def curves(self) -> Iterator[tuple[str, Column, Ints]]:
        """Yield each fit's key, y column and rows, in the file's order."""
        labels = [column.values for column in self.groups] or [np.zeros(len(self.table))]
        members = pd.Series(self.table.lines).groupby(labels).indices.values()
        for rows in sorted(members, key=lambda rows: rows[0]):
            names = [column.values[rows[0]] for column in self.groups]
            for output in self.outputs if all(names) else ():
                yield "/".join(names + [output.name] * (len(self.outputs) > 1)), output, rows

    def dataset(self, output: Column, rows: Ints | None = None) -> Dataset:
        """Return the usable ones among these rows, or among all."""
        rows = np.arange(len(self.table)) if rows is None else rows
        used = rows[self._ready[rows] & output.known[rows]]
        if not len(used):
            raise ValueError(f"No row has every value ({self._gap(rows, [output])}).")
        x = [pd.Series(column.values[used], name=column.name) for column in self.inputs]
        return Dataset(
            source=self.table.source,
            x=x[0] if self.one_input else pd.concat(x, axis=1),
            y=pd.Series(output.values[used].astype(float), name=output.name),
            weights=self._weights(used),
            sigma=self.sigma,
            skipped=len(rows) - len(used),
        )

    def announce(self) -> None:
        """Say in one line which columns and how many rows are used."""
        roles = {"x": self.inputs, "y": self.outputs, "by": self.groups}
        if self.weighting:
            roles["sigma" if self.sigma else "weights"] = [self.weighting]
        parts = [f"{role} = {_names(columns)}" for role, columns in roles.items() if columns]
        line = f"{'; '.join(parts)}; {self.used.sum():,} rows used"
        if len(skipped := np.flatnonzero(~self.used)):
            line += f", {len(skipped):,} skipped ({self._gap(skipped, self.outputs)})"
        if not self.used.any():
            raise ValueError(f"No row of {self.table.source} has every value: {line}.")
        if gaps := sum((self.used & ~output.known).sum() for output in self.outputs):
            line += f"; missing cells of y among them: {gaps:,}"
        notice(line)

    def _gap(self, rows: Ints, outputs: list[Column]) -> str:
        among = np.zeros(len(self.table), bool)
        among[rows] = True
        weighting = [self.weighting] if self.weighting else []
        return self.table.first_gap(self.inputs + outputs + weighting + self.groups, among)

    def _weights(self, rows: Ints) -> Floats | None:
        if self.weighting is None:
            return None
        values = self.weighting.values[rows].astype(float)
        bad = values <= 0 if self.sigma else values < 0
        if bad.any():
            rule = "--sigma must be above zero" if self.sigma else "--weights must not be negative"
            raise ValueError(
                f"{rule}, but {self.weighting.name} is {values[bad][0]:g} on line "
                f"{self.table.lines[rows][bad][0]}. Correct it, or mark it with --missing."
            )
        return values**-2 if self.sigma else values


def read(file: Path, reading: Reading) -> Table:
    """Read a table as the flags say."""
    return read_table(file, **asdict(reading))


def select(table: Table, flags: Columns, one_input: bool, by: Sequence[str] = ()) -> Selection:
    """Find the columns that the flags name, and work out those that they leave open."""
    if flags.weights and flags.sigma:
        raise ValueError("--weights and --sigma each weight the rows. Give only one of them.")
    inputs = find(table, flags.x or (), table.column)
    wanted = find(table, flags.y or (), str)
    outputs = [table.numbers(key, may_be_empty=len(wanted) > 1) for key in wanted]
    groups = find(table, by, table.labels)
    weighting = [table.numbers(key) for key in (flags.weights, flags.sigma) if key]
    if not (inputs and outputs):
        taken = inputs + outputs + weighting + groups
        free = table.value_columns(without={place for column in taken for place in column.places})
        inputs, outputs = _infer(table, inputs, outputs, free, one_input)
    if one_input and len(inputs) > 1:
        raise ValueError(f"--x takes one column here, not {len(inputs)}. leanfit rbf takes more.")
    if not one_input:
        inputs = list(map(in_days, inputs))
    names = [column.name for column in inputs + outputs]
    if len(set(names)) < len(names):
        raise ValueError(f"A column is used twice among --x and --y: {', '.join(names)}.")
    weights = next(iter(weighting), None)
    if weights and flags.weights:  # a row of weight 0 is absent
        weights = replace(weights, known=weights.known & (weights.values != 0))
    return Selection(table, inputs, outputs, weights, bool(flags.sigma), one_input, groups)


def find(table: Table, keys: Sequence[str], get: Callable[[str], T]) -> list[T]:
    """Look up each key, splitting it at commas unless it is one column's name."""
    return [get(part) for key in keys for part in ([key] if key in table else key.split(","))]


def in_days(column: Column) -> Column:
    """Return a column of dates as numbers, for a network, under a name that says so."""
    if column.values.dtype.kind != "M":
        return column
    days = (column.values - np.datetime64(0, "D")) / np.timedelta64(1, "D")
    return replace(column, name=column.name + IN_DAYS, values=days)


def _names(columns: Sequence[Column]) -> str:
    names = [column.name for column in columns]
    return ", ".join(names) if len(names) <= 16 else f"{names[0]}, ..., {names[-1]} ({len(names)})"


def _infer(
    table: Table, inputs: list[Column], outputs: list[Column], free: list[int], one_input: bool
) -> tuple[list[Column], list[Column]]:
    """Fill in x and y from the `free` columns, where only one reading is possible."""
    called = {key: table.place(key) for key in "xy" if key in table and table.place(key) in free}
    x = [called["x"]] if one_input and "x" in called and not inputs else []
    y = [called["y"]] if one_input and "y" in called and not outputs else []
    rest = [place for place in free if place not in x + y]
    open_roles = (not (inputs or x)) + (not (outputs or y))
    if len(rest) < open_roles or (one_input and len(rest) > open_roles > 0):
        raise ValueError(
            f"Cannot tell which columns of {table.source} to fit. Name them with --x and --y. "
            f"{table.listing()}"
        )
    if not (outputs or y):
        y = [rest.pop()]
    return (
        inputs or [table.column(place + 1) for place in x or rest],
        outputs or [table.numbers(place + 1) for place in y],
    )
