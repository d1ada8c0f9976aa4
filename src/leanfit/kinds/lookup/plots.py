"""Pictures of look-up tables."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from leanfit.core import validation
from leanfit.core.arrays import Floats
from leanfit.io.plots import style
from leanfit.io.plots.front import plot_front
from leanfit.kinds.lookup import description
from leanfit.lookup.model import IntegerTable

_MARKED = 100  # the most pieces whose starts are marked


def plot_error(
    table: IntegerTable, x: Any, y: Any, tolerance: float | None, ax: Axes | None = None
) -> Axes:
    """Draw the table's error at each row, between the lines of the tolerance."""
    ax, (codes, wanted) = style.axes(ax), _rows(x, y)
    errors = table(codes) - wanted
    ax.plot(codes, errors, color=style.MODEL, linewidth=0.7, label="table less wanted value")
    if tolerance is not None:
        style.limits(ax, [tolerance, -tolerance], f"tolerance: {tolerance:g}")
    style.legend(ax)
    style.label(ax, table.domain.x_name or "code", f"error in {table.domain.y_name or 'y'}")
    return ax


def draw(figure: Figure, fit: Any, x: Any, y: Any, title: str, *, front: bool = True) -> None:
    """Fill a figure with the curve, its error and the front."""
    table: IntegerTable = fit.model_
    panels = style.panels(figure, "cf;ef", front)
    curve, codes = style.axes(panels["c"]), _rows(x, y)[0]
    curve.plot(codes, table(codes), color=style.MODEL, label=description.structure(table))
    if 1 < table.layout.pieces <= _MARKED:
        look: dict[str, Any] = {"color": style.ACCENT, "markeredgecolor": "white"}
        curve.plot(table.starts, table(table.starts), "D", label="start of a piece", **look)
    style.legend(curve)
    style.label(curve, None, table.domain.y_name or "y")
    plot_error(table, x, y, fit.tolerance_, panels["e"]).sharex(curve)
    if front:
        plot_front(fit.front_, panels["f"], fit.tolerance_).set_xlabel("bytes")


def _rows(x: Any, y: Any) -> tuple[Floats, Floats]:
    codes = validation.finite_column("x", x)
    order = np.argsort(codes, kind="stable")
    return codes[order], validation.finite_column("y", y, len(codes))[order]
