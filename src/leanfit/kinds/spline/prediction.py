"""``leanfit predict`` for a spline."""

from collections.abc import Sequence

from leanfit.cli.columns import locate, require_positive
from leanfit.cli.prediction import announce, bands, coverage, result
from leanfit.core.scales import LINKS
from leanfit.io.readers import Column, DataTable
from leanfit.spline.model import Spline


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
    (column,) = locate(table, [spline.x_name or "x"], x)
    known, places = column.known, column.values[column.known]
    if spline.axis.kind == "log" and not column.has_dates:
        require_positive("The model", column.name, places, table.lines[known])
    offsets, (low, high) = spline.axis.offsets(places, column.name), spline.breaks[[0, -1]]
    predicted = result(f"predicted {spline.y_name or 'y'}", spline(places), known)
    columns = [column, predicted, *bands(spline, places, known, level)]
    announce(table, [column], known, ((offsets < low) | (offsets > high)) & (not spline.period))
    return columns


def _inverse(
    spline: Spline, table: DataTable, keys: Sequence[str] | None, level: float | None
) -> list[Column]:
    """Return the column of readings, and the x behind each, with its interval if there are any."""
    readings = locate(table, [spline.y_name or "y"], keys)[0].numeric()
    y, name = readings.values[readings.known], spline.x_name or "x"
    found = {f"predicted {name}": spline.inverse(y)}
    if share := coverage(spline, level):
        found[f"{name} low"], found[f"{name} high"] = spline.inverse_interval(y, share)
    ends = LINKS[spline.link].inverse(spline.at(spline.breaks[[0, -1]]))
    announce(table, [readings], readings.known, (y < ends.min()) | (y > ends.max()))
    return [readings, *(result(heading, x, readings.known) for heading, x in found.items())]
