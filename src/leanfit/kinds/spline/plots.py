"""Pictures of splines."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from leanfit.core import validation
from leanfit.core.arrays import Floats
from leanfit.io.plots import style
from leanfit.kinds.spline.description import x_label
from leanfit.spline.model import Spline


def plot_curve(model: Spline, x: Any, y: Any, ax: Axes | None = None) -> Axes:
    """Draw the rows, the curve, its knots, and its bands if it has any."""
    ax = style.axes(ax)
    style.scatter(ax, model.axis.values(_offsets(model, x)), np.asarray(y))
    grid = _grid(model)
    places = model.axis.values(grid)
    ax.plot(places, model.at(grid), color=style.MODEL, linewidth=1.8)
    for kind, shade in (("observation", 0.08), ("curve", 0.25)) if model.uncertainty else ():
        assert model.uncertainty is not None
        values, half = model.at(grid), model.uncertainty.half_width(grid, 0.95, kind, None)
        look: dict[str, Any] = {"color": style.MODEL, "alpha": shade, "linewidth": 0}
        ax.fill_between(places, values - half, values + half, label=f"95%, {kind}", **look)
    label = f"{model.size} knot{'' if model.size == 1 else 's'}, degree {model.degree}"
    mark: dict[str, Any] = {"markersize": 6 if model.size < 40 else 3, "markeredgecolor": "white"}
    ax.plot(model.knots, model.at(model.breaks[1:-1]), "D", color=style.ACCENT, label=label, **mark)
    ax.legend(frameon=False, loc="best" if np.size(y) < 20_000 else "upper right")
    style.label(ax, x_label(model), model.y_name or "y")
    return ax


def draw(figure: Figure, fit: Any, x: Any, y: Any, title: str) -> None:
    """Fill a figure with the curve, its residuals and the front."""
    model: Spline = fit.model_
    panels = figure.subplot_mosaic("cf;rf", width_ratios=[2.4, 1], height_ratios=[2.6, 1])
    curve, residuals = plot_curve(model, x, y, panels["c"]), style.axes(panels["r"])
    residuals.sharex(curve)
    curve.set_xlabel("")
    offsets = _offsets(model, x)
    inside = (offsets >= model.breaks[0]) & (offsets <= model.breaks[-1])
    errors = np.asarray(y)[inside] - model.at(offsets[inside])
    style.scatter(residuals, model.axis.values(offsets[inside]), errors)
    residuals.axhline(0, color=style.MODEL, linewidth=1)
    style.label(residuals, x_label(model), "residual")
    fit.front_.plot(panels["f"])


def _offsets(model: Spline, x: Any) -> Floats:
    return model.folded(model.axis.offsets(validation.column("x", x)))


def _grid(model: Spline) -> Floats:
    """Return points fine enough for every piece, and on both sides of every jump."""
    edges = np.unique(model.breaks)
    within = np.linspace(edges[:-1], np.nextafter(edges[1:], -np.inf), 24).ravel()
    return np.union1d(within, np.linspace(edges[0], edges[-1], 1000))
