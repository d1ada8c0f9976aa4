"""A spline's numbers as CSV."""

from leanfit.io.exporters.delimited import plain, rows_to_csv
from leanfit.kinds.spline import description
from leanfit.spline.model import Spline


def export(spline: Spline) -> str:
    """Return the table of pieces. It says how the curve extrapolates, unless that is linearly."""
    headings, *rows = description.table(spline, lambda offsets: plain(spline.axis.values(offsets)))
    mode = "periodic" if spline.period else spline.extrapolate
    if mode != "linear":
        headings, rows = [*headings, "extrapolate"], [[*row, mode] for row in rows]
    return rows_to_csv([headings, *rows])
