"""From a file and column flags to the rows that a fit uses."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any

import numpy as np
import pandas as pd

from leanfit.cli.columns import check_distinct, find, in_days, infer, listed
from leanfit.cli.command import Inputs
from leanfit.cli.flags import ColumnFlags
from leanfit.cli.rows import ROW, numbered, within
from leanfit.core.arrays import Bools, Floats, Ints
from leanfit.io.readers import Column, DataTable


@dataclass(frozen=True)
class Dataset:
    """The rows of one fit. `x` and `y` carry their columns' names.

    Attributes
    ----------
    x : Series or DataFrame
        A series for a command that takes one input, else a frame.
    lines : ndarray of int
        Each row's line in the file.
    sigma : bool
        Whether the weights are 1/σ², so that the RSS is χ².
    """

    x: pd.Series | pd.DataFrame
    y: pd.Series
    lines: Ints
    weights: Floats | None = None
    sigma: bool = False
    skipped: int = 0
    exposure: pd.Series | None = None
    covariates: pd.DataFrame | None = None

    @property
    def arguments(self) -> tuple[Any, ...]:
        """What an estimator's ``fit`` is given."""
        given = self.x, self.y, self.weights, self.exposure, self.covariates
        return given if self.covariates is not None else given[: 3 + (self.exposure is not None)]

    def shown(self, fit: Any) -> pd.Series:
        """Return y as it compares with a fit's curve."""
        if self.covariates is None:
            return self.y if self.exposure is None else self.y / self.exposure.to_numpy()
        values = fit.adjusted(self.x, self.y, self.exposure, self.covariates)
        return pd.Series(values, name=self.y.name)

    def check_counts(self, loss: str, advice: str = "") -> None:
        """Refuse what cannot be counts, by its line in the file. `advice` is for rates."""
        y, name = self.y.to_numpy(), self.y.name
        exposure = np.ones(len(y)) if self.exposure is None else self.exposure.to_numpy()
        faults = {
            f"{name} is negative": y < 0,
            f"{name} is not a whole number{advice}": y != np.rint(y),
            "the --exposure is zero or negative": exposure <= 0,
            f"{name} is above the number of trials (--exposure, or else 1)": (y > exposure)
            & (loss == "binomial"),
        }
        for fault, rows in faults.items():
            if len(lines := self.lines[rows]):
                more = f", and on {len(lines) - 1:,} more" * (len(lines) > 1)
                raise ValueError(
                    f"--loss {loss} needs counts, but {fault} on line {lines[0]}{more}."
                )

    @property
    def names(self) -> list[str]:
        """The names of the inputs, and then of y."""
        inputs = [self.x.name] if isinstance(self.x, pd.Series) else self.x.columns
        return list(map(str, [*inputs, self.y.name]))

    @property
    def weighting(self) -> dict[str, Any]:
        """The options with which a picture shows residuals as the fit weighed them."""
        return {"weights": self.weights, "sigma": self.sigma}


@dataclass(frozen=True)
class SelectedColumns:
    """The columns that the flags pick from a table, with all their rows.

    Attributes
    ----------
    kept : ndarray of bool
        Which rows are within every ``--range``.
    left_out : list of str
        The columns that would have been inputs by default, if they held numbers.
    """

    table: DataTable
    inputs: list[Column]
    outputs: list[Column]
    weighting: Column | None
    sigma: bool
    form: Inputs
    groups: list[Column]
    kept: Bools
    left_out: list[str]
    exposure: Sequence[Column] = ()
    covariates: Sequence[Column] = ()

    @property
    def _required(self) -> list[Column]:
        """The inputs whose gaps leave a row out."""
        return [*(() if self.form == "raw" else self.inputs), *self.exposure, *self.covariates]

    @cached_property
    def _ready(self) -> Bools:
        """Which rows have all that a fit needs, y aside."""
        ready = np.all([self.kept, *(each.known for each in self._required + self.groups)], axis=0)
        return ready & self.weighting.known if self.weighting else ready

    @cached_property
    def used(self) -> Bools:
        """Which rows take part in any fit."""
        return self._ready & np.any([output.known for output in self.outputs], axis=0)

    def curves(self) -> Iterator[tuple[list[str], Column, Ints]]:
        """Yield the parts of each fit's key, its y column and its rows, in the file's order."""
        curves = _curves(self.groups) if self.groups else np.zeros(len(self.table))
        for rows in pd.Series(curves).groupby(curves).indices.values():
            names = [column.values[rows[0]] for column in self.groups]
            for output in self.outputs if all(names) and self.kept[rows].any() else ():
                yield names + [output.name] * (len(self.outputs) > 1), output, rows

    def dataset(self, output: Column, rows: Ints | None = None) -> Dataset:
        """Return the usable ones among these rows, or among all."""
        rows = np.arange(len(self.table)) if rows is None else rows
        used = rows[self._ready[rows] & output.known[rows]]
        if not len(used):
            raise ValueError(f"No row has every value ({self._gap(rows, output)}).")
        x = [column.take(used).series() for column in self.inputs]
        y = output.take(used).series()
        further = [column.take(used).series() for column in self.covariates]
        return Dataset(
            x=x[0] if self.form == "one" else pd.concat(x, axis=1),
            y=y if output.has_labels else y.astype(float),
            lines=self.table.lines[used],
            weights=self._weights(used),
            sigma=self.sigma,
            skipped=len(rows) - len(used),
            exposure=next((column.take(used).series() for column in self.exposure), None),
            covariates=pd.concat(further, axis=1) if further else None,
        )

    def summary(self) -> str:
        """Say in one line which columns and how many rows are used."""
        roles = {"x": self.inputs, "y": self.outputs, "by": self.groups}
        roles |= {"exposure": list(self.exposure), "covariates": list(self.covariates)}
        if self.weighting:
            roles["sigma" if self.sigma else "weights"] = [self.weighting]
        line = tally(
            self.table, roles, self.used, self.kept, optional="x" if self.form == "raw" else ""
        )
        if gaps := sum((self.used & ~output.known).sum() for output in self.outputs):
            line += f"; missing cells of y among them: {gaps:,}"
        if self.left_out:
            line += f"; left out, as they hold no numbers: {listed(self.left_out)}"
        return line

    def _gap(self, rows: Ints, output: Column) -> str:
        among = np.zeros(len(self.table), bool)
        among[rows] = True
        weighting = [self.weighting] if self.weighting else []
        return self.table.first_gap([*self._required, output, *weighting], among & self.kept)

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


def select(
    table: DataTable,
    flags: ColumnFlags,
    form: Inputs,
    by: Sequence[str] = (),
    exposure: str | None = None,
    covariates: Sequence[str] = (),
) -> SelectedColumns:
    """Find the columns that the flags name, and work out those that they leave open."""
    if flags.weights and flags.sigma:
        raise ValueError("--weights and --sigma each weight the rows. Give only one of them.")
    groups = find(table, by, table.labels)
    get = _getter(table, flags, groups)

    def text(key: str | int) -> Column | None:
        return table.variable(key) if form == "raw" and table.is_text(key) else None

    inputs = find(table, flags.x or [ROW] * _counts(flags), lambda key: text(key) or get(key))
    if _counts(flags) and all(column.places for column in inputs):
        raise ValueError("--x-start and --x-step make x from the row number. Drop them, or --x.")
    wanted = find(table, flags.y or (), str)
    outputs = [text(key) or table.numbers(key, may_be_empty=len(wanted) > 1) for key in wanted]
    weighting = [table.numbers(key) for key in (flags.weights, flags.sigma) if key]
    exposures = [table.numbers(exposure)] if exposure else []
    further = find(table, covariates, table.variable)
    left_out = [] if inputs or form != "numbers" else table.other_keys(besides=groups + outputs)
    if not (inputs and outputs):
        keys, y = infer(table, inputs, outputs, weighting + groups + exposures + further, form)
        inputs = inputs or [text(key) or get(key) for key in keys]
        outputs = outputs or [text(key) or table.numbers(key) for key in y]
    if form == "one" and len(inputs) > 1:
        raise ValueError(f"--x takes one column here, not {len(inputs)}. leanfit rbf takes more.")
    if form == "numbers":
        inputs = list(map(in_days, inputs))
    check_distinct(inputs + outputs, "--x and --y")
    check_distinct(outputs + exposures, "--y and --exposure")
    check_distinct(inputs + outputs + further, "--x, --y and --covariates")
    weights = next(iter(weighting), None)
    if weights and flags.weights:  # a row of weight 0 is absent
        weights = replace(weights, known=weights.known & (weights.values != 0))
    kept = in_ranges(table, flags.range, get)
    names = [table.names[key - 1] for key in left_out]
    sigma = bool(flags.sigma)
    return SelectedColumns(
        table, inputs, outputs, weights, sigma, form, groups, kept, names, exposures, further
    )


def in_ranges(
    table: DataTable, ranges: Sequence[str], get: Callable[[str], Column] | None = None
) -> Bools:
    """Return which rows are within every ``--range``, whose columns `get` may look up."""
    get = get or _getter(table, ColumnFlags(), [])
    kept = np.all([np.ones(len(table), bool), *(within(text, get) for text in ranges)], axis=0)
    if not kept.any():
        raise ValueError(f"No row of {table.source} is within every --range.")
    return kept


def tally(
    table: DataTable,
    roles: Mapping[str, Sequence[Column]],
    used: Bools,
    kept: Bools | None = None,
    optional: str = "",
) -> str:
    """Say which columns have which role and how many rows are used. Refuse a table with none.

    Gaps in the columns of the `optional` role leave no row out.
    """
    parts = [f"{role} = {listed([c.name for c in each])}" for role, each in roles.items() if each]
    line = f"{'; '.join(parts)}; {used.sum():,} rows used"
    skipped = ~used
    if kept is not None and not kept.all():
        line += f", {(~kept).sum():,} outside --range"
        skipped &= kept
    if skipped.any():
        needed = [column for role in roles if role != optional for column in roles[role]]
        line += f", {skipped.sum():,} skipped ({table.first_gap(needed, skipped)})"
    if not used.any():
        raise ValueError(f"No row of {table.source} has every value: {line}.")
    return line


def _counts(flags: ColumnFlags) -> bool:
    return flags.x_start is not None or flags.x_step is not None


def _curves(groups: Sequence[Column]) -> Ints:
    """Number the groups in the file's order, and return each row's."""
    labels = [column.values for column in groups]
    return pd.Series(labels[0]).groupby(labels, sort=False).ngroup().to_numpy()


def _getter(
    table: DataTable, flags: ColumnFlags, groups: list[Column]
) -> Callable[[str | int], Column]:
    """Return the look-up for x and ``--range``, which also knows the row number."""
    curves = _curves(groups) if groups else None

    @cache
    def get(key: str | int) -> Column:
        if str(key).casefold() == ROW and (_counts(flags) or ROW not in table):
            return numbered(table, flags.x_start, flags.x_step, curves)
        return table.column(key, curves)

    return get
