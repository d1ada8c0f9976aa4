"""What a report shows of a spline."""

from typing import Any

import numpy as np

from leanfit.core import validation
from leanfit.core.arrays import Floats
from leanfit.io.reports.chart import (
    CURVE_POINTS,
    Band,
    Chart,
    Curve,
    Listing,
    Panel,
    Points,
    Rows,
    Scale,
)
from leanfit.kinds.spline import description
from leanfit.spline.model import Spline

_PIECE_POINTS = 24  # so that a narrow piece is smooth under the zoom


def chart(fit: Any, x: Any, y: Any) -> Chart:
    """Return the rows along x, under each model's curve and knots."""
    own: Spline = fit.model_
    measured = validation.finite_column("y", y, len(x))
    offsets = own.folded(validation.finite_column("x", own.axis.offsets(validation.column("x", x))))

    def panels(spline: Spline, rows: Rows) -> list[Panel]:
        grid, origin = _grid(spline), spline.axis.origin
        panel = Panel(
            x=Scale(description.x_label(spline), dates=spline.axis.kind == "datetime"),
            y=Scale(spline.y_name or "y"),
            points=Points(
                offsets[rows] + origin, measured[rows], spline.at(_inside(spline, offsets[rows]))
            ),
            curves=[Curve(grid + origin, spline.at(grid))],
            band=_band(spline, grid) if spline.uncertainty else None,
            marks={"knots": np.unique(spline.breaks)[1:-1] + origin},
        )
        return [panel]

    return Chart(
        panels=panels,
        listings=_listings,
        facts={"Model": f"a spline of degree {own.degree}"},
        unit="knots",
        error="max_error" if fit.loss == "max" else "rmse",
    )


def _grid(spline: Spline) -> Floats:
    edges = np.unique(spline.breaks)
    count = _PIECE_POINTS if spline.degree > 1 else 1
    within = np.linspace(edges[:-1], edges[1:], count, endpoint=False).ravel()
    before = np.nextafter(edges[1:], -np.inf)  # so that a jump is drawn upright
    return np.unique(np.r_[np.linspace(edges[0], edges[-1], CURVE_POINTS), within, before])


def _band(spline: Spline, grid: Floats) -> Band:
    return Band(grid + spline.axis.origin, *spline.interval(spline.axis.values(grid)))


def _inside(spline: Spline, offsets: Floats) -> Floats:
    return offsets.clip(spline.breaks[0], spline.breaks[-1])


def _listings(spline: Spline) -> list[Listing]:
    def spell(offsets: Floats) -> list[Any]:
        return spline.axis.values(offsets).astype(str).tolist()

    cells = description.table(spline, spell)
    if spline.degree == 1:
        return [Listing("Corners", cells, "The curve is straight from each corner to the next.")]
    note = "A piece is c0 + c1 (x − start) + c2 (x − start)², and so on up to its degree."
    seconds = " There, x − start is in seconds." if spline.axis.kind == "datetime" else ""
    return [Listing("Pieces", cells, note + seconds)]
