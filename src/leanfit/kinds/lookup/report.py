"""What a report shows of a look-up table."""

from typing import Any

import numpy as np

from leanfit.core import validation
from leanfit.io.reports.chart import CURVE_POINTS, Chart, Curve, Listing, Panel, Points, Rows, Scale
from leanfit.kinds.lookup import description
from leanfit.lookup.model import IntegerTable

_MARKED = 200  # the most pieces whose starts are marked


def chart(fit: Any, x: Any, y: Any) -> Chart:
    """Return the wanted values under each table's curve, and its error against the tolerance."""
    codes, domain = validation.finite_column("x", x), fit.model_.domain
    wanted = validation.finite_column("y", y, len(codes))
    across, name = Scale(domain.x_name or "code"), domain.y_name or "y"
    levels = {} if fit.tolerance_ is None else {"tolerance": [-fit.tolerance_, fit.tolerance_]}

    def panels(table: IntegerTable, rows: Rows) -> list[Panel]:
        starts = table.starts[1:] if table.layout.pieces <= _MARKED else table.starts[:0]
        even = np.linspace(domain.first, domain.last, CURVE_POINTS).round()
        grid = np.unique(np.r_[even, starts - 1, starts])
        values = Panel(
            x=across,
            y=Scale(name),
            points=Points(codes[rows], wanted[rows], label="wanted"),
            curves=[Curve(grid, table(grid), "table")],
            marks={"starts of pieces": starts.astype(float)},
        )
        errors = Points(codes[rows], table(codes[rows]) - wanted[rows], label="table less wanted")
        return [values, Panel(x=across, y=Scale(f"error in {name}"), points=errors, levels=levels)]

    return Chart(
        panels=panels,
        listings=_listings,
        facts={"Model": f"an integer look-up table, in counts of {domain.y_step!r}"},
        unit="bytes",
        error="max_error",
    )


def _listings(table: IntegerTable) -> list[Listing]:
    note = f"{description.structure(table)}. The C download shows how they are combined."
    return [Listing("Stored words", description.rows(table), note)]
