"""Pictures of splines."""

from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from leanfit.core import validation
from leanfit.core.arrays import Bools, Floats
from leanfit.core.scales import LINKS
from leanfit.io.plots import style
from leanfit.io.plots.front import plot_front
from leanfit.kinds.spline import description, trends
from leanfit.spline.model import Spline

_BANDS = {"observation": ("a new reading", 0.10), "curve": ("the curve", 0.28)}


def plot_curve(
    model: Spline,
    x: Any,
    y: Any,
    ax: Axes | None = None,
    aside: Bools | None = None,
    level: float = 0.95,
) -> Axes:
    """Draw the rows with those set `aside` marked, the curve, its knots, and any bands."""
    ax, mean = style.axes(ax), LINKS[model.link].inverse
    style.scales(ax, model.axis.kind == "log", description.log_axis(model, y))
    style.scatter(ax, model.axis.values(offsets_of(model, x)), np.asarray(y), aside)
    grid = grid_of(model)
    places = model.axis.values(grid)
    ax.plot(places, mean(model.trend.at(grid)), color=style.MODEL, linewidth=1.6)
    if model.season:
        thin: dict[str, Any] = {"color": style.MODEL, "linewidth": 0.7, "alpha": 0.6}
        ax.plot(places, mean(model.at(grid)), label="with the season", **thin)
    _bands(ax, model, level, lambda values, _: values)
    if model.size:
        label = f"{description.knots(model.size)}, degree {model.degree}"
        mark: dict[str, Any] = {"ms": 6 if model.size < 40 else 3, "markeredgecolor": "white"}
        ax.plot(model.knots, _at_knots(model), "D", color=style.ACCENT, label=label, **mark)
    style.legend(ax)
    style.label(ax, description.x_label(model), description.y_label(model))
    return ax


def draw(
    figure: Figure,
    fit: Any,
    x: Any,
    y: Any,
    title: str,
    *,
    weights: Floats | None = None,
    sigma: bool = False,
    level: float = 0.95,
    front: bool = True,
) -> None:
    """Fill a figure with the curve, its residuals and the front."""
    model: Spline = fit.model_
    panels = style.panels(figure, "cf;rf", front, height_ratios=[2.6, 1])
    panels["r"].sharex(panels["c"])
    aside = fit.noise_.marks(y)
    curve = plot_curve(model, x, y, panels["c"], aside, level)
    sampled = description.samples_knots(fit) or trends.segments(fit, level) is not None
    if sampled and model.degree <= 1 and model.size and not fit.average:
        _knot_intervals(curve, model, fit.knot_intervals(level), level)
    residuals = style.axes(panels["r"])
    curve.set_xlabel("")
    curve.tick_params(labelbottom=False, which="both")
    _residuals(residuals, model, offsets_of(model, x), np.asarray(y), aside, weights, sigma)
    if weights is None and model.uncertainty:  # here even a narrow band shows
        reach = 3 * np.abs(residuals.get_ylim()).max()  # but one at a jump may not hide the rows
        _bands(residuals, model, level, _percent if model.link == "log" else np.subtract)
        residuals.set_ylim(np.clip(residuals.get_ylim(), -reach, reach).tolist())
    if fit.tolerance is not None and weights is None and model.link != "log":
        style.limits(residuals, [-fit.tolerance, fit.tolerance])
    if front:
        plot_front(fit.front_, panels["f"], fit.tolerance, description.losses(fit)).set_xlabel(
            "knots"
        )


def _bands(
    ax: Axes, model: Spline, level: float, shown: Callable[[Floats, Floats], Floats]
) -> None:
    """Draw any bands. `shown` gives the height for values, given also the curve's own."""
    grid, mean = grid_of(model), LINKS[model.link].inverse
    if not model.uncertainty:
        return
    for kind in ("curve",) if model.uncertainty.curve_only else _BANDS:
        words, shade = _BANDS[kind]
        low, high = (
            shown(mean(end), mean(model.at(grid))) for end in model.band(grid, level, kind)
        )
        look: dict[str, Any] = {"color": style.MODEL, "alpha": shade, "linewidth": 0}
        label = f"{100 * level:g}% for {words}"
        ax.fill_between(model.axis.values(grid), low, high, label=label, **look)


def _percent(values: Floats, fitted: Floats) -> Floats:
    return 100 * (values / fitted - 1)


def _knot_intervals(ax: Axes, model: Spline, intervals: Any, level: float) -> None:
    label, (low, high) = f"{100 * level:g}% for a knot", intervals.T
    ax.hlines(_at_knots(model), low, high, colors=style.ACCENT, linewidth=1.4, label=label)
    style.legend(ax)


def _residuals(
    ax: Axes,
    model: Spline,
    offsets: Floats,
    y: Floats,
    aside: Bools,
    weights: Floats | None,
    sigma: bool,
) -> None:
    """Draw the residuals on the scale on which the fit weighed them."""
    fitted = LINKS[model.link].inverse(model.at(offsets.clip(*model.breaks[[0, -1]])))
    errors, label = y - fitted, "residual"
    if weights is not None:
        errors = errors * np.sqrt(weights if sigma else weights / weights.mean())
        label = "residual / σ" if sigma else "weighted residual"
    elif model.link == "log":
        errors, label = _percent(y, fitted), "residual, %"
    style.scatter(ax, model.axis.values(offsets), errors, aside)
    ax.axhline(0, color=style.MODEL, linewidth=1)
    style.label(ax, description.x_label(model), label)


def _at_knots(model: Spline) -> Floats:
    return LINKS[model.link].inverse(model.trend.at(model.breaks[1:-1]))


def offsets_of(model: Spline, x: Any) -> Floats:
    """Return where the rows are drawn, as offsets on the model's axis."""
    return model.folded(model.axis.offsets(validation.column("x", x)))


def grid_of(model: Spline) -> Floats:
    """Return points fine enough for every piece, and on both sides of every jump."""
    edges = np.unique(model.breaks)
    within = np.linspace(edges[:-1], np.nextafter(edges[1:], -np.inf), 24).ravel()
    return np.union1d(within, np.linspace(edges[0], edges[-1], description.points(model, 1000)))
