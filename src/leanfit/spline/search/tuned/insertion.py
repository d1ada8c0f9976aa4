"""Ways to put knots into a window. Each inserts among the first `length` of `knots`."""

from typing import NamedTuple

import numpy as np

from leanfit.compiled.jit import helper
from leanfit.compiled.lists import Stream, count_below, insert, integer, uniform
from leanfit.compiled.unroll import LANES
from leanfit.core.arrays import Floats
from leanfit.spline.solvers.messages.algebra import solve, translate
from leanfit.spline.solvers.messages.batch import Batch, bound, fit, loss_in, pose
from leanfit.spline.solvers.messages.moments import Table, locate
from leanfit.spline.solvers.messages.window import Window, exchange, meet_after

# Cumulative chances of the methods. The rest sharpen a knot that is already there.
_BUMP, _EVEN, _SCAN, _RANDOM = 0.15, 0.2, 0.77, 0.92


class Insertion(NamedTuple):
    """How many knots to insert between `start` and `end`."""

    knots: int
    sharp: bool
    """Whether they must coincide, as a corner or a jump."""
    start: float
    end: float


@helper
def insert_knots(
    table: Table,
    window: Window,
    knots: Floats,
    length: int,
    insertion: Insertion,
    messages: Floats,
    batch: Batch,
    stream: Stream,
) -> int:
    """Insert knots, by a method drawn at random. Return the new length."""
    low = max(locate(table, insertion.start), 1)
    high = max(min(locate(table, insertion.end) + 1, len(table.x)), low + 1)
    method = _EVEN if insertion.sharp else uniform(stream)  # the first draw that means a scan
    target = length + insertion.knots
    if method < _EVEN and insertion.knots > 0:
        if method < _BUMP:
            exchange(table, window, knots[:length], messages)
            low, high = _find_bump(table, knots[:length], messages, low, high, stream)
        return _spread(table, knots, length, insertion.knots, low, high, stream)
    while length < target:
        most = min(target - length, table.degree + 1)
        copies = most if insertion.sharp else _draw_multiplicity(most, stream)
        between_sites = copies > table.degree or uniform(stream) < 0.5
        site = integer(stream, low, high)
        if method < _SCAN:
            exchange(table, window, knots[:length], messages)
            site = _scan(
                table, knots[:length], messages, batch, copies, (low, site, high), between_sites
            )
        place = _place(table, site, between_sites)
        if method > _RANDOM and length > 2:
            place = knots[min(max(count_below(knots[:length], place), 1), length - 2)]
        length = insert(knots, length, place, copies)
    return length


@helper
def _draw_multiplicity(most: int, stream: Stream) -> int:
    draw = uniform(stream)
    return 1 if draw < 0.55 else most if draw < 0.85 else integer(stream, 1, most + 1)


@helper
def _place(table: Table, site: int, between_sites: bool) -> float:
    return 0.5 * (table.x[site - 1] + table.x[site]) if between_sites else table.x[site]


@helper
def _scan(
    table: Table,
    knots: Floats,
    messages: Floats,
    batch: Batch,
    copies: int,
    sites: tuple[int, int, int],
    between_sites: bool,
) -> int:
    """Return the best site for a new knot: try a comb through the middle of `sites`, then zoom.

    Zooming is for corners and jumps alone; a smoother knot is better placed by `polish`.
    """
    low, best, high = sites
    low, high = max(low, copies), min(high, len(table.x) + 1 - copies)
    start, stop, least = low, high, np.inf
    while start < stop:
        stride = (stop - start + LANES - 1) // LANES
        comb, posed = range(start + (best - start) % stride, stop, stride), 0
        for lane, site in enumerate(comb):
            posed |= (
                _pose(
                    table, knots, messages, batch, lane, _place(table, site, between_sites), copies
                )
                << lane
            )
        fit(table, batch, 2)
        for lane, site in enumerate(comb):
            if posed >> lane & 1 and loss_in(table, batch, lane) < least:
                least, best = loss_in(table, batch, lane), site
        if stride == 1 or copies < table.degree:
            break
        start, stop = max(best - stride + 1, low), min(best + stride, high)
    return best


@helper
def _pose(
    table: Table,
    knots: Floats,
    messages: Floats,
    batch: Batch,
    lane: int,
    place: float,
    copies: int,
) -> bool:
    """Pose the span that a knot at `place` would split, and return whether there is one."""
    span = count_below(knots, place) - 1
    if span < 0 or span + 1 == len(knots) or knots[span + 1] == place:
        return False
    split = messages[0, -1, : copies + 2]  # a spare row
    for i in range(1, copies + 1):
        split[i] = place
    split[0], split[-1] = knots[span], knots[span + 1]
    bound(table, batch, lane, messages[0, span], messages[1, span + 1])
    pose(table, batch, lane, split)
    return True


@helper
def _find_bump(
    table: Table, knots: Floats, messages: Floats, low: int, high: int, stream: Stream
) -> tuple[int, int]:
    """Return the sites around the residuals' largest bump, at a scale drawn at random.

    No single knot helps with a narrow peak, so a scan would never find one.
    """
    width = (1 + 0.25 * (high - low)) ** uniform(stream)
    decay, alone = 1 - 1 / width, table.moments[0]
    running, noise, highest, peak = 0.0, 0.0, 0.0, low
    for span in range(len(knots) - 1):
        end = knots[span + 1]
        first, stop = max(locate(table, knots[span]), low - 1), min(locate(table, end), high)
        if first >= stop:
            continue
        piece = solve(meet_after(table, knots, messages, span))
        for site in range(first, stop):
            weight, fitted = alone[site, 0], translate(piece, table.x[site] - end)[0]
            running = decay * running + (alone[site, 2 * table.degree + 1] - weight * fitted)
            noise = decay * decay * noise + weight
            if running * running > highest * noise:
                highest, peak = running * running / noise, site
    centre = peak - int(0.6 * (width - 1))
    reach = 1 + int(width * (1 + 2 * uniform(stream)))
    return max(centre - reach, low), min(max(centre + reach, low) + 1, high)


@helper
def _spread(
    table: Table, knots: Floats, length: int, count: int, low: int, high: int, stream: Stream
) -> int:
    """Insert knots evenly among some sites, the middle one perhaps repeated."""
    copies = _draw_multiplicity(min(max(count - 2, 1), table.degree), stream)
    distinct = count - copies + 1
    for i in range(distinct):
        position = low - 1 + (high - low) * (i + 0.5) / distinct
        site = int(position)
        place = table.x[site] + (position - site) * (table.x[site + 1] - table.x[site])
        length = insert(knots, length, place, copies if i == distinct // 2 else 1)
    return length
