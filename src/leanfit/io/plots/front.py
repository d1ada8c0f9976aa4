"""The picture of a front."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from leanfit.core.front import Front
from leanfit.io.plots import style


def plot_front(front: Front[Any], ax: Axes | None = None) -> Axes:
    """Draw the error against size, with the chosen model ringed: the worst, if that is the loss."""
    ax = style.axes(ax)
    minimax = all(member.loss == member.max_error for member in front.members)
    sizes, errors = front.sizes, front.max_error if minimax else front.rmse
    ax.plot(sizes, errors, "o-", color=style.MODEL, markersize=3 if len(sizes) < 60 else 0)
    chosen = sizes == front.chosen
    ring: dict[str, Any] = {"markersize": 10, "fillstyle": "none", "markeredgewidth": 2}
    ax.plot(
        sizes[chosen],
        errors[chosen],
        "o",
        color=style.ACCENT,
        label=f"chosen: {front.chosen}",
        **ring,
    )
    if 0 < 20 * errors.min() < errors.max():
        ax.set_yscale("log")
    ax.xaxis.set_major_locator(MaxNLocator(nbins="auto", integer=True, min_n_ticks=1))
    ax.legend(frameon=False)
    style.label(ax, "size", "max error" if minimax else "RMSE")
    return ax
