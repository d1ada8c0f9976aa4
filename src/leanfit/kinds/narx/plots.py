"""Pictures of a dynamic model: its free run, and what its errors still correlate with."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from leanfit.core.arrays import Floats
from leanfit.io.plots import style
from leanfit.io.plots.front import plot_front
from leanfit.narx.models import Model
from leanfit.narx.models.recordings import Recording, read
from leanfit.narx.selection import diagnostics

_LAGS = 30
_NAMED = 6  # inputs in a legend


def plot_run(model: Model, recordings: Sequence[Recording], ax: Axes | None = None) -> Axes:
    """Draw the measured outputs and the free run. Upright lines part the recordings.

    Several outputs get a strip each, inside `ax`.
    """
    ax, count = style.axes(ax), model.outputs
    measured, run = diagnostics.joined(recordings).y, diagnostics.simulated(model, recordings)
    errors = (measured - run)[diagnostics.computed(model, recordings)]
    joins = np.cumsum([len(each.y) for each in recordings[:-1]]) - 0.5
    strips, width = [ax] if count == 1 else _strips(ax, count), 1.0 if len(run) <= 3000 else 0.4
    for i, (strip, name) in enumerate(zip(strips, model.output_names, strict=True)):
        rmse = f"RMSE {diagnostics.rms(errors[:, i]):.3g}"
        label = "simulated" if count > 1 else f"simulated, {rmse}"
        strip.plot(measured[:, i], color=style.DATA, linewidth=2 * width, label="measured")
        strip.plot(run[:, i], color=style.MODEL, linewidth=width, label=label)
        upright = strip.get_xaxis_transform()
        strip.vlines(joins, 0, 1, transform=upright, color=style.DATA, linewidth=0.5)
        strip.margins(x=0)
        style.label(strip, "sample" if i == count - 1 else None, name)
        if count > 1:
            strip.text(1.005, 0.5, rmse, transform=strip.transAxes, va="center", size="small")
    style.legend(strips[0], 2)
    return ax


def _strips(ax: Axes, count: int) -> list[Axes]:
    """Return axes stacked in the place of `ax`, from the top."""
    ax.set_axis_off()
    boxes = [(0.0, k / count, 1.0, 0.9 / count) for k in reversed(range(count))]
    strips = [style.axes(ax.inset_axes(box)) for box in boxes]
    for strip in strips[:-1]:
        strip.sharex(strips[-1])
        strip.tick_params(labelbottom=False)
    return strips


def draw(figure: Figure, fit: Any, u: Any, y: Any, title: str, *, front: bool = True) -> None:
    """Fill a figure with the free run, the correlations of its errors, and the front."""
    model: Model = fit.model_
    recordings, heights = read(u, y), [max(3, 1.4 * model.outputs), 2]
    figure.set_figheight(figure.get_figheight() * sum(heights) / 5)
    below: Any = ["own", "inputs"] + ["front"] * front
    axes = figure.subplot_mosaic([["run"] * len(below), below], height_ratios=heights)
    plot_run(model, recordings, axes["run"]).set_title(title, loc="left", parse_math=False)
    mask, joined = diagnostics.computed(model, recordings), diagnostics.joined(recordings)
    errors = (joined.y - diagnostics.simulated(model, recordings))[mask].T
    _correlations(axes["own"], errors, [errors], "error with earlier error")
    inputs = [np.tile(series, (model.outputs, 1)) for series in joined.u[mask].T]
    _correlations(axes["inputs"], errors, inputs, "error with earlier input")
    if 1 < model.inputs <= _NAMED:
        legend = axes["inputs"].legend(
            axes["inputs"].lines, [" " + name for name in model.input_names], frameon=False
        )
        for entry in legend.get_texts():
            entry.set_parse_math(False)
    if front:
        style.label(plot_front(fit.front_, axes["front"]), "size", "training RMSE")


def _correlations(ax: Axes, errors: Floats, series: list[Floats], label: str) -> None:
    """Draw correlations by lag, over the band in which 95% of them lie for white errors.

    `errors` and each of `series` have a row per output. The output furthest from zero is drawn.
    """
    lags, band = min(_LAGS, errors.shape[1] // 4), 1.96 / np.sqrt(errors.shape[1])
    style.axes(ax).axhspan(-band, band, color=style.DATA, alpha=0.3, linewidth=0)
    for other in series:
        found = (diagnostics.correlations(*pair, lags) for pair in zip(errors, other, strict=True))
        colour = style.MODEL if len(series) == 1 else None
        ax.plot(max(found, key=np.linalg.norm), ".-", color=colour, linewidth=0.8)
    style.label(ax, "lag", label)
