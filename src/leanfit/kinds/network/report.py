"""What a report shows of a network."""

from copy import copy
from typing import Any

import numpy as np

from leanfit.core import validation
from leanfit.core.arrays import Bools, Floats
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
from leanfit.kinds.network import description
from leanfit.rbf.model import Network

_UNIT_GRID = np.linspace(-3, 3, 25)  # in widths from a centre, so that a narrow unit is smooth


def chart(fit: Any, x: Any, y: Any) -> Chart:
    """Return the rows along a single input, or else against their predictions."""
    measured = validation.finite_column("y", y, len(x))
    points = validation.numbers("x", x).reshape(len(measured), -1)
    aside = _set_aside(fit, points, measured)

    def panels(network: Network, rows: Rows) -> list[Panel]:
        fitted = network(points[rows])
        across = points[rows, 0] if network.inputs == 1 else fitted
        drawn = Points(across, measured[rows], fitted, aside[rows])
        return [_along_input(network, drawn) if network.inputs == 1 else _agreement(network, drawn)]

    def listings(network: Network) -> list[Listing]:
        units = Listing("Units", description.table(network))
        return [units] if network.inputs == 1 else [_importances(fit, network), units]

    facts = {"Model": "a network of Gaussian units"}
    return Chart(panels=panels, listings=listings, facts=facts, unit="units")


def _set_aside(fit: Any, points: Floats, measured: Floats) -> Bools:
    """Return which rows the fit left out, if these are the rows that it was given."""
    aside = np.isin(np.arange(len(measured)), fit.outliers_)
    if not aside.any():
        return aside
    chosen = fit.front_.member(fit.front_.chosen)
    errors = np.abs(measured - chosen.model(points))
    return aside & np.isclose(errors, chosen.max_error, rtol=1e-9, atol=0).any()


def _along_input(network: Network, points: Points) -> Panel:
    low, high = network.domain[:, 0]
    around = (network.centers + network.widths * _UNIT_GRID).clip(low, high)
    grid = np.union1d(np.linspace(low, high, CURVE_POINTS), around)
    return Panel(
        x=Scale(description.input_names(network)[0]),
        y=Scale(network.y_name or "y"),
        points=points,
        curves=[Curve(grid, network(grid))],
        band=Band(grid, *network.interval(grid)) if network.uncertainty else None,
        marks={"centres": network.centers[:, 0]},
    )


def _agreement(network: Network, points: Points) -> Panel:
    name, ends = network.y_name or "y", np.array([points.x.min(), points.x.max()])
    return Panel(
        x=Scale(f"predicted {name}"),
        y=Scale(name),
        points=points,
        curves=[Curve(ends, ends, "perfect agreement")],
    )


def _importances(fit: Any, network: Network) -> Listing:
    picked = copy(fit)
    picked.model_ = network
    named = zip(description.input_names(network), picked.feature_importances_.tolist(), strict=True)
    return Listing(
        "How much each input matters",
        [("input", "share"), *sorted(named, key=lambda row: -row[1])],
        "The share of the mean absolute slope, per standard deviation of each input.",
        bars=True,
    )
