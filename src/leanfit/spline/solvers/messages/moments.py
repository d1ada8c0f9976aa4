"""The moments of any range of sites in two look-ups: a disjoint sparse table."""

from typing import NamedTuple

from leanfit.compiled.bits import bit_length
from leanfit.compiled.jit import helper, inlined, large_kernel
from leanfit.compiled.lists import bisect
from leanfit.core.arrays import Floats, Ints
from leanfit.spline.solvers.messages.algebra import Message, absorb, joined


class Table(NamedTuple):
    """All that the evaluator knows of the data."""

    x: Floats
    """The sites, ascending."""
    buckets: Ints
    """The first site in each of equal slices of the range, to shorten the search for a site."""
    buckets_per_x: float
    moments: Floats
    """By level and site: the moments from that site to the middle of its block, about that
    middle. Plain prefix sums would cancel badly. Level 0 holds each site alone, then zeros."""
    total: float
    """Σw·y²."""
    degree: int
    empty: Message


@large_kernel
def tabulate(x: Floats, y: Floats, w: Floats, moments: Floats) -> None:
    """Fill in `Table.moments`, which starts as zeros."""
    order = (moments.shape[2] + 1) // 3
    for site in range(len(x)):
        moments[0, site, 0] = w[site]
        moments[0, site, 2 * order - 1] = w[site] * y[site]
    for level in range(1, len(moments)):
        half = 1 << (level - 1)
        for middle in range(half, len(x), 2 * half):
            _accumulate(x, y, w, moments[level], middle, middle - 1, middle - half - 1, -1)
            _accumulate(x, y, w, moments[level], middle, middle, min(middle + half, len(x)), 1)


@helper
def _accumulate(
    x: Floats, y: Floats, w: Floats, sums: Floats, middle: int, start: int, stop: int, step: int
) -> None:
    order = (sums.shape[1] + 1) // 3
    for site in range(start, stop, step):
        before = site - step if site != start else len(x)
        term = w[site]
        for p in range(2 * order - 1):
            sums[site, p] = sums[before, p] + term
            if p < order:
                sums[site, 2 * order - 1 + p] = sums[before, 2 * order - 1 + p] + term * y[site]
            term *= x[site] - x[middle]


@inlined
def locate(table: Table, place: float) -> int:
    """Return the number of sites below `place`."""
    bucket = min(max(int((place - table.x[0]) * table.buckets_per_x), 0), len(table.buckets) - 2)
    low, high = table.buckets[bucket], table.buckets[bucket + 1]
    if high - low > 1:
        return bisect(table.x, place, low, high)
    return low + ((high > low) & (table.x[high - 1] < place))  # no branch to mispredict


@inlined
def cross(
    table: Table, message: Message, start: float, end: float, start_site: int, end_site: int
) -> Message:
    """Carry a message from `start` to `end`, either way, given what `locate` says of each."""
    moments, centre = moments_between(table, start_site, end_site)
    return absorb(message, end - start, moments, centre - end)


@inlined
def moments_between(table: Table, start: int, end: int) -> tuple[tuple[float, ...], float]:
    """Return the moments of the sites from one count of sites to another, and their centre."""
    first, last = min(start, end), max(start, end) - 1
    if first < last:
        level = bit_length(first ^ last)
        middle = last >> (level - 1) << (level - 1)
    else:
        level, middle, zeros = 0, max(last, 0), len(table.x)
        first, last = (first if first == last else zeros), zeros
    head, tail = table.moments[level, first], table.moments[level, last]
    return joined(head, tail, table.empty), table.x[middle]
