"""From a file and column flags to the rows that a fit uses."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np
import pandas as pd

from leanfit.arrays import Bools, Floats, Ints
from leanfit.cli.console import notice
from leanfit.cli.flags import Columns, Reading
from leanfit.tables import Column, Table, read_table

T = TypeVar("T")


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

    def usable(self, output: Column) -> Bools:
        """Return which rows have a value in every column that this output's fit needs."""
        weighting = [self.weighting] if self.weighting else []
        return np.all([column.known for column in (*self.inputs, output, *weighting)], axis=0)

    def dataset(self, output: Column, rows: Ints | slice = slice(None)) -> Dataset:
        """Return the usable ones among these rows."""
        offered = np.arange(len(self.table))[rows]
        used = offered[self.usable(output)[offered]]
        x = pd.DataFrame({column.name: column.values[used] for column in self.inputs})
        return Dataset(
            source=self.table.source,
            x=x.iloc[:, 0] if self.one_input else x,
            y=pd.Series(output.values[used].astype(float), name=output.name),
            weights=self._weights(used),
            sigma=self.sigma,
            skipped=len(offered) - len(used),
        )

    def announce(self) -> None:
        """Say in one line which columns and how many rows are used."""
        roles = {"x": self.inputs, "y": self.outputs}
        if self.weighting:
            roles["sigma" if self.sigma else "weights"] = [self.weighting]
        named = "; ".join(
            f"{role} = {', '.join(column.name for column in columns)}"
            for role, columns in roles.items()
        )
        usable = np.any([self.usable(output) for output in self.outputs], axis=0)
        line = f"{named}; {usable.sum():,} rows used"
        if not usable.all():
            columns = [column for columns in roles.values() for column in columns]
            line += f", {(~usable).sum():,} skipped ({self.table.first_gap(columns, ~usable)})"
        if not usable.any():
            raise ValueError(f"No row of {self.table.source} has every value: {line}.")
        notice(line)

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
    outputs = find(table, flags.y or (), table.numbers)
    weighting = [table.numbers(key) for key in (flags.weights, flags.sigma) if key]
    if not (inputs and outputs):
        taken = {place for column in inputs + outputs + weighting for place in column.places}
        free = table.value_columns(without=taken | {table.place(key) for key in by})
        inputs, outputs = _infer(table, inputs, outputs, free, one_input)
    if one_input and len(inputs) > 1:
        raise ValueError(f"--x takes one column here, not {len(inputs)}. leanfit rbf takes more.")
    names = [column.name for column in inputs + outputs]
    if len(set(names)) < len(names):
        raise ValueError(f"A column is used twice among --x and --y: {', '.join(names)}.")
    return Selection(
        table, inputs, outputs, next(iter(weighting), None), bool(flags.sigma), one_input
    )


def find(table: Table, keys: Sequence[str], get: Callable[[str], T]) -> list[T]:
    """Look up each key, splitting it at commas unless it is one column's name."""
    return [get(part) for key in keys for part in ([key] if key in table else key.split(","))]


def _infer(
    table: Table, inputs: list[Column], outputs: list[Column], free: list[int], one_input: bool
) -> tuple[list[Column], list[Column]]:
    """Fill in x and y from the `free` columns, where only one reading is possible."""
    called = {table.names[place].casefold(): place for place in free}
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
