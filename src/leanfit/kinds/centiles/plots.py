"""Pictures of centiles."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from leanfit.io.plots import style
from leanfit.io.plots.front import plot_front
from leanfit.kinds.spline import description, plots
from leanfit.spline.centiles import Centiles


def plot_centiles(model: Centiles, x: Any, y: Any, ax: Axes | None = None) -> Axes:
    """Draw the rows, and each curve with its name at its end."""
    first, ax = model.curves[0], style.axes(ax)
    style.scales(ax, first.axis.kind == "log", first.link == "log")
    style.scatter(ax, first.axis.values(plots.offsets_of(first, x)), np.asarray(y))
    grid = plots.grid_of(first)
    places, values = first.axis.values(grid), model.at(grid)
    for label, level, curve in zip(model.labels, model.quantiles, values.T, strict=True):
        ax.plot(places, curve, color=style.MODEL, linewidth=2.0 if level == 0.5 else 1.2)
        beside: dict[str, Any] = {"xytext": (3, 0), "textcoords": "offset points", "va": "center"}
        ax.annotate(label, (places[-1], curve[-1]), color=style.MODEL, fontsize="small", **beside)
    style.label(ax, description.x_label(first), first.y_name or "y")
    return ax


def draw(figure: Figure, fit: Any, x: Any, y: Any, title: str, *, front: bool = True) -> None:
    """Fill a figure with the curves and the front."""
    panels = style.panels(figure, "cf", front)
    plot_centiles(fit.model_, x, y, panels["c"])
    if front:
        plot_front(fit.front_, panels["f"], None, description.losses(fit)).set_xlabel("knots")
