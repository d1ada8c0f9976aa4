"""Local changes to a parent, found by mutation or taken from another elite, and priced exactly."""

from typing import NamedTuple

import numpy as np

from leanfit.compiled.jit import helper
from leanfit.compiled.lists import Stream, append, count_below, count_equal, integer, uniform
from leanfit.core.arrays import Floats, Ints
from leanfit.spline.search.tuned.insertion import Insertion, insert_knots
from leanfit.spline.solvers.messages.batch import Batch
from leanfit.spline.solvers.messages.moments import Table
from leanfit.spline.solvers.messages.window import KnotRules, between

WIDEST = 96  # room for an edit's knots; `_bounds` and the longest cut stay within it
LONGEST_CUT = 12

# Columns of `Edits.goals`, which say when a polish may stop: the loss to beat, a loss too high to
# be of any use, a gain too small to matter, and the most steps.
TARGET, CUTOFF, TOLERANCE, STEPS = range(4)


class Edits(NamedTuple):
    """A list of edits. Each replaces the parent's knots `first` to `last`, bounds included."""

    first: Ints
    last: Ints
    length: Ints
    knots: Floats
    loss: Floats
    """The loss of the parent with this edit alone."""
    goals: Floats

    @classmethod
    def sized(cls, count: int, width: int) -> "Edits":
        first, last, length = np.empty((3, count), dtype=np.int64)
        return cls(
            first, last, length, np.empty((count, width)), np.empty(count), np.empty((count, 4))
        )


@helper
def growth(edits: Edits, edit: int) -> int:
    """Return the number of knots that an edit adds."""
    return edits.length[edit] - (edits.last[edit] - edits.first[edit] + 1)


@helper
def mutate(
    table: Table,
    rules: KnotRules,
    parent: Floats,
    messages: Floats,
    edits: Edits,
    edit: int,
    scratch: Floats,
    batch: Batch,
    stream: Stream,
) -> None:
    """Write an edit that takes out a few neighbouring knots and inserts about as many."""
    size, order = len(parent) - 2, table.degree + 1
    removed = min(int((order + 1.5) ** uniform(stream) - 0.6), size)
    added = max(removed + _draw_growth(order, stream), 0 if removed else 1)
    sharp = uniform(stream) < 0.06
    if sharp:
        added = order - integer(stream, 0, 2)
    start = integer(stream, 1, size - removed + 2)
    first, last = _bounds(parent, start, start + removed, table.degree, stream)
    knots = edits.knots[edit]
    length = append(knots, 0, parent[first:start])
    for i in range(start, start + removed):
        kept = count_equal(knots[:length], parent[i]) + count_equal(parent[i + 1 : last], parent[i])
        if kept < count_equal(rules.fixed, parent[i]):
            length = append(knots, length, parent[i : i + 1])
    length = append(knots, length, parent[start + removed : last + 1])
    region = parent[start - 1], parent[start + removed]
    if region[0] == region[1] or uniform(stream) < 0.45:
        region = parent[first], parent[last]
    window = between(table, messages, first, last)
    edits.first[edit], edits.last[edit] = first, last
    insertion = Insertion(added, sharp, region[0], region[1])
    edits.length[edit] = insert_knots(
        table, window, knots, length, insertion, scratch, batch, stream
    )


@helper
def _draw_growth(order: int, stream: Stream) -> int:
    draw = uniform(stream)
    if draw < 0.85:
        return 0 if draw < 0.35 else 1 if draw < 0.65 else -1
    return integer(stream, 2, order + 2) * (1 if draw < 0.96 else -1)


@helper
def graft(
    parent: Floats, donor: Floats, start: int, degree: int, edits: Edits, edit: int, stream: Stream
) -> int:
    """Write an edit that takes the donor's knots in the next stretch where it differs.

    Looks from the parent's knot `start` on. Returns where the stretch ends, or 0 if there is none.
    """
    while start < len(parent) - 1 and _agrees(parent, donor, start):
        start = _next_distinct(parent, start)
    if start == len(parent) - 1:
        return 0
    stop, limit = _next_distinct(parent, start), start + integer(stream, 2, LONGEST_CUT)
    while stop < min(limit, len(parent) - 1) and not _agrees(parent, donor, stop):
        stop = _next_distinct(parent, stop)
    first, last = _bounds(parent, start, stop, degree, stream)
    taken = donor[_cut(parent, donor, start) : _cut(parent, donor, stop)]
    if abs(len(taken) - (stop - start)) > LONGEST_CUT:
        taken = parent[start:stop]
    knots = edits.knots[edit]
    length = append(knots, append(knots, 0, parent[first:start]), taken)
    edits.first[edit], edits.last[edit] = first, last
    edits.length[edit] = append(knots, length, parent[stop : last + 1])
    return stop


@helper
def _agrees(parent: Floats, donor: Floats, start: int) -> bool:
    """Return whether the donor has nearly the same knot, as often, and no other near it."""
    stop = _next_distinct(parent, start)
    low, high = _cut(parent, donor, start), _cut(parent, donor, stop)
    room = min(parent[start] - parent[start - 1], parent[stop] - parent[start])
    apart = max(parent[start] - donor[low], donor[high - 1] - parent[start])
    return high - low == stop - start and apart < 0.2 * room


@helper
def _cut(parent: Floats, donor: Floats, index: int) -> int:
    """Return the donor's first knot past the middle of the parent's span that ends at `index`."""
    if index == 1 or index == len(parent) - 1:
        return 1 if index == 1 else len(donor) - 1
    return count_below(donor, 0.5 * (parent[index - 1] + parent[index]))


@helper
def _next_distinct(knots: Floats, index: int) -> int:
    while knots[index + 1] == knots[index]:
        index += 1
    return index + 1


@helper
def _bounds(parent: Floats, start: int, stop: int, degree: int, stream: Stream) -> tuple[int, int]:
    """Return bounds that leave some knots on each side of ``parent[start:stop]`` free to adjust."""
    margin = (degree + 1) // 2 + int(8 * uniform(stream) ** 4)
    first, last = max(start - 1 - margin, 0), min(stop + margin, len(parent) - 1)
    while parent[first] == parent[first + 1]:
        first -= 1
    while parent[last] == parent[last - 1]:
        last += 1
    return first, last
