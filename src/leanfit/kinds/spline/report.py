"""What a report shows of a spline."""

from typing import Any

import numpy as np

from leanfit.core import validation
from leanfit.core.arrays import Floats
from leanfit.io.reports.chart import CURVE_POINTS, Chart, Overlay
from leanfit.kinds.spline import description
from leanfit.spline.model import Spline


def chart(fit: Any, x: Any, y: Any) -> Chart:
    """Return the rows along x, under each model's curve and knots."""
    spline: Spline = fit.model_
    measured = validation.finite_column("y", y, len(x))
    offsets = validation.finite_column("x", spline.axis.offsets(validation.column("x", x)))
    offsets = spline.folded(offsets)
    return Chart(
        x=offsets + spline.axis.origin,
        y=measured,
        x_label=description.x_label(spline),
        y_label=spline.y_name or "y",
        predict=lambda model, rows: model.at(_inside(model, offsets[rows])),
        table=lambda model: description.table(model, model.axis.labels),
        overlay=_overlay,
        interval=_interval,
        dates=spline.axis.kind == "datetime",
    )


def _overlay(spline: Spline) -> Overlay:
    edges, origin = np.unique(spline.breaks), spline.axis.origin
    within = np.linspace(edges[:-1], edges[1:], 8, endpoint=False).ravel()
    before = np.nextafter(edges[1:], -np.inf)  # so that a jump is drawn upright
    grid = np.unique(np.r_[np.linspace(edges[0], edges[-1], CURVE_POINTS), within, before])
    return Overlay(grid + origin, spline.at(grid), marks=edges[1:-1] + origin)


def _interval(spline: Spline, places: Floats) -> tuple[Floats, Floats]:
    return spline.interval(spline.axis.values(_inside(spline, places - spline.axis.origin)))


def _inside(spline: Spline, offsets: Floats) -> Floats:
    return offsets.clip(spline.breaks[0], spline.breaks[-1])
