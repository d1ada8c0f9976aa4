"""Pictures of networks."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from leanfit.core import inputs, validation
from leanfit.core.arrays import Floats
from leanfit.io.plots import style
from leanfit.io.plots.front import plot_front
from leanfit.kinds.network.description import input_names
from leanfit.rbf.model import Network

_BARS = 12


def plot_network(network: Network, X: Any, y: Any, ax: Axes | None = None) -> Axes:
    """Draw a curve for one input, a surface for two, and predicted against measured for more."""
    fitted = network(X)
    points = inputs.table(X).reshape(len(fitted), network.inputs)
    measured = validation.finite_column("y", y, len(points))
    ax = style.axes(ax)
    if network.inputs == 1:
        _curve(ax, network, points[:, 0], measured)
    elif network.inputs == 2 and np.diff(network.domain, axis=0).all():
        _surface(ax, network, points, measured)
    else:
        _agreement(ax, network, fitted, measured)
    ax.set_title(f"{network.size} unit{'' if network.size == 1 else 's'}", loc="left", fontsize=10)
    return ax


def draw(
    figure: Figure,
    fit: Any,
    X: Any,
    y: Any,
    title: str,
    *,
    weights: Floats | None = None,
    front: bool = True,
) -> None:
    """Fill a figure with the network, the front, and how much each input matters."""
    network: Network = fit.model_
    X, y = (np.delete(values, fit.outliers_, axis=0) for values in (X, y))
    layout = "nf" if network.inputs == 1 else "nf;ni"
    panels = style.panels(figure, layout, front)
    plot_network(network, X, y, panels["n"])
    if front:
        rmse = None if weights is None else ("weighted RMSE", fit.front_.rmse)
        plot_front(fit.front_, panels["f"], fit.tolerance, rmse).set_xlabel("units")
    if network.inputs > 1:
        _importances(style.axes(panels["i"]), input_names(network), fit.feature_importances_)


def _curve(ax: Axes, network: Network, x: Floats, y: Floats) -> None:
    grid = np.linspace(x.min(), x.max(), 1000)
    style.scatter(ax, x, y)
    if network.uncertainty:
        ax.fill_between(grid, *network.interval(grid), color=style.MODEL, alpha=0.2, linewidth=0)
    ax.plot(grid, network(grid), color=style.MODEL, linewidth=1.8, zorder=3)
    # Units can be far taller than their sum, so each is drawn at one height, along the bottom.
    low, high = ax.get_ylim()
    strip = 0.09 * (high - low)
    shapes = low - strip + 0.9 * strip * np.sign(network.weights) * network.activations(grid)
    lines = ax.plot(grid, shapes, color=style.ACCENT, linewidth=0.9) if network.size else []
    if lines:
        lines[0].set_label("units, at equal height")
    style.legend(ax)
    style.label(ax, network.x_names[0] if network.x_names else "x", network.y_name or "y")


def _surface(ax: Axes, network: Network, points: Floats, y: Floats) -> None:
    low, high = network.domain
    mesh = np.meshgrid(*np.linspace(low, high, 160).T)
    heights = network(np.reshape(mesh, (2, -1)).T).reshape(mesh[0].shape)
    # The colours span the data, since the box may have corners that no row comes near.
    levels = MaxNLocator(24).tick_values(y.min(), y.max()) if np.ptp(y) else None
    filled = ax.contourf(*mesh, heights, levels=levels, cmap="viridis", extend="both")
    bar = ax.figure.colorbar(filled, ax=ax)
    bar.set_label(network.y_name or "y", parse_math=False)
    if len(points) <= 2000:
        dots: dict[str, Any] = {"norm": filled.norm, "edgecolors": "white", "linewidths": 0.4}
        ax.scatter(points[:, 0], points[:, 1], c=y, s=12, **dots)
    # A unit that ignores an input, or acts as a slope, has its centre off the picture.
    across, up = np.clip(network.centers, low, high).T
    marks: dict[str, Any] = {"color": style.ACCENT, "markeredgecolor": "white", "clip_on": False}
    ax.plot(across, up, "D", label="centres (on the edge if beyond it)", **marks)
    ax.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]))
    style.legend(ax)
    style.label(ax, *input_names(network))


def _agreement(ax: Axes, network: Network, fitted: Floats, y: Floats) -> None:
    style.scatter(ax, y, fitted)
    ax.axline((y[0], y[0]), slope=1, color=style.MODEL, linewidth=1)
    style.label(ax, f"measured {network.y_name or 'y'}", "predicted")


def _importances(ax: Axes, names: list[str], shares: Floats) -> None:
    order = np.argsort(shares)[-_BARS:]
    ax.barh(range(len(order)), 100 * shares[order], color=style.MODEL)
    ax.set_yticks(range(len(order)), [names[k][:24] for k in order], parse_math=False)
    style.label(ax, "importance, %")
