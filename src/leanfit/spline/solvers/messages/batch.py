"""The RSS of many sets of knots, several at a time in the processor's vector registers."""

from math import isqrt
from typing import Any

import numpy as np

from leanfit.compiled.jit import helper, large_kernel
from leanfit.compiled.unroll import LANES, lanewise
from leanfit.core.arrays import Floats, Ints
from leanfit.spline.solvers.messages.algebra import Message, absorb, load, release, store
from leanfit.spline.solvers.messages.moments import Table, halves, locate

# A lane's column holds its message, then the next span's length, offset and moments.
_STEP, _OFFSET, _MOMENTS = range(3)


@large_kernel
def residual_sums(table: Table, candidates: Floats, sums: Floats) -> None:
    """Find the RSS of each row of ascending interior knots; infinity if one repeats too often."""
    entries, spare = len(table.empty), np.empty(len(table.empty))
    columns = np.empty((entries + _MOMENTS + table.moments.shape[2], LANES))
    cursors = np.empty((2, LANES), np.int64)
    for first in range(0, len(candidates), LANES):
        _sweep(table, candidates, first, columns, cursors, spare)
        for lane in range(min(LANES, len(candidates) - first)):
            sums[first + lane] = table.total + columns[entries - 1, lane]


@helper
def _sweep(
    table: Table, candidates: Floats, first: int, columns: Floats, cursors: Ints, spare: Floats
) -> None:
    """Pass a message through each lane's knots. A lane waits out the repeats of a knot."""
    size, entries, sites, repeats = candidates.shape[1], len(table.empty), cursors[0], cursors[1]
    for lane in range(LANES):
        sites[lane] = repeats[lane] = 0
        for entry in range(entries):
            columns[entry, lane] = 0.0
    for i in range(size + 1):
        for lane in range(LANES):
            knots = candidates[min(first + lane, len(candidates) - 1)]
            start, end = knots[i - 1] if i else table.x[0], knots[i] if i < size else table.x[-1]
            reached = locate(table, end) if i < size else len(table.x)
            head, tail, centre = halves(table, sites[lane], reached)
            columns[entries + _STEP, lane] = end - start
            columns[entries + _OFFSET, lane] = centre - end
            for p in range(len(head)):
                columns[entries + _MOMENTS + p, lane] = head[p] + tail[p]
            sites[lane], repeats[lane] = reached, repeats[lane] + 1 if start == end else 0
        _advance(columns, table.empty)
        for lane in range(LANES if i < size else 0):
            if repeats[lane]:
                _release_again(table, columns, lane, table.degree - repeats[lane], spare)


@lanewise
def _advance(column: Any, like: Message) -> None:
    """Cross a span, and release the top coefficient at its end."""
    entries, order = len(like), isqrt(2 * len(like)) - 1
    moments = [column[entries + _MOMENTS + p] for p in range(3 * order - 1)]
    step, offset = column[entries + _STEP], column[entries + _OFFSET]
    message = absorb(load(column, like), step, moments, [0.0] * len(moments), offset)
    store(column, release(message, order - 1, 0.0)[0])


@helper
def _release_again(table: Table, columns: Floats, lane: int, power: int, spare: Floats) -> None:
    for entry in range(len(spare)):
        spare[entry] = columns[entry, lane]
    store(spare, release(load(spare, table.empty), max(power, 0), 0.0)[0])
    if power < 0:
        spare[-1] = np.inf
    for entry in range(len(spare)):
        columns[entry, lane] = spare[entry]
