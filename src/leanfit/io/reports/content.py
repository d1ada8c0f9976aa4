"""What a report shows. Every value is computed here; the page only draws series and tables."""

import base64
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from leanfit import models
from leanfit.core import validation
from leanfit.core.arrays import Floats, Ints
from leanfit.io.exporters.tabular import model_table
from leanfit.narx import recordings
from leanfit.narx.diagnostics import simulated

MAX_ROWS = 3000
MAX_SIZES = 80

_GRID = 600  # points of a curve, besides those at its knots
_MAX_CELLS = 2400  # of one model's table


@dataclass(frozen=True)
class _Scene:
    """The rows of a fit, and how any of its models is drawn over them.

    Attributes
    ----------
    across : ndarray or None
        Each row's place on the horizontal axis; None to place rows by their predictions.
    predict : callable
        Given a model and row numbers, returns its values there.
    overlay : callable
        Given a model, returns its curve and marks.
    """

    y: Floats
    across: Floats | None
    predict: Callable[[Any, Ints | slice], Floats]
    overlay: Callable[[Any], dict[str, Any]]
    x_label: str
    dates: bool = False


def content(fit: Any, x: Any, y: Any, intervals: bool) -> dict[str, Any]:
    """Return the page's data, ready for JSON."""
    model, front = models.unwrap(fit), fit.front_
    if models.kind(model) == "narx":
        scene, intervals = _dynamic_scene(x, y), False
    else:
        scene = _SCENES[models.kind(model)](model, x, validation.finite_column("y", y, len(x)))
    rows = _shown_rows(scene, scene.predict(model, slice(None)))
    headings, *table = (row[:-1] for row in front.table())
    views = [
        _view(scene, front.members[place].model, rows) | {"figures": table[place]}
        for place in _shown_members(front.sizes, front.chosen)
    ]
    first = "average" if getattr(fit, "average", False) else front.chosen
    if first == "average":
        views.append(_view(scene, model, rows) | {"size": first, "figures": [first]})
    if scene.across is not None and (intervals or getattr(model, "uncertainty", None)):
        banded = model if model.uncertainty else fit.with_intervals()
        next(view for view in views if view["size"] == first)["band"] = _band(banded, scene.across)
    return {
        "rows": len(scene.y),
        "x": None if scene.across is None else _pack(scene.across[rows]),
        "y": _pack(scene.y[rows]),
        "xLabel": scene.x_label,
        "yLabel": model.y_name or "y",
        "dates": scene.dates,
        "headings": headings,
        "sizes": front.sizes.tolist(),
        "rmse": front.rmse.tolist(),
        "chosen": front.chosen,
        "first": first,
        "views": views,
    }


def _spline_scene(spline: Any, x: Any, y: Floats) -> _Scene:
    offsets = spline.axis.offsets(validation.column("x", x))
    validation.finite_column("x", offsets)
    origin, label = spline.axis.origin, spline.x_name or "x"
    if spline.period:
        offsets = spline.folded(offsets)
        label += ", folded into one period"

    def overlay(model: Any) -> dict[str, Any]:
        edges = np.unique(model.breaks)
        within = np.linspace(edges[:-1], edges[1:], 8, endpoint=False).ravel()
        before = np.nextafter(edges[1:], -np.inf)  # so that a jump is drawn upright
        grid = np.unique(np.r_[np.linspace(edges[0], edges[-1], _GRID), within, before])
        return {
            "curve": [_pack(grid + origin), _pack(model.at(grid))],
            "marks": _pack(edges[1:-1] + origin),
        }

    return _Scene(
        y,
        offsets + origin,
        lambda model, rows: model.at(offsets[rows].clip(*model.breaks[[0, -1]])),
        overlay,
        label,
        spline.axis.kind == "datetime",
    )


def _network_scene(network: Any, x: Any, y: Floats) -> _Scene:
    points = validation.numbers("x", x).reshape(len(y), -1)

    def predict(model: Any, rows: Ints | slice) -> Floats:
        return model(points[rows])

    def overlay(model: Any) -> dict[str, Any]:
        grid = np.linspace(model.domain[0, 0], model.domain[1, 0], _GRID)
        return {"curve": [_pack(grid), _pack(model(grid))], "marks": _pack(model.centers[:, 0])}

    if network.inputs > 1:
        return _Scene(y, None, predict, lambda _: {}, f"predicted {network.y_name or 'y'}")
    return _Scene(y, points[:, 0], predict, overlay, models.input_names(network)[0])


def _dynamic_scene(u: Any, y: Any) -> _Scene:
    data = recordings.read(u, y)
    measured = np.concatenate([recording[0] for recording in data])
    times = np.arange(len(measured), dtype=float)
    run = lru_cache(1)(lambda model: simulated(model, data))

    def overlay(model: Any) -> dict[str, Any]:
        # Each short stretch's lowest and highest sample, so that a long run keeps its envelope.
        width = -(-len(times) // (MAX_ROWS // 2))
        starts = np.arange(0, len(times), width)
        stretches = np.pad(run(model), (0, -len(times) % width), "edge").reshape(-1, width)
        kept = np.union1d(starts + stretches.argmin(axis=1), starts + stretches.argmax(axis=1))
        return {"curve": [_pack(times[kept]), _pack(run(model)[kept])]}

    return _Scene(measured, times, lambda model, rows: run(model)[rows], overlay, "sample")


_SCENES = {"spline": _spline_scene, "network": _network_scene}


def _view(scene: _Scene, model: Any, rows: Ints) -> dict[str, Any]:
    headings, *table = model_table(model, short=True)
    kept = table[: max(_MAX_CELLS // len(headings), 2)]
    cells = [[_spell(cell) for cell in row] for row in kept]
    return {
        "size": model.size,
        "residuals": _pack(scene.y[rows] - scene.predict(model, rows)),
        "table": [headings, *cells],
        "moreRows": len(table) - len(kept),
        **scene.overlay(model),
    }


def _band(model: Any, across: Floats) -> list[Any]:
    grid = np.linspace(across.min(), across.max(), _GRID)
    x = grid
    if models.kind(model) == "spline":
        x = model.axis.values((grid - model.axis.origin).clip(*model.breaks[[0, -1]]))
    return [_pack(series) for series in (grid, *model.interval(x))]


def _spell(cell: Any) -> str:
    if isinstance(cell, float):
        return f"{cell:.12g}" if 1e6 <= abs(cell) < 1e12 else f"{cell:.6g}"
    return str(cell)


def _shown_rows(scene: _Scene, predicted: Floats) -> Ints:
    """Return a random sample of the rows, with the worst on each side in each stretch of x."""
    count = len(scene.y)
    if count <= MAX_ROWS:
        return np.arange(count)
    across = predicted if scene.across is None else scene.across
    stretches = MAX_ROWS // 10
    places = _levels(across, stretches - 1)
    extremes = []
    for errors in (scene.y - predicted, predicted - scene.y):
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
