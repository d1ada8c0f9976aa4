"""From a file and column flags to the rows that a fit uses."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from leanfit.arrays import Bools, Floats, Ints
from leanfit.cli.columns import check_distinct, find, in_days, infer, listed
from leanfit.cli.console import notice
from leanfit.cli.flags import Columns
from leanfit.tables import Column, Table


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
            raise ValueError(f"No row has every value ({self._gap(rows, output)}).")
        x = [pd.Series(column.values[used], name=column.name) for column in self.inputs]
        return Dataset(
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
        line = tally(self.table, roles, self.used)
        if gaps := sum((self.used & ~output.known).sum() for output in self.outputs):
            line += f"; missing cells of y among them: {gaps:,}"
        notice(line)

    def _gap(self, rows: Ints, output: Column) -> str:
        among = np.zeros(len(self.table), bool)
        among[rows] = True
        weighting = [self.weighting] if self.weighting else []
        return self.table.first_gap([*self.inputs, output, *weighting], among)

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
        inputs, outputs = infer(table, inputs, outputs, weighting + groups, one_input)
    if one_input and len(inputs) > 1:
        raise ValueError(f"--x takes one column here, not {len(inputs)}. leanfit rbf takes more.")
    if not one_input:
        inputs = list(map(in_days, inputs))
    check_distinct(inputs + outputs, "--x and --y")
    weights = next(iter(weighting), None)
    if weights and flags.weights:  # a row of weight 0 is absent
        weights = replace(weights, known=weights.known & (weights.values != 0))
    return Selection(table, inputs, outputs, weights, bool(flags.sigma), one_input, groups)


def tally(table: Table, roles: Mapping[str, Sequence[Column]], used: Bools) -> str:
    """Say which columns have which role and how many rows are used. Refuse a table with none."""
    parts = [f"{role} = {listed(columns)}" for role, columns in roles.items() if columns]
    line = f"{'; '.join(parts)}; {used.sum():,} rows used"
    if not used.all():
        every = [column for columns in roles.values() for column in columns]
        line += f", {(~used).sum():,} skipped ({table.first_gap(every, ~used)})"
    if not used.any():
        raise ValueError(f"No row of {table.source} has every value: {line}.")
    return line
