"""``leanfit predict`` for a spline."""

from collections.abc import Sequence

from leanfit.cli.columns import locate
from leanfit.cli.prediction import announce, bands, result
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
        if level is not None:
            raise ValueError("--level gives bands around y, and --inverse gives x. Drop one.")
        return _inverse(spline, table, x)
    (column,) = locate(table, [spline.x_name or "x"], x)
    known, places = column.known, column.values[column.known]
    offsets, (low, high) = spline.axis.offsets(places, column.name), spline.breaks[[0, -1]]
    predicted = result(f"predicted {spline.y_name or 'y'}", spline(places), known)
    columns = [column, predicted, *bands(spline, places, known, level)]
    announce(table, [column], known, ((offsets < low) | (offsets > high)) & (not spline.period))
    return columns


def _inverse(spline: Spline, table: DataTable, keys: Sequence[str] | None) -> list[Column]:
    """Return the column of readings, and the x at which a monotone spline gives each."""
    readings = locate(table, [spline.y_name or "y"], keys)[0].numeric()
    y = readings.values[readings.known]
    x, ends = spline.inverse(y), spline.at(spline.breaks[[0, -1]])
    announce(table, [readings], readings.known, (y < ends.min()) | (y > ends.max()))
    return [readings, result(f"predicted {spline.x_name or 'x'}", x, readings.known)]
