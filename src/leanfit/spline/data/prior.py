"""What is believed of a curve between two rows: that it stays in a corridor around them.

Least squares sees only the rows, and will gladly fit them with a curve that oscillates between
them. The prior is flat within the corridor, and outside it falls as the likelihood of a row would.
Across a hole in x the rows leave a curve undetermined, so there the prior also enters the fit as
faint pseudo-observations on the chord.
"""

from typing import NamedTuple

import numpy as np

from leanfit.compiled.jit import helper
from leanfit.compiled.lists import bisect, count_below
from leanfit.core.arrays import Floats, Ints
from leanfit.core.noise.scale import PLAINLY

Points = tuple[Floats, Floats, Floats]

OVERSHOOT = 0.2
"""How far a curve may pass two rows, as a share of the steps in y nearby.

A cubic spline through a unit blip rings by 0.14, and this lets it.
"""
_RINGING = OVERSHOOT * (2 - 3**0.5) ** np.array([2, 1, 0, 0, 0, 1, 2])  # and dies away so
_HOLE = 10  # a hole is this many times as wide as the gaps beside it
_MARKS = (np.arange(200) + 0.5) / 200


class Corridor(NamedTuple):
    """Between points i and i + 1, a curve keeps within `low`, `high`, and `bend` of their chord.

    To stray no further than noise might, whose `variance` at weight 1 is given, costs nothing.
    """

    x: Floats
    y: Floats
    w: Floats
    low: Floats
    high: Floats
    bend: Floats
    variance: float

    def scaled(self, unit: float, weight: float) -> "Corridor":
        """Return the corridor for y / unit, and weights w / weight."""
        x, y, w, low, high, bend, variance = self
        bounds = low / unit, high / unit, bend / unit
        return Corridor(x, y / unit, w / weight, *bounds, variance / unit / unit / weight)


def corridor(x: Floats, y: Floats, w: Floats, variance: float = 0.0) -> Corridor:
    """Return the corridor around ascending points.

    It makes room for a peak only where y rises into a gap and falls out of it, up to where the
    two tangents meet, as monotonicity-preserving schemes do (Suresh and Huynh, 1997).
    """
    widths, rises, spread = np.diff(x), np.diff(y), np.ptp(y)
    into = 4 * (y[:-1] - np.interp(x[:-1] - widths / 4, x, y))
    out = 4 * (y[1:] - np.interp(x[1:] + widths / 4, x, y))
    peak = np.divide(into * out, into + out, out=np.zeros(len(into)), where=into * out > 0)
    round_off = 1e-7 * spread + 1e-13 * np.abs(y).max()
    margin, most = _ringing(np.abs(rises)), OVERSHOOT * spread
    low = (np.minimum(y[:-1], y[1:]) + peak.clip(max=0) - margin).clip(y.min() - most)
    high = (np.maximum(y[:-1], y[1:]) + peak.clip(0) + margin).clip(max=y.max() + most)
    turns = np.abs(np.diff(rises / widths)) if len(x) > 2 else np.full(1, np.inf)
    turns = np.concatenate([turns[:1], turns, turns[-1:]])[: len(x)]
    before, after = turns[:-1] * widths, turns[1:] * widths
    bend = np.minimum(before, after) + _ringing((before + after) / 2)
    return Corridor(x, y, w, low - round_off, high + round_off, bend + round_off, variance)


def _ringing(steps: Floats) -> Floats:
    return np.convolve(steps, _RINGING)[3:-3]


def bounds_at(corridor: Corridor, places: Floats) -> tuple[Floats, Floats]:
    """Return the least and the greatest value that a curve may take at these places."""
    gaps = (np.searchsorted(corridor.x, places) - 1).clip(0, len(corridor.low) - 1)
    chord, bend = np.interp(places, corridor.x, corridor.y), corridor.bend[gaps]
    return np.maximum(corridor.low[gaps], chord - bend), np.minimum(
        corridor.high[gaps], chord + bend
    )


def across(x: Floats, gaps: Ints) -> Floats:
    """Return places in these gaps. They crowd to the edges, where a curve could slip past."""
    near = 0.25 ** np.arange(2, 6)
    shares = np.concatenate([near, np.arange(1, 6) / 6, 1 - near])
    return np.setdiff1d(x[:-1][gaps, None] + np.diff(x)[gaps, None] * shares, x)


def across_holes(corridor: Corridor) -> Points:
    """Return the points, with more that together keep a curve within each hole's corridor."""
    x, y, w = corridor[:3]
    if not (len(gaps := holes(x)) and len(places := across(x, gaps))):
        return x, y, w
    at = np.searchsorted(x, places)
    variance = max(corridor.variance, (1e-9 * np.ptp(y)) ** 2 * w.min())
    spread = np.bincount(at)[at] * (corridor.high - corridor.low)[at - 1] ** 2 / 4
    weights = (variance / (spread + 1e-300)).clip(1e-20 * w.min(), np.minimum(w[at - 1], w[at]))
    x, y, w = map(np.insert, (x, y, w), (at, at, at), (places, np.interp(places, x, y), weights))
    return x, y, w


def held(
    corridor: Corridor, points: Points, places: Floats, values: Floats, strength: float
) -> Points:
    """Add points that draw a curve's `values` at `places` back to well inside the corridor."""
    chord, (low, high) = np.interp(places, corridor.x, corridor.y), bounds_at(corridor, places)
    targets = chord + 0.8 * np.nan_to_num(values - chord).clip(low - chord, high - chord)
    weights = strength * np.interp(places, corridor.x, corridor.w)
    at = np.searchsorted(points[0], places)
    x, y, w = map(np.insert, points, (at, at, at), (places, targets, weights))
    return x, y, w


def holes(x: Floats) -> Ints:
    """Return the gaps that are far wider than the two on one side of them, and not tiny."""
    marks = x[0] + (x[-1] - x[0]) * _MARKS  # any gap that is not tiny holds one
    i = np.unique(np.searchsorted(x, marks)).clip(1, len(x) - 1) - 1
    near = x.take(np.add.outer([-2, 0, 1, 3], i), mode="clip")
    before = np.where(i >= 2, near[1] - near[0], np.inf)
    after = np.where(i + 3 < len(x), near[3] - near[2], np.inf)
    least = np.maximum(_HOLE * np.minimum(before, after) / 2, (x[-1] - x[0]) / len(_MARKS))
    return np.unique(i[near[2] - near[1] > least])


def wide(x: Floats, degree: int) -> Ints:
    """Return the gaps in which a polynomial could cross its whole span, by Markov's inequality."""
    return np.flatnonzero(np.diff(x) > 2 * (x[-1] - x[0]) / (degree + 1) ** 2)


@helper
def excursions(corridor: Corridor, edges: Floats, pieces: Floats, found: Floats) -> float:
    """Return what a curve pays for leaving the corridor: as for a row missed by that much.

    Row i of `pieces` has the Taylor coefficients at the middle of ``edges[i]`` to
    ``edges[i + 1]``. ``found[i]`` becomes the place at which that span strays furthest, or NaN.
    A curve that misses the rows themselves pays only for straying further between them.
    """
    x, probes = corridor.x, 2 * pieces.shape[1] - 2 if pieces.shape[1] > 2 else 1
    gap, total = count_below(x, edges[0]), 0.0
    for span in range(len(edges) - 1):
        start, end = edges[span], edges[span + 1]
        stop, worst = bisect(x, end, gap, len(x)), 0.0
        found[span] = np.nan
        for probe in range(probes + 1 if start < end else 0):
            place = start + (end - start) * (probe / probes)
            gap = bisect(x, place, gap, stop)
            i = min(max(gap, 1), len(x) - 1) - 1
            strayed = _outside(corridor, i, place, _piece_at(edges, pieces, span, place))
            if strayed == 0 or x[i] < edges[0] or x[i + 1] > edges[-1]:
                continue
            missed = 0.0
            for site in range(i, i + 2):
                value = _piece_at(edges, pieces, _span_of(edges, span, x[site]), x[site])
                missed = max(missed, _outside(corridor, i, x[site], value) * np.sign(strayed))
            excess = max(abs(strayed) - (1 + OVERSHOOT) * missed, 0.0)
            excess = excess if strayed < np.inf else np.inf
            cost = (
                excess * excess * max(corridor.w[i], corridor.w[i + 1])
                - PLAINLY * corridor.variance
            )
            if cost > worst:
                worst = cost
                found[span] = place - 1e-9 * (end - start) * (probe == probes)
        total += worst
    return total


@helper
def _outside(corridor: Corridor, i: int, place: float, value: float) -> float:
    """Return how far a value in the ith gap lies above the corridor; negative if below it."""
    x, y, bend = corridor.x, corridor.y, corridor.bend[i]
    chord = y[i] + (y[i + 1] - y[i]) * (place - x[i]) / (x[i + 1] - x[i])
    allowed = min(max(value, corridor.low[i], chord - bend), corridor.high[i], chord + bend)
    return value - allowed if abs(value) < np.inf else np.inf


@helper
def _span_of(edges: Floats, span: int, place: float) -> int:
    """Return the span that holds `place`, walking from one that is near."""
    while span > 0 and place < edges[span]:
        span -= 1
    while span + 2 < len(edges) and place >= edges[span + 1]:
        span += 1
    return span


@helper
def _piece_at(edges: Floats, pieces: Floats, span: int, place: float) -> float:
    offset, value = place - 0.5 * (edges[span] + edges[span + 1]), 0.0
    for power in range(pieces.shape[1] - 1, -1, -1):
        value = value * offset + pieces[span, power]
    return value
