"""The picture of a front."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from leanfit.core.arrays import Floats
from leanfit.core.front import Front
from leanfit.io.plots import style


def plot_front(
    front: Front[Any],
    ax: Axes | None = None,
    tolerance: float | None = None,
    rmse: tuple[str, Floats] | None = None,
) -> Axes:
    """Draw the error against size, with the chosen model ringed.

    The error is the worst one if that is the loss, or if a `tolerance` chose the model.
    Otherwise it is the RMSE, for which `rmse` may give another name and other values.
    """
    ax = style.axes(ax)
    worst = tolerance is not None or all(each.loss == each.max_error for each in front.members)
    name, errors = ("max error", front.max_error) if worst else rmse or ("RMSE", front.rmse)
    sizes = front.sizes
    style.scales(ax, log_y=0 < 20 * errors.min() < errors.max())
    ax.plot(sizes, errors, "o-", color=style.MODEL, markersize=3 if len(sizes) < 60 else 0)
    chosen, label = sizes == front.chosen, f"chosen: {front.chosen}"
    ring: dict[str, Any] = {"markersize": 10, "fillstyle": "none", "markeredgewidth": 2}
    ax.plot(sizes[chosen], errors[chosen], "o", color=style.ACCENT, label=label, **ring)
    if tolerance is not None:
        style.limits(ax, [tolerance], "tolerance")
    ax.xaxis.set_major_locator(MaxNLocator(nbins="auto", integer=True, min_n_ticks=1))
    style.legend(ax, columns=2)
    style.label(ax, "size", name)
    return ax
