"""A spline's numbers as CSV."""

from typing import Any

from leanfit.io.exporters.delimited import plain, rows_to_csv
from leanfit.kinds.spline import description
from leanfit.kinds.spline.exporters import addends
from leanfit.spline.model import Spline


def export(spline: Spline) -> str:
    """Return the text of the `table`."""
    return rows_to_csv(table(spline))


def table(spline: Spline) -> list[list[Any]]:
    """Return the table of pieces, with a further column for each setting that is not the usual."""
    addends.refuse(spline, "to csv")
    headings, *rows = description.table(spline, lambda offsets: plain(spline.axis.values(offsets)))
    mode = "periodic" if spline.period else spline.extrapolate
    settings = {
        "extrapolate": (mode, mode != "linear"),
        "x_scale": ("log", spline.axis.kind == "log"),
        "y_scale": (spline.link, spline.link != "identity"),
        "floor": (0, spline.nonnegative),
    }
    unusual = {name: value for name, (value, said) in settings.items() if said}
    return [[*headings, *unusual], *([*row, *unusual.values()] for row in rows)]
