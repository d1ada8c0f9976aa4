"""The greedy pass that places knots for a minimax table, by fitting each span in a strip."""

from typing import NamedTuple

import numpy as np

from leanfit.compiled.jit import helper, kernel
from leanfit.core.arrays import Ints
from leanfit.spline.data.ranges import Ranges

_TURNS = 20


class Spans(NamedTuple):
    """Where spans may end, and what they hold."""

    ranges: Ranges
    stops: Ints
    """For each place at which a span may end, its last row."""
    walls: Ints
    """The places at which one must, by index into `stops`. The last is the end."""
    sloped: bool


@kernel
def longest_spans(spans: Spans, high: float, ends: Ints) -> tuple[int, float]:
    """Make ``len(ends)`` or fewer cuts besides the walls, so that the highest strip is lowest.

    No strip needs to be higher than `high`. Fills `ends` with indices into the stops, and returns
    how many, and the height.
    """
    low, trial = 1e-14 * high, 0.5 * high
    while high > 1.001 * low:
        if _cover(spans, trial, ends) <= len(ends):
            high = trial
        else:
            low = trial
        trial = max(np.sqrt(low) * np.sqrt(high), 0.1 * high)
    return _cover(spans, high, ends), high


@helper
def _cover(spans: Spans, height: float, ends: Ints) -> int:
    """Make each span as long as `height` allows. Return the cuts needed, or one too many."""
    cuts, start, reached, stride = 0, 0, -1, 1
    for wall in spans.walls:
        while reached < wall:
            end = _furthest(spans, height, start, reached, wall, stride)
            if end == reached or (end < wall and cuts == len(ends)):
                return len(ends) + 1
            if end < wall:
                ends[cuts], cuts = end, cuts + 1
            start, reached, stride = spans.stops[end] + (not spans.sloped), end, end - reached
    return cuts


@helper
def _furthest(spans: Spans, height: float, start: int, good: int, wall: int, stride: int) -> int:
    """Return the last stop that a span can reach. Gallop from `stride` on, then bisect."""
    bad, probe, leap = wall + 1, min(good + stride, wall), 1 + stride // 16
    while bad - good > 1:
        if _fits(spans.ranges, start, spans.stops[probe], spans.sloped, height):
            good, probe = probe, probe + leap
        else:
            bad, probe = probe, probe - leap
        leap *= 2
        if not good < probe < bad:
            probe, leap = (good + bad) // 2, len(spans.stops)
    return good


@helper
def _fits(ranges: Ranges, first: int, last: int, sloped: bool, height: float) -> bool:
    """Return whether a strip of this height, level unless `sloped`, can hold these rows.

    The strip starts along the chord, and turns to take in the two rows that lie furthest apart
    across it. The height that it needs is convex in its slope, so it never has to turn back.
    """
    x, low, high = ranges.x[first : last + 1], ranges.low[first:], ranges.high[first:]
    slope, turned = 0.0, 0.0
    if sloped and last > first:
        slope = (low[last - first] - low[0]) / (x[-1] - x[0])
    for _ in range(_TURNS):
        top, bottom, highest, lowest = -np.inf, np.inf, 0, 0
        for i in range(len(x)):
            line = slope * (x[i] - x[0])
            if high[i] - line > top:
                top, highest = high[i] - line, i
            if low[i] - line < bottom:
                bottom, lowest = low[i] - line, i
        lever = x[highest] - x[lowest] if sloped else 0.0
        if top - bottom <= height or not lever or lever * turned < 0:
            break
        slope, turned = slope + (top - bottom - height * (1 - 1e-6)) / lever, lever
    return top - bottom <= height
