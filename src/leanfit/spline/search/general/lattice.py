"""Where knots may lie, and the greedy pass that places them for a minimax table."""

from typing import NamedTuple

import numpy as np

from leanfit.compiled.jit import helper, kernel
from leanfit.compiled.lists import count_below, count_equal
from leanfit.core.arrays import Floats, Ints
from leanfit.spline.data.ranges import Ranges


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
def longest_spans(ranges: Ranges, stops: Ints, sloped: bool, ends: Ints) -> int:
    """Cut the ranges at ``len(ends)`` or fewer `stops`, so that the worst span is least bad.

    Fills `ends` with indices into `stops`, whose last is the end, and returns how many. It is
    optimal for steps, and for broken lines on convex or concave data.
    """
    high = _spread(ranges, 0, stops[-1], sloped)
    low = 1e-14 * high
    for _ in range(18):
        middle = np.sqrt(low * high)
        if _cover(ranges, stops, sloped, middle, ends) <= len(ends):
            high = middle
        else:
            low = middle
    return _cover(ranges, stops, sloped, high, ends)


@helper
def _cover(ranges: Ranges, stops: Ints, sloped: bool, limit: float, ends: Ints) -> int:
    """Make each span as long as `limit` allows. Return the cuts needed, or one too many."""
    start, reached, last, stride = 0, -1, len(stops) - 1, 1
    for cut in range(len(ends) + 1):
        good, bad, probe, leap = reached, last + 1, min(reached + stride, last), 1 + stride // 16
        while bad - good > 1:  # gallop from the last span's length, then bisect
            if _spread(ranges, start, stops[probe], sloped) <= limit:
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
def _spread(ranges: Ranges, first: int, last: int, sloped: bool) -> float:
    """Return the height of the strip, level or along the chord, that holds these rows."""
    x, low, high = ranges.x[first : last + 1], ranges.low[first:], ranges.high[first:]
    slope, top, bottom = 0.0, -np.inf, np.inf
    if sloped and last > first:
        slope = 0.5 * (low[last - first] + high[last - first] - low[0] - high[0]) / (x[-1] - x[0])
    for i in range(len(x)):
        line = slope * (x[i] - x[0])
        top, bottom = max(top, high[i] - line), min(bottom, low[i] - line)
    return top - bottom
