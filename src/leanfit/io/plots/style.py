"""The colours and marks that all pictures share."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.dates import ConciseDateFormatter
from matplotlib.figure import Figure

from leanfit.core.arrays import Bools, Floats

DATA = "#8a94a0"
MODEL = "#0b62b0"
ACCENT = "#d9480f"


def panels(figure: Figure, layout: str, front: bool, **ratios: Any) -> dict[str, Axes]:
    """Return a mosaic of two columns. Without the `front`, its panel "f" gives way to the rest."""
    rows = layout.split(";")
    if not front:
        rest = next((row[1] for row in rows if row[1] != "f"), "")
        rows = [row.replace("f", rest) for row in rows]
    return figure.subplot_mosaic(";".join(rows), width_ratios=[2.4, 1][: len(rows[0])], **ratios)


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


def scales(ax: Axes, log_x: bool = False, log_y: bool = False) -> None:
    """Make either axis logarithmic."""
    if log_x:
        ax.set_xscale("log")
    if log_y:
        ax.set_yscale("log")


def legend(ax: Axes, columns: int = 3) -> None:
    """Put the legend above the axes, where it covers nothing."""
    if count := len(ax.get_legend_handles_labels()[1]):
        columns = 2 if count == 4 else columns
        spacing: dict[str, Any] = {"borderaxespad": 0.2, "columnspacing": 1.2, "handlelength": 1.4}
        ax.legend(frameon=False, ncols=columns, loc="lower right", bbox_to_anchor=(1, 1), **spacing)


def limits(ax: Axes, levels: Sequence[float], label: str | None = None) -> None:
    """Draw dashed level lines, under one entry in the legend."""
    for place, level in enumerate(levels):
        ax.axhline(level, color=ACCENT, linestyle="--", linewidth=1, label=None if place else label)


def scatter(ax: Axes, x: Any, y: Any, aside: Bools | None = None) -> None:
    """Draw data rows, as smaller dots the more there are, and those set `aside` as crosses."""
    if aside is not None and aside.any():
        _crosses(ax, x[aside], y[aside], y[~aside])
        x, y = x[~aside], y[~aside]
    size = 4.0 if len(x) <= 500 else 2.0 if len(x) <= 20_000 else 0.7
    ax.plot(x, y, "o", color=DATA, markersize=size, markeredgewidth=0, rasterized=len(x) > 5000)
    if x.dtype.kind == "M":  # whole dates would run into each other
        ax.xaxis.set_major_formatter(ConciseDateFormatter(ax.xaxis.get_major_locator()))


def _crosses(ax: Axes, x: Any, y: Floats, kept: Floats) -> None:
    """Draw rows set aside. One that would flatten the `kept` rows becomes an arrow at the edge."""
    scale = ax.yaxis.get_transform()
    ends = scale.transform([kept.min(), kept.max()])
    low, high = scale.inverted().transform(ends + np.ptp(ends) * np.array([-0.25, 0.25]))
    beyond = (y < low) | (y > high) if low < high else np.zeros(len(y), bool)
    look: dict[str, Any] = {"color": "black", "markersize": 5}
    if not beyond.all():
        ax.plot(x[~beyond], y[~beyond], "x", label="set aside", **look)
    look |= {"transform": ax.get_xaxis_transform(), "clip_on": False, "scaley": False}
    label = "set aside, off the scale"
    for marker, edge, rows in (("^", 1, beyond & (y > high)), ("v", 0, beyond & (y < low))):
        if rows.any():
            ax.plot(x[rows], np.full(rows.sum(), edge), marker, label=label, **look)
            label = ""
