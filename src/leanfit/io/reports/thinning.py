"""Which of very many rows, or of a long curve's points, a page draws."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from leanfit.core.arrays import Floats, Ints
from leanfit.io.reports.chart import Curve, Panel, Points

MAX_ROWS = 6000
"""About the most rows that a page draws, over all its panels."""

_LEAST_ROWS = 600  # in each of many panels


def shown_rows(panels: Sequence[Panel]) -> Ints:
    """Return all the rows, or else a random sample with the outline of each panel."""
    scattered = [(panel, panel.points) for panel in panels if panel.points]
    count = len(scattered[0][1].y) if scattered else 0
    allowed = max(MAX_ROWS // max(len(scattered), 1), _LEAST_ROWS)
    if count <= allowed:
        return np.arange(count)
    rng = np.random.default_rng(0)
    kept = [rng.choice(count, allowed // 3, replace=False)]
    share = allowed // len(scattered)
    for panel, points in scattered:
        stretches = _stretches(panel, points, share // 8 + 1)
        kept.append(_extremes(points.y, stretches))
        if points.fitted is not None:
            kept.append(_extremes(points.y - points.fitted, stretches))
        if points.marked is not None:
            kept.append(rng.permutation(np.flatnonzero(points.marked))[: share // 6 + 1])
    return np.unique(np.concatenate(kept))


def with_rows(panel: Panel, rows: Ints) -> Panel:
    """Return a panel of every row with only these."""
    if panel.points is None:
        return panel
    parts = panel.points._asdict().items()
    taken: Any = {name: part[rows] for name, part in parts if isinstance(part, np.ndarray)}
    return replace(panel, points=panel.points._replace(**taken))


def outline(curve: Curve) -> Curve:
    """Keep the lowest and the highest point of each short stretch of a long curve."""
    count = len(curve.x)
    if count <= MAX_ROWS:
        return curve
    stretches = np.arange(count) * (MAX_ROWS // 2 - 1) // count
    kept = np.union1d(_extremes(curve.y, stretches), [0, count - 1])
    return curve._replace(x=curve.x[kept], y=curve.y[kept])


def _stretches(panel: Panel, points: Points, count: int) -> Ints:
    """Return the stretch of x that holds each row.

    Half the edges are even. The others crowd where the marks do, which is where a curve has the
    detail that a reader will zoom to.
    """
    x = points.x[np.isfinite(points.x) & ((points.x > 0) | (not panel.x.log))]
    if not len(x):
        return np.zeros(len(points.x), np.int64)
    even = (np.geomspace if panel.x.log else np.linspace)(x.min(), x.max(), count // 2 + 1)
    marks = np.concatenate([even[[0, -1]], *panel.marks.values()])
    crowded = np.quantile(marks, np.linspace(0, 1, count // 2 + 2)[1:-1])
    return np.searchsorted(np.union1d(even, crowded), points.x)


def _extremes(values: Floats, stretches: Ints) -> Ints:
    """Return the places of the lowest and of the highest value in each stretch."""
    places = []
    for signed in (values, -values):
        highest = np.full(stretches.max() + 1, -np.inf)
        np.fmax.at(highest, stretches, signed)
        tied = np.flatnonzero(signed == highest[stretches])
        places.append(tied[np.unique(stretches[tied], return_index=True)[1]])
    return np.concatenate(places)
