"""The numbers of centiles as CSV."""

from leanfit.io.exporters.delimited import rows_to_csv
from leanfit.kinds.spline.exporters.csv import table
from leanfit.spline.centiles import Centiles


def export(centiles: Centiles) -> str:
    """Return each curve's table in turn, under a first column that gives its quantile."""
    tables = list(map(table, centiles.curves))
    levels = zip(centiles.quantiles.tolist(), tables, strict=True)
    rows = ([level, *row] for level, each in levels for row in each[1:])
    return rows_to_csv([["quantile", *tables[0][0]], *rows])
