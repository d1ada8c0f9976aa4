"""Tables of pieces of any width: the cuts are balanced, and each polynomial is then rounded."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from leanfit.core.arrays import Floats, Ints
from leanfit.lookup import words
from leanfit.lookup.draft import Draft
from leanfit.lookup.layouts import Uneven
from leanfit.lookup.model import Domain, IntegerTable
from leanfit.minimax import remez

_BALANCED = 1.01  # the bisection for the least error of so many pieces ends at this ratio
_MANY = 50  # or once it leaves less than one piece in so many unused, short of all
_EXACT = 1e-4  # counts; an error that no table could tell from none

_CHEBYSHEV = [
    np.array(row) for row in ([1], [-1 / 2, 1], [1 / 8, -1, 1], [-1 / 32, 9 / 16, -3 / 2, 1])
]
"""Of each degree, the polynomial that leads with 1 and strays least from 0 between 0 and 1."""


@dataclass
class UnevenFamily:
    """The tables of one degree whose starts are stored in words of `length` bytes."""

    domain: Domain
    aim: Floats
    degree: int
    length: int
    _cuts: dict[float, Ints] = field(default_factory=dict)
    """For each bound on the error that was met, where the pieces stop."""
    _failures: dict[float, int] = field(default_factory=dict)
    """For each bound that was not, the number of pieces that were too few."""

    @property
    def grid(self) -> int:
        return max((len(self.aim) - 1).bit_length() - 8 * self.length, 0)

    def least_size(self, pieces: int) -> int:
        """Return the bytes of so many pieces in the shortest words."""
        return pieces * (self.degree + 1 + (self.length if pieces > 1 else 0))

    def drafts(self, pieces: int) -> Iterator[Draft]:
        """Yield drafts of at most so many pieces, with each useful choice of word lengths."""
        stops = self._balanced(pieces)
        polynomials = np.empty((len(stops), self.degree + 1))
        error = remez.fit_pieces(self.aim, self.domain.sign, stops, polynomials, remez.workspace())
        starts = np.append(0, stops[:-1])
        bits = np.frexp(stops - starts - 1)[1].astype(np.int64)
        shift = int(bits.max())
        for zoomed in (False, True) if self.degree and np.ptp(bits) else (False,):
            zooms = (shift - bits) * zoomed
            widths = 2.0 ** (shift - zooms)
            in_t = polynomials * widths[:, None] ** np.arange(self.degree + 1)
            ends = (stops - starts - 1) / widths
            fit = _Pieces(
                self.domain, starts >> self.grid, self.grid, zooms, shift, in_t, ends, error
            )
            for lengths, added in fit.word_lengths():
                extra = len(stops) * (zoomed + sum(lengths) - len(lengths))
                size = self.least_size(len(stops)) + extra
                yield Draft(size, max(error, added / 2), partial(fit.table, lengths))

    def _balanced(self, pieces: int) -> Ints:
        """Return the stops of at most so many pieces, under about the least bound on the error."""
        if pieces == 1:
            return np.array([len(self.aim)])
        met = [bound for bound, stops in self._cuts.items() if len(stops) <= pieces]
        missed = [bound for bound, count in self._failures.items() if count >= pieces]
        missed += [bound for bound, stops in self._cuts.items() if len(stops) > pieces]
        high, low = min(met, default=np.ptp(self.aim) + _EXACT), max(missed, default=0.0)
        best, fall = self._cuts.get(high, np.array([len(self.aim)])), 1.5
        sign, step, work = self.domain.sign, 1 << self.grid, remez.workspace()
        spare = pieces // _MANY if pieces < len(self.aim) else 0
        while high > max(_BALANCED * low, _EXACT) and pieces - len(best) >= spare:
            bound = max(high / fall, math.sqrt(low * high))
            stops = np.empty(pieces, np.int64)
            count = remez.partition(self.aim, self.degree, sign, bound, step, stops, work)
            if count:
                best = self._cuts[bound] = stops[:count]
                high, fall = bound, fall * fall
            else:
                low, self._failures[bound] = bound, pieces
        return best


@dataclass(frozen=True)
class _Pieces:
    """Pieces with real coefficients, in ascending powers of a t that runs from 0 to `ends`."""

    domain: Domain
    starts: Ints
    grid: int
    zooms: Ints
    shift: int
    polynomials: Floats
    ends: Floats
    error: float

    def word_lengths(self) -> Iterator[tuple[tuple[int, ...], float]]:
        """Yield the best lengths for each total that pays, with the error that rounding may add."""
        ranges = np.ptp(self.polynomials, axis=0)
        ranges[1:] = np.maximum(ranges, np.abs(self.polynomials).max(axis=0))[1:]
        harms = [size / 2 * _harm(power) for power, size in enumerate(ranges.tolist())]
        best: dict[int, tuple[float, tuple[int, ...]]] = {}
        for lengths in itertools.product(words.LENGTHS, repeat=len(harms)):
            option = sum(harm / 256**n for harm, n in zip(harms, lengths, strict=True)), lengths
            best[sum(lengths)] = min(option, best.get(sum(lengths), option))
        before = math.inf
        for added, lengths in map(best.__getitem__, sorted(best)):
            if before - added > words.NEGLIGIBLE * max(self.error, _EXACT):
                before = added
                yield lengths, added

    def table(self, lengths: tuple[int, ...], cautious: bool) -> IntegerTable:
        """Round from the highest power down, and let the lower powers make up for each rounding."""
        arithmetic = words.Arithmetic.finest(self.polynomials, self.shift, lengths[0], cautious)
        left, unit = self.polynomials.copy(), arithmetic.unit
        whole, scales = np.empty(left.shape, np.int64), [0] * len(lengths)
        harmless = words.NEGLIGIBLE * self.error / unit
        for power in range(len(lengths) - 1, 0, -1):
            column, allowed = left[:, power] / unit, harmless / _harm(power)
            whole[:, power], scales[power] = _round(column, lengths[power], allowed, any_sign=True)
            lost = (column - whole[:, power] * scales[power]) * unit
            stretch = self.ends[:, None] ** np.arange(power, 0, -1)
            left[:, :power] -= lost[:, None] * stretch * _CHEBYSHEV[power][:power]
        offset, origin = arithmetic.origin(left[:, 0], lengths[0])
        constants = (left[:, 0] - origin) / unit
        whole[:, 0], scales[0] = _round(constants, lengths[0], harmless, any_sign=False)
        if sign := self.domain.sign:  # a piece that starts beyond a later one becomes level with it
            firsts = sign * np.minimum.accumulate(sign * whole[::-1, 0])[::-1]
            whole[firsts != whole[:, 0], 1:] = 0
            whole[:, 0] = firsts
        layout = Uneven(self.starts, self.grid, self.zooms, self.shift, whole)
        return arithmetic.table(self.domain, layout, scales, offset)


def _harm(power: int) -> float:
    """Return the error that the lower powers cannot make up, of a unit change in this one."""
    return abs(float(_CHEBYSHEV[power][0]))


def _round(column: Floats, length: int, harmless: float, any_sign: bool) -> tuple[Ints, int]:
    """Return words of this length and their scale, which is negative if no value is positive."""
    sign = -1 if any_sign and column.max() <= 0 else 1
    least, most = words.limits(length, signed=any_sign and (sign * column).min() < 0)
    scale = sign * words.scale_of(np.abs(column).max() / (most + 0.5), harmless)
    return np.rint(column / scale).clip(least, most).astype(np.int64), scale
