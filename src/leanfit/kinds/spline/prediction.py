"""``leanfit predict`` for a spline."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from leanfit.cli.columns import locate, require_positive
from leanfit.cli.console import notice
from leanfit.cli.prediction import announce, bands, coverage, result
from leanfit.core.arrays import Bools
from leanfit.core.scales import LINKS
from leanfit.io.readers import Column, DataTable
from leanfit.spline.model import Spline


class Inputs(NamedTuple):
    """A model's columns in a table, the rows that have them all, and their values there."""

    columns: list[Column]
    known: Bools
    x: Any
    covariates: pd.DataFrame | None


def predict(
    spline: Spline,
    table: DataTable,
    *,
    x: Sequence[str] | None = None,
    inverse: bool = False,
    level: float | None = None,
) -> list[Column]:
    """Return the input column, the curve's values, and its bands if it has any."""
    if inverse:
        return _inverse(spline, table, x, level)
    inputs = read_inputs(spline, table, x)
    values = spline(inputs.x, covariates=inputs.covariates)
    given = {} if inputs.covariates is None else {"covariates": inputs.covariates}
    predicted = result(f"predicted {spline.y_name or 'y'}", values, inputs.known)
    return [*inputs.columns, predicted, *bands(spline, inputs.x, inputs.known, level, **given)]


def read_inputs(spline: Spline, table: DataTable, keys: Sequence[str] | None) -> Inputs:
    """Find x and the covariates. A file with none of those gets the curve at their means."""
    (column,) = locate(table, [spline.x_name or "x"], keys)
    variables = spline.covariates.variables if spline.covariates else ()
    if variables and not any(each.name in table for each in variables):
        notice(f"{table.source} has none of the covariates, so they are taken at their means")
        variables = ()
    others = [(table.labels if each.levels else table.column)(each.name) for each in variables]
    known = np.all([each.known for each in (column, *others)], axis=0)
    places = column.values[known]
    if spline.axis.kind == "log" and not column.has_dates:
        require_positive("The model", column.name, places, table.lines[known])
    offsets, (low, high) = spline.axis.offsets(places, column.name), spline.breaks[[0, -1]]
    announce(
        table, [column, *others], known, ((offsets < low) | (offsets > high)) & (not spline.period)
    )
    cells = {each.name: other.values[known] for each, other in zip(variables, others, strict=True)}
    return Inputs([column, *others], known, places, pd.DataFrame(cells) if cells else None)


def _inverse(
    spline: Spline, table: DataTable, keys: Sequence[str] | None, level: float | None
) -> list[Column]:
    """Return the column of readings, and the x behind each, with its interval if there are any."""
    if spline.covariates:
        raise ValueError("--inverse cannot be combined with covariates. Fit without them.")
    readings = locate(table, [spline.y_name or "y"], keys)[0].numeric()
    y, name = readings.values[readings.known], spline.x_name or "x"
    found = {f"predicted {name}": spline.inverse(y)}
    if share := coverage(spline, level):
        found[f"{name} low"], found[f"{name} high"] = spline.inverse_interval(y, share)
    ends = LINKS[spline.link].inverse(spline.at(spline.breaks[[0, -1]]))
    announce(table, [readings], readings.known, (y < ends.min()) | (y > ends.max()))
    return [readings, *(result(heading, x, readings.known) for heading, x in found.items())]
