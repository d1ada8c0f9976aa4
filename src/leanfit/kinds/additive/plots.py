"""Pictures of additive models: a panel for each term."""

import textwrap
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import CenteredNorm
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.gridspec import SubplotSpec
from matplotlib.ticker import MaxNLocator

from leanfit.additive.model import Term
from leanfit.additive.ranking import Rank
from leanfit.additive.results import Band
from leanfit.core.arrays import Floats
from leanfit.core.variables import Variable, encode
from leanfit.io.plots import style
from leanfit.kinds.additive import description
from leanfit.kinds.additive.grids import MOST_SLICES, Grid, grid, has_gaps, slices

_PANEL = 3.1, 2.5  # inches
_POINTS, _DOTS = 120, 1500


def plot_terms(fit: Any, X: Any, ax: Axes | None, most: int) -> Axes:
    """Draw the leading terms in the place of `ax`, or in a new figure."""
    ranks = fit.ranks()[:most]
    lines, across = _layout(len(ranks))
    if ax is None:
        ax = style.axes(None)
        ax.figure.set_size_inches(_PANEL[0] * across + 0.4, _PANEL[1] * lines)  # type: ignore[union-attr]
    ax.set_axis_off()
    place = ax.get_subplotspec() or ax.figure.add_gridspec()[0]
    cells = place.subgridspec(lines, across)
    _panels(ax.figure, [cells[k] for k in range(max(len(ranks), 1))], fit, X, ranks)
    return ax


def draw(figure: Figure, fit: Any, X: Any, y: Any, title: str, *, front: bool = True) -> None:
    """Fill a figure with the leading terms and, last, the front."""
    ranks = fit.ranks()[:11]
    count = max(len(ranks), 1)
    lines, across = _layout(count + front)
    figure.set_size_inches(_PANEL[0] * across + 0.4, _PANEL[1] * lines)
    cells = figure.add_gridspec(lines, across)
    _panels(figure, [cells[k] for k in range(count)], fit, X, ranks)
    if front:
        fit.front_.plot(figure.add_subplot(cells[count]))


def _layout(count: int) -> tuple[int, int]:
    across = max(count, 1) if count <= 3 else 2 if count == 4 else 3 if count in (5, 6, 9) else 4
    return max(-(-count // across), 1), across


def _panels(figure: Any, places: list[SubplotSpec], fit: Any, X: Any, ranks: list[Rank]) -> None:
    model, band = fit.model_, fit.bands()
    table = encode(model.variables, X)
    if not ranks:
        ax = figure.add_subplot(places[0])
        ax.set_axis_off()
        ax.text(0.5, 0.5, "No input earns a term.", ha="center")
    for place, (term, _, share) in zip(places, ranks, strict=False):
        ax, cells = style.axes(figure.add_subplot(place)), table[:, list(term.columns)].T
        grids = [grid(term, *each, _POINTS) for each in zip(term.columns, cells, strict=True)]
        if place.is_first_col():
            name = textwrap.fill(f"change in {description.effect_name(model)}"[:60], 30)
            ax.set_ylabel(name, parse_math=False, fontsize=9)
        if len(grids) == 1:
            _single(ax, term, grids[0], cells[0], band)
        elif 0 == min(counts := [len(each.labels) for each in grids]) < max(counts) <= MOST_SLICES:
            _lines(ax, term, grids, cells)
        else:
            _surface(ax, term, grids, cells[:, :: -(-len(table) // _DOTS)])
        ax.set_title(f"{term.name[:32]}  {share:.0%}", loc="left", fontsize=10, parse_math=False)
        ax.tick_params(labelsize=8)


def _single(ax: Axes, term: Term, along: Grid, cells: Floats, band: Band) -> None:
    values, (low, high) = term.at(along.cells), band(term, [along.cells], 0.95)
    if along.labels:
        ax.errorbar(along.places, values, (high - low) / 2, fmt="o", color=style.MODEL, ms=4)
    else:
        ax.fill_between(along.places, low, high, color=style.MODEL, alpha=0.2, linewidth=0)
        ax.plot(along.places, values, color=style.MODEL, linewidth=1.8)
        if has_gaps(term):
            height = float(term.at(np.array(np.nan)))
            ax.axhline(height, color=style.ACCENT, linestyle=":", label="missing")
            ax.legend(frameon=False, fontsize=8)
    _density(ax, term.variables[0], along, cells)


def _lines(ax: Axes, term: Term, grids: list[Grid], cells: Floats) -> None:
    """Draw a pair as a curve along its numbers for each of its few categories."""
    first, lines = slices(term, grids, cells)
    drawn = [ax.plot(grids[first].places, values, linewidth=1.8)[0] for values in lines.values()]
    for text in ax.legend(drawn, [name[:32] for name in lines], frameon=False, fontsize=8).texts:
        text.set_parse_math(False)
    _density(ax, term.variables[first], grids[first], cells[first])


def _density(ax: Axes, variable: Variable, along: Grid, cells: Floats) -> None:
    """Draw the level of no effect, and a histogram of the rows in a strip below the curves."""
    ax.axhline(0, color=style.DATA, linewidth=0.6)
    low, high = ax.get_ylim()
    strip = (high - low) / 6
    edges = np.linspace(along.places[0], along.places[-1], 31)
    if along.labels:
        edges = np.arange(len(along.labels) + 1) - 0.5
    counts = np.histogram(along.locate(cells), edges)[0]
    heights, widths = strip * counts / max(counts.max(), 1), 0.9 * np.diff(edges)
    ax.bar(
        edges[1:] - np.diff(edges) / 2, heights, widths, low - strip, color=style.DATA, alpha=0.5
    )
    ax.set_ylim(low - strip, high)
    _ticks(ax.xaxis, variable, along)


def _surface(ax: Axes, term: Term, grids: list[Grid], cells: Floats) -> None:
    across, up = grids
    values = term.at(across.cells[None, :], up.cells[:, None])
    # The colours span the values at the rows, since the box may have corners that none comes near.
    colours = CenteredNorm(halfrange=np.abs(term.at(*cells)).max() or 1.0)
    mesh = ax.pcolormesh(across.places, up.places, values, norm=colours, cmap="RdBu_r")
    mesh.set_rasterized(True)
    ax.figure.colorbar(mesh, cax=ax.inset_axes((1.02, 0, 0.04, 1))).ax.tick_params(labelsize=8)
    jitter = np.random.default_rng(0).uniform(-0.4, 0.4, cells.shape)
    x, y = (g.locate(c) + j * bool(g.labels) for g, c, j in zip(grids, cells, jitter, strict=True))
    ax.plot(x, y, "o", color="black", alpha=0.3, markersize=1.3, markeredgewidth=0)
    for axis, variable, along in zip((ax.xaxis, ax.yaxis), term.variables, grids, strict=True):
        _ticks(axis, variable, along)
        axis.set_label_text(variable.name[:32], parse_math=False, fontsize=9)


def _ticks(axis: Any, variable: Variable, along: Grid) -> None:
    if along.labels:
        crowded = axis.axis_name == "x" and sum(map(len, along.labels)) > 24
        labels = [label[:14] for label in along.labels]
        axis.set_ticks(along.places, labels, parse_math=False, rotation=90 * crowded)
    elif variable.dates:  # matplotlib counts days from 1970 too
        axis.set_major_locator(locator := AutoDateLocator(minticks=2, maxticks=5))
        axis.set_major_formatter(ConciseDateFormatter(locator))
    else:
        axis.set_major_locator(MaxNLocator(4))
