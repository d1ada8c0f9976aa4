"""Where knots may lie, and the greedy pass that places them for a minimax table."""

from typing import NamedTuple

import numpy as np

from leanfit.compiled.jit import helper, kernel
from leanfit.compiled.lists import count_below, count_equal
from leanfit.core.arrays import Floats, Ints
from leanfit.spline.data.ranges import Ranges

_TURNS = 20


class Lattice(NamedTuple):
    """The rules for knots' places."""

    low: float
    high: float
    """The first and last places allowed."""
    step: float
    phase: float
    """Unless `step` is 0, knots lie at phase + a multiple of it."""
    spacing: float
    repeats: int
    fixed: Floats
    sites: Floats


@kernel
def arrange(lattice: Lattice, knots: Floats) -> bool:
    """Move ascending knots to the nearest allowed places. Return whether that was possible."""
    step, spacing = lattice.step, lattice.spacing
    for sign in (1.0, -1.0):  # push rightwards, then back from the right end
        bound = lattice.low if sign > 0 else lattice.high
        for turn in range(len(knots)):
            i = turn if sign > 0 else len(knots) - 1 - turn
            if not count_equal(lattice.fixed, knots[i]):
                if sign * (knots[i] - bound) < _sliver(lattice, bound, turn):
                    knots[i] = bound
                if step:
                    knots[i] = (
                        lattice.phase + np.floor((knots[i] - lattice.phase) / step + 0.5) * step
                    )
            bound = knots[i] + sign * spacing
    return _obeys(lattice, knots)


@helper
def _obeys(lattice: Lattice, knots: Floats) -> bool:
    """Return whether the fixed knots are all there, and the others in range and well apart."""
    blur = max(1e-6 * lattice.step, 3e-16 * max(abs(lattice.low), abs(lattice.high)))
    repeats, was_free, kept = 0, False, 0
    for i in range(len(knots)):
        free = not count_equal(lattice.fixed, knots[i])
        gap = knots[i] - knots[i - 1] if i else np.inf
        repeats = repeats + 1 if gap == 0 else 1
        least = lattice.spacing - blur if free or was_free else 0.0
        if repeats > lattice.repeats or not gap >= max(least, 0.0):
            return False
        if (lattice.spacing and not gap) or (free and knots[i] < lattice.low - blur):
            return False
        was_free = free
        kept += kept < len(lattice.fixed) and knots[i] == lattice.fixed[kept]
    return kept == len(lattice.fixed)


@helper
def _sliver(lattice: Lattice, place: float, neighbours: int) -> float:
    """Return the distance below which a knot joins its neighbour, as a repeated knot."""
    if lattice.spacing or not neighbours:
        return 0.0
    site = min(max(count_below(lattice.sites, place), 1), len(lattice.sites) - 1)
    return 1e-3 * (lattice.sites[site] - lattice.sites[site - 1])


@kernel
def longest_spans(
    ranges: Ranges, stops: Ints, sloped: bool, high: float, ends: Ints
) -> tuple[int, float]:
    """Cut the ranges at ``len(ends)`` or fewer `stops`, so that the highest strip is lowest.

    Each span lies in a strip of its own, which is known to need no more height than `high`.
    Fills `ends` with indices into `stops`, whose last is the end. Returns how many, and the height.
    """
    low, trial = 1e-14 * high, 0.5 * high
    while high > 1.001 * low:
        if _cover(ranges, stops, sloped, trial, ends) <= len(ends):
            high = trial
        else:
            low = trial
        trial = max(np.sqrt(low * high), 0.1 * high)
    return _cover(ranges, stops, sloped, high, ends), high


@helper
def _cover(ranges: Ranges, stops: Ints, sloped: bool, limit: float, ends: Ints) -> int:
    """Make each span as long as `limit` allows. Return the cuts needed, or one too many."""
    start, reached, last, stride = 0, -1, len(stops) - 1, 1
    for cut in range(len(ends) + 1):
        good, bad, probe, leap = reached, last + 1, min(reached + stride, last), 1 + stride // 16
        while bad - good > 1:  # gallop from the last span's length, then bisect
            if _fits(ranges, start, stops[probe], sloped, limit):
                good, probe = probe, probe + leap
            else:
                bad, probe = probe, probe - leap
            leap *= 2
            if not good < probe < bad:
                probe, leap = (good + bad) // 2, len(stops)
        if good == last:
            return cut
        if good == reached or cut == len(ends):
            break
        ends[cut], stride, reached = good, good - reached, good
        start = stops[good] + (0 if sloped else 1)
    return len(ends) + 1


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
        lever = x[highest] - x[lowest]
        if top - bottom <= height or not (sloped and lever) or lever * turned < 0:
            break
        slope, turned = slope + (top - bottom - height * (1 - 1e-6)) / lever, lever
    return top - bottom <= height
