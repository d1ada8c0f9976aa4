"""Pictures of a dynamic model: its free run, and what its errors still correlate with."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from leanfit.core.arrays import Floats
from leanfit.io.plots import style
from leanfit.io.plots.front import plot_front
from leanfit.narx import diagnostics
from leanfit.narx.model import DynamicModel
from leanfit.narx.recordings import read

_LAGS = 30
_NAMED = 6  # inputs in a legend


def plot_run(model: DynamicModel, recordings: Sequence[Floats], ax: Axes | None = None) -> Axes:
    """Draw the measured output and the free run. Upright lines part the recordings."""
    ax = style.axes(ax)
    measured, run = (
        np.concatenate([each[0] for each in recordings]),
        diagnostics.simulated(model, recordings),
    )
    rmse = diagnostics.rms((measured - run)[diagnostics.computed(model, recordings)])
    width = 1.0 if len(run) <= 3000 else 0.4
    ax.plot(measured, color=style.DATA, linewidth=2 * width, label="measured")
    ax.plot(run, color=style.MODEL, linewidth=width, label=f"simulated, RMSE {rmse:.3g}")
    joins = np.cumsum([each.shape[1] for each in recordings[:-1]]) - 0.5
    ax.vlines(joins, 0, 1, transform=ax.get_xaxis_transform(), color=style.DATA, linewidth=0.5)
    ax.legend(frameon=False, ncols=2, loc="lower right", bbox_to_anchor=(1, 1), borderaxespad=0)
    ax.margins(x=0)
    style.label(ax, "sample", model.y_name or "y")
    return ax


def draw(figure: Figure, fit: Any, u: Any, y: Any, title: str) -> None:
    """Fill a figure with the free run, the correlations of its errors, and the front."""
    model: DynamicModel = fit.model_
    recordings = read(u, y)
    axes = figure.subplot_mosaic([["run"] * 3, ["own", "inputs", "front"]], height_ratios=[3, 2])
    plot_run(model, recordings, axes["run"]).set_title(title, loc="left", parse_math=False)
    mask, joined = diagnostics.computed(model, recordings), np.concatenate(recordings, axis=1)
    errors = (joined[0] - diagnostics.simulated(model, recordings))[mask]
    _correlations(axes["own"], errors, [errors], "error with earlier error")
    _correlations(axes["inputs"], errors, list(joined[1:, mask]), "error with earlier input")
    if 1 < model.inputs <= _NAMED:
        legend = axes["inputs"].legend(
            axes["inputs"].lines, [" " + name for name in model.input_names], frameon=False
        )
        for entry in legend.get_texts():
            entry.set_parse_math(False)
    style.label(plot_front(fit.front_, axes["front"]), "size", "training RMSE")


def _correlations(ax: Axes, errors: Floats, series: list[Floats], label: str) -> None:
    """Draw correlations by lag, over the band in which 95% of them lie for white errors."""
    lags, band = min(_LAGS, len(errors) // 4), 1.96 / np.sqrt(len(errors))
    style.axes(ax).axhspan(-band, band, color=style.DATA, alpha=0.3, linewidth=0)
    for other in series:
        colour = style.MODEL if len(series) == 1 else None
        ax.plot(diagnostics.correlations(errors, other, lags), ".-", color=colour, linewidth=0.8)
    style.label(ax, "lag", label)
