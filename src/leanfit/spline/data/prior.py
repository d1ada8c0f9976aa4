"""Wide gaps between rows, and the faint points that hold a curve down across them.

Across a wide gap, refusing the knots that swing is not enough: every curve that follows the
rows beside it may swing. So the search adds *anchors*, points on the chord whose weight is about
noise² / (the distance that a curve may fairly stray)². They barely move a calm fit, and the
final fit leaves them out unless it needs them.
"""

from typing import NamedTuple

import numpy as np

from leanfit.core.arrays import Bools, Floats, Ints
from leanfit.spline.data import noise

_NEIGHBOURS = 8
_QUIETEST = 1e-10  # the least noise assumed, as a share of y's variance


class Anchors(NamedTuple):
    """Points on the chords of wide gaps."""

    x: Floats
    y: Floats
    w: Floats
    stray: Floats
    """How far from each a curve may fairly be."""
    probes: Floats
    """Where to look for a swing: at the anchors, and between them."""
    slack: float
    """The loss that they may add to an exact fit."""


NONE = Anchors(np.empty(0), np.empty(0), np.empty(0), np.empty(0), np.empty(0), 0.0)


def after_holes(x: Floats) -> Ints:
    """Return the sites that follow a gap ten times the spacing on either side of it."""
    after = np.flatnonzero(np.diff(x) > (x[-1] - x[0]) / 200) + 1
    return after[x[after] - x[after - 1] > 10 * _spacing_beside(x, after)]


def find_anchors(x: Floats, y: Floats, w: Floats, wide: Bools) -> Anchors:
    """Return the anchors for the gaps marked `wide`, crowding towards each gap's edges."""
    after = np.flatnonzero(wide) + 1
    variance = np.average((y - np.average(y, weights=w)) ** 2, weights=w)
    if not len(after) or not variance:
        return NONE
    measured = noise.typical_variance(noise.squared_differences(x, y, w, 4))
    quietest = _QUIETEST * variance * np.median(w)
    scatter = 9 * measured / np.median(w)  # the chord joins two noisy rows
    points = []
    for site, spacing in zip(after, _spacing_beside(x, after), strict=True):
        gap = x[site] - x[site - 1]
        near = 0.25 ** np.arange(2, min(np.log(gap / spacing) / np.log(4), 12))
        shares = np.concatenate([near[::-1], np.arange(1, 6) / 6, 1 - near])
        stray = np.full(len(shares), np.sqrt(0.25 * variance * gap / (x[-1] - x[0]) + scatter))
        points.append([x[site - 1] + gap * shares, max(measured, quietest) / stray**2 / 4, stray])
    places, weights, strays = np.concatenate(points, axis=1)
    kept = np.unique(places, return_index=True)[1]
    kept = kept[~np.isin(places[kept], x)]
    places, weights, strays = places[kept], weights[kept], strays[kept]
    slack = 25 * variance * weights.sum() if measured < quietest else 0.0
    stops = np.union1d(places, np.concatenate([x[after - 1], x[after]]))
    between = (stops[:-1, None] + np.diff(stops)[:, None] * np.arange(1, 4) / 4).ravel()
    probes = np.concatenate([places, between[wide[np.searchsorted(x[1:], between)]]])
    return Anchors(places, np.interp(places, x, y), weights, strays, probes, slack)


def _spacing_beside(x: Floats, after: Ints) -> Floats:
    """Return the mean spacing beside each gap, on the side where it is finer."""
    spacing = x[after] - x[after - 1]
    for near, far in ((after - 1, after - 1 - _NEIGHBOURS), (after, after + _NEIGHBOURS)):
        for step in (2, _NEIGHBOURS):  # the short reach notices small clusters
            end = np.clip(near + (far - near) * step // _NEIGHBOURS, 0, len(x) - 1)
            mean = np.abs(x[end] - x[near]) / np.maximum(np.abs(end - near), 1)
            mean = np.where(end == near, np.inf, mean * _NEIGHBOURS / step)
            spacing = np.minimum(spacing, mean)
    return spacing
