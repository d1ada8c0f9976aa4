"""What a report shows of a spline."""

from typing import Any

import numpy as np

from leanfit.core import validation
from leanfit.core.arrays import Floats
from leanfit.core.scales import LINKS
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
    return chart_of(fit, fit.model_, x, y)


def chart_of(fit: Any, own: Spline, x: Any, y: Any) -> Chart:
    """Return the chart for one of a fit's curves, and others like it."""
    measured = validation.finite_column("y", y, len(x))
    offsets = own.folded(validation.finite_column("x", own.axis.offsets(validation.column("x", x))))
    aside, mean = fit.noise_.marks(measured), LINKS[own.link].inverse
    places, log_y = description.places(own, offsets), description.log_axis(own, measured)

    def panels(spline: Spline, rows: Rows) -> list[Panel]:
        grid, kind = grid_of(spline), spline.axis.kind
        fitted = mean(spline.at(_inside(spline, offsets[rows])))
        panel = Panel(
            x=Scale(description.x_label(spline), log=kind == "log", dates=kind == "datetime"),
            y=Scale(description.y_label(spline), log=log_y),
            points=Points(places[rows], measured[rows], fitted, aside[rows]),
            curves=[Curve(description.places(spline, grid), mean(spline.at(grid)))],
            band=_band(spline, grid) if spline.uncertainty else None,
            marks={"knots": description.places(spline, np.unique(spline.breaks)[1:-1])},
        )
        return [panel]

    model = f"a spline of degree {own.degree}{description.scales(own)}"
    return Chart(
        panels=panels,
        listings=_listings,
        facts={"Model": model} | description.noise(fit),
        unit="knots",
        error="max_error" if fit.loss == "max" else "rmse",
        losses=description.losses(fit),
    )


def grid_of(spline: Spline) -> Floats:
    """Return the offsets at which a curve is drawn."""
    edges = np.unique(spline.breaks)
    count = _PIECE_POINTS if spline.degree > 1 else 1
    within = np.linspace(edges[:-1], edges[1:], count, endpoint=False).ravel()
    before = np.nextafter(edges[1:], -np.inf)  # so that a jump is drawn upright
    return np.unique(
        np.r_[
            np.linspace(edges[0], edges[-1], description.points(spline, CURVE_POINTS)),
            within,
            before,
        ]
    )


def _band(spline: Spline, grid: Floats) -> Band:
    low, high = map(LINKS[spline.link].inverse, spline.band(grid, 0.95, "curve"))
    return Band(description.places(spline, grid), low, high)


def _inside(spline: Spline, offsets: Floats) -> Floats:
    return offsets.clip(spline.breaks[0], spline.breaks[-1])


def _listings(spline: Spline) -> list[Listing]:
    found = [_pieces(spline)]
    if covariates := spline.covariates:
        rows: Any = zip(covariates.names, covariates.means, covariates.effects, strict=True)
        note = "Each adds its effect times its distance from its mean."
        found.append(Listing("Covariates", [("covariate", "mean", "effect"), *rows], note))
    if season := spline.season:
        pairs = enumerate(season.coefficients.reshape(-1, 2).tolist(), 1)
        cells: Any = [["harmonic", "cos", "sin"], *([order, *pair] for order, pair in pairs)]
        found.append(Listing("Season", cells, f"It is added, with period {season.period:g}."))
    return found


def _pieces(spline: Spline) -> Listing:
    def spell(offsets: Floats) -> list[Any]:
        return spline.axis.values(offsets).astype(str).tolist()

    cells = description.table(spline, spell)
    if spline.degree == 1:
        note = f"The curve is straight from each corner to the next{description.scales(spline)}."
        return Listing("Corners", cells, note)
    x, y = description.scaled(spline)
    t = f"{x} − {x.replace('x', 'start')}"
    note = f"On a piece, {y} is c0 + c1 ({t}) + c2 ({t})², and so on up to its degree."
    seconds = " There, x − start is in seconds." if spline.axis.kind == "datetime" else ""
    return Listing("Pieces", cells, note + seconds)
