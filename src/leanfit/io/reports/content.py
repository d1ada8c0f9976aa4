"""What a report shows. Every value is computed here; the page only draws series and tables."""

import base64
from typing import Any

import numpy as np

from leanfit.core import registry
from leanfit.core.arrays import Floats, Ints
from leanfit.io.reports.chart import CURVE_POINTS, MAX_ROWS, Chart

MAX_SIZES = 80

_MAX_CELLS = 2400  # of one model's table


def content(fit: Any, x: Any, y: Any, intervals: bool) -> dict[str, Any]:
    """Return the page's data, ready for JSON."""
    model, kind = registry.resolve(fit)
    front, chart = fit.front_, kind.reporter()(fit, x, y)
    rows = _shown_rows(chart, chart.predict(model, slice(None)))
    headings, *table = (row[:-1] for row in front.table())
    views = [
        _view(chart, front.members[place].model, rows) | {"figures": table[place]}
        for place in _shown_members(front.sizes, front.chosen)
    ]
    first = "average" if getattr(fit, "average", False) else front.chosen
    if first == "average":
        views.append(_view(chart, model, rows) | {"size": first, "figures": [first]})
    if chart.interval and chart.x is not None and (intervals or model.uncertainty):
        banded = model if model.uncertainty else fit.with_intervals()
        grid = np.linspace(chart.x.min(), chart.x.max(), CURVE_POINTS)
        band = [_pack(series) for series in (grid, *chart.interval(banded, grid))]
        next(view for view in views if view["size"] == first)["band"] = band
    return {
        "rows": len(chart.y),
        "x": None if chart.x is None else _pack(chart.x[rows]),
        "y": _pack(chart.y[rows]),
        "xLabel": chart.x_label,
        "yLabel": chart.y_label,
        "dates": chart.dates,
        "headings": headings,
        "sizes": front.sizes.tolist(),
        "rmse": front.rmse.tolist(),
        "chosen": front.chosen,
        "first": first,
        "views": views,
    }


def _view(chart: Chart, model: Any, rows: Ints) -> dict[str, Any]:
    headings, *table = chart.table(model)
    kept = table[: max(_MAX_CELLS // len(headings), 2)]
    cells = [[_spell(cell) for cell in row] for row in kept]
    return {
        "size": model.size,
        "residuals": _pack(chart.y[rows] - chart.predict(model, rows)),
        "table": [headings, *cells],
        "moreRows": len(table) - len(kept),
        **(_overlay(*chart.overlay(model)) if chart.overlay else {}),
    }


def _overlay(x: Floats, y: Floats, marks: Floats | None) -> dict[str, Any]:
    return {"curve": [_pack(x), _pack(y)]} | ({} if marks is None else {"marks": _pack(marks)})


def _spell(cell: Any) -> str:
    if isinstance(cell, float):
        return f"{cell:.12g}" if 1e6 <= abs(cell) < 1e12 else f"{cell:.6g}"
    return str(cell)


def _shown_rows(chart: Chart, predicted: Floats) -> Ints:
    """Return a random sample of the rows, with the worst on each side in each stretch of x."""
    count = len(chart.y)
    if count <= MAX_ROWS:
        return np.arange(count)
    across = predicted if chart.x is None else chart.x
    stretches = MAX_ROWS // 10
    places = _levels(across, stretches - 1)
    extremes = []
    for errors in (chart.y - predicted, predicted - chart.y):
        worst = np.full(stretches, -np.inf)
        np.maximum.at(worst, places, errors)
        candidates = np.flatnonzero(errors == worst[places])
        extremes.append(candidates[np.unique(places[candidates], return_index=True)[1]])
    sample = np.random.default_rng(0).choice(count, MAX_ROWS - 2 * stretches, replace=False)
    return np.unique(np.concatenate([sample, *extremes]))


def _shown_members(sizes: Ints, chosen: int) -> Ints:
    """Return the places on the front to offer: all, or the chosen's neighbours and a spread."""
    if len(sizes) <= MAX_SIZES:
        return np.arange(len(sizes))
    near = np.argsort(np.abs(sizes - chosen), kind="stable")[: MAX_SIZES // 4]
    return np.union1d(near, np.linspace(0, len(sizes) - 1, MAX_SIZES - len(near)).astype(int))


def _pack(values: Floats) -> list[Any]:
    """Return a series as its least and greatest values and 16 bits for each between them."""
    if not len(values):
        return [0, 0, ""]
    levels = _levels(values, 2**16 - 1).astype("<u2")
    return [float(values.min()), float(values.max()), base64.b64encode(levels.tobytes()).decode()]


def _levels(values: Floats, top: int) -> Ints:
    return np.rint((values - values.min()) / (np.ptp(values) or 1.0) * top).astype(np.int64)
