"""Broken lines with the least worst error for each number of links."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from leanfit.compiled.jit import kernel
from leanfit.core.arrays import Floats, Ints
from leanfit.minimax import tube
from leanfit.minimax.tube import Samples

PRECISION = 0.01
"""How far above the least possible a line's error may be, as a share of it."""

_FINE_PRECISION = 1e-7
_FEW = 1024  # up to so many samples, precision costs next to nothing
_GATES_PER_LINK = 24  # a parabola's error between n gates grows by 2 / n², a third of `PRECISION`
_ROUND_OFF = 16 * np.finfo(float).eps  # of the size of y


class BrokenLine(NamedTuple):
    """The corners, with both ends, and the worst error."""

    x: Floats
    y: Floats
    error: float

    def keeps(self, derivative: int, sign: int) -> bool:
        """Return whether the value, the slope or the change of slope never goes against `sign`."""
        if not sign:
            return True
        slopes = np.diff(self.y) / np.diff(self.x)
        return bool((sign * (self.y, slopes, np.diff(slopes))[derivative] >= 0).all())


def fewest_links(samples: Samples, tolerance: float, most: int) -> BrokenLine | None:
    """Return a line of the fewest links within `tolerance`, or None if none has `most` or fewer.

    The tolerance is first lessened by round-off, so that the line's true error is within it.
    """
    gates, corners = np.arange(len(samples.x)), np.empty((2, most + 1))
    margin, floor, work = _round_off(samples), _floor(samples), tube.workspace(len(gates))
    while used := tube.thread(samples, gates, max(tolerance - margin, floor), corners, work):
        line = _judged(samples, corners[:, :used], np.inf, gates[[0, -1]])[0]
        if line.error <= tolerance:
            return line
        if tolerance - margin <= floor:
            break
        margin = 4 * (margin + line.error - tolerance)  # a corner's x is rounded too
    return None


def best_lines(samples: Samples, precise: int | None = None) -> Iterator[BrokenLine]:
    """Yield the most accurate line of up to 1, 2, 3, ... links, until one is exact.

    The line of `precise` links, which is the one that will be used, is found more precisely.
    """
    search = _Search(samples)
    edges, guess = samples.x[[0, -1]], float(np.ptp(samples.high)) / 2
    for links in range(1, len(samples.x)):
        precision = _FINE_PRECISION if links == precise or len(samples.x) <= _FEW else PRECISION
        line = search.best(links, _gates(samples.x, edges), guess, precision)
        yield line
        if line.error <= search.floor * (1 + precision) + search.round_off:
            return
        edges, guess = line.x, line.error * (links / (links + 1)) ** 2  # if y is smooth


class _Search:
    """Finds the least error on a few samples, and adds those that are missed, until none is.

    No line does better on all the samples than the best does on some, so that bounds the error.
    """

    def __init__(self, samples: Samples) -> None:
        self.samples, self.floor, self.round_off = samples, _floor(samples), _round_off(samples)
        self._work = tube.workspace(len(samples.x))

    def best(self, links: int, gates: Ints, guess: float, precision: float) -> BrokenLine:
        low = self.floor
        while True:
            low, high, corners = self._bisect(links, gates, low, guess, precision / 2)
            line, grown = _judged(self.samples, corners, high, gates)
            if line.error <= low * (1 + precision) + self.round_off or len(grown) == len(gates):
                return line
            gates, guess = grown, high

    def _bisect(
        self, links: int, gates: Ints, low: float, guess: float, precision: float
    ) -> tuple[float, float, Floats]:
        """Return bounds on the least error, and the upper one's corners. Strides double."""
        high, trial, stride = np.inf, max(guess, low), 1 + PRECISION / 2
        best = corners = np.empty((2, links + 1))
        while high > low * (1 + precision) * (1 + 1e-12):
            if used := tube.thread(self.samples, gates, trial, corners, self._work):
                best = corners[:, :used].copy()
                high, trial = trial, max(trial / stride, low**0.5 * trial**0.5)
            else:
                low, trial = trial, min(trial * stride, trial**0.5 * high**0.5)
            stride = min(stride * stride, 1e6)
        return low, high, best


def _round_off(samples: Samples) -> float:
    return _ROUND_OFF * max(samples.high.max(), -samples.low.min(), 1e-290)


def _floor(samples: Samples) -> float:
    """Return the least tolerance at which every gate is open."""
    return (samples.high - samples.low).max() / 2 + _round_off(samples)


def _gates(x: Floats, edges: Floats) -> Ints:
    """Return the samples to begin with: all of a few, or else some in each link of a like line."""
    if len(x) <= _FEW:
        return np.arange(len(x))
    places = np.arange((len(edges) - 1) * _GATES_PER_LINK + 1) / _GATES_PER_LINK
    gates = np.interp(places, np.arange(len(edges)), np.searchsorted(x, edges)).astype(np.int64)
    return gates[np.diff(gates, prepend=-1) > 0]


def _judged(
    samples: Samples, corners: Floats, bound: float, gates: Ints
) -> tuple[BrokenLine, Ints]:
    """Return the line with its error, and the gates with the samples that it misses most."""
    (x, y), grown = corners.copy(), np.empty(2 * len(gates), np.int64)
    error, total = _add_missed(samples, x, y, bound, gates, grown)
    return BrokenLine(x, y, error), grown[:total]


@kernel
def _add_missed(
    samples: Samples, x: Floats, y: Floats, bound: float, gates: Ints, grown: Ints
) -> tuple[float, int]:
    """Copy `gates` into `grown`, with the worst sample between each two if it is beyond `bound`.

    Returns the line's worst error, and how many were written.
    """
    link, slope, overall, total = 0, (y[1] - y[0]) / (x[1] - x[0]), 0.0, 0
    for k in range(len(gates)):
        place, worst = gates[k], 0.0
        for i in range(gates[k - 1] + 1 if k else 0, gates[k] + 1):
            while samples.x[i] > x[link + 1]:
                link += 1
                slope = (y[link + 1] - y[link]) / (x[link + 1] - x[link])
            value = y[link] + slope * (samples.x[i] - x[link])
            error = max(value - samples.low[i], samples.high[i] - value)
            if error > worst:
                place, worst = i, error
        if worst > bound and place != gates[k]:
            grown[total], total = place, total + 1
        grown[total], total = gates[k], total + 1
        overall = max(overall, worst)
    return overall, total
