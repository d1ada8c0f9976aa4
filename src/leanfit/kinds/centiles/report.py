"""What a report shows of centiles."""

from dataclasses import replace
from typing import Any

import numpy as np

from leanfit.io.reports.chart import Chart, Curve, Listing, Panel, Rows
from leanfit.kinds.spline import description, report
from leanfit.spline.centiles import Centiles


def chart(fit: Any, x: Any, y: Any) -> Chart:
    """Return the most central curve's chart, with every curve drawn and listed."""
    centre = int(np.abs(fit.model_.quantiles - 0.5).argmin())
    one = report.chart_of(fit, fit.model_.curves[centre], x, y)

    def panels(model: Centiles, rows: Rows) -> list[Panel]:
        first = model.curves[0]
        grid = report.grid_of(first)
        values = zip(model.at(grid).T, model.labels, strict=True)
        curves = [Curve(description.places(first, grid), each, label) for each, label in values]
        return [replace(one.panels(model.curves[centre], rows)[0], curves=curves)]

    def listings(model: Centiles) -> list[Listing]:
        return [
            each._replace(title=f"{each.title} of {label}")
            for label, curve in zip(model.labels, model.curves, strict=True)
            for each in one.listings(curve)
        ]

    return replace(one, panels=panels, listings=listings)
