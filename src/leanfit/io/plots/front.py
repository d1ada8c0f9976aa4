"""The picture of a front."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from leanfit.core.front import Front
from leanfit.io.plots import style


def plot_front(front: Front[Any], ax: Axes | None = None) -> Axes:
    """Draw RMSE against size, with the chosen model ringed."""
    ax = style.axes(ax)
    sizes, rmse = front.sizes, front.rmse
    ax.plot(sizes, rmse, "o-", color=style.MODEL, markersize=3 if len(sizes) < 60 else 0)
    chosen = sizes == front.chosen
    ring: dict[str, Any] = {"markersize": 10, "fillstyle": "none", "markeredgewidth": 2}
    ax.plot(
        sizes[chosen],
        rmse[chosen],
        "o",
        color=style.ACCENT,
        label=f"chosen: {front.chosen}",
        **ring,
    )
    if 0 < 20 * rmse.min() < rmse.max():
        ax.set_yscale("log")
    ax.xaxis.set_major_locator(MaxNLocator(nbins="auto", integer=True, min_n_ticks=1))
    ax.legend(frameon=False)
    style.label(ax, "size", "RMSE")
    return ax
