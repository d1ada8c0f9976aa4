"""A panel as the page takes it, with a second one under it for the residuals."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from leanfit.core.arrays import Floats
from leanfit.io.reports.chart import Band, Panel, Points, Scale
from leanfit.io.reports.packing import Bundle
from leanfit.io.reports.thinning import outline

# Significant bits: a double's own, and enough to read about eight, six and three digits.
_EXACT, _PLACE_BITS, _CURVE_BITS, _RESIDUAL_BITS = 53, 28, 21, 11


def pack_panel(panel: Panel, archive: Bundle, exact: bool) -> dict[str, Any]:
    """Put a panel's arrays in the archive, and return its record.

    Rows that are once stored `exact` stay so in every later panel that has the same rows.
    """
    plots = [_plot(panel, archive, (_EXACT, _EXACT) if exact else (_PLACE_BITS, _CURVE_BITS))]
    if panel.points and panel.points.fitted is not None:
        plots.append(_plot(_residuals(panel, panel.points), archive, (_PLACE_BITS, _RESIDUAL_BITS)))
    return {"title": panel.title, "plots": plots}


def _residuals(panel: Panel, points: Points) -> Panel:
    """Return the rows and the band as departures from the model, where a narrow band shows."""

    def departure(values: Floats, fitted: Any) -> Floats:
        with np.errstate(all="ignore"):
            return np.log(values / fitted) if panel.y.log else values - fitted

    band = panel.band if panel.curves else None
    if band:
        middle = np.interp(band.x, panel.curves[0].x, panel.curves[0].y)
        band = Band(band.x, departure(band.low, middle), departure(band.high, middle), band.label)
    return replace(
        panel,
        y=Scale("log(data / model)" if panel.y.log else "residual"),
        points=points._replace(y=departure(points.y, points.fitted)),
        curves=(),
        band=band,
        levels={"": [0.0]},
    )


def _plot(panel: Panel, archive: Bundle, row_bits: tuple[int, int]) -> dict[str, Any]:
    def pack(values: Floats, scale: Scale, bits: int) -> dict[str, Any]:
        return archive.array(
            _drawable(values, scale),
            bits,
            centred=not scale.log and bits in (_PLACE_BITS, _CURVE_BITS),
        )

    def series(
        role: str,
        label: str,
        x: Floats,
        y: Floats,
        bits: tuple[int, int] = (_PLACE_BITS, _CURVE_BITS),
    ) -> dict[str, Any]:
        across, up = pack(x, panel.x, bits[0]), pack(y, panel.y, bits[1])
        return {"role": role, "label": label, "x": across, "y": up}

    drawn = []
    if points := panel.points:
        marked = np.zeros(len(points.y), bool) if points.marked is None else points.marked
        groups = ("rows", points.label, ~marked), ("marked", points.marked_label, marked)
        for role, label, rows in groups:
            if rows.any():
                drawn.append(series(role, label, points.x[rows], points.y[rows], row_bits))
    if band := panel.band:
        drawn.append(series("low", band.label, band.x, band.low))
        drawn.append(series("high", band.label, band.x, band.high))
    for curve in map(outline, panel.curves):
        role = "curve" if curve.joined else "dots"
        drawn.append(series(role, curve.label, curve.x, curve.y))
    return {
        "x": _scale(panel.x),
        "y": _scale(panel.y),
        "series": drawn,
        "marks": _lines(panel.marks, panel.x),
        "levels": _lines(panel.levels, panel.y),
    }


def _scale(scale: Scale) -> dict[str, Any]:
    return {
        "label": str(scale.label),
        "log": bool(scale.log),
        "dates": bool(scale.dates),
        "categories": list(map(str, scale.categories)),
    }


def _lines(lines: Mapping[str, Sequence[float] | Floats], scale: Scale) -> list[dict[str, Any]]:
    places = {label: _drawable(at, scale) for label, at in lines.items()}
    finite = {label: at[np.isfinite(at)].tolist() for label, at in places.items()}
    return [{"label": label, "at": at} for label, at in finite.items() if at]


def _drawable(values: Sequence[float] | Floats, scale: Scale) -> Floats:
    """Return the values, with NaN for those that have no place on the scale."""
    floats = np.asarray(values, dtype=float)
    return np.where(np.isfinite(floats) & ((floats > 0) | (not scale.log)), floats, np.nan)
