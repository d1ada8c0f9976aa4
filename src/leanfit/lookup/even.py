"""Tables of evenly spaced pieces: a uniform B-spline is fitted, and then rounded as a whole."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from leanfit.core.arrays import Floats
from leanfit.lookup import words
from leanfit.lookup.draft import Draft
from leanfit.lookup.layouts import STENCILS, Even
from leanfit.lookup.model import Domain, IntegerTable
from leanfit.minimax import banded

_RATE_BITS = 8  # so that the rate fits into one instruction of a small processor
_SAMPLES, _SAMPLES_PER_PIECE = 2048, 32  # a long table is fitted on the more of these


@dataclass(frozen=True)
class EvenFamily:
    """The tables of one degree whose pieces' width is a power of two (`binary`), or is free."""

    domain: Domain
    aim: Floats
    degree: int
    binary: bool

    def least_size(self, pieces: int) -> int:
        """Return the bytes of so many pieces in the shortest words."""
        return pieces + self.degree

    def drafts(self, pieces: int) -> Iterator[Draft]:
        """Yield a draft of so many pieces for each word length, if this family has such a table."""
        rate, shift = self._spacing(pieces)
        if ((len(self.aim) - 1) * rate >> shift) + 1 < pieces and self.binary:
            return
        spline = self._fit(rate, shift)
        for length in words.LENGTHS:
            yield Draft(len(spline.values) * length, spline.error, partial(spline.table, length))
            if np.ptp(spline.values) / 256**length < words.NEGLIGIBLE * spline.error:
                return

    def _spacing(self, pieces: int) -> tuple[int, int]:
        """Return the rate and the shift of the narrowest pieces that number at most so many."""
        width = -(-len(self.aim) // pieces)
        if self.binary:
            return 1, (width - 1).bit_length()
        shift = (len(self.aim) // pieces).bit_length() + _RATE_BITS - 2
        rate = (pieces << shift) // len(self.aim)
        zeros = (rate & -rate).bit_length() - 1
        return rate >> zeros, shift - zeros

    def _fit(self, rate: int, shift: int) -> "_Spline":
        inputs, degree = len(self.aim), self.degree
        pieces = ((inputs - 1) * rate >> shift) + 1
        layout = Even(degree, rate, shift, np.zeros(pieces + degree, np.int64))
        if not degree:
            low, high = (f.reduceat(self.aim, layout.edges()) for f in (np.minimum, np.maximum))
            return _Spline(self.domain, layout, None, (low + high) / 2, (high - low).max() / 2)
        count = min(max(_SAMPLES, _SAMPLES_PER_PIECE * pieces), inputs)
        samples = np.linspace(0, inputs - 1, count).round().astype(np.int64)
        piece, position = layout.locate(samples)
        basis = np.vander(position / 2**shift, degree + 1, increasing=True) @ _powers(degree)
        band = banded.BandedRows(piece, basis, self.aim[samples])
        peaks = (np.arange(pieces + degree) - (degree - 1) / 2) * 2**shift / rate
        return _Spline(
            self.domain, layout, band, *banded.lawson(band, np.interp(peaks, samples, band.y))
        )


@dataclass(frozen=True)
class _Spline:
    """A uniform B-spline with real coefficients, and the samples that it was fitted to."""

    domain: Domain
    layout: Even
    band: banded.BandedRows | None
    values: Floats
    error: float

    def table(self, length: int, cautious: bool) -> IntegerTable:
        """Round to words of this length. A `cautious` table gives up accuracy to be monotone."""
        degree, values = self.layout.degree, self.values
        if cautious:
            values = _monotone(values, self.domain.sign)
        windows = np.lib.stride_tricks.sliding_window_view(values, degree + 1)
        polynomials = windows @ _powers(degree).T
        arithmetic = words.Arithmetic.finest(polynomials, self.layout.shift, length, cautious)
        offset, origin = arithmetic.origin(values, length)
        unit = math.factorial(degree) * arithmetic.unit
        least, most = words.limits(length, signed=False)
        needed = (values.max() - origin) / (most + 0.5) / unit
        scale = words.scale_of(needed, words.NEGLIGIBLE * self.error / unit)
        step = scale * unit
        whole = np.rint((values - origin) / step).clip(least, most).astype(np.int64)
        if self.band and not cautious and step > words.NEGLIGIBLE * self.error:
            band = self.band._replace(y=(self.band.y - origin) / step)
            whole = banded.whole_numbers(band, (values - origin) / step, least, most)
        scales = [scale * math.comb(degree, power) for power in range(degree + 1)]
        return arithmetic.table(self.domain, replace(self.layout, values=whole), scales, offset)


def _powers(degree: int) -> Floats:
    """Return the matrix that turns a piece's B-spline coefficients into powers of t."""
    weights = [[math.comb(degree, power) / math.factorial(degree)] for power in range(degree + 1)]
    return np.multiply(weights, STENCILS[degree])


def _monotone(values: Floats, sign: int) -> Floats:
    """Return the nearest coefficients that keep to `sign`, and so make a spline that does."""
    most = np.maximum.accumulate(values[::sign])[::sign]
    return (most + np.minimum.accumulate(values[::-sign])[::-sign]) / 2
