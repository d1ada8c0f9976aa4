"""What a report shows of a network."""

from dataclasses import replace
from typing import Any

import numpy as np

from leanfit.core import validation
from leanfit.io.reports.chart import CURVE_POINTS, Chart, Overlay
from leanfit.kinds.network import description
from leanfit.rbf.model import Network


def chart(fit: Any, x: Any, y: Any) -> Chart:
    """Return the rows along a single input, or else against their predictions."""
    network: Network = fit.model_
    measured, name = validation.finite_column("y", y, len(x)), network.y_name or "y"
    points = validation.numbers("x", x).reshape(len(measured), -1)
    agreement = Chart(
        x=None,
        y=measured,
        x_label=f"predicted {name}",
        y_label=name,
        predict=lambda model, rows: model(points[rows]),
        table=description.table,
    )
    if network.inputs > 1:
        return agreement
    (label,) = description.input_names(network)
    return replace(
        agreement, x=points[:, 0], x_label=label, overlay=_overlay, interval=Network.interval
    )


def _overlay(network: Network) -> Overlay:
    grid = np.linspace(network.domain[0, 0], network.domain[1, 0], CURVE_POINTS)
    return Overlay(grid, network(grid), marks=network.centers[:, 0])
