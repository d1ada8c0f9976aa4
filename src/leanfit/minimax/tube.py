"""The broken line with the fewest links through a row of upright gates, in linear time.

This is a minimum-link path, as in the algorithms of Imai and Iri and of Hakimi and Schmeichel.
Corners may lie anywhere, and the line is held only at the gates.

Each link passes as many gates as any line can. If the next gate lies above all such lines, the
steepest of them is the link, and it touches the top of some gate. From that gate on, any path with
no more links lies on or below it. So that path's next link must stay under the tops of the gates
from there on, and any line that does so and passes the next gate crosses the steepest in time.
Those tops are therefore all that the next link inherits.

A gate that lies below is the mirror image. Side 0 sees y as it is, and side 1 sees it upside down.
"""

from typing import NamedTuple

import numpy as np

from leanfit.compiled.jit import helper, inlined, kernel
from leanfit.core.arrays import Floats, Ints

Line = tuple[float, float, float]
"""A point's x and y, and a slope."""


class Samples(NamedTuple):
    """The least and the greatest y at each of two or more x, which strictly ascend.

    A sample's gate holds the values that are within the tolerance of both.
    """

    x: Floats
    low: Floats
    high: Floats


class HullWorkspace(NamedTuple):
    """For each side, the lower convex hull of the gates' tops, and the steepest line so far.

    A hull is ``hulls[side, fronts[side] : backs[side]]``. A line touches the top of gate
    ``touches[side]``, which is -1 until there is one.
    """

    hulls: Ints
    fronts: Ints
    backs: Ints
    touches: Ints
    slopes: Floats


def workspace(gates: int) -> HullWorkspace:
    """Return the scratch arrays for up to so many gates."""
    fronts, backs, touches = np.zeros((3, 2), np.int64)
    return HullWorkspace(np.empty((2, gates), np.int64), fronts, backs, touches, np.zeros(2))


@kernel
def thread(
    samples: Samples, gates: Ints, tolerance: float, corners: Floats, work: HullWorkspace
) -> int:
    """Write the path's corners, with both ends, as the columns of `corners`.

    Returns their number, or 0 if there is no room for them all. No gate may be empty.

    Only the samples in `gates` are heeded, which must include both ends, and one more at each
    turn. With fewer than all, the path may miss some, but no path through all has fewer links.
    """
    x, start, place, touch = samples.x, 0, 0, 0
    before = (0.0, 0.0, 0.0)
    _forget(0, work)
    _forget(1, work)
    for link in range(corners.shape[1] - 1):
        place, side = _extend(samples, gates, tolerance, start, place, work)
        last = place == len(gates)
        line = _middle(samples, tolerance, work) if last else _line(samples, tolerance, side, work)
        corners[0, link] = _crossing(before, line, x[touch], x[start]) if link else x[0]
        corners[1, link] = _at(before if link else line, corners[0, link])
        if last:
            corners[0, link + 1], corners[1, link + 1] = x[-1], _at(line, x[-1])
            return link + 2
        start = _exit(samples, tolerance, side, max(gates[place - 1], start), gates[place], work)
        before, touch = line, work.touches[side]
        _inherit(side, work)
    return 0


@helper
def _extend(
    samples: Samples, gates: Ints, tolerance: float, start: int, place: int, work: HullWorkspace
) -> tuple[int, int]:
    """Take in the sample `start`, and then the gates from `place` on, while any line passes.

    Returns the place of the first gate that none does, and the side on which it lies.
    """
    gate = start
    if gates[place] != start:
        place -= 1
    while True:
        reach = _reach(samples, tolerance, 0, gate, work), _reach(samples, tolerance, 1, gate, work)
        for side in range(2):
            if -_top(samples, tolerance, 1 - side, gate) > reach[side]:
                return place, side
        for side in range(2):
            if work.backs[1 - side] and _top(samples, tolerance, side, gate) < reach[side]:
                _lower(samples, tolerance, side, gate, work)
        for side in range(2):
            _push(samples, tolerance, side, gate, work)
        place += 1
        if place == len(gates):
            return place, 0
        gate = gates[place]


@helper
def _forget(side: int, work: HullWorkspace) -> None:
    work.fronts[side], work.backs[side], work.touches[side] = 0, 0, -1


@helper
def _inherit(side: int, work: HullWorkspace) -> None:
    """Begin a link that must stay under this side's tops, from the one that was touched."""
    while work.fronts[side] and work.hulls[side, work.fronts[side]] > work.touches[side]:
        work.fronts[side] -= 1
    work.touches[side] = -1
    _forget(1 - side, work)


@helper
def _exit(
    samples: Samples, tolerance: float, side: int, passed: int, missed: int, work: HullWorkspace
) -> int:
    """Return a sample between two gates that is the first of a run beyond the steepest line."""
    while missed - passed > 1:
        middle = (passed + missed) // 2
        bottom = -_top(samples, tolerance, 1 - side, middle)
        if bottom > _reach(samples, tolerance, side, middle, work):
            missed = middle
        else:
            passed = middle
    return missed


@inlined
def _top(samples: Samples, tolerance: float, side: int, gate: int) -> float:
    return tolerance - samples.high[gate] if side else tolerance + samples.low[gate]


@inlined
def _reach(samples: Samples, tolerance: float, side: int, gate: int, work: HullWorkspace) -> float:
    """Return the highest that any line through the earlier gates can be at this one."""
    touch = work.touches[side]
    if touch < 0:
        return np.inf
    rise = work.slopes[side] * (samples.x[gate] - samples.x[touch])
    return _top(samples, tolerance, side, touch) + rise


@inlined
def _lower(samples: Samples, tolerance: float, side: int, gate: int, work: HullWorkspace) -> None:
    """Make the steepest line the tangent from this gate's top to the hull of the bottoms."""
    other, top, least = 1 - side, _top(samples, tolerance, side, gate), np.inf
    for place in range(work.fronts[other], work.backs[other]):
        bottom = work.hulls[other, place]
        rise = top + _top(samples, tolerance, other, bottom)
        slope = rise / (samples.x[gate] - samples.x[bottom])
        if slope > least:
            break
        least, work.fronts[other] = slope, place
    work.touches[side], work.slopes[side] = gate, least


@inlined
def _push(samples: Samples, tolerance: float, side: int, gate: int, work: HullWorkspace) -> None:
    """Add a gate's top to its hull, dropping the tops that it hides."""
    x, back, top = samples.x, work.backs[side], _top(samples, tolerance, side, gate)
    while back - work.fronts[side] >= 2:
        a, b = work.hulls[side, back - 2], work.hulls[side, back - 1]
        base = _top(samples, tolerance, side, a)
        rise = _top(samples, tolerance, side, b) - base
        if rise * (x[gate] - x[a]) < (top - base) * (x[b] - x[a]):
            break
        back -= 1
    work.hulls[side, back], work.backs[side] = gate, back + 1


@helper
def _line(samples: Samples, tolerance: float, side: int, work: HullWorkspace) -> Line:
    """Return a side's steepest line, the right way up."""
    sign, touch = 1 - 2 * side, work.touches[side]
    return samples.x[touch], sign * _top(samples, tolerance, side, touch), sign * work.slopes[side]


@helper
def _middle(samples: Samples, tolerance: float, work: HullWorkspace) -> Line:
    """Return the line midway between the two sides' steepest, or the only one that there is."""
    up = _line(samples, tolerance, int(work.touches[0] < 0), work)
    down = _line(samples, tolerance, int(work.touches[1] >= 0), work)
    return up[0], (up[1] + _at(down, up[0])) / 2, (up[2] + down[2]) / 2


@helper
def _at(line: Line, x: float) -> float:
    return line[1] + line[2] * (x - line[0])


@helper
def _crossing(first: Line, second: Line, start: float, end: float) -> float:
    """Return where two lines cross, which is at or after `start` and before `end`."""
    early, late = (
        abs(_at(first, start) - _at(second, start)),
        abs(_at(first, end) - _at(second, end)),
    )
    place = start + (end - start) * early / (early + late) if early else start
    return min(place, np.nextafter(end, start))
