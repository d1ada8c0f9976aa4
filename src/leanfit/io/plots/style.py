"""The colours and marks that all pictures share."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.dates import ConciseDateFormatter

DATA = "#8a94a0"
MODEL = "#0b62b0"
ACCENT = "#d9480f"


def axes(ax: Axes | None) -> Axes:
    """Return `ax`, or the axes of a new pyplot figure, with the shared look."""
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.figure(layout="constrained").add_subplot()
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def label(ax: Axes, x: str | None = None, y: str | None = None) -> None:
    """Label the axes. Users' column names stay text, whatever dollar signs they hold."""
    ax.set_xlabel(x or "", parse_math=False)
    ax.set_ylabel(y or "", parse_math=False)


def scatter(ax: Axes, x: Any, y: Any) -> None:
    """Draw data rows, as smaller dots the more there are."""
    size = 4.0 if len(x) <= 500 else 2.0 if len(x) <= 20_000 else 0.7
    ax.plot(x, y, "o", color=DATA, markersize=size, markeredgewidth=0, rasterized=len(x) > 5000)
    if x.dtype.kind == "M":  # whole dates would run into each other
        ax.xaxis.set_major_formatter(ConciseDateFormatter(ax.xaxis.get_major_locator()))
